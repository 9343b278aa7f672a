// A Go program's goroutines and their frames, from the copy of its heap.
#pragma once

#include "model/runtimes/go/function_table.h"
#include "model/runtimes/go/spans.h"

namespace tidemark::go {

struct Goroutine {
    struct Frame {
        Address returnAddress = 0; ///< Into its function.
        const FrameShape* shape = nullptr;
        std::size_t place = 0; ///< Of its first word, in the stack.
        bool exact = true;     ///< Its map of live words holds. It does not where a signal has stopped it.

        std::size_t firstArgument() const { return place + shape->words + 1; }
    };

    Address record = 0;
    Words fields;
    Address stackStart = 0;
    Words stack;
    Address creator = 0; ///< The return address of its go statement.
    bool waits = false;
    /// Innermost first. One that runs may lack its innermost, or have some that have returned.
    std::vector<Frame> frames;
    std::size_t unknownWords = 0; ///< Below its frames, those that may belong to one.

    Bytes stackSize() const { return Bytes(stack.size_bytes()); }
    /// For each word from `firstWord()` on, whether it may be a pointer that will still be used.
    std::vector<bool> liveWords() const;
    std::size_t firstWord() const { return (frames.empty() ? stack.size() : frames.front().place) - unknownWords; }
};

/// None if it has ended.
std::optional<Goroutine> goroutineAt(Address record, const Spans& spans, const RuntimeLayout& layout,
                                     FunctionTable& functions, TargetMemory& memory);

} // namespace tidemark::go
