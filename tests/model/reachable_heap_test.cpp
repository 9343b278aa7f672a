// How a collected heap is judged and worded where censuses have reached it, on runs that are made of plain values.
#include "model/analysis/compare/budget.h"
#include "model/analysis/diagnosis/explanation.h"
#include "model/analysis/wording/banner.h"
#include "model/analysis/wording/cause_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/kinds.h"
#include "model/core/machine.h"
#include "model/core/runtime_heap.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <cmath>

namespace tidemark::test {

class ReachableHeapTest : public QObject, MadeVerdicts {
    Q_OBJECT

    /// Its pages rise as those of a young heap do, whatever is live in them.
    static MadeRun counted(const MadeRun::Values& reachable, Time every = 5s) {
        MadeRun made = alone([](double t) { return 60 + t; });
        made.run.events.push_back({.kind = event::kRuntime, .process = kFirst, .text = "Node.js"});
        made.group(kFirst, Dimension::Runtime, runtime_heap::kResident, [](double t) { return 20 + t; });
        for (const char* figure : {runtime_heap::kReachable, runtime_heap::kLive})
            made.group(kFirst, Dimension::Runtime, figure, reachable, every);
        made.group(ProcessId::Tree, Dimension::Machine, machine::kTotal, [](double) { return 16'000; }, 10s);
        made.countEvery(kFirst, every);
        made.held(kFirst, made.owned({"shop.orders"}), reachable);
        return made;
    }
    static double small(double) { return 10; }
    static double slowLeak(double t) { return 10 + t / 10; }

    static Side sideOf(const MadeRun& made) {
        const auto run = std::make_shared<Run>(made.run);
        return {"run", run, std::make_shared<Report>(analyse(*run))};
    }

    static QString wordsFor(std::vector<TypeShare> types) {
        const Cause cause{.name = "shop.orders",
                          .dimension = Dimension::Owner,
                          .share = 1,
                          .ownerKind = OwnerKind::Global,
                          .types = std::move(types)};
        return QString::fromStdString(causeSentences(MadeRun().run, {&cause, 1}, {}));
    }

private Q_SLOTS:
    void censusesSpeakWithoutAnyCollection() {
        QCOMPARE(verdictOn(counted(small)).state(), State::Steady);
        const Verdict verdict = verdictOn(counted(slowLeak));
        QCOMPARE(verdict.judgedOn, Witness::LiveHeap);
        VERIFY_NEAR(verdict.bytesPerSecond().value_or(0), kMiB / 10.0, kMiB / 200.0);
    }

    void twoCensusesLeaveThePagesBlind() { QCOMPARE(verdictOn(counted(small, 60s)).state(), State::Undecided); }

    void theRoomUnderTheLimitIsWhatIsLeftAtTheEndAndNotAtTheLastCensus() {
        MadeRun made = counted([](double t) { return 10 + t / 2; }, 18s);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLimit, [](double) { return 100; }, 18s);
        const Verdict verdict = verdictOn(made);
        QVERIFY2(verdict.limit, qPrintable(summary(made)));
        VERIFY_NEAR(verdict.limit->as<found::LimitApproach>()->forecast.room, 40 * kMiB, kMiB);
    }

    void buffersDoNotFillTheHeapsLimit() {
        MadeRun made = counted([](double t) { return 10 + t / 2; });
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLive, small, 5s);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kBuffers, [](double t) { return t / 2; }, 5s);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLimit, [](double) { return 100; }, 5s);
        QCOMPARE(verdictOn(made).state(), State::Growing);
        QVERIFY(!verdictOn(made).limit);
    }

    void buffersThatCameAtTheStartLeaveTheHeapItsLimit() {
        MadeRun made = counted([](double t) { return 10 + t / 2; });
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLimit, [](double) { return 100; }, 5s);
        Series& buffers = made.run.series[{Dimension::Runtime, runtime_heap::kBuffers, kFirst}];
        buffers.append({0s, 0});
        buffers.append({1s, kMiB});
        buffers.holdUntil(100s);
        QVERIFY(verdictOn(made).limit);
    }

    void theStacksOfThreadsAreNoPartOfALiveHeapsGrowth() {
        MadeRun made = counted(slowLeak);
        made.group(kFirst, Dimension::Kind, kind::kStacks, [](double t) { return 1 + t / 25; }, 1s);
        const Verdict verdict = verdictOn(made);
        QCOMPARE(verdict.causes.size(), 1);
        QCOMPARE(verdict.causes.front().name, "shop.orders");
    }

    void aNewLeakIsARegressionThoughTheMemoryOutsideTheHeapIsNoisy() {
        MadeRun before = counted(small);
        before.group(
            kFirst, Dimension::Runtime, runtime_heap::kOutside, [](double t) { return 60 + 25 * std::sin(t * t); }, 2s);
        QVERIFY(verdictOn(before).fastestPossible() > kMiB / 10.0);
        VERIFY_CONTAINS(summary(before), "outside the heap");
        QCOMPARE(compare(sideOf(before), sideOf(counted(slowLeak)), {}, {}, {}).outcome, tidemark::Outcome::Regressed);
    }

    void aSmallCacheOfAYoungServiceRaisesNoAlarm() {
        const MadeRun made = counted([](double t) { return 10 + t / 200; });
        VERIFY_CONTAINS(summary(made), "Undecided: shop.orders has kept gaining");
        const Time length = made.run.info.duration + verdictOn(made).as<state::Undecided>()->recordFor;
        QVERIFY(length > 5min && length < 6min);
    }

    void aLogThatIsCompactedIsNeverCalledGrowingAfterItsFirstFall() {
        for (const double height : {1.5, 20.0}) {
            for (int period = 8; period < 90; ++period) {
                const MadeRun made = counted([&](double t) { return 4 + height * std::fmod(t / period, 1); }, 1s);
                QVERIFY2(verdictOn(made).growing() != true, qPrintable(QString::number(period) + summary(made)));
            }
        }
    }

    void aRiseLikeOneThatWasGivenBackIsUndecided() {
        const MadeRun made = counted([](double t) { return 10 + std::fmod(t, 56) / 4; }, 1s);
        VERIFY_CONTAINS(
            summary(made),
            QRegularExpression("^Undecided: shop.orders had given back most of a rise by 0:5[6-8], and may"));
        QVERIFY(!explain(made.run, analyse(made.run), {}, std::nullopt, "shop.orders").trend.ongoingGrowth());
    }

    void aLeakIsGrowingThroughFallsThatDoNotUndoIt_data() {
        QTest::addColumn<double>("from");
        QTest::addColumn<double>("to");
        QTest::addColumn<double>("change");
        QTest::newRow("a spike") << 80.0 << 83.0 << 200.0;
        QTest::newRow("a census that misses it") << 70.0 << 71.0 << -44.0;
        QTest::newRow("a cache that is flushed") << 70.0 << 200.0 << -12.0;
        QTest::newRow("a start-up that is let go") << 0.0 << 10.0 << 30.0;
    }
    void aLeakIsGrowingThroughFallsThatDoNotUndoIt() {
        QFETCH(double, from);
        QFETCH(double, to);
        QFETCH(double, change);
        const MadeRun made = counted([&](double t) { return 10 + t / 2 + (t >= from && t < to ? change : 0); }, 1s);
        QVERIFY2(verdictOn(made).state() == State::Growing, qPrintable(summary(made)));
    }

    void anOwnerThatGrowsInAHeapHasThatHeapsLimitAndSize() {
        MadeRun made = counted([](double t) { return 10 + t / 60; });
        made.run.series.erase({Dimension::Runtime, runtime_heap::kLive, kFirst}); // It was never collected.
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLimit, [](double) { return 20; }, 5s);
        const Verdict verdict = verdictOn(made);
        QCOMPARE(verdict.judgedOn, Witness::Owner);
        QVERIFY(verdict.limit);
        VERIFY_NEAR(verdict.limit->as<found::LimitApproach>()->forecast.room, 25 * kMiB / 3.0, kMiB / 10.0);
        const auto kept = compare(sideOf(made), sideOf(counted(small)), {}, {}, {}).kept;
        VERIFY_NEAR(kept.value_or(Kept()).change(), -5 * kMiB / 3.0, kMiB / 10.0);
    }

    void nothingSaysThatTheRisingPagesOfACollectedHeapHideAnOwner() {
        const MadeRun made = counted([](double t) { return 10 + t / 60; });
        QCOMPARE(verdictOn(made).judgedOn, Witness::Owner);
        const QString banner = QString::fromStdString(bannerOf(made.run, analyse(made.run)).sentence);
        VERIFY_CONTAINS(banner, "shop.orders");
        QVERIFY(!banner.contains("RSS") && !summary(made).contains("RSS"));
    }

    void objectsThatComeWithGrowthOutsideTheHeapAreNamedWithoutAShare() {
        MadeRun made = counted(slowLeak);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kOutside, [](double t) { return 40 + 2 * t; }, 1s);
        VERIFY_CONTAINS(summary(made), "Growing 126 MiB/min, most of all outside its heap");
        VERIFY_CONTAINS(summary(made), "shop.orders keeps gaining object objects meanwhile");
        VERIFY_NEAR(verdictOn(made).causes.at(0).rate, kMiB / 10.0, kMiB / 100.0);
    }

    void aCacheThatWillBeFullFirstMeetsNoLimit() {
        for (const std::int64_t capacity : {0, 1500}) {
            MadeRun made = counted(slowLeak);
            made.group(kFirst, Dimension::Runtime, runtime_heap::kLimit, [](double) { return 100; }, 5s);
            made.filled(kFirst, made.idOf(Owner{"shop.orders"}), [](double t) { return 500 + 5 * t; }, capacity);
            QCOMPARE(std::ranges::count(analyse(made.run).findings, FindingKind::LimitApproach, &Finding::kind),
                     capacity == 0 ? 1 : 0);
        }
    }

    void memoryOutsideTheHeapThatHasStoppedChangingIsAtRest() {
        MadeRun made = counted(small);
        Series& outside = made.run.series[{Dimension::Runtime, runtime_heap::kOutside, kFirst}];
        for (int second = 0; second <= 6; ++second)
            outside.append({second * 1s, (20 + 3 * second) * kMiB});
        outside.holdUntil(100s);
        QCOMPARE(verdictOn(made).state(), State::Steady);
        QVERIFY(verdictOn(made).leastDetectable < kMiB);
    }

    void theLargestCauseComesFirstWhetherInTheHeapOrOutside() {
        MadeRun made = counted(slowLeak);
        const auto stacks = [](double t) { return t / 2; };
        made.group(kFirst, Dimension::Runtime, runtime_heap::kOutside, stacks, 1s);
        made.group(kFirst, Dimension::Kind, kind::kStacks, stacks, 1s);
        const Verdict verdict = verdictOn(made);
        QCOMPARE(verdict.causes.at(0).name, kind::kStacks);
        QCOMPARE(verdict.causes.at(1).name, "shop.orders");
    }

    void threadsThatPileUpAreNamed() {
        MadeRun made = counted(small);
        const auto stacks = [](double t) { return t / 2; };
        made.group(kFirst, Dimension::Runtime, runtime_heap::kOutside, stacks, 1s);
        made.group(kFirst, Dimension::Kind, kind::kStacks, stacks, 1s);
        made.held(
            kFirst,
            made.ownedAs({"stacks of Timer threads", OwnerKind::Untold}, {"thread stacks", TypeKind::ThreadStack}),
            stacks);
        VERIFY_CONTAINS(summary(made), "Nearly all of it is in the stacks of Timer threads");
    }

    void theSuggestedGateCatchesALeakThatIsSlowBesideTheMemoryOutsideTheHeap() {
        MadeRun healthy = counted(small);
        healthy.group(kFirst, Dimension::Runtime, runtime_heap::kOutside, [](double) { return 40; }, 1s);
        healthy.run.info.path = "good.tidemark";
        VERIFY_CONTAINS(nextStepOf(healthy.run, analyse(healthy.run)).c_str(), "--baseline good.tidemark");
        QVERIFY(!checkBudget(sideOf(counted([](double t) { return 10 + t / 30; })), {.baseline = sideOf(healthy)}, {})
                     .passed());
    }

    void aStepInThePagesSaysThatItIsInThem() {
        MadeRun made = counted(small);
        made.resident(kFirst, [](double t) { return t < 50 ? 60 : 90; }, small);
        const Report report = analyse(made.run);
        const auto step = std::ranges::find(report.findings, FindingKind::Step, &Finding::kind);
        QVERIFY(step != report.findings.end());
        VERIFY_CONTAINS(tidemark::wordsFor(made.run, *step, false).summary.c_str(), "RSS rose by 30.0 MiB");
    }

    void theTypeThatKeepsGainingIsOneWhoseCountRises() {
        VERIFY_CONTAINS(wordsFor({{{"OrderList"}, 0.7, 0}, {{"Order"}, 0.3, 1}}), "keeps gaining Order objects.");
    }

    void aTypeThatComesAndGoesIsNotGained() {
        MadeRun made = alone(slowLeak);
        made.countEvery(kFirst, 2s);
        made.held(kFirst, made.ownedAs({"shop.orders"}, {"native blocks", TypeKind::Blocks}), slowLeak);
        made.held(kFirst, made.owned({"shop.orders"}, "Cursor"), [](double t) { return std::fmod(t, 34) / 50; });
        VERIFY_CONTAINS(summary(made), "shop.orders explains");
        QVERIFY2(!summary(made).contains("Cursor"), qPrintable(summary(made)));
    }

    void theProgramsOwnClassAndClosuresComeBeforeWhatTheyAreMadeOf() {
        VERIFY_CONTAINS(wordsFor({{{"storage of arrays and maps", TypeKind::Storage}, 0.6, 0.3},
                                  {{"Object", TypeKind::General}, 0.397, 0.6},
                                  {{"closures of onAbort", TypeKind::Closures}, 0.002, 0.05},
                                  {{"Session"}, 0.001, 0.05}}),
                        "keeps gaining Session and Object objects and closures of onAbort.");
    }
};

TIDEMARK_SUITE(ReachableHeapTest);

} // namespace tidemark::test

#include "reachable_heap_test.moc"
