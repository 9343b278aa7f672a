// Interprets the records of one program in one process, from its start or fork to its exit or exec.
#pragma once

#include "model/core/address_map.h"
#include "model/protocol/ring.h"
#include "model/record/heap/heap_ledger.h"
#include "model/record/heap/sent_table.h"
#include "model/record/span_book.h"
#include "model/runtimes/python/test_phases.h"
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

    // Both belong to the thread that symbolises.
    std::vector<Frame> frames; ///< Innermost first; empty once it is resolved.
    StackId resolved{};
};
using RawStacks = AppendLog<RawStack*>;

/// The process that a stream's records come from.
struct HeapSource {
    int pid = 0;      ///< 0 if it ended, in another namespace, before that could be learnt.
    int innerPid = 0; ///< As it sees itself.
    std::string name;
    TargetFiles files;
};

/// Owns what streams refer to, for the whole recording. Forked and repeated programs share their entries.
class StackPool {
public:
    ModuleSymbols& module(const HeapSource& source, std::uint64_t address, const std::string& path,
                          const std::string& buildId);
    RawStack& stack(std::vector<RawStack::Frame> frames, int pid);
    const SourceFrame& pythonFrame(const HeapSource& source, std::string_view function, std::string_view file,
                                   int line);
    /// Frames in this file go by the name of the first cell that had it.
    void nameCell(std::string_view file, std::string_view name);
    /// An index into threadNames(). Beyond so many names, all further ones share one.
    std::uint32_t threadIndex(const std::string& wanted);
    const std::vector<std::string>& threadNames() const { return m_threadNames; }

private:
    static constexpr std::size_t kMostThreadNames = 256;
    static constexpr std::size_t kMostGeneratedFiles = 256;

    std::map<std::pair<std::string, std::string>, ModuleSymbols> m_modules;
    std::size_t m_generatedFiles = 0;
    std::unordered_map<std::uint64_t, RawStack> m_stacks;
    std::map<std::string, std::uint32_t> m_threadIndexes;
    std::vector<std::string> m_threadNames;
    std::set<SourceFrame> m_pythonFrames;
    std::map<std::string, std::string, std::less<>> m_packages;
    std::map<std::string, std::string, std::less<>> m_cells; ///< By their files.
};

class HeapStream {
public:
    /// What a forked child starts from.
    struct Inheritance {
        HeapLedger ledger;
        RawStacks stacks;
        HeapSource parent;
    };
    /// One allocation that is an event by itself.
    struct Incident {
        const char* kind;
        std::uint64_t size;
        std::uint32_t stack;
        Time time;
    };

    using Word = protocol::Word;

    HeapStream(HeapSource source, StackPool& pool) : m_source(std::move(source)), m_pool(pool) {}

    Inheritance bequeath() { return {m_ledger.inherited(), m_stacks, m_source}; }
    void inherit(Inheritance inheritance);
    /// False if the record makes no sense.
    bool apply(Time now, Word first, std::span<const Word> words);

    int pid() const { return m_source.pid; }
    const HeapSource& source() const { return m_source; }
    HeapLedger& ledger() { return m_ledger; }
    /// Indexed by the stack numbers in the ledger's snapshots.
    const RawStacks& stacks() const { return m_stacks; }
    Bytes inheritedBytes() const { return m_inheritedBytes; }
    /// When it, or a vfork child, last began an exec that has not failed.
    std::optional<Time>& executing() { return m_executing; }
    bool sandboxed() const { return m_sandboxed; }
    std::uint64_t widestInterval() const { return m_widestInterval; }
    bool hasIncidents() const { return !m_incidents.empty(); }
    std::vector<Incident> takeIncidents() { return std::exchange(m_incidents, {}); }
    bool hasEdges() const { return !m_edges.empty(); }
    std::vector<SpanEdge> takeEdges() { return std::exchange(m_edges, {}); }
    std::optional<Time> takeSuiteEnd() { return std::exchange(m_suiteEnd, {}); }
    /// As they are now, and the highest since the last edge.
    SpanEdge::Sizes takeSizes() { return {m_ledger.heapBytes(), m_ledger.takeHighest()}; }

private:
    struct Loaded {
        Word end;
        Word bias;
        ModuleSymbols* module;
    };

    bool applyAllocation(protocol::Record type, std::uint32_t thread, std::span<const Word> words);
    void noticeGrowth(std::uint32_t stack, Word size);
    bool applyModule(std::span<const Word> words);
    bool applyPythonFrame(std::span<const Word> words);
    bool applyText(protocol::Record type, std::span<const Word> words);
    void applyLine(std::string_view line);
    void addEdge(SpanEdge edge);
    void nameThread(std::uint32_t thread, std::span<const Word> words);
    std::uint32_t addStack(std::span<const Word> addresses);

    HeapSource m_source;
    StackPool& m_pool;
    HeapLedger m_ledger;
    Time m_now{};
    RawStacks m_stacks;
    SentTable<std::uint32_t> m_stackOfHash;
    AddressMap<std::uint32_t> m_numberOfStack; ///< By its address in the pool.
    AddressMap<std::uint32_t> m_nameOfThread;
    std::map<Word, Loaded> m_modules;
    SentTable<const SourceFrame*> m_pythonFrames;
    std::vector<Incident> m_incidents;
    std::vector<SpanEdge> m_edges;
    std::set<std::uint32_t> m_mappingStacks;
    python::TestPhases m_tests;
    std::optional<Time> m_suiteEnd;
    struct LargeBlocks {
        Word last = 0;
        Word largest = 0;
        Word reported = 0;
        std::vector<Incident> chain;
    };
    std::unordered_map<std::uint32_t, LargeBlocks> m_largeBlocks; ///< Of each stack.
    std::size_t m_failureCount = 0;
    std::uint64_t m_widestInterval = 0;
    Bytes m_inheritedBytes = 0;
    std::optional<Time> m_executing;
    bool m_sandboxed = false;
};

} // namespace tidemark
