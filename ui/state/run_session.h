// One open run: loads it in the background, follows it while it is recorded, and hands out snapshots.
#pragma once

#include "model/formats/import/import.h"
#include "ui/state/errands.h"
#include "ui/state/view_state.h"

#include <QTimer>

namespace tidemark {

/// Immutable, so panels and background jobs can share it.
struct Snapshot {
    std::shared_ptr<const Run> run;
    std::shared_ptr<const Report> report;
    std::shared_ptr<const Scene> scene;
    std::shared_ptr<const std::vector<Group>> groups;
    SceneOptions options;
    bool analysed = false; ///< False for the first, quick picture of a long run.
    bool isRunFile = false;
    Bytes fileSize = 0;
    bool recordedHere = false;     ///< Into this very file, so its command is one that the user has run.
    std::optional<TimeRange> zoom; ///< When it was made. That range of a large run was read closely.

    explicit operator bool() const { return bool(run); }
};

class RunSession : public QObject {
    Q_OBJECT

public:
    /// With `awaited`, a recorder is about to create the file, so it is no error that it cannot be read yet.
    RunSession(QString path, bool awaited, ImportOptions import = {}, bool followsVerdict = false);
    ~RunSession() override;

    const QString& path() const { return m_path; }
    const Snapshot& snapshot() const { return m_snapshot; }
    ViewState& view() { return m_view; }
    bool live() const { return m_snapshot && m_snapshot.run->info.live; }

    /// Applies a change to the run file off the GUI thread, then reads the file again and calls `then`.
    void change(std::function<void(const std::string& path)> edit, std::function<void()> then = {});
    /// Shows these logs beside the run, in the place of any that were laid before. The file does not get them.
    void layLogs(const QStringList& paths);

Q_SIGNALS:
    void updated();
    void progressed(int percent);
    void failed(const QString& message);
    /// The file is a table that cannot be read without an answer.
    void doubted(const tidemark::Ambiguity& doubt);

private:
    class Loader;

    void reload();
    void accept(const Snapshot& snapshot, Time cost);

    QString m_path;
    ViewState m_view;
    Snapshot m_snapshot;
    QTimer m_poll;
    std::shared_ptr<Loader> m_loader;
    Errands m_changes;
    LatestJob m_job; ///< Last, so that it stops before what it uses goes away.
};

} // namespace tidemark
