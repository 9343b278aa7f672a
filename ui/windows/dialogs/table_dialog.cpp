#include "ui/windows/dialogs/table_dialog.h"

#include "model/analysis/diagnosis/report.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "model/formats/export/report_text.h"
#include "model/formats/open_run.h"
#include "ui/panels/labels.h"
#include "ui/state/latest_job.h"
#include "ui/state/qt_text.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tidemark {

namespace {

/// Its first entry leaves the matter to the table.
QComboBox* addQuestion(QFormLayout& form, const QString& label, const char* name,
                       const QList<std::pair<QString, QVariant>>& answers) {
    auto* choice = new QComboBox;
    choice->setObjectName(name);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    choice->addItem("As the table says");
    for (const auto& [text, value] : answers)
        choice->addItem(text, value);
    form.addRow(label, choice);
    return choice;
}

/// Adds the questions, and returns what reads their answers.
std::function<ImportOptions()> addQuestions(QFormLayout& form, const Ambiguity& doubt) {
    QList<std::pair<QString, QVariant>> columns;
    for (const std::string& name : doubt.columns)
        columns.append({qs(printable(name)), QString::number(columns.size() + 1)});
    QComboBox* memory = addQuestion(form, "&Memory in use", "column", columns);
    QComboBox* unit = addQuestion(form, "&Sizes are in", "unit",
                                  {{"Bytes", 1},
                                   {"KiB", qlonglong(kKiB)},
                                   {"MiB", qlonglong(kMiB)},
                                   {"GiB", qlonglong(kGiB)},
                                   {"MB (1,000,000)", 1'000'000},
                                   {"GB (1,000,000,000)", 1'000'000'000}});
    QComboBox* mark = addQuestion(form, "Decimal mar&k", "decimal", {{"Point", false}, {"Comma", true}});
    QComboBox* time = addQuestion(form, "&Times", "timeColumn", columns);
    QComboBox* order =
        addQuestion(form, "&Dates are", "dateOrder", {{"Day first (31/12)", 1}, {"Month first (12/31)", 2}});
    auto* every = new QDoubleSpinBox;
    every->setObjectName("every");
    every->setRange(0, 1e6);
    every->setSuffix(" s");
    every->setSpecialValueText("As the table says");
    form.addRow("A reading &every", every);
    return [=] {
        ImportOptions options{.sizeUnit = unit->currentData().toLongLong(),
                              .dateOrder = DateOrder(order->currentData().toInt()),
                              .timeColumn = time->currentData().toString().toStdString()};
        if (memory->currentIndex() > 0)
            options.columns = {memory->currentData().toString().toStdString()};
        if (mark->currentIndex() > 0)
            options.decimalComma = mark->currentData().toBool();
        if (every->value() > 0)
            options.every = fromSeconds(every->value());
        return options;
    };
}

} // namespace

void askAboutTable(QWidget* parent, const QString& path, const Ambiguity& doubt,
                   const std::function<void(const ImportOptions&)>& answered) {
    auto* dialog = new QDialog(parent);
    auto* job = new LatestJob(dialog);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("How should this table be read?");
    dialog->resize(680, 520);
    auto* lines = new QPlainTextEdit(qs(doubt.firstLines));
    lines->setReadOnly(true);
    lines->setAccessibleName("The file's first lines");
    lines->setLineWrapMode(QPlainTextEdit::NoWrap);
    lines->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    QLabel* preview = plainLabel();
    preview->setObjectName("preview");
    preview->setWordWrap(true);
    preview->setAlignment(Qt::AlignTop);
    preview->setFixedHeight(4 * preview->fontMetrics().lineSpacing());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    QPushButton* open = buttons->button(QDialogButtonBox::Open);
    open->setObjectName("openTable");
    auto* form = new QFormLayout(dialog);
    form->addRow(lines);
    const auto chosen = addQuestions(*form, doubt);
    form->addRow("That gives", preview);
    form->addRow(buttons);

    const auto refresh = [=] {
        open->setEnabled(false);
        job->request([=, options = chosen()](const std::stop_token& stop) mutable {
            options.progress = [&](double) {
                if (stop.stop_requested())
                    throw Error("cancelled");
            };
            const Run run = openRun(pathOf(path), options);
            return [preview, open, text = qs(describeRun(run) + " · " + describePeak(run, outline(run)))] {
                preview->setText(text);
                open->setEnabled(true);
            };
        });
    };
    QObject::connect(dialog->findChild<QDoubleSpinBox*>(), &QDoubleSpinBox::valueChanged, dialog, refresh);
    for (const QComboBox* choice : dialog->findChildren<QComboBox*>())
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
