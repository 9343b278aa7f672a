#include "model/runtimes/jvm/line_copy.h"

#include "model/runtimes/graph/large_arrays.h"

#include <algorithm>

namespace tidemark::jvm {

PageReader::PageReader(const ProcessImage::Memory& memory, TargetMemory& files, std::vector<Address> views)
    : m_memory(memory), m_files(files), m_views(std::move(views)) {}

void PageReader::findViews(Address firstPage, std::span<std::uint8_t> views) {
    std::array<PageState, kPagesOfAGroup> states{};
    for (std::size_t view = 0; view < m_views.size(); ++view) {
        m_memory.readStates(firstPage * kTargetPage + m_views[view], std::span(states).first(views.size()));
        for (std::size_t page = 0; page < views.size(); ++page)
            if (states[page] == PageState::Own || states[page] == PageState::Shared)
                views[page] = std::uint8_t(view + 1);
        m_sawSwap |= views.size() == 1 && states[0] == PageState::Swapped;
    }
}

std::size_t PageReader::readFromFile(Address start, std::span<char> bytes) {
    const Mapping* mapping = m_files.mappingAt(start);
    if (!mapping || mapping->anonymous())
        return 0;
    for (char& byte : bytes)
        byte = char(m_files.part(start++, 1));
    return bytes.size();
}

bool PageReader::read(Address start, std::span<char> bytes) {
    const auto viewOf = [&](Address page) {
        const auto [group, isNew] = m_groups.emplace(page / kPagesOfAGroup + 1);
        if (isNew)
            findViews(page / kPagesOfAGroup * kPagesOfAGroup, group);
        std::uint8_t& view = group[page % kPagesOfAGroup];
        if (view == 0) // It may have come into use since.
            findViews(page, {&view, 1});
        return view;
    };
    bool whole = true;
    while (!bytes.empty()) {
        const std::uint8_t view = viewOf(start / kTargetPage);
        std::size_t size = kTargetPage - start % kTargetPage;
        while (size < bytes.size() && view != 0 && viewOf((start + size) / kTargetPage) == view)
            size += kTargetPage;
        const std::span piece = bytes.first(std::min(size, bytes.size()));
        const std::span missing =
            piece.subspan(view == 0 ? readFromFile(start, piece) : m_memory.read(start + m_views[view - 1], piece));
        std::ranges::fill(missing, 0);
        whole &= missing.empty();
        start += piece.size();
        bytes = bytes.subspan(piece.size());
    }
    return whole;
}

LineCopy::~LineCopy() {
    for (const auto chunk : m_chunks)
        releaseZeros(chunk);
}

char* LineCopy::takeRoom(std::size_t size) {
    constexpr std::size_t kSmallestChunk = 256 * kKiB;
    constexpr std::size_t kMostDoublings = 5;
    if (m_room.size() < size) {
        if (m_chunksUsed == m_chunks.size())
            m_chunks.push_back(
                reserveZeros((kSmallestChunk << std::min(m_chunks.size(), kMostDoublings)) / 8, m_budget));
        const auto chunk = m_chunks[m_chunksUsed++];
        m_room = {reinterpret_cast<char*>(chunk.data()), chunk.size_bytes()};
    }
    return std::exchange(m_room, m_room.subspan(size)).data();
}

char* LineCopy::load(Address address) {
    constexpr std::size_t kLinesOfAPage = kTargetPage / kLine;
    m_budget.step();
    if (!m_leaves.find(address / kLeaf + 1)) {
        Leaf* leaf = new (takeRoom(sizeof(Leaf))) Leaf{};
        m_leaves.emplace(address / kLeaf + 1).first = leaf;
    }
    Leaf& leaf = **m_leaves.find(address / kLeaf + 1);
    const Address page = address / kTargetPage * kTargetPage;
    const std::span lines = std::span(leaf).subspan(page % kLeaf / kLine, kLinesOfAPage);
    const bool untouched = std::ranges::count(lines, nullptr) == kLinesOfAPage;
    if (untouched && !m_close) {
        char* line = lines[address % kTargetPage / kLine] = takeRoom(kLine);
        m_reader.read(address / kLine * kLine, {line, kLine});
    } else if (untouched) {
        char* copy = takeRoom(kTargetPage);
        m_reader.read(page, {copy, kTargetPage});
        for (std::size_t i = 0; i < kLinesOfAPage; ++i)
            lines[i] = copy + i * kLine;
    } else {
        std::array<char, kTargetPage> fresh;
        m_reader.read(page, fresh);
        for (std::size_t i = 0; i < kLinesOfAPage; ++i)
            if (!lines[i])
                lines[i] = static_cast<char*>(std::memcpy(takeRoom(kLine), &fresh[i * kLine], kLine));
    }
    return find(address);
}

void LineCopy::reread(Address start, Address size) {
    for (const Address end = start + size; start < end;) {
        m_budget.step();
        const Address piece = std::min(end - start, kLine - start % kLine);
        if (char* copy = find(start))
            m_reader.read(start, {copy, piece});
        start += piece;
    }
}

void LineCopy::reread(std::span<const Address> places, unsigned size) {
    std::array<char, kTargetPage> fresh;
    for (auto first = places.begin(); first != places.end();) {
        m_budget.step();
        const Address start = *first;
        const auto end = std::find_if(first, places.end(),
                                      [&](Address place) { return place / kTargetPage != start / kTargetPage; });
        m_reader.read(start, std::span(fresh).first(end[-1] + size - start));
        for (; first != end; ++first)
            std::memcpy(at(*first), &fresh[*first - start], size);
    }
}

void LineCopy::clear() {
    m_leaves = {};
    m_chunksUsed = 0;
    m_room = {};
}

} // namespace tidemark::jvm
