// Lays runs over one time axis, and cuts a range out of a run so that it can be compared like any other.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

/// From a run's own time to the common axis.
struct TimeMap {
    Time offset{};
    double stretch = 1;

    Time operator()(Time own) const { return offset + fromSeconds(toSeconds(own) * stretch); }
    Time back(Time common) const { return fromSeconds(toSeconds(common - offset) / stretch); }
    TimeRange operator()(TimeRange own) const { return {(*this)(own.from), (*this)(own.to)}; }
    TimeRange back(TimeRange common) const { return {back(common.from), back(common.to)}; }
};

struct Alignment {
    enum class By { Start, WarmUp, Mark, Stretch } by = By::Start;
    std::string mark;
    Time shift{}; ///< Moves the second run this much further.

    /// "start", "warm-up", "stretch" or "mark:NAME". Throws for anything else.
    static Alignment parse(std::string_view text);
    bool operator==(const Alignment&) const = default;
};

/// One of the runs that are compared.
struct Side {
    std::string name;
    std::shared_ptr<const Run> run;
    std::shared_ptr<const Report> report;
    StackSource stacks{};
    std::function<std::vector<Group>(Dimension, const StackSource&)>
        groups{}; ///< If given, in the place of groupsOf().
};

/// Whether both are one command that ran to its end, and so did the same work however long that took.
bool isSameJob(const Side& a, const Side& b);

/// No run begins before 0. Throws if one lacks the mark, or is too short to have an end of warm-up.
std::vector<TimeMap> align(std::span<const Side> sides, const Alignment& alignment);

std::vector<std::string> marksInAll(std::span<const Side> sides);

Series mapped(const Series& series, const TimeMap& map);

/// The range as a run that starts at 0. Throws if it lies outside the run.
Run sliceOf(const Run& run, TimeRange range);

} // namespace tidemark
