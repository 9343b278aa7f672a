#include "tests/support/fleets.h"
#include "tests/support/programs.h"

namespace tidemark::test {

class ReplicasTest : public QObject {
    Q_OBJECT

    static QStringList standingsIn(const QJsonObject& report) {
        QStringList differing;
        for (const QJsonObject& replica : objectsOf(report["replicas"]))
            if (replica["standing"] != "usual" && replica["standing"] != "undecided")
                differing << replica["name"].toString() + " " + replica["standing"].toString();
        return differing;
    }

private Q_SLOTS:
    void theOneThatGrowsIsFoundHoweverManyOthersThereAre() {
        const QJsonObject report = reportOf(fleetTable(150));
        QCOMPARE(standingsIn(report), (QStringList{"api-007 growing", "api-003 higher"}));
        QCOMPARE(report["replicas"].toArray().size(), 150);
        VERIFY_NEAR(report["replicas"][0]["bytes_per_s"].toDouble() * 3600, 4 * kMiB, kMiB / 4.0);
        VERIFY_NEAR(report["replicas"][1]["above_peers_bytes"].toDouble(), 150 * kMiB, 5 * kMiB);
        QCOMPARE(report["verdict"]["state"], "growing");
        VERIFY_CONTAINS(report["verdict"]["summary"].toString(), "Of 150 replicas, api-007 grows, and api-003 is 1");
    }

    void aLeakIsNotHiddenByTheTrafficThatAllShare() {
        QCOMPARE(standingsIn(reportOf(fleetTable(20, false, -40))), (QStringList{"api-007 growing", "api-003 higher"}));
    }

    void eachIsSetAgainstThoseOfItsServiceThatRanAtTheSameTime() {
        // Four days of traffic. The pods are replaced on the third, and one of the new ones leaks 3 MiB an hour. Two
        // more run only at a peak.
        QString table = "minutes";
        for (const char* pod :
             {"old-1", "old-2", "old-3", "old-4", "new-1", "new-2", "new-3", "new-4", "peak-1", "peak-2"})
            table += QString(",api-7f-") + pod;
        table += ",search-1,search-2";
        std::mt19937 random(1);
        for (int minute = 0; minute < 96 * 60; minute += 10) {
            const double hour = minute / 60.0;
            table += QString("\n%1").arg(minute);
            for (int pod = 0; pod < 12; ++pod) {
                const bool runs = pod < 4 ? hour < 54 : pod < 8 ? hour >= 54 : pod >= 10 || (hour > 25 && hour < 35);
                const double size = (pod >= 10 ? 900 : 400) + 50 * std::sin(hour / 3.82) + double(random() % 40) / 10 +
                                    (pod == 6 ? 3 * (hour - 54) : 0);
                table += runs ? QString(",%1 MiB").arg(size, 0, 'f', 1) : ",";
            }
        }
        const QJsonObject report = reportOf(writeFile("pods.csv", table.toUtf8() + "\n"));
        QCOMPARE(standingsIn(report), QStringList{"api-7f-new-3 growing"});
        QCOMPARE(report["replicas"].toArray().size(), 12);
        VERIFY_NEAR(report["verdict"]["bytes_per_s"].toDouble() * 3600, 3 * kMiB, kMiB / 2.0);
    }

    void aHealthyFleetHasNoneThatDiffers() {
        const QJsonObject report = reportOf(fleetTable(30, true));
        QCOMPARE(standingsIn(report), QStringList());
        QCOMPARE(report["replicas"].toArray().size(), 30);
    }

    void severalRunsAreRankedWithWhatTheyHold() {
        QStringList files;
        for (const char* kind : {"a<b>", "cache", "c", "leak", "e"}) {
            files << scratch(kind + QString(".tidemark"));
            QCOMPARE(runTidemark({"run", "-o", files.last(), "--", "/usr/bin/python3",
                                  sourceFile("tests/targets/replica.py"), kind})
                         .status,
                     0);
        }
        const QJsonObject report = runTidemark(QStringList{"report", "--json"} + files).json();
        QCOMPARE(standingsIn(report), (QStringList{"leak growing", "cache higher"}));
        VERIFY_CONTAINS(report["replicas"][0]["holds"][0]["name"].toString(), "SESSIONS");
        const QJsonValue cache = report["replicas"][1]["holds"][0];
        VERIFY_CONTAINS(cache["name"].toString(), "CACHE");
        VERIFY_NEAR(cache["bytes"].toDouble(), 40'000 * 1100, 4 * kMiB);
        VERIFY_CONTAINS(runTidemark(QStringList{"report"} + files).out, "Of 5 replicas, leak grows, and cache is 4");
        VERIFY_CONTAINS(runTidemark(QStringList{"report", "--markdown"} + files).out, "| a\\<b\\> |");
        const QString page = runTidemark(QStringList{"report", "--html"} + files).out;
        QVERIFY(page.count("<polyline") == 5 && !page.contains("a<b>"));

        const Outcome broken =
            runTidemark(QStringList{"report", writeFile("broken.tidemark", "SQLite format 3")} + files);
        QCOMPARE(broken.status, 2);
        VERIFY_CONTAINS(broken.err, "broken.tidemark");
    }
};

TIDEMARK_SUITE(ReplicasTest);

} // namespace tidemark::test

#include "replicas_test.moc"
