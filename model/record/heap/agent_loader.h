// Loads the agent into a running process with ptrace.
#pragma once

#include "model/record/heap/agent_checks.h"
#include "model/symbols/remote_image.h"

#include <map>
#include <mutex>

namespace tidemark {

class AgentLoader {
public:
    explicit AgentLoader(int pid) : m_pid(pid) {}

    /// Looks at each thread once, and borrows the first that is at a safe point. True once the agent has connected.
    /// Throws an Error whose cause is a clause about the process. `waiting` is held while a thread is traced, since
    /// any other wait() of ours would take its stops.
    bool attempt(const std::string& settings, std::mutex& waiting);
    /// Why no attempt has succeeded.
    Obstacle obstacle() const;

private:
    /// False if stopping the thread now might change what a system call returns.
    bool mayStop(int tid);

    int m_pid;
    int m_attempts = 0;
    std::unique_ptr<RemoteImage> m_image;
    bool m_hasOwnMalloc = false;
    std::map<int, bool> m_seenTransferring;
};

} // namespace tidemark
