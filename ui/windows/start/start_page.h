// What the window shows before a run is open: attach, launch and examples.
#pragma once

#include "ui/windows/start/attach_form.h"
#include "ui/windows/start/launch_form.h"

namespace tidemark {

class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    void focusAttach() { m_attach->setFocus(); }
    void focusLaunch() { m_launch->setFocus(); }
    static bool isExample(const QString& path);

Q_SIGNALS:
    void recordRequested(const tidemark::RecordRequest& request);
    void openRequested(const QString& path);

private:
    void openExample(const QString& name);

    QLineEdit* m_host = new QLineEdit;
    AttachForm* m_attach = new AttachForm;
    LaunchForm* m_launch = new LaunchForm;
    LatestJob m_job;
};

} // namespace tidemark
