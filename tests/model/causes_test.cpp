// Which owner, line or kind of memory the verdict blames, on runs that are made of plain values.
#include "model/analysis/diagnosis/explanation.h"
#include "model/core/activity.h"
#include "model/core/kinds.h"
#include "tests/model/made_stacks.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

#include <cmath>

namespace tidemark::test {

class CausesTest : public QObject, MadeVerdicts {
    Q_OBJECT

    static QString summaryWith(const MadeRun& made, const StackSource& stacks) {
        return QString::fromStdString(summaryOf(made.run, analyse(made.run, Sensitivity::Normal, stacks)));
    }

private Q_SLOTS:
    void twoLeaksAreTwoCauses() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, Dimension::Site, "keep a.c:1", [](double t) { return 0.6 * t; });
        made.group(kFirst, Dimension::Site, "hoard b.c:2", [](double t) { return 0.4 * t; });
        made.group(kFirst, Dimension::Site, "load c.c:3", [](double t) { return t > 1 ? 90 : 0; });
        VERIFY_CONTAINS(summary(made), "About 60% comes from keep a.c:1. Another 40% comes from hoard b.c:2.");
        QCOMPARE(found(detectGrowth, made).at(0).as<found::Grew>()->causes.size(), 2);
    }

    void aLineIsNamedBesideAnOwnerThatLeavesAThirdUnexplained() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        const MadeStacks stacks;
        const StackId pending = stacks.add({{"handle", "/src/a.c", 15, "/src/a"}});
        const StackId sent = stacks.add({{"handle", "/src/a.c", 17, "/src/a"}});
        made.group(kFirst, Dimension::Site, "handle a.c:15", [](double t) { return 0.67 * t; });
        made.group(kFirst, Dimension::Site, "handle a.c:17", [](double t) { return 0.33 * t; });
        made.held(kFirst, made.owned({"pending"}, "Order", pending), [](double t) { return 0.67 * t; });
        VERIFY_CONTAINS(summaryWith(made, stacks.gaining({{pending, 54}, {sent, 26}})),
                        "Another 33% comes from handle a.c:17.");
    }

    void whatIsLeftOfAnOwnersLineIsNoSecondLeak() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        const MadeStacks stacks;
        const StackId opened = stacks.add({{"open", "/src/a.c", 11, "/src/a"}});
        made.group(kFirst, Dimension::Site, "open a.c:11", [](double t) { return t; });
        made.held(kFirst, made.owned({"closed"}, "Connection", opened), [](double t) { return 0.4 * t; });
        VERIFY_CONTAINS(summaryWith(made, stacks.gaining({{opened, 80}})),
                        "made at open a.c:11. Another 60% comes from open a.c:11 too, but has no named owner.");
    }

    void oneOddCensusDoesNotChangeTheHolderAndAStaleOneIsDated() {
        MadeRun made = alone(leak);
        made.held(kFirst, made.owned({"app.KEPT"}), [](double t) { return t < 100 ? t + 1 : 1; });
        made.held(kFirst, made.owned(owners::kHeldByC), [](double t) { return t < 100 ? 1 : 101; });
        VERIFY_CONTAINS(summary(made), "app.KEPT explains nearly all of it");
        MadeRun stale = alone(leak);
        stale.countAt(kFirst, {2s, 9s});
        stale.held(kFirst, stale.owned({"app.KEPT"}), [](double t) { return t; });
        VERIFY_CONTAINS(summary(stale), "last counted at 0:09");
    }

    void anOwnerThatRoseOnlyDuringStartUpIsNoCause() {
        MadeRun made = alone(leak);
        made.countAt(kFirst, {100ms, 300ms, 700ms, 2s, 20s, 40s, 60s, 80s, 100s});
        made.held(kFirst, made.owned({"urllib.parse", OwnerKind::Module}), [](double t) { return std::min(t, 0.7); });
        QVERIFY(verdictOn(made).causes.empty());
    }

    void workInProgressAtOneCensusIsNotBlamedOnCCode() {
        MadeRun made = alone(leak);
        made.countAt(kFirst, {10s, 20s, 30s, 95s});
        made.held(kFirst, made.owned(owners::kHeldByC), [](double t) { return t < 90 ? 1 : 80; });
        QVERIFY(!summary(made).contains("C code"));
    }

    void whatAFirstCensusLeftUntracedIsNobodysGain() {
        MadeRun made = alone(leak);
        made.countAt(kFirst, {10s, 50s, 90s});
        made.held(kFirst, made.owned(owners::kNotTraced), [](double t) { return t < 20 ? 60 : 0; });
        made.held(kFirst, made.owned({"app.KEPT"}), [](double t) { return t < 20 ? t : t + 20; });
        made.held(kFirst, made.owned({"app.TABLE"}), [](double t) { return t < 20 ? 10 : 50; });
        const std::vector<Cause> causes = verdictOn(made).causes;
        QCOMPARE(causes.size(), 1);
        QCOMPARE(causes[0].name, "app.KEPT");
        VERIFY_NEAR(causes[0].rate, 1.0 * kMiB, 0.01 * kMiB);
    }

    void aFewSamplesThatNoNameHoldsAreNoSecondCause() {
        MadeRun made = alone(leak);
        made.held(kFirst, made.owned({"app.KEPT"}), [](double t) { return 0.9 * t; });
        made.held(kFirst, made.owned(owners::kNoName), [](double t) { return 0.1 * t; });
        QCOMPARE(verdictOn(made).causes.size(), 1);
    }

    void anOwnerHasOnlyTheLinesOfItsOwnObjects() {
        // The other owner's line gains more than either of the first one's.
        MadeRun made = alone(leak);
        const MadeStacks stacks;
        made.held(kFirst, made.owned({"app.ORDERS"}, "bytes", stacks.line("header", 6)),
                  [](double t) { return 0.22 * t; });
        made.held(kFirst, made.owned({"app.ORDERS"}, "str", stacks.line("body", 8)), [](double t) { return 0.33 * t; });
        made.held(kFirst, made.owned({"app.AUDIT"}, "bytes", stacks.line("audit", 10)),
                  [](double t) { return 0.45 * t; });
        VERIFY_CONTAINS(
            summaryWith(made, stacks.gaining({})),
            "app.ORDERS explains 55% of it: it keeps gaining str and bytes objects, made at body app.py:8 and "
            "header app.py:6. Another 45% is in app.AUDIT, made at audit app.py:10.");
        const Cause orders = analyse(made.run, Sensitivity::Normal, stacks.gaining({})).verdict.causes.at(0);
        VERIFY_NEAR(orders.lines.at(0).share, 0.6, 0.001);
        VERIFY_NEAR(orders.lines.at(1).share, 0.4, 0.001);
        VERIFY_NEAR(orders.types.at(0).share, 0.6, 0.001);
    }

    void withoutAJoinOwnerAndLineStayTwoObservations() {
        MadeRun made = alone(leak);
        const MadeStacks stacks;
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, Dimension::Site, "keep app.py:4", [](double t) { return t; });
        made.held(kFirst, made.owned({"app.KEPT"}, "dict"), [](double t) { return t; });
        const StackSource source = stacks.gaining({{stacks.line("keep", 4), 80}});
        VERIFY_CONTAINS(summaryWith(made, source),
                        "it keeps gaining dict objects. Measured apart, the stacks put nearly all at keep app.py:4.");
        const Report report = analyse(made.run, Sensitivity::Normal, source);
        QVERIFY(report.verdict.causes.at(0).lines.empty());
        QVERIFY(explain(made.run, report, source, std::nullopt, "").stacksApart);
    }

    void sharesNeverPassTheWhole() {
        MadeRun made = alone(leak);
        made.held(kFirst, made.owned({"app.A"}), [](double t) { return 0.9 * t; });
        made.held(kFirst, made.owned({"app.B"}), [](double t) { return 0.6 * t; });
        VERIFY_NEAR(verdictOn(made).causes.at(0).share, 0.6, 0.001);
        VERIFY_NEAR(verdictOn(made).causes.at(1).share, 0.4, 0.001);
        VERIFY_NEAR(verdictOn(made).causes.at(0).rate, 0.9 * kMiB, 0.01 * kMiB);
    }

    void theCauseDescendsOnlyIntoAChildThatKeepsMostOfIt() {
        for (const int keys : {1, 10}) {
            MadeRun made = alone(leak);
            const OwnerId state = made.idOf({"app.STATE"});
            for (int key = 0; key < keys; ++key)
                made.held(kFirst, made.owned({"app.STATE[" + std::to_string(key) + "]", OwnerKind::Key, state}),
                          [&, each = keys](double t) { return t / each; });
            const Report report = analyse(made.run);
            QCOMPARE(report.verdict.causes.size(), 1);
            QCOMPARE(report.verdict.causes.front().name, keys == 1 ? "app.STATE[0]" : "app.STATE");
            VERIFY_NEAR(explain(made.run, report, {}, std::nullopt, "").figures.bytes, 100 * kMiB, kKiB);
        }
    }

    void objectsThatNoNameHoldsAreLaidToTheExtensionThatWasCalling() {
        MadeRun made = alone(leak);
        const MadeStacks stacks;
        const StackId stack = stacks.add(
            {MadeStacks::python("encode", "/srv/app.py", 15, "app"),
             MadeStacks::binary("objToJSON", "/env/site-packages/fast/_json.cpython-311-x86_64-linux-gnu.so"),
             MadeStacks::python("describe", "/srv/app.py", 8, "app")});
        made.held(kFirst, made.owned(owners::kNoName, "str", stack), [](double t) { return t; });
        VERIFY_CONTAINS(
            summaryWith(made, stacks.gaining({})),
            "held by no name: str objects, made at describe app.py:8. The extension fast._json was calling when "
            "they were made, so suspect its reference counting.");
    }

    void aCacheThatWouldTakeAgesToFillSetsNoBound() {
        MadeRun made = alone(leak);
        const auto cache = [&](const char* name, double entriesASecond, std::int64_t capacity) {
            made.held(kFirst, made.owned({name}), [=](double t) { return 1 + entriesASecond * t / 10; });
            made.filled(kFirst, made.idOf({name}), [=](double t) { return entriesASecond * t; }, capacity);
        };
        cache("app.DATES", 8, 800);
        cache("app.MONTHS", 2, 14600);
        // 14,400 more entries would take two hours.
        QCOMPARE(verdictOn(made).state(), State::Growing);
        VERIFY_CONTAINS(summary(made), "About 12.0 MiB/min will go on");
        VERIFY_CONTAINS(summary(made), "It is now full, with 800 entries in 81.0 MiB.");
    }

    void anOldCountIsCalledSoAndItsTimeHasRun() {
        MadeRun made = alone(leak);
        // The last census is at 80 s. At 10 entries and 1 MiB a second, 2,000 entries take until 200 s.
        made.countEvery(kFirst, 40s);
        made.held(kFirst, made.owned({"app.CACHE"}), [](double t) { return 1 + t; });
        made.filled(kFirst, made.idOf({"app.CACHE"}), [](double t) { return 10 * t; }, 2000);
        VERIFY_CONTAINS(summary(made), "It had 800 entries when last counted");
        VERIFY_NEAR(*verdictOn(made).causes.at(0).secondsToFill(), 100.0, 1.0);
        VERIFY_NEAR(double(*verdictOn(made).causes.at(0).bound()), 201.0 * kMiB, 1.0 * kMiB);
    }

    void lostBlocksWithoutStacksCallForStacks() {
        MadeRun made = alone(leak);
        made.run.info.source = "attach";
        made.held(kFirst, made.owned(owners::kLost), [](double t) { return t; });
        VERIFY_CONTAINS(QString::fromStdString(nextStepOf(made.run, analyse(made.run))),
                        "Record who allocates it: tidemark attach --stacks");
    }

    void aSharedHelperIsNamedWithTheCallerWhoseBlocksGrow() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, Dimension::Site, "inflate (libz.so.1)", [](double t) { return t; });
        const MadeStacks stacks;
        const SourceFrame decode{"decode", "/src/a.c", 2, "/src/a"};
        stacks.add({{"delta", "/src/a.c", 9, "/src/a"}, decode});
        const StackId growing = stacks.add(
            {{"keyframe", "/src/a.c", 5, "/src/a"}, decode, MadeStacks::binary("inflate", "/usr/lib/libz.so.1")});
        VERIFY_CONTAINS(summaryWith(made, stacks.gaining({{growing, 80}})),
                        "comes from decode a.c:2, through keyframe (in inflate (libz.so.1)).");
    }

    void aNamedCallerGoesBeforeAnAddress() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, leak);
        made.group(kFirst, Dimension::Site, "db+0x5c", [](double t) { return t; });
        const MadeStacks stacks;
        const auto under = [&](const char* function) {
            std::vector<SourceFrame> frames;
            for (const char* name : {"main", "Prepare", function, "db+0x35", "palloc", "db+0x5c"})
                frames.push_back(MadeStacks::binary(name, "/usr/bin/db"));
            return stacks.add(frames);
        };
        VERIFY_CONTAINS(summaryWith(made, stacks.gaining({{under("copy_list"), 48}, {under("make_row"), 32}})),
                        "60% comes from copy_list (db), through Prepare. Another 40% comes from make_row (db).");
    }

    void theLineThatStartedAnEventLoopIsNotThatOfItsTasks() {
        MadeRun made = alone(leak);
        const MadeStacks stacks;
        const StackId stack =
            stacks.add({MadeStacks::python("<module>", "/srv/app.py", 30, "app"),
                        MadeStacks::python("Handle._run", "/usr/lib/python3.11/asyncio/events.py", 80, "asyncio"),
                        MadeStacks::python("route", "/env/site-packages/web/router.py", 89, "web"),
                        MadeStacks::python("update_wrapper", "/usr/lib/python3.11/functools.py", 61, "functools")});
        made.held(kFirst, made.owned({"web.ROUTES"}, "dict", stack), [](double t) { return t; });
        VERIFY_CONTAINS(summaryWith(made, stacks.gaining({})),
                        "made at route web/router.py:89 (in update_wrapper functools.py:61)");
    }

    void theLineThatStartedPytestIsNotThatOfAnInstalledLibrarysTests() {
        const MadeStacks stacks;
        const StackId stack =
            stacks.add({MadeStacks::python("<module>", "/env/site-packages/pytest/__main__.py", 9, "pytest"),
                        MadeStacks::python("wrap_session", "/env/site-packages/_pytest/main.py", 289, "_pytest"),
                        MadeStacks::python("test_fit", "/env/site-packages/learn/test_fit.py", 22, "learn")});
        OwnCode code(*stacks.table, {});
        QCOMPARE(code.labelOf(code.lineOf(stack)), "test_fit learn/test_fit.py:22");
    }

    void explainShowsTheNativeFramesUnderAPythonLine() {
        const MadeStacks stacks;
        const StackId stack =
            stacks.add({MadeStacks::python("describe", "/srv/app.py", 10, "app"),
                        MadeStacks::binary("PyObject_GetAttr", "/usr/bin/python3.12"),
                        MadeStacks::binary("PySSL_get_session", "/usr/lib/python3.12/lib-dynload/_ssl.cpython-312.so"),
                        MadeStacks::binary("SSL_SESSION_new", "/usr/lib/libssl.so.3"),
                        MadeStacks::binary("CRYPTO_zalloc", "/usr/lib/libcrypto.so.3")});
        OwnCode code(*stacks.table, {});
        QStringList labels;
        for (const ShownFrame& frame : shownFrames(code, stack, true))
            labels << QString::fromStdString(frame.label);
        QCOMPARE(labels,
                 QStringList({"SSL_SESSION_new (libssl.so.3)", "PySSL_get_session (_ssl)", "describe app.py:10"}));
    }

    void aLeakOfThreadsIsNamed() {
        MadeRun made = alone(leak);
        made.group(kFirst, Dimension::Kind, kind::kStacks, [](double t) { return t; });
        made.group(kFirst, Dimension::Activity, activity::kThreads, [](double t) { return 2 + 5 * t; }, 1s, 1);
        VERIFY_CONTAINS(summary(made), "thread stacks, as it gains 500 threads");
    }

    void stacksThatOutliveTheirThreadsAreCalledSo() {
        MadeRun made = alone(leak);
        made.group(kFirst, Dimension::Kind, kind::kStacks, [](double t) { return t; });
        made.group(kFirst, Dimension::Activity, activity::kThreads, [](double) { return 2; }, 1s, 1);
        VERIFY_CONTAINS(summary(made), "never joined");
    }

    void smallObjectsAreSuspectedWhenNothingElseGrows() {
        MadeRun made = alone(leak);
        made.metric(kFirst, Metric::Heap, [](double) { return 5; });
        made.group(kFirst, Dimension::Site, "load app.py:1", [](double) { return 5; });
        made.held(kFirst, made.owned({"app.slices"}, "slice"), [](double t) { return 1 + t / 500; });
        VERIFY_CONTAINS(summary(made),
                        "No line or object accounts for it; app.slices keeps gaining slice objects meanwhile");
    }

    void aCacheThatFilledDuringACensusIsSizedByTheNext() {
        MadeRun made = alone(leak);
        const Owner cache{"app.parse (lru_cache)", OwnerKind::Cache};
        made.held(kFirst, made.owned(cache), [](double t) { return t < 10 ? 0.25 : 16; });
        made.filled(kFirst, made.idOf(cache), [](double) { return 128; }, 128);
        const Findings findings = found(detectPlateaus, made);
        QCOMPARE(findings.size(), 1);
        QCOMPARE(findings.front().bytes, 16 * kMiB);
    }

    void aBufferThatDoublesIsAnOwner() {
        MadeRun made = alone(leak);
        made.countEvery(kFirst, 1s);
        made.held(kFirst, made.owned({"pending"}),
                  [](double t) { return 7 * std::exp2(std::ceil(std::log2(1 + t / 7))); });
        QCOMPARE(verdictOn(made).causes.at(0).name, "pending");
    }

    void earlyCensusesDoNotOutvoteALateOne() {
        const auto faster = [](double t) { return t * t / 100; };
        MadeRun made = alone([&](double t) { return 100 + faster(t); });
        made.countAt(kFirst, {1s, 2s, 3s, 4s, 5s, 6s, 7s, 8s, 9s, 10s, 12s, 14s, 16s, 20s, 25s, 50s, 95s});
        made.held(kFirst, made.owned({"app.QUEUES"}), [&](double t) { return 1 + faster(t); });
        VERIFY_NEAR(verdictOn(made).causes.at(0).share, 1.0, 0.25);
    }

    void lostBlocksAreNoCacheThatFills() {
        const auto slowing = [](double t) { return 100 * (1 - std::exp(-t / 80)); };
        MadeRun made = alone([&](double t) { return 100 + slowing(t); });
        QCOMPARE(verdictOn(made).state(), State::Filling);
        made.held(kFirst, made.owned(owners::kLost), [&](double t) { return 1 + slowing(t); });
        QCOMPARE(verdictOn(made).state(), State::Growing);
        QVERIFY(!verdictOn(made).bound());
    }
};

TIDEMARK_SUITE(CausesTest);

} // namespace tidemark::test

#include "causes_test.moc"
