#include "app/cli/commands.h"
#include "app/cli/recording_command.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/process_list.h"

#include <fmt/format.h>
#include <thread>

namespace tidemark {
namespace {

std::vector<ProcStat> findRoots(const Arguments& words, const std::string& pattern) {
    const Proc proc;
    if (words.empty())
        return {processNamed(proc, pattern)};
    std::vector<ProcStat> roots;
    for (const std::string& word : words) {
        const int id = parsePid(word);
        roots.push_back(processWithId(proc, id));
        if (roots.back().pid != id)
            tell(fmt::format("{} is a thread of process {} ({}); recording that process, whose memory it shares.", id,
                             roots.back().pid, printable(roots.back().name)));
    }
    std::ranges::stable_sort(roots, {}, &ProcStat::startTicks);
    return roots;
}

/// At boot, the unit may well start after its recorder.
Cgroup awaitUnit(std::string unit) {
    if (unit.find('/') != std::string::npos)
        throw Error(quote(unit) + " is not the name of a unit", "For the path of a cgroup, use --cgroup.");
    if (!unit.ends_with(".service") && !unit.ends_with(".scope") && !unit.ends_with(".slice"))
        unit += ".service";
    for (bool told = false;; told = true) {
        if (const auto cgroup = Cgroup::ofUnit(Proc(), unit))
            return *cgroup;
        if (!told)
            tell(fmt::format("{} is not running; waiting for it to start.", printable(unit)));
        std::this_thread::sleep_for(200ms);
    }
}

} // namespace

int attachCommand(const Arguments& arguments) {
    Options options("attach", "[OPTIONS] PID... | --name PATTERN | --cgroup PATH | --unit NAME",
                    "Records running processes and their descendants until they end or you press Ctrl-C.");
    RecordingCommand command(options, "attach", arguments);
    RecordingOptions& settings = command.settings();
    std::string pattern;
    options.text("--name", "PATTERN", pattern, "A process name or, failing that, part of a command line");
    options.time("--duration", settings.duration, "Stop after this long");
    options.flag("--follow", settings.follow, "When the process ends, wait for it to be started again");
    std::string cgroup;
    options.text("--cgroup", "PATH", cgroup, "All of a cgroup, container or systemd unit, with what joins it later");
    std::string unit;
    options.text("--unit", "NAME", unit, "A systemd unit: waits for it to start, and follows it across restarts");
    options.text("--on-breach", "COMMAND", settings.onBreach,
                 "A shell command for when a restart rule fires; figures are in TIDEMARK_*");
    const Arguments words = options.parse(arguments, 0, SIZE_MAX);
    if (int(!words.empty()) + int(!pattern.empty()) + int(!cgroup.empty()) + int(!unit.empty()) != 1)
        throw Error("give either PIDs or --name, or --cgroup, or --unit",
                    "For example: tidemark attach 4100, or tidemark attach --name nginx.");
    if (!settings.onBreach.empty() && !settings.policy)
        throw Error("--on-breach needs a rule", "Give --restart-on-growth or --restart-on-size.");
    if (settings.policy && settings.onBreach.empty() && !command.remote())
        tell("an attached target is never signalled, so a breach will only be marked. --on-breach can act on it.");
    settings.follow |= !unit.empty();
    if (!command.remote() && !unit.empty())
        settings.cgroup = awaitUnit(unit);
    else if (!command.remote() && cgroup.empty())
        settings.roots = findRoots(words, pattern);
    else if (!command.remote())
        settings.cgroup = Cgroup::named(Proc(), cgroup);

    settings.onTick = [next = Time{}](Time now, const TreeStatus& tree) mutable {
        if (now < next)
            return;
        next = now + 500ms;
        const bool total = tree.processes > 1;
        const std::string size = total && tree.pss ? "total PSS " + formatSize(*tree.pss)
                                                   : (total ? "total RSS " : "RSS ") + formatSize(tree.rss);
        showStatus(fmt::format("● {}  {}  {}  Ctrl-C stops", formatElapsed(now), counted(tree.processes, "process"),
                               tree.processes == 0 ? "waiting for a restart" : size));
    };
    return command.record(!settings.roots.empty() ? settings.roots.front().name
                          : !unit.empty()         ? unit
                          : !cgroup.empty()       ? "cgroup"
                                                  : "remote")
                   .failure
               ? Error::kFailure
               : 0;
}

} // namespace tidemark
