#include "model/analysis/groups.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

const Dimension& dimensionNamed(std::string_view key) {
    std::vector<const char*> keys;
    for (const Dimension& dimension : kDimensions) {
        if (key == dimension.key)
            return dimension;
        keys.push_back(dimension.key);
    }
    throw Error(quote(key) + " is not a dimension", fmt::format("Use one of: {}.", fmt::join(keys, ", ")));
}

bool hasDimension(const Run& run, const Dimension& dimension) {
    return dimension.key == std::string_view("process") || run.has(dimension.key);
}

void requireDimension(const Run& run, const Dimension& dimension) {
    if (!hasDimension(run, dimension))
        throw Error(fmt::format("this run has no breakdown by {}", dimension.key), dimension.missing);
}

std::vector<Group> groupsOf(const Run& run, const Lanes& lanes, const Dimension& dimension, Metric metric,
                            ProcessId process) {
    std::map<std::string, std::vector<Series>> parts;
    const auto take = [&](const std::string& name, ProcessId owner, const Series& series) {
        if (!series.empty() && (process == ProcessId::Tree || owner == process))
            parts[name].push_back(series);
    };
    if (dimension.key == std::string_view("process"))
        for (const Process& member : run.processes)
            take(lanes.laneOf(member.id).role, member.id, run.seriesOf(metric, member.id));
    for (auto entry = run.series.lower_bound({dimension.key});
         entry != run.series.end() && entry->first.dimension == dimension.key; ++entry)
        take(entry->first.group, entry->first.process, entry->second);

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

std::vector<Group> withOther(std::vector<Group> groups, std::size_t kept) {
    if (groups.size() <= kept + 1)
        return groups;
    std::vector<Series> rest;
    for (std::size_t i = kept; i < groups.size(); ++i)
        rest.push_back(groups[i].series);
    groups.resize(kept);
    groups.push_back({fmt::format("Other ({})", rest.size()), sumOf(rest)});
    return groups;
}

std::vector<GroupFigures> figuresOf(std::span<const Group> groups, TimeRange range) {
    std::vector<GroupFigures> figures;
    for (const Group& group : groups) {
        // Outside its own span a group does not exist, so it holds nothing. Inside a gap its size is unknown.
        const auto sizeAt = [&](Time time) -> std::optional<Bytes> {
            return time < group.series.start() || time > group.series.end() ? 0 : group.series.valueAt(time);
        };
        const auto before = sizeAt(range.from);
        if (const auto after = sizeAt(range.to))
            figures.push_back(
                {.name = group.name,
                 .bytes = *after,
                 .change = before && range.from < range.to ? std::optional(*after - *before) : std::nullopt});
    }
    rankGroups(figures);
    return figures;
}

void rankGroups(std::vector<GroupFigures>& figures) {
    std::erase_if(figures, [](const GroupFigures& group) { return group.bytes == 0 && group.change.value_or(0) == 0; });
    std::ranges::stable_sort(figures, std::greater(), [](const GroupFigures& group) {
        return std::pair(std::abs(group.change.value_or(0)), group.bytes);
    });
}

} // namespace tidemark
