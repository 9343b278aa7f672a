// Jobs in stages, the edges of spans, and growth for each unit of work, on plain values.
#include "model/analysis/compare/outcome.h"
#include "model/analysis/diagnosis/causes.h"
#include "model/analysis/diagnosis/job_stages.h"
#include "model/analysis/holders/touched_mappings.h"
#include "model/analysis/holders/variables.h"
#include "model/analysis/witnesses/per_unit.h"
#include "model/core/kinds.h"
#include "model/record/heap/heap_ledger.h"
#include "model/runtimes/python/test_phases.h"
#include "tests/model/made_stacks.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <csignal>

namespace tidemark::test {

class SizesTest : public QObject, MadeVerdicts {
    Q_OBJECT

    using Values = MadeRun::Values;

    static Values ramp(double from, double to, double mebibytes) {
        return [=](double t) { return mebibytes * std::clamp((t - from) / (to - from), 0.0, 1.0); };
    }
    static JobStages stagesOf(const std::vector<Values>& holders) {
        JobCurves job;
        job.holders.resize(holders.size());
        for (Time time{}; time <= 100s; time += 500ms) {
            Bytes total = 0;
            for (std::size_t i = 0; i < holders.size(); ++i) {
                const auto bytes = Bytes(holders[i](toSeconds(time)) * kMiB);
                job.holders[i].append({time, bytes});
                total += bytes;
            }
            job.total.append({time, total});
            if (time % 2500ms == Time{})
                job.moments.push_back(time);
        }
        job.peak = job.total.highest();
        job.rise = {Time{}, job.peak};
        return stagesIn(job);
    }

    /// Requests come at 100 a second until 20 s and from 50 s to 60 s, and then no more.
    static double requestsBy(double t) { return 100 * (std::min(t, 20.0) + std::clamp(t - 50, 0.0, 10.0)); }
    static MadeRun served(const Values& pages) {
        MadeRun made = alone(pages);
        made.group(kFirst, Dimension::Counter, "requests", requestsBy, 100ms, 1);
        return made;
    }

private Q_SLOTS:
    void holdersThatRiseOnceEachAreStages() {
        const JobStages stages = stagesOf({ramp(0, 40, 300), ramp(45, 60, 200), ramp(70, 71, 100)});
        QCOMPARE(stages.count, 3);
        QVERIFY(stages.makeTheRise && !stages.keepsGaining);
    }

    void aHolderThatGainsToTheEndIsGrowthWhateverCameBefore() {
        QVERIFY(stagesOf({ramp(0, 100, 300)}).keepsGaining);
        QVERIFY(stagesOf({ramp(0, 5, 300), ramp(8, 9, 200), ramp(10, 100, 150)}).keepsGaining);
        QVERIFY(stagesOf({ramp(0, 100, 300), ramp(0, 100, 200)}).keepsGaining);
    }

    void aLastCallThatRisesInLumpsIsAStageAndADoublingBufferIsNot() {
        const Values sorting = [](double t) {
            return t < 65 ? 0 : t < 72 ? 40 : t < 80 ? 130 : t < 88 ? 150 : t < 95 ? 180 : 300;
        };
        QVERIFY(!stagesOf({ramp(20, 21, 240), ramp(30, 40, 220), sorting}).keepsGaining);
        const Values doubling = [](double t) { return std::exp2(std::ceil(std::log2(1 + 2.6 * t))); };
        QVERIFY(stagesOf({ramp(0, 1, 240), ramp(2, 3, 220), doubling}).keepsGaining);
    }

    void aLeakThatFewCensusesSawIsNoJob() {
        // A block of 60 MiB is lost from the start, and a stale pointer hides that from some censuses.
        const auto stateWith = [](Time lastCensus, const Values& hidden) {
            MadeRun made = alone([](double t) { return 60 + t; });
            made.run.processes[0].ended = true;
            made.run.processes[0].signal = SIGKILL;
            made.countAt(kFirst, {0s, 2s, 16s, 28s, 42s, lastCensus});
            made.held(kFirst, made.owned({"stack"}), hidden);
            made.held(kFirst, made.owned(owners::kLost), [&](double t) { return 60 + t - hidden(t); });
            return verdictOn(made).state();
        };
        QCOMPARE(stateWith(90s, [](double t) { return t < 1 ? 60 : 0; }), State::Growing);
        QCOMPARE(stateWith(60s, [](double t) { return t > 50 ? 60 : 0; }), State::Growing);
    }

    void aMappingGetsNoPagesThatSlackCouldExplain() {
        const auto touchedWith = [](double beyondHeap) {
            MadeRun made = alone([=](double) { return 700 + beyondHeap; });
            made.metric(kFirst, Metric::Heap, [](double) { return 700; });
            made.metric(kFirst, Metric::Mapped, [](double) { return 1000; });
            made.run.events.push_back({.kind = event::kMapped, .process = kFirst, .stack = StackId(1)});
            return touchedOf(made.run).highest();
        };
        VERIFY_NEAR(touchedWith(70), 700 * kMiB, kMiB);
        VERIFY_NEAR(touchedWith(400), 1100 * kMiB, kMiB);
    }

    void aMappingGetsNoPagesThatAFreedHeapHasKept() {
        const auto touchedAfterTheFree = [](double keptByMalloc) {
            MadeRun made = alone([](double) { return 700; });
            made.metric(kFirst, Metric::Heap, [](double t) { return t < 42 ? 700 : 0; });
            made.metric(kFirst, Metric::Mapped, [](double) { return 1000; });
            made.group(
                kFirst, Dimension::Mapping, kind::kHeapMapping, [=](double t) { return t < 42 ? 700 : keptByMalloc; },
                10s);
            made.run.events.push_back({.kind = event::kMapped, .process = kFirst, .stack = StackId(1)});
            return touchedOf(made.run).valueAt(45s).value_or(-kGiB);
        };
        VERIFY_NEAR(touchedAfterTheFree(700), 0, kMiB);
        VERIFY_NEAR(touchedAfterTheFree(200), 500 * kMiB, kMiB);
    }

    void aLaterStageExcusesOnlyWhatWasThereForThePeak() {
        const auto loading = [](double mebibytes) -> Values {
            return [=](double t) { return t > 5 && t < 20 ? mebibytes : 0; };
        };
        QVERIFY(!stagesOf({loading(200), ramp(25, 85, 120), ramp(90, 91, 400)}).keepsGaining);
        QVERIFY(stagesOf({loading(800), ramp(25, 85, 120), ramp(90, 91, 400)}).keepsGaining);
    }

    void aStepThatTheHeapExplainsIsNotPutDownToAMapping() {
        MadeRun made = alone(ramp(50, 50.1, 250));
        made.metric(kFirst, Metric::Heap, ramp(50, 50.1, 200));
        made.group(kFirst, Dimension::Site, "load", ramp(50, 50.1, 200));
        made.group(kFirst, Dimension::Site, "import", ramp(50, 50.1, 256));
        const Findings findings = analyse(made.run).findings;
        const auto step = std::ranges::find(findings, FindingKind::Step, &Finding::kind);
        QVERIFY(step != findings.end());
        QCOMPARE(sitesBehind(made.run, *step, {"import"}).names, std::vector<std::string>{"load"});
    }

    void aBlockThatNoLookNamedIsNamedByACensusOfThePeak() {
        const auto nameOfTheLastBlock = [](double countedUntil) {
            MadeStacks stacks;
            const StackId raw = stacks.line("arrays", 13);
            const StackId labels = stacks.line("arrays", 19);
            const Values heap = [](double t) { return t < 35 ? 120 : t <= 60 ? 170 : 10; };
            MadeRun made = alone(heap);
            made.metric(kFirst, Metric::Heap, heap);
            made.run.events.push_back({event::kVariable, {35s, 35s}, kFirst, "raw", 120 * kMiB, raw});
            made.held(kFirst, made.owned({"labels"}, "array", labels),
                      [=](double t) { return t > 35 && t <= countedUntil ? 50 : 0; });
            const HeapProfile live = stacks.gaining({{raw, 120}, {labels, 50}}).answer({});
            const std::vector<Variable> named = rankedVariables(variablesAt(made.run, live, 55s)[labels]);
            return named.empty() ? "none" : QString::fromStdString(named.front().name);
        };
        QCOMPARE(nameOfTheLastBlock(60), "labels");
        QCOMPARE(nameOfTheLastBlock(59), "labels"); // The census at 60 s ran into the fall.
    }

    void aNotebookHasHoldersThoughItGrows() {
        MadeRun made = alone(leak);
        made.held(kFirst, made.owned(owners::kOutputHistory), [](double) { return 72; });
        made.run.events.push_back({.kind = event::kSpansAre, .text = "cell"});
        made.run.events.push_back({event::kSpan, {90s, 91s}, kFirst, "In [1]: table"});
        QCOMPARE(verdictOn(made).growing(), true);
        VERIFY_CONTAINS(summary(made), "%reset -f out");
    }

    void whatComesAndGoesInALoopIsNoStage() {
        QCOMPARE(stagesOf({[](double t) { return std::fmod(t, 10) < 5 ? 200 : 0; }}).count, 0);
    }

    void aJobThatWasCutShortNeverShowedItsPeak() {
        const Standing finished{.peaked = true, .finished = true};
        const Standing killed{.peaked = true};
        QCOMPARE(outcomeOfPeaks(finished, finished, -kGiB), tidemark::Outcome::Better);
        QCOMPARE(outcomeOfPeaks(finished, finished, 0), tidemark::Outcome::Same);
        QCOMPARE(outcomeOfPeaks(killed, finished, -kGiB), tidemark::Outcome::Better);
        QCOMPARE(outcomeOfPeaks(finished, killed, kGiB), tidemark::Outcome::Worse);
        QCOMPARE(outcomeOfPeaks(finished, killed, -kGiB), tidemark::Outcome::Undecided);
        QCOMPARE(outcomeOfPeaks(killed, finished, kGiB), tidemark::Outcome::Undecided);
    }

    void cutsTellApartBlocksThatNoSnapshotDoes() {
        HeapLedger ledger;
        ledger.setTime(1s);
        ledger.allocate(0x1000, 100, 0, {});
        const Time begun = ledger.cut(false);
        ledger.takeHighest();
        ledger.allocate(0x2000, 20, 0, {});
        ledger.allocate(0x3000, 5000, 0, {});
        ledger.free(0x3000);
        const Time ended = ledger.cut(false);
        QCOMPARE(ledger.takeHighest(), 5120);
        ledger.allocate(0x4000, 3, 0, {});
        std::array<Bytes, 3> born{};
        for (const HeapLedger::Snapshot& snapshot : ledger.takeSnapshots(2s))
            for (const Batch& batch : snapshot.changes.batches)
                born[(batch.born > begun) + (batch.born > ended)] += batch.amount.bytes;
        QCOMPARE(born, (std::array<Bytes, 3>{100, 20, 3}));
    }

    void aTestLastsFromItsSetupToTheEndOfItsTeardown() {
        const auto edgesOf = [](const QStringList& values) {
            python::TestPhases phases;
            QStringList edges;
            for (const QString& value : values) {
                const auto [ended, begun] = phases.see(value.toStdString());
                if (ended)
                    edges << "-" + QString::fromStdString(*ended);
                if (begun)
                    edges << "+" + QString::fromStdString(*begun);
            }
            return edges.join(' ');
        };
        QCOMPARE(edgesOf({"a (setup)", "a (call)", "a (teardown)", "", "b (setup)", "b (teardown)", ""}),
                 "+a -a +b -b");
        // It clears the environment and puts it back.
        QCOMPARE(edgesOf({"a (setup)", "", "a (setup)", "a (call)", "", "a (call)", "a (teardown)", ""}), "+a -a");
        // It is run again, or was left without a teardown.
        QCOMPARE(edgesOf({"a (setup)", "a (teardown)", "a (setup)", "b (setup)"}), "+a -a +a -a +b");
        // A child inherits the variable in the middle of a test.
        QCOMPARE(edgesOf({"a (call)", "a (teardown)", ""}), "");
    }

    void aLeakThatStandsStillWithTheTrafficIsGrowthForEachRequest() {
        const auto leaking = [](double t) { return 50 + requestsBy(t) / 32; };
        QVERIFY(!analyse(alone(leaking).run).verdict.as<state::Growing>());
        const Verdict verdict = analyse(served(leaking).run).verdict;
        QVERIFY(verdict.as<state::Growing>());
        VERIFY_NEAR(verdict.bytesPerUnit.value_or(0), 32 * kKiB, kKiB);
    }

    void aCacheThatFillsUnderTrafficIsNoGrowthForEachRequest() {
        const Verdict verdict =
            analyse(served([](double t) { return 50 + std::min(requestsBy(t), 600.0) / 8; }).run).verdict;
        QCOMPARE(verdict.growing(), false);
        QCOMPARE(verdict.bytesPerUnit, 0.0);
    }

    void growthThatOnlyTheClockShowsStaysGrowth() {
        QVERIFY(analyse(served([](double t) { return 50 + t; }).run).verdict.as<state::Growing>());
    }

    void aCounterThatFallsHasStartedAfresh() {
        MadeRun made = alone([](double) { return 50; });
        made.group(kFirst, Dimension::Counter, "jobs", [](double t) { return t < 60 ? 1000 + t : t - 59; }, 1s, 1);
        QCOMPARE(workDoneIn(made.run, "jobs").valueAt(100s), 100);
    }
};

TIDEMARK_SUITE(SizesTest);

} // namespace tidemark::test

#include "sizes_test.moc"
