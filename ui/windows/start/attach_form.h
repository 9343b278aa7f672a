// Finds a running process to attach to. It says beforehand what cannot be recorded for the chosen one.
#pragma once

#include "ui/windows/start/record_choices.h"
#include "ui/windows/start/service_list.h"

#include <QLabel>
#include <QLineEdit>

namespace tidemark {

class AttachForm : public QWidget {
    Q_OBJECT

public:
    AttachForm();

    /// The machine to record on. Empty for this one.
    QString host() const { return m_host->text().trimmed(); }

Q_SIGNALS:
    void requested(const tidemark::RecordRequest& request);
    void hostChanged();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showServices();
    void examineChosen();
    void attach(bool asAdministrator);
    int chosenPid() const;

    QLineEdit* m_search = new QLineEdit;
    QLineEdit* m_host = new QLineEdit;
    ServiceList* m_list = new ServiceList;
    QPushButton* m_all;
    RecordChoices* m_choices = new RecordChoices(false);
    QCheckBox* m_follow = new QCheckBox("Follow restarts");
    QLabel* m_limits;
    QPushButton* m_elevate = new QPushButton("Attach as administrator…");
    ServiceWatch m_watch;
    LatestJob m_examineJob;
};

} // namespace tidemark
