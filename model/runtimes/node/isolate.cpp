#include "model/runtimes/node/isolate.h"

#include "model/runtimes/graph/heap_copy.h"

namespace tidemark::node {
namespace {

/// The heap is a member of its isolate, and both are of a bounded size.
constexpr Address kLargestIsolate = 256 * kKiB;
constexpr std::size_t kWordsSearched = 1024;

constexpr std::size_t kHandlesOfABlock = 256;
constexpr std::size_t kWordsOfAHandle = 4;
constexpr std::size_t kMostHandleBlocks = 1 << 16;

/// The isolate points to its table of handles, which points back, and to a list of blocks that points back too.
Address handleSpaceAmong(std::span<const std::uint64_t> words, Address isolate, const ProcessImage::Memory& memory) {
    for (const Address table : words) {
        const auto fields = residentWords<4>(memory, table);
        if (fields[0] != isolate)
            continue;
        for (const Address space : std::span(fields).subspan(1)) {
            const auto [owner, block] = residentWords<2>(memory, space);
            if (owner == table && block != 0 &&
                residentWords<3>(memory, block + 8 * kHandlesOfABlock * kWordsOfAHandle)[2] == space)
                return space;
        }
    }
    return 0;
}

/// The limit is followed, two words on, by a multiple of itself for all memory. A copy of it lies close by.
std::optional<std::size_t> limitAmong(std::span<const std::uint64_t> words) {
    constexpr std::size_t kNear = 4;
    for (std::size_t i = kNear; i + kNear < words.size(); ++i) {
        const std::uint64_t limit = words[i];
        if (limit >= kMiB && limit <= 1024 * kGiB && limit % kTargetPage == 0 &&
            (words[i + 2] == 2 * limit || words[i + 2] == 8 * limit) &&
            std::ranges::count(words.subspan(i - kNear, 2 * kNear + 1), limit) > 1)
            return i;
    }
    return {};
}

Address placeOfLimit(Address heap, std::span<const std::uint64_t> words, const ProcessImage::Memory& memory) {
    constexpr std::size_t kAmongTheFirst = 48;
    if (const auto place = limitAmong(words.first(kAmongTheFirst)))
        return heap + 8 * *place;
    // From Node.js 26 the limits have a record of their own.
    for (const Address record : words) {
        const auto fields = residentWords<16>(memory, record);
        if (const auto place = fields[0] == heap ? limitAmong(fields) : std::nullopt)
            return record + 8 * *place;
    }
    return 0;
}

} // namespace

std::optional<Isolate> Isolate::ofHeap(Address heap, const ProcessImage::Memory& memory) {
    constexpr std::size_t kNearItsStart = 16;
    const auto words = residentWords<kWordsSearched>(memory, heap);
    for (std::size_t place = 0; place < kNearItsStart; ++place) {
        const Address address = words[place];
        if (address >= heap || heap - address > kLargestIsolate)
            continue;
        Isolate isolate;
        isolate.m_handleSpace = handleSpaceAmong(words, address, memory);
        if (isolate.m_handleSpace == 0)
            continue;
        isolate.m_address = address;
        isolate.m_heap = heap;
        isolate.m_limitAt = placeOfLimit(heap, words, memory);
        // The heap counts them just before its pointer to the isolate: first of three numbers, or from Node.js 26
        // alone.
        isolate.m_buffersAt = heap + 8 * (place - std::min<std::size_t>(place, 3));
        return isolate;
    }
    return {};
}

bool Isolate::exists(const ProcessImage::Memory& memory) const {
    const Address table = residentWords<1>(memory, m_handleSpace)[0];
    return handleSpaceAmong({&table, 1}, m_address, memory) == m_handleSpace;
}

Bytes Isolate::bytesOfBuffers(const ProcessImage::Memory& memory) const {
    const auto bytes = Bytes(residentWords<1>(memory, m_buffersAt)[0]);
    return bytes > 0 && bytes < 1024 * kGiB ? bytes : 0;
}

std::optional<Bytes> Isolate::limit(const ProcessImage::Memory& memory) const {
    const auto limit = Bytes(residentWords<1>(memory, m_limitAt)[0]);
    return limit >= kMiB && limit <= 1024 * kGiB ? std::optional(limit) : std::nullopt;
}

std::vector<Handle> Isolate::handles(const ProcessImage::Memory& memory, CensusBudget& budget) const {
    constexpr unsigned kStrong = 1;
    constexpr unsigned kWeak = 2;
    std::vector<Handle> handles;
    Address block = residentWords<2>(memory, m_handleSpace)[1];
    for (std::size_t blocks = 0; block != 0 && blocks < kMostHandleBlocks; ++blocks) {
        budget.check();
        const auto words = residentWords<kHandlesOfABlock * kWordsOfAHandle + 3>(memory, block);
        if (words.back() != m_handleSpace)
            break;
        for (std::size_t i = 0; i < kHandlesOfABlock * kWordsOfAHandle; i += kWordsOfAHandle)
            if (const unsigned state = words[i + 1] >> 24 & 3; state == kStrong || state == kWeak)
                handles.push_back({block + 8 * i, words[i], state == kWeak, words[i + 2], words[i + 3]});
        block = words[kHandlesOfABlock * kWordsOfAHandle];
    }
    return handles;
}

std::vector<std::uint64_t> Isolate::ownWords(const ProcessImage::Memory& memory) const {
    std::vector<std::uint64_t> words((m_heap - m_address) / 8);
    readResident(memory, m_address, words);
    return words;
}

Stack Isolate::stack(const ProcessImage& image, const ProcessImage::Memory& memory, CensusBudget& budget) const {
    constexpr Address kDeepest = 16 * kMiB;
    // The guard against overflow comes early. It points to the isolate, and then has the lowest address allowed.
    const auto words = residentWords<16>(memory, m_address);
    const auto guard = std::ranges::find(words.begin(), words.end() - 1, m_address);
    const Address lowest = guard == words.end() - 1 ? 0 : guard[1] / 8 * 8;
    const std::vector<Mapping> mappings = image.mappings();
    const auto found = std::ranges::upper_bound(mappings, lowest, {}, &Mapping::end);
    if (found == mappings.end() || (found->path != "[stack]" && !(found->anonymous() && found->contains(lowest))))
        return {};
    Stack stack{.start = std::max(found->start, lowest), .end = found->end};
    stack.end = std::min(stack.end, stack.start + kDeepest);
    for (const ProcessImage::Thread& thread : image.threads(budget))
        if (thread.stackPointer >= stack.start && thread.stackPointer < stack.end)
            stack = {thread.stackPointer / 8 * 8, stack.end, true};
    return stack;
}

} // namespace tidemark::node
