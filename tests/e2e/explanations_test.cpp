#include "tests/support/stacks.h"

#include <csignal>

namespace tidemark::test {

class ExplanationsTest : public QObject {
    Q_OBJECT

    static QString explained(const QString& scenario) {
        return recordRun({builtFile("tests/explained"), scenario}, {});
    }
    static QStringList python(const QString& script, const QStringList& arguments) {
        return QStringList{"env", "PYTHONPATH=" + sourceFile("resources/helpers"), "/usr/bin/python3", "-B",
                           sourceFile("tests/targets/" + script)} +
               arguments;
    }
    static qint64 sizeOf(const QList<QJsonObject>& groups, const QString& name) {
        const auto group = std::ranges::find_if(
            groups, [&](const QJsonObject& candidate) { return candidate["name"].toString().contains(name); });
        return group == groups.end() ? 0 : group->value("bytes").toInteger();
    }

private Q_SLOTS:
    void workersThatOnlyTouchObjectsCopyOnWrite_data() {
        QTest::addColumn<QString>("work");
        for (const char* work : {"collect", "read", "allocate"})
            QTest::newRow(work) << work;
    }
    void workersThatOnlyTouchObjectsCopyOnWrite() {
        QFETCH(QString, work);
        const QString file = scratch("run.tidemark");
        const QString printed =
            runProgram(tidemarkCommand({"run", "-o", file, "--"}) + python("fork_workers.py", {work})).out;
        const auto findings = findingsOf(reportOf(file), "copy_on_write");
        QCOMPARE(findings.size(), work == "allocate" ? 0 : 2);
        QCOMPARE(reportOf(file).value("verdict")["summary"].toString().contains("copy-on-write"), work != "allocate");
        for (const QJsonObject& finding : findings) {
            const double measured = QRegularExpression(QString("\\b%1 (\\d+)").arg(finding["pid"].toInt()))
                                        .match(printed)
                                        .captured(1)
                                        .toDouble();
            VERIFY_NEAR(finding["bytes"].toDouble(), measured, measured / 10);
        }
    }

    void freeingAroundSurvivorsIsSlackAndALeakIsNot() {
        const QString file = explained("slack");
        const QJsonObject slack = findingsOf(reportOf(file), "allocator_slack").value(0);
        VERIFY_NEAR(slack["bytes"].toDouble(), 99e6, 5e6);
        VERIFY_CONTAINS(slack["evidence"]["site"].toString(), "survivor explained.cpp");
        const QString summary = reportOf(file).value("verdict")["summary"].toString();
        VERIFY_CONTAINS(summary, "allocator slack");
        QVERIFY2(!summary.contains("main explained.cpp"), qPrintable(summary)); // Its mapping was never touched.
        VERIFY_NEAR(sizeOf(groupsIn(file, {"--at", "end"}, "kind"), "freed but held"), 99e6, 5e6);
        VERIFY_NEAR(sizeOf(groupsIn(file, {"--at", "end"}, "mapping"), "[heap]"), 100e6, 2e6);
        QVERIFY(findingsOf(reportOf(explained("leak")), "allocator_slack").isEmpty());
    }

    void aBufferThatDoublesAndIsKept() {
        const QJsonObject report = reportOf(explained("doubles"));
        for (const char* kind : {"doubling", "retained"}) {
            const QJsonObject finding = findingsOf(report, kind).value(0);
            QCOMPARE(finding["bytes"].toInteger(), 128 * kMiB);
            VERIFY_CONTAINS(finding["evidence"]["stack"][0].toString(), "grow_buffer explained.cpp");
        }
        const QJsonObject freed = reportOf(explained("frees"));
        QVERIFY(findingsOf(freed, "retained").isEmpty() && findingsOf(freed, "allocator_slack").isEmpty());
        QVERIFY(findingsOf(reportOf(explained("creeps")), "doubling").isEmpty());
    }

    void neitherTemporariesNorUntouchedMemoryAreBlamedForALeak() {
        const QJsonObject report = reportOf(recordRun({builtFile("tests/explained"), "serve"}, {"--interval", "10ms"}));
        VERIFY_CONTAINS(report["verdict"]["summary"].toString(),
                        QRegularExpression("(comes from|made at) keep_a_little"));
        QVERIFY(findingsOf(report, "doubling").isEmpty() && findingsOf(report, "retained").isEmpty());
    }

    void aPoolThatEndsItsWorkersKillsNobody() {
        const QString pool = "import multiprocessing as m, time\nwith m.Pool(2) as p: p.map(time.sleep, [.5, .5])";
        QVERIFY(findingsOf(reportOf(recordRun({"/usr/bin/python3", "-c", pool})), "killed").isEmpty());
    }

    void aReservationIsNeitherUsageNorSwapAndEveryBreakdownAddsUp() {
        const QString file = explained("reserve");
        QVERIFY(reportOf(file)["peak_bytes"].toDouble() < 60 * kMiB);
        const auto groupsJson = [&](const QString& by) {
            return runTidemark({"groups", file, "--json", "--at", "end", "--by", by}).json();
        };
        const auto apart = objectsOf(groupsJson("kind")["not_resident"]);
        VERIFY_NEAR(sizeOf(apart, "Reserved"), 8 * kGiB, 20 * kMiB);
        QCOMPARE(sizeOf(apart, "Swap"), 0);
        QCOMPARE(sizeOf(groupsIn(file, {"--at", "end"}, "kind"), "Shared memory"), 10 * kMiB);
        QCOMPARE(sizeOf(groupsIn(file, {"--at", "end"}, "reported"), "buffers"), 30 * kMiB);
        QCOMPARE(reportOf(file).value("marks")[0]["text"], "resting");
        for (const char* by : {"process", "kind", "mapping", "reported"}) {
            qint64 sum = 0;
            for (const QJsonObject& group : objectsOf(groupsJson(by)["groups"]))
                sum += group["bytes"].toInteger();
            QCOMPARE(sum, groupsJson(by)["total_bytes"].toInteger());
            VERIFY_NEAR(sum, 52 * kMiB, 3 * kMiB);
        }
    }

    void reportedGroupsThatMoveTogetherAreMatched_data() {
        QTest::addColumn<QString>("motion");
        QTest::addColumn<QStringList>("relations");
        QTest::newRow("swap") << "swap" << QStringList{"change_of_owner"};
        QTest::newRow("together") << "together" << QStringList{"one_cause"};
        QTest::newRow("apart") << "apart" << QStringList();
    }
    void reportedGroupsThatMoveTogetherAreMatched() {
        QFETCH(QString, motion);
        QFETCH(QStringList, relations);
        QStringList found;
        for (const QJsonObject& finding :
             findingsOf(reportOf(recordRun(python("reporting.py", {motion}))), "matching_notches"))
            found.append(finding["evidence"]["relation"].toString());
        QCOMPARE(found, relations);
    }

    void anAttachedProgramReportsOnlyToItsOwnRecording() {
        Running target(python("reporting.py", {"apart", "wait"}));
        const Running bystander(scripted("input"));
        target.readLine();
        const QString file = scratch("a.tidemark");
        const QString other = scratch("b.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, target.pidText()}));
        Running otherRecorder(tidemarkCommand({"attach", "-o", other, bystander.pidText()}));
        QVERIFY(waitForRecording(file, 0) && waitForRecording(other, 0));
        target.writeLine();
        QCOMPARE(target.finish().status, 0);
        recorder.finish();
        otherRecorder.signal(SIGINT);
        otherRecorder.finish();
        const QString query = "SELECT text, count(*) FROM events WHERE kind IN ('mark', 'span') GROUP BY text";
        QCOMPARE(querySql(file, query), "all of it|1\ndone|1\nreport|4");
        QCOMPARE(querySql(other, query), "");
    }

    void aScriptCanMarkAndTheHelpersAreSilentWithoutARecorder() {
        const QString file =
            recordRun({"sh", "-c", "sleep 0.3; \"$0\" mark \"it's <b>\" deployed", builtFile("bin/tidemark")});
        QCOMPARE(querySql(file, "SELECT text, time_s >= 0.25 FROM events WHERE kind = 'mark'"), "it's <b> deployed|1");
        const QStringList absent{"env", "TIDEMARK_SOCKET=" + scratch("absent")};
        VERIFY_CONTAINS(runProgram(absent + tidemarkCommand({"mark", "x"})).err, "no recording of yours");
        const Outcome alone = runProgram(absent + python("reporting.py", {"apart"}));
        QCOMPARE(alone.status, 0);
        QCOMPARE(alone.err, "");
        QCOMPARE(runProgram({"gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc",
                             sourceFile("resources/helpers/tidemark.h")})
                     .err,
                 "");
    }

    void aBurstOfReportsArrivesWhole() {
        QCOMPARE(groupsIn(explained("burst"), {"--at", "end"}, "reported").size(), 500 + 1); // And the remainder.
    }

    void aFloodOfNonsenseCannotHurtTheRecording() {
        const QString file = explained("flood");
        QCOMPARE(reportOf(file)["complete"], true);
        VERIFY_CONTAINS(notSeenIn(file), "malformed");
        QVERIFY(!notSeenIn(file).contains("no readings"));
        QVERIFY(QFileInfo(file).size() < 5 * kMiB);
    }

    void rulesMergeGroupsOfAnOldRun() {
        const QString file = recordRun(allocator({"known"}), {"--stacks=exact"});
        const QString rules = writeFile(
            "my.rules",
            "\xEF\xBB\xBF# mine\r\nzeroed = by_calloc\r\nclassic = by_m?lloc \r\nclassic = by_re*oc allocator\r\n");
        const auto groups = groupsIn(file, {"--at", "end", "--rules", rules});
        QCOMPARE(totalIn(groups, "zeroed"), 3330);
        QCOMPARE(totalIn(groups, "classic"), 100'000 + 12'345);
        QCOMPARE(totalIn(groups, "by_new"), 4577);
        VERIFY_CONTAINS(
            runTidemark({"groups", file, "--by", "site", "--rules", writeFile("bad", "a = b\nnonsense\n")}).err,
            "line 2");
    }
};

TIDEMARK_SUITE(ExplanationsTest);

} // namespace tidemark::test

#include "explanations_test.moc"
