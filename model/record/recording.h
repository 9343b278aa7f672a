// One recording from start to end: the clock, the sampling loop, signals, and the launched child.
#pragma once

#include "model/analysis/policy/policy.h"
#include "model/record/census/runtime_probe.h"
#include "model/record/heap/heap_probe.h"
#include "model/system/launch.h"
#include "model/system/output_file.h"

#include <functional>

namespace tidemark {

struct RecordingOptions {
    std::string path;
    Time interval = 100ms;
    Overwrite overwrite = Overwrite::No;
    bool pss = true;
    Bytes maxFileSize = kGiB; ///< 0 for no limit.
    bool stacks = false;      ///< From the start. A viewer can ask for them later.
    StackOptions stackOptions;
    CensusOptions objects;
    SourceOptions sources;
    Masking masking = Masking::On;
    Policy policy;
    std::vector<std::string> logs; ///< Files whose new lines are stored.
    /// A connection's input and output, to record into in place of the file.
    std::optional<std::pair<int, int>> served;
    std::map<std::string, std::string> targetEnvironment; ///< Added to ours, for a launched program.

    // Launching:
    std::vector<std::string> command;
    Time grace = 10s; ///< Between SIGTERM and SIGKILL in a restart.
    bool captureOutput = false;
    bool untilExit = false; ///< Stop with the command, even if it leaves descendants running.

    // Attaching:
    bool follow = false;
    std::vector<ProcStat> roots;
    std::optional<Time> duration;
    std::optional<Cgroup> cgroup;
    std::string onBreach; ///< A shell command.

    std::function<void(const std::string&)> tell = [](const std::string&) {};
    std::function<void(Time, const TreeStatus&)> onTick = [](Time, const TreeStatus&) {};

    /// Such a recording starts the runtimes' harmless samplers too, unless it is told not to.
    bool launchesWithStacks() const { return stacks && !command.empty(); }
};

struct RecordingResult {
    std::optional<int> targetStatus;    ///< As a shell gives it: 128 + signal for a killed target.
    std::optional<std::string> failure; ///< Why writing stopped early. It has been told already.
    std::string path;                   ///< Where the run is, if it was renamed meanwhile.
};

/// Throws only if the recording could not start.
RecordingResult record(const RecordingOptions& options, const RecorderContext& context);

} // namespace tidemark
