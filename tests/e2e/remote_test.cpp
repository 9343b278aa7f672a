#include "model/core/units.h"
#include "tests/support/servers.h"
#include "tests/support/stacks.h"

#include <QJsonArray>
#include <csignal>

namespace tidemark::test {

class RemoteTest : public QObject {
    Q_OBJECT

    std::optional<SshServer> m_server;

    QStringList remotely(const QString& command, const QString& file, const QStringList& rest) const {
        return tidemarkCommand(QStringList{command, "--host", "127.0.0.1", "--ssh", m_server->client, "-o", file} +
                               rest);
    }

private Q_SLOTS:
    void initTestCase() { m_server.emplace(); }
    void cleanupTestCase() { m_server.reset(); }

    void aLeakIsFoundThroughSsh() {
        const QString file = scratch("remote.tidemark");
        const Outcome outcome = runProgram(remotely("run", file, {"--", builtFile("tests/service"), "10", "4"}));
        QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
        const QJsonObject report = reportOf(file);
        QCOMPARE(report["complete"], true);
        VERIFY_NEAR(report["verdict"]["bytes_per_s"].toDouble(), 10 * kMiB, kMiB);
        VERIFY_CONTAINS(groupsIn(file).value(0)["name"].toString(), "handleRequest");
    }

    void argumentsOutputAndStatusArriveUnchanged() {
        const QStringList words{"a b", "", "$(false); `x` 'q' \"d\" \\", "two\nlines", "*", "--host", "é"};
        const Outcome outcome =
            runProgram(remotely("run", scratch("words.tidemark"),
                                QStringList{"-q", "--", "sh", "-c", "printf '[%s]' \"$@\"; exit 7", "sh"} + words));
        QCOMPARE(outcome.out, "[" + words.join("][") + "]");
        QCOMPARE(outcome.status, 7);
        const QString none = scratch("none.tidemark");
        QCOMPARE(runProgram(remotely("run", none, {"--", "no-such-program"})).status, 127);
        QVERIFY(!QFile::exists(none));
    }

    void ctrlCEndsTheRecordingCleanly() {
        Running target(scripted("touch=9 input"));
        const QString file = scratch("stopped.tidemark");
        Running recorder(remotely("attach", file, {target.pidText()}));
        QVERIFY(waitForRecording(file, 0.5));
        kill(-recorder.pid(), SIGINT);
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(reportOf(file)["complete"], true);
        QVERIFY(target.alive());
    }

    void aDroppedConnectionKeepsWhatCameAndLeavesTheTarget() {
        Running target(scripted("touch=9 input"));
        const QString file = scratch("dropped.tidemark");
        Running recorder(remotely("attach", file, {target.pidText()}));
        QVERIFY(waitForRecording(file, 1));
        QCOMPARE(runProgram({"pkill", "-KILL", "-P", recorder.pidText()}).status, 0); // Its ssh.
        const Outcome outcome = recorder.finish();
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "was lost");
        QCOMPARE(reportOf(file)["complete"], false);
        QVERIFY(reportOf(file)["duration_s"].toDouble() >= 1);
        QCOMPARE(target.finish().status, 0);
    }

    void aMissingOrMismatchedRecorderIsExplained() {
        const auto with = [&](const QString& program) {
            return runProgram(remotely("attach", scratch("x.tidemark"), {"--remote-tidemark", program, "1"})).err;
        };
        VERIFY_CONTAINS(with("/no/tidemark"), "is not installed on 127.0.0.1");
        const QString future = writeFile("future", "#!/bin/sh\necho Welcome; echo tidemark-remote 99 9.0; cat\n");
        QFile::setPermissions(future, QFile::ReadOwner | QFile::ExeOwner);
        VERIFY_CONTAINS(with(future), "Tidemark 9.0 on 127.0.0.1 does not match");
        VERIFY_CONTAINS(runTidemark({"attach", "--host=-oProxyCommand=false", "-o", scratch("x"), "1"}).err,
                        "is not a host");
    }
};

TIDEMARK_SUITE(RemoteTest);

} // namespace tidemark::test

#include "remote_test.moc"
