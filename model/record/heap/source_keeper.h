// Keeps the source around the user's heaviest lines, so that a run explains itself on another machine.
#pragma once

#include "model/analysis/holders/own_code.h"
#include "model/core/masking.h"
#include "model/record/heap/heap_stream.h"

namespace tidemark {

struct SourceOptions {
    bool keep = true;
    std::vector<std::string> own; ///< As for OwnCode.
    Masking masking = Masking::On;
};

class SourceKeeper {
public:
    /// `stacks` may grow, and must outlive this.
    SourceKeeper(const StackTable& stacks, SourceOptions options)
        : m_stacks(stacks), m_keep(options.keep), m_masker(options.masking), m_code(stacks, std::move(options.own)) {}

    /// Counts a change in what a stack holds. Returns the source of its line once that has become heavy.
    std::optional<Event> add(StackId stack, Bytes change, const HeapSource& process);

private:
    struct Line {
        Bytes bytes = 0;
        bool done = false;
    };

    const StackTable& m_stacks;
    bool m_keep;
    Masker m_masker;
    OwnCode m_code;
    std::vector<FrameId> m_lineOfStack;
    std::map<FrameId, Line> m_lines;
    int m_kept = 0;
};

} // namespace tidemark
