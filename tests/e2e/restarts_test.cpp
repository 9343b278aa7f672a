#include "tests/support/programs.h"

#include <csignal>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace tidemark::test {

class RestartsTest : public QObject {
    Q_OBJECT

    static QStringList waysOfRestarting(const QString& file) {
        QStringList ways;
        for (const QJsonObject& restart : findingsOf(reportOf(file), "restart"))
            ways.append(restart["evidence"]["how"].toString());
        return ways;
    }

    /// The body of the reply, or nothing.
    static QByteArray fetch(const QString& socketPath) {
        sockaddr_un address{.sun_family = AF_UNIX};
        qstrncpy(address.sun_path, qPrintable(socketPath), sizeof address.sun_path);
        QFile stream;
        const bool connected = stream.open(socket(AF_UNIX, SOCK_STREAM, 0),
                                           QIODevice::ReadWrite | QIODevice::Unbuffered, QFile::AutoCloseHandle) &&
                               ::connect(stream.handle(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
        return connected && stream.write("GET / HTTP/1.0\r\n\r\n") > 0 ? stream.readAll().split('\n').last()
                                                                       : QByteArray();
    }

private Q_SLOTS:
    void aSupervisorRestartingItsChild() {
        const QString file =
            recordRun(scripted("[ leak=20 exit=1 ] wait [ leak=20 raise=11 ] wait sleep=300 [ leak=20 ] wait"));
        QCOMPARE(waysOfRestarting(file), (QStringList{"replaced", "replaced"}));
    }

    void aRollingRestart() {
        const QString file = recordRun(scripted("[ touch=20 sleep=2500 ] sleep=2000 [ touch=20 sleep=2500 ] wait"));
        QCOMPARE(waysOfRestarting(file), QStringList{"rolling"});
    }

    void aProgramThatExecutesItselfAgain() {
        QCOMPARE(waysOfRestarting(recordRun(scripted("touch=20 sleep=1000 reexec"))), QStringList{"reexecuted"});
    }

    void aShellLoopIsNoRestart() {
        QCOMPARE(waysOfRestarting(recordRun({"sh", "-c", "for i in 1 2 3; do sleep 0.5; done"})), QStringList());
    }

    void followingKeepsRecordingAcrossARestartOfTheService() {
        const QStringList service = scripted("touch=20 ready input sleep=" + QString::number(getpid() % 50));
        Running first(service);
        first.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "--follow", "-o", file, first.pidText()}));
        QVERIFY(waitForRecording(file, 0.6));
        first.finish();
        const Running bystander(scripted("input"));
        const Running second(service);
        QTRY_COMPARE_WITH_TIMEOUT(findingsOf(reportOf(file), "restart").size(), 1, kPatienceMs);
        recorder.signal(SIGINT);
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(querySql(file, "SELECT group_concat(pid) FROM processes"), first.pidText() + "," + second.pidText());
    }

    void eachRestartOfAGunicornWorkerIsMarked() {
        const QString socketPath = scratch("socket");
        const QString file = scratch("run.tidemark");
        Running recorder(
            tidemarkCommand({"run", "-o", file, "--", "/usr/bin/gunicorn", "--chdir", sourceFile("tests/targets"), "-w",
                             "2", "--max-requests", "40", "-b", "unix:" + socketPath, "leaky_app:app"}),
            [] { setenv("PYTHONDONTWRITEBYTECODE", "1", 1); });
        QTRY_VERIFY_WITH_TIMEOUT(!fetch(socketPath).isEmpty(), kPatienceMs);
        QMap<int, int> served;
        for (int request = 0; request < 200; ++request) {
            ++served[fetch(socketPath).toInt()];
            QTest::qWait(40);
        }
        QTest::qWait(2000);
        recorder.signal(SIGTERM);
        // gunicorn's own log tells which workers it replaced.
        QList<int> logged;
        for (const auto& match :
             QRegularExpression(R"(\[(\d+)\] \[INFO\] Autorestarting)").globalMatch(recorder.finish().err))
            logged.append(match.captured(1).toInt());
        QList<int> marked;
        for (const QJsonObject& restart : findingsOf(reportOf(file), "restart"))
            marked.append(restart["pid"].toInt());
        std::ranges::sort(logged);
        std::ranges::sort(marked);
        QVERIFY(logged.size() >= 3);
        QCOMPARE(marked, logged);
    }

    void aParallelBuildHasNoRestarts() {
        const QString makefile = writeFile(
            "Makefile",
            ".PHONY: all\nall: 1.o 2.o 3.o 4.o 5.o 6.o 7.o 8.o\n"
            "%.o:\n\techo '#include <map>' > $*.cpp; echo '#include <iostream>' >> $*.cpp\n\tg++ -c $*.cpp\n");
        const QString file = recordRun({"make", "-s", "-j2", "-C", QFileInfo(makefile).path()}, {"--interval", "20ms"});
        QCOMPARE(querySql(file, "SELECT count(*) FROM processes WHERE name = 'cc1plus'"), "8");
        QCOMPARE(waysOfRestarting(file), QStringList());
    }
};

TIDEMARK_SUITE(RestartsTest);

} // namespace tidemark::test

#include "restarts_test.moc"
