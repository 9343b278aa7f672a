#include "app/cli/commands.h"
#include "app/cli/recording_command.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/process_list.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

std::vector<ProcStat> findRoots(const Arguments& words, const std::string& pattern) {
    if (words.empty() == pattern.empty())
        throw Error("give either PIDs or --name",
                    "For example: tidemark attach 4100, or tidemark attach --name nginx.");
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

} // namespace

int attachCommand(const Arguments& arguments) {
    Options options("attach", "[OPTIONS] PID... | --name PATTERN",
                    "Records running processes and their descendants until they end or you press Ctrl-C.");
    RecordingCommand command(options);
    RecordingOptions& settings = command.settings();
    std::string pattern;
    options.text("--name", "PATTERN", pattern, "A process name or, failing that, part of a command line");
    options.time("--duration", settings.duration, "Stop after this long");
    options.flag("--follow", settings.follow, "When the process ends, wait for it to be started again");
    const Arguments words = options.parse(arguments, 0, SIZE_MAX);
    settings.roots = findRoots(words, pattern);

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
    return command.record(settings.roots.front().name).failure ? Error::kFailure : 0;
}

} // namespace tidemark
