#include "tests/support/marked_lines.h"
#include "tests/support/stacks.h"

#include <QDir>
#include <csignal>

namespace tidemark::test {

class RuntimesTest : public QObject {
    Q_OBJECT

    static QString source(const QString& name) { return sourceFile("tests/targets/runtimes/" + name); }

    static QStringList commandFor(const QString& runtime) {
        const QString built = scratch("orders");
        if (runtime == "Java") {
            runProgram({"javac", "-g", "-d", built, source("Orders.java")});
            return {"java", "-XX:+UseSerialGC", "-Xms256m", "-Xmx256m", "-Xmn8m", "-cp", built, "Orders"};
        }
        if (runtime == "Node.js")
            return {"node", source("orders.js")};
        runProgram({"env", "CGO_ENABLED=0", "GOCACHE=" + builtFile("go-cache"), "go", "build", "-ldflags=-s -w", "-o",
                    built, source("orders.go")});
        return {built};
    }

    static QJsonObject groupNamed(const QString& file, const QString& by, const QString& name) {
        for (const QJsonObject& group : groupsIn(file, {"--at", "work-end"}, by))
            if (group["name"].toString().endsWith(name))
                return group;
        return {};
    }

    /// Waits for three censuses of a program that has already made all that it will.
    static QString censusOf(const QStringList& command) {
        Running target(command);
        target.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "--objects", "-o", file, target.pidText()}));
        const auto counted = [&] {
            return QFile::exists(file) && querySql(file, "SELECT count(*) FROM census").toInt() >= 3;
        };
        QTest::qVerify(QTest::qWaitFor(counted, kPatienceMs), "it is counted", "", __FILE__, __LINE__);
        recorder.signal(SIGINT);
        recorder.finish();
        return file;
    }

private Q_SLOTS:
    void aLeakIsFoundInTheLiveHeapAndItsTwinIsNot_data() {
        QTest::addColumn<QString>("runtime");
        QTest::addColumn<QString>("program");
        QTest::newRow("Java") << "Java" << "Orders.java";
        QTest::newRow("Node.js") << "Node.js" << "orders.js";
        QTest::newRow("Go") << "Go" << "orders.go";
    }
    void aLeakIsFoundInTheLiveHeapAndItsTwinIsNot() {
        QFETCH(QString, runtime);
        QFETCH(QString, program);
        const QStringList command = commandFor(runtime);
        const QString twin = scratch("twin.tidemark");
        Running healthy(tidemarkCommand({"run", "--objects", "-o", twin, "--"}) + command + QStringList{"fixed"});
        const QString file = recordRun(command + QStringList{"leaky"}, {"--objects"});
        QCOMPARE(healthy.finish().status, 0);

        const QJsonObject report = reportOf(file);
        const QJsonObject verdict = report["verdict"].toObject();
        QVERIFY2(verdict["state"] == "growing" && verdict["judged_on"] == "live_heap",
                 qPrintable(verdict["summary"].toString()));
        const double kept = (runtime == "Java" ? 1500 : 1000) * 20'000.0;
        const double rate = kept / querySql(file, "SELECT max(time_s) FROM samples").toDouble();
        VERIFY_NEAR(verdict["bytes_per_s"].toDouble(), rate, 0.35 * rate);
        VERIFY_CONTAINS(verdict["summary"].toString(), markedLine("runtimes/" + program));
        QVERIFY2(reportOf(twin).value("verdict")["growing"] != true,
                 qPrintable(reportOf(twin).value("verdict")["summary"].toString()));
        if (runtime == "Java")
            VERIFY_CONTAINS(verdict["summary"].toString(), "Orders.HISTORY");
        QVERIFY(!notSeenIn(file).contains("No stacks"));
        VERIFY_CONTAINS(groupsIn(file, {"--at", "work-end"}, "line").value(0)["name"].toString(),
                        markedLine("runtimes/" + program));
        if (runtime == "Go")
            QCOMPARE(groupNamed(file, "type", markedLine("runtimes/orders.go", "WAITS"))["count"].toInt(), 300);
    }

    void nativeStacksShowNoFixOfALineOfJavaScript() {
        const QStringList command = commandFor("Node.js") + QStringList{"leaky"};
        const QString blind = scratch("blind.tidemark");
        Running withoutObjects(tidemarkCommand({"run", "-o", blind, "--"}) + command);
        const QString seen = recordRun(command, {"--objects"});
        QCOMPARE(withoutObjects.finish().status, 0);
        const QString text = runTidemark({"compare", seen, blind, "--by", "line"}).out;
        QVERIFY2(text.startsWith("Undecided."), qPrintable(text));
        VERIFY_CONTAINS(text, "was not measured in");
        QVERIFY2(!text.contains("the largest difference"), qPrintable(text));
    }

    void juliaHasItsOwnFunctionsAndLines() {
        const QString julia = builtFile("julia/bin/julia");
        if (!QFile::exists(julia))
            QSKIP("Julia comes from conda-forge, which needs micromamba");
        const QString file = recordRun({julia, "--startup-file=no", source("orders.jl")}, {});
        const QString name = "handle! " + markedLine("runtimes/orders.jl");
        const QList<QJsonObject> lines = groupsIn(file, {"--at", "peak"}, "line");
        const auto kept = std::ranges::find_if(lines, [&](const QJsonObject& line) { return line["name"] == name; });
        QVERIFY(kept != lines.end());
        VERIFY_NEAR(kept->value("bytes").toDouble(), 600 * 64'000.0, 6e6);
    }

    void aJavaThreadsStackCountsForTheLineThatStartedIt() {
        const QString built = scratch("pools");
        runProgram({"javac", "-g", "-d", built, source("Pools.java")});
        const QString file = recordRun({"java", "-Xint", "-XX:+UseSerialGC", "-cp", built, "Pools"}, {"--objects"});
        // Each has 2,000 interpreted frames of about 100 bytes.
        const QJsonObject started = groupNamed(file, "line", markedLine("runtimes/Pools.java"));
        QVERIFY(started["count"].toInt() > 0);
        VERIFY_NEAR(started["bytes"].toDouble() / started["count"].toDouble(), 250'000, 120'000);
    }

    void javaOwnersWithoutAStaticFieldHavePlainNames() {
        const QString built = scratch("workers");
        runProgram({"javac", "-g", "-d", built, source("Workers.java")});
        const QString file = recordRun({"java", "-XX:+UseSerialGC", "-Xmn8m", "-cp", built, "Workers"}, {"--objects"});
        QVERIFY(!groupNamed(file, "owner", "ThreadLocal<java.util.ArrayList>").isEmpty());
        QVERIFY(!groupNamed(file, "owner", "stacks of worker threads").isEmpty());
        QVERIFY(!groupNamed(file, "owner", "Workers$Inbox.letters").isEmpty());
    }

    void aJvmIsLeftAsItWasFound() {
        Running target(commandFor("Java") << "leaky");
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "--objects", "-o", file, target.pidText()}));
        const QString ours = QString("tidemark-%1-*").arg(recorder.pid());
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(file) &&
                                     !querySql(file, "SELECT 1 FROM samples WHERE name = 'Orders$Order'").isEmpty(),
                                 kPatienceMs);
        recorder.signal(SIGINT);
        QCOMPARE(recorder.finish().status, 0);
        QVERIFY(!runProgram({"jcmd", target.pidText(), "JFR.check"}).out.contains("tidemark"));
        QCOMPARE(QDir("/tmp").entryList({ours, ".attach_pid" + target.pidText()}, QDir::Files | QDir::Hidden),
                 QStringList());
        const Outcome outcome = target.finish();
        QCOMPARE(outcome.status, 0);
        QVERIFY2(!outcome.out.contains("thread dump"), qPrintable(outcome.out));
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
