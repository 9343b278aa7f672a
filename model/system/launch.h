// Starts a program exactly as it would have started without the recorder.
#pragma once

#include "model/core/units.h"
#include "model/system/descriptor.h"

#include <csignal>
#include <map>
#include <sys/resource.h>
#include <vector>

namespace tidemark {

// Exit statuses as `env` uses them.
constexpr int kRunFailed = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

struct Signal {
    int number = 0;
    int sender = 0;
    bool fromTerminal = false;
    std::optional<std::intptr_t> value; ///< What sigqueue attached to it.

    /// Where there is no target to decide what it means, only these end a recording.
    bool asksToEnd() const { return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT; }
    /// Sends it on, with its value.
    void passTo(int pid) const;
    bool operator==(const Signal&) const = default;
};

/// Changes this process to suit a recorder (signals read in turn, many open files), and remembers how it
/// was, so that a target inherits none of it. Create it before any thread.
class RecorderContext {
public:
    RecorderContext();

    /// Sleeps until a signal arrives or the time is up.
    std::optional<Signal> wait(Time timeout) const;
    /// Call between fork and exec.
    void restoreInChild() const;

private:
    sigset_t m_awaited{};
    sigset_t m_originalMask{};
    struct sigaction m_originalChildAction{};
    rlimit m_originalFiles{};
};

struct LaunchRequest {
    std::vector<std::string> arguments;
    std::map<std::string, std::string> environment; ///< Added to ours.
    const Descriptor* output = nullptr;             ///< Takes standard output and error, if given.
    // For a helper that we talk to. It ignores Ctrl-C, so that we can wind it down.
    const Descriptor* filterInput = nullptr;
    const Descriptor* filterOutput = nullptr;
};

/// Returns the PID once the program has been executed. We adopt its orphans from then on.
/// Throws with the status kNotFound or kCannotExecute.
int launch(const LaunchRequest& request, const RecorderContext& context);

/// Starts a program in a session of its own, as no descendant of ours.
void launchDetached(const std::vector<std::string>& arguments, const RecorderContext& context);

/// Starts a program in a session of its own, so that it outlives us unharmed. It has no input, and its output goes
/// to `request.output`. The caller reaps it.
int launchInBackground(const LaunchRequest& request, const std::string& folder);

/// Replaces this process. Returns only on failure, with errno set.
void execute(const std::vector<std::string>& arguments);

/// A file of this installation, given relative to the folder of the running program.
std::string besideThisProgram(const std::string& relativePath);

} // namespace tidemark
