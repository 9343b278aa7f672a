#include "model/record/sampling/pss_probe.h"
#include "model/symbols/loaded_files.h"
#include "model/system/descriptor.h"
#include "model/system/output_file.h"
#include "model/system/process_list.h"
#include "model/system/socket_queues.h"
#include "model/system/target_files.h"
#include "tests/support/testing.h"

#include <linux/magic.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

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
    void aLibraryThatIsMappedToBeReadIsNotLoadedThere() {
        const auto files = loadedFilesIn("1000-2000 r--p 00000000 fe:00 7 /opt/small app\n"
                                         "2000-3000 r-xp 00000000 fe:00 7 /opt/small app\n"
                                         "3000-4000 rw-p 00000000 fe:00 7 /opt/small app\n"
                                         "10000-20000 r--p 00000000 fe:00 8 /lib/libm.so.6\n"
                                         "20000-30000 r--p 00000000 fe:00 9 /lib/libc.so.6\n"
                                         "30000-32000 r--p 00000000 fe:00 9 /lib/libc.so.6\n"
                                         "32000-3c000 r-xp 00002000 fe:00 9 /lib/libc.so.6\n"
                                         "3c000-40000 rw-p 0000c000 fe:00 9 /lib/libc.so.6\n"
                                         "40000-41000 rwxp 00000000 00:00 0\n"
                                         "50000-52000 r-xp 00000000 00:00 0 [vdso]\n");
        QVERIFY((files == std::vector<LoadedFile>{{"/opt/small app", 0x1000, 0x4000},
                                                  {"/lib/libc.so.6", 0x30000, 0x40000},
                                                  {"[vdso]", 0x50000, 0x52000}}));
    }

    void whatWaitsInASocketCountsOnce_data() {
        QTest::addColumn<int>("type");
        QTest::newRow("TCP") << int(SOCK_STREAM);
        QTest::newRow("UDP") << int(SOCK_DGRAM);
    }
    void whatWaitsInASocketCountsOnce() {
        QFETCH(int, type);
        // A socket on loopback may be its own peer.
        const Descriptor own(socket(AF_INET, type, 0));
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        socklen_t length = sizeof address;
        QCOMPARE(bind(own.number(), generic, length), 0);
        QCOMPARE(getsockname(own.number(), generic, &length), 0);
        QCOMPARE(::connect(own.number(), generic, length), 0);
        std::string message(20'000, 'x');
        QCOMPARE(write(own.number(), message.data(), message.size()), 20'000);
        QVERIFY(recv(own.number(), message.data(), 1, MSG_PEEK) > 0);
        struct stat file{};
        QCOMPARE(fstat(own.number(), &file), 0);

        SocketQueues queues;
        const Bytes queued = queues.take(file.st_ino);
        QVERIFY2(queued >= 20'000 && queued < 80'000, qPrintable(QString::number(queued)));
        QCOMPARE(queues.take(file.st_ino), 0);
    }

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

    void fieldsThatGvisorLeavesOutAreUnknown() {
        const auto status = parseStatus("Tgid:\t5\nVmSize:\t900 kB\nVmRSS:\t12 kB\nVmData:\t4 kB\n");
        QVERIFY(!status->anonymous && !status->file && !status->swap && !status->highWater);
    }

    void sharedHugePagesCountOnceInATree() {
        const auto entryWith = [](int sharedKiB) {
            const QString smaps =
                QString("1000-2000 r-xp 0 08:01 7 /bin/db\nRss: 4 kB\nPss: 4 kB\n"
                        "200000-a00000 rw-s 0 00:0f 99 /anon_hugepage (deleted)\nShared_Hugetlb: %1 kB\n"
                        "a00000-c00000 rw-p 0 00:0f 98 /anon_hugepage (deleted)\nPrivate_Hugetlb: 2048 kB\n")
                    .arg(sharedKiB);
            return Sweep::Entry{.map = parseMemoryMap(smaps.toStdString()).value()};
        };
        Sweep sweep{.entries = {entryWith(8192), entryWith(8192)}};
        divideSharedHugePages(sweep);
        QCOMPARE(sweep.entries[0].map.byKind["Huge pages"] + sweep.entries[1].map.byKind["Huge pages"], 12 * kMiB);
    }

    void aMergedStackIsKnownByAThreadsAddress() {
        const char* smaps = "100000-900000 rw-p 0 00:00 0\nRss: 64 kB\nPss: 64 kB\nVmFlags: rd wr mr mw me ac nh\n"
                            "a00000-b00000 rw-p 0 00:00 0\nRss: 8 kB\nPss: 8 kB\nVmFlags: rd wr mr mw me ac nh\n";
        QCOMPARE(parseMemoryMap(smaps, [] { return std::vector<std::uint64_t>{0x8ff000}; })->byKind["Stacks"],
                 64 * kKiB);
    }

    void onlyOrdinaryFilesOfBoundedSizeAreOpenedForATarget() {
        const TargetFiles files(getpid());
        const std::string file = writeFile("file", "12345").toStdString();
        const std::string folder = file.substr(0, file.rfind('/'));
        QVERIFY(mkfifo((folder + "/pipe").c_str(), 0600) == 0 && symlink("loop", (folder + "/loop").c_str()) == 0 &&
                symlink(("/../.." + file).c_str(), (folder + "/link").c_str()) == 0);
        QCOMPARE(files.open(folder + "/link").read(), "12345");
        QVERIFY(!files.open(file, 4));
        for (const std::string& path :
             {folder + "/pipe", folder + "/loop", folder, std::string("/dev/zero"), std::string("/proc/self/status")})
            QVERIFY2(!files.open(path), path.c_str());
    }

    void nfsAndSmbGetNoWal() {
        QVERIFY(isNetworkFileSystem(NFS_SUPER_MAGIC) && isNetworkFileSystem(SMB_SUPER_MAGIC));
        QVERIFY(!isNetworkFileSystem(EXT4_SUPER_MAGIC) && !isNetworkFileSystem(TMPFS_MAGIC));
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
