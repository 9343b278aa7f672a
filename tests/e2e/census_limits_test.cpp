// A census stays within its means, stops when asked, tries again, and leaves nothing behind.
#include "tests/support/stacks.h"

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
};

TIDEMARK_SUITE(CensusLimitsTest);

} // namespace tidemark::test

#include "census_limits_test.moc"
