#include "model/runtimes/go/frames.h"

#include "model/runtimes/go/containers.h"

#include <algorithm>
#include <ranges>

namespace tidemark::go {

bool FrameReader::isHeld(std::size_t place) const {
    const std::size_t index = place - m_goroutine->firstWord();
    return index < m_live.size() && m_live[index] && m_spans.at(m_goroutine->stack[place]);
}

/// A pointer that is dead, or has been taken before, is given as 0.
std::vector<std::uint64_t> FrameReader::take(std::size_t place, std::size_t count) {
    std::vector<std::uint64_t> words(count);
    for (std::uint64_t& word : words) {
        if (const std::size_t index = place - m_goroutine->firstWord(); index < m_live.size()) {
            word = m_live[index] || !m_spans.at(m_goroutine->stack[place]) ? m_goroutine->stack[place] : 0;
            m_live[index] = false;
        }
        ++place;
    }
    return words;
}

FrameContents::Value FrameReader::valueOf(const Local& local, const Goroutine::Frame& frame) {
    FrameContents::Value value{&local, local.type, Form::Variable, std::vector<std::uint64_t>(local.type->size / 8)};
    for (const Local::Piece& piece : local.pieces)
        if (piece.word + piece.words <= value.words.size())
            std::ranges::copy(take(frame.firstArgument() + piece.place, piece.words), &value.words[piece.word]);

    // What does not escape lies in the stack too.
    const bool isMap = local.type->kind == Type::Kind::Map;
    const Type* target = isMap ? local.type : local.type->kind == Type::Kind::Pointer ? local.type->element : nullptr;
    const std::size_t place = target ? (value.words[0] - m_goroutine->stackStart) / 8 : SIZE_MAX;
    const std::size_t count = isMap ? kMapHeaderSize / 8 : target ? target->size / 8 : 0;
    if (place < m_goroutine->stack.size() && count <= m_goroutine->stack.size() - place)
        return {&local, target, isMap ? Form::Map : Form::Variable, take(place, count)};
    return value;
}

/// Whether its storage has the size that it would have in a map of this type.
bool FrameReader::canBeHeaderOf(const Type& map, std::size_t place) const {
    if (!map.element || !isHeld(place + old_map::kBuckets) || place + kMapHeaderSize / 8 > m_goroutine->stack.size())
        return false;
    const Words header = m_goroutine->stack.subspan(place);
    Address storage = header[old_map::kBuckets];
    std::uint64_t count = std::uint64_t(1) << (header[old_map::kFlagsAndBits] >> 8 & 31);
    if (map.element->role == Type::Role::SwissGroup) {
        const Words directory = m_spans.wordsAt(header[swiss::kDirectory], 8);
        const Words table = directory.empty() ? Words() : m_spans.wordsAt(directory[0], 8 * (swiss::kLastGroup + 1));
        if (table.size() <= swiss::kLastGroup)
            return false;
        storage = table[swiss::kGroupsOfTable];
        count = table[swiss::kLastGroup] + 1;
    } else if (count >= 16) {
        count += count / 16; // Spare buckets.
    }
    const Span* span = m_spans.at(storage);
    return span && span->hasPointers == !map.element->slots.empty() &&
           isRoundedFrom(span->objectSize, count * map.element->size);
}

/// Debug information gives no place for a map whose header is in the frame. It is found if only one header fits it, and
/// fits no other.
void FrameReader::addMapsInFrame(std::span<const Local> locals, const Goroutine::Frame& frame,
                                 FrameContents& contents) {
    std::vector<std::pair<const Local*, std::size_t>> fits;
    for (const Local& local : locals)
        for (std::size_t i = 0; local.pieces.empty() && i < frame.shape->objects.size(); ++i)
            if (const FrameShape::Object& object = frame.shape->objects[i];
                object.words == kMapHeaderSize / 8 && canBeHeaderOf(*local.type, frame.place + object.place))
                fits.emplace_back(&local, frame.place + object.place);
    for (const auto& fit : fits)
        if (std::ranges::count_if(
                fits, [&](const auto& other) { return other.first == fit.first || other.second == fit.second; }) == 1)
            contents.values.push_back({fit.first, fit.first->type, Form::Map, take(fit.second, kMapHeaderSize / 8)});
}

FrameContents FrameReader::contentsOf(const Goroutine::Frame& frame) {
    FrameContents contents{frame.shape};
    if (m_program.debug && !frame.shape->function.starts_with("runtime.")) {
        const auto locals = m_program.debug->localsAt(m_memory, frame.shape->entry, frame.returnAddress);
        for (const Local& local : locals)
            if (FrameContents::Value value = valueOf(local, frame);
                std::ranges::any_of(value.words, [&](Address word) { return m_spans.at(word); }))
                contents.values.push_back(std::move(value));
        addMapsInFrame(locals, frame, contents);
    }
    // The name of a method gives the type of its first argument, even without debug information.
    if (isHeld(frame.firstArgument())) {
        const auto [receiver, isNew] = m_receivers.try_emplace(frame.shape);
        if (isNew)
            receiver->second = receiverOf(frame.shape->function, m_program.types, m_memory);
        if (receiver->second)
            contents.receiver = {take(frame.firstArgument(), 1).front(), receiver->second};
    }
    return contents;
}

std::vector<FrameContents> FrameReader::contentsOf(const Goroutine& goroutine) {
    m_goroutine = &goroutine;
    m_live = goroutine.liveWords();
    std::vector<FrameContents> all;
    all.reserve(goroutine.frames.size() + 1);
    for (const Goroutine::Frame& frame : std::views::reverse(goroutine.frames)) {
        m_memory.budget().step();
        all.push_back(contentsOf(frame));
    }
    all.emplace_back();
    std::size_t which = 0;
    for (std::size_t place = goroutine.stack.size(); place-- > goroutine.firstWord();) {
        while (which + 1 < all.size() && place < goroutine.frames[all.size() - 2 - which].place)
            ++which;
        if (isHeld(place))
            all[which].others.emplace_back(goroutine.stack[place], place > 0 ? goroutine.stack[place - 1] : 0);
    }
    return all;
}

} // namespace tidemark::go
