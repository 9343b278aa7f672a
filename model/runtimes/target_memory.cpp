#include "model/runtimes/target_memory.h"

#include "model/core/error.h"
#include "model/core/units.h"
#include "model/system/proc.h"
#include "model/system/target_files.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr Address kPage = kTargetPage;

/// Zeroed, and in huge pages where there are any: faults would otherwise be a third of a census.
void* reserveZeros(std::size_t bytes, CensusBudget& budget) {
    budget.take(Bytes(bytes));
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        throw Error("the recorder has no memory for a census");
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

Descriptor openMemory(int pid) {
    Descriptor memory = Descriptor::openToRead(Proc().path(pid, "mem"));
    if (!memory)
        throw Error("its memory cannot be read (" + errnoText(errno) + ")",
                    "tidemark doctor PID says what would help.");
    return memory;
}

} // namespace

TargetMemory::TargetMemory(int pid, CensusBudget& budget, Bytes largestCopy)
    : m_pid(pid), m_budget(budget), m_memory(openMemory(pid)), m_pages(pid, budget),
      m_slots(std::clamp(budget.room() / 4, kSmallestCopy, largestCopy) / kBlockBytes) {
    m_mappings = mappingsOf(pid);
    m_copy = static_cast<std::uint64_t*>(reserveZeros(m_slots * kBlockBytes, budget));
}

TargetMemory::~TargetMemory() {
    munmap(m_copy, m_slots * kBlockBytes);
}

void TargetMemory::reloadMappings() {
    m_mappings = mappingsOf(m_pid);
    std::ranges::fill(m_recent, Block{});
}

Address TargetMemory::findTouched(Address address) {
    const Mapping* mapping = mappingFrom(address);
    if (!mapping || mapping->start > address)
        return mapping ? mapping->start : UINT64_MAX / 2;
    // A file's pages have their content whether they are resident or not.
    m_touched =
        mapping->path.starts_with('/') ? Mapping{mapping->start, mapping->end} : m_pages.runFrom(*mapping, address);
    return std::max(address, m_touched.start);
}

const Mapping* TargetMemory::mappingAt(Address address) const {
    const Mapping* mapping = mappingFrom(address);
    return mapping && mapping->start <= address ? mapping : nullptr;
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
    const std::vector<Mapping> before = std::move(m_mappings);
    reloadMappings();
    return !std::ranges::equal(before, m_mappings, [](auto& a, auto& b) {
        return a.start == b.start && a.end == b.end;
    }) && holds(address, size);
}

TargetMemory::Block TargetMemory::load(Address number) {
    const Mapping* mapping = mappingFrom(number * kBlockBytes);
    if (number == 0 || !mapping || mapping->start >= (number + 1) * kBlockBytes)
        return {number};
    if (const Block* known = m_blocks.find(number))
        return *known;
    m_budget.check();
    const std::size_t slot = m_slotOwners.size() < m_slots ? m_slotOwners.size() : m_evictions++ % m_slots;
    if (slot == m_slotOwners.size()) {
        m_slotOwners.push_back(number);
    } else {
        const Address evicted = std::exchange(m_slotOwners[slot], number);
        Block gone;
        m_blocks.take(evicted, gone);
        m_recent[evicted % m_recent.size()] = {};
    }
    const Block block{number, m_copy + slot * kBlockBytes / 8};
    fill(block);
    return m_blocks.emplace(number).first = block;
}

void TargetMemory::fill(const Block& block) {
    const Address start = block.number * kBlockBytes;
    std::array<std::uint64_t, kBlockBytes / kPage> pages{};
    m_pages.read(start, pages);
    const auto readable = [&](std::size_t page) {
        const Mapping* mapping = mappingFrom(start + page * kPage);
        return ResidentPages::isPresent(pages[page]) && mapping && mapping->start <= start + page * kPage;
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
        m_sawSwapEntry |= ResidentPages::isSwapped(pages[first]);
        if (!ResidentPages::isPresent(pages[first]) && !ResidentPages::isSwapped(pages[first]))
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
        if (const Block* block = m_blocks.find(number); block)
            fill(*block);
}

void TargetMemory::forgetAll() {
    m_blocks = {};
    m_slotOwners.clear();
    std::ranges::fill(m_recent, Block{});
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
