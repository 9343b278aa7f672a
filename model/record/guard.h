// Enforces a restart policy. The guard only decides; the recording signals and launches.
#pragma once

#include "model/analysis/policy/policy.h"
#include "model/record/sampling/sampler.h"

namespace tidemark {

/// For the user's command, after a breach in a target that is not ours to restart.
std::map<std::string, std::string> variablesFor(const Breach& breach, int pid, const std::string& runPath);

class Guard {
public:
    enum class Step { None, Breached, Kill, Launch };

    /// With `restarts`, a breach leads on to Kill and Launch. Without, it is only told, once for each generation.
    Guard(const Policy& policy, Time interval, Time grace, bool restarts)
        : m_policy(policy), m_interval(interval), m_grace(grace), m_restarts(restarts) {}

    void read(Time now, const TreeStatus& tree);
    Step next(Time now, bool childrenLeft);

    const Breach& breach() const { return *m_breach; }
    bool restarting() const { return m_restarts && m_breach; }
    /// The user wants the command to end, so it must not come back.
    void standDown() { m_restarts = false; }
    Time backOff() const { return m_backOff; }

private:
    Policy m_policy;
    Time m_interval;
    Time m_grace;
    bool m_restarts;
    std::optional<PolicyWatch> m_watch;
    std::int64_t m_generation = -1;
    Time m_born{};
    std::optional<Breach> m_breach;
    std::optional<Time> m_deadline; ///< Of the grace period, and then of the back-off.
    bool m_ended = false;
    int m_quickRestarts = 0;
    Time m_backOff{};
};

} // namespace tidemark
