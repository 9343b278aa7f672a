// Drains every agent's ring on one thread, and turns their ledgers into snapshots at a pace that the file can bear.
#pragma once

#include "model/record/heap_scribe.h"
#include "model/record/run_clock.h"
#include "model/record/sampler.h"

namespace tidemark {

struct StackOptions {
    static constexpr Bytes kUsualInterval = 128 * kKiB;

    Bytes interval = kUsualInterval; ///< Mean bytes between samples; 0 records every block.
    bool despiteSeccomp = false;
};

/// Spaces snapshots out once they have used up their allowance, so that a day of churn makes a bounded file.
class SnapshotBudget {
public:
    bool allows(Time now);
    void spend(const HeapLedger::Snapshot& snapshot);

private:
    static constexpr double kBytesPerSecond = 1300;
    static constexpr double kBurst = 30e6;

    double m_credit = kBurst;
    Time m_now{};
};

class HeapProbe {
public:
    HeapProbe(Journal& journal, Sampler& sampler, const RunClock& clock, Time tick, StackOptions options);
    /// Takes the last snapshots, tells the agents to go quiet, and waits until all is symbolised.
    ~HeapProbe();

    const std::string& agentSettings() const { return m_listener.settings(); }
    /// Says why for any process that runs on without an agent. For a tree in which all should have one.
    void expectAgents() { m_expectAgents = true; }

private:
    struct Watched {
        std::unique_ptr<HeapStream> stream;
        Time arrived{};
        bool awaitsParent = false;
        std::string name;
        ProcessId process{};
        Time allocatedWritten{};
    };
    struct Totals {
        Track heap;
        Track mapped;
    };

    void work(const std::stop_token& stop);
    void acceptRings(Time now);
    void tryToInherit(Watched& watched);
    void keepForks(HeapStream& stream, Time now);
    double drainAll(Time now);
    void snapshotAll(Time time, bool last);
    void report(Watched& watched, Time time, HeapNews::Ending ending, bool inDetail);
    void close(Watched& watched, Time time, HeapNews::Ending ending, bool writersAreDead);
    void noteLosses(const Watched& watched, Time time);
    void noteMissingAgents(Time now);

    Journal& m_journal;
    Sampler& m_sampler;
    const RunClock& m_clock;
    Time m_tick;
    StackOptions m_options;
    RingListener m_listener;
    StackPool m_pool;
    HeapScribe m_scribe;
    SnapshotBudget m_budget;
    std::list<Watched> m_watched;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<Time, HeapStream::Inheritance>> m_forks;
    std::map<ProcessId, Totals> m_totals;
    std::size_t m_threadNamesSent = 0;
    std::atomic<bool> m_expectAgents = false;
    std::map<int, int> m_checksWithoutAgent;
    Descriptor m_wakeUp;
    std::jthread m_thread;
};

} // namespace tidemark
