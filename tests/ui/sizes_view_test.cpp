// The window on a peak, a suite, a counter and a log. The figures follow from the programs in resources/examples.
#include "tests/ui/driver.h"
#include "ui/state/qt_text.h"

#include <QDateTime>
#include <QPlainTextEdit>

namespace tidemark::test {

class SizesViewTest : public QObject {
    Q_OBJECT

    static QString textOf(const QTreeWidgetItem& row) {
        QStringList cells;
        for (int column = 0; column < row.columnCount(); ++column)
            cells << row.text(column);
        return cells.join(" | ");
    }

private Q_SLOTS:
    void aPeakShowsItsLinesAndTheirVariables() {
        Driver user;
        user.openExample("sales_report");
        QCOMPARE(user.badge(), "Peaked");
        QVERIFY(user.scene().peakIsTheAnswer);
        auto& lines = user.find<KeyedTree>("Groups");
        const QString loaded = "load sales_report.py:12";
        QTRY_VERIFY_WITH_TIMEOUT(lines.itemWithKey(loaded), kPatienceMs);
        VERIFY_CONTAINS(textOf(*lines.itemWithKey(loaded)), "183 MiB"); // 2,000,000 rows of 12 doubles.
        VERIFY_CONTAINS(textOf(*lines.itemWithKey(loaded)), "raw in main()");
        lines.setCurrentItem(lines.itemWithKey(loaded));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("sales = pd.DataFrame(random.random("), kPatienceMs);
    }

    void aSuiteOpensOnItsTestsAndOneLeadsToItsLine() {
        Driver user;
        user.openExample("test_exports");
        QCOMPARE(user.badge(), "Memory kept");
        auto& tests = user.find<KeyedTree>("Spans");
        QTRY_COMPARE_WITH_TIMEOUT(tests.topLevelItemCount(), 44, kPatienceMs);
        QCOMPARE(tests.topLevelItem(0)->text(0), "test_exports.py::test_export[catalogue]");
        tests.setCurrentItem(tests.itemWithKey("test_exports.py::test_export[invoice]"));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("[invoice]") && user.page().contains("bytes(50_000)"),
                                 kPatienceMs);
    }

    void aLogIsLaidAlongARunAndANotchShowsItsLines() {
        Driver user;
        user.openExample("scheduler");
        const auto& findings = user.window.session()->snapshot().report->findings;
        const auto notch = std::ranges::find(findings, FindingKind::Notch, &Finding::kind);
        const QDateTime then = QDateTime::fromMSecsSinceEpoch((*user.run().info.startedAt + notch->when.from) / 1ms);
        user.window.session()->layLogs({writeFile("scheduler.log", then.toString(Qt::ISODateWithMs).toUtf8() +
                                                                       " <b>flushing token=hunter2hunter2\n")});
        user.showTab("Output");
        auto& output = user.find<QPlainTextEdit>("Output");
        QTRY_VERIFY_WITH_TIMEOUT(output.toPlainText().contains("<b>flushing token="), kPatienceMs);
        QVERIFY(!output.toPlainText().contains("hunter2"));

        user.showTab("Events");
        auto& events = user.find<KeyedTree>("Findings");
        QTRY_COMPARE_WITH_TIMEOUT(events.findItems("flushing", Qt::MatchContains | Qt::MatchRecursive, 5).isEmpty(),
                                  false, kPatienceMs);
        events.setCurrentItem(events.findItems("flushing", Qt::MatchContains | Qt::MatchRecursive, 5).first());
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("<b>flushing"), kPatienceMs);
    }

    void aCounterIsATrack() {
        Driver user;
        user.open(recordRun({"env", "PYTHONPATH=" + sourceFile("resources/helpers"), "/usr/bin/python3", "-B",
                             sourceFile("tests/targets/serving.py"), "uneven"}));
        const Track& track = user.scene().tracks.at(0);
        QCOMPARE(track.name, "requests");
        VERIFY_CONTAINS(user.find<QWidget>("badge").accessibleDescription(), "For each of its requests");
    }
};

TIDEMARK_SUITE(SizesViewTest);

} // namespace tidemark::test

#include "sizes_view_test.moc"
