// What the window shows before a run is open: attach, launch, open and examples.
#pragma once

#include "ui/state/errands.h"
#include "ui/windows/start/attach_form.h"
#include "ui/windows/start/launch_form.h"

#include <QBoxLayout>
#include <QScrollArea>

namespace tidemark {

class StartPage : public QScrollArea {
    Q_OBJECT

public:
    StartPage();

    void focusAttach() { m_attach->setFocus(); }
    void focusLaunch() { m_launch->setFocus(); }

Q_SIGNALS:
    void recordRequested(const tidemark::RecordRequest& request);
    /// One run to look at, or two to compare.
    void openRequested(const QStringList& paths);
    void fileWanted();
    void prometheusWanted();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* makeAside();
    void request(RecordRequest wanted);

    AttachForm* m_attach = new AttachForm;
    LaunchForm* m_launch = nullptr;
    QWidget* m_aside = nullptr;
    QBoxLayout* m_columns = nullptr;
    Errands m_errands;
};

} // namespace tidemark
