#include "model/runtimes/native/glibc_heap.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::native {
namespace {

constexpr Address kPageSize = 4096;
/// The heaps of threads are aligned to their greatest size.
constexpr Address kHeapAlignment = 64 * kMiB;
constexpr std::uint64_t kSmallestChunk = 32;
// The flags in a chunk's size.
constexpr std::uint64_t kPreviousInUse = 1;
constexpr std::uint64_t kIsMapped = 2;
constexpr std::uint64_t kOfThreadArena = 4;
// An arena, since glibc 2.27.
constexpr Address kFastBins = 16;
constexpr Address kTop = 96;
constexpr Address kArenaSize = 2200;
/// From glibc 2.43 it has no fast bins, and its top comes straight after its lock and its flags.
constexpr Address kTopWithoutFastBins = 8;
/// After damage, the walk goes on where this many chunks follow each other.
constexpr int kConvincingRun = 6;
/// With room for the list to double.
constexpr Bytes kCostOfABlock = 2 * sizeof(Block);
/// For what follows the walk.
constexpr Bytes kRoomToLeave = kMiB;

struct Span {
    Address first = 0;
    Address end = 0;
    Address arena = 0; ///< 0 for the main one.
};

/// In an older arena, the word in that place is a flag.
bool hasFastBins(TargetMemory& memory, Address arena) {
    return memory.word(arena + kTopWithoutFastBins) < kPageSize;
}

/// Of the mapping that has this chunk at its beginning, or 0. From glibc 2.43 the chunk's size leaves out its header.
std::uint64_t sizeOfMappingAt(TargetMemory& memory, Address chunk) {
    constexpr std::uint64_t kInHugePages = 1;
    const std::uint64_t size = memory.word(chunk + 8) - kIsMapped;
    const std::uint64_t whole = size % kPageSize == 0 ? size : size + 16;
    return whole % kPageSize == 0 && memory.word(chunk) <= (whole == size ? 0 : kInHugePages) ? whole : 0;
}

class Walker {
public:
    explicit Walker(TargetMemory& memory, std::function<void(const Block&)> unlisted = {})
        : m_memory(memory), m_unlisted(std::move(unlisted)) {}
    GlibcHeap walk(std::span<const Mapping> mappings, std::span<const Mapping> libraryData);

private:
    std::uint64_t sizeAt(Address chunk, const Span& span);
    bool beginsRun(Address chunk, const Span& span);
    void walkSpan(const Span& span);
    std::optional<Span> threadHeapAt(Address heap, Address mappingEnd);
    void walkAnonymous(const Mapping& mapping);
    void add(Address chunk, std::uint64_t size);
    std::optional<std::size_t> indexOf(Address start, std::uint64_t size) const;
    void freeList(Address entry, std::uint64_t size, Address toBlock);
    void freeThreadCache(std::size_t index);
    void sumUp();

    TargetMemory& m_memory;
    std::function<void(const Block&)> m_unlisted;
    GlibcHeap m_heap;
    std::vector<std::pair<Span, Bytes>> m_spans; ///< With what their bins hold.
    std::vector<bool> m_cached;                  ///< For each block: it is free, though it looks in use.
};

/// 0 if there can be no chunk here.
std::uint64_t Walker::sizeAt(Address chunk, const Span& span) {
    const std::uint64_t header = m_memory.word(chunk + 8);
    const std::uint64_t size = header & ~std::uint64_t(7);
    const bool sound = size >= kSmallestChunk && size % 16 == 0 && size <= span.end - chunk && !(header & kIsMapped) &&
                       (span.arena || !(header & kOfThreadArena));
    return sound ? size : 0;
}

bool Walker::beginsRun(Address chunk, const Span& span) {
    for (int count = 0; count < kConvincingRun && chunk < span.end; ++count) {
        const std::uint64_t size = sizeAt(chunk, span);
        if (size == 0)
            return false;
        chunk += size;
    }
    return true;
}

void Walker::add(Address chunk, std::uint64_t size) {
    if (m_unlisted && m_memory.budget().room() < kRoomToLeave) {
        m_memory.budget().step();
        m_heap.unlisted += Bytes(size);
        return m_unlisted({chunk + 16, size});
    }
    m_memory.budget().take(kCostOfABlock);
    m_heap.blocks.push_back({chunk + 16, size});
}

void Walker::walkSpan(const Span& span) {
    Bytes free = 0;
    Address chunk = span.first;
    while (chunk + kSmallestChunk < span.end) {
        const std::uint64_t size = sizeAt(chunk, span);
        const Address next = chunk + size;
        if (next == span.end) // The top, which may never have been touched.
            break;
        // If the top has moved since the mappings were read, it ends elsewhere, but still at a page's end.
        if (const Address end = chunk + (m_memory.word(chunk + 8) & ~Address(7));
            end > chunk && end % kPageSize == 0 && end - chunk < kHeapAlignment &&
            (end > span.end || m_memory.word(end + 8) == 0))
            break;
        if (size == 0) {
            const Address from = chunk;
            while ((chunk = m_memory.skipUntouched(chunk + 16)) < span.end && !beginsRun(chunk, span)) {
            }
            m_heap.torn += Bytes(std::min(chunk, span.end) - from);
            continue;
        }
        if (m_memory.word(next + 8) & kPreviousInUse)
            add(chunk, size);
        else
            free += Bytes(size);
        chunk = next;
    }
    m_heap.tops += Bytes(span.end - std::min(chunk, span.end));
    m_spans.emplace_back(span, free);
}

/// Such a heap begins with the address of its arena, that of the heap before it, and its size. The first has the arena.
std::optional<Span> Walker::threadHeapAt(Address heap, Address mappingEnd) {
    const Address arena = m_memory.word(heap);
    const Address header = arena % kHeapAlignment;
    const std::uint64_t size = m_memory.word(heap + 16);
    if ((header != 32 && header != 48) || m_memory.word(arena - header) != arena || size % kPageSize != 0 ||
        size == 0 || size > kHeapAlignment)
        return {};
    const Address arenaSize = kArenaSize - (hasFastBins(m_memory, arena) ? 0 : kTop - kTopWithoutFastBins);
    const Address first = heap + header + (arena - header == heap ? arenaSize : 0);
    return Span{(first + 15) / 16 * 16, std::min(heap + size, mappingEnd), arena};
}

void Walker::walkAnonymous(const Mapping& mapping) {
    for (Address page = mapping.start; (page = m_memory.skipUntouched(page)) < mapping.end;) {
        Address end = page + kPageSize;
        if (const auto span = page % kHeapAlignment == 0 ? threadHeapAt(page, mapping.end) : std::nullopt) {
            walkSpan(*span);
            end = std::min(page + kHeapAlignment, mapping.end);
            m_heap.extents.push_back({page, end});
        } else if (const std::uint64_t size = sizeOfMappingAt(m_memory, page); size > 0 && size <= mapping.end - page) {
            add(page, size);
            end = page + size;
            m_heap.extents.push_back({page, end});
        }
        page = end;
    }
}

std::optional<std::size_t> Walker::indexOf(Address start, std::uint64_t size) const {
    const auto found = std::ranges::lower_bound(m_heap.blocks, start, {}, &Block::start);
    return found != m_heap.blocks.end() && *found == Block{start, size} ? std::optional(found - m_heap.blocks.begin())
                                                                        : std::nullopt;
}

/// Since glibc 2.32 each link is masked with the page that it lies in.
void Walker::freeList(Address entry, std::uint64_t size, Address toBlock) {
    for (auto index = indexOf(entry + toBlock, size); index && !m_cached[*index];) {
        m_memory.budget().step();
        m_cached[*index] = true;
        const Address block = m_heap.blocks[*index].start;
        const Address link = m_memory.word(block);
        index = indexOf((link ^ block >> 12) + toBlock, size);
        index = index ? index : indexOf(link + toBlock, size);
    }
}

/// A thread's cache is a block of a known size, which ends with a list for each size of chunk.
void Walker::freeThreadCache(std::size_t index) {
    constexpr std::size_t kBins = 64;
    const auto [start, size] = m_heap.blocks[index];
    if (size != 0x250 && size != 0x290 && size != 0x300)
        return;
    const Address lists = size == 0x300 ? start + 152 : start + size - 16 - 8 * kBins;
    int sound = 0;
    int odd = 0;
    for (std::size_t bin = 0; bin < kBins && odd <= sound + 2; ++bin)
        if (const Address entry = m_memory.word(lists + 8 * bin))
            ++(indexOf(entry, kSmallestChunk + 16 * bin) ? sound : odd);
    if (odd >= sound)
        return;
    m_cached[index] = true;
    for (std::size_t bin = 0; bin < kBins; ++bin)
        freeList(m_memory.word(lists + 8 * bin), kSmallestChunk + 16 * bin, 0);
}

void Walker::sumUp() {
    std::map<Address, std::size_t> numbers;
    std::size_t kept = 0;
    std::size_t next = 0;
    m_spans.emplace_back(Span{UINT64_MAX, UINT64_MAX}, 0);
    for (auto& [span, free] : m_spans) {
        Bytes used = 0;
        for (; next < m_heap.blocks.size() && m_heap.blocks[next].start < span.end; ++next) {
            const Block block = m_heap.blocks[next];
            (block.start < span.first ? m_heap.arenas["mapped blocks"]
             : m_cached[next]         ? free
                                      : used) += Bytes(block.size);
            m_heap.used += m_cached[next] ? 0 : Bytes(block.size);
            if (!m_cached[next])
                m_heap.blocks[kept++] = block;
        }
        const std::string name =
            span.arena ? fmt::format("arena {}", numbers.try_emplace(span.arena, numbers.size() + 1).first->second)
                       : "main arena";
        m_heap.arenas[name + ", used"] += used;
        m_heap.arenas[name + ", free"] += free;
        m_heap.free += free;
    }
    m_heap.blocks.resize(kept);
    m_heap.used += m_heap.unlisted;
    if (m_heap.unlisted > 0)
        m_heap.arenas.clear();
}

GlibcHeap Walker::walk(std::span<const Mapping> mappings, std::span<const Mapping> libraryData) {
    Mapping main;
    for (auto mapping = mappings.begin(); mapping != mappings.end(); ++mapping) {
        if (mapping->path == "[heap]") {
            main = *mapping;
            for (; mapping + 1 != mappings.end() && mapping[1].path == "[heap]"; ++mapping) // A fork splits it.
                main.end = mapping[1].end;
            walkSpan({main.start, main.end});
            m_heap.extents.push_back(main);
        } else if (mapping->anonymous() && mapping->writable) {
            walkAnonymous(*mapping);
        }
    }

    m_cached.resize(m_heap.blocks.size());
    std::vector<Address> arenas;
    arenas.reserve(m_spans.size());
    for (const auto& [span, free] : m_spans)
        if (span.arena && hasFastBins(m_memory, span.arena))
            arenas.push_back(span.arena);
    for (const Mapping& data : libraryData)
        for (Address field = data.start; (field = m_memory.skipUntouched(field)) < data.end; field += 8)
            if (const Address top = m_memory.word(field);
                main.contains(top) && top % 16 == 0 && top + (m_memory.word(top + 8) & ~Address(7)) == main.end)
                arenas.push_back(field - kTop);
    for (const Address arena : arenas)
        for (std::size_t bin = 0; kFastBins + 8 * bin < kTop; ++bin)
            freeList(m_memory.word(arena + kFastBins + 8 * bin), kSmallestChunk + 16 * bin, 16);
    for (std::size_t index = 0; index < m_heap.blocks.size(); ++index)
        freeThreadCache(index);
    sumUp();
    return std::move(m_heap);
}

} // namespace

std::uint64_t sizeOfMappedChunkAt(TargetMemory& memory, Address address) {
    const Address chunk = address - 16;
    const std::uint64_t size = chunk % kPageSize == 0 ? sizeOfMappingAt(memory, chunk) : 0;
    return size > 0 && memory.holds(chunk, size) ? size - 16 : 0;
}

std::uint64_t likelySizeOfBlockAt(TargetMemory& memory, Address address) {
    const std::uint64_t header = memory.word(address - 8);
    if (header & kIsMapped)
        return sizeOfMappedChunkAt(memory, address);
    const std::uint64_t size = header & ~std::uint64_t(7);
    if (size < kSmallestChunk || size % 16 != 0 || size > kHeapAlignment)
        return 0;
    const std::uint64_t next = memory.word(address - 8 + size);
    return (next & (kPreviousInUse | kIsMapped | 8)) == kPreviousInUse && next >= kSmallestChunk ? size - 8 : 0;
}

std::vector<Block> blocksInArenas(TargetMemory& memory) {
    std::vector<Mapping> arenas;
    for (const Mapping& mapping : memory.mappings()) {
        const Address firstHeap = (mapping.start + kHeapAlignment - 1) / kHeapAlignment * kHeapAlignment;
        if (mapping.path == "[heap]")
            arenas.push_back(mapping);
        for (Address heap = firstHeap; mapping.anonymous() && mapping.writable && heap < mapping.end;
             heap += kHeapAlignment) {
            memory.budget().step();
            if (const Address header = memory.word(heap) % kHeapAlignment; header == 32 || header == 48)
                arenas.push_back({heap, std::min(heap + kHeapAlignment, mapping.end), 0, {}, true});
        }
    }
    return Walker(memory).walk(arenas, {}).blocks;
}

GlibcHeap walkGlibcHeap(TargetMemory& memory, std::span<const Mapping> mappings, std::span<const Mapping> libraryData,
                        const std::function<void(const Block&)>& unlisted) {
    return Walker(memory, unlisted).walk(mappings, libraryData);
}

} // namespace tidemark::native
