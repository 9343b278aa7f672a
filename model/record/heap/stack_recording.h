// Gets the agent into a recording's processes: by preloading for a launch, and by ptrace for those already running.
#pragma once

#include "model/record/heap/heap_probe.h"

#include <functional>

namespace tidemark {

class StackRecording {
public:
    using Tell = std::function<void(const std::string&)>;

    StackRecording(Journal& journal, Sampler& sampler, StackWriter& writer, SpanBook& spans, const RunClock& clock,
                   Time tick, StackOptions options, Looking looking, Tell tell);

    /// What to add to the environment of a program that is about to be launched. Empty if it cannot take the agent.
    std::map<std::string, std::string> environmentFor(const std::string& program);
    /// Loads the agent into every process of the tree, in the background. `waiting` is as for AgentLoader.
    void attachToAll(std::mutex& waiting);

private:
    void attachUntilDeadline(std::mutex& waiting, const std::stop_token& stop);
    void refuse(const std::string& who, const std::string& reason);
    void refuse(int pid, const std::string& reason);

    Journal& m_journal;
    Sampler& m_sampler;
    const RunClock& m_clock;
    StackOptions m_options;
    Tell m_tell;
    HeapProbe m_probe;
    std::set<ProcessId> m_followed; ///< Those that we have given the agent.
    std::jthread m_attaching;
};

} // namespace tidemark
