#include "model/runtimes/go/spans.h"

#include <algorithm>

namespace tidemark::go {
namespace {

constexpr std::uint64_t kSpanInUse = 1;
constexpr std::uint64_t kSpanOfStacks = 2;
constexpr std::uint64_t kMostSpans = 1 << 26;
constexpr std::uint64_t kLargestSmallObject = 32 * kKiB;
constexpr std::uint64_t kLargestWithoutHeader = 512;
/// The runtime's first list has room for this many.
constexpr std::uint64_t kLeastRoomForSpans = 8192;
/// Copying this much in vain costs less than another read.
constexpr Address kLongestGapCopied = 2 * Spans::kPage;
/// For the spans that are made while the others are copied.
constexpr Bytes kRoomForNewSpans = 16 * kMiB;

/// None if it is not in use, or is changing just now.
std::optional<Span> spanAt(TargetMemory& memory, const RuntimeLayout& layout, Address record) {
    const auto& fields = layout.span;
    const std::uint64_t state = fields.state.in(memory, record);
    const std::uint64_t pages = fields.pages.in(memory, record);
    Span span{.start = fields.start.in(memory, record), .size = pages * Spans::kPage};
    if ((state != kSpanInUse && state != kSpanOfStacks) || span.start % Spans::kPage != 0 || pages == 0 ||
        pages >> 32 != 0 || !memory.mappingAt(span.start) || !memory.mappingAt(span.start + span.size - 1))
        return {};
    if (state == kSpanOfStacks)
        return span;
    const std::uint64_t sizeClass = fields.sizeClass.in(memory, record);
    const std::uint64_t objects = fields.objects.in(memory, record);
    span.sizeClass = std::uint8_t(sizeClass);
    span.hasPointers = sizeClass % 2 == 0;
    span.isLarge = sizeClass / 2 == 0;
    span.objectSize = span.isLarge ? span.size : fields.objectSize.in(memory, record);
    span.objects = span.isLarge ? 1 : std::uint32_t(objects);
    if (!span.isLarge && (span.objectSize == 0 || span.objectSize % 8 != 0 || span.objectSize > kLargestSmallObject ||
                          objects == 0 || objects > UINT16_MAX || objects * span.objectSize > span.size))
        return {};
    span.hasHeaders =
        fields.largeType.size > 0 && span.hasPointers && !span.isLarge && span.objectSize > kLargestWithoutHeader;
    span.largeType = span.isLarge && span.hasPointers ? fields.largeType.in(memory, record) : 0;
    span.specials = fields.specials.in(memory, record);
    return span;
}

/// In rising order. Of two that overlap, one was freed during the reading.
std::vector<Span> spansIn(TargetMemory& memory, const RuntimeLayout& layout, Address list) {
    const Address first = memory.word(list);
    const std::uint64_t count = std::min(memory.word(list + 8), kMostSpans);
    std::vector<Span> spans;
    for (std::uint64_t i = 0; i < count && memory.mappingAt(first + 8 * i); ++i) {
        memory.budget().step();
        if (const auto span = spanAt(memory, layout, memory.word(first + 8 * i))) {
            memory.budget().take(sizeof(Span));
            spans.push_back(*span);
        }
    }
    std::ranges::sort(spans, {}, &Span::start);
    Address reached = 0;
    std::erase_if(spans, [&](const Span& span) {
        const bool overlaps = span.start < reached;
        reached = overlaps ? reached : span.start + span.size;
        return overlaps;
    });
    return spans;
}

/// Calls `visit` with each stretch of spans that is copied in one go.
template <typename Visit>
void forEachStretch(std::span<Span> spans, Visit visit) {
    const auto isMissing = [](const Span& span) { return span.needsCopy() && !span.words; };
    for (auto first = spans.begin(); (first = std::find_if(first, spans.end(), isMissing)) != spans.end();) {
        auto last = first;
        for (auto next = first + 1; next != spans.end() && next->start <= last->start + last->size + kLongestGapCopied;
             ++next)
            last = isMissing(*next) ? next : last;
        visit(std::span(first, last + 1), last->start + last->size);
        first = last + 1;
    }
}

} // namespace

Address findSpanList(TargetMemory& memory, const RuntimeLayout& layout, std::span<const Mapping> segments,
                     Address known) {
    for (const Mapping& data : segments) {
        for (Address at = data.start; (at = memory.skipUntouched(at)) < data.end; at += 8) {
            // It has a mapping of its own.
            const Address first = memory.word(at);
            if (first == 0 || first % kTargetPage != 0)
                continue;
            const std::uint64_t count = memory.word(at + 8);
            const std::uint64_t room = memory.word(at + 16);
            if (count == 0 || count > room || room < kLeastRoomForSpans || room > kMostSpans)
                continue;
            for (std::uint64_t i = 0; i < count && memory.mappingAt(memory.word(first + 8 * i)); ++i) {
                memory.budget().step();
                const auto span = spanAt(memory, layout, memory.word(first + 8 * i));
                if (span && span->hasPointers && known - span->start < span->size &&
                    (known - span->start) % span->objectSize == (span->hasHeaders ? 8 : 0))
                    return at;
            }
        }
    }
    return 0;
}

Spans::Spans(TargetMemory& memory, const RuntimeLayout& layout, Address list, std::span<const Mapping> data)
    : m_memory(memory.image().openMemory()) {
    std::vector<Span> before = spansIn(memory, layout, list);
    Bytes size = 0;
    for (const Mapping& range : data)
        size += Bytes(range.end - range.start);
    forEachStretch(before, [&](std::span<Span> stretch, Address end) { size += Bytes(end - stretch.front().start); });
    m_copy.emplace(*m_memory, memory.budget(),
                   size + size / 4 + std::min(kRoomForNewSpans, memory.budget().room() / 8));
    for (const Mapping& range : data)
        if (const std::uint64_t* words = copied(range.start, range.end))
            m_data.emplace_back(range.start, Words(words, (range.end - range.start) / 8));
    copyMissing(before);

    // A map or a slice that has grown meanwhile points into a new span.
    memory.forgetAll();
    memory.reloadMappings();
    m_spans = spansIn(memory, layout, list);
    for (Span& span : m_spans)
        for (const Span& old : std::ranges::equal_range(before, span.start, {}, &Span::start))
            if (old.size == span.size && old.objectSize == span.objectSize && old.hasPointers == span.hasPointers)
                span.words = old.words;
    copyMissing(m_spans);
    std::erase_if(m_spans, [](const Span& span) { return span.needsCopy() && !span.words; });
    index(memory.budget());
    if (layout.span.largeType.size > 0)
        clearFalsePointers(memory.budget());
}

/// Each range is looked up only now, so it does not matter that the next may take its place in the copy's index.
std::uint64_t* Spans::copied(Address start, Address end) {
    return m_copy->add(start, end) ? m_copy->wordsFrom(start).data() : nullptr;
}

void Spans::copyMissing(std::span<Span> spans) {
    forEachStretch(spans, [&](std::span<Span> stretch, Address end) {
        std::uint64_t* words = copied(stretch.front().start, end);
        for (Span& span : stretch)
            if (words && span.needsCopy())
                span.words = words + (span.start - stretch.front().start) / 8;
    });
}

void Spans::index(CensusBudget& budget) {
    if (m_spans.empty())
        return;
    m_lowest = m_spans.front().start;
    m_pages = (m_spans.back().start + m_spans.back().size - m_lowest) / kPage;
    budget.take(Bytes(4 * (m_pages / kPagesOfAnArena)));
    m_tableOfArena.resize(m_pages / kPagesOfAnArena + 1);
    m_spanOfPage.resize(kPagesOfAnArena);
    for (std::uint32_t number = 0; Span & span : m_spans) {
        ++number;
        span.firstObject = std::uint32_t(m_places);
        m_places += span.objects;
        if (m_places > UINT32_MAX)
            throw NoRoom("it has more objects than a census can count");
        for (Address page = (span.start - m_lowest) / kPage; page < (span.start + span.size - m_lowest) / kPage;
             ++page) {
            budget.step();
            std::uint32_t& table = m_tableOfArena[page / kPagesOfAnArena];
            if (table == 0) {
                budget.take(4 * kPagesOfAnArena);
                table = std::uint32_t(m_spanOfPage.size());
                m_spanOfPage.resize(table + kPagesOfAnArena);
            }
            m_spanOfPage[table + page % kPagesOfAnArena] = number;
        }
    }
}

/// From Go 1.22 a span of small objects ends with a bit for each of its words that is a pointer. From 1.24 the spare
/// room of such an object is not cleared, and has what was there before.
void Spans::clearFalsePointers(CensusBudget& budget) {
    constexpr std::size_t kWords = kPage / 8;
    // The Green Tea collector keeps its marks after those bits, and ends them with the span's class.
    constexpr std::size_t kWordsOfMarks = 16;
    const auto hasBits = [](const Span& span) {
        return span.hasPointers && span.objectSize <= kLargestWithoutHeader && span.size == kPage;
    };
    std::int64_t withMarks = 0;
    for (const Span& span : m_spans)
        if (hasBits(span) && span.objectSize > 8)
            withMarks += span.words[kWords - 1] >> 56 == span.sizeClass ? 1 : -1;
    for (const Span& span : m_spans) {
        if (!hasBits(span))
            continue;
        budget.step();
        const std::size_t bits = kWords - kWords / 64 - (withMarks > 0 && span.objectSize > 8 ? kWordsOfMarks : 0);
        for (std::size_t i = 0; i < bits; ++i)
            if (const Span* target = span.words[bits + i / 64] >> i % 64 & 1 ? nullptr : at(span.words[i]);
                target && target->objects > 0)
                span.words[i] = 0;
    }
}

Words Spans::wordsAt(Address address, std::uint64_t size) const {
    const auto partOf = [&](Address start, Words words) {
        const Words rest = words.subspan((address - start) / 8);
        return address % 8 == 0 ? rest.first(std::min(rest.size(), size / 8)) : Words();
    };
    if (const Span* span = at(address))
        return span->words ? partOf(span->start, {span->words, span->size / 8}) : Words();
    for (const auto& [start, words] : m_data)
        if (address - start < words.size_bytes())
            return partOf(start, words);
    return {};
}

} // namespace tidemark::go
