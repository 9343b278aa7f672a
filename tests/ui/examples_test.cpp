#include "tests/ui/driver.h"
#include "ui/state/holder_queries.h"
#include "ui/state/qt_text.h"
#include "ui/windows/start/cards.h"

#include <QScrollBar>

namespace tidemark::test {

class ExamplesTest : public QObject {
    Q_OBJECT

    enum Column { Size = 1, Change = 2, Rate = 5 };

    static void compareBandsWithRows(Driver& user, KeyedTree& table, TimeRange range) {
        const Scene& scene = user.scene();
        double stacked = 0;
        for (const Band& band : scene.bands) {
            const Bytes drawn = band.series.valueAt(range.to).value_or(0);
            stacked += double(drawn);
            if (band.colour < 0 || drawn == 0)
                continue;
            QVERIFY2(table.itemWithKey(band.name), qPrintable(band.name));
            QCOMPARE(table.itemWithKey(band.name)->text(scene.zero ? Change : Size),
                     qs((scene.zero ? formatChange : formatSize)(drawn)));
        }
        const auto line = double(scene.mainSeries().valueAt(range.to).value() - scene.zero.value_or(0));
        QVERIFY(scene.bands.empty() || (scene.bandsUnderLine && stacked > 0.55 * line && stacked < 1.1 * line));
    }

    static void compareWithTheCause(Driver& user, KeyedTree& table, TimeRange range) {
        const Scene& scene = user.scene();
        const Verdict& verdict = user.window.session()->snapshot().report->verdict;
        const Cause& cause = verdict.causes.front();
        const QString rate = qs(formatRate(cause.rate, user.run().info.duration));
        QCOMPARE(scene.bands.at(0).name, qs(cause.name));
        QCOMPARE(table.itemWithKey(qs(cause.name))->text(Rate), rate);
        VERIFY_CONTAINS(user.page(), table.itemWithKey(qs(cause.name))->text(Change) + " " + rate);
        const auto band = double(scene.bands[0].series.valueAt(range.to).value());
        VERIFY_NEAR(band / toSeconds(range.length()), cause.rate, 0.1 * cause.rate);
        // The line also has what filled early and then stopped, so the later half is the one to go by.
        const TimeRange later{range.from + range.length() / 2, range.to};
        const auto gainOf = [&](const Series& series) {
            return double(*series.valueAt(later.to) - *series.valueAt(later.from));
        };
        VERIFY_NEAR(gainOf(scene.bands[0].series) / gainOf(scene.mainSeries()), cause.share, 0.25);
    }

private Q_SLOTS:
    void theChartTheTableAndTheVerdictAgree_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("point");
        for (const auto& [name, point] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"cylc_fast", "9,954 of 10,000"},
                 {"cylc_slow", "_iso_point_cmp"},
                 {"airflow_unfrozen", "Nearly all of that rise is copy-on-write"},
                 {"airflow_frozen", "still shared"},
                 {"forked_workers", "copy-on-write in python3 workers"},
                 {"sales_report", "raw in main()"},
                 {"scheduler", "self.log = "},
                 {"profiler", "symbols.append("},
                 {"sparse_matrix", "reserved, not swapped"},
                 {"doubling_worker", "buffer *= 2"},
                 {"java_sessions", "new byte[24_000]"},
                 {"node_listeners", "function handle()"},
                 {"go_replies", "make([]byte"},
                 {"cpp_attach", "auditTrail.push_back"}})
            QTest::newRow(name) << name << point;
    }

    void theChartTheTableAndTheVerdictAgree() {
        QFETCH(QString, name);
        QFETCH(QString, point);
        Driver user;
        user.openExample(name);
        QCOMPARE(querySql(user.window.session()->path(), "PRAGMA user_version"), "3");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<Inspector>().inspection().inspected().run, kPatienceMs);
        VERIFY_CONTAINS(user.sentence() + user.page(), point);
        QVERIFY2(!(user.sentence() + user.page()).contains(QRegularExpression("tidemark | --")),
                 qPrintable(user.page()));

        const Scene& scene = user.scene();
        const Report& report = *user.window.session()->snapshot().report;
        auto& table = user.find<KeyedTree>("Groups");
        const TimeRange range = user.window.findChild<HolderQueries*>()->holders()->question.range;
        compareBandsWithRows(user, table, range);
        if (!report.verdict.causes.empty())
            compareWithTheCause(user, table, range);
        if (report.verdict.copied > 0)
            VERIFY_NEAR(scene.bands.at(0).series.valueAt(range.to).value(), report.verdict.copied,
                        report.verdict.copied / 10.0);
        if (scene.peak)
            VERIFY_CONTAINS(user.find<QWidget>("badge").accessibleDescription(),
                            "Peak " + qs(formatSize(scene.peak->at.value)));
        for (const Stage& stage : scene.stages) // No stretch of history is blank.
            QVERIFY(scene.mainSeries().extremes(stage.work).highest > scene.zero.value_or(0));
        QCOMPARE(scene.stages.size(), report.verdict.restarts + 1);
    }

    void theStartPageFitsASmallScreenAndTabReachesEverything() {
        Driver user;
        user.window.resize(1280, 720);
        auto& page = user.find<StartPage>();
        user.click("launchOptions");
        QTRY_COMPARE_WITH_TIMEOUT(user.window.size(), QSize(1280, 720), kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(user.window.isActiveWindow() && page.verticalScrollBar()->maximum() == 0 &&
                                     page.horizontalScrollBar()->maximum() == 0,
                                 kPatienceMs);
        const auto unreached = [&] {
            QSet<QWidget*> reached;
            for (int press = 0; press < 150; ++press) {
                QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
                reached << QApplication::focusWidget();
            }
            QStringList missed;
            for (QWidget* each : user.window.centralWidget()->findChildren<QWidget*>()) {
                const bool isPart = qobject_cast<QLineEdit*>(each->parent()) ||
                                    qobject_cast<QTabBar*>(each->parent()) || each->inherits("QHeaderView");
                const bool isControl = each->inherits("QAbstractButton") || each->inherits("QLineEdit") ||
                                       each->inherits("QComboBox") || each->inherits("QAbstractItemView") ||
                                       each->inherits("QTabBar") || each->inherits("QTextBrowser") ||
                                       each->inherits("tidemark::Timeline");
                if (isControl && !isPart && each->isVisible() && each->isEnabled() && !reached.contains(each))
                    missed << each->metaObject()->className() +
                                  (" " + each->objectName() + each->property("text").toString());
            }
            return missed.join(", ");
        };
        QCOMPARE(unreached(), "");

        auto& card = user.find<Card>("profiler");
        QTRY_VERIFY_WITH_TIMEOUT(card.hasThumbnail(), kPatienceMs);
        QTest::mouseClick(&card, Qt::LeftButton);
        QTRY_COMPARE_WITH_TIMEOUT(user.badge(), "Growing", kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("Copy stack"), kPatienceMs);
        QCOMPARE(user.window.size(), QSize(1280, 720));
        QCOMPARE(unreached(), "");
    }

    void theStartPageLeadsWithWhatGrows() {
        Running target({"/usr/bin/python3", "-u",
                        writeFile("hoard.py", "import time\nkept = []\nfor _ in range(1200):\n"
                                              "    kept.append(b'.' * 500000)\n    time.sleep(0.1)\n")});
        Driver user;
        auto& list = user.find<KeyedTree>("Running processes");
        const auto cell = [&](int column) {
            const QTreeWidgetItem* row = list.itemWithKey(target.pidText());
            return row ? row->data(column, CellDelegate::kCellRole).value<Cell>() : Cell();
        };
        QTRY_VERIFY_WITH_TIMEOUT(cell(6).text.endsWith("MiB/min"), kPatienceMs);
        QCOMPARE(cell(0).text + ", " + cell(0).below + ", " + cell(1).text, "hoard, python3 hoard.py, Python");
        for (int row = 0; row < list.indexOfTopLevelItem(list.itemWithKey(target.pidText())); ++row)
            QVERIFY(list.topLevelItem(row)->text(0) != "Largest");
    }

    void aLaunchFromTheWindowLooksInsideNode() {
        Driver user;
        user.type("command", "node " + sourceFile("resources/examples/listeners.js"));
        user.click("launch");
        user.find<Timeline>();
        QTRY_VERIFY_WITH_TIMEOUT(user.run().has(Dimension::Runtime, "sampled"), kPatienceMs);
        user.trigger("endTarget");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
    }
};

TIDEMARK_SUITE(ExamplesTest);

} // namespace tidemark::test

#include "examples_test.moc"
