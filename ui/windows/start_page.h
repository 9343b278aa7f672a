// What the window shows before a run is open: attach, launch, recent runs and examples.
#pragma once

#include "ui/windows/attach_form.h"
#include "ui/windows/launch_form.h"

namespace tidemark {

class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    void focusAttach() { m_attach->setFocus(); }
    void focusLaunch() { m_launch->setFocus(); }
    /// Puts a run at the top of the recent ones.
    void remember(const QString& path, const QString& command);
    void forget(const QString& path);

Q_SIGNALS:
    void recordRequested(const tidemark::RecordRequest& request);
    void openRequested(const QString& path);

private:
    void showRecent();
    void openExample(const QString& name);

    QLineEdit* m_host = new QLineEdit;
    AttachForm* m_attach = new AttachForm;
    LaunchForm* m_launch = new LaunchForm;
    KeyedTree* m_recent = new KeyedTree("Recent runs", {"*File"});
    LatestJob m_job;
};

} // namespace tidemark
