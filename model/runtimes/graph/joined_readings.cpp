#include "model/runtimes/graph/joined_readings.h"

#include <algorithm>

namespace tidemark {
namespace {

void addHoldings(HeapReading& whole, const HeapReading& part) {
    const std::size_t stacksBefore = whole.stacks ? whole.stacks->size() : 0;
    std::map<HoldingKey, Count> sums;
    for (const Holding& holding : whole.census.holdings)
        sums[holding.key] += holding.count;
    for (const auto& [key, count] : part.census.holdings)
        sums[{whole.names.idOf(part.names.all(), key.owner),
              key.type == TypeId::Unknown ? key.type : whole.names.idOf(part.names[key.type]),
              key.stack == StackId{} ? key.stack : StackId(std::size_t(key.stack) + stacksBefore)}] += count;
    whole.census.holdings.clear();
    for (const auto& [key, count] : sums)
        whole.census.holdings.push_back({key, count});
}

} // namespace

void addReading(HeapReading& whole, HeapReading part) {
    Census& census = whole.census;
    census.hasOwners |= part.census.hasOwners;
    census.hasTypes |= part.census.hasTypes;
    addHoldings(whole, part);
    for (const Fill& fill : part.census.fills) {
        const OwnerId owner = whole.names.idOf(part.names.all(), fill.owner);
        auto sum = std::ranges::find(census.fills, owner, &Fill::owner);
        if (sum == census.fills.end())
            sum = census.fills.insert(sum, {owner});
        sum->length += fill.length;
        sum->capacity += fill.capacity;
    }
    for (Chain& chain : part.census.chains) {
        chain.owner = whole.names.idOf(part.names.all(), chain.owner);
        if (std::ranges::count(census.chains, chain.owner, &Chain::owner) == 0)
            census.chains.push_back(std::move(chain));
    }
    if (part.stacks)
        std::ranges::move(*part.stacks, std::back_inserter(whole.stacks ? *whole.stacks : whole.stacks.emplace()));
    for (const auto& [name, size] : part.figures.sizes)
        whole.figures.sizes[name] += size;
    for (std::string& sentence : part.notSeen)
        if (std::ranges::count(whole.notSeen, sentence) == 0)
            whole.notSeen.push_back(std::move(sentence));
}

} // namespace tidemark
