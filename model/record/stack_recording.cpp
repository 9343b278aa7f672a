#include "model/record/stack_recording.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/record/agent_checks.h"
#include "model/record/agent_loader.h"

#include <fmt/format.h>

namespace tidemark {

StackRecording::StackRecording(Journal& journal, Sampler& sampler, const RunClock& clock, Time tick,
                               StackOptions options, Tell tell)
    : m_journal(journal), m_sampler(sampler), m_clock(clock), m_options(options), m_tell(std::move(tell)),
      m_probe(journal, sampler, clock, tick, options) {}

void StackRecording::refuse(const std::string& who, const std::string& reason) {
    m_journal.addNotSeen(m_clock.now(), fmt::format("No stacks for {}: {}", who, reason));
}

std::map<std::string, std::string> StackRecording::environmentFor(const std::string& program) {
    const std::string agent = agentPath();
    const auto kind = protocol::ProgramFile::kindOnPath(program.c_str(), std::getenv("PATH"));
    // The loader splits its list at these, and has no way to quote them.
    const bool usable = access(agent.c_str(), R_OK) == 0 && agent.find_first_of(" :") == std::string::npos;
    if (!usable)
        refuse("this run",
               fmt::format("the agent {} is missing, or its path holds a space or a colon. Install Tidemark elsewhere.",
                           quote(agent)));
    else if (const auto obstacle = obstacleOf(kind))
        refuse(quote(baseName(program).substr(0, 15)), obstacle->text());
    if (!usable || protocol::preloadHarms(kind))
        return {};
    m_probe.expectAgents();
    // First, so that an allocator which the user preloads is the one that the hooks forward to.
    const char* others = std::getenv("LD_PRELOAD");
    return {{"LD_PRELOAD", others && *others ? agent + ":" + others : agent},
            {protocol::kSettingsVariable, m_probe.agentSettings()}};
}

void StackRecording::attachToAll(std::mutex& waiting) {
    m_attaching = {};
    m_attaching = std::jthread([this, &waiting](const std::stop_token& stop) {
        const Proc proc;
        for (const int pid : m_sampler.pids()) {
            if (m_followed.contains(m_sampler.identify(pid, m_clock.now()).process))
                continue;
            const std::string who = fmt::format("{} ({})", printable(proc.stat(pid).value_or(ProcStat{}).name), pid);
            try {
                if (const auto obstacle = attachObstacle(proc, pid, m_options.despiteSeccomp))
                    throw Error(obstacle->cause, obstacle->remedy);
                loadAgent(pid, m_probe.agentSettings(), waiting, stop);
                m_followed.insert(m_sampler.identify(pid, m_clock.now()).process);
                m_journal.addOnce({.kind = event::kStacksAttached, .when = {m_clock.now(), m_clock.now()}});
            } catch (const Error& error) {

                refuse(who, error.what());
                m_tell(fmt::format("no stacks for {}: {} Its RSS is still being recorded.", who, error.what()));
            }
            if (stop.stop_requested())
                return;
        }
    });
}

} // namespace tidemark
