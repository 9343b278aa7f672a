// Each witness of growth, and each way of being blind, on runs that are made of plain values.
#include "model/core/activity.h"
#include "model/core/kernel.h"
#include "model/core/kinds.h"
#include "model/core/machine.h"
#include "model/core/runtime_heap.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <cmath>

namespace tidemark::test {

class WitnessesTest : public QObject, MadeVerdicts {
    Q_OBJECT

    static inline const Owner kTrail{"audit.TRAIL"};

    static MadeRun inRuntime(const char* name, const MadeRun::Values& pages) {
        MadeRun made = alone(pages);
        made.run.events.push_back({.kind = event::kRuntime, .process = kFirst, .text = name});
        return made;
    }
    static MadeRun java(const MadeRun::Values& live, Time every = 1s) {
        MadeRun made = inRuntime("Java", flat);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLive, live, every);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kUsed,
                   [&](double t) { return live(t) + 20 * std::fmod(t, 1); });
        return made;
    }
    static MadeRun mapping(const char* file, const MadeRun::Values& pages) {
        MadeRun made = alone(pages);
        made.group(kFirst, Dimension::Mapping, file, [](double) { return 3; }, 10s);
        return made;
    }
    static double creep(double t) { return 100 + t / 10; }

private Q_SLOTS:
    void anOwnerThatFillsFreedSpaceIsGrowth() {
        MadeRun made = alone(flat);
        made.held(kFirst, made.owned(kTrail), [](double t) { return 5 + t / 10; });
        QCOMPARE(verdictOn(made).state(), State::Growing);
        VERIFY_NEAR(*verdictOn(made).bytesPerSecond(), 0.1 * kMiB, 0.002 * kMiB);
        VERIFY_CONTAINS(summary(made), "though RSS does not show it yet. audit.TRAIL explains nearly all of it");
    }

    void aContainerCountsSoonerThanAnotherOwner() {
        MadeRun made = alone(flat);
        made.held(kFirst, made.owned(kTrail), [](double t) { return 5 + t / 800; });
        QCOMPARE(verdictOn(made).state(), State::Steady);
        made.filled(kFirst, made.idOf(kTrail), [](double t) { return 1000 + t; });
        QCOMPARE(verdictOn(made).state(), State::Growing);
    }

    void aStartUpIsNoGrowthInAnyWitness() {
        const auto starting = [](double t) { return 5 + 4 * std::min(t, 25.0); };
        MadeRun made = alone(starting);
        made.countAt(kFirst, {1s, 5s, 10s, 15s, 20s, 25s, 70s});
        made.held(kFirst, made.owned(kTrail), starting);
        made.filled(kFirst, made.idOf(kTrail), [](double t) { return t; });
        QCOMPARE(verdictOn(made).state(), State::Steady);
    }

    void workersThatTouchSharedBuffersDoNotGrow() {
        MadeRun made = alone(flat);
        for (int i = 0; i < 2; ++i) {
            const ProcessId worker = made.process("service", flat);
            made.metric(worker, Metric::SharedMemory, [](double t) { return t; });
            made.group(worker, Dimension::Kind, kind::kSharedMemory, [](double t) { return t / 3; }, 1s);
        }
        QCOMPARE(verdictOn(made).growing(), false);
    }

    void resultsThatOnlyReplaceTheirQueueAreNoGrowth() {
        MadeRun made = alone(flat);
        made.held(kFirst, made.owned({"done"}), [](double t) { return t / 2; });
        made.held(kFirst, made.owned({"queue"}), [](double t) { return 50 - t / 2; });
        QCOMPARE(verdictOn(made).state(), State::Steady);
    }

    void aContainerThatGainedAtEachOfThreeCensusesIsNotSteady() {
        MadeRun made = alone(flat);
        made.countEvery(kFirst, 45s);
        made.held(kFirst, made.owned(kTrail), [](double t) { return 5 + t / 10; });
        made.filled(kFirst, made.idOf(kTrail), [](double t) { return 100 * t; });
        VERIFY_CONTAINS(summary(made), "Undecided: audit.TRAIL has kept gaining, 9.00 MiB in all");
    }

    void aContainerThatDoublesGrowsInBetween() {
        // It gains 1,024 entries a second, of 100 bytes each, and last doubled at 0:48.
        const auto length = [](double t) { return 1024 * (t + 16); };
        MadeRun made = alone(flat);
        made.countEvery(kFirst, 2s);
        made.held(kFirst, made.owned(kTrail),
                  [&](double t) { return 100 * std::exp2(std::floor(std::log2(length(t))) + 1) / kMiB; });
        QVERIFY(verdictOn(made).growing() != true);
        made.filled(kFirst, made.idOf(kTrail), length);
        const Verdict verdict = verdictOn(made);
        QCOMPARE(verdict.state(), State::Growing);
        VERIFY_NEAR(verdict.trend.rate, 102'400, 25'000);
        QCOMPARE(verdict.causes.at(0).name, kTrail.name);
    }

    void theRateOfAContainerThatDoublesIsNotThatBetweenItsSteps() {
        // Each entry has 20 bytes of its own, and 80 in a table that is between half full and full.
        const auto length = [](double t) { return 1024 * (t + 16); };
        MadeRun made = alone(flat);
        made.countEvery(kFirst, 1s);
        made.held(kFirst, made.owned(kTrail), [&](double t) {
            return (20 * length(t) + 80 * std::exp2(std::floor(std::log2(length(t))) + 1)) / kMiB;
        });
        made.filled(kFirst, made.idOf(kTrail), length);
        VERIFY_NEAR(verdictOn(made).trend.rate, 102'400, 20'000);
    }

    void oneLargeItemAddsLittleToTheRateOfItsContainer() {
        MadeRun made = alone(flat);
        made.countEvery(kFirst, 1s);
        made.held(kFirst, made.owned(kTrail), [](double t) { return 50 + t / 100 + (t < 50 ? 0 : 10); });
        made.filled(kFirst, made.idOf(kTrail), [](double t) { return 50'000 + 10 * t; });
        VERIFY_NEAR(verdictOn(made).trend.rate, kMiB / 100.0, kMiB / 400.0);
    }

    void severalOwnersThatGrowEachKeepTheirOwnRate() {
        MadeRun made = alone(flat);
        made.held(kFirst, made.owned({"first"}), [](double t) { return t / 10; });
        made.held(kFirst, made.owned({"second"}), [](double t) { return t / 20; });
        const Verdict verdict = verdictOn(made);
        QCOMPARE(verdict.causes.size(), 2);
        VERIFY_NEAR(verdict.causes[0].rate, kMiB / 10.0, kMiB / 200.0);
        VERIFY_NEAR(verdict.causes[1].rate, kMiB / 20.0, kMiB / 200.0);
    }

    void aBufferThatChangesItsOwnerIsNoCause() {
        MadeRun made = alone(leak);
        made.held(kFirst, made.owned(kTrail), [](double t) { return t; });
        made.held(kFirst, made.owned({"pool.buffer"}), [](double t) { return t < 50 ? 20 : 0; });
        made.held(kFirst, made.owned({"worker.buffer"}), [](double t) { return t < 50 ? 0 : 20; });
        QCOMPARE(verdictOn(made).causes.size(), 1);
    }

    void onlyACapacityInReachIsABound() {
        for (const std::int64_t capacity : {20'000, 20'000'000}) {
            MadeRun made = alone(leak);
            const Owner cache{"parse (lru_cache)", OwnerKind::Cache};
            made.held(kFirst, made.owned(cache), [](double t) { return t; });
            made.filled(kFirst, made.idOf(cache), [](double t) { return 100 * t; }, capacity);
            QCOMPARE(verdictOn(made).state(), capacity == 20'000 ? State::Filling : State::Growing);
            VERIFY_NEAR(verdictOn(made).bound().value_or(0), capacity == 20'000 ? 310 * kMiB : 0, 3 * kMiB);
        }
    }

    void whatGoesOnAfterACacheIsFullIsTold() {
        MadeRun made = alone(leak);
        const Owner cache{"parse (lru_cache)", OwnerKind::Cache};
        made.held(kFirst, made.owned(cache), [](double t) { return 0.4 * t; });
        made.filled(kFirst, made.idOf(cache), [](double t) { return 98 * t; }, 10'000);
        VERIFY_CONTAINS(summary(made), "It is 98% full. About 36.0 MiB/min will go on");
    }

    void aHeapAndTheMemoryOutsideItAreBothJudged() {
        MadeRun made = java([](double) { return 30; });
        QCOMPARE(verdictOn(made).state(), State::Steady);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kOutside, [](double t) { return 40 + t; }, 20s);
        VERIFY_CONTAINS(summary(made), "Growing 60.0 MiB/min outside its heap");
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLive, [](double t) { return 30 + t / 2; }, 1s);
        VERIFY_NEAR(*verdictOn(made).bytesPerSecond(), 1.5 * kMiB, 0.02 * kMiB);
    }

    void aHeapThatHasRunIntoItsLimitIsStillGrowing() {
        MadeRun made = java([](double t) { return std::min(20 + 2 * t, 98.0); });
        QCOMPARE(verdictOn(made).growing(), false);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kLimit, [](double) { return 100; });
        VERIFY_CONTAINS(summary(made),
                        "Growing 120 MiB/min in its live heap since 0:00, until the heap was full at 0:35");
    }

    void garbageThatGrowsOldIsNoGrowth() {
        const auto teeth = [](double period, double kept) {
            return verdictOn(java([=](double t) { return 50 + kept * t + 200 * std::fmod(t, period) / period; }));
        };
        QCOMPARE(teeth(60, 0).state(), State::Undecided);
        QCOMPARE(teeth(14, 0).state(), State::Steady);
        VERIFY_NEAR(teeth(14, 0).trend.level, 50 * kMiB, kMiB);
        VERIFY_NEAR(teeth(14, 1).bytesPerSecond().value_or(0), kMiB, kMiB / 20.0);
    }

    void aHeapThatCountsNothingBetweenCollectionsIsNotSteady() {
        MadeRun made = inRuntime("Java", leak);
        made.group(kFirst, Dimension::Runtime, runtime_heap::kUsed, [](double) { return kUnknown; }, 1s, 1);
        VERIFY_CONTAINS(summary(made), "collected too seldom");
    }

    void pagesSpeakForAnUnseenHeapOnlyAfterSeveralCollections() {
        const char* ruby = "/usr/lib/libruby-3.1.so.3.1";
        for (const auto& pages : {flat, creep}) {
            QCOMPARE(verdictOn(mapping(ruby, pages)).state(), State::Undecided);
            QVERIFY(!verdictOn(mapping(ruby, pages)).fastestPossible());
        }
        VERIFY_CONTAINS(summary(mapping(ruby, creep)), "ObjectSpace");
        VERIFY_CONTAINS(summary(mapping(ruby, leak)), "Growing 60.0 MiB/min since 0:00. Only its pages were seen.");
        QCOMPARE(verdictOn(mapping(ruby, [](double t) { return 100 + std::fmod(t, 12); })).state(), State::Steady);
    }

    void eachUnreadRuntimeIsNamedWithItsTool_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("words");
        QTest::newRow("PHP") << "/usr/sbin/php-fpm8.2"
                             << "Use the memprof";
        QTest::newRow(".NET") << "/opt/app/libcoreclr.so" << "dotnet-gcdump";
        QTest::newRow("Erlang") << "/usr/lib/erlang/bin/beam.smp" << "Erlang's heap";
        QTest::newRow("Deno") << "/usr/bin/deno" << "deno --inspect";
        QTest::newRow("Bun") << "/usr/bin/bun" << "bun:jsc";
    }
    void eachUnreadRuntimeIsNamedWithItsTool() {
        QFETCH(QString, file);
        QFETCH(QString, words);
        VERIFY_CONTAINS(summary(mapping(qPrintable(file), creep)), words);
    }

    void timeAloneClearsOnlyPagesThatStandStill() {
        const auto afterAnHour = [](const MadeRun::Values& pages) {
            MadeRun made;
            made.run.info.duration = 1h;
            made.run.info.interval = 100ms;
            made.process("ruby", pages, {0s, 1h});
            return verdictOn(made);
        };
        QCOMPARE(afterAnHour(flat).state(), State::Steady);
        // It takes three more hours to pass the 64 MiB that may be garbage.
        const Verdict slow = afterAnHour([](double t) { return 100 + 16 * t / 3600; });
        QVERIFY(slow.as<state::Undecided>());
        VERIFY_NEAR(toSeconds(slow.as<state::Undecided>()->recordFor), 3 * 3600, 300);
    }

    void whatWouldHaveShownHoldsOutsideTheHeapToo() {
        MadeRun made = java([](double) { return 30; });
        made.group(kFirst, Dimension::Runtime, runtime_heap::kOutside, [](double t) { return 40 + t / 15; }, 1s);
        QVERIFY(verdictOn(made).fastestPossible() > kMiB / 15.0);
    }

    void pageTablesThatFollowAnUnseenHeapAreNoGrowth() {
        MadeRun made = inRuntime("Node.js", leak);
        made.group(kFirst, Dimension::Kernel, kernel::kPageTables, [](double t) { return t / 30; }, 4s);
        QCOMPARE(verdictOn(made).state(), State::Undecided);
    }

    void aLauncherInRubyLeavesNoBlindness() {
        MadeRun made = alone(creep);
        made.group(kFirst, Dimension::Mapping, "/usr/bin/ruby3.1", [](double t) { return t < 1 ? 3 : 0; });
        made.run.events.push_back({event::kExec, {900ms, 1s}, kFirst});
        QCOMPARE(verdictOn(made).state(), State::Growing);
    }

    void anIdleProcessHidesNothingInItsHeap() {
        MadeRun made = inRuntime("Node.js", flat);
        QCOMPARE(verdictOn(made).state(), State::Undecided);
        made.group(kFirst, Dimension::Activity, activity::kCpuTime, [](double) { return 400; }, 1s, 1);
        QCOMPARE(verdictOn(made).state(), State::Steady);
    }

    void theKernelsMemoryIsGrowthUnlessItOnlyFollowsTheRest() {
        MadeRun hidden = alone(flat);
        hidden.group(kFirst, Dimension::Kernel, kernel::kPageTables, [](double t) { return t / 20; }, 4s);
        VERIFY_CONTAINS(
            summary(hidden),
            "Growing 3.00 MiB/min in the kernel, outside RSS, since 0:00. Nearly all of it is in page tables.");
        hidden.resident(kFirst, leak, [](double) { return 10; });
        QVERIFY(!summary(hidden).contains("page tables"));
    }

    void aFewReadingsOfTheKernelAreEnough() {
        MadeRun made = alone(flat);
        made.group(kFirst, Dimension::Kernel, kernel::kSocketQueues, [](double t) { return t; }, 20s);
        VERIFY_CONTAINS(summary(made), "Growing 60.0 MiB/min in the kernel");
    }

    void descriptorsThatPileUpAreGrowthAndAPoolIsNot() {
        MadeRun made = alone(flat);
        made.group(kFirst, Dimension::Activity, activity::kDescriptors, [](double t) { return 10 + 2 * t; }, 1s, 1);
        VERIFY_CONTAINS(summary(made), "Growing: its descriptors pile up, from 10 to 210 (120 a minute).");
        made.group(
            kFirst, Dimension::Activity, activity::kDescriptors, [](double t) { return std::min(10 * t, 200.0); }, 1s,
            1);
        QCOMPARE(verdictOn(made).state(), State::Steady);
    }

    void hugePagesAreNamedOnlyWhereNothingElseExplainsTheGrowth() {
        MadeRun made = alone(leak);
        made.group(kFirst, Dimension::Machine, machine::kTransparentHugePages, [](double t) { return t; }, 2s);
        VERIFY_CONTAINS(summary(made), "Nearly all of it is in transparent huge pages");
        made.held(kFirst, made.owned(kTrail), [](double t) { return t; });
        QVERIFY(!summary(made).contains("huge pages"));
    }

    void aRiseInFilePagesIsToldAndIsNoGrowth() {
        MadeRun made = alone(flat);
        made.resident(kFirst, flat, [](double t) { return 10 + t; });
        QCOMPARE(verdictOn(made).state(), State::Steady);
        VERIFY_CONTAINS(summary(made), "RSS rose by 100 MiB in file pages");
    }

    void aStraightRiseThatStallsAtTheEndIsStillGrowing() {
        QCOMPARE(verdictOn(alone([](double t) { return 2000 + std::min(t, 95.0) / 4; })).state(), State::Growing);
    }
};

TIDEMARK_SUITE(WitnessesTest);

} // namespace tidemark::test

#include "witnesses_test.moc"
