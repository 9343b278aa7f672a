// Finds the moment of a run that a time of day, or a date, stands for.
#pragma once

#include "model/formats/import/stamps.h"

namespace tidemark {

/// Since the Unix epoch. What the stamp leaves open, be it the day, the year or the order of its date, is settled so
/// that it lies within the run, or else nearest to `near`.
std::optional<Time> nearestMoment(Stamp stamp, Time near, const RunInfo& run);

struct GivenMoment {
    Time time{}; ///< From the start of the run. It may lie outside it.
    bool byClock = false;
};

/// For what the user typed: "90", "2m" or "1:30" into the run, or "14:32:05", "T14:32" or a date by the clock.
/// Figures with colons are elapsed time where they fit the run as that, unless the run's own moments go by the clock or
/// `afterClock` says that the other end of a range did. Throws if it is neither.
GivenMoment momentIn(const RunInfo& run, std::string_view text, bool afterClock = false);
/// The same, and throws unless it lies within the run.
GivenMoment momentWithin(const RunInfo& run, std::string_view text);

/// For a time of day or a date: how long before `now` it last was. Throws for anything else, and for the future.
Time timeSince(std::string_view text, Time now);

} // namespace tidemark
