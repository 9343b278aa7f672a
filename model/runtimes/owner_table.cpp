#include "model/runtimes/owner_table.h"

#include "model/core/address_map.h"
#include "model/core/objects.h"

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

    std::vector<std::set<std::uint32_t>> sets{2};

private:
    AddressMap<std::uint32_t> m_steps;
    std::map<std::set<std::uint32_t>, std::uint32_t> m_numbers;
};

} // namespace

OwnerTable::OwnerTable(Dominators found, std::vector<Bytes> sizes)
    : dominators(std::move(found)), retained(std::move(sizes)), owners(retained.size(), kUnnamed) {
    for (auto node = dominators.order.rbegin(); node != dominators.order.rend(); ++node)
        retained[dominators.parent[*node]] += retained[*node];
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
        const std::uint32_t holder = owners[node];
        for (auto edge = edges.ends[node - 1]; holder < kUndecided && holder != unlisted && edge < edges.ends[node];
             ++edge)
            if (std::uint32_t& held = owners[edges.targets[edge]]; held >= kUndecided && held != kUnnamed)
                held = kUndecided + sharers.with(held - kUndecided, holder);
    }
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
    for (const Node node : dominators.order)
        if (owners[node] == kUnnamed)
            owners[node] = owners[dominators.parent[node]];
}

} // namespace tidemark
