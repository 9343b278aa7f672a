#include "ui/windows/dialogs/secrets_dialog.h"

#include "model/core/masking.h"
#include "model/core/text.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace tidemark {

void askForSecrets(QWidget* parent, const std::vector<std::string>& command,
                   std::function<void(std::vector<std::string>)> then) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Fill in what was masked");
    dialog->setMinimumWidth(560);
    auto* form = new QFormLayout(dialog);
    const std::string line = shellWords(command);
    for (const QString& text : {QString("This command was stored without its secrets. What you type here is not "
                                        "stored either."),
                                qs(shortened(printable(line), 2000))}) {
        QLabel* label = plainLabel(text);
        label->setWordWrap(true);
        form->addRow(label);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* run = buttons->addButton("Run it", QDialogButtonBox::AcceptRole);
    run->setObjectName("runWithSecrets");
    run->setEnabled(false);
    std::map<std::string, QLineEdit*> fields;
    for (const std::string& mask : masksIn(line)) {
        auto* field = fields[mask] = new QLineEdit;
        field->setObjectName(qs(mask));
        field->setEchoMode(QLineEdit::Password);
        form->addRow(qs(mask), field);
    }
    form->addRow(buttons);

    for (const auto& [mask, field] : fields)
        QObject::connect(field, &QLineEdit::textChanged, run, [run, fields] {
            run->setEnabled(
                std::ranges::none_of(fields, [](const auto& each) { return each.second->text().isEmpty(); }));
        });
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, parent, [command, fields, then = std::move(then)] {
        std::vector<std::string> whole = command;
        for (std::string& word : whole)
            word =
                withMasksReplaced(word, [&](const std::string& mask) { return fields.at(mask)->text().toStdString(); });
        then(std::move(whole));
    });
    dialog->open();
}

} // namespace tidemark
