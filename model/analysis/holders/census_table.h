// Sums a run's censuses into groups, for each process and at each of its moments. All figures about objects come from
// here.
#pragma once

#include "model/analysis/roles/lanes.h"

#include <functional>

namespace tidemark {

/// Which censuses can answer.
/// `what` is Owner or Type, here and below.
inline bool answers(const Census& census, Dimension what) {
    return what == Dimension::Owner ? census.hasOwners : census.hasTypes;
}

/// One group in one process. Each series has a point only where its value changes.
struct GroupCounts {
    Series bytes;
    Series objects;

    Count at(Time time) const;
};

struct ProcessCounts {
    ProcessId process{};
    std::vector<Time> times;           ///< Rising. Some may be those of estimates.
    std::optional<TimeRange> measured; ///< From its first census to its last.
    std::map<int, GroupCounts> groups;

    /// Before its first census and after its last, where it has estimates.
    std::vector<TimeRange> estimatedSpans(Time end) const;
};

using CensusTable = std::vector<ProcessCounts>;
/// A number of the caller's choice, or nothing for a holding that is left out.
using GroupOf = std::function<std::optional<int>(const HoldingKey&)>;

CensusTable tabulate(const Run& run, Dimension what, const GroupOf& groupOf);
/// By owner, with lengths in the place of bytes and capacities in that of objects.
CensusTable tabulateFills(const Run& run);
/// As last counted by then, summed over the processes that were running.
std::map<OwnerId, Fill> fillsAt(const Run& run, const Lanes& lanes, ProcessId process, Time time);

/// Adds the moments at which a process was not counted while another of its role was. Its groups are taken to follow
/// its anonymous memory as that one's did.
CensusTable withEstimates(const Run& run, const Lanes& lanes, const CensusTable& table);

/// For a sum over a tree that counts shared pages once: takes from each forked child what it has from its parent.
CensusTable withoutInherited(const Run& run, CensusTable table);

/// Draws a process's groups from one moment to the next: at a jump of its memory if a group changed by
/// as much, in step with its memory if a group has most of that change, and else in a straight line.
/// After the last they stay as they were.
class Interpolation {
public:
    Interpolation(const Run& run, const ProcessCounts& counts);
    Series of(const Series& counted) const;

private:
    struct Step {
        Time time{};
        double way = 0; ///< How far the memory is from its size before to the next.
    };
    struct Gap {
        TimeRange when;
        Bytes change = 0;
        bool telling = false; ///< The memory went one way, and far enough.
        std::vector<Step> steps{};
        std::vector<Point> jumps{}; ///< The largest rise and the largest fall from one step to the next.
    };

    std::map<Time, Gap> m_gaps; ///< By the moment that they lead up to.
    Time m_end{};
};

} // namespace tidemark
