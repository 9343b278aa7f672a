// Sends a record with the current stack. Each stack and each module goes to the recorder only once.
#pragma once

#include "app/agent/modules.h"
#include "app/agent/python/python_stack.h"
#include "app/agent/ring_writer.h"

#include <array>

namespace tidemark::agent {

inline Word mixed(Word hash, Word value) {
    const __uint128_t product = __uint128_t(hash ^ value) * 0x9E3779B97F4A7C15;
    return Word(product) ^ Word(product >> 64);
}

class StackReporter {
public:
    /// Once, while system calls are still safe.
    python::Identity prepare();
    void forked() { m_workspaces.takeAllBack(); }
    /// For a new ring or process, or when a module's addresses may be reused.
    void startAfresh();
    AddressRange ownCode() const { return m_ownCode; }

    bool send(RingWriter& writer, Record type, const std::array<Word, 3>& figures, const void* caller,
              RingWriter::Need need);

private:
    bool sendFrom(Workspace& room, RingWriter& writer, Record type, const void* caller, RingWriter::Need need);
    bool announceModules(Workspace& room, RingWriter& writer, std::span<const Word> frames);
    bool sendModule(Workspace& room, RingWriter& writer, const LoadedModule& module) const;

    char m_folder[512]{}; ///< The current one at the start, to which relative paths are taken to refer.
    char m_program[512]{};
    PythonStack m_python;
    AddressRange m_ownCode;
    /// Part of every key below, so that changing it forgets them all without touching their pages.
    std::atomic<Word> m_generation;
    // Direct-mapped: a collision only means that something is sent again.
    std::atomic<Word> m_sentStacks[protocol::kStackSlots];
    std::atomic<Word> m_sentModules[1 << 10];
    WorkspacePool m_workspaces{};
};

} // namespace tidemark::agent
