#include "model/core/units.h"
#include "tests/support/programs.h"
#include "tests/support/testing.h"

#include <QJsonArray>
#include <csignal>

namespace tidemark::test {

class PolicyTest : public QObject {
    Q_OBJECT

    static QStringList leaking(const QString& seconds) { return {builtFile("tests/service"), "10", seconds}; }

    static bool waitForBreaches(const QString& file, int count) {
        return waitForRecording(file, 0) &&
               QTest::qWaitFor(
                   [&] { return querySql(file, "SELECT count(*) FROM events WHERE kind = 'breach'").toInt() >= count; },
                   kPatienceMs);
    }

private Q_SLOTS:
    void aLeakIsRestartedWhereTheWhatIfSays_data() {
        QTest::addColumn<QStringList>("rule");
        QTest::newRow("mean of readings") << QStringList{"--restart-on-growth", "30MiB", "--baseline-readings", "5"};
        QTest::newRow("after warm-up") << QStringList{"--restart-on-growth", "40MiB"};
        QTest::newRow("size after an age") << QStringList{"--restart-on-size", "30MiB", "--after-age", "2"};
    }
    void aLeakIsRestartedWhereTheWhatIfSays() {
        QFETCH(QStringList, rule);
        const QStringList options{"--no-stacks", "--interval", "0.15"};
        const QJsonObject whatIf =
            runTidemark(QStringList{"policy", recordRun(leaking("6"), options), "--json"} + rule).json();
        const double predicted = whatIf["generations"][0]["fires_s"].toDouble();
        VERIFY_NEAR(whatIf["restarts_per_day"].toDouble(), 86400 / predicted, 10);

        const QString file = scratch("guarded.tidemark");
        Running guard(
            tidemarkCommand(QStringList{"run", "-o", file} + options + rule + QStringList{"--"} + leaking("100")));
        QVERIFY(waitForBreaches(file, 1) && waitForRecording(file, predicted + 1.5));
        guard.signal(SIGTERM);
        QCOMPARE(guard.finish().status, 128 + SIGTERM);
        const QJsonObject report = reportOf(file);
        const QJsonObject restart = findingsOf(report, "restart").value(0);
        VERIFY_NEAR(restart["start_s"].toDouble(), predicted, 0.31);
        VERIFY_CONTAINS(restart["summary"].toString(), "The policy fired: RSS");
        QCOMPARE(report["processes"][0]["signal"], SIGTERM);
        QVERIFY(report["processes"].toArray().size() >= 2);
        QVERIFY(report["processes"][1]["start_s"].toDouble() >= report["processes"][0]["end_s"].toDouble());
        // Only our own signal at the end is a kill, unless the policy was just ending that life too.
        const int breaches = querySql(file, "SELECT count(*) FROM events WHERE kind = 'breach'").toInt();
        QCOMPARE(findingsOf(report, "killed").size(), report["processes"].toArray().size() - breaches);
    }

    void aStubbornTreeIsKilledAndAStormBacksOff() {
        const QString file = scratch("storm.tidemark");
        Running guard(
            tidemarkCommand({"run", "-o", file, "--restart-on-size", "15MiB", "--grace", "0.3", "--", "sh", "-c",
                             "trap '' TERM; \"$0\" touch=20 sleep=60000; true", builtFile("tests/scripted")}));
        QVERIFY(waitForBreaches(file, 4));
        QCOMPARE(querySql(file, "SELECT DISTINCT signal FROM processes WHERE ended AND name = 'scripted'"), "9");
        const QStringList times = querySql(file, "SELECT time_s FROM events WHERE kind = 'breach'").split('\n');
        QVERIFY(times[3].toDouble() - times[2].toDouble() > 1.3);
    }

    void anAttachedTargetIsOnlyToldAbout() {
        Running target(leaking("100"));
        const QString told = scratch("told");
        const QString file = scratch("$(touch pwned) attached.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, "--restart-on-size", "30MiB", "--on-breach",
                                          "echo \"$TIDEMARK_PID $TIDEMARK_THRESHOLD_BYTES $TIDEMARK_RUN\" >> " + told,
                                          target.pidText()}));
        QVERIFY(waitForBreaches(file, 1) && waitForRecording(file, 2.5));
        QTRY_COMPARE_WITH_TIMEOUT(QString(readFile(told)), QString("%1 31457280 %2\n").arg(target.pidText(), file),
                                  kPatienceMs);
        QVERIFY(target.alive());
    }

    void aForkIsNoGrowth() {

        const QString file = recordRun(
            {"python3", "-c", "import os, time; held = b'x' * (60 << 20); time.sleep(1.5); os.fork(); time.sleep(1)"},
            QStringList{"--no-stacks", "--restart-on-size", "100MiB"});
        QCOMPARE(querySql(file, "SELECT count(*) FROM events WHERE kind = 'breach'"), "0");
        const QJsonObject whatIf = runTidemark({"policy", file, "--restart-on-size", "100MiB", "--json"}).json();
        QVERIFY(whatIf["generations"][0]["fires_s"].isNull());
        VERIFY_CONTAINS(runTidemark({"policy", file, "--restart-on-growth", "1MiB", "--baseline-readings", "1000"}).out,
                        "enough readings");
    }

    void theWhatIfAgreesWithAGuardInEveryGeneration() {
        const QStringList rule{"--restart-on-size", "35MiB"};
        const QString file = scratch("again.tidemark");
        Running guard(
            tidemarkCommand(QStringList{"run", "-o", file, "--no-stacks"} + rule + QStringList{"--"} + leaking("100")));
        QVERIFY(waitForBreaches(file, 2));
        guard.signal(SIGTERM);
        guard.finish();
        const QStringList times = querySql(file, "SELECT time_s FROM events WHERE kind = 'breach'").split('\n');
        const QJsonObject whatIf = runTidemark(QStringList{"policy", file, "--json"} + rule).json();
        for (const int generation : {0, 1})
            VERIFY_NEAR(whatIf["generations"][generation]["fires_s"].toDouble(), times[generation].toDouble(), 0.11);
    }

    void anAttachedTargetKeepsItsAgeAndItsOwnPid() {
        Running bystander({"sleep", "100"});
        Running target(leaking("100"));
        QTest::qWait(1500);
        const QString told = scratch("told-which");
        const QString file = scratch("aged.tidemark");
        const QStringList rule{"--restart-on-size", "10MiB", "--after-age", "2.5"};
        Running recorder(
            tidemarkCommand(QStringList{"attach", "-o", file, "--on-breach", "echo $TIDEMARK_PID > " + told} + rule +
                            QStringList{bystander.pidText(), target.pidText()}));
        QVERIFY(waitForBreaches(file, 1));
        QTRY_COMPARE_WITH_TIMEOUT(QString(readFile(told)).trimmed(), target.pidText(), kPatienceMs);
        recorder.signal(SIGTERM);
        recorder.finish();
        const QJsonObject whatIf = runTidemark(QStringList{"policy", file, "--json"} + rule).json();
        VERIFY_NEAR(whatIf["generations"][0]["fires_s"].toDouble(-1),
                    querySql(file, "SELECT time_s FROM events WHERE kind = 'breach'").toDouble(), 0.5);
    }

    void aCommandThatFailedIsNotLaunchedAgain() {
        const QString file = scratch("failed.tidemark");
        QCOMPARE(runTidemark({"run", "-o", file, "--restart-on-size", "35MiB", "--", "sh", "-c", "\"$0\" 10 3 & exit 7",
                              builtFile("tests/service")})
                     .status,
                 7);
        QCOMPARE(querySql(file, "SELECT count(*) FROM processes WHERE name = 'service'"), "1");
    }

    void aBaselineInsideWarmUpIsWarnedOf() {
        const QString storm = sourceFile("tests/data/traces/perf_restart_storm.dat");
        const QJsonObject early =
            runTidemark({"policy", storm, "--restart-on-growth", "5MiB", "--baseline-readings", "1", "--json"}).json();
        VERIFY_CONTAINS(early["warnings"][0].toString(), "inside warm-up");
        const QString flat = sourceFile("tests/data/traces/idle_flat.dat");
        VERIFY_CONTAINS(runTidemark({"policy", flat, "--restart-on-growth", "5MiB"}).out, "never fire");
    }

    void anAddressSpaceLimitIsForeseenAndAKillIsNoOom() {
        const QString file = scratch("limited.tidemark");
        Running recorder(
            tidemarkCommand({"run", "-o", file, "--no-stacks", "--", "sh", "-c",
                             "echo $$; ulimit -v 307200; exec \"$0\" 10 100", builtFile("tests/service")}));
        const int pid = recorder.readLine().toInt();
        QVERIFY(waitForRecording(file, 8));
        kill(pid, SIGKILL);
        VERIFY_CONTAINS(recorder.finish().err, "meets the address-space limit of 300 MiB");
        const QJsonObject report = reportOf(file);
        // It gains 10 MiB each second. On a busy machine it falls behind that schedule, and may then keep either pace.
        const QString readings = "WITH r AS (SELECT time_s AS t, bytes / 1048576.0 AS mib FROM samples "
                                 "WHERE name = 'virtual' AND bytes > 26 * 1048576) SELECT ";
        const double onSchedule = querySql(file, readings + "min(t + (300 - mib) / 10) FROM r").toDouble();
        const double atItsPace =
            querySql(file, readings + "max(t) + (300 - max(mib)) * (max(t) - min(t)) / (max(mib) - min(mib)) FROM r")
                .toDouble();
        const auto [soonest, latest] = std::minmax(onSchedule, atItsPace);
        const QJsonObject forecast = findingsOf(report, "limit_approach").value(0)["evidence"].toObject();
        QVERIFY2(forecast["earliest_s"].toDouble() < latest && forecast["latest_s"].toDouble() > soonest &&
                     forecast["latest_s"].toDouble() < 1.5 * latest,
                 QJsonDocument(forecast).toJson() + QByteArray::number(soonest) + " to " + QByteArray::number(latest));
        QCOMPARE(findingsOf(report, "killed").size(), 1);
        QCOMPARE(findingsOf(report, "oom_kill").size(), 0);
    }
};

TIDEMARK_SUITE(PolicyTest);

} // namespace tidemark::test

#include "policy_test.moc"
