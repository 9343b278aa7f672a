#include "ui/state/recorder_process.h"

#include "model/core/error.h"
#include "model/core/masking.h"
#include "model/core/recipe.h"
#include "model/core/text.h"
#include "model/store/run_file.h"
#include "model/system/launch.h"
#include "model/system/process_handle.h"
#include "model/system/process_list.h"
#include "ui/state/qt_text.h"

#include <QDir>
#include <QStandardPaths>
#include <csignal>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>

namespace tidemark {
namespace {

/// What went wrong with a recorder that has ended with `status`, if anything did.
QString problemOf(const StartedRecorder& recorder, int status) {
    if (WIFSIGNALED(status))
        return "The recorder was killed by " + qs(signalName(WTERMSIG(status))) + ". What it had written is kept.";
    const QStringList lines = qs(validUtf8(recorder.messages.read(1 << 16))).split('\n', Qt::SkipEmptyParts);
    // Advice that the recorder gave along the way is in the run too; only its last word can be a failure.
    if (QFile::exists(recorder.path) && !lines.join(' ').contains("The recording has stopped"))
        return {};
    if (lines.isEmpty())
        return "The recorder did not start.";
    const int lastWords = lines.last().contains("Its own message") ? 2 : 1;
    return asSentence(lines.mid(lines.size() - lastWords).join('\n').remove("tidemark: "));
}

} // namespace

std::vector<std::string> RecordRequest::measuringOptions() const {
    if (!options.empty())
        return options;
    std::vector<std::string> words{fmt::format("--interval={}us", interval.count())};
    if (!pss)
        words.emplace_back("--no-pss");
    if (stacks || !command.empty())
        words.emplace_back(stacks ? "--stacks" : "--no-stacks");
    if (!objects)
        words.emplace_back("--no-objects");
    return words;
}

void RecordRequest::addStacks() {
    options = measuringOptions();
    std::erase(options, "--no-stacks");
    if (std::ranges::none_of(options, [](const std::string& word) { return word.starts_with("--stacks"); }))
        options.emplace_back("--stacks");
}

void RecordRequest::addObjects() {
    options = measuringOptions();
    std::erase_if(options, [](const std::string& word) { return word == "--read-only" || word == "--no-objects"; });
    if (std::ranges::none_of(options, [](const std::string& word) { return word.starts_with("--objects"); }))
        options.emplace_back("--objects");
}

std::optional<ProcStat> runningCopyOf(const Run& run) {
    const Process& first = run.processes.at(0);
    if (first.command.empty()) // It ended before that could be read.
        return {};
    std::optional<ProcStat> copy;
    for (const RunningProcess& process : runningProcesses(Proc()))
        if (isMaskedAs(process.command, first.command) && (!copy || process.stat.pid == first.pid))
            copy = process.stat;
    return copy;
}

void endProgram(const ProcStat& program) {
    constexpr int kLooks = 200;
    const Proc proc;
    const auto handle = ProcessHandle::open(proc, program);
    if (!handle)
        return;
    handle->signal(SIGTERM);
    for (int look = 0; look < kLooks; ++look) {
        if (const auto stat = handle->stat(); !stat || stat->hasExited())
            return;
        std::this_thread::sleep_for(50ms);
    }
    throw Error(fmt::format("PID {} did not end within 10 s of SIGTERM", program.pid), "Nothing new was started.");
}

RecordRequest requestToRepeat(const Run& run, bool recordedHere) {
    const Recipe recipe = Recipe::of(run);
    RecordRequest request{.name = run.processes.empty() ? "run" : run.processes.front().name,
                          .folder = run.info.source == "run" ? recipe.folder : "",
                          .interval = std::clamp<Time>(run.info.interval, 10ms, 10s),
                          .stacks = run.info.stackInterval.has_value()};
    if (run.info.source == "run")
        request.command = splitShellWords(run.info.command);
    if (recordedHere)
        request.options = recipe.options;
    return request;
}

int successorOf(const Run& run) {
    const std::string& command = run.processes.at(0).command;
    std::vector<RunningProcess> running = runningProcesses(Proc());
    std::erase_if(running, [&](const RunningProcess& process) { return !isMaskedAs(process.command, command); });
    if (running.empty())
        throw Error("nothing is running " + quote(shortened(command, 200)), "Start it, and try again.");
    if (std::ranges::count(running, running.front().command, &RunningProcess::command) != std::ssize(running))
        throw Error("several programs are running " + quote(shortened(command, 200)) + ", with different secrets",
                    "Choose one on the start page.");
    return std::ranges::min(
               running, {},
               [](const RunningProcess& process) { return std::pair(process.stat.startTicks, process.stat.pid); })
        .stat.pid;
}

std::vector<std::string> RecordRequest::recorderArguments(const std::string& path) const {
    const bool attaches = pid || !pattern.empty();
    std::vector<std::string> arguments{besideThisProgram("tidemark"), attaches ? "attach" : "run", "--quiet", "-o",
                                       path};
    if (asAdministrator)
        arguments.insert(arguments.begin(), "pkexec");
    if (!host.empty())
        arguments.push_back("--host=" + host);
    const std::vector<std::string> chosen = measuringOptions();
    arguments.insert(arguments.end(), chosen.begin(), chosen.end());
    if (follow)
        arguments.emplace_back("--follow");
    if (attaches) {
        arguments.push_back(pid ? std::to_string(pid) : "--name=" + pattern);
    } else {
        arguments.insert(arguments.end(), {"--capture-output", "--"});
        arguments.insert(arguments.end(), command.begin(), command.end());
    }
    return arguments;
}

QString recordingsFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/tidemark/runs";
}

StartedRecorder startRecorder(const RecordRequest& request) {
    if (!request.folder.empty() && !QFileInfo(QFile::decodeName(request.folder.c_str())).isDir())
        throw Error("there is no folder " + quote(request.folder));
    if (!QDir().mkpath(recordingsFolder()))
        throw Error("cannot create the folder " + quote(pathOf(recordingsFolder())),
                    "Check its permissions and the free space.");
    const std::string path = freshRunPath(pathOf(recordingsFolder()), request.name);
    StartedRecorder recorder{QFile::decodeName(path.c_str()),
                             Descriptor(memfd_create("tidemark-messages", MFD_CLOEXEC))};
    recorder.pid =
        launchInBackground({request.recorderArguments(path), request.environment, &recorder.messages}, request.folder);
    return recorder;
}

RecorderProcess::RecorderProcess(StartedRecorder recorder, QObject* parent)
    : QObject(parent), m_recorder(std::move(recorder)) {
    connect(&m_poll, &QTimer::timeout, this, &RecorderProcess::check);
    m_poll.start(100);
}

void RecorderProcess::check() {
    int status = 0;
    if (waitpid(m_recorder.pid, &status, WNOHANG) == 0)
        return;
    m_poll.stop();
    m_job.request([this, status](const std::stop_token&) {
        return [this, problem = problemOf(m_recorder, status)] { Q_EMIT ended(problem); };
    });
}

} // namespace tidemark
