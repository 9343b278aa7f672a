#include "tests/ui/driver.h"
#include "ui/plot/cursor.h"
#include "ui/plot/markers.h"

#include <QInputDialog>
#include <QMenu>
#include <QPlainTextEdit>

namespace tidemark::test {

class WindowTest : public QObject {
    Q_OBJECT

    static QString trace(const QString& name) { return sourceFile("tests/data/traces/" + name + ".dat"); }

    /// The heights, in rows from the top, at which a picture has this colour in one column.
    static QList<int> rowsWith(const QImage& image, int column, const QColor& colour) {
        QList<int> rows;
        for (int row = image.height() / 6; row < image.height() * 5 / 6; ++row) {
            const QColor pixel = image.pixelColor(column, row);
            if (std::abs(pixel.red() - colour.red()) + std::abs(pixel.blue() - colour.blue()) < 90)
                rows.append(row);
        }
        return rows;
    }

private Q_SLOTS:
    void fromAttachingToAPicture() {
        Running target(scripted("oddname touch=40 ready input touch=120 input"));
        target.readLine();
        Driver user;
        user.attach(target.pid());
        VERIFY_CONTAINS(user.find<QLabel>("recording").text(), "Recording");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QLabel>("recording").visibleRegion().boundingRect().width() > 150,
                                 kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.duration > 1500ms, kPatienceMs);
        const Time before = user.run().info.duration;
        target.writeLine();
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.duration > 3 * before, kPatienceMs);
        user.trigger("stop");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
        QVERIFY(target.alive());
        user.showTab("Processes");
        QCOMPARE(user.find<KeyedTree>("Processes").topLevelItem(0)->text(0), "<b>a) (\\n\\xff z");

        user.trigger("No breakdown");
        user.trigger("Total");
        QTRY_VERIFY_WITH_TIMEOUT(user.scene().bands.empty() && !user.scene().zero, kPatienceMs);
        VERIFY_NEAR(user.scene().peak->at.value, 162 * kMiB, 3 * kMiB);
        const QString picture = scratch("memory.png");
        user.trigger("export");
        user.type("path", picture);
        user.click("save");
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(picture), kPatienceMs);
        const QImage image(picture);
        QCOMPARE(image.size(), QSize(1600, 900));
        const QList<int> early = rowsWith(image, 150, Theme::named(false).accent);
        const QList<int> late = rowsWith(image, 1450, Theme::named(false).accent);
        QVERIFY(!early.isEmpty() && !late.isEmpty());
        QVERIFY(early.first() > late.first() + 300);
    }

    void aLaunchedProgramShowsItsOutput() {
        Driver user;
        user.type("command", "sh -c 'echo \"<b>$GREETING\" in $PWD; echo trouble >&2; exit 3'");
        user.click("launchOptions");
        user.type("environment", "GREETING='good day'");
        user.type("folder", "/usr");
        user.click("launch");
        user.showTab("Output");
        QTRY_COMPARE_WITH_TIMEOUT(
            user.find<QPlainTextEdit>("Output").toPlainText().replace(QRegularExpression(R"(0:\d\d\.\d)"), "T"),
            "T  <b>good day in /usr\nT  trouble", kPatienceMs);
        QTRY_COMPARE_WITH_TIMEOUT(user.run().processes.at(0).exitCode, 3, kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(user.sentence().startsWith("It exited with status 3"), kPatienceMs);
    }

    void failuresAreExplainedAndLeadBackToTheStart() {
        Driver user;
        user.type("command", "no-such-command");
        user.click("launch");
        VERIFY_CONTAINS(user.find<QMessageBox>().text(), "command not found");
        user.answer("OK");
        user.window.open(writeFile("empty.tidemark", {}));
        VERIFY_CONTAINS(user.find<QMessageBox>().text(), "is empty");
        QVERIFY(!user.window.session());
    }

    void closingDuringARecordingAsks() {
        Running target(scripted("input"));
        Driver user;
        user.attach(target.pid());
        const QString file = user.window.session()->path();
        user.window.close();
        user.answer("Cancel");
        QVERIFY(user.window.isVisible() && user.run().info.live);
        user.window.close();
        user.answer("Stop recording");
        QTRY_VERIFY_WITH_TIMEOUT(!user.window.isVisible(), kPatienceMs);
        QTRY_COMPARE_WITH_TIMEOUT(reportOf(file)["complete"], true, kPatienceMs);
        QVERIFY(target.alive());
    }

    void onlyTheRecorderGoesThroughPkexec() {
        const auto arguments = RecordRequest{.pid = 7, .asAdministrator = true}.recorderArguments("/a b");
        QCOMPARE(arguments.at(0), "pkexec");
        QVERIFY(arguments.at(1).ends_with("/tidemark") && arguments.at(2) == "attach" && arguments.back() == "7");
    }

    void theMouseZoomsPansSelectsAndReads() {
        Driver user;
        user.open(trace("flat_then_step"));
        auto& timeline = user.find<Timeline>();
        QCOMPARE(readoutAt(timeline.frame(), user.at(30s)).lines.at(1).value, "48.8 MiB");
        user.showTab("Processes");
        user.drag(user.at(40s), user.at(70s));
        VERIFY_NEAR(toSeconds(user.window.session()->view().viewport().selection->length()), 30, 0.5);
        QCOMPARE(user.find<KeyedTree>("Processes").topLevelItem(0)->text(5), "+64.0 MiB");

        const QPoint pivot = user.at(55s);
        QWheelEvent wheel(pivot, timeline.mapToGlobal(pivot), {}, {0, 600}, {}, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&timeline, &wheel);
        QVERIFY(timeline.frame().time.length() < 35s);
        VERIFY_NEAR(user.at(55s).x(), pivot.x(), 4);
        user.drag(pivot, pivot + QPoint(100, 0), Qt::ShiftModifier);
        VERIFY_NEAR(user.at(55s).x(), pivot.x() + 100, 4);
        QTest::mouseDClick(&timeline, Qt::LeftButton, {}, pivot);
        QVERIFY(timeline.frame().time.length() > 89s);
    }

    void fittingTheAxisLeavesOutStartUp() {
        Driver user;
        user.open(trace("cylc_growth"));
        user.trigger("Y fits the data");
        QVERIFY(user.find<Timeline>().frame().lowest > 52 * kMiB);
    }

    void aFindingZoomsToItsEvidence() {
        Driver user;
        user.open(trace("glibc_frag"));
        QCOMPARE(user.badge(), "Steady");
        auto& findings = user.find<KeyedTree>("Findings");
        findings.setCurrentItem(findings.itemWithKey("notch 2"));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("Notch at 1:12"), kPatienceMs);
        QTest::keyClick(&findings, Qt::Key_Return);
        const TimeRange shown = user.find<Timeline>().frame().time;
        QVERIFY(shown.contains(72400ms) && shown.length() < 15s);
    }

    void aLanePicksItsProcess() {
        Driver user;
        user.open(trace("gunicorn_restarts"));
        const Frame& frame = user.find<Timeline>().frame();
        QCOMPARE(std::ranges::count(user.scene().markers, FindingKind::Restart, &Marker::kind), 6);
        QVERIFY(clustersOf(frame).size() < 6); // The two at 32 s and 33 s merge.
        const auto row =
            std::ranges::find_if(frame.shownLanes, [](const LaneRow* lane) { return lane->name.endsWith(" 1"); }) -
            frame.shownLanes.begin();
        QTest::mouseClick(&user.find<Timeline>(), Qt::LeftButton, {},
                          {user.at(45s).x(), frame.lanes.top() + frame.laneHeight() * int(2 * row + 1) / 2});
        VERIFY_CONTAINS(user.find<QPushButton>("picked").text(), "14697");
        VERIFY_NEAR(user.scene().peak->at.value, 69.3 * kMiB, 0.1 * kMiB);
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("PID 14697"), kPatienceMs);
    }

    void marksAreSavedInTheRun() {
        const QString file = scratch("a.tidemark");
        runTidemark({"import", trace("idle_flat"), "-o", file});
        const auto marks = [&] { return querySql(file, "SELECT round(time_s), text FROM events WHERE kind = 'mark'"); };
        Driver user;
        user.open(file);
        const auto enter = [&](const QString& text) {
            user.find<QInputDialog>().setTextValue(text);
            user.find<QInputDialog>().accept();
        };
        const auto useMenu = [&](int entry) {
            QContextMenuEvent event(QContextMenuEvent::Mouse, user.at(20s), QPoint(50, 50));
            QApplication::sendEvent(&user.find<Timeline>(), &event);
            QMenu& menu = user.find<QMenu>();
            menu.close();
            menu.actions().at(entry)->trigger();
        };
        useMenu(0);
        enter("load test");
        QTRY_COMPARE_WITH_TIMEOUT(user.scene().markers.size(), 1, kPatienceMs);
        QCOMPARE(marks(), "20.0|load test");
        useMenu(1);
        enter("deploy");
        QTRY_COMPARE_WITH_TIMEOUT(marks(), "20.0|deploy", kPatienceMs);
        useMenu(2);
        QTRY_COMPARE_WITH_TIMEOUT(marks(), "", kPatienceMs);
    }
};

TIDEMARK_SUITE(WindowTest);

} // namespace tidemark::test

#include "window_test.moc"
