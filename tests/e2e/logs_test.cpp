// What the program was doing then: its log along the run, and times by the clock.
#include "tests/support/stacks.h"

#include <QDateTime>

namespace tidemark::test {

class LogsTest : public QObject {
    Q_OBJECT

    static QStringList logging(const QStringList& file = {}) {
        return QStringList{"env", "PYTHONPATH=" + sourceFile("resources/helpers"), "/usr/bin/python3",
                           "-B",  sourceFile("tests/targets/serving.py"),          "logged"} +
               file;
    }
    static void verifyTheStep(const QJsonObject& report) {
        const QJsonObject step = findingsOf(report, "step").value(0);
        const QString lines = QJsonDocument(step["log"].toArray()).toJson();
        VERIFY_CONTAINS(lines, "loading tenant acme from postgres://app:");
        QVERIFY2(!lines.contains("hunter2") && !lines.contains("served 5"), qPrintable(lines));
        VERIFY_CONTAINS(step["evidence"]["owner"].toString(), "serving.TENANTS");
    }
    /// As the program itself wrote it: "2026-09-14 14:32:05".
    QDateTime timeOf(const QByteArray& text) const {
        const QByteArray log = readFile(m_log);
        return QDateTime::fromString(log.mid(log.lastIndexOf('\n', log.indexOf(text)) + 1, 19), "yyyy-MM-dd HH:mm:ss");
    }

    QString m_log;
    QString m_run;

private Q_SLOTS:
    void initTestCase() {
        m_log = scratch("service.log");
        m_run = recordRun(logging({m_log}), {});
    }

    void aLogIsLaidAlongARunAndNotStored() {
        const QByteArray before = readFile(m_run);
        verifyTheStep(reportOf(m_run, {"--log", m_log}));
        VERIFY_CONTAINS(runTidemark({"report", m_run, "--log", m_log}).out, "loading tenant acme");
        QCOMPARE(readFile(m_run), before);
        QCOMPARE(querySql(m_run, "SELECT count(*) FROM log"), "0");
    }

    void capturedOutputHasTimesAndIsMasked() {
        const QString file = recordRun(logging(), {"--capture-output"});
        verifyTheStep(reportOf(file));
        QCOMPARE(querySql(file, "SELECT count(*) FROM log"), "61");
        QVERIFY(!readFile(file).contains("hunter2hunter2@"));
    }

    void aLogThatIsFollowedGivesOnlyItsNewLines() {
        const QString log = writeFile("followed.log", "2020-01-01 10:00:00 from before\n");
        const QString file = recordRun(logging({log}), {"--log", log});
        verifyTheStep(reportOf(file));
        QCOMPARE(querySql(file, "SELECT count(*) FROM log"), "61");
    }

    void momentsAreTakenByTheClock() {
        const auto heldAt = [&](const QString& when) { return totalIn(groupsIn(m_run, {"--at", when}), "logged"); };
        const QDateTime loading = timeOf("loading tenant");
        QVERIFY(heldAt(loading.addSecs(-1).toString("'T'HH:mm:ss")) < kMiB);
        VERIFY_NEAR(heldAt(loading.addSecs(2).toString("'T'HH:mm:ss")), 40 * kMiB, kMiB);
        VERIFY_NEAR(heldAt(loading.addSecs(2).toUTC().toString(Qt::ISODate)), 40 * kMiB, kMiB);
        const QStringList around{"--from", loading.addSecs(-1).toString(Qt::ISODate), "--to",
                                 loading.addSecs(2).toString("HH:mm:ss")};
        VERIFY_NEAR(totalIn(groupsIn(m_run, around), "logged", "change_bytes"), 40 * kMiB, kMiB);

        const Outcome outside =
            runTidemark({"groups", m_run, "--by", "site", "--at", loading.addDays(-1).toString(Qt::ISODate)});
        QCOMPARE(outside.status, 2);
        VERIFY_CONTAINS(outside.err, "is outside the run");
    }

    void aMarkIsPlacedByTheClock() {
        const QString markedAt = "SELECT time_s FROM events WHERE kind = 'mark' AND text = '%1'";
        const QString copy = scratch("marked.tidemark");
        QVERIFY(QFile::copy(m_run, copy));
        const QDateTime first = timeOf("served 0");
        for (const int seconds : {1, 4})
            QCOMPARE(runTidemark({"mark", QString::number(seconds), "--in", copy, "--at",
                                  first.addSecs(seconds).toString(Qt::ISODate)})
                         .status,
                     0);
        VERIFY_NEAR(querySql(copy, markedAt.arg(4)).toDouble() - querySql(copy, markedAt.arg(1)).toDouble(), 3, 0.001);

        const QString file = recordRun(
            {"sh", "-c", R"(then=$(date +%T.%N); sleep 2; "$0" mark now; "$0" mark then --at "$then"; sleep 0.3)",
             tidemarkCommand({}).first()});
        QVERIFY(querySql(file, markedAt.arg("now")).toDouble() - querySql(file, markedAt.arg("then")).toDouble() > 1.9);
        QVERIFY(!querySql(file, markedAt.arg("then")).isEmpty());
    }
};

TIDEMARK_SUITE(LogsTest);

} // namespace tidemark::test

#include "logs_test.moc"
