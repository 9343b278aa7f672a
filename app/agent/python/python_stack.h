// Reads the calling thread's Python frames. It takes no lock and touches no reference count, and it asks the kernel
// before each read, since a frame can be half built or half torn down when its thread allocates.
#pragma once

#include "app/agent/ring_writer.h"
#include "app/agent/workspace.h"
#include "model/runtimes/python/layouts.h"

namespace tidemark::agent {

class PythonStack {
public:
    /// Looks for an interpreter among the loaded modules.
    python::Identity find();
    bool present() const { return m_threadState != nullptr; }
    AddressRange interpreterCode() const { return m_code; }

    /// Innermost first, within `room`. Each frame that is new in this `generation` is described to the recorder.
    std::span<const ForeignFrame> read(Workspace& room, RingWriter& writer, Word generation);

private:
    class Reader;

    Word frameWord(Reader& word, python::Address frame, RingWriter& writer, Word generation);
    bool describe(Reader& word, Word key, python::Address code, int offset, RingWriter& writer) const;

    python::Layout m_layout;
    AddressRange m_code;
    python::Address m_codeType = 0;
    void* (*m_threadState)() = nullptr;
    int (*m_lineAt)(void* code, int offset) = nullptr;
    std::atomic<Word> m_sent[protocol::kPythonFrameSlots];
};

} // namespace tidemark::agent
