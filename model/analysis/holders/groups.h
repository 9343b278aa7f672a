// Breaks a total down into named groups. Every dimension goes through this one mechanism.
#pragma once

#include "model/analysis/holders/census_table.h"
#include "model/core/runtime_heap.h"

namespace tidemark {

/// A dimension that the user can group by.
struct Grouping {
    Dimension dimension;
    const char* label;
    const char* missing;            ///< What to do when a run does not have it.
    std::optional<Metric> metric{}; ///< What its groups add up to, if not whichever metric is shown.
};

inline constexpr const char* kNeedsStacks = "Record with stacks: tidemark run, or tidemark attach --stacks.";
inline constexpr const char* kNeedsPss = "Record it with Tidemark, without --no-pss, as its own user or as root.";
inline constexpr const char* kNeedsCensus =
    "Record it without --no-objects. Most interpreters other than Python have none.";

inline constexpr auto kGroupings = std::to_array<Grouping>({
    {Dimension::Process, "Process role", ""},
    {Dimension::Kind, "Kind of memory", kNeedsPss, Metric::Pss},
    {Dimension::Mapping, "Mapping", kNeedsPss, Metric::Pss},
    {Dimension::Kernel, "Held by the kernel", "The kernel held too little for it to record, or it was imported."},
    {Dimension::Reported, "Reported group", "The program reports these itself: see reporting.md in the manual."},
    {Dimension::Site, "Allocation site", kNeedsStacks},
    {Dimension::Library, "Library", kNeedsStacks},
    {Dimension::Thread, "Thread", kNeedsStacks},
    {Dimension::Line, "Line of your code", kNeedsStacks},
    {Dimension::Type, "Type", kNeedsCensus},
    {Dimension::Owner, "Owner", kNeedsCensus},
    {Dimension::Span, "Test or span",
     "Record pytest or Jupyter with tidemark run, or report spans: see reporting.md in the manual."},
    {Dimension::Arena, "Malloc arena", "Record a C, C++ or Rust program without --no-objects."},
    {Dimension::Column, "Other column", "Only an imported table has these."},
});

/// `dimension` must be in kGroupings.
const Grouping& groupingOf(Dimension dimension);
/// For what the user typed. Throws, listing the groupings, if there is none of that name.
Dimension dimensionNamed(std::string_view key);
/// The same for an option that may be left out.
std::optional<Dimension> dimensionIfNamed(std::string_view key);
/// "process, kind, …".
std::string groupingKeys();
bool hasDimension(const Run& run, Dimension dimension);
/// Throws, saying how to record it, if the run does not have it.
void requireDimension(const Run& run, Dimension dimension);

struct Group {
    std::string name;
    Series series;
    bool apart = false;                 ///< Not resident, and so no part of the total: swap and reservations.
    std::vector<Series> counts{};       ///< Parts of its number of objects, where that is known.
    std::vector<TimeRange> estimated{}; ///< When a process that has part of it was not counted.
};

using GroupParts = std::map<std::string, std::vector<Series>>;
/// Each the sum of its parts, largest peak first.
std::vector<Group> groupsFrom(const GroupParts& parts);

/// The groups of one process or of the tree, largest peak first; for `line` and `span`, see lineGroupsOf() and
/// groupsOfSpans(). `metric` is what roles are measured in.
std::vector<Group> groupsOf(const Run& run, const Lanes& lanes, Dimension dimension, Metric metric, ProcessId process);

/// For a dimension that censuses measure, the part of the range from its first census to its last. Otherwise the range.
TimeRange measuredRange(const Run& run, Dimension dimension, TimeRange range);
/// Widens a range that has no census in it to those on either side.
TimeRange betweenCensuses(const Run& run, Dimension dimension, TimeRange range);

/// Begins the work at its first census, if that is early in it. The one before would bring in part of the start-up.
TimeRange fromNextCensus(const Run& run, Dimension dimension, TimeRange work);

inline constexpr const char* kWhyGroupsExceed =
    "Groups can exceed the total: each forked process counts what it inherited, and untouched blocks are not resident.";

inline constexpr const char* kWhatIsEstimated =
    "Some workers were not counted then, and are estimated from others of their role.";

/// A group's size at a moment, and its change over a range.
struct GroupFigures {
    std::string name;
    Bytes bytes = 0;
    std::optional<std::int64_t> count;
    std::optional<Bytes> change;
    std::optional<Bytes> error; ///< Of the change if there is one, else of the size, at 95%.
    bool apart = false;
    bool estimated = false; ///< In part, from other processes of the same role.

    /// Errors are taken to be independent.
    GroupFigures& operator+=(const GroupFigures& part);
};

/// At the end of `range`; with a change unless the range is one moment. Largest first.
std::vector<GroupFigures> figuresOf(std::span<const Group> groups, TimeRange range);
/// Groups set against the measured total.
struct Breakdown {
    std::vector<GroupFigures> groups;
    std::vector<GroupFigures> apart;
    std::optional<Bytes> total;
    /// The total less the groups. Negative where they claim more than is resident, as untouched blocks can.
    std::optional<GroupFigures> remainder;
};
inline constexpr const char* kNotAttributed = "Not attributed";
Breakdown breakdownOf(std::vector<GroupFigures> figures, const Series& total, TimeRange range);

/// Parts that were estimated one by one can add up to more than their whole. They are then scaled down to it.
void fitInto(const GroupFigures& whole, std::span<GroupFigures> parts);

/// Leaves out groups with nothing to show, and puts the largest change, or else the largest size, first.
void rankGroups(std::vector<GroupFigures>& figures);

} // namespace tidemark
