#include "tests/support/programs.h"

#include <QImage>
#include <unistd.h>

namespace tidemark::test {

class BadInputTest : public QObject {
    Q_OBJECT

    static constexpr int kNobody = 65534;

    static void verifyRefusal(const QStringList& arguments, int status, const QString& cause) {
        const Outcome outcome = runTidemark(arguments);
        VERIFY_CONTAINS(outcome.err, cause);
        QCOMPARE(outcome.err.count('\n'), 1);
        QCOMPARE(outcome.out, "");
        QCOMPARE(outcome.status, status);
    }

    static QString openFolder() {
        QString folder = QFileInfo(scratch("x")).path();
        QFile::setPermissions(folder, QFile::Permissions(0x7777));
        return folder;
    }

private Q_SLOTS:
    void mistakesOnTheCommandLineAreNamed() {
        verifyRefusal({"attach", "-o", scratch("a"), "2147483646"}, 2, "no such process");
        verifyRefusal({"attach", "12x"}, 2, "is not a PID");
        verifyRefusal({"attach"}, 2, "either PIDs or --name");
        verifyRefusal({"attach", "--name", "no-such-" + QString::number(getpid())}, 2, "no process matches");
        verifyRefusal({"recrod"}, 2, "neither a command nor a file");
        verifyRefusal({"report", "--jsno", "x"}, 2, "--jsno");
        verifyRefusal({"run", "--interval", "0", "true"}, 125, "interval must be");
        verifyRefusal({"run"}, 125, "command to run is missing");
    }

    void aCommandThatCannotRunExitsAsEnvDoes() {
        const QString file = scratch("a");
        verifyRefusal({"run", "-o", file, "--", "no-such-command"}, 127, "command not found");
        verifyRefusal({"run", "-o", file, "--", writeFile("text", "x")}, 126, "cannot execute");
        verifyRefusal({"run", "-o", "/no/such/folder/a", "--", "true"}, 125, "cannot write");
        QVERIFY(!QFile::exists(file));
    }

    void anExistingOutputIsKept() {
        const QString file = writeFile("a", "precious");
        verifyRefusal({"run", "-o", file, "--", "true"}, 125, "--force");
        verifyRefusal({"run", "--force", "-o", file, "--", "no-such-command"}, 127, "not found");
        QCOMPARE(readFile(file), "precious");
        QCOMPARE(runTidemark({"run", "--force", "-o", file, "--", "true"}).status, 0);
        QCOMPARE(reportOf(file)["command"], "true");
    }

    void aLiveRecordingCannotBeOverwritten() {
        Running target(scripted("input"));
        const QString file = scratch("a");
        const Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 0));
        verifyRefusal({"attach", "--force", "-o", file, target.pidText()}, 2, "being recorded right now");
    }

    void aThreadIdLeadsToItsProcess() {
        Running target(scripted("thread[ threadid input ] sleep=60000"));
        const QString file = scratch("a");
        const Outcome outcome = runTidemark({"attach", "--duration", "0.1", "-o", file, target.readLine()});
        VERIFY_CONTAINS(outcome.err, "is a thread of process " + target.pidText());
        QCOMPARE(reportOf(file)["processes"][0]["pid"], target.pid());
    }

    void aNameMustMatchOneTree() {
        const QString name = "twin" + QString::number(getpid());
        const QString program = scratch(name);
        QFile::link(scripted("").first(), program);
        Running first({program, "[", "input", "]", "ready", "input"});
        first.readLine();
        const QString file = scratch("a");
        QCOMPARE(runTidemark({"attach", "--duration", "0.1", "-o", file, "--name", name}).status, 0);
        QCOMPARE(reportOf(file)["processes"].toArray().size(), 2);
        const Running second({program, "input"});
        verifyRefusal({"attach", "--name", name}, 2, "2 processes match");
    }

    void anotherUsersProcessGivesRssAndTheReasonForNoMore() {
        if (geteuid() != 0)
            QSKIP("needs root, to act as two users");
        Running target(scripted("touch=20 ready input"));
        target.readLine();
        const QString folder = openFolder();
        QFile::copy(builtFile("bin/tidemark"), folder + "/tidemark");
        Running recorder({folder + "/tidemark", "attach", "--duration", "0.3", "-o", folder + "/a", target.pidText()},
                         [] {
                             if (setgid(kNobody) != 0 || setuid(kNobody) != 0)
                                 _exit(99);
                         });
        VERIFY_CONTAINS(recorder.finish().err, "belongs to another user (root)");
        const QJsonObject report = reportOf(folder + "/a");
        VERIFY_NEAR(report["peak_bytes"].toDouble(), 22 * kMiB, 3 * kMiB);
        QVERIFY(report["processes"][0]["peak_pss_bytes"].isNull());
        VERIFY_CONTAINS(report["not_seen"].toVariant().toStringList().join(' '), "permission denied");
    }

    void underPkexecTheRunBelongsToTheInvokingUser() {
        if (geteuid() != 0)
            QSKIP("needs root, to act as two users");
        const Running target(scripted("input"));
        const QString file = openFolder() + "/a";
        const QStringList pkexec{"env", "PKEXEC_UID=" + QString::number(kNobody)};
        const Running recorder(pkexec + tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 0));
        for (const char* part : {"", "-wal", "-shm"})
            QCOMPARE(QFileInfo(file + part).ownerId(), kNobody);
        VERIFY_CONTAINS(runProgram(pkexec + tidemarkCommand({"attach", "-o", scratch("roots"), target.pidText()})).err,
                        "Permission denied");
    }

    void filesThatAreNotRunsAreNamedForWhatTheyAre() {
        const QByteArray run = readFile(recordRun({"true"}));
        const QString foreign = scratch("other.db");
        querySql(foreign, "CREATE TABLE t (x)");
        verifyRefusal({"report", writeFile("a", "")}, 2, "is empty");
        verifyRefusal({"report", writeFile("a", run.left(run.size() / 2))}, 2, "truncated or damaged");
        verifyRefusal({"report", writeFile("a", run.left(10))}, 2, "truncated or damaged");
        verifyRefusal({"report", writeFile("a", "Dear diary,\n")}, 2, "not a Tidemark run");
        verifyRefusal({"report", foreign}, 2, "not a Tidemark run");
        verifyRefusal({"report", scratch("absent")}, 2, "No such file");
        verifyRefusal({"plot", QDir::tempPath(), "-o", scratch("a.png")}, 2, "is a folder");
    }

    void plotDrawsWithoutADisplayAndRefusesNonsense() {
        const QString trace = sourceFile("tests/data/traces/node_sawtooth.dat");
        const QString picture = scratch("a.png");
        const QString other = sourceFile("tests/data/traces/gunicorn_restarts.dat");
        QCOMPARE(runProgram(QStringList{"env", "-u", "DISPLAY"} +
                            tidemarkCommand({"plot", trace, other, "--size", "800x500", "-o", picture}))
                     .err,
                 "");
        QCOMPARE(QImage(picture).size(), QSize(800, 500));
        VERIFY_CONTAINS(QImage(picture).text("Description"), "gunicorn_restarts: Growing");
        verifyRefusal({"plot", trace, "-o", picture}, 2, "already exists");
        verifyRefusal({"plot", trace, "-o", scratch("a.gif")}, 2, ".png, .svg or .pdf");
        verifyRefusal({"plot", trace, "--size", "5x5", "-o", scratch("a.png")}, 2, "picture size");
        verifyRefusal({"plot", trace, "--from", "1h", "-o", scratch("a.png")}, 2, "outside the run");
        verifyRefusal({"plot", trace, "--by", "site", "-o", scratch("a.png")}, 2, "Record with stacks");
    }
};

TIDEMARK_SUITE(BadInputTest);

} // namespace tidemark::test

#include "bad_input_test.moc"
