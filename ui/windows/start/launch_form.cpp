#include "ui/windows/start/launch_form.h"

#include "model/core/error.h"
#include "model/core/masking.h"
#include "model/core/text.h"
#include "ui/panels/icons.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QBoxLayout>
#include <QFileDialog>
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
    m_problem->hide();
    m_command->setFont(codeFont(font()));
    m_command->setAccessibleName("Command");
    m_environment->setAccessibleName("Environment");
    m_environment->setToolTip("Variables to add to its environment");
    m_folder->addAction(iconNamed("folder"), QLineEdit::LeadingPosition);
    for (QLineEdit* field : {m_command, m_folder})
        field->setFixedHeight(fontMetrics().height() * 2 + 2);
    QPushButton* browse = linkButton("browse", "Change…");
    auto* launch = new QPushButton(iconNamed("play", &Theme::text), "Launch");
    launch->setObjectName("launch");
    auto* options = new QWidget;
    auto* more = new QVBoxLayout(options);
    more->setContentsMargins({});
    more->addWidget(m_environment);
    more->addWidget(m_choices);

    auto* folder = new QHBoxLayout;
    folder->addWidget(m_folder);
    folder->addWidget(browse);
    auto* actions = new QHBoxLayout;
    actions->addWidget(makeOptionsToggle("launchOptions", options));
    actions->addStretch();
    actions->addWidget(launch);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 8);
    column->setSpacing(8);
    column->addWidget(headingLabel("Launch a command"));
    column->addWidget(m_command);
    column->addLayout(folder);
    column->addLayout(actions);
    column->addWidget(options);
    column->addWidget(m_problem);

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
    m_problem->hide();
    // The environment is not remembered, as it often holds secrets.
    QSettings settings;
    settings.setValue("launch/command", qs(Masker().masked(m_command->text().toStdString(), Masker::Text::Command)));
    settings.setValue("launch/folder", m_folder->text());
    Q_EMIT requested(wanted);
} catch (const Error& error) {
    m_problem->setText(asSentence(qs(error.what())));
    m_problem->show();
}

} // namespace tidemark
