// Reads PSS, USS and the mappings on a thread of its own, since the kernel walks a target's page tables to answer.
#pragma once

#include "model/record/journal.h"
#include "model/system/memory_map.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tidemark {

/// One pass over the whole tree. Shares only add up when they are read together.
struct Sweep {
    struct Entry {
        ProcessId process{};
        int pid = 0;
        std::optional<ProcRollup> rollup;
        bool denied = false;
        MemoryMap map;
        Bytes counterError = 0; ///< How far the RSS that readings use was from the one in the page tables.
    };

    Time time{};
    std::vector<Entry> entries;
    Time cost{};
    /// A process that shared much memory exited or executed meanwhile, so the total is wrong.
    bool torn = false;

    ProcRollup total() const;
    /// The sum of the kinds in kind::kHeld.
    Bytes held() const;
};

/// Adds to each process its share of the huge pages that several map, which count once.
void divideSharedHugePages(Sweep& sweep);

/// Decides when the next sweep is affordable, and whether a finished one can be believed.
class SweepPacer {
public:
    /// The share of one core that sweeps may use in the long run, together with any census of Python objects.
    static constexpr double kBudget = 0.02;

    explicit SweepPacer(double budget = kBudget) : m_budget(budget) {}

    /// `resident` is the tree's RSS and its huge pages. A jump in it makes a sweep urgent.
    bool due(Time now, std::size_t processes, Bytes resident, bool treeChanged);
    bool accept(const Sweep& sweep);

private:
    /// Saved-up time for following a fork or a jump at once.
    static constexpr Time kBurst = 100ms;

    double m_budget;
    Time m_credit = kBurst;
    Time m_now{};
    Time m_lastStart{};
    Time m_lastCost{};
    Bytes m_lastResident = 0;
    bool m_urgent = true;
    int m_doubts = 0;
    ProcRollup m_accepted;
};

class PssProbe {
public:
    PssProbe(Journal& journal, const Proc& proc);

    /// From start() until the result is taken.
    bool busy() const { return m_busy; }
    void start(Sweep sweep);
    std::optional<Sweep> take(Time patience = {});

private:
    void work(const std::stop_token& stop);

    const Proc& m_proc;
    bool m_busy = false;
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::optional<Sweep> m_wanted;
    std::optional<Sweep> m_done;
    std::jthread m_thread;
};

} // namespace tidemark
