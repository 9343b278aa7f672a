// A busy thread has moved on by the time that its innermost frame is read. The way back from there then ends in memory
// that was used again, or at a generator that has yielded, and misses the outer calls that hold most of the heap.
#include "model/runtimes/python/call_stacks.h"

#include <algorithm>
#include <map>

namespace tidemark::python {
namespace {

/// A look at a busy thread takes some tens of microseconds, and nine in ten can fail. A thread that runs no
/// Python code gets them all, since a failed look can seem the same.
constexpr int kMostLooks = 64;
/// In one look at all threads. A chain that changes under us may loop.
constexpr std::size_t kMostFramesInALook = 200'000;

/// Flags of a code object. An asynchronous generator counts as a coroutine.
constexpr std::uint64_t kGenerator = 0x20;
constexpr std::uint64_t kCoroutine = 0x80 | 0x200;

bool hasFlag(Objects& objects, Address code, std::uint64_t flags) {
    return (objects.memory().part(code + objects.layout().codeFlags, 4) & flags) != 0;
}

/// A frame and its code.
using Step = std::pair<Address, Address>;

class StackWalker {
public:
    explicit StackWalker(Objects& objects) : m_objects(objects) {}

    void lookAfresh() {
        m_memory.forgetAll();
        m_stepsLeft = kMostFramesInALook;
    }
    /// Outermost first. Empty unless it leads to what can be a thread's first call.
    std::vector<Step> walk(Address thread);

private:
    enum class Code { None, Plain, Resumable };
    Code codeAt(Address address);

    Objects& m_objects;
    TargetMemory& m_memory = m_objects.memory();
    const Layout& m_layout = m_objects.layout();
    std::map<Address, Code> m_codes; ///< Reading these again would make each look slower, and so less sure.
    std::size_t m_stepsLeft = 0;
};

StackWalker::Code StackWalker::codeAt(Address address) {
    const auto [known, isNew] = m_codes.try_emplace(address, Code::None);
    if (isNew && m_objects.is(address, Form::Code))
        known->second = hasFlag(m_objects, address, kGenerator | kCoroutine) ? Code::Resumable : Code::Plain;
    return known->second;
}

std::vector<Step> StackWalker::walk(Address thread) {
    std::vector<Step> steps;
    for (Address frame = currentFrame(m_layout, thread, std::ref(m_memory)); frame != 0;
         frame = m_memory.word(frame + m_layout.framePrevious)) {
        if (m_stepsLeft == 0)
            return {};
        --m_stepsLeft;
        const Address code = m_memory.word(frame + m_layout.frameCode) & ~kReferenceTags;
        if (m_layout.minor >= 12 && isEntryFrame(m_layout, frame, std::ref(m_memory)))
            continue;
        if (codeAt(code) == Code::None)
            return {};
        steps.emplace_back(frame, code);
    }
    if (!steps.empty() && codeAt(steps.back().second) == Code::Resumable)
        return {};
    std::ranges::reverse(steps);
    return steps;
}

} // namespace

Call callAt(Objects& objects, Address frame) {
    TargetMemory& memory = objects.memory();
    const Address code = memory.word(frame + objects.layout().frameCode) & ~kReferenceTags;
    Call call{.frame = frame,
              .code = code,
              .globals = memory.word(frame + objects.layout().frameGlobals),
              .isCoroutine = hasFlag(objects, code, kCoroutine),
              .locals = objects.localsOf(frame)};
    for (Attribute& local : call.locals)
        if (objects.is(local.value, Form::Cell))
            local.value = memory.word(local.value + kCellValue);
    return call;
}

std::vector<CallStack> readCallStacks(Objects& objects, std::span<const Address> threads) {
    std::vector<CallStack> stacks(threads.size());
    std::vector<std::vector<Step>> lastSeen(threads.size());
    StackWalker walker(objects);
    for (int look = 0; look < kMostLooks && std::ranges::any_of(stacks, &CallStack::empty); ++look) {
        walker.lookAfresh();
        for (std::size_t thread = 0; thread < threads.size(); ++thread) {
            objects.memory().budget().step();
            const std::vector<Step> now = stacks[thread].empty() ? walker.walk(threads[thread]) : std::vector<Step>();
            if (now.empty())
                continue;
            for (const auto& [frame, code] : std::span(now.begin(), std::ranges::mismatch(now, lastSeen[thread]).in1))
                stacks[thread].push_back(callAt(objects, frame));
            lastSeen[thread] = now;
        }
    }
    return stacks;
}

} // namespace tidemark::python
