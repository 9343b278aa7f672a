// One group in full: its trend, what keeps it alive, what it contains, its stacks and its source.
#pragma once

#include "model/analysis/diagnosis/report.h"
#include "model/analysis/holders/shown_frames.h"
#include "model/core/source.h"

namespace tidemark {

struct ShownStack {
    Bytes bytes = 0;
    std::optional<Bytes> change;
    std::vector<ShownFrame> frames; ///< Innermost first.
};

struct Explanation {
    Dimension dimension{};
    GroupFigures figures; ///< At the end of the work, with its change since the start.
    TimeRange work;
    Series series;
    Trend trend;
    std::optional<Cause> cause;         ///< If the verdict names it.
    bool outgrowsWhole = false;         ///< As a cause, it gains more than all the growth that is resident.
    std::vector<std::string> chain;     ///< From the name that keeps it alive, downwards.
    std::vector<GroupFigures> contents; ///< An owner's types, or a type's owners.
    std::optional<OwnerKind> ownerKind;
    std::vector<Place>
        lines; ///< An owner's or a type's, with shares of its gain if it is a cause, and else of its size.
    std::vector<ShownStack> stacks;
    bool stacksApart = false;       ///< They are those of a line that grows too, and are not known to be this group's.
    std::optional<ShownFrame> line; ///< The user's own, in the heaviest stack.
    std::optional<SourceExcerpt> source;
    std::map<int, Bytes> lineSizes; ///< What its stacks have at each line of that file.
    ProcessId process = ProcessId::Tree;
    Time measuredAt{}; ///< Before the end of the work, if the last census was.
};

/// From the end of start-up, or from where the growth began, to the end of the work. For a job, the moment of its peak.
TimeRange workOf(const Report& report);
/// As groupsOf(), for `line` and `span` too.
std::vector<Group> groupsOf(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                            ProcessId process = ProcessId::Tree);

/// The group whose printable name this is, or null.
const Group* groupShownAs(std::span<const Group> groups, const std::string& name);
/// The first that the verdict names, or null.
const Group* blamedAmong(std::span<const Group> groups, const Verdict& verdict);

/// `group` is that of `process`. Without a `range`, it is explained over the work.
Explanation explain(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                    const Group& group, std::optional<TimeRange> range = {}, ProcessId process = ProcessId::Tree);
/// Only the lines, the stacks and the source, for any choice of stacks with a size for each.
Explanation explainStacks(const Run& run, const StackTable& table, const std::map<StackId, Bytes>& sizes);
/// `name` may be a part that only one group's name has. Without it, the first cause is meant, or else the group that
/// gained the most. Without a `dimension` all are searched. Throws, saying what there is, if no one group is meant.
Explanation explain(const Run& run, const Report& report, const StackSource& stacks, std::optional<Dimension> dimension,
                    const std::string& name);

/// The dimension in which the verdict's first cause is a group, or else the most telling one that the run has.
Dimension explainingDimension(const Run& run, const Report& report);

} // namespace tidemark
