// Borrows one thread of another process to call functions there, and gives it back as it was.
#pragma once

#include "model/protocol/cpu.h"
#include "model/system/descriptor.h"

#include <memory>
#include <vector>

namespace tidemark {

/// All calls, and the destructor, must come from the thread that seized it. Other threads of the target run on.
class TracedThread {
public:
    /// Stops the thread. Null if it has gone; throws if it may not be traced, or its process is stopped.
    static std::unique_ptr<TracedThread> seize(int tid);
    ~TracedThread();

    /// The system call in which it was asleep, if any.
    cpu::SystemCall blockedIn() const;

    /// `returnTo` holds a system call instruction. Returning there stops the thread without a signal, which would
    /// reset the program's own handler. Throws if the thread dies.
    std::uint64_t call(std::uint64_t function, std::initializer_list<std::uint64_t> arguments, std::uint64_t returnTo,
                       std::uint64_t stack = 0);
    std::string read(std::uint64_t address, std::size_t size) const;
    void write(std::uint64_t address, std::string_view bytes) const;

private:
    explicit TracedThread(int tid) : m_tid(tid) {}

    /// The wait status of its next stop, or -1 if it has ended.
    int nextStop();
    user_regs_struct registers() const;
    void setRegisters(const user_regs_struct& values) const;
    int resumeUntilSystemCall();

    int m_tid;
    bool m_ended = false;
    bool m_borrowed = false;
    int m_stopSignal = 0;
    user_regs_struct m_saved{};
    unsigned m_vectorSet = 0;
    std::vector<char> m_savedVectors;
    std::uint64_t m_savedMask = 0;
};

} // namespace tidemark
