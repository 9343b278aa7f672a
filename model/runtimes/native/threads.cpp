#include "model/runtimes/native/threads.h"

#include <ranges>

namespace tidemark::native {
namespace {

/// A function may keep this much below its stack pointer.
constexpr Address kRedZone = 128;
constexpr std::size_t kMostFrames = 256;
/// How much of a stack is searched for a frame whose place no register gives.
constexpr Address kLongestSearch = 64 * kKiB;
constexpr std::uint64_t kLargestLocal = 256 * kKiB;
#ifdef __x86_64__
constexpr bool kCanUnwind = true;
#else
constexpr bool kCanUnwind = false;
#endif

struct CallFrame {
    Address code = 0;                                       ///< Within the instruction that it is at.
    std::array<Address, FrameRule::kRegisters> registers{}; ///< 0 where not known.
    Address address = 0;                                    ///< Just above its return address.
};

class Unwinder {
public:
    Unwinder(const ThreadStack& stack, TargetMemory& memory, ProgramInfo& program)
        : m_stack(stack), m_memory(memory), m_program(program) {}

    /// Innermost first. A list that does not end at the thread's first function is not believed, and comes back empty.
    std::vector<CallFrame> from(Address code, Address stackPointer);
    /// For a running thread, from the return addresses on its stack.
    std::vector<CallFrame> search();

private:
    bool mayHaveCalled(Address returnAddress, Address code);
    Address searchFramePointer(const CallFrame& frame);

    const ThreadStack& m_stack;
    TargetMemory& m_memory;
    ProgramInfo& m_program;
};

/// False if the instruction before `returnAddress` calls another function than the one around `code`.
bool Unwinder::mayHaveCalled(Address returnAddress, Address code) {
    constexpr std::uint64_t kDirectCall = 0xE8;
    const Address entry = m_program.entryOf(code);
    if (entry == 0 || m_memory.part(returnAddress - 5, 1) != kDirectCall)
        return true;
    std::uint32_t distance = 0;
    for (Address byte = 1; byte <= 4; ++byte)
        distance = distance << 8 | m_memory.part(returnAddress - byte, 1);
    return returnAddress + std::int32_t(distance) == entry;
}

/// The kernel does not show it, and no callee may have saved it. It points just below the return address.
Address Unwinder::searchFramePointer(const CallFrame& frame) {
    const Address first = frame.registers[FrameRule::kStackPointer];
    for (Address slot = first; slot + 16 <= std::min(m_stack.mapping.end, first + kLongestSearch); slot += 8) {
        m_memory.budget().step();
        const Address caller = m_memory.word(slot + 8);
        if (slot % 16 == 0 && m_program.ruleAt(caller - 1) && mayHaveCalled(caller, frame.code) &&
            m_program.entryOf(caller) != caller)
            return slot;
    }
    return 0;
}

std::vector<CallFrame> Unwinder::from(Address code, Address stackPointer) {
    std::vector<CallFrame> frames;
    CallFrame frame{code - 1};
    frame.registers[FrameRule::kStackPointer] = stackPointer;
    while (const FrameRule* rule = frames.size() < kMostFrames ? m_program.ruleAt(frame.code) : nullptr) {
        m_memory.budget().step();
        if (!rule->saved[FrameRule::kReturnAddress])
            return frames;
        if (rule->base == FrameRule::kFramePointer && frame.registers[rule->base] == 0)
            frame.registers[rule->base] = searchFramePointer(frame);
        frame.address = frame.registers[rule->base] + rule->offset;
        if (frame.address <= frame.registers[FrameRule::kStackPointer] || !m_stack.mapping.contains(frame.address))
            break;
        frames.push_back(frame);
        for (unsigned number = 0; number < FrameRule::kRegisters; ++number)
            if (rule->saved[number])
                frame.registers[number] = m_memory.word(frame.address + *rule->saved[number]);
        frame.registers[FrameRule::kStackPointer] = frame.address;
        frame.code = frame.registers[FrameRule::kReturnAddress] - 1;
    }
    return {};
}

std::vector<CallFrame> Unwinder::search() {
    const Address end = m_stack.mapping.end;
    std::vector<CallFrame> best;
    // A call leaves the stack aligned to 16 bytes above its return address.
    for (Address slot = std::max(m_stack.mapping.start, end - kLongestSearch) + 8; slot < end; slot += 16) {
        std::vector<CallFrame> frames = from(m_memory.word(slot), slot + 8);
        // Finished calls have left their return addresses too. They do not fit the calls that are there now.
        std::size_t first = frames.empty() ? 0 : frames.size() - 1;
        while (first > 0 && mayHaveCalled(frames[first].code + 1, frames[first - 1].code))
            --first;
        if (first == 0 && frames.size() > best.size())
            best = std::move(frames);
    }
    return best;
}

std::vector<Address> wordsOf(const LocalVariable& variable, const CallFrame& frame, TargetMemory& memory) {
    using Piece = LocalVariable::Piece;
    std::vector<Address> words(std::min(variable.layout->size, kLargestLocal) / 8);
    std::uint64_t offset = 0;
    for (const Piece& piece : variable.pieces) {
        const Address base = piece.place == Piece::AtFrame ? frame.address
                             : piece.place != Piece::Unknown && piece.number < FrameRule::kRegisters
                                 ? frame.registers[piece.number]
                                 : 0;
        for (std::uint64_t i = 0; base != 0 && offset % 8 == 0 && i < piece.size / 8 && offset / 8 + i < words.size();
             ++i)
            words[offset / 8 + i] = piece.place == Piece::InRegister ? base : memory.word(base + piece.offset + 8 * i);
        offset += piece.size;
    }
    return words;
}

} // namespace

Mapping ThreadStack::inUse() const {
    return {stackPointer == 0 ? mapping.start : std::max(mapping.start, stackPointer - kRedZone), mapping.end};
}

std::vector<ThreadStack> readThreads(const Target& target, std::span<const ThreadStack> before, CensusBudget& budget) {
    std::map<int, const ThreadStack*> known;
    for (const ThreadStack& stack : before)
        known[stack.thread] = &stack;
    std::vector<ThreadStack> stacks;
    for (const ProcessImage::Thread& thread : target.image->threads(budget)) {
        const bool isMain = thread.isMain;
        ThreadStack stack{.thread = thread.id,
                          .name = isMain ? "stack of the main thread" : stacksOfThreads(thread.name),
                          .stackPointer = thread.stackPointer,
                          .code = thread.code,
                          .arguments = thread.arguments};
        const Address formerly = known.contains(thread.id) ? known[thread.id]->mapping.end - 1 : 0;
        const Address within = stack.stackPointer != 0 ? stack.stackPointer : formerly;
        auto mapping = std::ranges::upper_bound(target.mappings, within, {}, &Mapping::end);
        if (isMain && stack.stackPointer == 0)
            mapping = std::ranges::find(target.mappings, "[stack]", &Mapping::path);
        if (mapping != target.mappings.end() && (mapping->contains(within) || (isMain && stack.stackPointer == 0)))
            stack.mapping = *mapping;
        stacks.insert(isMain ? stacks.begin() : stacks.end(), std::move(stack));
    }
    return stacks;
}

std::vector<LocalValue> localsOf(const ThreadStack& stack, TargetMemory& memory, ProgramInfo& program) {
    if (!kCanUnwind || stack.mapping.end == 0)
        return {};
    Unwinder unwinder(stack, memory, program);
    std::vector<CallFrame> frames = unwinder.from(stack.code, stack.stackPointer);
    if (frames.empty())
        frames = unwinder.search();
    std::vector<LocalValue> locals;
    for (const CallFrame& frame : std::views::reverse(frames))
        if (const auto* variables = program.localsAt(frame.code))
            for (const LocalVariable& variable : *variables)
                locals.push_back({&variable, wordsOf(variable, frame, memory)});
    return locals;
}

} // namespace tidemark::native
