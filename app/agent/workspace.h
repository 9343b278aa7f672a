// Room to build a record in. The hooks run on the program's stacks, which may have only a few hundred bytes left.
#pragma once

#include "app/agent/unwinder.h"
#include "model/protocol/ring.h"

#include <atomic>

namespace tidemark::agent {

struct Workspace {
    /// An allocation's figures and its frames.
    protocol::Word record[4 + protocol::kMostFrames];
    /// A module or a Python frame, which has to be described first.
    protocol::Word description[protocol::kLongestRecord - 1];
    ForeignFrame python[protocol::kMostFrames * 3 / 4];
    std::uintptr_t readablePages[16];
    RecentWalks walks;
};

/// Only the workspaces that are used become resident. All zero bytes is a valid pool.
class WorkspacePool {
public:
    /// Null if more threads are in the middle of a record than there are workspaces.
    Workspace* take() {
        for (std::size_t i = 0; i < kCount; ++i)
            if (!m_taken[i].load(std::memory_order_relaxed) && !m_taken[i].exchange(true, std::memory_order_acquire))
                return &m_workspaces[i];
        return nullptr;
    }
    void giveBack(const Workspace* workspace) {
        m_taken[workspace - m_workspaces].store(false, std::memory_order_release);
    }
    /// For a forked child, in which the threads that had taken them do not exist.
    void takeAllBack() {
        for (std::atomic<bool>& taken : m_taken)
            taken.store(false, std::memory_order_relaxed);
    }

private:
    static constexpr std::size_t kCount = 128;

    std::atomic<bool> m_taken[kCount]{};
    Workspace m_workspaces[kCount]{};
};

} // namespace tidemark::agent
