// What the frames of a goroutine hold: its locals, as far as they are known, and its other live pointers.
#pragma once

#include "model/runtimes/go/goroutines.h"
#include "model/runtimes/go/tracer.h"

namespace tidemark::go {

struct FrameContents {
    struct Value {
        const Local* local = nullptr;
        const Type* type = nullptr; ///< That of its target, if it points into the stack.
        Form form = Form::Variable;
        std::vector<std::uint64_t> words;
    };

    const FrameShape* shape = nullptr; ///< Null for words that are in no known frame.
    std::vector<Value> values;
    std::pair<Address, const Type*> receiver;
    std::vector<std::pair<Address, std::uint64_t>> others; ///< Pointers, each with the word before it.
};

class FrameReader {
public:
    FrameReader(Program& program, const Spans& spans, TargetMemory& memory)
        : m_program(program), m_spans(spans), m_memory(memory) {}

    /// Outermost first. Each pointer is in one of them, since a callee only borrows.
    std::vector<FrameContents> contentsOf(const Goroutine& goroutine);

private:
    bool isHeld(std::size_t place) const;
    std::vector<std::uint64_t> take(std::size_t place, std::size_t count);
    FrameContents::Value valueOf(const Local& local, const Goroutine::Frame& frame);
    bool canBeHeaderOf(const Type& map, std::size_t place) const;
    void addMapsInFrame(std::span<const Local> locals, const Goroutine::Frame& frame, FrameContents& contents);
    FrameContents contentsOf(const Goroutine::Frame& frame);

    Program& m_program;
    const Spans& m_spans;
    TargetMemory& m_memory;
    std::unordered_map<const FrameShape*, const Type*> m_receivers;
    // Of the goroutine that is being read.
    const Goroutine* m_goroutine = nullptr;
    std::vector<bool> m_live; ///< Its live words that nothing has taken yet.
};

} // namespace tidemark::go
