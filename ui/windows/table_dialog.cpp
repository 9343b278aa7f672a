#include "ui/windows/table_dialog.h"

#include "model/analysis/report.h"
#include "model/formats/open_run.h"
#include "model/formats/report_text.h"
#include "ui/panels/labels.h"
#include "ui/state/latest_job.h"
#include "ui/state/qt_text.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tidemark {

void askAboutTable(QWidget* parent, const QString& path, const Ambiguity& doubt,
                   const std::function<void(const ImportOptions&)>& answered) {
    auto* dialog = new QDialog(parent);
    auto* job = new LatestJob(dialog);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("How should this table be read?");
    dialog->resize(620, 380);
    auto* lines = new QPlainTextEdit(qs(doubt.firstLines));
    lines->setReadOnly(true);
    lines->setAccessibleName("The file's first lines");
    lines->setLineWrapMode(QPlainTextEdit::NoWrap);
    lines->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    auto* unit = new QComboBox;
    unit->setObjectName("unit");
    for (const auto& [name, size] : {std::pair("Bytes", Bytes(1)),
                                     {"KiB", kKiB},
                                     {"MiB", kMiB},
                                     {"GiB", kGiB},
                                     {"MB (1,000,000)", 1'000'000},
                                     {"GB (1,000,000,000)", 1'000'000'000}})
        unit->addItem(name, qlonglong(size));
    auto* order = new QComboBox;
    order->setObjectName("dateOrder");
    order->addItems({"Day first (31/12)", "Month first (12/31)"});
    QLabel* preview = plainLabel();
    preview->setObjectName("preview");
    preview->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Open)->setObjectName("openTable");
    auto* form = new QFormLayout(dialog);
    form->addRow(lines);
    form->addRow("&Sizes are in", unit);
    form->addRow("&Dates are", order);
    form->addRow("That gives", preview);
    form->addRow(buttons);
    form->setRowVisible(unit, doubt.aboutUnit);
    form->setRowVisible(order, doubt.aboutDates);

    const auto chosen = [=, aboutUnit = doubt.aboutUnit, aboutDates = doubt.aboutDates] {
        return ImportOptions{.sizeUnit = aboutUnit ? unit->currentData().toLongLong() : 0,
                             .dateOrder = DateOrder(aboutDates ? order->currentIndex() + 1 : 0)};
    };
    const auto refresh = [=] {
        job->request([=, options = chosen()](const std::stop_token& stop) mutable {
            options.progress = [&](double) {
                if (stop.stop_requested())
                    throw Error("cancelled");
            };
            const Run run = openRun(pathOf(path), options);
            return
                [preview, text = qs(describeRun(run) + " · " + describePeak(outline(run)))] { preview->setText(text); };
        });
    };
    for (QComboBox* choice : {unit, order})
        QObject::connect(choice, &QComboBox::currentIndexChanged, dialog, refresh);
    QObject::connect(job, &LatestJob::failed, preview, &QLabel::setText);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=] {
        dialog->accept();
        answered(chosen());
    });
    refresh();
    dialog->open();
}

} // namespace tidemark
