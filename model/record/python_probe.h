// Takes a census of each Python process in the tree, on a thread of its own and at a pace that its cost allows.
#pragma once

#include "model/python/census.h"
#include "model/record/group_tracks.h"
#include "model/record/run_clock.h"
#include "model/record/sampler.h"

#include <condition_variable>
#include <thread>

namespace tidemark {

struct CensusPace {
    static constexpr Time kUsualInterval = 1s;
    /// Shares of one core in the long run. A user who names an interval has asked for more.
    static constexpr double kUsualBudget = 0.01;
    static constexpr double kChosenBudget = 0.25;

    Time interval = kUsualInterval;
    double budget = kUsualBudget;
};

class PythonProbe {
public:
    /// Without a `pace`, it counts only when asked to.
    PythonProbe(Journal& journal, Sampler& sampler, const RunClock& clock, std::optional<CensusPace> pace);

    void countNow();

private:
    struct Counted {
        explicit Counted(ProcessId process);

        std::string program;
        python::Interpreter interpreter;
        int looks = 0;
        bool refused = false;
        std::array<GroupTracks, 5> tracks;
        std::set<std::string> fullCaches;
    };

    void work(const std::stop_token& stop);
    /// Returns whether any census was taken.
    bool countAll(const std::stop_token& stop, bool asked);
    bool count(int pid, ProcessId process, Counted& counted, const std::stop_token& stop);

    Journal& m_journal;
    Sampler& m_sampler;
    const RunClock& m_clock;
    std::optional<CensusPace> m_pace;
    std::map<ProcessId, Counted> m_counted;
    Track m_rounds;
    std::int64_t m_roundCount = 0;
    Time m_lastCensus{};
    bool m_foundPython = false;
    std::mutex m_mutex;
    std::condition_variable_any m_wakeUp;
    bool m_asked = false;
    std::jthread m_thread;
};

} // namespace tidemark
