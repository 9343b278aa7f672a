#include "model/analysis/holders/variables.h"

#include "model/analysis/holders/census_table.h"
#include "model/core/text.h"

#include <set>

namespace tidemark {
namespace {

/// A look speaks for a moment if the heap has stayed within this share of its size then.
constexpr double kSameHeap = 0.1;
/// A block that has just been allocated has no name until it has been filled.
constexpr Time kTimeToLook = 300ms;

TimeRange aroundMoment(const Run& run, ProcessId process, Time time) {
    const Series tracked = trackedOf(run, process);
    const auto points = tracked.points();
    const std::size_t count = tracked.countUntil(time);
    if (count == 0)
        return {time, time};
    const auto isFar = [&](const Point& point) {
        return std::abs(double(point.value - points[count - 1].value)) > kSameHeap * double(points[count - 1].value);
    };
    const auto after = std::ranges::find_if(points.subspan(count), isFar);
    const auto before = std::ranges::find_if(std::views::reverse(points.first(count)), isFar);
    // It came to that size at some time after the reading before.
    return {before.base() == points.begin() ? Time{} : before->time,
            after == points.end() ? run.info.duration + 1s : after->time};
}

/// What a process's looks found: the variables of the one nearest to `time` and of any since `time`, each with the most
/// that any had seen.
VariablesByStack looksAt(const Run& run, ProcessId process, TimeRange near, Time time) {
    std::map<Time, std::vector<const Event*>> looks;
    for (const Event& each : run.events)
        if (each.kind == event::kVariable && each.process == process && each.when.from <= near.to)
            looks[each.when.from].push_back(&each);
    // A peak can be over before it is looked at. Then the look on the way up to it has to do.
    const bool isAnyNear = looks.lower_bound(near.from) != looks.end();
    const auto distance = [&](const auto& look) {
        return std::pair(look.first < near.from, std::chrono::abs(look.first - time - kTimeToLook));
    };
    const auto nearest = std::ranges::min_element(looks, {}, distance);
    if (nearest == looks.end() ||
        (!isAnyNear && near.from - nearest->first > std::max<Time>(2s, run.info.duration / 10)))
        return {};
    std::set<std::string> names;
    for (const auto& [when, found] : looks)
        if (when == nearest->first || when >= time)
            std::ranges::transform(found, std::inserter(names, names.end()), &Event::text);
    VariablesByStack held;
    for (const auto& [when, found] : looks)
        for (const Event* each : found)
            if (names.contains(each->text)) {
                Bytes& most = held[each->stack][printable(each->text)];
                most = std::max(most, each->bytes.value_or(0));
            }
    return held;
}

/// Its groups are indexes into `keys`, which has the variable and the stack of each.
CensusTable countedByVariable(const Run& run, std::vector<HoldingKey>& keys) {
    const ObjectNames& names = run.objectNames;
    std::map<HoldingKey, int> indexes;
    return tabulate(run, Dimension::Owner, [&](const HoldingKey& key) -> std::optional<int> {
        if (key.owner == OwnerId::Unknown || key.stack == StackId::None)
            return {};
        const OwnerId variable = variableOf(names, key.owner);
        if (names[variable].kind != OwnerKind::Global && names[variable].kind != OwnerKind::Local)
            return {};
        const auto [entry, isNew] = indexes.try_emplace({.owner = variable, .stack = key.stack}, keys.size());
        if (isNew)
            keys.push_back(entry->first);
        return entry->second;
    });
}

/// A look misses the depths of large containers, which a census has if that variable is still there. It also
/// misses a block that was still being filled, which a census of the same heap can name.
void addCensus(const Run& run, const ProcessCounts& counts, const std::vector<HoldingKey>& keys, Time census,
               TimeRange near, VariablesByStack& held) {
    std::set<std::string> stillThere;
    for (const auto& [stack, variables] : held)
        for (const auto& [name, bytes] : variables)
            stillThere.insert(name);
    VariablesByStack counted;
    for (const auto& [index, group] : counts.groups)
        if (const Bytes bytes = group.at(census).bytes; bytes > 0)
            counted[keys[index].stack][printable(plainNameOf(run.objectNames, keys[index].owner))] += bytes;
    for (const auto& [stack, variables] : counted) {
        const bool onlyCensusKnows = !held.contains(stack) && near.contains(census);
        for (const auto& [name, bytes] : variables)
            if (stillThere.contains(name) || onlyCensusKnows)
                held[stack][name] = std::max(held[stack][name], bytes);
    }
}

/// The last census up to the end of `near`. It may have run into the fall that ends it, so the one before counts too.
std::vector<Time> censusesFor(const std::vector<Time>& times, TimeRange near) {
    const auto after = std::ranges::upper_bound(times, near.to);
    if (after == times.begin())
        return {};
    if (after - 1 != times.begin() && near.contains(after[-2]))
        return {after[-1], after[-2]};
    return {after[-1]};
}

} // namespace

VariablesByStack variablesAt(const Run& run, const HeapProfile& live, Time time) {
    std::vector<HoldingKey> keys;
    const CensusTable censuses = countedByVariable(run, keys);
    std::set<ProcessId> processes;
    for (const Event& each : run.events)
        if (each.kind == event::kVariable)
            processes.insert(each.process);
    for (const ProcessCounts& counts : censuses)
        processes.insert(counts.process);

    VariablesByStack all;
    for (const ProcessId process : processes) {
        if (!run.seriesOf(Metric::Heap, process).valueAt(time))
            continue;
        const TimeRange near = aroundMoment(run, process, time);
        VariablesByStack held = looksAt(run, process, near, time);
        if (const auto counts = std::ranges::find(censuses, process, &ProcessCounts::process); counts != censuses.end())
            for (const Time census : censusesFor(counts->times, near))
                addCensus(run, *counts, keys, census, near, held);
        for (const auto& [stack, variables] : held)
            for (const auto& [name, bytes] : variables)
                all[stack][name] += bytes;
    }

    std::map<StackId, Bytes> left;
    for (const HeapProfile::Entry& entry : live.entries)
        left[entry.stack] += entry.amount.bytes;
    for (auto& [stack, variables] : all)
        for (const Variable& variable : rankedVariables(variables))
            left[stack] -= variables[variable.name] = std::min(variable.bytes, left[stack]);
    return all;
}

std::vector<Variable> rankedVariables(const std::map<std::string, Bytes>& sizes) {
    std::vector<Variable> variables;
    for (const auto& [name, bytes] : sizes)
        if (bytes > 0)
            variables.push_back({name, bytes});
    std::ranges::stable_sort(variables, std::greater(), &Variable::bytes);
    return variables;
}

} // namespace tidemark
