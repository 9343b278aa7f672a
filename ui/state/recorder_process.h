// The `tidemark` recorder that the window started. It runs on by itself if the window goes away.
#pragma once

#include "model/core/units.h"
#include "model/system/descriptor.h"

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
    bool pythonObjects = false;

    /// The command line that records this into `path`.
    std::vector<std::string> recorderArguments(const std::string& path) const;
};

/// Where recordings started from the window are kept.
QString recordingsFolder();

class RecorderProcess : public QObject {
    Q_OBJECT

public:
    /// Throws if it cannot be started.
    explicit RecorderProcess(const RecordRequest& request, QObject* parent = nullptr);

    const QString& path() const { return m_path; }

Q_SIGNALS:
    /// `problem` is what the recorder said if it failed, and empty otherwise.
    void ended(const QString& problem);

private:
    void check();

    QString m_path;
    Descriptor m_messages;
    int m_pid = 0;
    QTimer m_poll;
};

} // namespace tidemark
