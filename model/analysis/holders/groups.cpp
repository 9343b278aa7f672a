#include "model/analysis/holders/groups.h"

#include "model/analysis/holders/heap_split.h"
#include "model/analysis/holders/object_groups.h"
#include "model/core/error.h"
#include "model/core/kinds.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

/// In rising order. Empty for a dimension that censuses do not measure.
std::vector<Time> censusTimesOf(const Run& run, Dimension dimension) {
    std::vector<Time> times;
    for (const auto& census : run.censuses)
        if (isCounted(dimension) && answers(*census, dimension))
            times.push_back(census->time);
    std::ranges::sort(times);
    return times;
}

} // namespace

const Grouping& groupingOf(Dimension dimension) {
    return kGroupings.at(std::ranges::find(kGroupings, dimension, &Grouping::dimension) - kGroupings.begin());
}

Dimension dimensionNamed(std::string_view key) {
    for (const Grouping& grouping : kGroupings)
        if (key == keyOf(grouping.dimension))
            return grouping.dimension;
    throw Error(key.empty() ? "--by must say what to group by" : quote(key) + " is not a dimension",
                fmt::format("Use one of: {}.", groupingKeys()));
}

std::optional<Dimension> dimensionIfNamed(std::string_view key) {
    return key.empty() ? std::nullopt : std::optional(dimensionNamed(key));
}

std::string groupingKeys() {
    std::vector<const char*> keys;
    keys.reserve(kGroupings.size());
    for (const Grouping& grouping : kGroupings)
        keys.push_back(keyOf(grouping.dimension));
    return fmt::format("{}", fmt::join(keys, ", "));
}

bool hasDimension(const Run& run, Dimension dimension) {
    switch (dimension) {
    case Dimension::Owner:
        return run.hasOwners();
    case Dimension::Type:
        return run.hasTypes();
    case Dimension::Process:
        return true;
    case Dimension::Line:
        return run.has(Dimension::Site);
    case Dimension::Span:
        return std::ranges::find(run.events, event::kSpan, &Event::kind) != run.events.end();
    default:
        return run.has(dimension);
    }
}

void requireDimension(const Run& run, Dimension dimension) {
    if (hasDimension(run, dimension))
        return;
    const bool asked = isCounted(dimension) && !run.textsOf(event::kObjectsAsked).empty();
    std::string remedy = asked ? "No census found any. runtimes.md in the manual says what each runtime gives."
                               : groupingOf(dimension).missing;
    for (const Event& gap : run.events)
        if ((isFromStacks(dimension) && gap.missing == Missing::Stacks) ||
            (isCounted(dimension) && gap.missing == Missing::Objects))
            remedy = printable(gap.text);
    if (run.dumps() > 0)
        remedy = run.hasTypes() ? "A dump of objects has owners and types." : "A heap profile has lines and sites.";
    throw Error(fmt::format("this run has no breakdown by {}", keyOf(dimension)), remedy);
}

std::vector<Group> groupsOf(const Run& run, const Lanes& lanes, Dimension dimension, Metric metric, ProcessId process) {
    if (isCounted(dimension)) {
        const ObjectGroups objects(run, lanes, dimension);
        return groupsIn(run, objects.table(), [&](int group) { return objects.nameOf(group); }, process);
    }
    GroupParts parts;
    const auto take = [&](const std::string& name, ProcessId owner, const Series& series) {
        if (!series.empty() && (process == ProcessId::Tree || owner == process))
            parts[name].push_back(series);
    };
    if (dimension == Dimension::Process)
        for (const Process& member : run.processes)
            take(lanes.laneOf(member.id).role, member.id, run.seriesOf(metric, member.id));
    for (const auto& [key, series] : run.seriesIn(dimension)) {
        const bool divisible = key.dimension == Dimension::Kind && key.group == kind::kPrivate;
        const auto pieces = divisible ? privateMemoryOf(run, key.process) : NamedSeries();
        if (pieces.empty())
            take(key.group, key.process, series);
        for (const auto& [name, piece] : pieces)
            take(name, key.process, piece);
    }
    // Where no reading of the kinds has seen a process's huge pages, the kernel's counter has them.
    for (const Process& each : dimension == Dimension::Kind ? std::span(run.processes) : std::span<const Process>())
        if (const Series& huge = run.seriesOf(Metric::HugePages, each.id);
            !huge.empty() && run.seriesOf(Dimension::Kind, kind::kHugePages, each.id).empty())
            take(kind::kHugePages, each.id, huge);
    std::vector<Group> groups = groupsFrom(parts);
    std::erase_if(
        groups, [](const Group& group) { return group.series.extremes(0, group.series.points().size()).highest <= 0; });
    for (Group& group : groups)
        group.apart = dimension == Dimension::Kernel ||
                      (dimension == Dimension::Kind &&
                       (group.name == kind::kSwap || group.name == kind::kReserved || group.name == kind::kHugePages));
    std::ranges::stable_sort(groups, {}, &Group::apart);
    return groups;
}

std::vector<Group> groupsFrom(const GroupParts& parts) {
    std::vector<std::pair<Bytes, Group>> ranked;
    ranked.reserve(parts.size());
    for (const auto& [name, series] : parts) {
        const Series sum = sumOf(series);
        ranked.emplace_back(sum.extremes(0, sum.points().size()).highest, Group{name, sum});
    }
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<Bytes, Group>::first);
    std::vector<Group> groups;
    groups.reserve(ranked.size());
    for (auto& [peak, group] : ranked)
        groups.push_back(std::move(group));
    return groups;
}

TimeRange fromNextCensus(const Run& run, Dimension dimension, TimeRange work) {
    const std::vector<Time> times = censusTimesOf(run, dimension);
    const auto next = std::ranges::lower_bound(times, work.from);
    return {next != times.end() && *next < work.from + work.length() / 4 ? *next : work.from, work.to};
}

TimeRange betweenCensuses(const Run& run, Dimension dimension, TimeRange range) {
    const std::vector<Time> times = censusTimesOf(run, dimension);
    const auto next = std::ranges::upper_bound(times, range.from);
    return range.from < range.to && next != times.begin() && next != times.end() && *next > range.to
               ? TimeRange{next[-1], *next}
               : range;
}

TimeRange measuredRange(const Run& run, Dimension dimension, TimeRange range) {
    const std::vector<Time> times = censusTimesOf(run, dimension);
    const auto after = std::ranges::upper_bound(times, range.to);
    if (after == times.begin())
        return range;
    const Time last = after[-1];
    return {range.from == range.to ? last : std::clamp(range.from, times.front(), last), last};
}

GroupFigures& GroupFigures::operator+=(const GroupFigures& part) {
    bytes += part.bytes;
    estimated |= part.estimated;
    count = part.count ? count.value_or(0) + *part.count : count;
    change = part.change ? change.value_or(0) + *part.change : change;
    error = part.error ? std::optional<Bytes>(std::llround(std::hypot(error.value_or(0), *part.error))) : error;
    return *this;
}

std::vector<GroupFigures> figuresOf(std::span<const Group> groups, TimeRange range) {
    std::vector<GroupFigures> figures;
    for (const Group& group : groups) {
        // Outside its own span a group does not exist, so it holds nothing. Inside a gap its size is unknown.
        const auto sizeAt = [&](Time time) -> std::optional<Bytes> {
            return time < group.series.start() || time > group.series.end() ? 0 : group.series.valueAt(time);
        };
        std::optional<std::int64_t> count;
        for (const Series& part : group.counts)
            count = count.value_or(0) + part.valueAt(range.to).value_or(0);
        const auto before = sizeAt(range.from);
        if (const auto after = sizeAt(range.to))
            figures.push_back(
                {.name = group.name,
                 .bytes = *after,
                 .count = count,
                 .change = before && range.from < range.to ? std::optional(*after - *before) : std::nullopt,
                 .apart = group.apart,
                 .estimated =
                     std::ranges::any_of(group.estimated, [&](TimeRange when) { return when.contains(range.to); })});
    }
    rankGroups(figures);
    return figures;
}

Breakdown breakdownOf(std::vector<GroupFigures> figures, const Series& total, TimeRange range) {
    Breakdown breakdown{.total = total.valueAt(range.to)};
    const auto before = range.from < total.start() ? 0 : total.valueAt(range.from);
    GroupFigures rest{kNotAttributed, breakdown.total.value_or(0)};
    if (before && range.from < range.to)
        rest.change = rest.bytes - *before;
    for (GroupFigures& group : figures) {
        if (!group.apart) {
            rest.bytes -= group.bytes;
            rest.change = rest.change ? std::optional(*rest.change - group.change.value_or(0)) : std::nullopt;
        }
        (group.apart ? breakdown.apart : breakdown.groups).push_back(std::move(group));
    }
    if (breakdown.total && (rest.bytes != 0 || rest.change.value_or(0) != 0))
        breakdown.remainder = rest;
    return breakdown;
}

void fitInto(const GroupFigures& whole, std::span<GroupFigures> parts) {
    GroupFigures sum;
    for (const GroupFigures& part : parts)
        sum += part;
    if (sum.bytes <= whole.bytes)
        return;
    const auto fitted = [&](std::int64_t value) {
        return std::llround(double(value) * double(whole.bytes) / double(sum.bytes));
    };
    for (GroupFigures& part : parts) {
        part.bytes = fitted(part.bytes);
        part.count = part.count ? std::optional(fitted(*part.count)) : std::nullopt;
        part.change = part.change ? std::optional(fitted(*part.change)) : std::nullopt;
    }
}

void rankGroups(std::vector<GroupFigures>& figures) {
    std::erase_if(figures, [](const GroupFigures& group) { return group.bytes == 0 && group.change.value_or(0) == 0; });
    std::ranges::stable_sort(figures, std::greater(), [](const GroupFigures& group) {
        return std::pair(std::abs(group.change.value_or(0)), group.bytes);
    });
}

} // namespace tidemark
