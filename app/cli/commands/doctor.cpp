#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "model/core/text.h"
#include "model/formats/export/text_table.h"
#include "model/record/heap/agent_checks.h"
#include "model/runtimes/live_image.h"
#include "model/system/launch.h"
#include "model/system/process_list.h"

#include <fmt/format.h>

namespace tidemark {

namespace {

std::optional<Obstacle> objectsObstacle(const Proc& proc, const ProcStat& process) {
    auto unreadable = memoryObstacle(proc, process.pid);
    const Target target = unreadable ? Target{.program = process.name} : liveTarget(process.pid);
    if (const Interpreter* interpreter = target.interpreter())
        return Obstacle{fmt::format("{}'s own objects and its live heap are not read", interpreter->language),
                        fmt::format("Use {} for those.", interpreter->tool)};
    return unreadable;
}

} // namespace

int doctorCommand(const Arguments& arguments) {
    Options options("doctor", "[PID]",
                    "Says what can be recorded on this machine or for one process, and how to fix what cannot.");
    const Arguments words = options.parse(arguments, 0, 1);
    const Proc proc;
    std::vector<TextRow> rows;
    const auto add = [&](const char* what, const std::optional<Obstacle>& obstacle) {
        rows.push_back({what, obstacle ? "no: " + obstacle->text() : "yes"});
    };
    const auto unless = [](bool fine, Obstacle obstacle) {
        return fine ? std::nullopt : std::optional(std::move(obstacle));
    };
    std::string heading = "This machine";
    if (words.empty()) {
        add("RSS and PSS of your own processes",
            unless(!proc.read(getpid(), "smaps").empty(), {"/proc cannot be read", "Mount it."}));
        add("PSS of other users' processes", unless(geteuid() == 0, {"that needs root", "Run tidemark with sudo."}));
        add("Stacks with tidemark run",
            unless(access(agentPath().c_str(), R_OK) == 0, {"the agent is missing", "Install Tidemark again."}));
        add("Stacks with tidemark attach", machineObstacle(proc));
        add("Windows and pictures", unless(access(besideThisProgram("tidemark-gui").c_str(), X_OK) == 0,
                                           {"tidemark-gui is not installed", "Copy runs to a desktop."}));
    } else {
        const ProcStat process = processWithId(proc, parsePid(words.front()));
        heading = fmt::format("{} ({})", printable(process.name), process.pid);
        const std::string problem = permissionProblem(proc, process.pid);
        add("RSS", {});
        add("PSS and USS", unless(problem.empty(), {problem, "Run tidemark with sudo."}));
        add("Objects", objectsObstacle(proc, process));
        add("Stacks", attachObstacle(proc, process.pid));
    }
    print(heading + "\n" + textTable(rows, "ll"));
    return 0;
}

} // namespace tidemark
