// Borrows one thread of another process to call functions there, and gives it back as it was. If the recorder dies
// meanwhile, the thread finishes the call and goes back by itself.
#pragma once

#include "model/system/tracing/thread_registers.h"

#include <memory>
#include <optional>

namespace tidemark {

/// All calls, and the destructor, must come from the thread that seized it. Other threads of the target run on.
class TracedThread {
public:
    /// Stops the thread. Null if it has gone; throws if it may not be traced, or its process is stopped.
    static std::unique_ptr<TracedThread> seize(int tid);
    ~TracedThread();

    /// The system call in which it was asleep, if any.
    cpu::SystemCall blockedIn() const;

    /// Gives it a stack of its own, as its usual one may be small, and holds its signals back. `spareCode` has room for
    /// cpu::helperCode(). False if a signal came first; the thread should then be let go and tried again.
    bool borrow(std::uint64_t spareCode);
    /// After borrow(). Throws if the thread dies.
    std::uint64_t call(std::uint64_t function, std::initializer_list<std::uint64_t> arguments);
    /// After borrow(). Returns its address in the process, which holds until the next call of this.
    std::uint64_t passText(const std::string& text) const;
    std::string read(std::uint64_t address, std::size_t size) const;
    void write(std::uint64_t address, std::string_view bytes) const;

private:
    explicit TracedThread(int tid) : m_tid(tid) {}

    /// The wait status of its next stop, or -1 if it has ended.
    int nextStop();
    user_regs_struct registers() const;
    void setRegisters(const user_regs_struct& values) const;
    void take(const cpu::Detour& detour) const;
    /// Returns the signal that stopped it first, or 0.
    int resumeUntilSystemCall();
    /// Empty if a signal came first.
    std::optional<std::int64_t> systemCall(long number, std::initializer_list<std::uint64_t> arguments);
    void giveBack();

    int m_tid;
    bool m_ended = false;
    bool m_diverted = false;
    int m_stopSignal = 0;
    int m_signalToDeliver = 0;
    user_regs_struct m_saved{};
    unsigned m_vectorSet = 0;
    std::string m_savedVectors;
    std::uint64_t m_savedMask = 0;
    std::uint64_t m_code = 0;
    std::uint64_t m_room = 0;
    std::optional<cpu::Detour> m_back;
};

} // namespace tidemark
