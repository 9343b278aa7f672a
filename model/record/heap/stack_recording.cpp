#include "model/record/heap/stack_recording.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/record/heap/agent_checks.h"
#include "model/record/heap/agent_loader.h"
#include "model/runtimes/runtimes.h"

#include <fmt/format.h>

namespace tidemark {

StackRecording::StackRecording(Journal& journal, Sampler& sampler, StackWriter& writer, SpanBook& spans,
                               const RunClock& clock, Time tick, StackOptions options, Looking looking, Tell tell)
    : m_journal(journal), m_sampler(sampler), m_clock(clock), m_options(options), m_tell(std::move(tell)),
      m_probe(journal, sampler, writer, spans, clock, tick, options, looking) {}

void StackRecording::refuse(const std::string& who, const std::string& reason) {
    m_journal.addNotSeen(m_clock.now(), fmt::format("No stacks for {}: {}", who, reason), Missing::Stacks);
}

void StackRecording::refuse(int pid, const std::string& reason) {
    const std::string who = fmt::format("{} ({})", printable(Proc().stat(pid).value_or(ProcStat{}).name), pid);
    refuse(who, reason);
    m_tell(fmt::format("no stacks for {}: {} Its RSS is still being recorded.", who, reason));
}

std::map<std::string, std::string> StackRecording::environmentFor(const std::string& program) {
    std::string agent;
    try {
        agent = preloadPath();
    } catch (const Error& error) {
        refuse("this run", error.what());
        return {};
    }
    char room[protocol::ProgramFile::kLongestPath];
    const char* file = protocol::ProgramFile::findOnPath(program.c_str(), std::getenv("PATH"), room);
    if (const auto obstacle = preloadObstacle(file); obstacle && !keepsOwnStacks(file))
        refuse(quote(baseName(program).substr(0, 15)), obstacle->text());
    if (protocol::preloadHarms(protocol::ProgramFile::kindOf(file)))
        return {};
    m_probe.expectAgents();
    // First, so that an allocator which the user preloads is the one that the hooks forward to.
    const char* others = std::getenv("LD_PRELOAD");
    std::map<std::string, std::string> environment{{"LD_PRELOAD", others && *others ? agent + ":" + others : agent},
                                                   {protocol::kSettingsVariable, m_probe.agentSettings()}};
    for (const RuntimeKind& kind : runtimeKinds())
        if (kind.prepareForAgent)
            kind.prepareForAgent(environment);
    return environment;
}

void StackRecording::attachToAll(std::mutex& waiting) {
    m_attaching = {};
    m_attaching =
        m_journal.startThread([this, &waiting](const std::stop_token& stop) { attachUntilDeadline(waiting, stop); });
}

/// The processes take turns, so that one which never comes to a safe point does not hold up the others.
void StackRecording::attachUntilDeadline(std::mutex& waiting, const std::stop_token& stop) {
    constexpr Time kPatience = 10s;
    constexpr Time kPatienceOnceStopped = 2s; // A short recording still gets a fair try.
    const Time started = monotonicNow();
    const Proc proc;
    std::set<int> seen;
    std::map<int, AgentLoader> pending;
    const auto settles = [&](int pid, AgentLoader& loader, bool first) {
        try {
            const auto obstacle = first ? attachObstacle(proc, pid, m_options.despiteSeccomp) : std::nullopt;
            if (obstacle && keepsOwnStacks(proc.path(pid, "exe")))
                return true;
            if (obstacle)
                throw Error(obstacle->cause, obstacle->remedy);
            if (!loader.attempt(m_probe.agentSettings(), waiting))
                return false;
            m_followed.insert(m_sampler.identify(pid, m_clock.now()).process);
            m_journal.addOnce({.kind = event::kStacksAttached, .when = {m_clock.now(), m_clock.now()}});
        } catch (const Error& error) {
            refuse(pid, error.what());
        }
        return true;
    };
    const auto late = [&](Time patience) { return monotonicNow() - started > patience; };
    const auto stopped = [&] { return stop.stop_requested() && late(kPatienceOnceStopped); };
    do {
        // A process that has yet to get the agent may fork meanwhile.
        for (const int pid : m_sampler.pids())
            if (seen.insert(pid).second && !m_followed.contains(m_sampler.identify(pid, m_clock.now()).process) &&
                !stopped() && settles(pid, pending.try_emplace(pid, pid).first->second, true))
                pending.erase(pid);
        std::this_thread::sleep_for(2ms);
        for (auto next = pending.begin(); next != pending.end();)
            next = settles(next->first, next->second, false) ? pending.erase(next) : std::next(next);
    } while (!pending.empty() && !late(kPatience) && !stopped());
    for (const auto& [pid, loader] : pending)
        refuse(pid, loader.obstacle().text());
}

} // namespace tidemark
