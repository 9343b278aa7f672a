// Decides, on the kernel's evidence alone, whether a process that ended was killed for lack of memory.
#pragma once

#include "model/record/sampling/sampler.h"
#include "model/system/descriptor.h"
#include "model/system/limits.h"

namespace tidemark {

class OomWitness {
public:
    /// `kernelLog` is /dev/kmsg, or not valid where that cannot be read or names other PIDs than ours.
    OomWitness(const Proc& proc, Descriptor kernelLog);

    /// Notes a living process's cgroup, which cannot be learnt once it has died.
    void follow(int pid);
    const Cgroup* cgroupOf(int pid) const;

    /// Takes the kills that have happened since the last call. Call it after learning of a death and before judging it.
    void look(Time now, std::optional<std::int64_t> machineKills);

    /// The evidence as a clause, if there is any. Each kill explains only one death.
    std::optional<std::string> judge(const Process& ended);

private:
    struct Counter {
        std::optional<std::int64_t> count;
        std::vector<Time> unexplained;

        void read(Time now, std::optional<std::int64_t> latest);
        bool explain(Time since);
    };
    struct Watched {
        std::optional<Cgroup> cgroup;
        Counter kills;
    };

    const Proc& m_proc;
    Descriptor m_log;
    std::map<int, Time> m_victims;
    Counter m_machine;
    std::map<std::string, Watched> m_cgroups; ///< By the text of /proc/PID/cgroup.
    std::map<int, std::string> m_homes;
};

/// Positioned at its end.
Descriptor openKernelLog(const Proc& proc);

} // namespace tidemark
