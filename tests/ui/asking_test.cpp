// The expected figures follow from the examples' programs, in resources/examples.
#include "tests/ui/driver.h"
#include "ui/panels/holders/flame_graph.h"
#include "ui/plot/markers.h"

namespace tidemark::test {

class AskingTest : public QObject {
    Q_OBJECT

    static QPointF markerOf(Driver& user, FindingKind kind, int skipped = 0) {
        for (const Cluster& cluster : clustersOf(user.find<Timeline>().frame()))
            if (cluster.largest->kind == kind && skipped-- == 0)
                return cluster.box.center();
        qFatal("no such marker");
    }

    /// The size in MiB that follows this text in the inspector.
    static double mebibytesAfter(Driver& user, const QString& text) {
        return QRegularExpression(QRegularExpression::escape(text) + R"( ?[+−]?([\d.]+) MiB)")
            .match(user.page())
            .captured(1)
            .toDouble();
    }

private Q_SLOTS:
    void aNotchSaysWhatFellAndLeadsToTheNext() {
        Driver user;
        user.openExample("scheduler");
        user.clickOn(markerOf(user, FindingKind::Notch));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("Notch at 0:07"), kPatienceMs);
        VERIFY_NEAR(mebibytesAfter(user, "What fell scheduler.pool.journal"), 6.03, 0.02);
        VERIFY_CONTAINS(user.page(), "6.03 MiB 28 pool.journal.append(");
        VERIFY_CONTAINS(user.page(), "cycle scheduler.py:28");
        user.showTab("Flame graph");
        const auto& flames = user.find<FlameGraph>();
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QLabel>("caption").text().startsWith("What was freed"), kPatienceMs);
        QCOMPARE(flames.nodeOf(flames.boxes().at(2)).label->name, "cycle");
        user.follow("Next");
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("Notch at 0:15"), kPatienceMs);
        VERIFY_NEAR(toSeconds(user.find<Timeline>().frame().viewport.selection->from), 15.1, 0.3);
        user.follow("Previous");
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("Notch at 0:07"), kPatienceMs);
        QTest::keyClick(&user.find<Timeline>(), Qt::Key_BracketRight);
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("What rose"), kPatienceMs);
    }

    void aRestartSaysWhyAndWhatItGaveBack() {
        Driver user;
        user.openExample("profiler");
        user.clickOn(markerOf(user, FindingKind::Restart, 1));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("Restart at"), kPatienceMs);
        VERIFY_CONTAINS(user.page(), "2 of 3");
        VERIFY_CONTAINS(user.page(), "The policy fired");
        VERIFY_NEAR(mebibytesAfter(user, "What it had gained profiler.symbols"), 40, 6);
        VERIFY_CONTAINS(user.page(), "symbols.append(");
        user.follow(QString::number(*user.run().processes.at(2).pid));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("What it gained") && user.scene().process == ProcessId(3),
                                 kPatienceMs);
    }

    void aRangeSaysWhatChangedAndLinksLeadBackAndForward() {
        Driver user;
        user.openExample("scheduler");
        user.drag(user.at(8s), user.at(16s));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("0:08 to 0:16"), kPatienceMs);
        // A thousand tasks a second, of about 1,090 bytes each.
        VERIFY_NEAR(mebibytesAfter(user, "What changed scheduler.pool.done"), 8.3, 1.2);

        user.follow("scheduler.pool.done");
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("scheduler.pool.done") && user.page().contains("Since 0:08"),
                                 kPatienceMs);
        VERIFY_CONTAINS(user.page(), "parse (lru_cache) 2,048 of 2,048");
        user.follow("bytes");
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("bytes type") && user.scene().dimension == Dimension::Type,
                                 kPatienceMs);
        for (const char* title : {"scheduler.pool.done", "0:08 to 0:16"}) {
            QTest::mouseClick(&user.find<QToolButton>("Back"), Qt::LeftButton);
            QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith(title) && user.scene().dimension == Dimension::Owner,
                                     kPatienceMs);
        }
        QTest::mouseClick(&user.find<QToolButton>("Forward"), Qt::LeftButton);
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("scheduler.pool.done"), kPatienceMs);
    }

    void aBandAFrameAndASearchAreAnswered() {
        Driver user;
        user.openExample("scheduler");
        const Frame& frame = user.find<Timeline>().frame();
        user.clickOn({frame.x(25s), frame.y(double(*user.scene().zero + 33 * kMiB))});
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("How full it is full 2,048 of 2,048"), kPatienceMs);

        user.showTab("Flame graph");
        auto& flames = user.find<FlameGraph>();
        const auto ofParse = [&] {
            return std::ranges::find(flames.boxes(), "parse",
                                     [&](const FlameBox& box) { return flames.nodeOf(box).label->name; });
        };
        QTRY_VERIFY_WITH_TIMEOUT(ofParse() != flames.boxes().end(), kPatienceMs);
        QTest::mouseClick(&flames, Qt::LeftButton, {}, ofParse()->area.center().toPoint());
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("parse "), kPatienceMs);
        VERIFY_NEAR(mebibytesAfter(user, "Blocks"), 2048 * 8000.0 / kMiB, 2); // The figures follow their labels.
        VERIFY_CONTAINS(user.page(), "MiB 20 return b");

        QTRY_VERIFY_WITH_TIMEOUT(user.window.isActiveWindow(), kPatienceMs);
        QTest::keyClick(&user.window, Qt::Key_F, Qt::ControlModifier);
        QTest::keyClicks(QApplication::focusWidget(), "JOURNAL");
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("“JOURNAL” 1 match"), kPatienceMs);
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("scheduler.pool.journal"), kPatienceMs);
    }

    void anOwnerOpensDownToItsTypesAndLines() {
        Driver user;
        user.openExample("scheduler");
        auto& groups = user.find<KeyedTree>("Groups");
        QTRY_VERIFY_WITH_TIMEOUT(groups.itemWithKey("scheduler.pool.done"), kPatienceMs);
        QTreeWidgetItem* owner = groups.itemWithKey("scheduler.pool.done");
        QCOMPARE(owner->parent()->parent()->text(0), "scheduler");
        QCOMPARE(owner->child(0)->text(0), "bytes");
        groups.setCurrentItem(owner->child(0));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().startsWith("Task.__init__ scheduler.py:9"), kPatienceMs);
        QCOMPARE(user.scene().dimension, Dimension::Owner);
    }

    void findTheLineStartsStacksAndTheLiveChartKeepsItsMode() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        Running target({"/usr/bin/python3",
                        writeFile("keeps.py", "import time\nKEPT = []\nprint(flush=True)\nfor _ in range(6000):\n"
                                              "    KEPT.append(b'.' * 20000)\n    time.sleep(0.02)\n")});
        target.readLine();
        Driver user;
        user.attach(target.pid());
        user.click("findLine");
        QCOMPARE(user.badge(), "Growing");
        QVERIFY(!user.scene().zero && !user.page().contains("tidemark"));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().contains("KEPT.append(b"), kPatienceMs);
        QVERIFY(!user.window.findChild<QPushButton*>("findLine")->isVisible());
        user.trigger("stop");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
    }
};

TIDEMARK_SUITE(AskingTest);

} // namespace tidemark::test

#include "asking_test.moc"
