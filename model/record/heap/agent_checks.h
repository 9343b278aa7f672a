// Works out beforehand whether stacks can be recorded, and if not, why and what would help.
#pragma once

#include "model/protocol/program_check.h"
#include "model/system/proc.h"

namespace tidemark {

struct Obstacle {
    std::string cause; ///< A clause about the process: "it is statically linked".
    std::string remedy;

    std::string text() const { return cause + "." + (remedy.empty() ? "" : " " + remedy); }
};

/// The agent of this installation.
std::string agentPath();

/// A path to the agent that LD_PRELOAD can carry: its own, or else a link to it. Throws if there is none.
std::string preloadPath();

/// What keeps a preloaded agent out of the program in this file.
std::optional<Obstacle> preloadObstacle(const std::string& file);

/// Why a process of a launched tree runs without the agent. Empty if no reason can be seen from outside.
std::optional<Obstacle> whyNoAgent(const Proc& proc, int pid, bool despiteSeccomp);

/// What stands in the way of loading the agent into any running process here.
std::optional<Obstacle> machineObstacle(const Proc& proc);

/// What stands in the way of reading this process's memory.
std::optional<Obstacle> memoryObstacle(const Proc& proc, int pid);

/// What stands in the way of loading the agent into it.
std::optional<Obstacle> attachObstacle(const Proc& proc, int pid, bool despiteSeccomp = false);

} // namespace tidemark
