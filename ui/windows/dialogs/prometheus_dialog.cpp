#include "ui/windows/dialogs/prometheus_dialog.h"

#include "model/formats/prometheus/prometheus_import.h"
#include "model/store/run_file.h"
#include "ui/panels/labels.h"
#include "ui/state/latest_job.h"
#include "ui/state/qt_text.h"
#include "ui/state/recorder_process.h"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QSettings>
#include <QUrl>

namespace tidemark {

void askPrometheus(QWidget* parent, const std::function<void(const QString&)>& imported) {
    auto* dialog = new QDialog(parent);
    auto* job = new LatestJob(dialog); // Closing the dialog cancels it.
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Import from Prometheus");
    dialog->setMinimumWidth(620);
    auto* form = new QFormLayout(dialog);
    const auto addField = [&](const QString& label, const char* name, const QString& example,
                              const QString& usual = {}) {
        auto* field = new QLineEdit(QSettings().value(QString("prometheus/") + name, usual).toString());
        field->setObjectName(name);
        field->setPlaceholderText(example);
        form->addRow(label, field);
        return field;
    };
    const std::array fields{addField("&Server", "url", "https://prometheus.example.org"),
                            addField("&Query", "query", R"(process_resident_memory_bytes{job="api"})"),
                            addField("&From", "from", "now-24h, or 2026-09-14 10:00", "now-24h"),
                            addField("&To", "to", "now", "now"),
                            addField("To&ken file", "tokenFile", QString("None, or the token in $") + kTokenVariable)};
    auto* header = new QLineEdit; // It may be a credential, and so is not remembered.
    header->setObjectName("header");
    header->setPlaceholderText("None, or such as X-Scope-OrgID: tenant");
    form->addRow("&Header", header);
    auto* groups = new QCheckBox("The series are &groups of one total, not processes");
    auto* progress = new QProgressBar;
    QLabel* problem = plainLabel({}, "alarm");
    problem->setObjectName("problem");
    problem->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* start = buttons->addButton("&Import", QDialogButtonBox::AcceptRole);
    start->setObjectName("import");
    start->setProperty("primary", true);
    for (QWidget* part : std::initializer_list<QWidget*>{groups, progress, problem, buttons})
        form->addRow(part);
    progress->hide();

    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(job, &LatestJob::failed, dialog, [=](const QString& message) {
        problem->setText(message);
        progress->hide();
        start->setEnabled(true);
    });
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=] {
        std::array<std::string, 5> texts;
        for (std::size_t i = 0; i < fields.size(); ++i) {
            const QString text = fields[i]->text().trimmed();
            texts[i] = text.toStdString();
            QSettings().setValue("prometheus/" + fields[i]->objectName(),
                                 i == 0 ? QUrl(text).toString(QUrl::RemoveUserInfo | QUrl::RemoveQuery) : text);
        }
        problem->clear();
        progress->show();
        start->setEnabled(false);
        const QString typed = header->text().trimmed();
        const auto headers = typed.isEmpty() ? std::vector<std::string>() : std::vector{typed.toStdString()};
        job->request([=, asGroups = groups->isChecked()](const std::stop_token& stop) {
            const auto report = [&](double share) {
                if (stop.stop_requested())
                    throw Error("cancelled");
                QMetaObject::invokeMethod(
                    progress, [=] { progress->setValue(int(100 * share)); }, Qt::QueuedConnection);
            };
            const Run run = importPrometheus({texts[0], texts[1], texts[2], texts[3], texts[4], asGroups, headers},
                                             {.progress = report});
            QDir().mkpath(recordingsFolder());
            const std::string path = freshRunPath(pathOf(recordingsFolder()), "prometheus");
            saveRun(path, run, Overwrite::No);
            return [=] {
                dialog->accept();
                imported(QFile::decodeName(path.c_str()));
            };
        });
    });
    dialog->open();
}

} // namespace tidemark
