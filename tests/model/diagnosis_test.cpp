// The detectors and the verdict, on runs that are made of plain values.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/holders/heap_split.h"
#include "model/analysis/roles/headline.h"
#include "model/analysis/wording/banner.h"
#include "model/analysis/wording/comparison_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/activity.h"
#include "model/core/kinds.h"
#include "model/core/machine.h"
#include "model/core/runtime_heap.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <cmath>
#include <csignal>

namespace tidemark::test {

class DiagnosisTest : public QObject, MadeVerdicts {
    Q_OBJECT

private Q_SLOTS:
    void reclaimedFilePagesHideNoLeakAndTheirNotchIsMinor() {
        MadeRun made = alone(flat);
        made.resident(
            kFirst, [](double t) { return 100 + t / 10; }, [](double t) { return 40 - t / 10 - (t > 50 ? 20 : 0); });
        const Report report = analyse(made.run);
        VERIFY_NEAR(report.verdict.bytesPerSecond().value_or(0), 0.1 * kMiB, 0.001 * kMiB);
        const auto notch = std::ranges::find(report.findings, FindingKind::Notch, &Finding::kind);
        QVERIFY(notch != report.findings.end() && notch->minor);
    }

    void twoRunsShareOnlyRegularNotchesOfTheirOwn() {
        const auto patterns = [](const MadeRun& made) {
            const Side side{"run", std::make_shared<Run>(made.run), std::make_shared<Report>(analyse(made.run))};
            return sharedNotchPatterns(side, side).size();
        };
        const auto stairs = [](double t) { return 100 - 20 * std::floor(t / 30); };
        MadeRun reclaimed = alone(flat);
        reclaimed.resident(kFirst, flat, stairs);
        QCOMPARE(patterns(reclaimed), 0U);
        QCOMPARE(patterns(alone(stairs)), 1U);
        QCOMPARE(patterns(alone([](double t) { return 100 - 20 * std::floor(t / 40); })),
                 0U); // One pause is no period.
    }

    void lazilyFreedPagesAreNoGrowthAndSharedMemoryIs() {
        MadeRun lazy = alone(leak);
        lazy.group(kFirst, Dimension::Kind, kind::kLazilyFreed, [](double t) { return t; }, 1s);
        QCOMPARE(verdictOn(lazy).growing(), false);
        MadeRun shared = alone(flat);
        shared.metric(kFirst, Metric::SharedMemory, [](double t) { return t; });
        shared.group(kFirst, Dimension::Kind, kind::kSharedMemory, [](double t) { return t; }, 1s);
        VERIFY_CONTAINS(summary(shared), "Growing 60.0 MiB/min since 0:00. Nearly all of it is in shared memory.");
    }

    void aRiseWithinTheErrorOfRssIsNoGrowth() {
        MadeRun made = alone([](double t) { return 100 + t / 50; });
        QCOMPARE(verdictOn(made).growing(), true);
        made.group(kFirst, Dimension::Machine, machine::kRssError, [](double) { return 2; });
        QCOMPARE(verdictOn(made).growing(), false);
    }

    void cpuTimeTellsIdleFromFixed() {
        MadeRun made = alone([](double t) { return leak(std::min(t, 72.0)); });
        made.group(kFirst, Dimension::Activity, activity::kCpuTime, [](double t) { return t; }, 1s, 500);
        QCOMPARE(verdictOn(made).state(), State::Grew);
        made.group(
            kFirst, Dimension::Activity, activity::kCpuTime, [](double t) { return std::min(t, 72.0); }, 1s, 500);
        VERIFY_NEAR(verdictOn(made).bytesPerSecond().value_or(0), kMiB, kMiB / 20.0);
        VERIFY_NEAR(toSeconds(analyse(made.run).workEnd), 72, 2);
    }

    void aPauseBetweenTicksOfCpuTimeIsNoEndOfTheWork() {
        MadeRun made = alone(flat);
        made.group(
            kFirst, Dimension::Activity, activity::kCpuTime, [](double t) { return std::floor(t / 15); }, 1s, 10);
        QCOMPARE(analyse(made.run).workEnd, 100s);
    }

    void aLeakThatGetsLessCpuHasNotLevelledOff() {
        const auto work = [](double t) { return 100 * -std::expm1(-t / 40); };
        MadeRun made = alone([&](double t) { return 100 + work(t); });
        QCOMPARE(verdictOn(made).state(), State::Filling);
        made.group(kFirst, Dimension::Activity, activity::kCpuTime, work, 100ms, 300);
        QCOMPARE(verdictOn(made).state(), State::Growing);
    }

    void aProgramThatLoadsAndThenWaitsIsNotStarved() {
        const auto work = [](double t) { return 100 * -std::expm1(-std::min(t, 55.0) / 25); };
        MadeRun made = alone([&](double t) { return 100 + work(t); });
        made.group(kFirst, Dimension::Activity, activity::kCpuTime, work, 100ms, 300);
        QCOMPARE(verdictOn(made).growing(), false);
    }

    void aSlowTeardownIsNoPartOfTheWork() {
        MadeRun made = alone([](double t) { return leak(std::min(t, 78.0)); });
        made.run.processes[0].ended = true;
        made.metric(kFirst, Metric::Heap, [](double t) { return t < 78 ? t : 78 - 3.5 * (t - 78); });
        QCOMPARE(verdictOn(made).growing(), true);
        VERIFY_CONTAINS(summary(made), "up to 1:18, when its work ended");
    }

    void aSampleThatComesAndGoesIsNoTeardown() {
        for (const double live : {0, 50}) {
            MadeRun made = alone([](double) { return 100; });
            made.run.processes[0].ended = true;
            made.metric(kFirst, Metric::Heap, [=](double t) {
                return t > 99.5 ? 0 : t < 85 && t > 80 ? live + 0.1 : live;
            });
            QVERIFY(analyse(made.run).workEnd > 98s);
        }
    }

    void aLateSpikeIsNoTeardown() {
        MadeRun made = alone([](double) { return 100; });
        made.run.processes[0].ended = true;
        made.metric(kFirst, Metric::Heap, [](double t) { return t >= 90 && t < 91 ? 20 : 0.1; });
        QVERIFY(analyse(made.run).workEnd > 98s);
    }

    void aRiseAtExitIsNoLeak() {
        MadeRun made = alone([](double t) { return 100 + std::max(0.0, t - 95); });
        made.run.processes[0].ended = true;
        QCOMPARE(verdictOn(made).growing(), false);
    }

    void aSmallHelperDoesNotSpeakForALargeStore() {
        MadeRun made = alone([](double) { return 8000; });
        made.process("logger", [](double t) { return 5 + t / 50; });
        const Report report = analyse(made.run);
        QCOMPARE(report.verdict.growing(), false);
        QCOMPARE(report.findings.size(), 1);
        QVERIFY(report.findings[0].isOngoingGrowth() && report.findings[0].minor);
    }

    void whereNoProcessLastsTheTotalSpeaks() {
        MadeRun made;
        // Two at a time, each for a tenth of the run. Together they gain 1% of their size.
        const auto held = [](double t) { return 1000 + t / 10; };
        for (Time start{}; start < 100s; start += 10s) {
            for (const char* name : {"a", "b"}) {
                made.process(name + std::to_string(start / 1s), held, {start, start + 9900ms});
                made.run.processes.back().parent = ProcessId::Tree;
            }
        }
        made.run.info.duration = 99900ms;
        made.group(ProcessId::Tree, Dimension::Metric, "rss", [&](double t) { return 2 * (held(t) + 10); });
        VERIFY_CONTAINS(summary(made), "in total");
        VERIFY_NEAR(verdictOn(made).bytesPerSecond().value_or(0), 0.2 * kMiB, 0.02 * kMiB);
    }

    void growthIsShownHoweverManyDeathsComeFirst() {
        MadeRun made = alone(leak);
        for (int signal = 31; signal < 41; ++signal) { // Unlike deaths do not fold into one.
            made.process("job" + std::to_string(signal), [](double) { return 1; }, {signal * 1s, signal * 1s + 900ms});
            made.run.processes.back().signal = signal;
        }
        VERIFY_CONTAINS(summary(made), "Growing");
    }

    void aDeathLeadsButARequestToEndDoesNot() {
        MadeRun made = alone(leak);
        made.run.processes[0].ended = true;
        made.run.processes[0].signal = SIGSEGV;
        QCOMPARE(found(detectDeaths, made).at(0).as<found::Killed>()->signal, SIGSEGV);
        QVERIFY(summary(made).startsWith("service (101) was killed by SIGSEGV"));
        made.run.processes[0].signal = SIGTERM;
        QVERIFY(summary(made).startsWith("Growing"));
    }

    void aRestartSaysWhatItGaveBack() {
        MadeRun made;
        made.process("service", leak, {0s, 50s});
        made.process("service", [](double t) { return leak(t - 51); }, {51s, 100s});
        made.run.processes[1].parent = ProcessId::Tree;
        const Findings restarts = found(detectRestarts, made);
        QCOMPARE(restarts.size(), 1);
        VERIFY_NEAR(double(*restarts[0].bytes), 50 * kMiB, kMiB);
    }

    void jobsFoldIntoOnePatternWithTheirPeriod() {
        const MadeRun made = alone([](double t) { return 100 + (std::fmod(t, 10) > 9.5 ? 50 + t / 10 : 0); });
        QCOMPARE(std::ranges::count(found(detectJumps, made), FindingKind::Spike, &Finding::kind), 9);
        const Report report = analyse(made.run);
        const auto shown = shownOf(report.findings);
        QCOMPARE(shown.size(), 1);
        QCOMPARE(shown[0]->pattern->count, 9);
        VERIFY_NEAR(toSeconds(shown[0]->pattern->period.value_or(0s)), 10, 0.2);
    }

    void atMostSixFindingsAreShown() {
        MadeRun made;
        for (int i = 0; i < 9; ++i)
            made.process(std::string(1, char('a' + i)), [i](double t) { return t > 10 + 8 * i ? 70 - i : 100; });
        const Report report = analyse(made.run);
        QCOMPARE(report.findings.size(), 9);
        QCOMPARE(shownOf(report.findings).size(), 6);
        QCOMPARE(shownOf(report.findings).front()->bytes, 38 * kMiB);
    }

    void aPlateauBeginsWhereGrowthEnds() {
        const Findings plateaus = found(detectPlateaus, alone([](double t) { return leak(std::min(t, 50.0)); }));
        QCOMPARE(plateaus.size(), 1);
        VERIFY_NEAR(toSeconds(plateaus[0].when.from), 50, 1.5);
    }

    void copyOnWriteIsOneFindingForAllWorkers() {
        MadeRun made = alone(flat);
        for (int i = 0; i < 4; ++i) {
            const ProcessId child = made.process("service", flat, {1s, 100s});
            made.metric(child, Metric::Uss, [](double t) { return std::min(t, 30.0); });
            made.run.events.push_back({event::kFork, {1s, 1s}, child});
        }
        QCOMPARE(found(detectCopyOnWrite, made).size(), 4);
        const Report report = analyse(made.run);
        QCOMPARE(shownOf(report.findings).size(), 1);
        QCOMPARE(shownOf(report.findings)[0]->pattern->atOnce, 120 * kMiB);
    }

    void aWorkerLeftAloneAtShutdownHasCopiedNothing() {
        MadeRun made;
        made.process("service", flat);
        for (int i = 0; i < 3; ++i) {
            const ProcessId child = made.process("service", flat, {1s, i == 0 ? 100s : 97s});
            made.metric(child, Metric::Uss, [](double t) { return t < 96.5 ? 1 : 90; });
            made.run.events.push_back({event::kFork, {1s, 1s}, child});
        }
        Trends trends = trendsOf(made.run, Sensitivity::Normal);
        trends.workEnd = 96s;
        QVERIFY(detectCopyOnWrite({made.run, trends}).empty());
        trends.workEnd = 100s;
        QVERIFY(!detectCopyOnWrite({made.run, trends}).empty());
    }

    void slackThatIsStillHeldAtTheEndComesBeforeALongerEarlierOne() {
        const auto held = [](double t) { return t < 70 ? 100 : 300; };
        MadeRun made = alone(held);
        made.metric(kFirst, Metric::Heap, [](double t) { return t < 5 ? 100 : t >= 70 && t < 80 ? 300 : 10; });
        made.group(kFirst, Dimension::Kind, kind::kPrivate, held);
        made.group(kFirst, Dimension::Mapping, kind::kHeapMapping, held);
        QCOMPARE(found(detectAllocatorSlack, made).at(0).bytes, 290 * kMiB);
    }

    void aCensusFromBeforeTheFreeingDoesNotHideSlack() {
        const auto held = [](double) { return 100; };
        MadeRun made = alone(held);
        made.metric(kFirst, Metric::Heap, [](double t) { return t < 10 ? 100 : 10; });
        made.group(kFirst, Dimension::Kind, kind::kPrivate, held);
        made.group(kFirst, Dimension::Mapping, kind::kHeapMapping, held);
        made.group(
            kFirst, Dimension::Runtime, runtime_heap::kMallocFree, [](double t) { return t < 10 ? 0 : 90; }, 50s);
        QCOMPARE(found(detectAllocatorSlack, made).at(0).bytes, 90 * kMiB);
        QCOMPARE(found(detectAllocatorSlack, made).at(0).when.from, 10s);
    }

    void whatALeakGainsBetweenCensusesIsNoSlack() {
        MadeRun made = alone(leak);
        made.group(kFirst, Dimension::Kind, kind::kPrivate, leak);
        made.group(kFirst, Dimension::Mapping, kind::kHeapMapping, leak);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kMallocUsed, leak, 50s);
        const HeapSplit split = heapSplitOf(made.run, kFirst).value();
        VERIFY_NEAR(double(split.live.valueAt(40s).value()), 140 * kMiB, kMiB);
        QVERIFY(split.slack.peak()->value < kMiB);
    }

    void slackInTheArenasOfThreadsNamesTheSetting() {
        const auto held = [](double t) { return 20 * std::min(5.0, std::ceil(t / 4)); };
        const auto turnOf = [](int thread, double t) { return t > 4 * thread && t < 4 * thread + 3 ? 20 : 0; };
        MadeRun made = alone(held);
        made.metric(kFirst, Metric::Heap, [&](double t) { return t < 20 ? 0.1 + turnOf(int(t / 4), t) : 0.1; });
        made.group(kFirst, Dimension::Kind, kind::kPrivate, held);
        made.group(kFirst, Dimension::Mapping, kind::kHeapMapping, held);
        for (int thread = 0; thread < 5; ++thread)
            made.group(kFirst, Dimension::Thread, std::to_string(thread), [&](double t) { return turnOf(thread, t); });
        const Findings slack = found(detectAllocatorSlack, made);
        VERIFY_NEAR(double(*slack.at(0).bytes), 100 * kMiB, kMiB);
        VERIFY_CONTAINS(wordsFor(made.run, slack[0]).summary.c_str(), "MALLOC_ARENA_MAX");
    }

    void onlyWhatBecameResidentIsRetained() {
        const auto burst = [](double t) { return t > 20 ? 80 : 0; };
        for (const bool touched : {true, false}) {
            MadeRun made = alone([&](double t) { return 100 + (touched ? burst(t) : 0); });
            made.group(kFirst, Dimension::Site, "buffer a.c:1", burst);
            QCOMPARE(found(detectBursts, made).size(), touched ? 1 : 0);
        }
    }

    void bytesThatMoveBetweenGroupsChangeOwner() {
        MadeRun made = alone(flat);
        made.group(kFirst, Dimension::Reported, "queue", [](double t) { return t > 50 ? 10 : 40; });
        made.group(kFirst, Dimension::Reported, "done", [](double t) { return t > 50 ? 40 : 10; });
        QVERIFY(found(detectMatchingNotches, made).at(0).as<found::MatchingNotches>()->handedOver);
    }

    void theHostsPressureIsMinorUnlessItSwapsTheTargetOut() {
        MadeRun made = alone(flat);
        made.group(
            ProcessId::Tree, Dimension::Machine, machine::kStalled,
            [](double t) { return std::clamp(t, 40.0, 50.0) - 40; }, 1s, 500'000);
        QVERIFY(found(detectPressure, made).at(0).minor);
        made.metric(kFirst, Metric::Swap, [](double t) { return t > 45 ? 30 : 0; });
        QVERIFY(!found(detectPressure, made).at(0).minor);
    }

    void aLimitIsMetWhenItsRoomRunsOut() {
        MadeRun made = alone(leak);
        made.group(ProcessId::Tree, Dimension::Machine, machine::kCgroupLimit, [](double) { return 500; });
        made.group(ProcessId::Tree, Dimension::Machine, machine::kCgroupHeld, leak);
        const Forecast forecast = found(detectLimitApproach, made).at(0).as<found::LimitApproach>()->forecast;
        QVERIFY(forecast.soonest < 300s && forecast.latest > 300s && forecast.latest < 400s);
    }

    void anEarlierKillDoesNotHideThePresentForecast() {
        MadeRun made;
        made.process("service", [](double t) { return 100 + 10 * t; }, {0s, 40s});
        made.process("service", [](double t) { return 100 + 2 * (t - 41); }, {41s, 100s});
        made.run.processes[1].parent = ProcessId::Tree;
        made.run.events.push_back({event::kOomKill, {40s, 40s}, kFirst});
        made.group(ProcessId::Tree, Dimension::Machine, machine::kCgroupLimit, [](double) { return 500; });
        made.group(ProcessId::Tree, Dimension::Machine, machine::kCgroupHeld,
                   [](double t) { return t < 41 ? 100 + 10 * t : 100 + 2 * (t - 41); });
        QCOMPARE(found(detectLimitApproach, made).size(), 2);
        QCOMPARE(verdictOn(made).limit.value().bytes, 282 * kMiB);
    }

    void theCapOnFindingsChangesNoVerdict() {
        MadeRun made = alone(leak);
        made.group(ProcessId::Tree, Dimension::Machine, machine::kCgroupLimit, [](double) { return 500; });
        made.group(ProcessId::Tree, Dimension::Machine, machine::kCgroupHeld, leak);
        made.process("worker", leak);
        const Verdict uncapped = verdictOn(made);
        for (int signal = 31; signal < 41; ++signal) {
            made.process("job" + std::to_string(signal), [](double) { return 1; }, {signal * 1s, signal * 1s + 900ms});
            made.run.processes.back().signal = signal;
        }
        QVERIFY(uncapped.limit && uncapped.ofSeveralRoles);
        QVERIFY(verdictOn(made).limit && verdictOn(made).ofSeveralRoles);
    }

    void aWorkerThatChangesItsTitleAsItLeavesIsStillReplaced() {
        MadeRun made = alone(flat);
        made.process("nginx", flat, {0s, 50s});
        made.process("nginx", flat, {50s, 100s});
        made.run.processes[1].command = "nginx: worker process is shutting down";
        made.run.processes[2].command = "nginx: worker process";
        QCOMPARE(verdictOn(made).restarts, 1);
        made.run.processes[2].command = "nginx: worker process is starting";
        QCOMPARE(verdictOn(made).restarts, 0);
    }

    void aBareCurveThatClimbedAndCollapsedIsNotLeftAtSteady() {
        MadeRun made = alone([](double t) { return t > 30 && t < 80 ? 100 + 10 * (t - 30) : 100; });
        QVERIFY(!verdictOn(made).collapse); // With a PID, the fall is known to be no restart.
        made.run.processes.front().pid.reset();
        const Verdict verdict = verdictOn(made);
        QCOMPARE(verdict.growing(), false);
        QCOMPARE(briefOf(made.run, analyse(made.run)), "Climbed and fell");
        VERIFY_NEAR(verdict.collapse.value().climb.rate, 10 * kMiB, 0.1 * kMiB);
        VERIFY_CONTAINS(summary(made), " MiB/min from 0:30 until 1:20, to 609 MiB");
    }

    void aJumpInTheLastReadingsIsTold() {
        VERIFY_CONTAINS(summary(alone([](double t) { return t > 99.85 ? 490 : 100; })), "jumped to 500 MiB");
        QVERIFY(!verdictOn(alone([](double t) { return std::fmod(t, 10) < 0.15 ? 490 : 100; })).finalBurst);
    }

    void aLaunchersHelpersMakeNoTree() {
        MadeRun made = alone(flat);
        made.process("bash", [](double) { return 10; }, {0s, 500ms});
        QVERIFY(isTree(made.run));
        made.run.events.push_back({event::kExec, {500ms, 600ms}, kFirst});
        QVERIFY(!isTree(made.run));
    }

    void theHeapsPeakIsNotLoweredByARealFall() {
        MadeRun made = alone(flat);
        made.run.info.stackInterval = 128 * kKiB;
        made.metric(kFirst, Metric::Heap, [](double t) { return 4 + 0.3 * t + (t < 30 ? 18 : 0); });
        QCOMPARE(heapPeakOf(made.run, kFirst), 100s);
    }

    void aLongerRecordingKeepsLookingAtObjects() {
        MadeRun made;
        made.run.info.duration = 1s;
        made.process("service", leak, {0s, 1s});
        made.run.events.push_back({.kind = event::kObjectsAsked});
        VERIFY_CONTAINS(nextStepOf(made.run, analyse(made.run)).c_str(), "or more: tidemark run --objects -- service");
    }

    void theNextStepSaysWhichMasksToFillIn() {
        MadeRun made = alone(leak);
        made.run.info.command = "service --token MASKED-1";
        VERIFY_CONTAINS(nextStepOf(made.run, analyse(made.run)).c_str(), "--token MASKED-1  # fill in MASKED-1");
    }

    void theNextStepIsACommandToPaste() {
        MadeRun made = alone(leak);
        made.run.info.path = "my run.tidemark";
        VERIFY_CONTAINS(nextStepOf(made.run, analyse(made.run)).c_str(), "tidemark run --stacks -- service");
        made.group(kFirst, Dimension::Site, "keep a.c:1", [](double t) { return t; });
        VERIFY_CONTAINS(nextStepOf(made.run, analyse(made.run)).c_str(), "tidemark explain 'my run.tidemark'");
    }
};

TIDEMARK_SUITE(DiagnosisTest);

} // namespace tidemark::test

#include "diagnosis_test.moc"
