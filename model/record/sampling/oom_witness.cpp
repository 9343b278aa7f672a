#include "model/record/sampling/oom_witness.h"

#include "model/core/text.h"

#include <algorithm>
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// A large victim takes this long to give its memory back and end.
constexpr Time kDying = 3s;

} // namespace

Descriptor openKernelLog(const Proc& proc) {
    // The log has the PIDs of the first namespace, whose number is fixed.
    Descriptor log(proc.link(getpid(), "ns/pid") == "pid:[4026531836]"
                       ? ::open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                       : -1);
    lseek(log.number(), 0, SEEK_END);
    return log;
}

void OomWitness::Counter::read(Time now, std::optional<std::int64_t> latest) {
    std::erase_if(unexplained, [&](Time time) { return time < now - 1min; });
    if (count && latest > count)
        unexplained.insert(unexplained.end(), std::min<std::int64_t>(*latest - *count, 100'000), now);
    count = latest;
}

bool OomWitness::Counter::explain(Time since) {
    const auto kill = std::ranges::lower_bound(unexplained, since);
    const bool found = kill != unexplained.end();
    if (found)
        unexplained.erase(kill);
    return found;
}

OomWitness::OomWitness(const Proc& proc, Descriptor kernelLog) : m_proc(proc), m_log(std::move(kernelLog)) {}

void OomWitness::follow(int pid) {
    const std::string home = m_proc.read(pid, "cgroup");
    if (home.empty())
        return;
    m_homes[pid] = home;
    const auto [entry, isNew] = m_cgroups.try_emplace(home);
    if (isNew)
        entry->second.cgroup = Cgroup::of(m_proc, pid);
    if (isNew && entry->second.cgroup)
        entry->second.kills.count = entry->second.cgroup->read().oomKills;
}

const Cgroup* OomWitness::cgroupOf(int pid) const {
    const auto home = m_homes.find(pid);
    const auto* cgroup = home == m_homes.end() ? nullptr : &m_cgroups.at(home->second).cgroup;
    return cgroup && *cgroup ? &**cgroup : nullptr;
}

void OomWitness::look(Time now, std::optional<std::int64_t> machineKills) {
    if (!machineKills || machineKills != m_machine.count)
        for (auto& [home, watched] : m_cgroups)
            if (watched.cgroup)
                watched.kills.read(now, watched.cgroup->read().oomKills);
    m_machine.read(now, machineKills);

    // Each read gives one record. A record of the kernel's own has a priority below 8; users can write others.
    constexpr std::string_view kKilled = "Killed process ";
    std::erase_if(m_victims, [&](const auto& victim) { return victim.second < now - 1min; });
    char buffer[8192];
    for (ssize_t size = 0;
         m_log && ((size = ::read(m_log.number(), buffer, sizeof buffer)) > 0 || (size < 0 && errno == EPIPE));) {
        std::string_view record(buffer, std::max<ssize_t>(size, 0));
        const std::size_t at = record.find(kKilled);
        if (at == std::string_view::npos || record[1] != ',' || record[0] > '7')
            continue;
        record.remove_prefix(at + kKilled.size());
        m_victims[int(parseInteger(takeWord(record)).value_or(0))] = now;
    }
}

std::optional<std::string> OomWitness::judge(const Process& ended) {
    const auto home = m_homes.extract(ended.pid.value_or(0));
    const Time since = ended.life.to - kDying;
    if (ended.exitCode || ended.signal.value_or(SIGKILL) != SIGKILL)
        return {};
    if (m_victims.erase(ended.pid.value_or(0))) {
        m_machine.explain(since);
        return "the kernel's log names it";
    }
    // Without the signal, a counter cannot tell the victim from a process that merely ended at the same time.
    if (m_log || !ended.signal)
        return {};
    Counter* own = home ? &m_cgroups.at(home.mapped()).kills : nullptr;
    // A process that died young may have moved to another cgroup unseen.
    if (own && own->count && own->explain(since)) {
        m_machine.explain(since);
        return "its cgroup's count of OOM kills rose as it died of SIGKILL";
    }
    if ((!own || !own->count || ended.life.length() < 2s) && m_machine.explain(since))
        return "the machine's count of OOM kills rose as it died of SIGKILL";
    return {};
}

} // namespace tidemark
