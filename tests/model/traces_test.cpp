// Expected values are those of tests/data/traces/TRUTH.md, taken from the logs of the scripts that drove the programs.
#include "model/analysis/diagnosis/live_report.h"
#include "model/analysis/wording/report_words.h"
#include "model/formats/open_run.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class TracesTest : public QObject {
    Q_OBJECT

    using Times = std::vector<double>;
    using Kind = FindingKind;

    static QString pathOf(const QString& name) { return sourceFile("tests/data/traces/" + name + ".dat"); }
    static Report trace(const QString& name) { return analyse(openRun(pathOf(name).toStdString())); }
    static std::vector<Finding> ofKind(const Report& report, Kind kind, double leastMiB = 0) {
        std::vector<Finding> found;
        std::ranges::copy_if(report.findings, std::back_inserter(found), [&](const Finding& finding) {
            return finding.kind() == kind && finding.bytes >= leastMiB * kMiB;
        });
        return found;
    }
    static void verifyStarts(const std::vector<Finding>& findings, const Times& expected, double tolerance = 1) {
        QCOMPARE(findings.size(), expected.size());
        for (std::size_t i = 0; i < expected.size(); ++i)
            VERIFY_NEAR(toSeconds(findings[i].when.from), expected[i], tolerance);
    }

    /// The file as it was when `seconds` had been recorded, with its times and sizes multiplied.
    static Run rewritten(const QString& name, double seconds, double timeFactor = 1, double sizeFactor = 1) {
        QByteArray text;
        double origin = 0;
        for (const QByteArray& line : readFile(pathOf(name)).split('\n')) {
            QByteArrayList words = line.split(' ');
            if (words.first() == "MEM" || words.first() == "CHLD") {
                origin = origin == 0 ? words.last().toDouble() : origin;
                const double time = words.takeLast().toDouble() - origin;
                if (time > seconds && words.first() == "MEM")
                    break;
                words.last() = QByteArray::number(words.last().toDouble() * sizeFactor, 'f', 6);
                words.append(QByteArray::number(origin + time * timeFactor, 'f', 4));
            }
            text += words.join(' ') + '\n';
        }
        return openRun(writeFile("part.dat", text).toStdString());
    }

private Q_SLOTS:
    void anIdleServerHasNoFindings() {
        QVERIFY(trace("idle_flat").findings.empty());
        QCOMPARE(trace("idle_flat").verdict.growing(), false);
    }

    void aFillingCacheGrowsAndThenLevelsOff() {
        const Report report = trace("redis_maxmemory");
        verifyStarts(ofKind(report, Kind::Growth), {5.1});
        verifyStarts(ofKind(report, Kind::Plateau), {43});
        VERIFY_NEAR(*ofKind(report, Kind::Growth).at(0).bytesPerSecond / kMiB, 2.16, 0.1);
        QCOMPARE(report.verdict.growing(), false);
    }

    void aSawtoothWithoutALeakIsNotGrowing() {
        const Report report = trace("node_sawtooth");
        verifyStarts(ofKind(report, Kind::Notch, 20), {11.2, 22.7, 34.1, 45.6, 57.1, 68.5, 79.8, 91.2});
        QCOMPARE(ofKind(report, Kind::Sawtooth).size(), 1);
        QVERIFY(ofKind(report, Kind::Growth).empty());
        QCOMPARE(report.verdict.growing(), false);
    }

    void aLeakUnderASawtoothIsMeasured() {
        const Report report = trace("node_leak_under_sawtooth");
        verifyStarts(ofKind(report, Kind::Notch, 20), {11.2, 22.7, 34.0, 45.6, 57.1, 68.6, 79.9, 91.2, 102.5, 113.7});
        verifyStarts(ofKind(report, Kind::Growth), {30.3}, 11.4);
        QCOMPARE(report.verdict.growing(), true);
        VERIFY_NEAR(*report.verdict.bytesPerSecond() / kMiB, 0.3125, 0.03125);
    }

    void oneStepIsNotGrowth() {
        const Report report = trace("flat_then_step");
        QCOMPARE(report.findings.size(), 1);
        verifyStarts(ofKind(report, Kind::Step, 63), {55.1});
        QCOMPARE(report.verdict.growing(), false);
    }

    void fragmentationShowsOnlyItsTwoNotches() {
        verifyStarts(ofKind(trace("glibc_frag"), Kind::Notch), {62.2, 72.3});
        QCOMPARE(trace("glibc_frag").verdict.growing(), false);
    }

    void restartsDoNotHideTheWorkersLeak() {
        const Report report = trace("gunicorn_restarts");
        verifyStarts(ofKind(report, Kind::Restart), {32.0, 33.0, 55.5, 60.8, 81.8, 90.2});
        QCOMPARE(std::ranges::count(report.lanes.lanes, 4, [](const Lane& lane) { return lane.generations.size(); }),
                 2);
        QVERIFY(ofKind(report, Kind::Notch).empty());
        QCOMPARE(report.verdict.growing(), true);
        VERIFY_NEAR(*report.verdict.bytesPerSecond() / kMiB, 3.75, 0.2);
    }

    void aRestartStormIsFoundAmongTinyChildren() {
        const Report report = trace("perf_restart_storm");
        verifyStarts(ofKind(report, Kind::Restart), {3.3, 7.4, 11.3, 15.1, 19.2, 23.1, 26.7, 30.4, 53.5, 78.2, 81.5});
        QVERIFY(report.lanes.lanes.size() <= 4);
    }

    void rssAloneCannotShowSharingAndSaysSo() {
        const Report report = trace("fork_cow_rss");
        QVERIFY(report.findings.empty());
        QCOMPARE(report.verdict.growing(), false);
        VERIFY_CONTAINS(blindSpots(openRun(pathOf("fork_cow_rss").toStdString()), report).at(0).c_str(),
                        "cannot show sharing");
    }

    void copyOnWriteInPssIsGrowthAndThenAPlateau() {
        const Report report = trace("fork_cow_freeze_pss_total");
        QCOMPARE(report.findings.size(), 2);
        verifyStarts(ofKind(report, Kind::Growth), {47.5});
        verifyStarts(ofKind(report, Kind::Plateau), {67.5});
        QCOMPARE(report.verdict.growing(), false);
    }

    void aWorkerThatDiesAtItsPeakIsNoRestart() {
        const Run run = openRun(pathOf("julia_pmap").toStdString());
        const Report report = analyse(run);
        std::vector<Finding> humps = ofKind(report, Kind::Spike, 300);
        std::erase_if(humps, [](const Finding& hump) { return hump.process != ProcessId(2); });
        verifyStarts(humps, {(39.9 + 45.8) / 2, (60.8 + 63.7) / 2}, 3);
        QVERIFY(ofKind(report, Kind::Restart).empty());
        QVERIFY(run.processes.at(1).ended);
        VERIFY_NEAR(toSeconds(run.processes.at(1).life.to), 88.6, 1);
        VERIFY_NEAR(report.lanes.laneOf(ProcessId(2)).generations.at(0).shape.finalLevel, 1099 * kMiB, kMiB);
    }

    void slowGrowthSurvivesANotch() {
        const Report report = trace("cylc_growth");
        verifyStarts(ofKind(report, Kind::Notch), {66.7});
        QCOMPARE(report.verdict.growing(), true);
        VERIFY_NEAR(*report.verdict.bytesPerSecond() * 60 / kMiB, 0.3, 0.05);
    }

    void scaleChangesNothing_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"node_leak_under_sawtooth", "node_sawtooth", "redis_maxmemory", "flat_then_step",
                                 "glibc_frag", "gunicorn_restarts"})
            QTest::newRow(name) << name;
    }
    void scaleChangesNothing() {
        QFETCH(QString, name);
        const auto kinds = [](const Report& report) {
            QStringList all{report.verdict.growing() == true ? "growing" : "calm"};
            for (const Finding& finding : report.findings)
                all.append(keyOf(finding.kind()));
            return all;
        };
        QCOMPARE(kinds(analyse(rewritten(name, 1e9, 600, 4000))), kinds(trace(name)));
        QCOMPARE(kinds(analyse(rewritten(name, 1e9, 0.1, 0.2))), kinds(trace(name)));
    }

    void liveConclusionsDoNotFlicker_data() { scaleChangesNothing_data(); }
    void liveConclusionsDoNotFlicker() {
        QFETCH(QString, name);
        ReportSteadier steadier;
        Report shown;
        Times changes;
        for (int second = 3; second < 100; ++second) {
            const Run run = rewritten(name, second);
            Report report = analyse(run);
            steadier.steady(run, report, shown);
            for (const Kind kind : {Kind::Notch, Kind::Restart})
                QVERIFY2(ofKind(report, kind, 10).size() >= ofKind(shown, kind, 10).size(),
                         qPrintable(QString::number(second)));
            if (shown.verdict.growing() && report.verdict.growing() &&
                report.verdict.growing() != shown.verdict.growing())
                changes.push_back(second);
            shown = report;
        }
        // No program here changes its ways more than four times.
        QVERIFY2(changes.size() <= 4, qPrintable(QString::number(changes.size())));
        for (std::size_t i = 1; i < changes.size(); ++i)
            QVERIFY(changes[i] - changes[i - 1] > 2);
    }
};

TIDEMARK_SUITE(TracesTest);

} // namespace tidemark::test

#include "traces_test.moc"
