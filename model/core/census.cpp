#include "model/core/census.h"

#include <algorithm>
#include <map>

namespace tidemark {
namespace {

/// In order of their keys, with one for each.
std::vector<Holding> consolidated(const std::vector<Holding>& holdings) {
    std::map<HoldingKey, Count> sums;
    for (const Holding& holding : holdings)
        sums[holding.key] += holding.count;
    std::vector<Holding> result;
    for (const auto& [key, count] : sums)
        if (count != Count{})
            result.push_back({key, count});
    return result;
}

} // namespace

OwnerId variableOf(const ObjectNames& names, OwnerId owner) {
    while ((names[owner].kind == OwnerKind::Field || names[owner].kind == OwnerKind::Key) &&
           names[owner].parent != OwnerId::Unknown)
        owner = names[owner].parent;
    return owner;
}

std::string plainNameOf(const ObjectNames& names, OwnerId owner) {
    const Owner& variable = names[variableOf(names, owner)];
    if (variable.kind != OwnerKind::Local || variable.parent == OwnerId::Unknown)
        return names[owner].name;
    // A path goes on from that of its parent, after a dot.
    const auto below = [&](const std::string& path, OwnerId parent) {
        const std::string start = parent == OwnerId::Unknown ? "" : names[parent].name + ".";
        return path.starts_with(start) ? path.substr(start.size()) : path;
    };
    const Owner& function = names[variable.parent];
    const std::string local = below(names[owner].name, variable.parent);
    return local == names[owner].name ? local : local + " in " + below(function.name, function.parent);
}

OwnerId NameIndex::idOf(const Owner& owner) {
    const auto [entry, isNew] = m_owners.try_emplace(owner.name, OwnerId(m_names.owners.size() + 1));
    if (isNew)
        m_names.owners.push_back(owner);
    return entry->second;
}

TypeId NameIndex::idOf(const ObjectType& type) {
    const auto [entry, isNew] = m_types.try_emplace(type.name, TypeId(m_names.types.size() + 1));
    if (isNew)
        m_names.types.push_back(type);
    return entry->second;
}

OwnerId NameIndex::idOf(const ObjectNames& from, OwnerId owner) {
    if (owner == OwnerId::Unknown)
        return owner;
    if (const auto known = m_owners.find(from[owner].name); known != m_owners.end())
        return known->second;
    return idOf(Owner{.name = from[owner].name, .kind = from[owner].kind, .parent = idOf(from, from[owner].parent)});
}

Census CensusDifferences::changesIn(const Census& whole) {
    Census changes{whole.process, whole.time, whole.hasOwners, whole.hasTypes};
    std::vector<Holding> holdings = consolidated(whole.holdings);
    for (const Holding& holding : holdings) {
        const auto before = std::ranges::lower_bound(m_holdings, holding.key, {}, &Holding::key);
        if (before == m_holdings.end() || before->key != holding.key || before->count != holding.count)
            changes.holdings.push_back(holding);
    }
    for (const Holding& before : m_holdings)
        if (!std::ranges::binary_search(holdings, before.key, {}, &Holding::key))
            changes.holdings.push_back({before.key});
    m_holdings = std::move(holdings);

    for (const Fill& fill : whole.fills)
        if (std::ranges::find(m_fills, fill) == m_fills.end())
            changes.fills.push_back(fill);
    for (const Fill& before : m_fills)
        if (std::ranges::find(whole.fills, before.owner, &Fill::owner) == whole.fills.end())
            changes.fills.push_back({before.owner});
    m_fills = whole.fills;

    // A chain follows one object of many, so it would differ each time. It is renewed once its owner has doubled.
    for (const Chain& chain : whole.chains) {
        Bytes size = 0;
        for (const Holding& holding :
             std::ranges::equal_range(m_holdings, chain.owner, {}, [](const Holding& each) { return each.key.owner; }))
            size += holding.count.bytes;
        if (Bytes& listedAt = m_chained[chain.owner]; size > 2 * listedAt) {
            listedAt = size;
            changes.chains.push_back(chain);
        }
    }
    return changes;
}

std::vector<Holding> withTypeTotals(const std::vector<Holding>& holdings, const std::vector<Holding>& totals) {
    std::map<TypeId, Count> left;
    for (const Holding& total : totals)
        left[total.key.type] += total.count;
    std::vector<Holding> result;
    for (Holding holding : holdings) {
        if (const auto total = left.find(holding.key.type); total != left.end()) {
            const Bytes excess = std::max<Bytes>(0, holding.count.bytes - total->second.bytes);
            result.push_back({{holding.key.owner, TypeId::Unknown, holding.key.stack}, {excess}});
            holding.count.bytes -= excess;
            total->second.bytes -= holding.count.bytes;
        }
        result.push_back(holding);
    }
    for (const auto& [type, count] : left)
        result.push_back({{.type = type}, count});
    return consolidated(result);
}

Reach Reach::of(const Census& whole, const ObjectNames& names) {
    Reach reach;
    for (const auto& [key, count] : whole.holdings)
        if (key.owner != OwnerId::Unknown)
            (isUnreached(names[key.owner].kind) ? reach.unreached : reach.named) += count.bytes;
    return reach;
}

bool Reach::looksTornAfter(const Reach& before) const {
    // Less than this is always in passing, between an extension and the name that it is about to get.
    const Bytes usual = std::max(256 * kKiB, (named + unreached) / 50);
    return unreached - before.unreached > usual && before.named - named > usual;
}

} // namespace tidemark
