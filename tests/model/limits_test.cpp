// The readers of limits, on trees of files laid out as the kernel's documentation describes them.
#include "model/analysis/policy/policy.h"
#include "model/record/sampling/oom_witness.h"
#include "tests/support/testing.h"

#include <QDir>
#include <csignal>

namespace tidemark::test {

class LimitsTest : public QObject {
    Q_OBJECT

    QString m_root;

    void put(const QString& path, const QString& text) {
        QDir().mkpath(QFileInfo(m_root + path).path());
        QFile file(m_root + path);
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(text.toUtf8() + '\n');
    }
    Proc proc() const { return Proc((m_root + "/proc").toStdString()); }

    void makeUnified() {
        put("/proc/self/mountinfo", "30 1 0:26 / " + m_root + "/cg rw shared:4 - cgroup2 cgroup2 rw");
        put("/proc/7/cgroup", "0::/pod/app");
        for (const auto& [file, text] :
             QMap<QString, QString>{{"memory.max", "1000"},
                                    {"memory.current", "900"},
                                    {"memory.high", "800"},
                                    {"memory.stat", "anon 500\ninactive_file 150\nactive_file 50"},
                                    {"memory.swap.max", "300"},
                                    {"memory.swap.current", "100"},
                                    {"cgroup.procs", "6"},
                                    {"app/memory.max", "600"},
                                    {"app/memory.current", "200"},
                                    {"app/memory.high", "max"},
                                    {"app/cgroup.procs", "7\n8"},
                                    {"app/memory.events", "oom 9\noom_kill 2\noom_group_kill 5"},
                                    {"app/memory.pressure", "some avg10=0.00 total=77\nfull avg10=0.00 total=5"}}
                 .toStdMap())
            put("/cg/pod/" + file, text);
    }

private Q_SLOTS:
    void init() { m_root = scratch("tree"); }

    void theAncestorWithTheLeastRoomIsTheLimit() {
        makeUnified();
        const CgroupMemory memory = Cgroup::of(proc(), 7)->read();
        QCOMPARE(memory.usage, 200);
        QCOMPARE(memory.limit, 1000);
        QCOMPARE(memory.held, 700);
        QCOMPARE(memory.high, 800);
        QCOMPARE(memory.swapLeft, 200);
        QCOMPARE(memory.stalled, 77);
        QCOMPARE(memory.oomKills, 2);
        QCOMPARE(Cgroup::named(proc(), "/pod").pids(), (std::vector{6, 7, 8}));
        VERIFY_CONTAINS(errorOf([&] { Cgroup::named(proc(), "/none"); }), "no cgroup '/none'");
    }

    void theChargeIsDividedWithoutWhatCanBeDropped() {
        makeUnified();
        put("/cg/pod/app/memory.stat", "shmem_thp 1\nshmem 70\nsock 20\nkernel 99\nkernel_stack 1\npagetables "
                                       "2\nslab_reclaimable 90\nslab_unreclaimable 4");
        const CgroupMemory memory = Cgroup::of(proc(), 7)->read();
        QCOMPARE(memory.sharedMemory, 70);
        QCOMPARE(memory.sockets, 20);
        QCOMPARE(memory.kernel, 7);
    }

    void version1InAContainerIsRead() {
        put("/proc/self/mountinfo",
            "1 1 0:1 / /x rw - cgroup2 none rw\n2 1 0:2 /docker/a " + m_root + "/cg rw - cgroup cgroup rw,memory");
        put("/proc/7/cgroup", "5:cpu:/other\n4:memory:/docker/a\n0::/");
        put("/cg/cgroup.procs", "7");
        put("/cg/memory.limit_in_bytes", "5000");
        put("/cg/memory.usage_in_bytes", "3000");
        put("/cg/memory.stat", "inactive_file 1\ntotal_inactive_file 1000");
        put("/cg/memory.oom_control", "oom_kill_disable 0\noom_kill 3");
        const CgroupMemory memory = Cgroup::of(proc(), 7)->read();
        QCOMPARE(memory.held, 2000);
        QCOMPARE(memory.oomKills, 3);
        put("/cg/memory.limit_in_bytes", "9223372036854771712");
        QVERIFY(!Cgroup::of(proc(), 7)->read().limit);
    }

    void whatTheMachineLacksIsUnknown() {
        put("/proc/meminfo", "MemTotal: 100 kB\nMemAvailable:   40 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB");
        QCOMPARE(readHostMemory(proc()).available, 40 * kKiB);
        QVERIFY(!readHostMemory(proc()).swapUsed && !readHostMemory(proc()).stalled);
        put("/proc/meminfo", "SwapTotal: 30 kB\nSwapFree: 10 kB\nZswap: 1 kB\nZswapped: 4 kB");
        put("/sys/block/zram0/mm_stat", "  8192  100  4096 0 0");
        const HostMemory host = readHostMemory(proc());
        QCOMPARE(host.swapUsed, 20 * kKiB);
        QCOMPARE(host.zswapUsed, kKiB);
        QCOMPARE(host.zramStored, 8192);
        QCOMPARE(host.zramUsed, 4096);
        put("/proc/7/limits", "Max open files 5 5 files\nMax address space   4096   unlimited  bytes");
        QCOMPARE(addressSpaceLimit(proc(), 7), 4096);
    }

    void aLongWarmUpIsNotTakenForGrowth() {
        // 3 MiB a reading for 12 readings, and then 0.4 MiB: 40 MiB over the warm level takes 100 more.
        PolicyWatch watch({.growth = 40 * kMiB}, 100ms, true);
        int reading = 0;
        while (!watch.read(reading * 100ms,
                           {2 * kMiB + 3 * kMiB * std::min(reading, 12) + 410 * kKiB * std::max(reading - 12, 0)}))
            ++reading;
        VERIFY_NEAR(reading, 112, 3);
    }

    void eachCountedKillExplainsOneSigkillInItsOwnCgroup() {
        makeUnified();
        const Proc tree = proc();
        OomWitness witness(tree, {});
        const auto dies = [&](std::optional<int> signal) {
            witness.follow(7);
            return witness.judge({.pid = 7, .life = {0s, 10s}, .ended = true, .signal = signal}).has_value();
        };
        witness.look(9s, 0);
        witness.follow(7);
        witness.look(10s, 1); // Somewhere else on the machine.
        QVERIFY(!dies(SIGKILL));
        put("/cg/pod/app/memory.events", "oom_kill 3");
        witness.look(10s, 2);
        QVERIFY(!dies(SIGTERM) && !dies({}));
        QVERIFY(dies(SIGKILL));
        QVERIFY(!dies(SIGKILL));
    }
};

TIDEMARK_SUITE(LimitsTest);

} // namespace tidemark::test

#include "limits_test.moc"
