#include "tests/support/programs.h"

#include <csignal>
#include <sys/resource.h>

namespace tidemark::test {

class RecordingTest : public QObject {
    Q_OBJECT

    static QJsonObject recorded(const QString& steps, const QStringList& options = {"--no-stacks"}) {
        return reportOf(recordRun(scripted(steps), options));
    }

private Q_SLOTS:
    void touching200MiBIsReportedWithin2Percent() {
        const QJsonObject report = recorded("touch=200 sleep=500");
        QCOMPARE(report["metric"], "rss");
        QCOMPARE(report["complete"], true);
        VERIFY_NEAR(report["peak_bytes"].toDouble(), 200 * kMiB, 4 * kMiB);
        VERIFY_NEAR(report["processes"][0]["peak_uss_bytes"].toDouble(), 200 * kMiB, 4 * kMiB);
    }

    void rssIsTheSumOfItsParts() {
        const QString file = recordRun(scripted("touch=50 sleep=500"));
        QCOMPARE(querySql(file, "SELECT sum(CASE name WHEN 'rss' THEN -bytes ELSE bytes END), count(*) FROM samples "
                                "WHERE process_id = 1 AND "
                                "name IN ('rss', 'anon', 'file', 'shmem') AND time_s = (SELECT max(time_s) FROM "
                                "samples WHERE name = 'anon')"),
                 "0|4");
    }

    void forksThatShareTheirParentsMemoryAreCountedOnce() {
        const QJsonObject report = recorded("touch=100 [ sleep=1500 ] [ sleep=1500 ] [ sleep=1500 ] wait");
        QCOMPARE(report["metric"], "pss");
        QCOMPARE(report["processes"].toArray().size(), 4);
        VERIFY_NEAR(report["peak_bytes"].toDouble(), 100 * kMiB, 6 * kMiB);
    }

    void aSpikeBetweenReadingsSetsThePeak_data() {
        QTest::addColumn<QString>("steps");
        QTest::newRow("mid-run") << "sleep=300 touch=64 sleep=20 release sleep=2200";
        QTest::newRow("just before the exit") << "sleep=300 touch=64 sleep=20 release";
        QTest::newRow("in a child that was never seen") << "sleep=300 [ touch=64 sleep=20 ] wait";
    }
    void aSpikeBetweenReadingsSetsThePeak() {
        QFETCH(QString, steps);
        const QJsonObject report = recorded(steps, {"--no-stacks", "--interval", "2s"});
        VERIFY_NEAR(report["peak_bytes"].toDouble(), 66 * kMiB, 4 * kMiB);
        QCOMPARE(report["peak_source"], "high_water");
    }

    void aPeakFromBeforeTheAttachIsNotClaimed() {
        Running target(scripted("touch=100 release touch=10 ready input"));
        target.readLine();
        const QString file = scratch("run.tidemark");
        QCOMPARE(runTidemark({"attach", "-o", file, "--duration", "0.3", target.pidText()}).status, 0);
        VERIFY_NEAR(reportOf(file)["peak_bytes"].toDouble(), 12 * kMiB, 3 * kMiB);
    }

    void aChildThatDaemonisesIsFollowed() {
        const QJsonObject report = recorded("[ setsid [ sleep=300 touch=60 sleep=600 exit=7 ] ] wait");
        const QJsonObject daemon = objectsOf(report["processes"]).last();
        VERIFY_NEAR(daemon["peak_rss_bytes"].toDouble(), 61 * kMiB, 3 * kMiB);
        QCOMPARE(daemon["exit_code"], 7);
    }

    void aDaemonOfAnAttachedProcessIsFollowed() {
        Running target(scripted("ready input [ setsid [ sleep=200 touch=60 sleep=1000 ] ] wait sleep=1500"));
        target.readLine();
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 0));
        target.writeLine();
        QCOMPARE(recorder.finish().status, 0);
        VERIFY_NEAR(objectsOf(reportOf(file)["processes"]).last()["peak_rss_bytes"].toDouble(), 61 * kMiB, 3 * kMiB);
    }

    void aChildOfAThreadIsFollowed() {
        QCOMPARE(recorded("thread[ [ touch=20 sleep=700 ] wait ] sleep=1000")["processes"].toArray().size(), 2);
    }

    void aProcessOutlivesItsMainThread() {
        const QString file = recordRun(scripted("thread[ sleep=400 touch=40 sleep=600 ] leave"));
        VERIFY_NEAR(querySql(file, "SELECT max(bytes) FROM samples WHERE name = 'rss'").toDouble(), 43 * kMiB,
                    3 * kMiB);
    }

    void exitStatusesAndSignalsPassThrough() {
        QCOMPARE(runTidemark(QStringList{"run", "-o", scratch("a"), "--"} + scripted("exit=3")).status, 3);
        const QString file = scratch("b");
        QCOMPARE(runTidemark(QStringList{"run", "-o", file} + scripted("sleep=200 raise=9")).status, 137);
        QCOMPARE(reportOf(file)["processes"][0]["signal"], 9);
        QCOMPARE(findingsOf(reportOf(file), "killed").size(), 1);
    }

    void aChildThatEndsJustBeforeItsParentHasEnded() {
        QCOMPARE(recorded("[ sleep=450 exit=3 ] wait").value("processes")[1]["ended"], true);
    }

    void aSignalToTheRecorderReachesALaunchedTarget() {
        Running recorder(tidemarkCommand({"run", "-o", scratch("a"), "--"}) + scripted("trap=15 ready sleep=60000"));
        recorder.readLine();
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 42);
    }

    void theTargetInheritsNothingOfTheRecorder() {
        const QStringList probe{
            "sh", "-c",
            "read line; echo $line; ulimit -n; ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"};
        const auto outputOf = [](const QStringList& command) {
            Running running(command, [] { std::signal(SIGUSR1, SIG_IGN); });
            running.writeLine("hello");
            return running.finish().out;
        };
        VERIFY_CONTAINS(outputOf(probe), "hello");
        QCOMPARE(outputOf(tidemarkCommand({"run", "-o", scratch("a"), "--"}) + probe), outputOf(probe));
    }

    void stoppingAnAttachLeavesTheTargetRunning_data() {
        QTest::addColumn<int>("signal");
        QTest::newRow("SIGINT") << SIGINT;
        QTest::newRow("SIGTERM") << SIGTERM;
    }
    void stoppingAnAttachLeavesTheTargetRunning() {
        QFETCH(int, signal);
        Running target(scripted("touch=30 input"));
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 0.3));
        recorder.signal(signal);
        const Outcome outcome = recorder.finish();
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.err, "peak RSS 3");
        QVERIFY(target.alive());
        QCOMPARE(reportOf(file)["complete"], true);
        QCOMPARE(QFileInfo(file).dir().entryList(QDir::Files | QDir::Hidden), QStringList{"run.tidemark"});
        QCOMPARE(QFile::permissions(file) & 0x77, 0);
    }

    void aKilledRecordersFileOpensAsIncomplete() {
        Running target(scripted("touch=30 input"));
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 1.5));
        recorder.signal(SIGKILL);
        recorder.finish();
        const QJsonObject report = reportOf(file);
        QCOMPARE(report["complete"], false);
        QVERIFY(report["duration_s"].toDouble() >= 1.5);
        QVERIFY(report["processes"][0]["readings"].toInt() >= 5);
        VERIFY_CONTAINS(report["not_seen"][0].toString(), "incomplete");
        QCOMPARE(querySql(file, "PRAGMA integrity_check"), "ok");
        QVERIFY(target.alive());
    }

    void aStoppedRecorderLeavesAGapAndNoNotch() {
        Running target(scripted("touch=30 touch=30 input release ready input"));
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        QVERIFY(waitForRecording(file, 1));
        recorder.signal(SIGSTOP);
        QTest::qWait(1500);
        target.writeLine();
        target.readLine();
        recorder.signal(SIGCONT);
        QVERIFY(waitForRecording(file, 4));
        VERIFY_CONTAINS(reportOf(file)["not_seen"][0].toString(), "no readings");
        QVERIFY(findingsOf(reportOf(file), "notch").isEmpty());
    }

    void runningOutOfSpaceKeepsTheFileAndTheTarget() {
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "--no-stacks", "--interval", "1ms", "-o", file, "--"}) +
                             scripted("leak=80 ready exit=5"),
                         [] {
                             const rlimit small{180 * kKiB, 180 * kKiB};
                             setrlimit(RLIMIT_FSIZE, &small);
                         });
        const Outcome outcome = recorder.finish();
        QCOMPARE(outcome.status, 5);
        VERIFY_CONTAINS(outcome.err, "The recording has stopped");
        QCOMPARE(reportOf(file)["complete"], false);
        QVERIFY(reportOf(file)["duration_s"].toDouble() > 0);
    }

    void moreProcessesThanDescriptorsAreAllRecorded() {
        const QString file = scratch("run.tidemark");
        Running target(scripted(QString("[ input ] ").repeated(150) + "ready wait"));
        target.readLine();
        Running recorder(tidemarkCommand({"attach", "--duration", "0.5", "-o", file, target.pidText()}), [] {
            const rlimit few{100, 100};
            setrlimit(RLIMIT_NOFILE, &few);
        });
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(querySql(file, "SELECT count(*) FROM processes WHERE readings > 0 AND NOT ended"), "151");
    }

    void anOddNameStaysText() {
        const QString file = recordRun(scripted("oddname sleep=400"));
        QCOMPARE(reportOf(file)["processes"][0]["name"], "<b>a) (\n\\xff z");
        VERIFY_CONTAINS(runTidemark({"report", file}).out, "<b>a) (\\n\\xff z");
    }
};

TIDEMARK_SUITE(RecordingTest);

} // namespace tidemark::test

#include "recording_test.moc"
