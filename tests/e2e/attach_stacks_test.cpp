#include "tests/support/stacks.h"

#include <csignal>
#include <sys/ptrace.h>
#include <thread>

namespace tidemark::test {

class AttachStacksTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        if (const QString answer = runTidemark({"doctor"}).out; answer.contains("Yama"))
            QSKIP(qPrintable(answer));
    }

    void blocksSinceTheAttachAreExact_data() {
        QTest::addColumn<QString>("library");
        QTest::newRow("glibc") << "";
        QTest::newRow("jemalloc") << "libjemalloc.so.2";
    }
    void blocksSinceTheAttachAreExact() {
        QFETCH(QString, library);
        Running target(QStringList{"env", "LD_PRELOAD=" + library} + allocator({"serves"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        target.writeLine();
        QCOMPARE(target.finish().status, 0);
        QCOMPARE(recorder.finish().err, "");
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "by_malloc"), 100'000);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "churn"), 0);
        VERIFY_CONTAINS(runTidemark({"groups", file, "--by", "site"}).out, "since attach");
    }

    void aProgramThatHasMappedLibcToReadItIsNotHarmed() {
        Running target(
            {"/usr/bin/python3", "-uc",
             "import mmap\n"
             "libc = open(next(line.split()[-1] for line in open('/proc/self/maps') if '/libc.so' in line))\n"
             "copy = mmap.mmap(libc.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)\n"
             "print(); input()"});
        target.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        target.writeLine();
        QCOMPARE(target.finish().status, 0);
    }

    void aSuccessorGetsTheAgentToo() {
        const QStringList service{builtFile("tests/service"), "2", QString::number(1000 + getpid())};
        Running first(service);
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(first, file, {"--stacks", "--follow"}));
        QVERIFY(waitForAgent(file));
        first.signal(SIGKILL);
        first.finish();
        const Running second(service);
        QTRY_VERIFY_WITH_TIMEOUT(
            totalIn(groupsIn(file, {"--pid", second.pidText(), "--at", "end"}), "handleRequest") > 0, kPatienceMs);
    }

    void aLibraryLoadedAfterTheAttachIsHookedToo() {
        Running target(allocator({"plugin"}));
        const QString file = scratch("run.tidemark");
        QTRY_VERIFY_WITH_TIMEOUT(readFile("/proc/" + target.pidText() + "/stat").contains(") S "), kPatienceMs);
        Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        QCOMPARE(target.finish().status, 0);
        recorder.finish();
        QCOMPARE(totalIn(groupsIn(file), "from_plugin"), 16'000);
    }

    void aWaitingSystemCallIsNotInterrupted() {
        Running target(allocator({"polls"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        const Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        target.writeLine();
        QCOMPARE(target.finish().status, 0);
    }

    void aProgramThatIsNotPieCanBeAttached() {
        Running target({"/usr/bin/python3", "-c",
                        "print(flush=True); input(); kept = bytearray(9_000_000); print(flush=True); input()"});
        target.readLine();
        const QString file = scratch("run.tidemark");
        const Running recorder(attachTo(target, file, {"--stacks"}));
        QVERIFY(waitForAgent(file));
        target.writeLine();
        QTRY_VERIFY_WITH_TIMEOUT(std::abs(groupsIn(file).value(0)["bytes"].toInteger() - 9'000'000) < 300'000,
                                 kPatienceMs);
        target.writeLine();
        QCOMPARE(target.finish().status, 0);
    }

    void twoHundredCyclesNeitherHangNorCrashAThreadedMallocLoop() {
        Running target(QStringList{"nice", "-n", "10"} + allocator({"spins"})); // It must not starve the other tests.
        target.readLine();
        constexpr int kMostTries = 300;
        int attached = 0;
        for (int cycle = 0; attached < 200 && cycle < kMostTries; ++cycle) {
            const QString file = scratch("run.tidemark");
            Running recorder(
                attachTo(target, file, {cycle % 20 == 7 ? "--stacks=exact" : "--stacks", "--duration", "20ms"}));
            // On a busy machine the target may not get to leave malloc in time.
            const QString complaint = recorder.finish().err;
            QVERIFY2(complaint.isEmpty() || complaint.contains("where loading a library is safe"),
                     qPrintable(complaint));
            attached += querySql(file, "SELECT count(*) FROM events WHERE kind = 'stacks_attached'") == "1";
            QVERIFY(target.alive());
        }
        QCOMPARE(attached, 200);
        target.signal(SIGTERM);
        QCOMPARE(target.finish().status, 0);
    }

    void aSecondRecorderIsTurnedAway() {
        Running target(allocator({"polls"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        const Running first(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        VERIFY_CONTAINS(runProgram(attachTo(target, scratch("b"), {"--stacks", "--duration", "0.1"})).err,
                        "another recording is taking its stacks");
    }

    void whatCannotBeHookedIsExplainedAndStillRecorded_data() {
        QTest::addColumn<QString>("program");
        QTest::addColumn<QString>("reason");
        QTest::newRow("static") << "hello_static" << "statically linked";
        QTest::newRow("ASan") << "hello_asan" << "sanitiser";
        QTest::newRow("traced") << "hello" << "already being traced";
    }
    void whatCannotBeHookedIsExplainedAndStillRecorded() {
        QFETCH(QString, program);
        QFETCH(QString, reason);
        Running target({builtFile("tests/" + program)});
        target.readLine();
        std::jthread debugger;
        if (program == "hello") {
            debugger = std::jthread([pid = target.pid()](const std::stop_token& stop) {
                for (ptrace(PTRACE_SEIZE, pid, 0, 0); !stop.stop_requested();)
                    std::this_thread::sleep_for(10ms);
            });
            QTRY_VERIFY_WITH_TIMEOUT(!readFile("/proc/" + target.pidText() + "/status").contains("TracerPid:\t0"),
                                     kPatienceMs);
        }
        VERIFY_CONTAINS(runTidemark({"doctor", target.pidText()}).out, reason);
        const QString file = scratch("run.tidemark");
        const Outcome outcome = runProgram(attachTo(target, file, {"--stacks", "--duration", "0.3"}));
        VERIFY_CONTAINS(outcome.err, reason);
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(notSeenIn(file), reason);
        QVERIFY(reportOf(file)["peak_bytes"].toDouble() > 0);
    }
};

TIDEMARK_SUITE(AttachStacksTest);

} // namespace tidemark::test

#include "attach_stacks_test.moc"
