// Watches this machine's services for a minute, to tell which of them are growing now.
#pragma once

#include "model/system/services.h"
#include "ui/state/latest_job.h"

#include <QTimer>

namespace tidemark {

struct WatchedService {
    int pid = 0;
    QString name;
    QString command; ///< Its telling part.
    QString fullCommand;
    QString user;
    QString runtime{};
    QString unit{};
    int processes = 1;
    Bytes size = 0;
    std::vector<Bytes> history{}; ///< Oldest first.
    std::optional<double> rate{}; ///< 0 if it is steady, and none while that is open.
    bool isMember = false;        ///< One process of a service that is listed too.
};

class ServiceWatch : public QObject {
    Q_OBJECT

public:
    ServiceWatch();

    void start();
    void stop() { m_timer.stop(); }
    /// Those that grow first, the fastest first, and then the largest.
    const std::vector<WatchedService>& services() const { return m_services; }

Q_SIGNALS:
    void updated();

private:
    class Scanner;

    void scan();

    std::vector<WatchedService> m_services;
    std::shared_ptr<Scanner> m_scanner;
    QTimer m_timer;
    LatestJob m_job;
};

} // namespace tidemark
