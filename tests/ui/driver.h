// Works a real main window as a user would.
#pragma once

#include "tests/support/programs.h"
#include "ui/panels/keyed_tree.h"
#include "ui/panels/verdict/inspector.h"
#include "ui/windows/main_window.h"

#include <QDropEvent>
#include <QMessageBox>
#include <QMimeData>
#include <QTextDocumentFragment>

namespace tidemark::test {

struct Driver {
    Driver() {
        applyTheme(false);
        window.show();
        window.activateWindow();
        QTest::qVerify(QTest::qWaitForWindowExposed(&window), "the window appears", "", __FILE__, __LINE__);
    }

    /// The visible widget of this type and name, waiting for it if need be.
    template <typename Widget>
    Widget& find(const QString& name = {}) {
        Widget* found = nullptr;
        const auto search = [&] {
            for (Widget* candidate : window.findChildren<Widget*>(name))
                found = candidate->isVisible() ? candidate : found;
            return found != nullptr;
        };
        if (!QTest::qWaitFor(search, kPatienceMs)) {
            const auto* message = window.findChild<QMessageBox*>();
            qFatal("no visible widget '%s' of type %s. %s", qPrintable(name), Widget::staticMetaObject.className(),
                   qPrintable(message ? message->text() : "No message is shown."));
        }
        return *found;
    }

    void open(const QString& path) {
        window.open(path);
        find<Timeline>();
        QTest::qVerify(QTest::qWaitFor([&] { return window.session()->snapshot().analysed; }, kPatienceMs),
                       "it is analysed", "", __FILE__, __LINE__);
    }
    void drop(const QStringList& paths) {
        QList<QUrl> urls;
        std::ranges::transform(paths, std::back_inserter(urls), QUrl::fromLocalFile);
        QMimeData data;
        data.setUrls(urls);
        QDragEnterEvent enter({50, 50}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({50, 50}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&window, &enter);
        QApplication::sendEvent(&window, &drop);
    }
    void trigger(const QString& action) {
        // The newest, since a comparison that was closed may not have been deleted yet.
        QAction* found = window.findChildren<QAction*>(action).last();
        QTRY_VERIFY_WITH_TIMEOUT(found->isEnabled(), kPatienceMs);
        found->trigger();
    }
    QString badge() { return find<QWidget>("badge").accessibleName(); }
    /// The verdict's sentence, without its links.
    QString sentence() { return QTextDocumentFragment::fromHtml(find<QLabel>("verdict").text()).toPlainText(); }
    void click(const QString& button) { QTest::mouseClick(&find<QPushButton>(button), Qt::LeftButton); }
    void type(const QString& field, const QString& text) {
        find<QLineEdit>(field).clear();
        QTest::keyClicks(&find<QLineEdit>(field), text);
    }
    void answer(const QString& text) {
        for (QAbstractButton* button : find<QMessageBox>().buttons())
            if (button->text().remove('&') == text)
                return QTest::mouseClick(button, Qt::LeftButton);
        qFatal("no button '%s'", qPrintable(text));
    }
    void showTab(const QString& title) {
        auto& tabs = find<QTabWidget>("panels");
        for (int i = 0; i < tabs.count(); ++i)
            if (tabs.tabText(i).startsWith(title))
                tabs.setCurrentIndex(i);
    }
    QPoint at(Time time) {
        const Frame& frame = find<Timeline>().frame();
        return {int(frame.x(time)), frame.plot.center().y()};
    }
    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers keys = {}) {
        auto& timeline = find<Timeline>();
        QTest::mousePress(&timeline, Qt::LeftButton, keys, from);
        QMouseEvent move(QEvent::MouseMove, to, timeline.mapToGlobal(to), Qt::NoButton, Qt::LeftButton, keys);
        QApplication::sendEvent(&timeline, &move);
        QTest::mouseRelease(&timeline, Qt::LeftButton, keys, to);
    }
    void clickOn(QPointF position) { QTest::mouseClick(&find<Timeline>(), Qt::LeftButton, {}, position.toPoint()); }

    /// What the inspector shows, with single blanks between its words.
    QString page() { return find<Inspector>().toPlainText().remove(QChar::ObjectReplacementCharacter).simplified(); }

    /// Clicks the first link in the inspector that has this text.
    void follow(const QString& text) {
        auto& inspector = find<Inspector>();
        QTextCursor link = inspector.document()->find(text);
        while (!link.isNull() && !link.charFormat().isAnchor())
            link = inspector.document()->find(text, link);
        if (link.isNull())
            qFatal("no link '%s' in: %s", qPrintable(text), qPrintable(page()));
        link.setPosition(link.selectionStart() + 1);
        inspector.setTextCursor(link);
        QTest::mouseClick(inspector.viewport(), Qt::LeftButton, {}, inspector.cursorRect(link).center());
    }

    void openExample(const QString& name) {
        const QString copy = scratch(name + ".tidemark");
        QFile::copy(sourceFile("resources/examples/" + name + ".tidemark"), copy);
        open(copy);
    }

    /// Attaches from the start page, and waits for the first readings.
    void attach(int pid) {
        type("search", QString::number(pid));
        auto& processes = find<KeyedTree>("Running processes");
        QTRY_COMPARE_WITH_TIMEOUT(KeyedTree::keyOf(processes.currentItem()), QString::number(pid), kPatienceMs);
        click("attach");
        find<Timeline>();
        QTRY_VERIFY_WITH_TIMEOUT(run().info.duration >= 300ms, kPatienceMs);
    }
    const Run& run() const { return *window.session()->snapshot().run; }
    const Scene& scene() const { return *window.session()->snapshot().scene; }

    MainWindow window;
};

} // namespace tidemark::test
