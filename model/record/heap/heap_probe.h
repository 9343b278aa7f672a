// Drains every agent's ring on one thread, and turns their ledgers into snapshots at a pace that the file can bear.
#pragma once

#include "model/record/heap/fork_family.h"
#include "model/record/heap/peak_probe.h"
#include "model/record/heap/stack_writer.h"
#include "model/record/run_clock.h"
#include "model/record/sampling/sampler.h"

namespace tidemark {

struct StackOptions {
    static constexpr Bytes kUsualInterval = 128 * kKiB;

    Bytes interval = kUsualInterval; ///< Mean bytes between samples; 0 records every block.
    bool adaptive = true;            ///< A program that allocates little is sampled more densely.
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
    HeapProbe(Journal& journal, Sampler& sampler, StackWriter& writer, SpanBook& spans, const RunClock& clock,
              Time tick, StackOptions options, Looking looking);
    /// Takes the last snapshots, and tells the agents to go quiet.
    ~HeapProbe();

    const std::string& agentSettings() const { return m_listener.settings(); }
    /// Says why for any process that runs on without an agent. For a tree in which all should have one.
    void expectAgents() { m_expectAgents = true; }

private:
    using Member = ForkFamily::Member;
    struct Totals {
        Track heap;
        Track mapped;
        Track temporary;
        std::int64_t temporaryBlocks = 0;
    };

    void work(const std::stop_token& stop);
    void acceptRings(Time now);
    double drainAll(Time now);
    void noticePeaks();
    void listBlocks(ProcessId process);
    void snapshotAll(Time time, bool last);
    /// Returns whether the member is done with.
    bool snapshot(ForkFamily& family, Member& member, Time time, bool last, bool inDetail);
    void close(const ForkFamily& family, Member& member, Time time, HeapUpdate::Ending ending);
    void report(const ForkFamily& family, Member& member, Time time, HeapUpdate::Ending ending, bool inDetail);
    void reportSpans(Member& member, const HeapUpdate& update, Time time);
    void noteLosses(const ForkFamily& family, const Member& member, Time time);
    void noteMissingAgents(Time now);

    Journal& m_journal;
    Sampler& m_sampler;
    const RunClock& m_clock;
    Time m_tick;
    StackOptions m_options;
    RingListener m_listener;
    StackWriter& m_writer;
    SpanBook& m_spans;
    std::optional<PeakProbe> m_peaks;
    SnapshotBudget m_budget;
    std::list<ForkFamily> m_families; ///< In order of arrival.
    std::map<ProcessId, Totals> m_totals;
    std::set<ProcessId> m_lost; ///< Their agents gave up, which has been said.
    std::size_t m_threadNamesSent = 0;
    std::atomic<bool> m_expectAgents = false;
    std::map<int, int> m_checksWithoutAgent;
    Descriptor m_wakeUp;
    std::jthread m_thread;
};

} // namespace tidemark
