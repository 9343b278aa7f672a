// The live blocks of one process, and what has changed since the last snapshot.
#pragma once

#include "model/core/address_map.h"
#include "model/core/stacks.h"
#include "model/record/heap/forkable_map.h"

#include <map>
#include <unordered_map>
#include <utility>

namespace tidemark {

/// What a block of `size` stands for when bytes are sampled every `interval` on average; 0 means it was certain.
Amount amountOf(std::uint64_t size, std::uint64_t interval);

/// Who allocated: the ledger only tells these apart. In its snapshots they stand where stack and thread ids go.
struct Origin {
    std::uint32_t stack = 0;
    std::uint32_t thread = 0;
};

class HeapLedger {
public:
    void allocate(std::uint64_t address, std::uint64_t size, std::uint64_t interval, Origin origin);
    void free(std::uint64_t address, bool temporary = false);
    void map(std::uint64_t address, std::uint64_t length, Origin origin);
    /// It may trim, split or span mappings.
    void unmap(std::uint64_t address, std::uint64_t length);

    /// Takes a block (`length` 0) or a range off its address while `holder` moves it. It still counts.
    void hold(std::uint32_t holder, std::uint64_t address, std::uint64_t length);
    /// Returns whether anything was held.
    bool release(std::uint32_t holder);
    void restore(std::uint32_t holder);

    Bytes heapBytes() const { return m_heapBytes; }
    Bytes mappedBytes() const { return m_mappedBytes; }
    Bytes peakBytes() const { return m_moments[AtPeak].heap + m_moments[AtPeak].mapped; }

    /// Tells the ledger the time, so that it can date a peak.
    void setTime(Time now) { m_now = now; }
    struct Snapshot {
        HeapSnapshot changes; ///< Never whole.
        std::optional<std::vector<Batch>> whole;
        Bytes heap = 0;
        Bytes mapped = 0;
    };
    /// For the edge of a span: all blocks so far are born by the time that it returns, and all later ones after it.
    /// If it is `remembered`, the next snapshots include this moment, unless a later one takes its place.
    Time cut(bool remembered);
    /// The most that heapBytes() has been since the last call.
    Bytes takeHighest() { return std::exchange(m_highest, m_heapBytes); }
    /// The changes up to now, dated `time`; before them, those up to a new highest total and up to a remembered cut.
    /// Blocks that came and went in between appear in none.
    std::vector<Snapshot> takeSnapshots(Time time);
    /// All bytes and blocks allocated since the last call, for each stack.
    std::vector<std::pair<std::uint32_t, Amount>> takeAllocated();
    /// How many temporary blocks were freed since the last call, in units of 1 / Amount::kOneBlock.
    std::int64_t takeTemporary() { return std::exchange(m_temporary, 0); }

    struct LiveBlock {
        std::uint64_t address = 0;
        Amount amount;
        std::uint32_t stack = 0;
    };
    std::vector<LiveBlock> liveBlocks();

    /// For a forked child: everything is live there too, and none of it has been written.
    HeapLedger inherited();

private:
    struct Block {
        std::uint64_t size = 0;
        std::uint64_t interval : 40 = 0;
        std::uint64_t cohort : 24 = 0;
    };
    struct Held {
        std::uint64_t address;
        Block block;
        bool mapped;
    };
    struct Cohort {
        Origin origin;
        std::optional<Time> born;
        Amount live;
        Amount written;
        /// What it had at the peak and at the cut. Where it has not changed since such a moment, `live` is that.
        std::array<Amount, 2> atMoments;
        std::uint64_t changedAt = 0; ///< The number of the latest moment before its last change.
        bool dirty = false;
    };
    /// One that is written with the next snapshot, in a snapshot of its own.
    struct Moment {
        Bytes heap = 0;
        Bytes mapped = 0;
        Time time{};
        std::uint64_t number = 0;
        bool written = true;
    };
    enum Which : std::size_t { AtPeak, AtCut };

    std::uint32_t cohortOf(Origin origin);
    void change(std::uint32_t index, const Amount& amount, bool mapped);
    void count(Origin origin, const Amount& amount);
    std::vector<Held> cutOut(std::uint64_t address, std::uint64_t length);
    void remember(Which which, Time time);
    Snapshot snapshot(Time time, std::optional<Which> which);

    ForkableMap<Block> m_blocks;
    std::map<std::uint64_t, Block> m_mappings;
    std::unordered_map<std::uint32_t, std::vector<Held>> m_held;
    std::vector<Cohort> m_cohorts;
    std::vector<std::uint32_t> m_unusedCohorts;
    AddressMap<std::uint32_t> m_openCohorts;
    std::vector<std::uint32_t> m_unborn; ///< The same, as a list.
    std::vector<std::uint32_t> m_dirty;
    std::vector<Amount> m_allocated;
    std::int64_t m_temporary = 0;
    Bytes m_heapBytes = 0;
    Bytes m_mappedBytes = 0;
    Time m_now{};
    Time m_lastSnapshot{-1};
    Time m_lastCut{-1};
    std::array<Moment, 2> m_moments;
    std::uint64_t m_momentCount = 0;
    Bytes m_highest = 0;
    std::size_t m_changesSinceWhole = 0;
};

} // namespace tidemark
