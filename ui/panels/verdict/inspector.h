// The panel that explains the chosen group, as `tidemark explain` does.
#pragma once

#include "ui/state/inspection.h"

#include <QTextBrowser>

namespace tidemark {

class Inspector : public QTextBrowser {
    Q_OBJECT

public:
    Inspector();

    Inspection& inspection() { return m_inspection; }
    QSize sizeHint() const override { return {22 * fontMetrics().height(), 400}; }

Q_SIGNALS:
    void findingClicked(tidemark::TimeRange when);

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void follow(const QString& link);

    Inspection m_inspection;
    QString m_page;
};

/// Asks for the command that opens a file at a line, keeps it, and then calls `then`.
void chooseEditor(QWidget* parent, const std::function<void()>& then = {});

} // namespace tidemark
