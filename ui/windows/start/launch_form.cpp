#include "ui/windows/start/launch_form.h"

#include "model/core/error.h"
#include "model/core/masking.h"
#include "model/core/text.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QFileDialog>
#include <QFormLayout>
#include <QPushButton>
#include <QSettings>

namespace tidemark {

LaunchForm::LaunchForm() : m_problem(plainLabel({}, "alarm")) {
    const QSettings settings;
    m_command->setObjectName("command");
    m_command->setPlaceholderText("python3 server.py --port 8000");
    m_command->setToolTip("Quotes work as in a shell. For pipes and variables, use sh -c '…'.");
    m_command->setText(settings.value("launch/command").toString());
    setFocusProxy(m_command);
    m_folder->setObjectName("folder");
    m_folder->setAccessibleName("Folder");
    m_folder->setText(settings.value("launch/folder", QDir::currentPath()).toString());
    m_environment->setObjectName("environment");
    m_environment->setPlaceholderText("NAME=value OTHER='two words'");
    m_problem->setWordWrap(true);
    auto* browse = new QPushButton("Browse…");
    auto* launch = new QPushButton("Launch");
    launch->setObjectName("launch");
    launch->setProperty("primary", true);

    auto* folder = new QHBoxLayout;
    folder->addWidget(m_folder);
    folder->addWidget(browse);
    auto* actions = new QHBoxLayout;
    actions->addWidget(m_problem, 1);
    actions->addWidget(launch);
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    form->addRow(headingLabel("Launch a command"));
    form->addRow("&Command", m_command);
    form->addRow("Folder", folder);
    form->addRow("&Environment", m_environment);
    form->addRow(m_choices);
    form->addRow(actions);

    connect(browse, &QPushButton::clicked, this, [this] {
        if (const QString chosen = QFileDialog::getExistingDirectory(this, "Folder to run in", m_folder->text());
            !chosen.isEmpty())
            m_folder->setText(chosen);
    });
    connect(launch, &QPushButton::clicked, this, &LaunchForm::submit);
    for (QLineEdit* field : {m_command, m_folder, m_environment})
        connect(field, &QLineEdit::returnPressed, this, &LaunchForm::submit);
}

RecordRequest LaunchForm::request() const {
    RecordRequest result{.command = splitShellWords(m_command->text().toStdString()),
                         .folder = pathOf(m_folder->text())};
    if (result.command.empty())
        throw Error("type the command to launch");
    for (const std::string& setting : splitShellWords(m_environment->text().toStdString())) {
        const std::size_t equals = setting.find('=');
        if (equals == 0 || equals == std::string::npos)
            throw Error(quote(setting) + " is not of the form NAME=value");
        result.environment[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
    result.name = baseName(result.command.front());
    m_choices->fill(result);
    return result;
}

void LaunchForm::submit() try {
    const RecordRequest wanted = request();
    m_problem->clear();
    // The environment is not remembered, as it often holds secrets.
    QSettings settings;
    settings.setValue("launch/command", qs(Masker().masked(m_command->text().toStdString(), Masker::Text::Command)));
    settings.setValue("launch/folder", m_folder->text());
    Q_EMIT requested(wanted);
} catch (const Error& error) {
    m_problem->setText(asSentence(qs(error.what())));
}

} // namespace tidemark
