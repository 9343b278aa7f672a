#include "tests/support/pythons.h"
#include "tests/support/stacks.h"
#include "tests/ui/driver.h"
#include "ui/panels/holders/flame_graph.h"

#include <QMenu>
#include <QPlainTextEdit>

namespace tidemark::test {

class StackPanelsTest : public QObject {
    Q_OBJECT

    static QStringList namesIn(const FlameGraph& graph) {
        QStringList names;
        for (const FlameBox& box : graph.boxes())
            names.append(graph.nodeOf(box).label->name.c_str());
        return names;
    }
    static QString firstRow(KeyedTree& tree) {
        return tree.topLevelItemCount() ? tree.topLevelItem(0)->text(0).section(' ', 0, 0) : "";
    }

private Q_SLOTS:
    void everyPanelFollowsTheSelection() {
        Driver user;
        user.open(recordRun(allocator({"story"}), {"--no-objects"}));
        user.trigger("Allocation site");
        user.trigger("No breakdown");
        user.trigger("Total");
        QTRY_COMPARE_WITH_TIMEOUT(std::ranges::count(user.scene().curves, Curve::Style::Heap, &Curve::style), 1,
                                  kPatienceMs);
        user.showTab("Groups");
        auto& groups = user.find<KeyedTree>("Groups");
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(groups), "leak", kPatienceMs);
        user.click("peak");
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(groups), "buffer", kPatienceMs);
        user.trigger("Allocation site");
        QTRY_VERIFY_WITH_TIMEOUT(user.scene().bands.size() >= 2, kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(!groups.topLevelItem(0)->icon(0).isNull(), kPatienceMs);
        QCOMPARE(groups.topLevelItem(0)->icon(0).pixmap(16, QIcon::Selected).toImage().pixelColor(8, 8).name(),
                 groups.topLevelItem(0)->data(0, KeyedTree::kColourRole).value<QColor>().name());

        user.showTab("Flame graph");
        auto& flames = user.find<FlameGraph>();
        QTRY_COMPARE_WITH_TIMEOUT(namesIn(flames).mid(0, 5), (QStringList{"all", "main", "story", "buffer", "leak"}),
                                  kPatienceMs);
        user.type("find", "BUFF");
        QCOMPARE(flames.flames().matchedBytes(), 30 * kMiB);
        QTest::mouseClick(&flames, Qt::LeftButton, {}, flames.boxes()[4].area.center().toPoint());
        QCOMPARE(namesIn(flames), (QStringList{"all", "main", "story", "leak"}));

        user.type("find", "");
        user.drag(user.at(2500ms), user.at(3500ms));
        user.showTab("Call tree");
        auto& tree = user.find<KeyedTree>("Call tree");
        QCOMPARE(firstRow(tree), "main");
        user.trigger("Bottom-up");
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(tree), "leak", kPatienceMs);
        VERIFY_CONTAINS(user.find<QLabel>("caption").text(), "Change from 0:02.5");
    }

    void groupsCanBeSearchedHiddenIsolatedAndRuled() {
        const QString file = recordRun(allocator({"story"}), {});
        Driver user;
        user.open(file);
        user.trigger("Allocation site");
        user.trigger("Total");
        auto& groups = user.find<KeyedTree>("Groups");
        const auto bandNames = [&] {
            QStringList names;
            for (const Band& band : user.scene().bands)
                names.append(band.name.section(' ', 0, 0));
            return names;
        };
        const auto useMenu = [&](int entry) {
            groups.setCurrentItem(groups.topLevelItem(0));
            QContextMenuEvent event(QContextMenuEvent::Mouse, {5, 5}, {50, 50});
            QApplication::sendEvent(groups.viewport(), &event);
            QMenu& menu = user.find<QMenu>();
            menu.close();
            menu.actions().at(entry)->trigger();
        };
        QTRY_VERIFY_WITH_TIMEOUT(groups.itemWithKey(kNotAttributed), kPatienceMs);
        user.type("find", "LEAK");
        QTRY_COMPARE_WITH_TIMEOUT(groups.topLevelItemCount(), 1, kPatienceMs);
        QCOMPARE(groups.topLevelItem(0)->text(7), "Growing");
        useMenu(1);
        QTRY_VERIFY_WITH_TIMEOUT(bandNames().contains("buffer") && !bandNames().contains("leak"), kPatienceMs);
        useMenu(0);
        QTRY_VERIFY_WITH_TIMEOUT(user.scene().curves.front().name.startsWith("leak"), kPatienceMs);
        useMenu(2);

        user.trigger("editRules");
        user.find<QPlainTextEdit>("rules").setPlainText("nonsense");
        user.click("save");
        VERIFY_CONTAINS(user.find<QLabel>("problem").text(), "Line 1");
        user.find<QPlainTextEdit>("rules").setPlainText("mine = allocator.cpp");
        user.click("save");
        QTRY_COMPARE_WITH_TIMEOUT(bandNames().value(0), "mine", kPatienceMs);
        user.open(file);
        user.trigger("Allocation site");
        user.trigger("useRules");
        QTRY_COMPARE_WITH_TIMEOUT(firstRow(user.find<KeyedTree>("Groups")), "mine", kPatienceMs);
    }

    void pythonObjectsAreCountedOnRequestAndShownAsATree() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        Running target(objects("/usr/bin/python3", "owners"));
        target.readLine();
        Driver user;
        user.attach(target.pid());
        user.trigger("countObjects");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().hasOwners(), kPatienceMs);
        user.trigger("Owner");
        user.showTab("Groups");
        auto& groups = user.find<KeyedTree>("Groups");
        QTRY_VERIFY_WITH_TIMEOUT(groups.itemWithKey("objects.Registry.items") &&
                                     groups.itemWithKey("objects.Registry.items")->parent(),
                                 kPatienceMs);
        QCOMPARE(groups.itemWithKey("objects.Registry.items")->parent()->text(0), "objects");
        QCOMPARE(groups.itemWithKey("objects.Registry.items")->text(1), "4.00 MiB");
        QCOMPARE(target.finish().status, 0);
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
    }

    void stacksCanBeStartedDuringALiveRun() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        Running target(allocator({"serves"}));
        target.readLine();
        Driver user;
        user.attach(target.pid());
        QVERIFY(!user.run().has(Dimension::Site));
        user.trigger("startStacks");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().has(Dimension::Site) && *user.run().sinceAttach(), kPatienceMs);
        user.trigger("Allocation site");
        user.trigger("No breakdown");
        user.trigger("Total");
        QTRY_COMPARE_WITH_TIMEOUT(user.scene().curves.back().name, "Live heap since attach", kPatienceMs);
        QCOMPARE(target.finish().status, 0);
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
    }
};

TIDEMARK_SUITE(StackPanelsTest);

} // namespace tidemark::test

#include "stack_panels_test.moc"
#include "tests/support/pythons.h"
