// Dates and times as people's tables write them.
#pragma once

#include "model/core/units.h"
#include "model/formats/import.h"

namespace tidemark {

struct Stamp {
    enum Kind {
        Clock, ///< A time of day, or an elapsed time with colons.
        Date,  ///< `first` is the month and `second` the day.
        DateEitherWay,
    };
    Kind kind = Clock;
    int year = 0;
    int first = 0;
    int second = 0;
    Time ofDay{};
    std::optional<Time> zone; ///< East of UTC; local time if not given.

    /// What this one proves about a file's order.
    DateOrder order() const {
        return kind != DateEitherWay ? DateOrder::Unknown
               : first > 12          ? DateOrder::DayFirst
               : second > 12         ? DateOrder::MonthFirst
                                     : DateOrder::Unknown;
    }
    /// Since the Unix epoch, or since midnight for a Clock. Empty if there is no such day.
    std::optional<Time> resolve(DateOrder order) const;
};

/// Takes one off the front: ISO 8601, 31/12/2026, 31.12.2026 or the output of `date`, each with any time; or a time
/// alone.
std::optional<Stamp> takeStamp(std::string_view& text);

/// The whole of `text`: "now", "now-2h", seconds since the epoch, or an unambiguous date. Throws otherwise.
Time parseMoment(std::string_view text, Time now);

} // namespace tidemark
