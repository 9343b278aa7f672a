// Other C libraries, kernels, allocators and places to be installed.
#include "tests/support/stacks.h"

#include <unistd.h>

namespace tidemark::test {

class SystemsTest : public QObject {
    Q_OBJECT

    /// tests/targets/plain.c with that glibc as its own; empty if ./dev could not fetch it.
    static QString builtFor(const QString& version) {
        const QString root = builtFile("glibc/" + version + "/x86_64-conda-linux-gnu/sysroot");
        QString program = scratch("plain");
        if (!QFile::exists(root))
            return {};
        const Outcome outcome = runProgram({"cc", "-g", "-no-pie", "--sysroot=" + root, "-B" + root + "/usr/lib64",
                                            "-L" + root + "/usr/lib64", "-Wl,-rpath," + root + "/lib64",
                                            "-Wl,--dynamic-linker," + root + "/lib64/ld-linux-x86-64.so.2", "-o",
                                            program, sourceFile("tests/targets/plain.c")});
        QTest::qVerify(outcome.status == 0, "it compiles", qPrintable(outcome.err), __FILE__, __LINE__);
        return program;
    }

private Q_SLOTS:
    void aProgramOnGlibc228IsLaunchedAndAttachedWithStacks() {
        const QString program = builtFor("2.28");
        if (program.isEmpty())
            QSKIP("this glibc comes from conda-forge, which needs micromamba");
        QCOMPARE(totalIn(groupsIn(recordRun({"sh", "-c", program + "; true"}, {}), {"--allocated"}), "keep"),
                 20 * kMiB);

        Running target({program});
        target.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        QCOMPARE(target.finish().status, 0);
        QCOMPARE(recorder.finish().err, "");
        VERIFY_CONTAINS(runTidemark({"export", file, "--format", "folded", "--at", "exit"}).out,
                        QRegularExpression("main plain.c:\\d+;keep plain.c:\\d+ 20971520"));
    }

    void aChildOnAGlibcTooOldForStacksStillRuns() {
        const QString program = builtFor("2.12");
        if (program.isEmpty())
            QSKIP("this glibc comes from conda-forge, which needs micromamba");
        const Outcome outcome = runTidemark({"run", "-q", "-o", scratch("a"), "--", "sh", "-c", program + "; echo $?"});
        QCOMPARE(outcome.err + outcome.out, "ready\ndone\n0\n");
    }

    void aPrefixWithABlankAndAColonRecordsStacks() {
        const QString file = scratch("run.tidemark");
        const QString program = installTo(scratch("my tools: new"));
        QCOMPARE(
            runProgram({program, "run", "-q", "-o", file, "--", "sh", "-c", builtFile("tests/plain") + "; true"}).err,
            "");
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "keep"), 20 * kMiB);
    }

    void mimalloc3sOwnStrdupIsSeen() {
        const QString library = builtFile("mimalloc/lib/libmimalloc.so.3");
        if (!QFile::exists(library))
            QSKIP("this allocator comes from conda-forge, which needs micromamba");
        const QString file = scratch("run.tidemark");
        runProgram(QStringList{"env", "LD_PRELOAD=" + library} +
                   tidemarkCommand({"run", "--stacks=exact", "-o", file, "--"}) + allocator({"known"}));
        QCOMPARE(totalIn(groupsIn(file), "by_strdup"), 12);
        QCOMPARE(totalIn(groupsIn(file), "by_malloc"), 100'000);
    }

    void stacksWithTheirGuardsInsideAreNotHeap_data() {
        QTest::addColumn<QString>("guards");
        QTest::newRow("marked") << "marked";
        QTest::newRow("unmarked") << "unmarked";
    }

    void stacksWithTheirGuardsInsideAreNotHeap() {
        QFETCH(QString, guards);
        const QString file = scratch("run.tidemark");
        const Running recorder(tidemarkCommand({"run", "--no-stacks", "-o", file, "--"}) + awkward({"stacks", guards}));
        QTRY_VERIFY_WITH_TIMEOUT(totalIn(groupsIn(file, {"--at", "end"}, "kind"), "Stacks") >= 16 * kMiB, kPatienceMs);
    }

    void aHeapThatACoroutineRunsInIsNotStacks() {
        Running target(awkward({"coroutine"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        const Running recorder(attachTo(target, file, {"--no-objects"}));
        QTRY_VERIFY_WITH_TIMEOUT(totalIn(groupsIn(file, {"--at", "end"}, "kind"), "Private") >= 32 * kMiB, kPatienceMs);
        QVERIFY(totalIn(groupsIn(file, {"--at", "end"}, "kind"), "Stacks") < kMiB);
    }

    void aProcessThatBecomesInvisibleHasNotEnded() {
        if (geteuid() != 0)
            QSKIP("mounting /proc needs root");
        const QString folder = openFolder();
        const QString file = folder + "/run.tidemark";
        const char* script = "import ctypes; print(flush=True); input(); ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n"
                             "kept = b'x' * (60 << 20); input()";
        Running recorder(
            QStringList{"unshare", "-m", "sh", "-c", "mount -t proc -o hidepid=2 proc /proc && exec \"$@\"", "sh"} +
            asOrdinaryUser(
                {installTo(folder), "run", "--no-stacks", "-o", file, "--", "/usr/bin/python3", "-c", script}));
        recorder.readLine();
        recorder.writeLine();
        QVERIFY(waitForNotSeen(file, "hidepid"));
        QTRY_VERIFY_WITH_TIMEOUT(reportOf(file)["peak_bytes"].toDouble() > 60 * kMiB, kPatienceMs);
        QCOMPARE(reportOf(file)["processes"][0]["ended"], false);
        recorder.writeLine();
        QCOMPARE(recorder.finish().status, 0);
    }

    void underGvisorStacksWorkAndMissingFieldsStayUnknown() {
        const QString folder = openFolder();
        const QStringList sandbox{"runsc",      "--root",         scratch("state"),
                                  "--rootless", "--network=none", "--ignore-cgroups",
                                  "do",         "--quiet",        "--force-overlay=false"};
        if (runProgram(QStringList{"env"} + sandbox + QStringList{"/bin/true"}).status != 0)
            QSKIP("gVisor does not run on this machine");
        const QString file = folder + "/run.tidemark";
        const Outcome outcome = runProgram(sandbox + tidemarkCommand({"run", "-q", "-o", file, "--"}) +
                                           scripted("touch=30 [ touch=10 sleep=500 ] wait"));
        QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "touch"), 40 * kMiB);
        QCOMPARE(querySql(file, "SELECT count(*) FROM samples WHERE name IN ('anon', 'file') AND bytes = 0"), "0");
    }

    void aRootRecorderReadsNoPerfMapThatTheTargetCouldNot() {
        if (geteuid() != 0)
            QSKIP("it needs root");
        const QString folder = openFolder();
        const QString secret = writeFile("secret", "0 7fffffffffff secret\n");
        QFile::setPermissions(secret, QFile::ReadOwner);
        QFile::copy(allocator({}).first(), folder + "/allocator");
        const QString file = scratch("run.tidemark");
        runProgram(QStringList{installTo(folder), "run", "--stacks=exact", "-o", file, "--"} +
                   asOrdinaryUser(
                       {"sh", "-c", "ln -s $1 /tmp/perf-$$.map; exec $0 generated", folder + "/allocator", secret}));
        QFile::remove("/tmp/perf-" + querySql(file, "SELECT pid FROM processes LIMIT 1") + ".map");
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "[generated"), 6543);
    }
};

TIDEMARK_SUITE(SystemsTest);

} // namespace tidemark::test

#include "systems_test.moc"
