// Interprets the records of one ring: one program in one process, from its start or fork to its exit or exec.
#pragma once

#include "model/record/heap_ledger.h"
#include "model/record/ring_reader.h"
#include "model/symbols/module_symbols.h"

#include <functional>
#include <set>

namespace tidemark {

/// A stack as addresses. Its modules are held open, so it can be symbolised at leisure.
struct RawStack {
    struct Frame {
        ModuleSymbols* module;               ///< Null for generated code.
        std::uint64_t address;               ///< Within the call instruction; relative to the module if there is one.
        const SourceFrame* python = nullptr; ///< Set in place of the other two.
    };

    std::vector<Frame> frames; ///< Innermost first.
    StackId resolved{};        ///< Belongs to the thread that symbolises.
};
using RawStacks = AppendLog<RawStack*>;

/// Owns what streams refer to, for the whole recording. Forked and repeated programs share their entries.
class StackPool {
public:
    ModuleSymbols& module(int pid, const std::string& path, const std::string& buildId);
    RawStack& stack(std::vector<RawStack::Frame> frames, int pid);
    const SourceFrame& pythonFrame(int pid, std::string_view function, std::string_view file, int line);
    /// An index into threadNames().
    std::uint32_t threadIndex(const std::string& name);
    const std::vector<std::string>& threadNames() const { return m_threadNames; }

private:
    std::map<std::pair<std::string, std::string>, ModuleSymbols> m_modules;
    std::unordered_map<std::uint64_t, RawStack> m_stacks;
    std::map<std::string, std::uint32_t> m_threadIndexes;
    std::vector<std::string> m_threadNames;
    std::set<SourceFrame> m_pythonFrames;
    std::map<std::string, std::string, std::less<>> m_packages;
};

class HeapStream {
public:
    /// What a forked child starts from.
    struct Inheritance {
        HeapLedger ledger;
        RawStacks stacks;
    };
    /// One allocation that is an event by itself.
    struct Incident {
        const char* kind;
        std::uint64_t size;
        std::uint32_t stack;
        Time time;
    };

    HeapStream(int pid, std::unique_ptr<RingReader> ring, StackPool& pool);

    void inherit(Inheritance inheritance);
    /// Returns the share of the ring that was waiting.
    double drain(Time now, bool writersAreDead);

    int pid() const { return m_pid; }
    const RingReader& ring() const { return *m_ring; }
    HeapLedger& ledger() { return m_ledger; }
    /// Indexed by the stack numbers in the ledger's snapshots.
    const RawStacks& stacks() const { return m_stacks; }
    Bytes inheritedBytes() const { return m_inheritedBytes; }
    bool executing() const { return m_executing; }
    std::uint64_t widestInterval() const { return m_widestInterval; }
    bool hasIncidents() const { return !m_incidents.empty(); }
    std::vector<Incident> takeIncidents() { return std::exchange(m_incidents, {}); }
    /// By the number that the child will quote.
    std::map<std::uint64_t, Inheritance> takeForks() { return std::exchange(m_forks, {}); }

private:
    using Word = protocol::Word;
    struct Loaded {
        Word end;
        Word bias;
        ModuleSymbols* module;
    };

    /// False if the record makes no sense.
    bool apply(Word first, std::span<const Word> words);
    bool applyAllocation(protocol::Record type, std::uint32_t thread, std::span<const Word> words);
    void noticeGrowth(std::uint32_t stack, Word size);
    bool applyModule(std::span<const Word> words);
    bool applyPythonFrame(std::span<const Word> words);
    void nameThread(std::uint32_t thread, std::span<const Word> words);
    std::uint32_t addStack(std::span<const Word> addresses);

    int m_pid;
    std::unique_ptr<RingReader> m_ring;
    StackPool& m_pool;
    HeapLedger m_ledger;
    Time m_now{};
    RawStacks m_stacks;
    AddressMap<std::uint32_t> m_stackOfHash;
    AddressMap<std::uint32_t> m_nameOfThread;
    std::map<Word, Loaded> m_modules;
    AddressMap<const SourceFrame*> m_pythonFrames;
    std::vector<Incident> m_incidents;
    struct LargeBlocks {
        Word last = 0;
        Word largest = 0;
        Word reported = 0;
        std::vector<Incident> chain;
    };
    std::unordered_map<std::uint32_t, LargeBlocks> m_largeBlocks; ///< Of each stack.
    std::size_t m_failureCount = 0;
    std::map<std::uint64_t, Inheritance> m_forks;
    std::uint64_t m_widestInterval = 0;
    Bytes m_inheritedBytes = 0;
    bool m_executing = false;
};

} // namespace tidemark
