#include "tests/support/stacks.h"
#include "tests/ui/driver.h"
#include "ui/panels/flame_graph.h"

namespace tidemark::test {

class StackPanelsTest : public QObject {
    Q_OBJECT

    static QStringList namesIn(const FlameGraph& graph) {
        QStringList names;
        for (const FlameGraph::Box& box : graph.boxes())
            names.append(graph.nodeOf(box).name.c_str());
        return names;
    }
    static QString firstRow(KeyedTree& tree) {
        return tree.topLevelItemCount() ? tree.topLevelItem(0)->text(0).section(' ', 0, 0) : "";
    }

private Q_SLOTS:
    void everyPanelFollowsTheSelection() {
        Driver user;
        user.open(recordRun(allocator({"story"}), {}));
        QCOMPARE(std::ranges::count(user.scene().curves, Curve::Style::Heap, &Curve::style), 1);
        user.showTab("Groups");
        auto& groups = user.find<KeyedTree>("Groups");
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(groups), "leak", kPatienceMs);
        user.click("peak");
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(groups), "buffer", kPatienceMs);
        user.choose("Break down by", "By allocation site");
        QTRY_VERIFY_WITH_TIMEOUT(user.scene().bands.size() >= 2, kPatienceMs);

        user.showTab("Flame graph");
        auto& flames = user.find<FlameGraph>();
        QTRY_COMPARE_WITH_TIMEOUT(namesIn(flames).mid(0, 5), (QStringList{"all", "main", "story", "buffer", "leak"}),
                                  kPatienceMs);
        user.type("find", "BUFF");
        QCOMPARE(flames.matchedBytes(), 30 * kMiB);
        QTest::mouseClick(&flames, Qt::LeftButton, {}, flames.boxes()[4].area.center().toPoint());
        QCOMPARE(namesIn(flames), (QStringList{"all", "main", "story", "leak"}));

        user.drag(user.at(2500ms), user.at(3500ms));
        user.showTab("Call tree");
        auto& tree = user.find<KeyedTree>("Call tree");
        QCOMPARE(firstRow(tree), "main");
        QTest::mouseClick(&user.find<QCheckBox>("Bottom-up"), Qt::LeftButton, {}, QPoint(8, 8));
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(tree), "leak", kPatienceMs);
        VERIFY_CONTAINS(user.find<QLabel>("caption").text(), "Change from 0:02.5");
    }

    void stacksCanBeStartedDuringALiveRun() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        Running target(allocator({"serves"}));
        target.readLine();
        Driver user;
        user.attach(target.pid());
        QVERIFY(!user.run().has("site"));
        user.trigger("startStacks");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().has("site") && *user.run().sinceAttach(), kPatienceMs);
        QCOMPARE(user.scene().curves.back().name, "Live heap since attach");
        QCOMPARE(target.finish().status, 0);
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
    }
};

TIDEMARK_SUITE(StackPanelsTest);

} // namespace tidemark::test

#include "stack_panels_test.moc"
