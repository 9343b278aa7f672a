// Symbolises heap snapshots and writes them, with their series, into the run. Reading debug information can take
// seconds, so this has a thread of its own and never holds up a ring.
#pragma once

#include "model/analysis/holders/own_code.h"
#include "model/record/heap/heap_stream.h"
#include "model/record/heap/source_keeper.h"
#include "model/record/journal.h"
#include "model/runtimes/runtime.h"
#include "model/symbols/jit_images.h"
#include "model/symbols/perf_map.h"

#include <deque>
#include <future>

namespace tidemark {

/// What has changed in one process's heap, with stacks still numbered as in `stacks`.
struct HeapUpdate {
    ProcessId process{};
    HeapSource source;
    RawStacks stacks;
    std::vector<std::string> newThreadNames;
    std::vector<HeapLedger::Snapshot> snapshots;
    std::vector<std::pair<std::uint32_t, Amount>> allocated;
    std::vector<HeapStream::Incident> incidents;

    enum class Ending {
        None,
        Replaced, ///< By an exec or a new attach, which ends every block.
        Lost,     ///< Nothing is known from here on.
        Final,
    };
    Ending ending = Ending::None;

    /// All that a runtime has in its own heap, which the agent does not see.
    struct RuntimeStacks {
        Time time{};
        std::vector<LiveStack> stacks;
        std::shared_ptr<std::promise<std::vector<StackId>>> ids;
    };
    std::optional<RuntimeStacks> runtimeStacks;
    /// Only in the answer to StackWriter::takeQuestion(), which has nothing else.
    std::optional<std::vector<HeapLedger::LiveBlock>> liveBlocks;
};

class StackWriter {
public:
    StackWriter(Journal& journal, SourceOptions sources);
    /// Writes everything that is still queued.
    ~StackWriter();

    void add(HeapUpdate update);
    /// For a census. It waits while the agent's reader lists them, and this resolves their stacks.
    std::vector<SampledBlock> sampledBlocks(ProcessId process);
    /// For the line of one of those blocks. Empty if its function has no name, or is plumbing.
    std::string labelOfLine(FrameId line);
    /// Replaces those of the process's last census. It waits for their ids, which are None if that takes too long.
    std::vector<StackId> addRuntimeStacks(ProcessId process, HeapSource source, Time time,
                                          std::vector<LiveStack> stacks);
    /// The process whose blocks a census is waiting for, once.
    std::optional<ProcessId> takeQuestion();
    /// For the thread that reads the agents. It lives here since queued updates point into it.
    StackPool& pool() { return m_pool; }

private:
    struct GroupTrack {
        Track track;
        Bytes bytes = 0;
        Bytes written = 0;
    };
    struct ProcessState {
        std::map<std::pair<Dimension, std::string>, GroupTrack> groups;
        std::unordered_map<StackId, std::pair<GroupTrack*, GroupTrack*>> siteAndLibrary;
        Time lastTime{-1};
        bool startsAfresh = false;
        std::optional<PerfMap> perfMap;
        std::optional<JitImages> jitImages;
        bool hasAgent = false;
        std::map<StackId, Batch> ofRuntime;
        std::size_t changesOfRuntime = 0; ///< Since they were last written whole.
    };

    void work(const std::stop_token& stop);
    void write(HeapUpdate& update);
    void writeSnapshot(const HeapUpdate& update, ProcessState& state, HeapLedger::Snapshot& snapshot);
    void answer(const HeapUpdate& update);
    void writeRuntimeStacks(const HeapUpdate& update, ProcessState& state);
    void count(const HeapUpdate& update, ProcessState& state, const Batch& change);
    std::int32_t threadIndex(const std::string& name);
    void writeGroups(ProcessId process, ProcessState& state, Time time);
    StackId resolve(const HeapUpdate& update, ProcessState& state, std::uint32_t index);
    /// The user's line in a stack, which the run gets too.
    FrameId lineOf(StackId stack);
    void send();
    StackId nodeOf(StackId caller, const SourceFrame& frame);

    Journal& m_journal;
    StackTable m_table;
    OwnCode m_code;
    SiteFinder& m_sites = m_code.sites();
    std::unordered_map<StackId, FrameId> m_lines;
    std::map<SourceFrame, FrameId> m_frameIds;

    AddressMap<StackId> m_nodeIds;
    SourceKeeper m_sources;
    std::vector<std::string> m_threadNames;
    std::vector<std::int32_t> m_agentThreads; ///< For each of the agents' thread names, its index among all.
    std::map<ProcessId, ProcessState> m_processes;
    Changes m_unsent;
    StackPool m_pool;

    std::mutex m_asking;
    std::mutex m_mutex;
    std::condition_variable_any m_arrived;
    std::deque<HeapUpdate> m_queue;
    std::set<ProcessId> m_withAgent;
    std::unordered_map<FrameId, std::string> m_labels;
    std::optional<ProcessId> m_question;
    std::optional<std::pair<ProcessId, std::vector<SampledBlock>>> m_answer;
    std::condition_variable m_answered;
    std::jthread m_thread;
};

} // namespace tidemark
