// A run is never lost or changed by accident.
#include "tests/support/stacks.h"

#include <QDir>
#include <csignal>
#include <sys/resource.h>

namespace tidemark::test {

class KeepingRunsTest : public QObject {
    Q_OBJECT

    static QString longLog() {
        QByteArray text = "CMDLINE long\n";
        for (int i = 0; i < 400'000; ++i)
            text += "MEM " + QByteArray::number(100 + i % 97) + ".000000 " + QByteArray::number(1'700'000'000 + i) +
                    ".0000\n";
        return writeFile("long.dat", text);
    }

    static Outcome withAddressSpace(rlim_t bytes, const QStringList& arguments) {
        const rlimit limit{bytes, bytes};
        return Running(tidemarkCommand(arguments), [&] { setrlimit(RLIMIT_AS, &limit); }).finish();
    }

private Q_SLOTS:
    void noOutputReplacesALiveRun() {
        const QString live = scratch("live.png");
        Running recorder(tidemarkCommand({"run", "-o", live, "--"}) + scripted("touch=5 input"));
        QVERIFY(waitForRecording(live, 0));
        const QString log = sourceFile("tests/data/imports/psrecord.csv");
        for (const QStringList& command :
             {QStringList{"export", log, "--format", "csv"}, {"import", log}, {"plot", log}})
            VERIFY_CONTAINS(runTidemark(command + QStringList{"--force", "-o", live}).err, "is being recorded");
        recorder.finish();
        QCOMPARE(reportOf(live)["complete"], true);
    }

    void ctrlCDuringAnImportKeepsTheOldFileAndLeavesNoOther() {
        const QString log = longLog();
        const QString old = writeFile("old.tidemark", "precious");
        const auto files = [&] { return QFileInfo(old).dir().entryList(QDir::Files | QDir::Hidden); };
        Running import(tidemarkCommand({"import", log, "--force", "-o", old}));
        while (files().size() == 1 && import.alive()) {
        }
        import.signal(SIGINT);
        // On a busy machine it may have finished first.
        QVERIFY(import.finish().status == 128 + SIGINT || reportOf(old)["complete"] == true);
        QVERIFY(readFile(old) == "precious" || reportOf(old)["complete"] == true);
        QCOMPARE(files(), QStringList{"old.tidemark"});
    }

    void capturedOutputLeavesAnExistingLogAlone() {
        const QString log = writeFile("run.tidemark.log", "precious");
        QCOMPARE(runTidemark({"run", "--capture-output", "-o", log.chopped(4), "--", "echo", "hello"}).status, 0);
        QCOMPARE(readFile(log), "precious");
    }

    void aRunThatIsRenamedGoesOnUnderItsNewName() {
        const QString first = scratch("first.tidemark");
        const QString second = scratch("second.tidemark");
        Running recorder(tidemarkCommand({"run", "-o", first, "--"}) + scripted("touch=30 input"));
        QVERIFY(waitForRecording(first, 0.3));
        QVERIFY(QFile::rename(first, second));
        QVERIFY(waitForRecording(second, 1.5));
        VERIFY_CONTAINS(recorder.finish().err, "second.tidemark");
        QCOMPARE(reportOf(second)["complete"], true);
        QCOMPARE(querySql(second, "SELECT min(time_s) FROM samples"), "0.0");
        QCOMPARE(QFileInfo(first).dir().entryList(QDir::Files | QDir::Hidden), QStringList());
    }

    void aRunCopiedWithItsWalIntoAReadOnlyFolderHasItsReadings() {
        const QString live = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "-o", live, "--"}) + scripted("touch=30 input"));
        QVERIFY(waitForRecording(live, 0.5));
        recorder.signal(SIGSTOP);
        const QString folder = openFolder();
        const QString program = installTo(folder);
        runProgram({"cp", live, live + "-wal", folder});
        runProgram({"chmod", "-R", "a=rX", folder});
        const Outcome outcome = runProgram(asOrdinaryUser({program, "report", "--json", folder + "/run.tidemark"}));
        runProgram({"chmod", "-R", "u+w", folder});
        VERIFY_NEAR(outcome.json()["peak_bytes"].toDouble(), 32 * kMiB, 3 * kMiB);
    }

    void aLiveRunIsLiveFromAnotherPidNamespace() {
        const QStringList elsewhere{"unshare", "-rpf", "--mount-proc"};
        if (runProgram(elsewhere + QStringList{"true"}).status != 0)
            QSKIP("this machine allows no user namespaces");
        const QString live = scratch("run.tidemark");
        const Running recorder(tidemarkCommand({"run", "-o", live, "--"}) + scripted("input"));
        QVERIFY(waitForRecording(live, 0));
        const Outcome outcome = runProgram(elsewhere + tidemarkCommand({"report", live}));
        QCOMPARE(outcome.status, 0);
        QVERIFY2(!outcome.out.contains("incomplete"), qPrintable(outcome.out));
    }

    void lookingAtAnOlderFormatLeavesEveryByte() {
        const QByteArray original = readFile(sourceFile("tests/data/runs/format-1.tidemark"));
        const QString file = writeFile("old.tidemark", original);
        for (const QStringList& command :
             {QStringList{"report", file}, {"groups", file, "--by", "site"}, {"export", file, "--format", "csv"}})
            QCOMPARE(runTidemark(command).status, 0);
        QVERIFY(readFile(file) == original);
    }

    void runningOutOfMemoryIsOnePlainMessage() {
        const QString log = longLog();
        int shortages = 0;
        for (rlim_t limit = 40 * kMiB; limit < 200 * kMiB; limit += 16 * kMiB) {
            const Outcome outcome = withAddressSpace(limit, {"export", log, "--format", "trace", "-o", scratch("a")});
            const bool said = outcome.status == 2 && outcome.err.contains("ran out of memory");
            QVERIFY2(said || outcome.status == 0 || outcome.err.contains("loading shared libraries"),
                     qPrintable(outcome.err));
            shortages += said;
        }
        QVERIFY(shortages > 0);
    }

    void aRecorderOutOfMemoryNeverTakesTheTargetWithIt() {
        int shortages = 0;
        for (rlim_t limit = 40 * kMiB; limit < 200 * kMiB; limit += 8 * kMiB) {
            const Outcome outcome = withAddressSpace(limit, QStringList{"run", "-o", scratch("a"), "--objects", "--"} +
                                                                scripted("ready sleep=100 exit=7"));
            QVERIFY2(outcome.out.isEmpty() ? outcome.status < 128 : outcome.status == 7, qPrintable(outcome.err));
            shortages += outcome.err.contains("ran out of memory");
        }
        QVERIFY(shortages > 0);
    }
};

TIDEMARK_SUITE(KeepingRunsTest);

} // namespace tidemark::test

#include "keeping_runs_test.moc"
