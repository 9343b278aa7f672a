// Symbolises heap snapshots and writes them, with their series, into the run. Reading debug information can take
// seconds, so this has a thread of its own and never holds up a ring.
#pragma once

#include "model/analysis/sites.h"
#include "model/record/heap_stream.h"
#include "model/record/journal.h"
#include "model/symbols/perf_map.h"

#include <deque>

namespace tidemark {

/// News of one process's heap, with stacks still numbered as in `stacks`.
struct HeapNews {
    ProcessId process{};
    int pid = 0;
    int innerPid = 0;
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
};

class HeapScribe {
public:
    explicit HeapScribe(Journal& journal);
    /// Writes everything that is still queued.
    ~HeapScribe();

    void add(HeapNews news);

private:
    struct GroupTrack {
        Track track;
        Bytes bytes = 0;
        Bytes written = 0;
    };
    struct ProcessState {
        std::map<std::pair<const char*, std::string>, GroupTrack> groups;
        std::unordered_map<StackId, std::pair<GroupTrack*, GroupTrack*>> siteAndLibrary;
        Time lastTime{-1};
        bool startsAfresh = false;
        std::optional<PerfMap> perfMap;
    };

    void work(const std::stop_token& stop);
    void write(HeapNews& news);
    void writeSnapshot(const HeapNews& news, ProcessState& state, HeapLedger::Snapshot& snapshot);
    void writeGroups(ProcessId process, ProcessState& state, Time time);
    StackId resolve(const HeapNews& news, ProcessState& state, std::uint32_t index);
    StackId nodeOf(StackId caller, const SourceFrame& frame);

    Journal& m_journal;
    StackTable m_table;
    SiteFinder m_sites{m_table};
    std::map<SourceFrame, FrameId> m_frameIds;

    AddressMap<StackId> m_nodeIds;
    std::vector<std::string> m_threadNames;
    std::map<ProcessId, ProcessState> m_processes;
    Changes m_unsent;

    std::mutex m_mutex;
    std::condition_variable_any m_arrived;
    std::deque<HeapNews> m_queue;
    std::jthread m_thread;
};

} // namespace tidemark
