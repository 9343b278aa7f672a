// The `tidemark` recorder that the window started. It runs on by itself if the window goes away.
#pragma once

#include "model/core/run.h"
#include "model/core/units.h"
#include "model/system/descriptor.h"
#include "model/system/proc.h"
#include "ui/state/latest_job.h"

#include <QObject>
#include <QTimer>
#include <map>

namespace tidemark {

struct RecordRequest {
    int pid = 0; ///< Attach to this process; with 0, launch the command.
    std::string name;
    std::string host;    ///< Empty for this machine.
    std::string pattern; ///< With a host, a name to attach to in place of a PID.
    bool follow = false;
    bool asAdministrator = false;

    std::vector<std::string> command;
    std::string folder;
    std::map<std::string, std::string> environment;

    Time interval = 100ms;
    bool pss = true;
    bool stacks = false;
    bool objects = true; ///< On an attach, only where that takes no more than reading.
    /// In the place of the four choices above, for a run that is repeated.
    std::vector<std::string> options{};

    std::vector<std::string> measuringOptions() const;
    void addStacks();
    /// In every way that a runtime offers.
    void addObjects();

    /// The command line that records this into `path`.
    std::vector<std::string> recorderArguments(const std::string& path) const;
};

/// What would record a run again. For one that was attached to, `pid` is still to be found. Only a run that was
/// `recordedHere` is trusted with its own options.
RecordRequest requestToRepeat(const Run& run, bool recordedHere);

/// A process that runs the command of this run's first one: that very one, if it still runs.
std::optional<ProcStat> runningCopyOf(const Run& run);
/// Sends SIGTERM and waits. Throws if it does not end.
void endProgram(const ProcStat& program);

/// The oldest process that runs what `run` was attached to. Throws if there is none.
int successorOf(const Run& run);

/// Where recordings started from the window are kept.
QString recordingsFolder();

struct StartedRecorder {
    QString path;
    Descriptor messages;
    int pid = 0;
};

/// Throws if it cannot be started. It touches files, so it is not for the GUI thread.
StartedRecorder startRecorder(const RecordRequest& request);

class RecorderProcess : public QObject {
    Q_OBJECT

public:
    RecorderProcess(StartedRecorder recorder, QObject* parent);

Q_SIGNALS:
    /// `problem` is what the recorder said if it failed, and empty otherwise.
    void ended(const QString& problem);

private:
    void check();

    StartedRecorder m_recorder;
    QTimer m_poll;
    LatestJob m_job;
};

} // namespace tidemark
