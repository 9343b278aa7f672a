#include "ui/windows/dialogs/rules_dialog.h"

#include "model/core/error.h"
#include "model/formats/rules_file.h"
#include "model/store/run_file.h"
#include "model/system/output_file.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QPlainTextEdit>
#include <QPointer>
#include <QPushButton>
#include <QVBoxLayout>
#include <filesystem>

namespace tidemark {
namespace {

/// Reads the file off the GUI thread, and hands over its text.
void withKeptRules(RunSession& session, QObject* receiver, const std::function<void(const std::string&)>& use) {
    auto text = std::make_shared<std::string>();
    session.change(
        [text](const std::string&) {
            *text = std::filesystem::exists(usualRulesPath()) ? readRulesText(usualRulesPath()) : "";
        },
        [text, use, alive = QPointer(receiver)] {
            if (alive)
                use(*text);
        });
}

void applyRules(RunSession& session, const GroupRules& rules) {
    session.view().editOptions([&](SceneOptions& options) { options.rules = rules; });
}

} // namespace

void useGroupRules(RunSession& session, bool use) {
    if (!use)
        return applyRules(session, {});
    withKeptRules(session, &session, [&session](const std::string& text) {
        try {
            applyRules(session, parseGroupRules(text));
        } catch (const Error& error) {
            Q_EMIT session.failed(asSentence(qs(error.what())));
        }
    });
}

void editGroupRules(QWidget* parent, RunSession& session) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("My groups");
    dialog->resize(560, 380);
    auto* editor = new QPlainTextEdit;
    editor->setObjectName("rules");
    editor->setAccessibleName("Group rules");
    editor->setTabChangesFocus(true);
    editor->setPlaceholderText("caches = Cache::\nparser = parse*.cpp\nlibraries = .so");
    QLabel* problem = plainLabel({}, "alarm");
    problem->setObjectName("problem");
    problem->setWordWrap(true);
    QLabel* help = plainLabel("One rule to a line: group = pattern. The first pattern that is found in the name of a "
                              "site or a mapping decides; "
                              "* and ? are wildcards. The rules apply to every run, and are kept in " +
                                  qs(usualRulesPath()) + ".",
                              "muted");
    help->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Save)->setObjectName("save");
    auto* column = new QVBoxLayout(dialog);
    for (QWidget* part : std::initializer_list<QWidget*>{help, editor, problem, buttons})
        column->addWidget(part);

    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &session, [=, &session] {
        try {
            const std::string text = editor->toPlainText().toStdString();
            const auto save = [text](const std::string&) {
                std::filesystem::create_directories(std::filesystem::path(usualRulesPath()).parent_path());
                writeOutput(usualRulesPath(), text, Overwrite::Yes);
            };
            session.change(save, [&session, rules = parseGroupRules(text), open = QPointer(dialog)] {
                applyRules(session, rules);
                if (open)
                    open->accept();
            });
        } catch (const Error& error) {
            problem->setText(asSentence(qs(error.what())));
        }
    });
    withKeptRules(session, dialog, [dialog, editor](const std::string& text) {
        editor->setPlainText(qs(text));
        dialog->open();
    });
}

} // namespace tidemark
