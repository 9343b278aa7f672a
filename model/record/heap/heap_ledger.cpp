#include "model/record/heap/heap_ledger.h"

#include <cmath>

namespace tidemark {
namespace {

constexpr std::uint64_t kPageBytes = 4096;

std::uint64_t wholePages(std::uint64_t length) {
    return (length + kPageBytes - 1) / kPageBytes * kPageBytes;
}

} // namespace

Amount amountOf(std::uint64_t size, std::uint64_t interval) {
    if (interval == 0 || size == 0)
        return {Bytes(size), Amount::kOneBlock, 0};
    const double chance = -std::expm1(-double(size) / double(interval));
    const double bytes = double(size) / chance;
    return {std::llround(bytes), std::llround(Amount::kOneBlock / chance),
            std::llround(std::min(1e15, bytes * bytes * (1 - chance) / 1024))};
}

std::uint32_t HeapLedger::cohortOf(Origin origin) {
    const auto [cohort, isNew] = m_openCohorts.emplace(std::uint64_t(origin.stack + 1) << 32 | origin.thread);
    if (!isNew)
        return cohort;
    if (m_unusedCohorts.empty()) {
        m_unusedCohorts.push_back(m_cohorts.size());
        m_cohorts.emplace_back();
    }
    cohort = m_unusedCohorts.back();
    m_unusedCohorts.pop_back();
    m_cohorts[cohort] = {origin};
    m_unborn.push_back(cohort);
    return cohort;
}

void HeapLedger::change(std::uint32_t index, const Amount& amount, bool mapped) {
    Cohort& cohort = m_cohorts[index];
    for (const Which which : {AtPeak, AtCut})
        if (cohort.changedAt < m_moments[which].number)
            cohort.atMoments[which] = cohort.live;
    cohort.changedAt = m_momentCount;
    if (!std::exchange(cohort.dirty, true))
        m_dirty.push_back(index);
    cohort.live += amount;
    (mapped ? m_mappedBytes : m_heapBytes) += amount.bytes;
    m_highest = std::max(m_highest, m_heapBytes);
    if (m_heapBytes + m_mappedBytes > peakBytes())
        remember(AtPeak, std::max(m_now, m_lastCut + 1us));
}

void HeapLedger::remember(Which which, Time time) {
    m_moments[which] = {m_heapBytes, m_mappedBytes, time, ++m_momentCount, false};
}

Time HeapLedger::cut(bool remembered) {
    // It leaves room for the snapshot of a peak that came just before it.
    m_lastCut = std::max({m_now + 1us, m_lastCut + 2us, m_lastSnapshot + 2us});
    for (const std::uint32_t index : std::exchange(m_unborn, {}))
        m_cohorts[index].born = m_lastCut;
    m_openCohorts = {};
    if (remembered)
        remember(AtCut, m_lastCut);
    return m_lastCut;
}

void HeapLedger::count(Origin origin, const Amount& amount) {
    if (origin.stack >= m_allocated.size())
        m_allocated.resize(origin.stack + 1);
    Amount& total = m_allocated[origin.stack];
    total += {amount.bytes, amount.blocks, total.variance < INT64_MAX / 4 ? amount.variance : 0};
}

void HeapLedger::allocate(std::uint64_t address, std::uint64_t size, std::uint64_t interval, Origin origin) {
    const std::uint32_t cohort = cohortOf(origin);
    const auto [block, isNew] = m_blocks.emplace(address);
    if (!isNew) // Its free went past the hooks.
        change(block.cohort, -amountOf(block.size, block.interval), false);
    block = {size, interval, cohort};
    const Amount amount = amountOf(size, interval);
    change(cohort, amount, false);
    count(origin, amount);
}

void HeapLedger::free(std::uint64_t address, bool temporary) {
    Block block;
    if (!m_blocks.take(address, block))
        return;
    const Amount amount = amountOf(block.size, block.interval);
    change(block.cohort, -amount, false);
    m_temporary += temporary ? amount.blocks : 0;
}

/// Removes the parts of mappings within the range, and leaves the rest as mappings of their own.
std::vector<HeapLedger::Held> HeapLedger::cutOut(std::uint64_t address, std::uint64_t length) {
    const std::uint64_t end = address + wholePages(length);
    std::vector<Held> parts;
    auto mapping = m_mappings.upper_bound(address);
    if (mapping != m_mappings.begin())
        --mapping;
    while (mapping != m_mappings.end() && mapping->first < end) {
        const auto [start, block] = *mapping;
        const std::uint64_t from = std::max(start, address);
        const std::uint64_t to = std::min(start + block.size, end);
        if (from >= to) {
            ++mapping;
            continue;
        }
        mapping = m_mappings.erase(mapping);
        parts.push_back({from, {to - from, 0, block.cohort}, true});
        for (const auto& [first, last] : {std::pair(start, from), std::pair(to, start + block.size)}) {
            if (first < last) {
                m_mappings[first] = {last - first, 0, block.cohort};
                change(block.cohort, {0, Amount::kOneBlock}, true);
            }
        }
    }
    return parts;
}

void HeapLedger::unmap(std::uint64_t address, std::uint64_t length) {
    for (const Held& part : cutOut(address, length))
        change(part.block.cohort, -amountOf(part.block.size, 0), true);
}

void HeapLedger::map(std::uint64_t address, std::uint64_t length, Origin origin) {
    unmap(address, length);
    const std::uint32_t cohort = cohortOf(origin);
    m_mappings[address] = {length, 0, cohort};
    change(cohort, amountOf(length, 0), true);
    count(origin, amountOf(length, 0));
}

void HeapLedger::hold(std::uint32_t holder, std::uint64_t address, std::uint64_t length) {
    release(holder);
    std::vector<Held> parts = length ? cutOut(address, length) : std::vector<Held>();
    if (Block block; length == 0 && m_blocks.take(address, block))
        parts.push_back({address, block, false});
    if (!parts.empty())
        m_held[holder] = std::move(parts);
}

bool HeapLedger::release(std::uint32_t holder) {
    if (m_held.empty())
        return false;
    const auto held = m_held.extract(holder);
    for (const Held& part : held ? std::span(held.mapped()) : std::span<Held>())
        change(part.block.cohort, -amountOf(part.block.size, part.block.interval), part.mapped);
    return bool(held);
}

void HeapLedger::restore(std::uint32_t holder) {
    const auto held = m_held.extract(holder);
    for (const Held& part : held ? std::span(held.mapped()) : std::span<Held>())
        (part.mapped ? m_mappings[part.address] : m_blocks.emplace(part.address).first) = part.block;
}

HeapLedger::Snapshot HeapLedger::snapshot(Time time, std::optional<Which> which) {
    m_lastSnapshot = time = std::max(time, m_lastSnapshot + 1us);
    Snapshot result{.changes = {.time = time},
                    .heap = which ? m_moments[*which].heap : m_heapBytes,
                    .mapped = which ? m_moments[*which].mapped : m_mappedBytes};
    const auto holdingOf = [](const Cohort& cohort, const Amount& amount) {
        return Batch{StackId(cohort.origin.stack), std::int32_t(cohort.origin.thread), *cohort.born, amount};
    };
    for (const std::uint32_t index : m_dirty) {
        Cohort& cohort = m_cohorts[index];
        const Amount amount =
            which && cohort.changedAt >= m_moments[*which].number ? cohort.atMoments[*which] : cohort.live;
        if (amount == cohort.written)
            continue;
        cohort.born = cohort.born.value_or(time);
        Amount difference = amount;
        difference += -std::exchange(cohort.written, amount);
        result.changes.batches.push_back(holdingOf(cohort, difference));
    }
    // A whole snapshot now and then bounds what a reader has to add up, at no more than a third of the room.
    m_changesSinceWhole += result.changes.batches.size() + 1;
    if (m_changesSinceWhole > 3 * (m_cohorts.size() - m_unusedCohorts.size()) + 256) {
        m_changesSinceWhole = 0;
        result.whole.emplace();
        for (const Cohort& cohort : m_cohorts)
            if (cohort.written != Amount{})
                result.whole->push_back(holdingOf(cohort, cohort.written));
    }
    return result;
}

std::vector<HeapLedger::Snapshot> HeapLedger::takeSnapshots(Time time) {
    std::vector<Snapshot> snapshots;
    time = std::max(time, m_lastCut + 2us);
    m_moments[AtPeak].written |= peakBytes() == m_heapBytes + m_mappedBytes;
    const bool peakFirst = m_moments[AtPeak].number < m_moments[AtCut].number;
    for (const Which which : {peakFirst ? AtPeak : AtCut, peakFirst ? AtCut : AtPeak})
        if (Moment& moment = m_moments[which]; !std::exchange(moment.written, true))
            snapshots.push_back(snapshot(std::min(moment.time, time - 1us), which));
    snapshots.push_back(snapshot(time, {}));
    for (const std::uint32_t index : std::exchange(m_dirty, {})) {
        m_cohorts[index].dirty = false;
        if (m_cohorts[index].live.blocks == 0)
            m_unusedCohorts.push_back(index);
    }
    m_openCohorts = {};
    m_unborn.clear();
    return snapshots;
}

std::vector<std::pair<std::uint32_t, Amount>> HeapLedger::takeAllocated() {
    std::vector<std::pair<std::uint32_t, Amount>> amounts;
    for (std::uint32_t stack = 0; stack < m_allocated.size(); ++stack)
        if (m_allocated[stack].blocks != 0)
            amounts.emplace_back(stack, std::exchange(m_allocated[stack], {}));
    return amounts;
}

std::vector<HeapLedger::LiveBlock> HeapLedger::liveBlocks() {
    std::vector<LiveBlock> blocks;
    m_blocks.forEach([&](std::uint64_t address, const Block& block) {
        blocks.push_back({address, amountOf(block.size, block.interval), m_cohorts[block.cohort].origin.stack});
    });
    return blocks;
}

HeapLedger HeapLedger::inherited() {
    m_blocks.prepareToFork();
    HeapLedger child = *this;
    child.m_allocated.clear();
    child.m_temporary = 0;
    child.m_changesSinceWhole = 0;
    child.remember(AtPeak, m_now);
    for (Moment& moment : child.m_moments)
        moment.written = true;
    for (std::uint32_t index = 0; index < m_cohorts.size(); ++index) {
        Cohort& cohort = child.m_cohorts[index];
        cohort.written = {};
        if (cohort.live.blocks != 0 && !std::exchange(cohort.dirty, true))
            child.m_dirty.push_back(index);
    }
    // The threads that were moving these do not exist in the child.
    while (!child.m_held.empty())
        child.restore(child.m_held.begin()->first);
    return child;
}

} // namespace tidemark
