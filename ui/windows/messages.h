// Message boxes that show text as text and never block the event loop.
#pragma once

#include <QMessageBox>

namespace tidemark {

/// The caller adds buttons if it wants others than OK. It deletes itself when closed.
inline QMessageBox* messageBox(QWidget* parent, QMessageBox::Icon icon, const QString& text) {
    auto* box = new QMessageBox(icon, "Tidemark", text, QMessageBox::NoButton, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    return box;
}

inline void showProblem(QWidget* parent, const QString& text) {
    messageBox(parent, QMessageBox::Warning, text)->open();
}

} // namespace tidemark
