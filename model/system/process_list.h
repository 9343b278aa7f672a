// Finds the processes that a user means, and explains why one cannot be recorded.
#pragma once

#include "model/system/proc.h"

namespace tidemark {

struct RunningProcess {
    ProcStat stat;
    std::string command;
    int uid = 0;
    Bytes anonymous = 0;
};

/// Every process with memory of its own: no kernel threads, no zombies.
std::vector<RunningProcess> runningProcesses(const Proc& proc);

int parsePid(const std::string& text);

/// The process that has this PID or thread id. Throws if there is none, or it has no memory to record.
ProcStat processWithId(const Proc& proc, int id);

/// The one tree whose processes have `pattern` as their name or, failing that, in their command line.
/// Throws if there is none or there are several.
ProcStat processNamed(const Proc& proc, const std::string& pattern);

/// For a process that may not be inspected: "`subject` belongs to another user (www-data)".
std::string whyNotInspectable(const Proc& proc, int pid, const std::string& subject);

/// Why only part of this process can be recorded, as a clause; empty if all of it can.
std::string permissionProblem(const Proc& proc, int pid);

} // namespace tidemark
