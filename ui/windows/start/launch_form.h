// The start page's form for launching a command under the recorder.
#pragma once

#include "ui/windows/start/record_choices.h"

#include <QLabel>
#include <QLineEdit>

namespace tidemark {

class LaunchForm : public QWidget {
    Q_OBJECT

public:
    LaunchForm();

    /// A remote command runs in the login folder.
    void setRemote(bool remote) { m_folder->setDisabled(remote); }

Q_SIGNALS:
    void requested(const tidemark::RecordRequest& request);

private:
    /// Throws if a field cannot be understood.
    RecordRequest request() const;
    void submit();

    QLineEdit* m_command = new QLineEdit;
    QLineEdit* m_folder = new QLineEdit;
    QLineEdit* m_environment = new QLineEdit;
    RecordChoices* m_choices = new RecordChoices(true);
    QLabel* m_problem;
};

} // namespace tidemark
