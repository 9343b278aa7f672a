// Follows a tree of processes and takes one reading of all of them on each tick.
#pragma once

#include "model/record/sampling/pss_probe.h"
#include "model/record/sampling/tree_finder.h"
#include "model/record/sampling/watched_process.h"
#include "model/system/limits.h"

#include <list>
#include <unordered_map>

namespace tidemark {

struct SamplerOptions {
    Time interval = 100ms;
    bool pss = true;
    bool launched = false; ///< The tree's orphans come to this process.
    bool follow = false;   ///< Wait for a root that ends to be started again.
    double sweepBudget = SweepPacer::kBudget;
    std::optional<Cgroup> cgroup; ///< Whatever is in it joins the tree.
};

/// What the kernel tells a parent about a child that ended.
struct ReapedChild {
    int pid = 0;
    int waitStatus = 0;
    Bytes highWater = 0; ///< The largest RSS of the child, or of any descendant that it waited for.
    bool hadChildren = false;
};

struct TreeStatus {
    std::size_t processes = 0;
    Bytes rss = 0;
    std::optional<Bytes> pss;
    Bytes swap = 0;
    Bytes hugePages = 0; ///< RSS leaves them out.
    ProcessId largest{};
    int largestPid = 0;
    Bytes largestRss = 0;
    bool pssAwaited = false;     ///< It is being read, and this generation has none yet.
    std::int64_t generation = 0; ///< Rises with every root that is started.
    Time rootAge{};
};

/// Any thread may call it.
class Sampler {
public:
    Sampler(Journal& journal, const Proc& proc, SamplerOptions options);

    void addRoot(const ProcStat& stat);
    void tick(Time now);
    void reaped(Time now, const ReapedChild& child);
    /// Only ever on a user's explicit request.
    void signalAll(int signal);
    /// The processes that have ended since the last call.
    std::vector<Process> takeEnded();
    void finish();

    TreeStatus status() const;
    /// Nothing is left to record or to wait for.
    bool done() const;
    std::vector<int> pids() const;
    /// The oldest ancestor of a member that is one too.
    int rootOf(int pid);
    /// The time of the last reading, or of the last exit if that came later.
    Time duration() const;

    struct Identity {
        ProcessId process{}; ///< `Tree` if no tick has seen it.
        bool ended = false;
        std::optional<Time> end;
    };
    /// The process that had this PID at about `since`.
    Identity identify(int pid, Time since);
    /// Gives a row to a process that came and went between two ticks.
    ProcessId addUnseen(int pid, const std::string& name, TimeRange life);

private:
    struct Root {
        ProcessId id{};
        std::string name;
        std::string command;
        bool vacant = false;
    };

    WatchedProcess* adopt(const ProcStat& stat, int parentPid, bool bornInRun, Time notBefore = {});
    WatchedProcess* member(int pid);
    void extendTo(Time time);
    bool mayHaveNewMembers() const;
    void discover();
    void fillVacancies();
    void adoptCgroupMembers();
    void beginGeneration(const ProcStat& root);
    void noticeStall(Time now);
    std::array<Track*, 3> totals() { return {&m_totalRss, &m_totalPss, &m_totalHeld}; }
    void openGapInTotals();
    void readAll();
    void forget(std::list<WatchedProcess>::iterator process);
    void collectSweep(Time patience = {});
    void startSweep();

    Journal& m_journal;
    const Proc& m_proc;
    SamplerOptions m_options;
    mutable std::mutex m_mutex;
    TreeFinder m_finder;
    std::list<WatchedProcess> m_members;
    std::unordered_map<int, WatchedProcess*> m_byPid;
    std::unordered_map<int, std::pair<ProcessId, Time>> m_lastOwners; ///< Of each PID whose process has ended.
    std::vector<Root> m_roots;
    Time m_rootStarted{};
    Time m_generationFrom{};
    std::vector<Process> m_ended;
    Time m_nextCgroupScan{};
    bool m_cgroupGone = false;
    Time m_duration{};
    std::int32_t m_processCount = 0;
    Tick m_tick;
    Time m_nextScan{};
    Time m_lastScan{};
    Time m_scanUntil{};
    Bytes m_largestPeak = 0;
    bool m_treeChanged = false;
    TreeStatus m_status;
    Track m_totalRss;
    Track m_totalPss;
    Track m_totalHeld;
    SweepPacer m_pacer{m_options.sweepBudget};
    std::optional<PssProbe> m_probe;
};

} // namespace tidemark
