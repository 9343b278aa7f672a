// Asks each process's runtime for its heap's figures and for censuses, on a thread of its own and at a pace that their
// cost allows.
#pragma once

#include "model/record/census/census_pace.h"
#include "model/record/census/census_writer.h"
#include "model/record/group_tracks.h"
#include "model/record/heap/stack_writer.h"
#include "model/record/run_clock.h"
#include "model/record/sampling/sampler.h"
#include "model/runtimes/runtimes.h"
#include "model/system/janitor.h"

#include <atomic>
#include <condition_variable>

namespace tidemark {

struct CensusOptions {
    static constexpr Time kUsualInterval = 1s;
    /// Shares of one core in the long run. A user who names an interval has asked for more.
    static constexpr double kUsualBudget = 0.01;
    static constexpr double kChosenBudget = 0.25;

    Looking looking = Looking::ReadOnly;
    /// Whether a runtime's own sampler is turned on where that is harmless. Looking::Fully has this too.
    bool startsSamplers = false;
    Time interval = kUsualInterval;
    double budget = kUsualBudget;
};

class RuntimeProbe {
public:
    RuntimeProbe(Journal& journal, Sampler& sampler, StackWriter& stacks, const RunClock& clock, CensusOptions options);

    /// What to add to the environment of a program that is about to be launched.
    std::map<std::string, std::string> prepareLaunch(const std::vector<std::string>& command);
    /// Call once the clock runs.
    void start();
    void countNow();
    /// Someone is waiting for the recording to end, so the last look gets only a moment.
    void hurry() { m_hurried = true; }

private:
    /// After a failure, something is tried again ever more rarely.
    struct Attempts {
        Time notBefore{};
        Time rest{};
    };

    struct Watched {
        ProcessId process{};
        int pid = 0;
        std::string program;
        std::string role;
        const RuntimeKind* kind = nullptr;
        std::unique_ptr<Runtime> runtime;
        unsigned looks = 0;
        bool chosen = false; ///< To have its objects counted.
        Attempts reading;    ///< To read it at all.
        Attempts counting;
        CensusMoments moments;
        CensusMoments::Reason pressing = CensusMoments::Reason::None;
        std::optional<GroupTracks> arenas;
        std::map<std::string, Track> figures;
    };

    enum class Round { Due, Asked, Pressing, Last };

    void work(const std::stop_token& stop);
    void findRuntimes(bool asked);
    /// Notices that it has become another program, and finds its runtime if it has none or `again` says so.
    void lookAt(Watched& watched, int member, bool again);
    void recognise(Watched& watched);
    /// Runs `attempt` unless it is resting after a failure, and says once why it failed if it did.
    void guarded(Watched& watched, Attempts& attempts, const CensusBudget& budget,
                 const std::function<void()>& attempt);
    Looking lookingIf(bool asked) const {
        return asked ? std::max(m_options.looking, Looking::ReadOnly) : m_options.looking;
    }
    void readFigures(const std::stop_token& stop, Time now);
    void observe(Watched& watched, Time now);
    /// Counts a round that is due, and says when the next one is.
    Time countAndPlan(const std::stop_token& stop, Time now, bool asked);
    bool mayCount(const Watched& watched, bool speaks, Round round, Time deadline) const;
    std::vector<std::pair<Watched*, bool>> inOrderOfNeed();
    /// Returns whether any census was taken.
    bool countRound(const std::stop_token& stop, Round round);
    bool count(Watched& watched, Looking looking, CensusBudget& budget);
    void write(Watched& watched, Time time, const HeapFigures& figures);
    void write(Watched& watched, Time time, HeapReading& reading);

    Journal& m_journal;
    Sampler& m_sampler;
    StackWriter& m_stacks;
    const RunClock& m_clock;
    CensusOptions m_options;
    std::optional<Janitor> m_janitor;
    std::string m_mailbox;
    std::unique_ptr<Janitor::Chore> m_mailboxRemoval; ///< Scripts report for as long as it is there.
    std::map<ProcessId, Watched> m_watched;
    CensusWriter m_censuses{m_journal};
    CensusCredit m_credit{m_options.budget};
    bool m_foundAny = false;
    std::atomic<bool> m_hurried = false;

    std::mutex m_mutex;
    std::condition_variable_any m_wakeUp;
    bool m_asked = false;
    std::jthread m_thread;
};

} // namespace tidemark
