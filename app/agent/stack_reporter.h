// Sends a record with the current stack. Each stack and each module goes to the recorder only once.
#pragma once

#include "app/agent/modules.h"
#include "app/agent/python_stack.h"
#include "app/agent/ring_writer.h"

#include <array>

namespace tidemark::agent {

inline Word mixed(Word hash, Word value) {
    const __uint128_t product = __uint128_t(hash ^ value) * 0x9E3779B97F4A7C15;
    return Word(product) ^ Word(product >> 64);
}

class StackReporter {
public:
    python::Identity findPython() { return m_python.find(); }
    /// For a new ring, or when a module's addresses may be reused.
    void startAfresh();
    AddressRange ownCode() const { return m_ownCode; }

    bool send(RingWriter& writer, Record type, const std::array<Word, 3>& figures, const void* caller,
              RingWriter::Need need);

private:
    bool announceModules(RingWriter& writer, std::span<const Word> frames);

    std::size_t unwindWithPython(std::span<Word> frames, RingWriter& writer);

    PythonStack m_python;
    AddressRange m_ownCode;
    /// Part of every key below, so that changing it forgets them all without touching their pages.
    std::atomic<Word> m_generation;
    // Direct-mapped: a collision only means that something is sent again.
    std::atomic<Word> m_sentStacks[1 << 14];
    std::atomic<Word> m_sentModules[1 << 10];
};

} // namespace tidemark::agent
