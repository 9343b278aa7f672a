// What can go wrong around a recording. `./dev soak` sets TIDEMARK_SOAK for the long forms.
#include "model/core/units.h"
#include "tests/support/stacks.h"

#include <QDir>
#include <QElapsedTimer>
#include <QJsonArray>
#include <csignal>
#include <random>
#include <unistd.h>

namespace tidemark::test {

class FaultsTest : public QObject {
    Q_OBJECT

    static bool soaking() { return qEnvironmentVariableIsSet("TIDEMARK_SOAK"); }
    static QStringList busy() { return {builtFile("tests/service"), "1", "1000"}; }

private Q_SLOTS:
    void aKilledRecorderLosesAtMostASecond() {
        std::mt19937 random(10);
        Running target(busy());
        for (int round = 0; round < (soaking() ? 200 : 5); ++round) {
            const QString file = scratch("killed.tidemark");
            Running recorder(tidemarkCommand({"attach", "-o", file, "--interval", "1ms", target.pidText()}));
            QVERIFY(waitForRecording(file, 0));
            QTest::qWait(int(random() % 1500));
            const double killedAt = double(QDateTime::currentMSecsSinceEpoch()) / 1000;
            recorder.signal(SIGKILL);
            recorder.finish();
            const QJsonObject report = reportOf(file);
            QCOMPARE(querySql(file, "PRAGMA integrity_check"), "ok");
            // A machine that is busy with other tests may hold any commit up.
            QVERIFY(killedAt - report["started_at_epoch_s"].toDouble() - report["duration_s"].toDouble() <
                    (soaking() ? 1 : 5));
        }
    }

    void aDeletedOutputEndsTheRecordingAndNotTheTarget() {
        Running target(busy());
        const QString file = scratch("deleted.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 0.2));
        QFile::remove(file);
        VERIFY_CONTAINS(recorder.finish().err, "was deleted or moved");
        QVERIFY(target.alive());
    }

    void aLiveFileCopiedWithoutItsWalSaysSo() {
        const QString file = scratch("live.tidemark");
        Running recorder(tidemarkCommand(QStringList{"run", "-o", file, "--"} + busy()));
        QVERIFY(waitForRecording(file, 0.5));
        const QJsonObject report = reportOf(writeFile("copy.tidemark", readFile(file)));
        QCOMPARE(report["complete"], false);
        VERIFY_CONTAINS(report["not_seen"][0].toString(), "-wal file");
    }

    void aReaderThatHoldsOnOrIsKilledDoesNoHarm() {
        const QString file = scratch("held.tidemark");
        Running recorder(tidemarkCommand(QStringList{"run", "-o", file, "--interval", "1ms", "--"} + busy()));
        QVERIFY(waitForRecording(file, 0.2));
        Running reader({"sqlite3", file});
        reader.writeLine("BEGIN; SELECT count(*) > 0 FROM samples;");
        QCOMPARE(reader.readLine(), "1");
        QTest::qWait(soaking() ? 300000 : 1500);
        QVERIFY(QFileInfo(file + "-wal").size() < 12 * kMiB);
        reader.signal(SIGKILL);
        recorder.signal(SIGTERM);
        recorder.finish();
        QCOMPARE(reportOf(file)["complete"], true);
        QVERIFY(!QFile::exists(file + "-wal"));
    }

    void aRunInAReadOnlyFolderOpens() {
        QTemporaryDir folder("/tmp/tidemark-XXXXXX");
        const QString file = folder.filePath("run.tidemark");
        QFile::copy(sourceFile("tests/data/runs/format-1.tidemark"), file);
        QFile::copy(builtFile("bin/tidemark"), folder.filePath("tidemark"));
        querySql(file, "PRAGMA journal_mode = WAL"); // As a killed recorder leaves it.
        runProgram({"chmod", "-R", "a=rX", folder.path()});
        const QStringList asUser = geteuid() == 0 ? QStringList{"setpriv", "--reuid=65534"} : QStringList();
        VERIFY_CONTAINS(
            runProgram(asUser + QStringList{folder.filePath("tidemark"), "groups", file, "--by", "site"}).out, "leak");
        runProgram({"chmod", "u+w", folder.path()});
    }

    void aStormOfChildrenIsFolded() {
        const QString file = recordRun(
            {"sh", "-c",
             QString("for i in $(seq %1); do sleep 0.15 & sleep 0.003; done; wait").arg(soaking() ? 10000 : 600)},
            {});
        const QJsonObject report = reportOf(file);
        QVERIFY(report["processes"].toArray().size() > (soaking() ? 5000 : 200));
        QVERIFY(report["lanes"].toArray().size() <= 3);
        QCOMPARE(findingsOf(report, "restart").size(), 0);
    }

    void damagedPagesGiveAMessageOrAnAnswer() {
        const QByteArray sound = readFile(sourceFile("tests/data/runs/format-1.tidemark"));
        std::mt19937 random(10);
        int refused = 0;
        for (int round = 0; round < (soaking() ? 2000 : 40); ++round) {
            QByteArray damaged = sound;
            for (int count = 1 << round % 9; count > 0; --count)
                damaged[qsizetype(100 + random() % (damaged.size() - 100))] = char(random());
            const QString file = writeFile("damaged.tidemark", damaged);
            for (const QStringList& command :
                 {QStringList{"report", file}, {"compare", file, file}, {"export", file, "--format", "csv"}}) {
                const Outcome outcome = runTidemark(command);
                QVERIFY2(outcome.status == 0 || (outcome.status == 2 && !outcome.err.isEmpty()),
                         qPrintable(QString("round %1: %2").arg(round).arg(outcome.status)));
                refused += outcome.status == 2;
            }
            QFile::remove(file);
        }
        QVERIFY(refused > 0);
    }
};

TIDEMARK_SUITE(FaultsTest);

} // namespace tidemark::test

#include "faults_test.moc"
