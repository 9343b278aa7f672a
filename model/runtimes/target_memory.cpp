#include "model/runtimes/target_memory.h"

#include "model/core/units.h"
#include "model/runtimes/graph/large_arrays.h"

#include <algorithm>
#include <cstring>

namespace tidemark {
namespace {

constexpr Address kPage = kTargetPage;

} // namespace

TargetMemory::TargetMemory(const ProcessImage& image, CensusBudget& budget, Bytes largestCopy)
    : m_image(image), m_budget(budget), m_memory(image.openMemory()), m_pages(image, *m_memory, budget),
      m_slots(std::clamp(budget.room() / 4, kSmallestCopy, largestCopy) / kBlockBytes) {
    m_mappings = image.mappings();
    m_copy = reserveZeros(m_slots * kBlockBytes / 8, budget);
}

TargetMemory::~TargetMemory() {
    releaseZeros(m_copy);
}

void TargetMemory::reloadMappings() {
    m_mappings = m_image.mappings();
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
    const Block block{number, &m_copy[slot * kBlockBytes / 8]};
    fill(block);
    return m_blocks.emplace(number).first = block;
}

void TargetMemory::fill(const Block& block) {
    const Address start = block.number * kBlockBytes;
    std::array<PageState, kBlockBytes / kPage> pages{};
    m_memory->readStates(start, pages);
    const auto readable = [&](std::size_t page) {
        const Mapping* mapping = mappingFrom(start + page * kPage);
        const bool resident = pages[page] == PageState::Own || pages[page] == PageState::Shared;
        return resident && mapping && mapping->start <= start + page * kPage;
    };

    char* copy = reinterpret_cast<char*>(block.words);
    for (std::size_t first = 0, end = 1; first < pages.size(); first = end++) {
        std::size_t read = 0;
        if (readable(first)) {
            while (end < pages.size() && readable(end))
                ++end;
            read = m_memory->read(start + first * kPage, {copy + first * kPage, (end - first) * kPage});
        }
        std::memset(copy + first * kPage + read, 0, (end - first) * kPage - read);
        m_sawSwapEntry |= pages[first] == PageState::Swapped;
        if (pages[first] == PageState::Absent)
            readFromFile(start + first * kPage, copy + first * kPage);
    }
}

void TargetMemory::readFromFile(Address page, char* target) {
    const Mapping* mapping = mappingFrom(page);
    if (!mapping || mapping->start > page || mapping->anonymous() || !mapping->path.starts_with('/'))
        return;
    const auto [file, isNew] = m_files.try_emplace(mapping->path);
    if (isNew)
        file->second = m_image.fileAt(mapping->path);
    if (file->second)
        file->second.read(kPage, mapping->offset + page - mapping->start).copy(target, kPage);
    else // A binary that was replaced on disk can only be read through the process.
        m_memory->read(page, {target, kPage});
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
    return m_sawSwapEntry && m_image.sizes().swapped > 0;
}

} // namespace tidemark
