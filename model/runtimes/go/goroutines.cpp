#include "model/runtimes/go/goroutines.h"

#include <algorithm>

namespace tidemark::go {
namespace {

// A goroutine's status. The collector adds a high bit while it scans.
constexpr std::uint64_t kStatusBits = 0xFF;
constexpr std::uint64_t kIdle = 0;
constexpr std::uint64_t kRunning = 2;
constexpr std::uint64_t kInSystemCall = 3;
constexpr std::uint64_t kWaiting = 4;
constexpr std::uint64_t kDead = 6;
constexpr std::uint64_t kLeaked = 10;
constexpr std::uint64_t kDeadExtra = 11;

/// A stack ends with a few spare words, and before them a return address into this function.
constexpr std::string_view kOutermost = "runtime.goexit";
constexpr std::size_t kMostSpareWords = 16;
/// Few functions have a larger frame.
constexpr std::size_t kWordsOfAFrame = 128;
constexpr std::size_t kMostWordsSearched = 16384;

class Unwinder {
public:
    Unwinder(Goroutine& goroutine, FunctionTable& functions, TargetMemory& memory)
        : m_stack(goroutine.stack), m_frames(goroutine.frames), m_functions(functions), m_memory(memory) {}

    /// False if the frames do not lead to the end of the stack, as when it has run on since its place was read.
    bool outwardsFrom(Address code, std::size_t place);
    /// Nothing says where a running goroutine is. But each frame ends with the return address into its caller, so the
    /// next one in is the nearest whose size leads to that.
    void inwards();

private:
    std::optional<Goroutine::Frame> frameThatEndsAt(std::size_t end);
    /// 0 if the call before this return address is not a direct one.
    Address calleeBefore(Address returnAddress);

    Words m_stack;
    std::vector<Goroutine::Frame>& m_frames;
    FunctionTable& m_functions;
    TargetMemory& m_memory;
};

bool Unwinder::outwardsFrom(Address code, std::size_t place) {
    for (bool interrupted = false; const FrameShape* shape = m_functions.shapeAt(m_memory, code);) {
        m_memory.budget().step();
        if (shape->function == kOutermost)
            return m_stack.size() - place <= kMostSpareWords;
        if (place >= m_stack.size() || shape->words >= m_stack.size() - place)
            return false;
        const bool interrupts = shape->function == "runtime.asyncPreempt";
        m_frames.push_back({code, shape, place, !interrupts && !interrupted});
        interrupted = interrupts;
        code = m_stack[place + shape->words];
        place += shape->words + 1;
    }
    return false;
}

Address Unwinder::calleeBefore(Address returnAddress) {
    constexpr std::uint64_t kCall = 0xE8;
    std::uint32_t distance = 0;
    for (Address byte = 1; byte <= 4; ++byte)
        distance = distance << 8 | std::uint32_t(m_memory.part(returnAddress - byte, 1));
    const Address callee = returnAddress + std::int32_t(distance);
    return m_memory.part(returnAddress - 5, 1) == kCall && m_functions.isEntry(m_memory, callee) ? callee : 0;
}

std::optional<Goroutine::Frame> Unwinder::frameThatEndsAt(std::size_t end) {
    const Address callee = calleeBefore(m_stack[end]);
    for (std::size_t place = end; place > 0 && end - place < kMostWordsSearched; --place) {
        m_memory.budget().step();
        const FrameShape* shape = m_functions.shapeAt(m_memory, m_stack[place - 1]);
        if (shape && shape->words == end - place && (callee == 0 || callee == shape->entry))
            return Goroutine::Frame{m_stack[place - 1], shape, place};
    }
    return {};
}

void Unwinder::inwards() {
    m_frames.clear();
    for (std::size_t spare = 1; spare <= std::min(kMostSpareWords, m_stack.size()); ++spare) {
        const std::size_t end = m_stack.size() - spare;
        if (const FrameShape* shape = m_functions.shapeAt(m_memory, m_stack[end]);
            !shape || shape->function != kOutermost)
            continue;
        for (auto frame = frameThatEndsAt(end); frame; frame = frameThatEndsAt(frame->place - 1))
            m_frames.push_back(*frame);
        break;
    }
    std::ranges::reverse(m_frames);
}

} // namespace

std::vector<bool> Goroutine::liveWords() const {
    const std::size_t first = firstWord();
    std::vector<bool> live(stack.size() - first);
    std::vector<std::size_t> fresh;
    const auto mark = [&](std::size_t from, std::size_t count) {
        for (std::size_t place = from; place < std::min(from + count, stack.size()); ++place) {
            if (!live[place - first] && stack[place] - stackStart < stack.size_bytes())
                fresh.push_back(place);
            live[place - first] = true;
        }
    };
    mark(first, unknownWords);
    std::vector<FrameShape::Object> objects;
    for (const Frame& frame : frames) {
        if (!frame.exact || !frame.shape->hasMap)
            mark(frame.place, frame.shape->words);
        for (const std::uint32_t place : frame.shape->livePointers)
            mark(frame.place + place, 1);
        for (const FrameShape::Object& object : frame.shape->objects)
            objects.push_back({std::uint32_t(frame.place + object.place), object.words, object.pointerWords});
    }
    std::ranges::sort(objects, {}, &FrameShape::Object::place);
    while (!fresh.empty()) {
        const std::size_t target = (stack[fresh.back()] - stackStart) / 8;
        fresh.pop_back();
        const auto after = std::ranges::upper_bound(objects, target, {}, &FrameShape::Object::place);
        if (after != objects.begin() && target - after[-1].place < after[-1].words)
            mark(after[-1].place, std::exchange(after[-1].pointerWords, 0));
    }
    return live;
}

std::optional<Goroutine> goroutineAt(Address record, const Spans& spans, const RuntimeLayout& layout,
                                     FunctionTable& functions, TargetMemory& memory) {
    const auto& at = layout.goroutine;
    const Words fields = spans.wordsAt(record, layout.goroutineType->size);
    const std::uint64_t status = at.status.in(fields)&kStatusBits;
    const Address start = at.stackStart.in(fields);
    Goroutine goroutine{.record = record,
                        .fields = fields,
                        .stackStart = start,
                        .stack = spans.wordsAt(start, at.stackEnd.in(fields)-start),
                        .creator = at.creator.in(fields)};
    if (status == kIdle || status == kDead || status == kDeadExtra || goroutine.stack.empty() || !spans.at(start) ||
        spans.at(start)->objects > 0)
        return {};
    const bool inCall = at.callStackPointer.in(fields) != 0;
    const Address pointer = (inCall ? at.callStackPointer : at.stackPointer).in(fields);
    Unwinder unwinder(goroutine, functions, memory);
    if (status != kRunning &&
        unwinder.outwardsFrom((inCall ? at.callCode : at.code).in(fields), (pointer - start) / 8)) {
        goroutine.waits = status == kWaiting || status == kLeaked || status == kInSystemCall;
    } else {
        unwinder.inwards();
        goroutine.unknownWords = std::min(kWordsOfAFrame, goroutine.firstWord());
    }
    return goroutine;
}

} // namespace tidemark::go
