#include "app/cli/recording_command.h"

#include "app/cli/policy_options.h"
#include "app/cli/terminal.h"
#include "app/cli/window_program.h"
#include "model/analysis/diagnosis/report.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/open_run.h"
#include "model/store/run_file.h"

#include <filesystem>
#include <fmt/format.h>
#include <malloc.h>

namespace tidemark {

void RecordingCommand::declareRemote(Options& options) {
    if (const char* ssh = std::getenv("TIDEMARK_SSH"); ssh && *ssh)
        m_remote.ssh = splitShellWords(ssh);
    options.text("--host", "USER@SERVER", m_remote.host, "Record on that machine through ssh, into a file here");
    options.value(
        "--ssh", "COMMAND", [this](const std::string& text) { m_remote.ssh = splitShellWords(text); },
        "ssh with any options (default: $TIDEMARK_SSH, or ssh)");
    options.text("--remote-tidemark", "PATH", m_remote.program,
                 "Where tidemark is on that machine (default: on its PATH)");
    const auto takeConnection = [this](const std::string& numbers) {
        const auto ends = split(numbers, ':');
        m_settings.served = {parseInteger(ends.front()).value_or(-1), parseInteger(ends.back()).value_or(-1)};
    };
    options.value("--served", "IN:OUT", takeConnection, "");
    options.hide("--served");
}

void RecordingCommand::declareObjects(Options& options) {
    CensusOptions& objects = m_settings.objects;
    const auto take = [&objects](const std::string& interval) {
        objects.looking = Looking::Fully;
        objects.interval = interval.empty() ? objects.interval : parseTime(interval);
        objects.budget = interval.empty() ? objects.budget : CensusOptions::kChosenBudget;
        if (objects.interval < 10ms || objects.interval > 24h)
            throw Error("the time between counts of objects must be between 10ms and 24h");
    };
    options.flagWithValue("--objects", take,
                          "Also start the samplers of Java and Go, for lines; with =T, count objects that often");
    options.flag("--no-objects", m_noObjects, "Do not count objects by type and by owner");
    options.flag("--read-only", m_readOnly, "Start no sampler of Java, Node.js or Go, at a launch or with --objects");
    options.texts("--own", "GLOB", m_settings.sources.own,
                  "Your own code: source paths or libraries that match; may be repeated");
    options.flag("--no-source", m_noSource, "Do not store the source around your heaviest lines");
}

RecordingCommand::RecordingCommand(Options& options, const char* name, const Arguments& arguments)
    : m_remote{.arguments = arguments} {
    m_remote.arguments.insert(m_remote.arguments.begin(), name);
    options.text("-o,--output", "FILE", m_settings.path, "The run file (default: NAME-DATE-TIME.tidemark)");
    options.flag("--force", m_force, "Replace the file if it exists");
    options.time("--interval", m_interval, "Time between readings (default: 0.1 s)");
    const auto takeLimit = [this](const std::string& size) {
        m_settings.maxFileSize = size == "none" ? 0 : parseSize(size);
        if (size != "none" && m_settings.maxFileSize < kMiB)
            throw Error("the largest size of the file must be 1MiB or more", "For no limit, give none.");
    };
    options.value("--max-file-size", "SIZE|none", takeLimit,
                  "Stay within this, by thinning the oldest data to its lowest and highest values (default: 1GiB)");
    options.text("--on-growth", "COMMAND", m_lookout.onGrowth,
                 "A shell command for when growth is established; the verdict is in TIDEMARK_*");
    options.text("--metrics", "FILE", m_lookout.metrics, "Keep the verdict in this file, in Prometheus's text format");
    options.flag("--no-pss", m_noPss, "Do not read PSS and USS");
    StackOptions& stacks = m_settings.stackOptions;
    const auto takeMode = [this, &stacks](const std::string& mode) {
        if (!mode.empty() && mode != "exact" && mode != "sampled")
            throw Error(quote(mode) + " is not a way to record stacks", "Use --stacks or --stacks=exact.");
        m_settings.stacks = true;
        stacks.interval = mode == "exact" ? 0 : stacks.interval;
    };
    options.flagWithValue("--stacks", takeMode, "Record sampled allocation stacks; with =exact, every block");
    const auto takeInterval = [this, &stacks](const std::string& size) {
        m_settings.stacks = true;
        stacks.interval = parseSize(size);
        stacks.adaptive = false;
        if (stacks.interval < 64 || stacks.interval > 256 * kMiB)
            throw Error("the stack interval must be between 64 bytes and 256MiB",
                        "For every block, use --stacks=exact.");
    };
    options.value("--stack-interval", "SIZE", takeInterval,
                  "Mean bytes between two sampled blocks (default: 8KiB to 128KiB, as its cost allows)");
    declareObjects(options);
    options.texts("--log", "FILE", m_settings.logs, "Store the lines that are added to this log; may be repeated");
    options.flag("--no-masking", m_noMasking, "Store and print secrets in commands, keys, source and logs as they are");
    options.flag("--despite-seccomp", stacks.despiteSeccomp,
                 "Record stacks of processes that are under a seccomp filter too");
    options.flag("--debuginfod", m_debuginfod, "Fetch missing debug information from the servers in DEBUGINFOD_URLS");
    declarePolicy(options, m_settings.policy);
    declareRemote(options);
    options.flag("--gui", m_gui, "Watch the recording in a window");
    options.flag("-q,--quiet", m_quiet, "Print no status line and no summary");
}

RecordingResult RecordingCommand::record(std::string_view programName) {
    if (m_interval && (*m_interval < 1ms || *m_interval > 24h))
        throw Error("the interval must be between 1ms and 24h", "The default is 0.1 s.");
    requireSound(m_settings.policy);
    if (m_settings.served) { // The other end has the file, the window and the terminal.
        m_settings.path.clear();
        m_quiet = true;
        m_gui = false;
    }
    m_settings.interval = m_interval.value_or(m_settings.interval);
    m_settings.pss = !m_noPss;
    m_settings.sources.keep = !m_noSource;
    m_settings.masking = m_noMasking ? Masking::Off : Masking::On;
    if (m_noObjects && m_settings.objects.looking == Looking::Fully)
        throw Error("--objects and --no-objects contradict each other", "Give only one of them.");
    if (m_noObjects)
        m_settings.objects.looking = Looking::No;
    if (m_readOnly)
        m_settings.objects.looking = std::min(m_settings.objects.looking, Looking::ReadOnly);
    m_settings.objects.startsSamplers = m_settings.objects.looking == Looking::Fully ||
                                        (m_settings.launchesWithStacks() && !m_readOnly && !m_noObjects);
    m_settings.overwrite = m_force ? Overwrite::Yes : Overwrite::No;
    if (m_settings.path.empty())
        m_settings.path = freshRunPath("", programName);
    m_settings.tell = [](const std::string& message) { tell(message); };
    if (m_quiet)
        m_settings.onTick = RecordingOptions().onTick;

    // libdw would contact these servers unasked. The target still gets the variable.
    constexpr const char* kServers = "DEBUGINFOD_URLS";
    if (const char* servers = std::getenv(kServers); servers && !m_debuginfod) {
        m_settings.targetEnvironment[kServers] = servers;
        unsetenv(kServers);
    }

    const RecorderContext context;
    if (m_gui) {
        requireDisplay();
        requireFreeForOutput(m_settings.path, m_settings.overwrite);
        // Started now, before we adopt orphans, so that the window does not become part of the recording.
        launchDetached({windowProgram(), "--await", std::filesystem::absolute(m_settings.path)}, context);
    }
    std::optional<Lookout> lookout;
    if (m_lookout.wanted() && !m_settings.served) {
        requireFreeForOutput(m_settings.path, m_settings.overwrite);
        lookout.emplace(m_lookout, m_settings.path, m_settings.masking, m_settings.overwrite);
    }
    RecordingResult result =
        remote() ? recordRemotely(m_remote, m_settings, context) : tidemark::record(m_settings, context);
    lookout.reset();
    if (std::error_code missing;
        !result.path.empty() && !std::filesystem::equivalent(result.path, m_settings.path, missing))
        m_settings.path = result.path;
    if (!m_quiet && !result.failure)
        printSummary();
    return result;
}

void RecordingCommand::printSummary() const try {
    const AsInvokingUser user;
    malloc_trim(0); // What the recording's threads have freed is in their own arenas.
    // The summary lists no processes, and the recorder must stay small.
    const Run run = openRun(m_settings.path, {.masking = m_settings.masking}, {.mostProcesses = 5000});
    const Report report = analyse(run, Sensitivity::Normal, stacksOf(run));
    tell(fmt::format("recorded {} for {}; {}", counted(run.processCount(), "process"),
                     formatDuration(run.info.duration), describePeak(run, report)));
    tell(summaryOf(run, report));
    tell(fmt::format("saved. Open it with: tidemark {}", printable(shellWords({&m_settings.path, 1}))));
} catch (const std::exception& problem) {
    tell(messageOf(problem)); // The target's exit status matters more than the summary.
}

} // namespace tidemark
