// The user's runs, each with its name, its curve and its verdict.
#pragma once

#include "ui/state/run_library.h"

#include <QListWidget>

namespace tidemark {

class RunList : public QListWidget {
    Q_OBJECT

public:
    explicit RunList(RunLibrary& library);

    void search(const QString& text);
    /// Selects those that the window is showing.
    void markOpen(const QStringList& paths);
    QStringList selectedPaths() const;
    /// Null unless a run is current.
    const ListedRun* currentRun() const;

Q_SIGNALS:
    /// One run to look at, or several to compare.
    void chosen(const QStringList& paths);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    RunLibrary& m_library;
    QList<ListedRun> m_shown;
    QStringList m_open;
    QString m_search;
};

} // namespace tidemark
