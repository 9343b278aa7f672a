#include "model/runtimes/owner_table.h"

#include "model/core/address_map.h"
#include "model/core/objects.h"

#include <algorithm>
#include <deque>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <map>
#include <set>

namespace tidemark {
namespace {

/// For a while, a shared object has this and the number of its set of sharers in place of an owner.
constexpr std::uint32_t kUndecided = 1U << 31;

/// Numbers the sets of owners that share an object. Set 0 is empty, and set 1 is any that is too large to list.
class SharerSets {
public:
    std::uint32_t with(std::uint32_t set, std::uint32_t owner) {
        const auto [step, isNew] = m_steps.emplace(std::uint64_t(set + 1) << 32 | owner);
        if (!isNew)
            return step;
        std::set<std::uint32_t> larger = sets[set];
        larger.insert(owner);
        if (set == 1 || larger.size() > kMostSharers)
            return step = 1;
        const auto [number, isNewSet] = m_numbers.try_emplace(larger, sets.size());
        if (isNewSet)
            sets.push_back(larger);
        return step = number->second;
    }

    std::uint32_t joined(std::uint32_t set, std::uint32_t other) {
        if (other == 1 || other == set)
            return other;
        for (const std::uint32_t owner : sets[other])
            set = with(set, owner);
        return set;
    }

    std::deque<std::set<std::uint32_t>> sets{2};

private:
    AddressMap<std::uint32_t> m_steps;
    std::map<std::set<std::uint32_t>, std::uint32_t> m_numbers;
};

using Link = std::pair<Node, Node>;

/// From one shared object, or from what it dominates, to another that has too few sharers for a name.
std::vector<Link> linksAmongShared(const OwnerTable& table, const Edges& edges, std::span<const Node> tier,
                                   const SharerSets& sharers) {
    const auto isShared = [&](Node node) {
        return table.owners[node] >= kUndecided && table.owners[node] != OwnerTable::kUnnamed;
    };
    const auto lacksSharers = [&](std::uint32_t set) { return set != 1 && sharers.sets[set].size() < 2; };
    std::vector<Node> tops(table.owners.size());
    std::vector<Link> links;
    for (const Node node : tier) {
        table.budget.step();
        if (isShared(node))
            tops[node] = node;
        else if (table.owners[node] == OwnerTable::kUnnamed)
            tops[node] = tops[table.dominators.parent[node]];
        const Node top = tops[node];
        if (top == 0)
            continue;
        for (const Node held : edges.from(node))
            if (held != top && isShared(held) && lacksSharers(table.owners[held] - kUndecided))
                links.emplace_back(top, held);
    }
    table.budget.sort(links);
    return links;
}

/// Whoever shares an object also shares what that leads to. A set only grows, and soon stops, so this ends.
void passOnSharers(const std::vector<Link>& links, std::vector<Node> changed, SharerSets& sharers, OwnerTable& table) {
    std::vector<std::uint32_t>& owners = table.owners;
    while (!changed.empty()) {
        table.budget.step();
        const Node from = changed.back();
        changed.pop_back();
        for (const auto& [same, held] : std::ranges::equal_range(links, from, {}, &Link::first)) {
            const std::uint32_t set = kUndecided + sharers.joined(owners[held] - kUndecided, owners[from] - kUndecided);
            if (std::exchange(owners[held], set) != set)
                changed.push_back(held);
        }
    }
}

} // namespace

OwnerTable::OwnerTable(Dominators found, std::vector<Bytes> sizes, CensusBudget& limits)
    : budget(limits), dominators(std::move(found)), retained(std::move(sizes)), owners(retained.size(), kUnnamed) {
    for (auto node = dominators.order.rbegin(); node != dominators.order.rend(); ++node) {
        budget.step();
        retained[dominators.parent[*node]] += retained[*node];
    }
    owners[0] = indexOf(objects::owner::kShared);
}

std::uint32_t OwnerTable::indexOf(const std::string& name) {
    const auto [entry, isNew] = indexes.try_emplace(name, names.size());
    if (isNew)
        names.push_back(name);
    return entry->second;
}

/// Records that are both in an index and in a list belong to neither, and the programmer needs to hear of both.
void OwnerTable::nameSharers(const Edges& edges, std::size_t tierNumber) {
    const std::span tier = std::span(dominators.order)
                               .first(dominators.tierEnds[tierNumber])
                               .subspan(tierNumber == 0 ? 0 : dominators.tierEnds[tierNumber - 1]);
    const std::uint32_t unlisted = owners[0];
    std::vector<Node> shared;
    for (const Node node : tier) {
        budget.step();
        const Node parent = dominators.parent[node];
        if (owners[node] == kUnnamed && parent == 0) {
            owners[node] = kUndecided;
            shared.push_back(node);
        } else if (owners[node] == kUnnamed && owners[parent] < kUndecided) {
            owners[node] = owners[parent];
        }
    }
    SharerSets sharers;
    for (const Node node : tier) {
        budget.step();
        const std::uint32_t holder = owners[node];
        if (holder >= kUndecided || holder == unlisted)
            continue;
        for (const Node target : edges.from(node))
            if (std::uint32_t& held = owners[target]; held >= kUndecided && held != kUnnamed)
                held = kUndecided + sharers.with(held - kUndecided, holder);
    }
    passOnSharers(linksAmongShared(*this, edges, tier, sharers), shared, sharers, *this);
    std::vector<Bytes> bytes(sharers.sets.size());
    for (const Node node : shared)
        bytes[owners[node] - kUndecided] += retained[node];
    std::vector<std::uint32_t> setOwners(bytes.size(), unlisted);
    for (std::size_t set = 0; set < bytes.size(); ++set) {
        std::set<std::string> sorted;
        for (const std::uint32_t sharer : sharers.sets[set])
            sorted.insert(names[sharer]);
        if (sorted.size() > 1 && bytes[set] >= kSmallestOwner)
            setOwners[set] = indexOf(fmt::format("{}: {}", objects::owner::kShared, fmt::join(sorted, " + ")));
    }
    for (const Node node : shared)
        owners[node] = setOwners[owners[node] - kUndecided];
}

void OwnerTable::inherit() {
    for (const Node node : dominators.order) {
        budget.step();
        if (owners[node] == kUnnamed)
            owners[node] = owners[dominators.parent[node]];
    }
}

} // namespace tidemark
