#include "model/analysis/answers/chart.h"
#include "model/analysis/answers/event_names.h"
#include "model/analysis/answers/page.h"
#include "model/analysis/answers/ranked_lanes.h"
#include "model/analysis/wording/report_words.h"
#include "model/analysis/wording/run_names.h"
#include "tests/model/made_run.h"
#include "tests/support/testing.h"

#include <set>

namespace tidemark::test {

class ChartTest : public QObject {
    Q_OBJECT

    static double mebibytesAt(const Series& series, Time time, Bytes zero = 0) {
        return double(series.valueAt(time).value() - zero) / kMiB;
    }

    static Chart changeIn(const Run& run) { return chartOf(run, analyse(run), {}, {Dimension::Owner, true}); }

    static ProcessId replaced(MadeRun& made, const MadeRun::Values& anonymous, TimeRange life) {
        const ProcessId id = made.process("service", anonymous, life);
        made.run.processes.back().parent = ProcessId::Tree;
        return id;
    }

private Q_SLOTS:
    void changeDrawsEachGroupFromItsOwnLevel() {
        MadeRun made;
        const ProcessId id = made.process("service", [](double t) { return 50 + t / 4; });
        made.held(id, made.owned({"slab"}), [](double) { return 35; });
        made.held(id, made.owned({"list"}), [](double t) { return 1 + t / 4; });
        const Chart chart = changeIn(made.run);
        QCOMPARE(chart.bands.size(), 1);
        QCOMPARE(chart.bands[0].name, "list");
        QVERIFY(chart.underLine);
        const double start = toSeconds(chart.stages.at(0).work.from);
        for (const double time : {35, 62, 100}) { // The first two lie between censuses.
            VERIFY_NEAR(mebibytesAt(chart.bands[0].series, fromSeconds(time)), (time - start) / 4, 0.1);
            VERIFY_NEAR(mebibytesAt(chart.line, fromSeconds(time), *chart.zero), (time - start) / 4, 0.1);
        }
    }

    void everyGenerationHasItsOwnBaseline() {
        MadeRun made;
        for (const auto& [born, level] : {std::pair(0, 40), std::pair(34, 90), std::pair(67, 60)}) {
            const auto leak = [start = born](double t) { return t - start; };
            const ProcessId id = replaced(made, [&, base = level](double t) { return base + leak(t); },
                                          {born * 1s, born * 1s + (born == 67 ? 33s : 32s)});
            made.countEvery(id, 2s);
            made.held(id, made.owned({"list"}), leak);
        }
        const Chart chart = changeIn(made.run);
        QCOMPARE(chart.stages.size(), 3);
        for (const Time time : {20s, 54s, 87s}) {
            VERIFY_NEAR(mebibytesAt(chart.line, time, *chart.zero), 20, 2.1);
            VERIFY_NEAR(mebibytesAt(chart.bands.at(0).series, time), 20, 2.1);
        }
    }

    void workersThatWereThereBeforeAnAttachStartFromTheirOwnLevels() {
        MadeRun made;
        made.run.info.source = "attach";
        const ProcessId master = made.process("master", [](double) { return 20; });
        made.held(master, made.owned({"settings"}), [](double) { return 1; });
        for (const Time delay : {100ms, 200ms}) {
            const ProcessId id = made.process("worker", [](double t) { return 50 + t / 10; });
            made.countAt(id, {delay, 25s, 50s, 75s, 100s});
            made.held(id, made.owned({"list"}), [](double t) { return 30 + t / 10; });
        }
        made.run.processes[0].bornInRun = made.run.processes[1].bornInRun = made.run.processes[2].bornInRun = false;
        VERIFY_NEAR(mebibytesAt(changeIn(made.run).bands.at(0).series, 100s), 20, 0.1);
    }

    void growthAfterAnEarlyFallIsAboveZero() {
        MadeRun made;
        const ProcessId id = made.process("service", [](double t) { return (t < 12 ? 60 : 40) + t / 10; });
        made.countEvery(id, 2s);
        made.held(id, made.owned({"list"}), [](double t) { return t / 10; });
        const Chart chart = changeIn(made.run);
        VERIFY_NEAR(mebibytesAt(chart.line, 100s, *chart.zero), 8.6, 0.3);
        VERIFY_NEAR(mebibytesAt(chart.bands.at(0).series, 100s), 8.6, 0.3);
    }

    void aLeakRunsStraightPastABufferThatIsFreed() {
        MadeRun made;
        const auto buffer = [](double t) { return t > 21 && t < 43 ? 6 : 0; };
        const ProcessId id = made.process("service", [&](double t) { return 50 + t + buffer(t); });
        made.held(id, made.owned({"list"}), [](double t) { return t; });
        made.held(id, made.owned({"buffer"}), buffer);
        const Chart chart = chartOf(made.run, analyse(made.run), {}, {Dimension::Owner, false});
        VERIFY_NEAR(mebibytesAt(chart.bands.at(0).series, 45s), 45, 0.3);
        QCOMPARE(mebibytesAt(chart.bands.at(1).series, 42s), 6.0);
        QCOMPARE(mebibytesAt(chart.bands.at(1).series, 44s), 0.0);
    }

    void aTrendLineLiesOnItsCurveAcrossAStep() {
        MadeRun made;
        const auto size = [](double t) { return 50 + t / 5 + (t > 50 ? 30 : 0); };
        const ProcessId id = made.process("service", size);
        const Findings step{{found::Stepped{}, id, {50s, 50100ms}, 30 * kMiB}};
        const auto pieces =
            laidOn(made.run.seriesOf(Metric::Anonymous, id), {id, {0s, 40 * kMiB}, {100s, 60 * kMiB}}, step, false);
        QCOMPARE(pieces.size(), 2);
        for (const TrendLine& piece : pieces)
            for (const Point end : {piece.from, piece.to})
                VERIFY_NEAR(double(end.value) / kMiB, size(toSeconds(end.time)), 0.1);
    }

    void outliersGetLanesAndNoLaneIsDropped() {
        MadeRun made;
        made.process("pool", [](double) { return 20; });
        for (int worker = 1; worker <= 20; ++worker)
            made.process("worker", [=](double t) { return 20 + t * (worker == 2 ? 1 : worker == 8 ? 2 : 0.1); });
        const Report report = analyse(made.run);
        const std::vector<RankedLanes> rows = rankLanes(made.run, report.lanes, 7);
        QCOMPARE(rows.size(), 4);
        QVERIFY(rows[0].name.ends_with(" 8") && rows[1].name.ends_with(" 2") && rows[1].standsOut &&
                !rows[2].standsOut);
        QCOMPARE(rows[2].name, "18 others");
        VERIFY_NEAR(rows[2].rate, 1.8 * kMiB, 0.05 * kMiB);
        for (const std::size_t most : {1, 2, 3}) {
            std::set<std::size_t> lanes;
            for (const RankedLanes& row : rankLanes(made.run, report.lanes, most))
                lanes.insert(row.lanes.begin(), row.lanes.end());
            QCOMPARE(lanes.size(), 21);
        }
    }

    void aBreachThatRestartedNothingIsNoRestart() {
        MadeRun made;
        made.run.info.source = "attach";
        made.process("service", [](double t) { return 20 + t; });
        made.run.events.push_back({.kind = event::kBreach, .when = {50s, 50s}, .text = "RSS reached 80 MiB"});
        const Report report = analyse(made.run);
        const Finding& breach = *std::ranges::find_if(report.findings, isMomentary);
        QCOMPARE(eventLabels(made.run, report, breach).front(), "policy breached");
        const Page page = pageOn({.run = made.run, .report = report}, about::Event::of(breach));
        QCOMPARE(page.sections.at(0).remark, "The policy fired: RSS reached 80 MiB. Nothing was restarted.");
    }

    void aTableWithDatesGoesByTheClock() {
        const Time start = 1'798'761'600s;
        QCOMPARE((RunInfo{.source = "table", .startedAt = start, .duration = 2h}).moment(1h),
                 formatWallClock(start + 1h, "%H:%M:%S"));
        QCOMPARE((RunInfo{.source = "run", .startedAt = start, .duration = 2h}).moment(1h), "1:00:00");
    }

    void runsOfOneNameGoByTheirTimes() {
        const Run first{
            .info = {.source = "run", .startedAt = 1'700'000'000s, .path = "python3-20231114-221320.tidemark"}};
        Run second = first;
        *second.info.startedAt += 29min;
        const auto names = namesApart(std::array{&first, &std::as_const(second)});
        QCOMPARE(names[0], "python3 " + formatWallClock(1'700'000'000s, "%b %-d %H:%M"));
        QVERIFY(names[0] != names[1]);
        for (const char* name : {"shop", "fixed", "shop"})
            second.events.push_back({.kind = event::kName, .text = name});
        QCOMPARE(nameOf(second), "shop");
    }

    void notesLoseOnlyTheirCommands() {
        QCOMPARE(withoutCommands("Node.js gives its stacks only when Tidemark starts it: use tidemark run --objects."),
                 "Node.js gives its stacks only when Tidemark starts it.");
        QCOMPARE(withoutCommands("RSS leaves out 2 MiB, which --by kind shows. It is a pool."),
                 "RSS leaves out 2 MiB. It is a pool.");
        QCOMPARE(withoutCommands("No stacks: it is static. Run tidemark with sudo."), "No stacks: it is static.");
    }
};

TIDEMARK_SUITE(ChartTest);

} // namespace tidemark::test

#include "chart_test.moc"
