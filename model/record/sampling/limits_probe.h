// Records a target's surroundings on a thread of its own, warns of a limit that is near, and notes OOM kills.
#pragma once

#include "model/record/group_tracks.h"
#include "model/record/run_clock.h"
#include "model/record/sampling/kernel_probe.h"
#include "model/record/sampling/oom_witness.h"

#include <condition_variable>
#include <functional>
#include <thread>

namespace tidemark {

class LimitsProbe {
public:
    using Tell = std::function<void(const std::string&)>;

    /// Make it before the target is launched, so that it knows the counters from before.
    LimitsProbe(Journal& journal, Sampler& sampler, const RunClock& clock, std::optional<Cgroup> chosen, Tell tell);

private:
    void work(const std::stop_token& stop);
    void read(Time now, const TreeStatus& tree, const HostMemory& host);
    void put(const char* group, Time now, std::optional<std::int64_t> value, Bytes grain = 1);
    void putCounter(const char* group, Time now, std::optional<std::int64_t> value, Bytes grain = 1);
    /// Rises whenever the machine swaps or stalls.
    std::int64_t strain();
    bool hasAmpleRoom();
    void followMembers(const TreeStatus& tree);
    void warnOfLimit(Time now, const TreeStatus& tree);

    Journal& m_journal;
    Sampler& m_sampler;
    const RunClock& m_clock;
    std::optional<Cgroup> m_chosen;
    Tell m_tell;
    Proc m_proc;
    OomWitness m_witness;
    KernelProbe m_kernel{m_journal, m_sampler};
    std::size_t m_nextMember = 0;
    std::string m_cgroupFolder;
    std::map<const char*, Track> m_tracks;
    std::map<const char*, std::optional<Bytes>> m_latest;
    std::map<const char*, std::int64_t> m_counterOrigins;
    std::map<ProcessId, GroupTracks> m_addressSpace;

    std::vector<Point> m_past; ///< Of this generation, thinned out as it gets long.
    std::int64_t m_generation = -1;
    Time m_spacing{};
    Time m_nextForecast{};
    Time m_warnBelow{};
    std::jthread m_thread;
};

} // namespace tidemark
