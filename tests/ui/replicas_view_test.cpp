#include "tests/support/fleets.h"
#include "tests/ui/driver.h"

namespace tidemark::test {

class ReplicasViewTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTableOfReplicasOpensOnThoseThatDiffer() {
        Driver user;
        user.open(fleetTable(40));
        auto& table = user.find<ReplicaTable>();
        QCOMPARE(table.topLevelItemCount(), 40);
        QCOMPARE(table.topLevelItem(0)->text(0) + " " + table.topLevelItem(0)->text(1), "api-007 Growing");
        QCOMPARE(table.topLevelItem(1)->text(0) + " " + table.topLevelItem(1)->text(1), "api-003 Higher");
        const QPolygonF curve = table.topLevelItem(0)->data(2, CellDelegate::kCellRole).value<Cell>().curve;
        QVERIFY(curve.last().y() - curve.first().y() > 0.4);

        table.setCurrentItem(table.topLevelItem(1));
        const RunSession& session = *user.window.session();
        QTRY_VERIFY_WITH_TIMEOUT(session.snapshot().scene->process != ProcessId::Tree, kPatienceMs);
        QCOMPARE(session.snapshot().run->process(session.snapshot().scene->process)->name, "api-003");
    }

    void manyRunsAreRanked() {
        QStringList files;
        for (int replica = 0; replica < 12; ++replica) {
            QString table = "seconds,rss_mib\n";
            for (int second = 0; second < 200; ++second)
                table += QString("%1,%2\n").arg(second).arg(100 + replica % 3 + (replica == 5 ? second / 4.0 : 0));
            files << writeFile(QString("web%1.csv").arg(replica), table.toUtf8());
        }
        Driver user;
        user.drop(files);
        auto& table = user.find<ReplicaTable>();
        QCOMPARE(table.topLevelItemCount(), 12);
        QCOMPARE(table.topLevelItem(0)->text(0), "web5");
        QCOMPARE(user.sentence(), "Of 12 replicas, web5 grows.");
        QCOMPARE(user.badge(), "1 stands out");
    }
};

TIDEMARK_SUITE(ReplicasViewTest);

} // namespace tidemark::test

#include "replicas_view_test.moc"
