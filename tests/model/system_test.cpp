#include "model/record/pss_probe.h"
#include "model/system/process_list.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class SystemTest : public QObject {
    Q_OBJECT

    static Sweep sweepOf(std::initializer_list<ProcRollup> rollups, Time cost = 1ms) {
        Sweep sweep{.cost = cost};
        for (const ProcRollup& rollup : rollups)
            sweep.entries.push_back({.rollup = rollup});
        return sweep;
    }

private Q_SLOTS:
    void aNameMayHoldAnything() {
        const auto stat = parseStat("12 (a) R 1 (\n b) S 7 12 9 0 -1 4194368 1 0 0 0 0 0 0 0 20 0 3 0 555 1000 25\n");
        QVERIFY(stat);
        QCOMPARE(stat->name, "a) R 1 (\n b");
        QCOMPARE(stat->parentPid, 7);
        QCOMPARE(stat->threads, 3);
        QCOMPARE(stat->startTicks, 555);
        QVERIFY(stat->forkedWithoutExec);
        QVERIFY(!parseStat("12 (cut"));
    }

    void aZombieHasNoRssRatherThanZero() {
        QVERIFY(!parseStatus("Name:\tx\nTgid:\t5\nUid:\t1\t1\t1\t1\n")->rss);
        QCOMPARE(parseStatus("Tgid:\t5\nVmRSS:\t  12 kB\n")->rss, 12288);
    }

    void aKernelThreadIsRefusedByName() {
        const QString root = scratch("proc");
        QDir().mkpath(root + "/2");
        QFile::copy(writeFile("stat", "2 (kthreadd) S 0 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0 1 0 0\n"),
                    root + "/2/stat");
        QFile::copy(writeFile("status", "Name:\tkthreadd\nTgid:\t2\n"), root + "/2/status");
        VERIFY_CONTAINS(errorOf([&] { processWithId(Proc(root.toStdString()), 2); }), "(kthreadd) is a kernel thread");
    }

    void sweepsOfAHugeTargetKeepToTheirBudget() {
        SweepPacer pacer;
        Time spent{};
        for (Time now{}; now < 10min; now += 100ms) {
            if (pacer.due(now, 4, 8 * kGiB + now.count() * 1000, true)) {
                spent += 300ms;
                pacer.accept(sweepOf({{8 * kGiB, 8 * kGiB, 8 * kGiB}}, 300ms));
            }
        }
        VERIFY_NEAR(toSeconds(spent), 0.02 * 600, 0.5);
    }

    void aDipCausedByAnUnseenForkIsNotBelieved() {
        SweepPacer pacer;
        QVERIFY(pacer.accept(sweepOf({{100 * kMiB, 100 * kMiB, 100 * kMiB}})));
        QVERIFY(!pacer.accept(sweepOf({{100 * kMiB, 50 * kMiB, 0}})));
        QVERIFY(pacer.accept(sweepOf({{100 * kMiB, 50 * kMiB, 0}, {100 * kMiB, 50 * kMiB, 0}})));
    }

    void aRealFallIsBelievedAtOnce() {
        SweepPacer pacer;
        QVERIFY(pacer.accept(sweepOf({{100 * kMiB, 100 * kMiB, 100 * kMiB}})));
        QVERIFY(pacer.accept(sweepOf({{50 * kMiB, 50 * kMiB, 50 * kMiB}})));
    }
};

TIDEMARK_SUITE(SystemTest);

} // namespace tidemark::test

#include "system_test.moc"
