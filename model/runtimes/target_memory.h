// Reads another process's memory without leaving a trace in it.
//
// process_vm_readv pins pages, and since Linux 5.19 pinning unshares those that a fork left shared, so this reads
// /proc/PID/mem. It reads only pages that are resident: the rest come from their file, or count as zeros.
#pragma once

#include "model/core/address_map.h"
#include "model/core/units.h"
#include "model/system/descriptor.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tidemark {

using Address = std::uint64_t;

struct Mapping {
    Address start = 0;
    Address end = 0;
    std::uint64_t offset = 0;
    std::string path;
    bool writable = false;

    bool contains(Address address) const { return start <= address && address < end; }
    bool anonymous() const { return path.empty() || path.starts_with("[anon:"); }
};

/// A mapping of any kind, with what only the page tables tell.
struct Region {
    Address start = 0;
    Address end = 0;
    bool anonymous = false;
    bool unreserved = false; ///< It was made with MAP_NORESERVE.
    Bytes held = 0;          ///< Anonymous pages, resident or in swap.
};

/// In rising order. It walks the page tables, so it costs about a millisecond for each 100 MiB.
std::vector<Region> regionsOf(int pid);

/// The private, readable mappings, in rising order.
std::vector<Mapping> mappingsOf(int pid);

class TargetMemory {
public:
    /// Throws if we may not read it.
    explicit TargetMemory(int pid);
    ~TargetMemory();

    /// Eight aligned bytes, or 0 where nothing can be read. They may date from earlier in the census.
    std::uint64_t word(Address address) {
        const Block& block = blockOf(address);
        return block.words ? block.words[address % kBlockBytes / 8] : 0;
    }
    std::uint64_t operator()(Address address) { return word(address); }

    /// `size` bytes, which lie within one aligned word.
    std::uint64_t part(Address address, unsigned size) {
        return word(address) >> 8 * (address & 7) & ((std::uint64_t(1) << 8 * size) - 1);
    }

    std::string text(Address address, std::size_t most);

    /// Room for a number about the object at this address, 0 at first. Null where there can be no object.
    std::uint32_t* note(Address address) {
        Block& block = blockOf(address);
        return block.words ? &block.notes[address % kBlockBytes / 16] : nullptr;
    }

    /// The same number, without reading the page again.
    std::uint32_t noteIfAny(Address address) {
        const Block* block = m_blocks.find(address / kBlockBytes);
        return block ? block->notes[address % kBlockBytes / 16] : 0;
    }

    /// Whether all of a buffer is mapped.
    bool holds(Address address, std::uint64_t size);

    /// Makes the next reads of this range fresh ones.
    void forget(Address address, std::uint64_t size);

    /// Whether it is still the program that it was when this was made.
    bool alive() const;
    /// Whether a page was left out because it is in swap.
    bool missedSwap() const;

private:
    static constexpr Address kBlockBytes = 16384;
    /// Our copy is 32 to 256 MiB. Beyond that, the oldest blocks are read again when they are needed.
    static constexpr std::size_t kMostBlocks = 16384;

    struct Block {
        Address number = 0;
        std::uint64_t* words = nullptr;
        std::uint32_t* notes = nullptr;
    };

    Block& blockOf(Address address) {
        Block& recent = m_recent[address / kBlockBytes % m_recent.size()];
        if (recent.number != address / kBlockBytes) [[unlikely]]
            recent = load(address / kBlockBytes);
        return recent;
    }

    Block load(Address number);
    void fill(const Block& block);
    void readFromFile(Address page, char* target);
    const Mapping* mappingFrom(Address address) const;

    int m_pid;
    Descriptor m_memory;
    Descriptor m_pagemap;
    std::vector<Mapping> m_mappings;
    std::map<std::string, Descriptor> m_files;
    std::vector<Block> m_recent = std::vector<Block>(4096);
    AddressMap<Block> m_blocks;
    std::vector<std::uint32_t*> m_noteSlabs; ///< Each serves kMostBlocks blocks.
    std::size_t m_noted = 0;
    std::vector<Address> m_slotOwners;
    std::size_t m_loads = 0;
    std::size_t m_evictions = 0;
    std::size_t m_slots = kMostBlocks / 8;
    std::uint64_t* m_copy = nullptr;
    int m_mapReloadsLeft = 16;
    bool m_sawSwapEntry = false;
};

} // namespace tidemark
