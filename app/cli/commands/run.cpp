#include "app/cli/commands.h"
#include "app/cli/recording_command.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"

namespace tidemark {

int runCommand(const Arguments& arguments) try {
    Options options("run", "[OPTIONS] -- COMMAND...",
                    "Launches a command, records it and its descendants, and exits with its status.");
    RecordingCommand command(options, "run", arguments);
    RecordingOptions& settings = command.settings();
    bool noStacks = false;
    options.flag("--no-stacks", noStacks, "Do not record allocation stacks");
    options.flag("--until-exit", settings.untilExit, "Stop when the command ends, even if it leaves a daemon running");
    options.flag("--capture-output", settings.captureOutput,
                 "Store the command's output in the run, with its times, instead of passing it on");
    options.value(
        "--grace", "T", [&](const std::string& text) { settings.grace = parseTime(text); },
        "In a restart, the time between SIGTERM and SIGKILL (default: 10 s)");
    settings.command = options.parseBeforeCommand(arguments);
    if (noStacks && settings.stacks)
        throw Error("--no-stacks and --stacks exclude each other", "Give one of them.");
    settings.stacks = !noStacks;
    const RecordingResult result = command.record(baseName(settings.command.front()));
    return result.targetStatus.value_or(result.failure ? kRunFailed : 0);
} catch (const Error& error) {
    // As with `env`, our own failures keep clear of the statuses that commands use.
    tell(error.what());
    return error.exitStatus() == Error::kFailure ? kRunFailed : error.exitStatus();
}

} // namespace tidemark
