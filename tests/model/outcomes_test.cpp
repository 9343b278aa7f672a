// What a comparison and a check conclude, on plain figures and on made runs.
#include "model/analysis/compare/budget.h"
#include "model/analysis/wording/banner.h"
#include "model/analysis/wording/comparison_words.h"
#include "model/core/activity.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <cmath>

namespace tidemark::test {

class OutcomesTest : public QObject, MadeVerdicts {
    Q_OBJECT

    using Outcome = tidemark::Outcome;

    static Side sideOf(const Run& run) {
        const auto kept = std::make_shared<Run>(run);
        return {"run", kept, std::make_shared<Report>(analyse(*kept))};
    }
    static Comparison compared(const Run& a, const Run& b) { return compare(sideOf(a), sideOf(b), {}, {}, {}); }

    static MadeRun withTrail(const MadeRun::Values& pages, const MadeRun::Values& trail) {
        MadeRun made = alone(pages);
        made.countEvery(kFirst, 2s);
        made.held(kFirst, made.owned({"audit.TRAIL"}), trail);
        return made;
    }
    static double rising(double t) { return 1 + t; }
    static double small(double) { return 1; }
    /// The same peak early on, whatever is kept later.
    static MadeRun suite(double kept) {
        return alone([=](double t) { return t > 10 && t < 14 ? 300 : t > 50 ? 50 + kept : 50; });
    }

private Q_SLOTS:
    void outcomesFollowTheEvidence() {
        const auto growing = [](double rate, double error) { return Standing{true, rate, error, rate + error, true}; };
        const Standing steady{false, 0, 1, 2};
        const Standing noisy{false, 0, 150, 300};
        const Standing open;
        const auto outcome = [](const Standing& a, const Standing& b, CauseFate cause = CauseFate::NoCause) {
            return outcomeOf(a, b, cause, 0);
        };
        QCOMPARE(outcome(growing(100, 5), steady), Outcome::Fixed);
        QCOMPARE(outcome(growing(100, 5), noisy), Outcome::Undecided);
        QCOMPARE(outcome(growing(100, 5), open), Outcome::Undecided);
        QCOMPARE(outcome({true, 100, 5, 105, false}, steady, CauseFate::Flat), Outcome::Undecided);
        QCOMPARE(outcome(growing(100, 5), open, CauseFate::Flat), Outcome::Fixed);
        QCOMPARE(outcome(growing(100, 5), {{}, 90, 20, 200}, CauseFate::Flat), Outcome::Undecided);
        QCOMPARE(outcome(growing(100, 5), steady, CauseFate::Rising), Outcome::Undecided);
        QCOMPARE(outcome(growing(100, 5), steady, CauseFate::Slower), Outcome::Better);
        QCOMPARE(outcome(growing(100, 5), steady, CauseFate::NotMeasured), Outcome::Better);
        QCOMPARE(outcome(growing(100, 5), growing(50, 5)), Outcome::Better);
        QCOMPARE(outcome(growing(50, 5), growing(100, 5)), Outcome::Worse);
        QCOMPARE(outcome(steady, growing(100, 5)), Outcome::Regressed);
        QCOMPARE(outcome(noisy, growing(100, 5)), Outcome::Undecided);
        QCOMPARE(outcomeOf(growing(100, 60), growing(50, 5), CauseFate::NoCause, kMiB), Outcome::Same);
        QCOMPARE(outcomeOf(steady, steady, CauseFate::NoCause, -kMiB), Outcome::Better);
    }

    void aLeakThatFillsFreedSpaceIsTheSameLeak() {
        QCOMPARE(compared(withTrail(leak, rising).run, withTrail(flat, rising).run).outcome, Outcome::Same);
    }

    void aFixNeedsItsCauseMeasured() {
        const MadeRun before = withTrail(leak, rising);
        const Comparison fixed = compared(before.run, withTrail(flat, small).run);
        QCOMPARE(fixed.outcome, Outcome::Fixed);
        VERIFY_CONTAINS(conclusionOf(fixed).c_str(),
                        "The cause, audit.TRAIL, was measured in run, and no longer rises.");
        QCOMPARE(compared(before.run, alone(flat).run).outcome, Outcome::Better);
    }

    void aBlindRunIsToldWhatWouldSee() {
        MadeRun blind = alone(leak);
        blind.run.events.push_back({.kind = event::kRuntime, .process = kFirst, .text = "Node.js"});
        VERIFY_CONTAINS(errorOf([&] { checkBudget(sideOf(blind.run), {.rate = kMiB}, {}); }),
                        "did not see what is live in its heap");
    }

    void aCauseThatRisesTooSlowlyToCountIsNotFixed() {
        const auto slowly = [](double t) { return 1 + t / 25; };
        const MadeRun before = withTrail([&](double t) { return 99 + slowly(t); }, slowly);
        const Comparison slower = compared(before.run, withTrail(flat, [](double t) { return 1 + t / 800; }).run);
        QCOMPARE(slower.standings[1].growing, false);
        QCOMPARE(slower.outcome, Outcome::Better);
        VERIFY_CONTAINS(bannerOf(slower).sentence.c_str(), "still rises in run, though more slowly");
        const auto dipping = [](double t) { return t > 40 && t < 70 ? 0.9 : 1; };
        QCOMPARE(compared(before.run, withTrail(flat, dipping).run).outcome, Outcome::Fixed);
    }

    void aRunThatEndsBeforeTheLeakBeginsShowsNoFix() {
        const MadeRun late = alone([](double t) { return leak(std::max(0.0, t - 50)); });
        QCOMPARE(compared(late.run, sliceOf(late.run, {0s, 40s})).outcome, Outcome::Undecided);
        QCOMPARE(compared(late.run, alone(flat).run).outcome, Outcome::Fixed);
    }

    void descriptorsThatNoLongerPileUpAreFixed() {
        std::array runs{alone(flat), alone(flat)};
        runs[0].group(kFirst, Dimension::Activity, activity::kDescriptors, rising, 1s, 3);
        runs[1].group(kFirst, Dimension::Activity, activity::kDescriptors, small, 1s, 3);
        QCOMPARE(compared(runs[0].run, runs[1].run).outcome, Outcome::Fixed);
        QCOMPARE(compared(runs[1].run, runs[0].run).outcome, Outcome::Regressed);
        QVERIFY(!checkBudget(sideOf(runs[0].run), {.rate = 1.0 * kMiB}, {}).passed());
    }

    void whatIsKeptCountsBesideThePeak() {
        const Comparison comparison = compared(suite(0).run, suite(36).run);
        QCOMPARE(comparison.outcome, Outcome::Worse);
        QCOMPARE(comparison.at, ComparedAt::WorkEnd);
        const CheckResult result = checkBudget(sideOf(suite(36).run), {.baseline = sideOf(suite(0).run)}, {});
        QCOMPARE(std::ranges::count(result.checks, false, &Check::passed), 1);
        const Check& failed = *std::ranges::find(result.checks, false, &Check::passed);
        QCOMPARE(failed.kind, Check::Kind::BaselineKept);
        QCOMPARE(failed.value - failed.baseline, 36.0 * kMiB);
        QVERIFY(checkBudget(sideOf(suite(1).run), {.baseline = sideOf(suite(0).run)}, {}).passed());
    }

    void whatTheLastTestKeepsCountsAndWhatComesAndGoesDoesNot() {
        const auto passes = [](const MadeRun::Values& before, const MadeRun::Values& after) {
            const auto withPeak = [](const MadeRun::Values& level) {
                return sideOf(alone([&](double t) { return t > 10 && t < 14 ? 300 : level(t); }).run);
            };
            return checkBudget(withPeak(after), {.baseline = withPeak(before)}, {}).passed();
        };
        QVERIFY(!passes(flat, [](double t) { return t > 94 ? 136 : 100; }));
        QVERIFY(passes([](double t) { return 30 + 6 * std::fmod(t + 5, 9); },
                       [](double t) { return 30 + 6 * std::fmod(t + 7.9, 9); }));
    }

    void aJobThatOnlyRanFasterIsTheSame() {
        const auto job = [](Time length, double kept) {
            MadeRun made;
            made.run.info.duration = length;
            made.process("suite", [=](double t) { return 100 + kept * t / toSeconds(length); }, {0s, length});
            made.run.processes[0].exitCode = 0;
            return made.run;
        };
        QCOMPARE(compared(job(100s, 50), job(30s, 50)).outcome, Outcome::Same);
        QVERIFY(checkBudget(sideOf(job(30s, 50)), {.baseline = sideOf(job(100s, 50))}, {}).passed());
        QCOMPARE(compared(job(100s, 50), job(100s, 90)).outcome, Outcome::Worse);
    }

    void aFasterLeakIsNotLostInTheErrorOfSampledStacks() {
        const auto job = [](double rate) {
            MadeRun made = alone([=](double t) { return 10 + rate * t; });
            made.metric(kFirst, Metric::Heap, [=](double t) { return 5 + rate * t; });
            made.run.info.stackInterval = 128 * kKiB;
            made.run.processes[0].exitCode = 0;
            return made.run;
        };
        const Comparison faster = compared(job(0.06), job(0.1));
        QVERIFY(faster.kept->ofLiveHeap && !faster.keptDiffers);
        QCOMPARE(faster.outcome, Outcome::Worse);
        QVERIFY(!checkBudget(sideOf(job(0.1)), {.baseline = sideOf(job(0.06)), .tolerance = 0.3}, {}).passed());
        VERIFY_CONTAINS(conclusionOf(compared(job(0.1), job(0.1))).c_str(), "both grow, 6.00 MiB/min and 6.00 MiB/min");
    }

    void aPileUpIsComparedByItsCountWhetherOrNotMemoryShowsIt() {
        std::array runs{alone(flat), alone(leak)};
        for (MadeRun& made : runs)
            made.group(kFirst, Dimension::Activity, activity::kGoroutines, rising, 1s, 3);
        QCOMPARE(compared(runs[0].run, runs[1].run).outcome, Outcome::Same);
    }

    void growthDoesNotPassAgainstABaselineThatCannotTell() {
        const Side brief = sideOf(sliceOf(alone([](double) { return 300; }).run, {0s, 1s}));
        VERIFY_CONTAINS(errorOf([&] { checkBudget(sideOf(alone(leak).run), {.baseline = brief}, {}); }),
                        "baseline cannot show");
    }

    void groupsOfGrowingRunsAreNotComparedAtAPeakInStartUp() {
        const auto spiked = [](double t) { return t > 1 && t < 2 ? 900 : leak(t); };
        QVERIFY(compared(alone(spiked).run, alone(spiked).run).moments[0] > 95s);
    }

    void aBudgetPassesOnlyIfTheUpperBoundDoes() {
        // 256 KiB in 100 s is the least that could show.
        const Side steady = sideOf(alone(flat).run);
        QVERIFY(checkBudget(steady, {.rate = 10.0 * kKiB}, {}).passed());
        VERIFY_CONTAINS(errorOf([&] { checkBudget(steady, {.rate = 1.0 * kKiB}, {}); }), "it may grow by as much as");
        QVERIFY(!checkBudget(steady, {.peak = kMiB, .rate = 1.0 * kKiB}, {}).passed());

        const Trend creeping = verdictOn(alone([](double t) { return 100 + t / 1024; })).trend;
        QVERIFY(creeping.course == Course::Steady && creeping.rate + creeping.rateError >= kKiB);

        const Side late = sideOf(alone([](double t) { return 100 + std::max(0.0, t - 95); }).run);
        QCOMPARE(late.report->verdict.state(), State::Undecided);
        QVERIFY(checkBudget(late, {.rate = 2.0 * kMiB}, {}).passed());
        VERIFY_CONTAINS(errorOf([&] { checkBudget(late, {.rate = 0.5 * kMiB}, {}); }), "cannot be judged");

        const Side growing = sideOf(alone(leak).run);
        QVERIFY(checkBudget(growing, {.rate = 1.1 * kMiB}, {}).passed());
        VERIFY_CONTAINS(errorOf([&] { checkBudget(growing, {.rate = 1.005 * kMiB}, {}); }), "cannot be judged");
        QVERIFY(!checkBudget(growing, {.rate = 0.9 * kMiB}, {}).passed());
    }
};

TIDEMARK_SUITE(OutcomesTest);

} // namespace tidemark::test

#include "outcomes_test.moc"
