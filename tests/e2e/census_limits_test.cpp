// A census stays within its means, stops when asked, tries again, and leaves nothing behind.
#include "tests/support/marked_lines.h"
#include "tests/support/stacks.h"

#include <QDir>
#include <csignal>
#include <sys/resource.h>

namespace tidemark::test {

class CensusLimitsTest : public QObject {
    Q_OBJECT

    static int censusesIn(const QString& file) {
        return QFile::exists(file) ? querySql(file, "SELECT count(*) FROM census").toInt() : 0;
    }
    static bool waitForCensuses(const QString& file, int more) {
        const int wanted = censusesIn(file) + more;
        return QTest::qWaitFor([&] { return censusesIn(file) >= wanted; }, kPatienceMs);
    }
    static double largest(const QString& file, const QString& dimension, const QString& name) {
        return querySql(file, QString("SELECT max(bytes) FROM samples WHERE dimension = '%1' AND name = '%2'")
                                  .arg(dimension, name))
            .toDouble();
    }
    static Bytes peakOf(const Running& process) {
        const QString status = readFile(QString("/proc/%1/status").arg(process.pid()));
        return status.section("VmHWM:", 1).section("kB", 0, 0).trimmed().toLongLong() * kKiB;
    }
    /// Its data, and not its address space, of which the threads' stacks and arenas reserve much.
    static void capMemory(int pid, rlim_t bytes) {
        const rlimit limit{bytes, RLIM_INFINITY};
        prlimit(pid, RLIMIT_DATA, &limit, nullptr);
    }
    static QString goProgram() {
        QString built = scratch("crowd");
        runProgram({"env", "CGO_ENABLED=0", "GOCACHE=" + builtFile("go-cache"), "go", "build", "-o", built,
                    sourceFile("tests/targets/harm/crowd.go")});
        return built;
    }
    static QStringList idleJvm() {
        const QString classes = scratch("classes");
        runProgram({"javac", "-d", classes, sourceFile("tests/targets/harm/Idle.java")});
        return {"java", "-XX:+UseSerialGC", "-Xmn8m", "-cp", classes, "Idle"};
    }
    static QString ask(Running& program, const QByteArray& line) {
        program.writeLine(line);
        return program.readLine();
    }

private Q_SLOTS:
    void initTestCase() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
    }

    void addressSpaceThatWasNeverTouchedCostsNothing_data() {
        QTest::addColumn<QStringList>("command");
        QTest::addColumn<QString>("owner");
        QTest::addColumn<double>("bytes");
        const QString program = builtFile("tests/spacious");
        QTest::newRow("a reservation") << QStringList{program, "reserve"} << "Other mapped memory" << 10'000 * 32.0;
        QTest::newRow("a block") << QStringList{program, "untouched"} << "untouched" << double(2 * kGiB);
        QTest::newRow("ASan") << QStringList{program + "_asan", "1000"} << "list" << 0.0;
    }
    void addressSpaceThatWasNeverTouchedCostsNothing() {
        QFETCH(QStringList, command);
        QFETCH(QString, owner);
        QFETCH(double, bytes);
        Running target(command);
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}), [] { capMemory(0, kGiB); });
        QVERIFY(waitForCensuses(file, 3));
        QVERIFY2(peakOf(recorder) < 48 * kMiB, qPrintable(QString::number(peakOf(recorder))));
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 0);
        VERIFY_NEAR(largest(file, "owner", owner), bytes, 16 * kKiB);
    }

    void aCensusWithoutRoomHasTypesAndGetsOwnersOnceThereIsSome() {
        Running target({builtFile("tests/spacious"), "3000000"});
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        constexpr Bytes kCap = 200 * kMiB;
        Running recorder(attachTo(target, file, {"--objects=0.1"}), [] { capMemory(0, kCap); });
        QVERIFY(waitForNotSeen(file, "more than a quarter of the memory"));
        QCOMPARE(querySql(file, "SELECT count(owner) FROM holdings"), "0");
        QVERIFY2(peakOf(recorder) < kCap / 2, qPrintable(QString::number(peakOf(recorder))));

        capMemory(recorder.pid(), 4 * kGiB);
        QTRY_VERIFY_WITH_TIMEOUT(largest(file, "owner", "list") > 0, kPatienceMs);
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(largest(file, "owner", "list"), 3e6 * 32);
        QCOMPARE(reportOf(file)["complete"], true);
    }

    void aPythonHeapWithoutRoomForItsGraphIsCountedByType() {
        Running target(
            {"/usr/bin/python3", "-c",
             "rows = [[i + .5 for i in range(20_000)] for _ in range(100)]; print('ready', flush=True); input()"});
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        constexpr Bytes kCap = 200 * kMiB;
        Running recorder(attachTo(target, file, {}), [] { capMemory(0, kCap); });
        QVERIFY(waitForNotSeen(file, "types but no owners"));
        QVERIFY2(peakOf(recorder) < kCap / 2, qPrintable(QString::number(peakOf(recorder))));
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 0);
        VERIFY_NEAR(largest(file, "type", "float"), 2e6 * 24, 10'000);
        QCOMPARE(querySql(file, "SELECT count(owner) FROM holdings"), "0");
    }

    void aKilledRecorderLeavesGosProfileOff() {
        Running target({goProgram()});
        QCOMPARE(ask(target, "rate"), "0");
        Running recorder(attachTo(target, scratch("run.tidemark"), {"--objects"}));
        QTRY_VERIFY_WITH_TIMEOUT(ask(target, "rate") != "0", kPatienceMs);
        kill(-recorder.pid(), SIGKILL); // With all of its group.
        QTRY_COMPARE_WITH_TIMEOUT(ask(target, "rate"), "0", kPatienceMs);
    }

    void aGoProgramMayChangeItsOwnRate() {
        Running target({goProgram()});
        QCOMPARE(ask(target, "rate"), "0");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        QTRY_VERIFY_WITH_TIMEOUT(ask(target, "rate") != "0", kPatienceMs);
        for (const char* order : {"keep", "rate 2097152"}) {
            ask(target, order);
            QVERIFY(waitForCensuses(file, 10));
        }
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(ask(target, "rate"), "2097152");
        const QJsonObject line = groupsIn(file, {"--at", "end"}, "line").value(0);
        VERIFY_CONTAINS(line["name"].toString(), markedLine("harm/crowd.go"));
        VERIFY_NEAR(line["bytes"].toDouble(), 32 * kMiB, 8 * kMiB);
    }

    void aJvmsFilesArePrivateAndGoWithAKilledRecorder() {
        Running target(idleJvm());
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        const auto ours = [&] { return QDir("/tmp").entryInfoList({QString("tidemark-%1-*").arg(recorder.pid())}); };
        QVERIFY(waitForCensuses(file, 1));
        QCOMPARE(ours().size(), 1);
        QCOMPARE(runProgram({"stat", "-c", "%F %a", ours().front().filePath()}).out, "directory 700\n");
        recorder.signal(SIGKILL);
        QTRY_VERIFY_WITH_TIMEOUT(ours().isEmpty(), kPatienceMs);
    }

    void aJvmThatDoesNotAnswerHoldsUpNoRecorder() {
        Running target(idleJvm());
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        QVERIFY(waitForCensuses(file, 1));
        target.signal(SIGSTOP);
        QVERIFY(waitForRecording(file, reportOf(file)["duration_s"].toDouble() + 2));
        recorder.signal(SIGTERM);
        // It would wait 30 s for each answer.
        QTRY_VERIFY_WITH_TIMEOUT(!recorder.alive(), 20'000);
        target.signal(SIGCONT);
        QTRY_VERIFY_WITH_TIMEOUT(!runProgram({"jcmd", target.pidText(), "JFR.check"}).out.contains("tidemark"),
                                 kPatienceMs);
    }

    void nodeStartsAsAUserWhoCannotReadOurScript() {
        if (asOrdinaryUser({}).isEmpty())
            QSKIP("Only root can change its user");
        const QString closed = scratch("closed");
        runProgram({"mkdir", "-m", "700", closed});
        const QString tidemark = installTo(closed);
        const QString dropsItself = "process.setuid(65534); new worker_threads.Worker('console.log(42)', {eval: true})";
        for (const char* stacks : {"--stacks", "--no-stacks"}) {
            for (const QStringList& command :
                 {asOrdinaryUser({"node", "-p", "42"}), QStringList{"node", "-e", dropsItself}}) {
                const Outcome outcome = runProgram(QStringList{"env", "-C", "/", tidemark, "run", "-q", "--objects",
                                                               stacks, "-o", scratch("run.tidemark"), "--"} +
                                                   command);
                QCOMPARE(outcome.err, "");
                QCOMPARE(outcome.out, "42\n");
            }
        }
    }

    void nodesChildrenAndWorkersReportToo() {
        const QString keeper =
            writeFile("keeper.js", "const kept = []; (function keep() {\n"
                                   "kept.push(Buffer.alloc(1 << 18, 1)); globalThis.scratch = new Array(5e4).fill(0);\n"
                                   "if (kept.length < 200) setTimeout(keep, 20); })();\n");
        for (const char* start : {"child_process.fork(process.argv[1], {execArgv: []})",
                                  "new worker_threads.Worker(process.argv[1], {execArgv: []})"}) {
            const QString file = recordRun({"sh", "-c", R"(node -e "$0" "$1")", start, keeper}, {"--objects"});
            QVERIFY2(largest(file, "site", "keep keeper.js:2") > 4e6, start);
        }
    }
};

TIDEMARK_SUITE(CensusLimitsTest);

} // namespace tidemark::test

#include "census_limits_test.moc"
