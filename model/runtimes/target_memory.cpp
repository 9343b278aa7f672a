#include "model/runtimes/target_memory.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/system/proc.h"
#include "model/system/target_files.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr Address kPage = 4096;

/// Zeroed, and in huge pages where there are any: faults would otherwise be a third of a census.
void* reserveZeros(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        throw Error("the recorder has no memory for a census");
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

} // namespace

std::vector<Mapping> mappingsOf(int pid) {
    std::vector<Mapping> mappings;
    const std::string maps = Proc().read(pid, "maps");
    for (std::string_view line : split(maps, '\n')) {
        const auto range = split(takeWord(line), '-');
        const std::string_view rights = takeWord(line);
        const auto offset = parseInteger(takeWord(line), 16);
        takeWord(line);
        takeWord(line);
        const std::string_view path = trimmed(line);
        const auto end = parseInteger(range.back(), 16);
        // Reading a device's memory can have effects.
        if (end && rights.starts_with('r') && rights.ends_with('p') && !path.starts_with("/dev/") &&
            !path.starts_with("[v"))
            mappings.push_back({Address(parseInteger(range.front(), 16).value_or(0)), Address(*end),
                                std::uint64_t(offset.value_or(0)), std::string(path), rights[1] == 'w'});
    }
    return mappings;
}

std::vector<Region> regionsOf(int pid) {
    std::vector<Region> regions;
    const std::string smaps = Proc().read(pid, "smaps");
    for (std::string_view line : split(smaps, '\n')) {
        const std::string_view first = takeWord(line);
        if (const auto range = split(first, '-'); range.size() == 2) {
            for (int field = 0; field < 4; ++field)
                takeWord(line);
            regions.push_back({Address(parseInteger(range[0], 16).value_or(0)),
                               Address(parseInteger(range[1], 16).value_or(0)),
                               trimmed(line).empty() || trimmed(line).starts_with("[anon:")});
        } else if (!regions.empty() && (first == "Anonymous:" || first == "Swap:")) {
            regions.back().held += parseInteger(takeWord(line)).value_or(0) * kKiB;
        } else if (!regions.empty() && first == "VmFlags:") {
            regions.back().unreserved = line.find(" nr") != std::string_view::npos;
        }
    }
    return regions;
}

TargetMemory::TargetMemory(int pid) : m_pid(pid), m_memory(Descriptor::openToRead(Proc().path(pid, "mem"))) {
    if (!m_memory)
        throw Error("its memory cannot be read (" + errnoText(errno) + ")",
                    "tidemark doctor PID says what would help.");
    m_pagemap = Descriptor::openToRead(Proc().path(pid, "pagemap"));
    m_mappings = mappingsOf(pid);
    m_copy = static_cast<std::uint64_t*>(reserveZeros(kMostBlocks * kBlockBytes));
}

TargetMemory::~TargetMemory() {
    munmap(m_copy, kMostBlocks * kBlockBytes);
    for (std::uint32_t* slab : m_noteSlabs)
        munmap(slab, kMostBlocks * kBlockBytes / 4);
}

const Mapping* TargetMemory::mappingFrom(Address address) const {
    const auto found = std::ranges::upper_bound(m_mappings, address, {}, &Mapping::end);
    return found == m_mappings.end() ? nullptr : &*found;
}

bool TargetMemory::holds(Address address, std::uint64_t size) {
    if (size >> 47 != 0 || address >> 56 != 0)
        return false;
    if (size <= kBlockBytes && blockOf(address).words)
        return true;
    Address reached = address;
    for (const Mapping* next = mappingFrom(reached); next && next->start <= reached; next = mappingFrom(reached)) {
        reached = next->end;
        if (reached >= address + size)
            return true;
    }
    // A large buffer may have been moved since the census began.
    if (size <= kBlockBytes || m_mapReloadsLeft == 0)
        return false;
    --m_mapReloadsLeft;
    const auto before = std::exchange(m_mappings, mappingsOf(m_pid));
    std::ranges::fill(m_recent, Block{});
    return !std::ranges::equal(before, m_mappings, [](auto& a, auto& b) {
        return a.start == b.start && a.end == b.end;
    }) && holds(address, size);
}

TargetMemory::Block TargetMemory::load(Address number) {
    const Mapping* mapping = mappingFrom(number * kBlockBytes);
    if (number == 0 || !mapping || mapping->start >= (number + 1) * kBlockBytes)
        return {number};
    Block block = m_blocks.emplace(number).first;
    if (block.words)
        return block;

    // Fresh pages cost more than reading a block again, so the copy grows only when blocks keep coming back.
    if (++m_loads > 3 * m_noted + m_slots && m_slots < kMostBlocks)
        m_slots *= 2;
    const std::size_t slot = m_slotOwners.size() < m_slots ? m_slotOwners.size() : m_evictions++ % m_slots;
    if (slot == m_slotOwners.size()) {
        m_slotOwners.push_back(number);
    } else {
        const Address evicted = std::exchange(m_slotOwners[slot], number);
        m_blocks.find(evicted)->words = nullptr;
        m_recent[evicted % m_recent.size()] = {};
    }
    if (!block.notes && m_noted % kMostBlocks == 0)
        m_noteSlabs.push_back(static_cast<std::uint32_t*>(reserveZeros(kMostBlocks * kBlockBytes / 4)));
    block = {number, m_copy + slot * kBlockBytes / 8,
             block.notes ? block.notes : m_noteSlabs.back() + m_noted++ % kMostBlocks * kBlockBytes / 16};
    fill(block);
    return *m_blocks.find(number) = block;
}

void TargetMemory::fill(const Block& block) {
    constexpr std::uint64_t kPresent = std::uint64_t(1) << 63;
    constexpr std::uint64_t kSwapped = std::uint64_t(1) << 62;
    const Address start = block.number * kBlockBytes;
    std::array<std::uint64_t, kBlockBytes / kPage> pages{};
    if (getpagesize() != kPage ||
        pread(m_pagemap.number(), pages.data(), sizeof pages, off_t(start / kPage * 8)) != sizeof pages)
        pages.fill(kPresent);
    const auto readable = [&](std::size_t page) {
        const Mapping* mapping = mappingFrom(start + page * kPage);
        return pages[page] & kPresent && mapping && mapping->start <= start + page * kPage;
    };

    char* copy = reinterpret_cast<char*>(block.words);
    for (std::size_t first = 0, end = 1; first < pages.size(); first = end++) {
        ssize_t read = 0;
        if (readable(first)) {
            while (end < pages.size() && readable(end))
                ++end;
            read = std::max<ssize_t>(
                0, pread(m_memory.number(), copy + first * kPage, (end - first) * kPage, off_t(start + first * kPage)));
        }
        std::memset(copy + first * kPage + read, 0, (end - first) * kPage - read);
        m_sawSwapEntry |= (pages[first] & kSwapped) != 0;
        if (!(pages[first] & (kPresent | kSwapped)))
            readFromFile(start + first * kPage, copy + first * kPage);
    }
}

void TargetMemory::readFromFile(Address page, char* target) {
    const Mapping* mapping = mappingFrom(page);
    if (!mapping || mapping->start > page || !mapping->path.starts_with('/'))
        return;
    const auto [file, isNew] = m_files.try_emplace(mapping->path);
    if (isNew)
        file->second = TargetFiles(m_pid).open(mapping->path);
    // A binary that was replaced on disk can only be read through the process.
    [[maybe_unused]] const ssize_t read =
        file->second ? pread(file->second.number(), target, kPage, off_t(mapping->offset + page - mapping->start))
                     : pread(m_memory.number(), target, kPage, off_t(page));
}

void TargetMemory::forget(Address address, std::uint64_t size) {
    for (Address number = address / kBlockBytes; number <= (address + size) / kBlockBytes; ++number)
        if (const Block* block = m_blocks.find(number); block && block->words)
            fill(*block);
}

std::string TargetMemory::text(Address address, std::size_t most) {
    std::string characters;
    while (characters.size() < most && part(address, 1) != 0)
        characters += char(part(address++, 1));
    return characters;
}

bool TargetMemory::missedSwap() const {
    // A page that the kernel is moving has a swap entry too.
    const auto status = m_sawSwapEntry ? Proc().status(m_pid) : std::nullopt;
    return status && status->swap > 0;
}

bool TargetMemory::alive() const {
    // Once the memory that was opened is gone, any read gives nothing. Until then, a read of address 0 fails.
    char byte = 0;
    return pread(m_memory.number(), &byte, 1, 0) != 0;
}

} // namespace tidemark
