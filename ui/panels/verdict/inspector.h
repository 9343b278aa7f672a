// The panel that answers for whatever is selected, with Back, Forward and the search field above it.
#pragma once

#include "ui/panels/verdict/inspector_page.h"
#include "ui/state/view_state.h"

#include <QLineEdit>
#include <QPushButton>
#include <QTextBrowser>

namespace tidemark {

/// The page alone.
class Inspector : public QTextBrowser {
    Q_OBJECT

public:
    Inspector();

    Inspection& inspection() { return m_inspection; }

Q_SIGNALS:
    void asked(const tidemark::Subject& subject);

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    QVariant loadResource(int type, const QUrl& name) override;

private:
    void refresh();
    void follow(const QUrl& link);

    Inspection m_inspection;
    LaidOutPage m_shown;
    Subject m_subject;
};

class InspectorPanel : public QWidget {
    Q_OBJECT

public:
    explicit InspectorPanel(ViewState& view);

    Inspection& inspection() { return m_page->inspection(); }
    /// Whether a page that lacks its line may offer to find it.
    void setCanFindLine(bool can);

Q_SIGNALS:
    void searched(const QString& text);
    void findLineClicked();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search(const QString& text);
    void follow(const Subject& subject);
    void offerToFindLine();

    ViewState& m_view;
    Inspector* m_page = nullptr;
    QLineEdit* m_search = new QLineEdit;
    QPushButton* m_findLine = nullptr;
    bool m_canFindLine = false;
};

/// Asks for the command that opens a file at a line, keeps it, and then calls `then`.
void chooseEditor(QWidget* parent, const std::function<void()>& then = {});

} // namespace tidemark
