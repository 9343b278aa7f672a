// Gives a running JVM diagnostic commands, as jcmd does.
#pragma once

#include "model/runtimes/census_budget.h"
#include "model/runtimes/jvm/counters.h"
#include "model/system/process_handle.h"
#include "model/system/target_files.h"

namespace tidemark::jvm {

class Commands {
public:
    /// Starts the JVM's listener if need be. Throws, having sent no signal, unless that is certain to be handled.
    Commands(int pid, const Counters& counters, CensusBudget& budget);

    /// False for a moment while any JVM starts, and for good in some.
    static bool wouldBeTaken(int pid, const Counters& counters);

    /// What it prints. Throws if the JVM refuses, or does not answer in full before the budget ends.
    std::string run(const std::string& command, CensusBudget& budget) const;
    const TargetFiles& files() const { return m_files; }

private:
    int m_pid;
    TargetFiles m_files;
    std::string m_socket;
};

} // namespace tidemark::jvm
