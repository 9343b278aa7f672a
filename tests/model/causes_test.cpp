// Which owner, line or kind of memory the verdict blames, on runs that are made of plain values.
#include "model/analysis/holders/heap_profile.h"
#include "model/core/activity.h"
#include "model/core/kinds.h"
#include "model/core/objects.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <cmath>

namespace tidemark::test {

class CausesTest : public QObject, MadeVerdicts {
    Q_OBJECT

private Q_SLOTS:
    void twoLeaksAreTwoCauses() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, "site", "keep a.c:1", [](double t) { return 0.6 * t; });
        made.group(kFirst, "site", "hoard b.c:2", [](double t) { return 0.4 * t; });
        made.group(kFirst, "site", "load c.c:3", [](double t) { return t > 1 ? 90 : 0; });
        VERIFY_CONTAINS(summary(made), "About 60% comes from keep a.c:1. Another 40% comes from hoard b.c:2.");
        QCOMPARE(found(detectGrowth, made).at(0).as<found::Grew>()->causes.size(), 2);
    }

    void oneTornCensusDoesNotChangeTheHolderAndAStaleOneIsDated() {
        MadeRun made = alone(leak);
        made.group(kFirst, objects::kOwners, "app.KEPT", [](double t) { return t < 100 ? t + 1 : 1; }, 10s);
        made.group(kFirst, objects::kOwners, objects::owner::kUnowned, [](double t) { return t < 100 ? 1 : 101; }, 10s);
        VERIFY_CONTAINS(summary(made), "app.KEPT explains nearly all of it");
        MadeRun stale = alone(leak);
        Series& owner = stale.run.series[{objects::kOwners, "app.KEPT", kFirst}];
        owner.append({2s, 2 * kMiB});
        owner.append({9s, 9 * kMiB});
        owner.holdUntil(100s);
        VERIFY_CONTAINS(summary(stale), "last counted at 0:09");
    }

    void anOwnerTakesTheSiteInItsModuleOfThoseThatGainAlike() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, objects::kOwners, "shop.dates.CACHE", [](double t) { return 1 + 0.5 * t; }, 10s);
        made.group(kFirst, "site", "copy shop/hosts.py:4", [](double t) { return 0.5 * t; });
        made.group(kFirst, "site", "parse shop/dates.py:9", [](double t) { return 0.45 * t; });
        QCOMPARE(verdictOn(made).causes.at(0).place.line, "parse shop/dates.py:9");
    }

    void aLesserCacheThatSetsTheBoundIsNamed() {
        MadeRun made = alone(leak);
        const auto cache = [&](const char* name, double entriesASecond, double capacity) {
            const auto bytes = [=](double t) { return 1 + entriesASecond * t / 10; };
            made.group(kFirst, objects::kOwners, name, bytes, 10s);
            made.group(kFirst, objects::kContainers, name, bytes, 10s);
            made.group(kFirst, objects::kContainerLengths, name, [=](double t) { return entriesASecond * t; }, 10s, 1);
            made.group(kFirst, objects::kCapacities, name, [=](double) { return capacity; }, 10s, 1);
        };
        cache("app.DATES", 8, 800);
        cache("app.MONTHS", 2, 14600);
        // 14,400 more entries take two hours and 1,440 MiB, on top of 200 MiB and 10 MiB of files.
        VERIFY_CONTAINS(summary(made),
                        "at about 1.61 GiB: app.MONTHS has used 200 of its 14600 entries, and would take 2 h to fill");
        VERIFY_CONTAINS(summary(made), "It is now full, with 800 entries in 81.0 MiB.");
    }

    void anOldCountIsCalledSoAndItsTimeHasRun() {
        MadeRun made = alone(leak);
        // The last census is at 80 s. At 10 entries and 1 MiB a second, 2,000 entries take until 200 s.
        made.group(kFirst, objects::kOwners, "app.CACHE", [](double t) { return 1 + t; }, 40s);
        made.group(kFirst, objects::kContainers, "app.CACHE", [](double t) { return 1 + t; }, 40s);
        made.group(kFirst, objects::kContainerLengths, "app.CACHE", [](double t) { return 10 * t; }, 40s, 1);
        made.group(kFirst, objects::kCapacities, "app.CACHE", [](double) { return 2000; }, 40s, 1);
        VERIFY_CONTAINS(summary(made), "It had 800 entries when last counted");
        VERIFY_NEAR(*verdictOn(made).causes.at(0).secondsToFill(), 100.0, 1.0);
        VERIFY_NEAR(double(*verdictOn(made).causes.at(0).bound()), 201.0 * kMiB, 1.0 * kMiB);
    }

    void aSharedHelperIsNamedWithTheCallerWhoseBlocksGrow() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, "site", "inflate (libz.so.1)", [](double t) { return t; });
        const auto table = std::make_shared<StackTable>(StackTable{{{"keyframe", "/src/a.c", 5, "/src/a"},
                                                                    {"delta", "/src/a.c", 9, "/src/a"},
                                                                    {"decode", "/src/a.c", 2, "/src/a"},
                                                                    {"inflate", "", 0, "/usr/lib/libz.so.1"}},
                                                                   {{{}, FrameId(1)},
                                                                    {{}, FrameId(2)},
                                                                    {StackId(1), FrameId(3)},
                                                                    {StackId(2), FrameId(3)},
                                                                    {StackId(3), FrameId(4)}}});
        const StackSource stacks{
            [&](const HeapQuestion&) { return HeapProfile{table, {"main"}, {{StackId(5), 0, {80 * kMiB}}}}; }};
        VERIFY_CONTAINS(summaryOf(made.run, analyse(made.run, Sensitivity::Normal, stacks)).c_str(),
                        "comes from decode a.c:2, through keyframe (in inflate (libz.so.1)).");
    }

    void aLeakOfThreadsIsNamed() {
        MadeRun made = alone(leak);
        made.group(kFirst, kind::kDimension, kind::kStacks, [](double t) { return t; });
        made.group(kFirst, activity::kDimension, activity::kThreads, [](double t) { return 2 + 5 * t; }, 1s, 1);
        VERIFY_CONTAINS(summary(made), "thread stacks, as it gains 500 threads");
    }

    void stacksThatOutliveTheirThreadsAreCalledSo() {
        MadeRun made = alone(leak);
        made.group(kFirst, kind::kDimension, kind::kStacks, [](double t) { return t; });
        made.group(kFirst, activity::kDimension, activity::kThreads, [](double) { return 2; }, 1s, 1);
        VERIFY_CONTAINS(summary(made), "never joined");
    }

    void oneLineMayFeedSeveralOwners() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, "site", "link topology.py:5", [](double t) { return 0.95 * t; });
        made.group(kFirst, objects::kOwners, "app.graph.edges", [](double t) { return 1 + 0.45 * t; }, 10s);
        made.group(kFirst, objects::kOwners, "app.graph.nodes", [](double t) { return 1 + 0.4 * t; }, 10s);
        QCOMPARE(verdictOn(made).causes.at(0).place.line, "link topology.py:5");
    }

    void smallObjectsAreSuspectedWhenNothingElseGrows() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, [](double) { return 5; });
        made.group(kFirst, "site", "load app.py:1", [](double) { return 5; });
        made.group(kFirst, objects::kOwners, "app.slices", [](double t) { return 1 + t / 500; }, 10s);
        VERIFY_CONTAINS(summary(made), "No line or object accounts for it; app.slices keeps gaining objects meanwhile");
    }

    void aCacheThatFilledDuringACensusIsSizedByTheNext() {
        MadeRun made = alone(leak);
        made.group(kFirst, objects::kOwners, "app.parse (lru_cache)", [](double t) { return t < 10 ? 0.25 : 16; }, 10s);
        made.run.events.push_back({event::kCacheFull, {0s, 0s}, kFirst, "app.parse (lru_cache)", kMiB / 4});
        const Findings findings = found(detectPlateaus, made);
        QCOMPARE(findings.size(), 1);
        QCOMPARE(findings.front().bytes, 16 * kMiB);
    }

    void aBufferThatDoublesIsAnOwner() {
        MadeRun made = alone(leak);
        made.group(kFirst, objects::kOwners, "pending",
                   [](double t) { return 7 * std::exp2(std::ceil(std::log2(1 + t / 7))); });
        QCOMPARE(verdictOn(made).causes.at(0).name, "pending");
    }

    void earlyCensusesDoNotOutvoteALateOne() {
        const auto faster = [](double t) { return t * t / 100; };
        MadeRun made = alone([&](double t) { return 100 + faster(t); });
        Series owner;
        for (const int second : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 25, 50, 95})
            owner.append({second * 1s, Bytes((1 + faster(second)) * kMiB)});
        made.run.series[{objects::kOwners, "app.QUEUES", kFirst}] = owner;
        VERIFY_NEAR(verdictOn(made).causes.at(0).share, 1.0, 0.25);
    }

    void lostBlocksAreNoCacheThatFills() {
        const auto slowing = [](double t) { return 100 * (1 - std::exp(-t / 80)); };
        MadeRun made = alone([&](double t) { return 100 + slowing(t); });
        QCOMPARE(verdictOn(made).state, State::Filling);
        made.group(kFirst, objects::kOwners, objects::owner::kLost, [&](double t) { return 1 + slowing(t); });
        QCOMPARE(verdictOn(made).state, State::Growing);
        QVERIFY(!verdictOn(made).trend.limit);
    }
};

TIDEMARK_SUITE(CausesTest);

} // namespace tidemark::test

#include "causes_test.moc"
