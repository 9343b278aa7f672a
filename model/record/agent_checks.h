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

std::optional<Obstacle> obstacleOf(protocol::ProgramKind kind);

/// What stands in the way of loading the agent into any running process here.
std::optional<Obstacle> machineObstacle(const Proc& proc);

/// What stands in the way of loading it into this one.
std::optional<Obstacle> attachObstacle(const Proc& proc, int pid, bool despiteSeccomp = false);

} // namespace tidemark
