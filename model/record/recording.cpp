#include "model/record/recording.h"

#include "model/core/error.h"
#include "model/core/recipe.h"
#include "model/core/text.h"
#include "model/record/guard.h"
#include "model/record/heap/stack_recording.h"
#include "model/record/masking_sink.h"
#include "model/record/output_capture.h"
#include "model/record/remote/wire.h"
#include "model/record/sampling/limits_probe.h"
#include "model/record/sampling/report_probe.h"
#include "model/record/user_command.h"
#include "model/store/run_file.h"
#include "model/system/process_list.h"
#include "model/system/signal_witness.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// However slow the sampling, requests and failures are noticed this often.
constexpr Time kLongestSleep = 250ms;
/// Children usually follow their parent out within this time; only those that stay are worth a message.
constexpr Time kStragglerGrace = 1s;

RunInfo describeRecording(const RecordingOptions& options, const Proc& proc) {
    utsname machine{};
    uname(&machine);
    std::vector<std::string> commands;
    commands.reserve(options.roots.size());
    for (const ProcStat& root : options.roots) {
        const std::string command = proc.command(root.pid);
        commands.push_back(command.empty() ? root.name : command);
    }
    if (options.cgroup)
        commands.push_back("cgroup " + options.cgroup->folder());
    return {.command = commands.empty() ? shellWords(options.command) : fmt::to_string(fmt::join(commands, " + ")),
            .source = commands.empty() ? "run" : "attach",
            .host = machine.nodename,
            .startedAt = readClock(CLOCK_REALTIME),
            .interval = options.interval,
            .live = true};
}

std::vector<std::string> measuringOptions(const RecordingOptions& options) {
    std::vector<std::string> words;
    const auto addIf = [&](bool wanted, const std::string& word) {
        if (wanted)
            words.push_back(word);
    };
    const StackOptions& stacks = options.stackOptions;
    const CensusOptions& objects = options.objects;
    words.push_back(fmt::format("--interval={}", toSeconds(options.interval)));
    addIf(!options.pss, "--no-pss");
    addIf(options.stacks, stacks.interval == 0 ? "--stacks=exact" : "--stacks");
    addIf(options.stacks && !stacks.adaptive, fmt::format("--stack-interval={}", stacks.interval));
    addIf(!options.stacks && !options.command.empty(), "--no-stacks");
    const bool chosen = objects.budget != CensusOptions::kUsualBudget;
    addIf(objects.looking == Looking::No, "--no-objects");
    addIf(objects.looking == Looking::Fully || chosen,
          chosen ? fmt::format("--objects={}", toSeconds(objects.interval)) : "--objects");
    const bool wouldStartSamplers = chosen || options.launchesWithStacks();
    addIf(objects.looking == Looking::ReadOnly && wouldStartSamplers && !objects.startsSamplers, "--read-only");
    addIf(options.masking == Masking::Off, "--no-masking");
    addIf(!options.sources.keep, "--no-source");
    for (const std::string& glob : options.sources.own)
        words.push_back("--own=" + glob);
    return words;
}

std::unique_ptr<RunSink> sinkFor(const RecordingOptions& options, const RunInfo& info, const Draft* draft) {
    if (const AsInvokingUser user; draft)
        return std::make_unique<RunWriter>(draft->path(), info, options.path, options.maxFileSize);
    const auto copy = [](int number) { return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 3)); };
    return std::make_unique<wire::StreamSink>(copy(options.served->first), copy(options.served->second), info);
}

class Recording {
public:
    /// Without a `draft`, it records down the connection.
    Recording(const RecordingOptions& options, const RecorderContext& context, Draft* draft)
        : m_options(options), m_context(context), m_draft(draft),
          m_journal(std::make_unique<MaskingSink>(options.masking, describeRecording(options, m_proc),
                                                  [&](const RunInfo& info) { return sinkFor(options, info, draft); })),
          m_sampler(m_journal, m_proc,
                    {options.interval, options.pss, launching(), options.follow,
                     SweepPacer::kBudget - (options.objects.looking != Looking::No ? CensusOptions::kUsualBudget : 0),
                     options.cgroup}),
          m_clock(options.interval) {}

    RecordingResult run();

private:
    bool launching() const { return !m_options.command.empty(); }
    void startTarget();
    void attach();
    StackRecording& stacks();
    void attachStacks();
    void followWithStacks();
    void start();
    void loop();
    void finish();
    void handle(const Signal& signal);
    void handle(const std::string& action);
    void reapChildren();
    void enforce(Time now);
    void checkForEnd(Time now);
    void stop(const std::string& reason) { m_endReason = m_endReason.value_or(reason); }

    const RecordingOptions& m_options;
    const RecorderContext& m_context;
    Proc m_proc;
    Draft* m_draft;
    std::optional<SignalWitness> m_witness;
    Journal m_journal;
    Sampler m_sampler;
    RunClock m_clock;
    std::mutex m_waiting; ///< Held by whoever may call wait(): this thread, or the one that traces a target.
    bool m_reapingOwed = false;
    SpanBook m_spans{m_journal, m_options.sources.keep, m_options.masking};
    std::optional<StackWriter> m_stackWriter;
    std::optional<StackRecording> m_stacks;
    std::int64_t m_generationWithStacks = -1;
    std::optional<ReportProbe> m_reports;
    std::optional<RuntimeProbe> m_runtimes;
    std::optional<LimitsProbe> m_limits;
    std::optional<Guard> m_guard;
    UserCommand m_onBreach{"--on-breach", m_options.onBreach, m_options.tell};
    std::optional<OutputCapture> m_output;
    std::vector<LogFollower> m_logs{m_options.logs.begin(), m_options.logs.end()};
    int m_child = 0; ///< Until it is reaped; so the PID cannot have been reused.
    Bytes m_sizeBeforeExec = 0;
    bool m_childrenLeft = false;
    bool m_askedToEnd = false;
    std::optional<Time> m_graceEnds;
    std::optional<std::string> m_endReason;
    RecordingResult m_result;
};

StackRecording& Recording::stacks() {
    if (!m_stacks)
        m_stacks.emplace(m_journal, m_sampler, *m_stackWriter, m_spans, m_clock, m_options.interval,
                         m_options.stackOptions, m_options.objects.looking, m_options.tell);
    return *m_stacks;
}

void Recording::startTarget() {
    auto environment = m_options.targetEnvironment;
    environment.merge(m_runtimes->prepareLaunch(m_options.command));
    if (m_reports)
        environment[kReportSocketVariable] = m_reports->socketPath();
    if (m_options.stacks)
        environment.merge(stacks().environmentFor(m_options.command.front()));
    if ((m_options.captureOutput || m_options.served) && !m_output)
        m_output.emplace(m_options.path,
                         m_options.captureOutput ? OutputCapture::Use::Store : OutputCapture::Use::PassOn);
    // The child's high-water mark starts from its time as a copy of us: our own pages, and some of libc.
    m_sizeBeforeExec = m_proc.status(getpid()).value_or(ProcStatus{}).anonymous.value_or(0) + 2 * kMiB;
    try {
        m_child = launch({m_options.command, environment, m_output ? &m_output->file() : nullptr}, m_context);
    } catch (const Error&) {
        if (m_output && !m_guard)
            m_output->removeIfCopied();
        throw;
    }
    m_childrenLeft = true;
    if (const auto stat = m_proc.stat(m_child))
        m_sampler.addRoot(*stat);
    else
        m_journal.addNotSeen(m_clock.now(), "The command is invisible in /proc, as under the mount option hidepid. "
                                            "Record as root.");
}

void Recording::attach() {
    for (const ProcStat& root : m_options.roots) {
        m_sampler.addRoot(root);
        if (const std::string problem = permissionProblem(m_proc, root.pid); !problem.empty())
            m_options.tell(problem + ". Recording RSS only; run tidemark with sudo to record everything.");
    }
}

void Recording::reapChildren() {
    const std::unique_lock lock(m_waiting, std::try_to_lock);
    m_reapingOwed = !lock;
    while (lock && launching()) {
        siginfo_t ended{};
        m_childrenLeft = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (!m_childrenLeft || ended.si_pid == 0)
            return;
        const auto zombie = m_proc.stat(ended.si_pid);
        ReapedChild child{.pid = ended.si_pid, .hadChildren = !zombie || zombie->reapedChildren};
        rusage usage{};
        wait4(child.pid, &child.waitStatus, 0, &usage);
        if (child.pid == m_child) {
            // Only for our own child: an adopted one may have carried its parent's mark through vfork.
            child.highWater = usage.ru_maxrss * kKiB > m_sizeBeforeExec ? usage.ru_maxrss * kKiB : 0;
            m_result.targetStatus = ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
            m_graceEnds = m_clock.now() + kStragglerGrace;
            m_child = 0;
            // A daemon's launcher ends well, and running it again restarts the daemon. A command that failed stays
            // down.
            if (m_guard && !m_guard->restarting() && m_result.targetStatus != 0)
                m_guard->standDown();
        }
        m_sampler.reaped(m_clock.now(), child);
    }
}

void Recording::handle(const Signal& signal) {
    if (signal.number == SIGCHLD) {
        reapChildren();
    } else if (m_child != 0) {
        // The target decides what a signal means. One that was sent to our group has reached it, if it is still in it.
        if (!m_witness->alsoGot(signal) || getpgid(m_child) != getpgrp())
            signal.passTo(m_child);
        m_askedToEnd |= signal.number == SIGINT || signal.number == SIGTERM;
        if (m_guard && (m_askedToEnd || signal.number == SIGQUIT))
            m_guard->standDown();
    } else if (signal.asksToEnd()) {
        m_runtimes->hurry();
        stop("stopped by " + signalName(signal.number));
    }
}

void Recording::handle(const std::string& action) {
    if (action == request::kStop) {
        m_runtimes->hurry();
        stop("stopped from the window");
    } else if (action == request::kStartStacks) {
        attachStacks();
    } else if (action == request::kCountObjects) {
        m_runtimes->countNow();
    } else if (action == request::kEndTarget && launching()) {
        m_askedToEnd = true;
        m_sampler.signalAll(SIGTERM);
        if (m_guard)
            m_guard->standDown();
    }
}

void Recording::enforce(Time now) {
    m_onBreach.reap();
    switch (m_guard->next(now, m_childrenLeft)) {
    case Guard::Step::Breached: {
        const Breach& breach = m_guard->breach();
        const Time pause = m_guard->backOff();
        m_journal.add({event::kBreach, {now, now}, ProcessId::Tree, breach.text(), breach.bytes});
        m_options.tell(fmt::format("{}: {}.{}", m_guard->restarting() ? "restarting" : "policy breached", breach.text(),
                                   m_guard->restarting() && pause > Time::zero()
                                       ? " It keeps happening, so the restart waits " + formatDuration(pause) + "."
                                       : ""));
        if (m_guard->restarting())
            m_sampler.signalAll(SIGTERM);
        else
            m_onBreach.run(variablesFor(breach, m_sampler.rootOf(m_sampler.status().largestPid), m_options.path));
        break;
    }
    case Guard::Step::Kill:
        m_sampler.signalAll(SIGKILL);
        break;
    case Guard::Step::Launch:
        m_graceEnds.reset();
        try {
            startTarget();
        } catch (const Error& error) {
            m_options.tell(error.what());
            m_result.targetStatus = error.exitStatus();
        }
        break;
    case Guard::Step::None:
        break;
    }
}

void Recording::checkForEnd(Time now) {
    for (const std::string& action : m_journal.takeRequests())
        handle(action);
    if (m_reapingOwed)
        reapChildren();
    if (m_journal.failed())
        stop("the recorder failed");
    if (m_options.duration && now >= *m_options.duration)
        stop("the duration was reached");
    if (m_guard && !m_endReason)
        enforce(now);
    if (m_guard && m_guard->restarting())
        return;
    if (launching() ? !m_childrenLeft || (m_child == 0 && m_options.untilExit) : m_sampler.done())
        stop("the target ended");
    if (m_endReason || !m_graceEnds || now < *m_graceEnds)
        return;
    m_graceEnds.reset();
    if (m_askedToEnd)
        stop("the target ended");
    else
        m_options.tell(fmt::format("the command has ended; still recording {} that it left running. Press Ctrl-C to "
                                   "stop, or pass --until-exit next time.",
                                   counted(m_sampler.status().processes, "process")));
}

/// A successor under --follow gets the agent too, once its loader and its C library have had time to start.
void Recording::followWithStacks() {
    if (launching() || !(m_options.stacks || m_stacks))
        return;
    const TreeStatus tree = m_sampler.status();
    if (tree.generation != m_generationWithStacks && (m_generationWithStacks < 0 || tree.rootAge > 500ms))
        attachStacks();
}

void Recording::attachStacks() {
    m_generationWithStacks = m_sampler.status().generation;
    stacks().attachToAll(m_waiting);
}

void Recording::loop() {
    if (m_draft)
        m_draft->publish();
    m_journal.startCommitting();
    if (m_options.policy)
        m_guard.emplace(m_options.policy, m_options.interval, m_options.grace, launching());
    m_clock.start();
    m_runtimes->start();
    for (Time due{}; !m_endReason;) {
        Time now = m_clock.now();
        if (now >= due) {
            now = due == Time::zero() ? due : now;
            m_sampler.tick(now);
            followWithStacks();
            if (m_guard)
                m_guard->read(now, m_sampler.status());
            m_options.onTick(now, m_sampler.status());
            // Ticks keep to a fixed grid, so that lateness does not add up.
            due = (now / m_options.interval + 1) * m_options.interval;
            if (m_options.duration)
                due = std::min(due, std::max(*m_options.duration, now + 1us));
        } else {
            now = std::min(now, due - 1us);
        }
        if (m_output)
            m_output->copyTo(m_journal, now);
        for (LogFollower& log : m_logs)
            log.copyTo(m_journal, now);
        checkForEnd(now);
        if (const auto signal = m_context.wait(m_endReason ? 0us : std::min(m_clock.until(due), kLongestSleep)))
            handle(*signal);
    }
}

void Recording::start() {
    if (launching())
        m_witness.emplace();
    try {
        m_reports.emplace(m_journal, m_sampler, m_spans, m_clock, m_options.interval);
    } catch (const Error& error) {
        m_journal.addNotSeen({}, fmt::format("Marks and reported sizes cannot reach this recording: {}", error.what()));
    }
    m_limits.emplace(m_journal, m_sampler, m_clock, m_options.cgroup, m_options.tell);
    SourceOptions sources = m_options.sources;
    sources.masking = m_options.masking;
    m_stackWriter.emplace(m_journal, sources);
    m_runtimes.emplace(m_journal, m_sampler, *m_stackWriter, m_clock, m_options.objects);
    for (const std::string& glob : m_options.sources.own)
        m_journal.add({.kind = event::kOwnCode, .text = glob});
    m_journal.add({.kind = event::kRecipe,
                   .text = Recipe{m_draft ? identityOf(m_draft->path()) : "", m_proc.link(getpid(), "cwd"),
                                  measuringOptions(m_options)}
                               .text()});
    launching() ? startTarget() : attach();
}

void Recording::finish() {
    m_runtimes.reset();
    m_reports.reset();
    m_stacks.reset();
    m_spans.endAll(
        [this](int pid, Time since) { return m_sampler.identify(pid, since).end.value_or(m_sampler.duration()); });
    m_stackWriter.reset();
    reapChildren();
    m_sampler.finish();
    m_limits.reset();
    if (m_output)
        m_output->finish(m_journal, m_sampler.duration(), m_childrenLeft);
    for (LogFollower& log : m_logs)
        log.finish(m_journal, m_sampler.duration());
}

RecordingResult Recording::run() {
    start();
    // From here on there may be a target, which no trouble of ours must leave without its parent.
    for (const auto step : {&Recording::loop, &Recording::finish}) {
        try {
            (this->*step)();
        } catch (const std::exception&) {
            m_journal.failWithCurrentException();
        }
    }
    m_result.path = m_journal.finish(m_endReason.value_or("the recorder failed"));
    if (m_result.targetStatus == 128 + SIGSYS && m_options.stacks)
        m_options.tell("the command died of SIGSYS, which means that its seccomp filter refused a system call. "
                       "Recording stacks may be the cause: try --no-stacks.");
    m_result.failure = m_journal.failure();
    if (m_result.failure)
        m_options.tell(*m_result.failure + " The recording has stopped; the target is not affected.");
    else if (m_output && !m_childrenLeft)
        m_output->removeIfCopied();
    // Whoever started us still expects the target's status, and signals must still reach it.
    while (m_child != 0 && !m_output)
        if (const auto signal = m_context.wait(1h))
            handle(*signal);
    return m_result;
}

} // namespace

RecordingResult record(const RecordingOptions& options, const RecorderContext& context) {
    if (options.served)
        return Recording(options, context, nullptr).run();
    Draft draft = draftOutput(options.path, options.overwrite, Draft::kPrivate);
    return Recording(options, context, &draft).run();
}

} // namespace tidemark
