#include "model/analysis/holders/largest_holders.h"

#include "model/analysis/holders/object_groups.h"
#include "model/analysis/holders/own_code.h"
#include "model/analysis/holders/touched_mappings.h"
#include "model/analysis/roles/headline.h"
#include "model/core/kinds.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostHolders = 8;
constexpr double kLeastHolder = 0.01;
/// Owners speak if those with a name hold this share together.
constexpr double kLeastShareOfHolders = 0.2;
/// A class of the program's own says more than the strings and the arrays in it, from this share of the objects on.
constexpr double kTellingClass = 0.05;

/// A census speaks for a later moment if the memory has moved by less than this share since.
constexpr double kMostMoved = 0.25;

/// By the group that a table gives them, over the processes that were running.
std::map<int, Count> countsAt(const Run& run, const CensusTable& table, Time time) {
    std::map<int, Count> sums;
    for (const ProcessCounts& counts : withoutInherited(run, table))
        if (run.process(counts.process)->life.to >= time)
            for (const auto& [group, series] : counts.groups)
                sums[group] += series.at(time);
    return sums;
}

bool hasCurrentCensus(const Run& run, Dimension dimension, HeldWhole whole) {
    const Series total = totalOf(run, headlineMetric(run));
    const Bytes then = total.valueAt(measuredRange(run, dimension, {whole.time, whole.time}).to).value_or(0);
    const Bytes now = total.valueAt(whole.time).value_or(0);
    return hasDimension(run, dimension) &&
           (whole.isLiveHeap || std::abs(double(now - then)) <= kMostMoved * double(now));
}

std::optional<ObjectType> tellingType(const ObjectNames& names, const std::map<TypeId, Count>& counts) {
    Count all;
    for (const auto& [type, count] : counts)
        all += count;
    const auto merit = [&](const auto& each) {
        const auto& [type, count] = each;
        const TypeKind kind = names[type].kind;
        const bool tells = (kind == TypeKind::Class || kind == TypeKind::Closures) && count.objects > 1 &&
                           double(count.objects) >= kTellingClass * double(all.objects);
        return std::tuple(tells, kind != TypeKind::Storage, count.bytes);
    };
    const auto best = std::ranges::max_element(counts, {}, merit);
    return best == counts.end() ? std::nullopt : std::optional(names[best->first]);
}

Bytes sizeOf(std::span<const Holder> holders) {
    Bytes sum = 0;
    for (const Holder& holder : holders)
        sum += holder.bytes;
    return sum;
}

/// Blocks that were never touched can add up to more than is resident. They then share all of it.
std::vector<Holder> largestOf(std::vector<Holder> holders, Bytes whole) {
    whole = std::max({Bytes(1), whole, sizeOf(holders)});
    for (Holder& holder : holders)
        holder.share = double(holder.bytes) / double(whole);
    std::erase_if(holders, [](const Holder& holder) { return holder.share < kLeastHolder; });
    std::ranges::stable_sort(holders, std::greater(), &Holder::bytes);
    holders.resize(std::min(holders.size(), kMostHolders));
    return holders;
}

std::string placeOfMost(const Run& run, const StackTable* table, const std::map<StackId, Bytes>& sizes, Bytes all) {
    if (!table)
        return {};
    OwnCode code(*table, run.ownCode());
    std::map<std::string, Bytes> places;
    for (const auto& [stack, bytes] : sizes)
        if (table->contains(stack))
            places[code.placeOf(code.lineOf(stack))] += bytes;
    const auto most = std::ranges::find_if(places, [&](const auto& place) { return 2 * place.second > all; });
    return most == places.end() ? "" : printable(most->first);
}

std::vector<Holder> ownersAt(const Run& run, const Lanes& lanes, const StackSource& stacks, HeldWhole whole) {
    const ObjectNames& names = run.objectNames;
    const ObjectGroups groups(run, lanes, Dimension::Owner);
    std::vector<Holder> holders;
    for (const auto& [group, count] : countsAt(run, groups.table(), whole.time))
        if (const Owner& owner = names[OwnerId(group)]; owner.kind != OwnerKind::Untold)
            holders.push_back({printable(owner.name), Dimension::Owner, count.bytes, 0,
                               printable(plainNameOf(names, OwnerId(group)))});
    holders = largestOf(std::move(holders), whole.bytes);

    std::map<std::string, int> idOf;
    std::set<int> wanted;
    for (const auto& [group, count] : countsAt(run, groups.table(), whole.time))
        if (const std::string name = printable(groups.nameOf(group));
            std::ranges::count(holders, name, &Holder::name) > 0)
            wanted.insert(idOf[name] = group);
    std::vector<HoldingKey> keys;
    std::map<int, std::map<TypeId, Count>> types;
    std::map<int, std::map<StackId, Bytes>> sizesOfStacks;
    for (const auto& [index, count] : countsAt(run, groups.holdingsOf(wanted, keys), whole.time)) {
        const HoldingKey& key = keys[index];
        if (key.type != TypeId::Unknown)
            types[*groups.groupOf(key)][key.type] += count;
        sizesOfStacks[*groups.groupOf(key)][key.stack] += count.bytes;
    }
    const std::map<OwnerId, Fill> fills = fillsAt(run, lanes, ProcessId::Tree, whole.time);
    const auto table = holders.empty() ? nullptr : stacks.tableOf(run);
    for (Holder& holder : holders) {
        const int id = idOf.at(holder.name);
        holder.type = tellingType(names, types[id]);
        holder.line = placeOfMost(run, table.get(), sizesOfStacks[id], holder.bytes);
        if (const auto fill = fills.find(OwnerId(id)); fill != fills.end() && fill->second.length > 0)
            holder.length = fill->second.length;
    }
    return holders;
}

std::vector<Holder> typesAt(const Run& run, const Lanes& lanes, HeldWhole whole) {
    std::vector<Holder> holders;
    for (const auto& [type, count] : countsAt(run, ObjectGroups(run, lanes, Dimension::Type).table(), whole.time))
        holders.push_back({printable(run.objectNames[TypeId(type)].name), Dimension::Type, count.bytes});
    return largestOf(std::move(holders), whole.bytes);
}

std::vector<Holder> linesAt(const Run& run, const StackSource& stacks, HeldWhole whole) {
    if (!stacks.answer || !run.has(Dimension::Site))
        return {};
    const HeapProfile profile = touchedOnly(run, stacks).answer({HeapQuestion::Kind::Live, {whole.time, whole.time}});
    const bool collected = !run.runtimeOf(ProcessId::Tree).empty();
    OwnCode code(*profile.stacks, run.ownCode());
    const auto nameOf = [&](StackId stack) { return printable(code.labelOf(code.lineOf(stack))); };
    std::map<std::string, Holder> byName;
    for (const HeapProfile::Entry& entry : profile.entries) {
        if (collected && !run.info.imported() && code.sites().isRuntimeItself(entry.stack))
            continue;
        const std::string name = nameOf(entry.stack);
        Holder& holder = byName.try_emplace(name, Holder{name, Dimension::Line}).first->second;
        holder.line = printable(code.placeOf(code.lineOf(entry.stack)));
        holder.bytes += entry.amount.bytes;
    }
    std::map<std::string, std::map<std::string, Bytes>> variables;
    for (const auto& [stack, held] : variablesAt(run, profile, whole.time))
        for (const auto& [name, bytes] : profile.stacks->contains(stack) ? held : std::map<std::string, Bytes>())
            variables[nameOf(stack)][name] += bytes;
    std::vector<Holder> holders;
    for (auto& [name, holder] : byName) {
        holder.heldBy = rankedVariables(variables[name]);
        std::erase_if(holder.heldBy, [&all = holder.bytes](const Variable& each) {
            return double(each.bytes) < kLeastHolder * double(all);
        });
        holders.push_back(std::move(holder));
    }
    return largestOf(std::move(holders), whole.bytes);
}

/// Those that no object lies in.
std::vector<Holder> kindsAt(const Run& run, const Lanes& lanes, Time time) {
    std::vector<Holder> holders;
    for (const GroupFigures& group :
         figuresOf(groupsOf(run, lanes, Dimension::Kind, Metric::Pss, ProcessId::Tree), {time, time}))
        if (std::ranges::count(
                std::array{kind::kFile, kind::kSlack, kind::kSharedMemory, kind::kStacks, kind::kLazilyFreed},
                group.name) > 0)
            holders.push_back({group.name, Dimension::Kind, group.bytes});
    // One process is judged by its RSS, which counts a library's pages in full.
    if (const auto files = totalOf(run, Metric::File).valueAt(time); files && !isTree(run)) {
        std::erase_if(holders, [](const Holder& holder) { return holder.name == kind::kFile; });
        holders.push_back({kind::kFile, Dimension::Kind, *files});
    }
    return holders;
}

} // namespace

std::vector<Holder> largestHoldersOf(const Run& run, const Lanes& lanes, const StackSource& stacks, HeldWhole whole) {
    std::vector<Holder> kinds = whole.isLiveHeap ? std::vector<Holder>() : kindsAt(run, lanes, whole.time);
    const auto explainEnough = [&](std::span<const Holder> holders) {
        return !holders.empty() &&
               double(sizeOf(holders)) >= kLeastShareOfHolders * double(whole.bytes - sizeOf(kinds));
    };
    std::vector<Holder> holders;
    if (hasCurrentCensus(run, Dimension::Owner, whole))
        holders = ownersAt(run, lanes, stacks, whole);
    if (!explainEnough(holders) && !(run.dumps() > 0 && run.hasTypes()))
        holders = linesAt(run, stacks, whole);
    // Blocks that were never touched hold nothing.
    if (!whole.isLiveHeap && sizeOf(holders) > 2 * whole.bytes)
        holders.clear();
    if (!explainEnough(holders) && hasCurrentCensus(run, Dimension::Type, whole))
        holders = typesAt(run, lanes, whole);
    std::ranges::move(kinds, std::back_inserter(holders));
    return largestOf(std::move(holders), whole.bytes);
}

std::vector<Holder> holdersOfPeak(const Run& run, const Lanes& lanes, const StackSource& stacks, HeldWhole peak) {
    std::vector<Holder> lines = *run.sinceAttach() ? std::vector<Holder>() : linesAt(run, stacks, peak);
    return 2 * sizeOf(lines) > peak.bytes ? lines : largestHoldersOf(run, lanes, stacks, peak);
}

std::vector<Variable> variablesOf(std::span<const Holder> holders) {
    std::map<std::string, Bytes> sizes;
    for (const Holder& holder : holders)
        for (const auto& [name, bytes] : holder.heldBy)
            sizes[name] += bytes;
    return rankedVariables(sizes);
}

} // namespace tidemark
