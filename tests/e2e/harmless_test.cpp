// The target behaves as it does alone.
#include "tests/support/stacks.h"

#include <csignal>
#include <elf.h>
#include <random>
#include <span>
#include <thread>
#include <unistd.h>

namespace tidemark::test {

class HarmlessTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLateSeccompFilterKillsNothingAndKeepsItsStacks_data() {
        QTest::addColumn<QString>("way");
        QTest::addColumn<QString>("mode");
        for (const char* way : {"prctl", "syscall", "instruction"})
            for (const char* mode : {"--stacks", "--stacks=exact"})
                QTest::addRow("%s %s", way, mode) << way << mode;
    }
    void aLateSeccompFilterKillsNothingAndKeepsItsStacks() {
        QFETCH(QString, way);
        QFETCH(QString, mode);
        QCOMPARE(runProgram(awkward({"sandboxed", way})).status, 0);
        const QString file = recordRun(awkward({"sandboxed", way}), {mode});
        const QStringList pids = querySql(file, "SELECT pid FROM processes ORDER BY process_id").split('\n');
        QCOMPARE(totalIn(groupsIn(file, {"--pid", pids.first(), "--allocated"}), "keep"), 4 * kMiB);
        QCOMPARE(pids.size(), 2);
        QCOMPARE(totalIn(groupsIn(file, {"--pid", pids.last(), "--at", "end"}), "keep"), 6 * kMiB);
    }

    void pythonSurvivesAFilterThatForbidsReadingItsFrames() {
        const char* script = "import ctypes, struct\n"
                             "code = ctypes.create_string_buffer(struct.pack('HBBI' * 4, 0x20, 0, 0, 0, 0x15, 0, 1, 14,"
                             " 6, 0, 0, 0x80000000, 6, 0, 0, 0x7fff0000))\n" // Kills for rt_sigprocmask.
                             "libc = ctypes.CDLL('libc.so.6'); libc.prctl(38, 1, 0, 0, 0)\n"
                             "assert libc.prctl(22, 2, struct.pack('HP', 4, ctypes.addressof(code))) == 0\n"
                             "kept = [bytes(100_000) for _ in range(300)]";
        VERIFY_CONTAINS(notSeenIn(recordRun({"/usr/bin/python3", "-c", script}, {})), "no Python frames from then on");
    }

    void aDeathBySigsysNamesTheFlag() {
        const Outcome outcome =
            runTidemark(QStringList{"run", "-o", scratch("a"), "--"} + awkward({"refused", "prctl"}));
        QCOMPARE(outcome.status, 128 + SIGSYS);
        VERIFY_CONTAINS(outcome.err, "--no-stacks");
    }

    void anIndexOfUnwindTablesThatWereStrippedIsNotFollowed() {
        QByteArray program = readFile(builtFile("tests/scripted"));
        const auto* header = reinterpret_cast<const Elf64_Ehdr*>(program.data());
        const std::span segments(reinterpret_cast<const Elf64_Phdr*>(program.data() + header->e_phoff),
                                 header->e_phnum);
        const Elf64_Phdr& index = *std::ranges::find(segments, PT_GNU_EH_FRAME, &Elf64_Phdr::p_type);
        // After three words of heading come pairs of a function and its table.
        const std::span words(reinterpret_cast<std::int32_t*>(program.data() + index.p_offset), index.p_filesz / 4);
        for (std::size_t i = 4; i < words.size(); i += 2)
            words[i] = -(1 << 30);
        QStringList command = scripted("touch=20 sleep=100");
        command.front() = writeFile("stripped", program);
        QFile::setPermissions(command.front(), QFile::ReadOwner | QFile::ExeOwner);
        QCOMPARE(runTidemark(QStringList{"run", "-o", scratch("run.tidemark"), "--"} + command).status, 0);
    }

    void aHookTakesLittleStack() {
        const int alone = runProgram(awkward({"stack"})).out.toInt();
        const int hooked =
            runTidemark(QStringList{"run", "-q", "-o", scratch("a"), "--"} + awkward({"stack"})).out.toInt();
        qInfo("%d bytes alone, %d hooked", alone, hooked);
        QVERIFY(alone > 0 && hooked > alone && hooked < 1536);
    }

    void eachSignalArrivesOnce_data() {
        QTest::addColumn<bool>("toGroup");
        QTest::newRow("to the recorder") << false;
        QTest::newRow("to the process group") << true;
    }
    void eachSignalArrivesOnce() {
        QFETCH(bool, toGroup);
        Running recorder(tidemarkCommand({"run", "-q", "-o", scratch("a"), "--"}) + awkward({"signals"}));
        QCOMPARE(recorder.readLine(), "ready");
        for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGALRM, SIGWINCH, SIGUSR1, SIGRTMIN, SIGRTMIN, SIGPWR}) {
            kill(toGroup ? -recorder.pid() : recorder.pid(), signal);
            QCOMPARE(recorder.readLine().toInt(), signal);
        }
        sigqueue(recorder.pid(), SIGRTMAX, {.sival_int = 7}); // The recorder takes it after all that came before.
        QCOMPARE(recorder.readLine(), QString("%1=7").arg(SIGRTMAX));
        recorder.signal(SIGUSR2);
        const Outcome outcome = recorder.finish();
        QCOMPARE(outcome.out, "");
        QCOMPARE(outcome.status, 0);
    }

    void forksAndExecsNeverWaitForAStoppedRecorder() {
        // A wait of a tenth of a second for each would make this outlast any test's patience.
        Running recorder(tidemarkCommand({"run", "-q", "-o", scratch("a"), "--", "sh", "-c",
                                          "echo ready; read go; for i in $(seq 700); do /bin/true; done; echo done"}));
        QCOMPARE(recorder.readLine(), "ready");
        recorder.signal(SIGSTOP);
        recorder.writeLine();
        QCOMPARE(recorder.readLine(), "done");
        recorder.signal(SIGCONT);
        QCOMPARE(recorder.finish().status, 0);
    }

    void attachingLeavesABlockedWriteWhole() {
        Running target(awkward({"writes"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        const Outcome outcome = runProgram(attachTo(target, file, {"--stacks", "--duration", "0.2"}));
        VERIFY_CONTAINS(outcome.err, "blocked in the middle of a transfer");
        QCOMPARE(querySql(file, "SELECT count(*) FROM events WHERE kind = 'stacks_attached'"), "1"); // Its reader.
        target.writeLine();
        QCOMPARE(target.finish().status, 0);
    }

    void aSecondAttachDoesNotEndASleep() {
        Running target(awkward({"sleeps"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        const Running first(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        VERIFY_CONTAINS(runProgram(attachTo(target, scratch("b"), {"--stacks", "--duration", "0.1"})).err,
                        "another recording");
        target.signal(SIGTERM);
        QCOMPARE(target.finish().status, 0);
    }

    void aRecorderKilledWhileItHoldsAThreadLeavesItSound_data() {
        QTest::addColumn<QString>("scenario");
        QTest::newRow("computing") << "computes";
        QTest::newRow("asleep") << "sleeps";
    }
    void aRecorderKilledWhileItHoldsAThreadLeavesItSound() {
        QFETCH(QString, scenario);
        std::mt19937 random(15);
        int caught = 0;
        for (int round = 0; round < 400 && caught < 15; ++round) {
            Running target(awkward({scenario}));
            target.readLine();
            const QString status = "/proc/" + target.pidText() + "/status";
            Running recorder(attachTo(target, scratch("a"), {"--stacks", "--duration", "0.05"}));
            // All of its signals are blocked only while it is borrowed.
            const QString recorderStat = "/proc/" + recorder.pidText() + "/stat";
            bool borrowed = false;
            for (int look = 1; !borrowed && (look % 64 != 0 || readFile(recorderStat).contains(QByteArray(") S ")) ||
                                             recorder.alive());
                 ++look)
                borrowed = readFile(status).contains("SigBlk:\tffffffff");
            std::this_thread::sleep_for(Time(random() % 3 * (random() % 300)));
            recorder.signal(SIGKILL);
            recorder.finish();
            caught += borrowed;
            QTRY_VERIFY_WITH_TIMEOUT(!readFile(status).contains("SigBlk:\tffffffff"), kPatienceMs);
            target.signal(SIGTERM);
            QCOMPARE(target.finish().status, 0);
        }
        QVERIFY(caught > 0);
    }

    void childrenThatLiveInASignalHandlerGetStacks() {
        Running target(awkward({"handler"}));
        target.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        QTRY_COMPARE_WITH_TIMEOUT(
            querySql(file, "SELECT count(DISTINCT pid) FROM samples WHERE dimension = 'metric' AND name = 'heap'"), "4",
            kPatienceMs);
        QCOMPARE(target.finish().status, 0);
        QCOMPARE(recorder.finish().err, "");
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "keep"), 6 * kMiB);
    }
};

TIDEMARK_SUITE(HarmlessTest);

} // namespace tidemark::test

#include "harmless_test.moc"
