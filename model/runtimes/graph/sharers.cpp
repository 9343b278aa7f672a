#include "model/core/address_map.h"
#include "model/runtimes/graph/ownership.h"

#include <algorithm>
#include <deque>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

namespace tidemark {
namespace {

/// How many names a shared owner may list.
constexpr std::size_t kMostSharers = 3;

// For a while, a shared node has the number of its set of sharers in place of an owner, as a negative id.
bool isUndecided(OwnerId owner) {
    return owner < OwnerId::Unknown;
}

OwnerId undecided(std::uint32_t set) {
    return OwnerId(-1 - std::int32_t(set));
}

std::uint32_t setOf(OwnerId owner) {
    return -1 - std::int32_t(owner);
}

/// Numbers the sets of owners that share an object. Set 0 is empty, and set 1 is any that is too large to list.
class SharerSets {
public:
    std::uint32_t with(std::uint32_t set, OwnerId owner) {
        const auto [step, isNew] = m_steps.emplace(std::uint64_t(set + 1) << 32 | std::uint32_t(owner));
        if (!isNew)
            return step;
        std::set<OwnerId> larger = sets[set];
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
        for (const OwnerId owner : sets[other])
            set = with(set, owner);
        return set;
    }

    std::deque<std::set<OwnerId>> sets{2};

private:
    AddressMap<std::uint32_t> m_steps;
    std::map<std::set<OwnerId>, std::uint32_t> m_numbers;
};

using Link = std::pair<Node, Node>;

/// From one shared object, or from what it dominates, to another that has too few sharers for a name.
std::vector<Link> linksAmongShared(const Ownership& ownership, std::span<const Node> tier, const SharerSets& sharers) {
    const std::vector<OwnerId>& owners = ownership.owners;
    const auto lacksSharers = [&](std::uint32_t set) { return set != 1 && sharers.sets[set].size() < 2; };
    std::vector<Node> tops = largeArray<Node>(owners.size());
    std::vector<Link> links;
    for (const Node node : tier) {
        ownership.budget.step();
        if (isUndecided(owners[node]))
            tops[node] = node;
        else if (owners[node] == OwnerId::Unknown)
            tops[node] = tops[ownership.dominators.parent[node]];
        const Node top = tops[node];
        if (top == 0)
            continue;
        for (const Node held : ownership.graph.edges.from(node))
            if (held != top && isUndecided(owners[held]) && lacksSharers(setOf(owners[held])))
                links.emplace_back(top, held);
    }
    ownership.budget.sort(links);
    return links;
}

/// Whoever shares an object also shares what that leads to. A set only grows, and soon stops, so this ends.
void passOnSharers(const std::vector<Link>& links, std::vector<Node> changed, SharerSets& sharers,
                   Ownership& ownership) {
    std::vector<OwnerId>& owners = ownership.owners;
    while (!changed.empty()) {
        ownership.budget.step();
        const Node from = changed.back();
        changed.pop_back();
        for (const auto& [same, held] : std::ranges::equal_range(links, from, {}, &Link::first)) {
            const OwnerId set = undecided(sharers.joined(setOf(owners[held]), setOf(owners[from])));
            if (std::exchange(owners[held], set) != set)
                changed.push_back(held);
        }
    }
}

Owner ownerOfSharers(const std::set<OwnerId>& sharers, const NameIndex& names) {
    std::vector<std::string> sorted;
    sorted.reserve(sharers.size());
    for (const OwnerId sharer : sharers)
        sorted.push_back(names[sharer].name);
    std::ranges::sort(sorted);
    return {fmt::format("{} together with {}", fmt::join(sorted.begin(), sorted.end() - 1, " + "), sorted.back()),
            OwnerKind::Shared};
}

} // namespace

void nameSharers(Ownership& ownership, std::size_t tierNumber) {
    std::vector<OwnerId>& owners = ownership.owners;
    NameIndex& names = ownership.graph.names;
    const std::span tier = ownership.tier(tierNumber);
    const OwnerId unlisted = names.idOf(owners::kShared);
    std::vector<Node> shared;
    for (const Node node : tier) {
        ownership.budget.step();
        const Node parent = ownership.dominators.parent[node];
        if (owners[node] == OwnerId::Unknown && parent == 0) {
            owners[node] = undecided(0);
            shared.push_back(node);
        } else if (owners[node] == OwnerId::Unknown && !isUndecided(owners[parent])) {
            owners[node] = owners[parent];
        }
    }
    if (shared.empty())
        return;
    SharerSets sharers;
    for (const Node node : tier) {
        ownership.budget.step();
        const OwnerId holder = owners[node];
        if (holder <= OwnerId::Unknown || holder == unlisted)
            continue;
        for (const Node target : ownership.graph.edges.from(node))
            if (OwnerId& held = owners[target]; isUndecided(held))
                held = undecided(sharers.with(setOf(held), holder));
    }
    // Most heaps share only small leaves, such as the keys of records, which pass nothing on.
    if (std::ranges::any_of(shared, [&](Node node) { return !ownership.graph.edges.from(node).empty(); }))
        passOnSharers(linksAmongShared(ownership, tier, sharers), shared, sharers, ownership);
    std::vector<Bytes> bytes(sharers.sets.size());
    for (const Node node : shared)
        bytes[setOf(owners[node])] += ownership.retained[node];
    std::vector<OwnerId> setOwners(bytes.size(), unlisted);
    for (std::size_t set = 0; set < bytes.size(); ++set)
        if (sharers.sets[set].size() > 1 && bytes[set] >= kSmallestOwner)
            setOwners[set] = names.idOf(ownerOfSharers(sharers.sets[set], names));
    for (const Node node : shared)
        owners[node] = setOwners[setOf(owners[node])];
}

} // namespace tidemark
