#include "tests/support/censuses.h"
#include "tests/support/marked_lines.h"

namespace tidemark::test {

class RuntimesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void juliaHasItsOwnFunctionsAndLines() {
        const QString julia = builtFile("julia/bin/julia");
        if (!QFile::exists(julia))
            QSKIP("Julia comes from conda-forge, which needs micromamba");
        const QString file = recordRun({julia, "--startup-file=no", runtimeSource("orders.jl")}, {});
        const QString name = "handle! " + markedLine("runtimes/orders.jl");
        const QList<QJsonObject> lines = groupsIn(file, {"--at", "peak"}, "line");
        const auto kept = std::ranges::find_if(lines, [&](const QJsonObject& line) { return line["name"] == name; });
        QVERIFY(kept != lines.end());
        VERIFY_NEAR(kept->value("bytes").toDouble(), 600 * 64'000.0, 6e6);
    }

    void aNativeHeapIsReadFromOutside() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        const QString file = censusOf({builtFile("tests/ledger")});
        QCOMPARE(groupNamed(file, "type", "Payment")["count"].toInt(), 10'000);
        QCOMPARE(groupNamed(file, "type", "Refund")["count"].toInt(), 3'000);
        VERIFY_NEAR(groupNamed(file, "owner", "payments")["bytes"].toDouble(), 10'000 * (488 + 8), 496'000);
        VERIFY_NEAR(groupNamed(file, "owner", "refunds")["bytes"].toDouble(), 3'000 * (1016 + 56), 100'000);
        VERIFY_NEAR(groupNamed(file, "owner", "Lost")["bytes"].toDouble(), 4'000 * 2040, 400'000);
        VERIFY_CONTAINS(runTidemark({"explain", file, "payments"}).out, "Payment");
        QVERIFY(groupNamed(censusOf({builtFile("tests/ledger"), "fixed"}), "owner", "Lost").isEmpty());
    }

    void aListWhoseHeadKeepsMovingKeepsItsOwner() {
        Running target({builtFile("tests/ledger"), "notes"});
        target.readLine();
        const QString file = scratch("run.tidemark");
        QCOMPARE(runTidemark({"attach", "--objects=0.2", "--duration", "4", "-o", file, target.pidText()}).status, 0);
        const auto most = [&](const QString& owner) {
            return querySql(file, "SELECT max(bytes) FROM samples WHERE dimension = 'owner' AND name = '" + owner + "'")
                .toDouble();
        };
        QVERIFY(most("notes") > 0);
        QVERIFY(groupNamed(file, "owner", "notes")["bytes"].toDouble() > most("notes") / 2);
        QVERIFY(most("stack of the main thread") < most("notes") / 2);
    }

    void blocksAreJoinedToTheLinesThatMadeThem() {
        const QString file = recordRun({builtFile("tests/service"), "10", "4"}, {});
        const QString lastCensus = " FROM holdings WHERE time_s = (SELECT max(time_s) FROM holdings WHERE time_s < "
                                   "3.5) AND line LIKE 'service.cpp:%'";
        QCOMPARE(querySql(file, "SELECT count" + lastCensus + " AND type LIKE '%MiB'"), "1");
        QCOMPARE(querySql(file, "SELECT round(1.0 * bytes / count)" + lastCensus + " ORDER BY count DESC LIMIT 1")
                     .toDouble(),
                 8192 + 16);
    }

    void aHeapThatIsBeingCorruptedHarmsNoRecorder() {
        Running target({builtFile("tests/ledger"), "scribbles"});
        target.readLine();
        const QString file = scratch("run.tidemark");
        QCOMPARE(runTidemark({"attach", "--objects=0.01", "--duration", "4", "-o", file, target.pidText()}).status, 0);
        QCOMPARE(reportOf(file)["complete"], true);
        QVERIFY(target.alive());
    }

    void aQuietProgramIsSampledDenselyUnlessToldOtherwise() {
        const QStringList command{
            "/usr/bin/python3", "-c",
            "import time\ntime.sleep(2)\nkept = []\n"
            "for _ in range(400): kept += [bytes(967) for _ in range(20)]; time.sleep(.01)\ntime.sleep(1)"};
        const QJsonObject dense = groupsIn(recordRun(command, {}), {"--at", "peak"}).value(0);
        QVERIFY2(dense["error_bytes"].toDouble() < 0.8e6, qPrintable(QString::number(dense["error_bytes"].toDouble())));
        VERIFY_NEAR(dense["bytes"].toDouble(), 8e6, 2 * dense["error_bytes"].toDouble());
        QVERIFY(groupsIn(recordRun(command, {"--stack-interval", "256KiB"}), {"--at", "peak"})
                    .value(0)["error_bytes"]
                    .toDouble() > 1.2e6);
    }

    void explainGivesTheContainerTheLineAndItsSource() {
        const QStringList command{"/usr/bin/python3", sourceFile("tests/targets/shop.py"), scratch("no such file")};
        const QString file = recordRun(command, {"--objects"});
        const QString summary = reportOf(file).value("verdict")["summary"].toString();
        VERIFY_CONTAINS(summary, "shop.TRAIL[\"tenants\"][\"acme\"]");
        VERIFY_CONTAINS(summary, markedLine("shop.py"));
        VERIFY_CONTAINS(runTidemark({"explain", file}).out, "# KEPT");
        VERIFY_CONTAINS(runTidemark({"report", file, "--markdown"}).out, "# KEPT");
        QVERIFY(!runTidemark({"explain", file, "--own", "nothing/*"}).out.contains("# KEPT"));
        QVERIFY(!readFile(recordRun(command, {"--objects", "--no-source"})).contains("# KEPT"));
    }
};

TIDEMARK_SUITE(RuntimesTest);

} // namespace tidemark::test

#include "runtimes_test.moc"
