#include "ui/state/recorder_process.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/store/run_file.h"
#include "model/system/launch.h"
#include "ui/state/qt_text.h"

#include <QDir>
#include <QStandardPaths>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>

namespace tidemark {

std::vector<std::string> RecordRequest::recorderArguments(const std::string& path) const {
    const bool attaches = pid || !pattern.empty();
    std::vector<std::string> arguments{
        besideThisProgram("tidemark"),        attaches ? "attach" : "run", "--quiet", "-o", path, "--interval",
        fmt::format("{}us", interval.count())};
    if (asAdministrator)
        arguments.insert(arguments.begin(), "pkexec");
    if (!pss)
        arguments.emplace_back("--no-pss");
    if (!host.empty())
        arguments.push_back("--host=" + host);
    if (stacks || !attaches)
        arguments.emplace_back(stacks ? "--stacks" : "--no-stacks");
    if (pythonObjects)
        arguments.emplace_back("--python-objects");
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

RecorderProcess::RecorderProcess(const RecordRequest& request, QObject* parent)
    : QObject(parent), m_messages(memfd_create("tidemark-messages", MFD_CLOEXEC)) {
    if (!QDir().mkpath(recordingsFolder()))
        throw Error("cannot create the folder " + quote(pathOf(recordingsFolder())),
                    "Check its permissions and the free space.");
    const std::string path = freshRunPath(pathOf(recordingsFolder()), request.name);
    m_path = QFile::decodeName(path.c_str());
    m_pid = launchInBackground({request.recorderArguments(path), request.environment, &m_messages}, request.folder);
    connect(&m_poll, &QTimer::timeout, this, &RecorderProcess::check);
    m_poll.start(100);
}

void RecorderProcess::check() {
    int status = 0;
    if (waitpid(m_pid, &status, WNOHANG) == 0)
        return;
    m_poll.stop();
    QStringList lines = qs(validUtf8(m_messages.read(1 << 16))).split('\n', Qt::SkipEmptyParts);
    // Advice that the recorder gave along the way is in the run too; only its last word can be a failure.
    const bool failed = !QFile::exists(m_path) || lines.join(' ').contains("The recording has stopped");
    QString problem;
    if (WIFSIGNALED(status))
        problem = "The recorder was killed by " + qs(signalName(WTERMSIG(status))) + ". What it had written is kept.";
    else if (failed)
        problem = lines.isEmpty()
                      ? "The recorder did not start."
                      : asSentence(lines.mid(lines.size() - (lines.last().contains("Its own message") ? 2 : 1))
                                       .join('\n')
                                       .remove("tidemark: "));
    Q_EMIT ended(problem);
}

} // namespace tidemark
