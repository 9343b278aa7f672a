// The runs that the user has: those recorded from the window, and other files that were opened in it.
#pragma once

#include "model/analysis/wording/banner.h"
#include "ui/state/run_session.h"

#include <QDateTime>
#include <QMap>

namespace tidemark {

struct ListedRun {
    QString path;
    QString name;
    QString command{};
    QString brief{}; ///< Empty until it has been read.
    Banner::Sign sign{};
    QList<float> sparkline{}; ///< From 0 to 1.
    QDateTime when{};
    bool live = false;
    QString version{}; ///< Of the file when it was read.

    bool operator==(const ListedRun&) const = default;
};

class RunLibrary : public QObject {
    Q_OBJECT

public:
    RunLibrary();

    /// Those being recorded first, then the newest.
    const QList<ListedRun>& runs() const { return m_runs; }

    /// Adds a run that is open, or brings it up to date.
    void note(const Snapshot& snapshot, const QString& path);
    void refresh();

Q_SIGNALS:
    void changed();

private:
    class Scanner;

    QList<ListedRun> m_runs;
    QMap<QString, Snapshot> m_noted;
    std::shared_ptr<Scanner> m_scanner;
    QTimer m_poll;
    LatestJob m_job;
};

} // namespace tidemark
