// The left side of the window: New recording, and the runs with all that can be done to them.
#pragma once

#include "ui/panels/run_list.h"
#include "ui/state/errands.h"

namespace tidemark {

class Sidebar : public QWidget {
    Q_OBJECT

public:
    Sidebar();

    RunLibrary& library() { return m_library; }
    RunList& list() { return *m_list; }

Q_SIGNALS:
    void newRecordingRequested();
    /// They are about to go to the trash.
    void deleting(const QStringList& paths);
    void renamed(const QString& path);

private:
    void rename();
    void moveToTrash();

    RunLibrary m_library;
    RunList* m_list = new RunList(m_library);
    Errands m_errands;
};

} // namespace tidemark
