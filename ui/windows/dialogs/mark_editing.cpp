#include "ui/windows/dialogs/mark_editing.h"

#include "model/store/run_file.h"
#include "ui/state/qt_text.h"

#include <QInputDialog>
#include <QMenu>

namespace tidemark {
namespace {

void askForText(QWidget* parent, RunSession& session, const QString& title, const QString& text,
                const std::function<void(const std::string& path, const std::string& text)>& store) {
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setLabelText(title + ":");
    dialog->setTextValue(text);
    QObject::connect(dialog, &QInputDialog::textValueSelected, &session, [&session, store](const QString& chosen) {
        if (!chosen.trimmed().isEmpty())
            session.change(
                [store, entered = chosen.trimmed().toStdString()](const std::string& path) { store(path, entered); });
    });
    dialog->open();
}

} // namespace

void askForMark(QWidget* parent, RunSession& session, Time time) {
    askForText(parent, session, "Mark at " + qs(formatElapsed(time, 100ms)), {},
               [time](const std::string& path, const std::string& text) { addMark(path, time, text); });
}

void addMarkActions(QMenu& menu, QWidget* parent, RunSession& session, const Marker& mark) {
    menu.addAction("&Rename mark…", &session, [parent, &session, mark] {
        askForText(
            parent, session, "Rename the mark", mark.text,
            [id = mark.markId](const std::string& path, const std::string& text) { renameMark(path, id, text); });
    });
    menu.addAction("&Delete mark", &session, [&session, id = mark.markId] {
        session.change([id](const std::string& path) { deleteMark(path, id); });
    });
}

} // namespace tidemark
