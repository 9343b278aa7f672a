// How censuses are chosen, paced, stored, thinned and drawn, on plain values.
#include "model/analysis/compare/alignment.h"
#include "model/analysis/diagnosis/explanation.h"
#include "model/analysis/holders/owner_tree.h"
#include "model/formats/export/export.h"
#include "model/formats/open_run.h"
#include "model/record/census/census_pace.h"
#include "model/record/census/census_writer.h"
#include "model/store/census_tables.h"
#include "model/store/database.h"
#include "model/store/run_file.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/programs.h"

namespace tidemark::test {

class HoldingsTest : public QObject, MadeVerdicts {
    Q_OBJECT

    static Group groupNamed(const Run& run, const std::string& name, Dimension dimension = Dimension::Owner) {
        const std::vector<Group> groups = groupsOf(run, analyse(run), {}, dimension);
        const Group* group = groupShownAs(groups, name);
        return group ? *group : Group();
    }
    static double mebibytesAt(const Group& group, Time time) {
        return double(group.series.valueAt(time).value_or(-kMiB)) / kMiB;
    }
    static QString saved(const MadeRun& made) {
        const QString file = scratch("made.tidemark");
        saveRun(file.toStdString(), made.run, Overwrite::No);
        return file;
    }
    static MadeRun twoOwners() {
        MadeRun made = alone(leak);
        made.held(kFirst, made.owned({"app.KEPT"}, "dict"), [](double t) { return t; });
        made.held(kFirst, made.owned({"app.TABLE"}, "dict"), [](double) { return 7; });
        made.held(kFirst, made.owned({"app.BATCH"}, "str"), [](double t) { return t >= 20 && t < 40 ? 3 : 0; });
        return made;
    }

private Q_SLOTS:
    void ofManyGroupsTheLargeAndTheGrowingAreKept() {
        GroupChoice choice(2, 1);
        using Groups = std::vector<GroupChoice::Candidate>;
        QCOMPARE(choice.choose(Groups{{"a", 100}, {"b", 90}, {"large", 5000}, {"z", 10}}),
                 std::vector({true, false, true, false}));
        QCOMPARE(choice.choose(Groups{{"a", 100}, {"b", 100}, {"large", 5000}, {"z", 12}}),
                 std::vector({true, false, true, false}));
        QCOMPARE(choice.choose(Groups{{"a", 100}, {"b", 100}, {"large", 5000}, {"z", 60}}),
                 std::vector({false, false, true, true}));
    }

    void aTearIsAFallInWhatIsNamedAndARiseInWhatIsNot() {
        const Reach before{20 * kMiB, kMiB};
        QVERIFY((Reach{5 * kMiB, 17 * kMiB}).looksTornAfter(before));
        QVERIFY(!(Reach{20 * kMiB, 17 * kMiB}).looksTornAfter(before));
        QVERIFY(!(Reach{5 * kMiB, kMiB}).looksTornAfter(before));
    }

    void someMomentsDoNotWaitForTheNextRound() {
        using Reason = CensusMoments::Reason;
        const auto reasonAt = [](Time time, Bytes rss, Time cpuTime, Bytes room, int censuses) {
            CensusMoments moments;
            for (int census = 0; census < censuses; ++census) {
                moments.observe(10s, 100 * kMiB, 5s, {});
                moments.counted(10s, 1s);
            }
            moments.observe(11s, rss, 6s, {});
            return moments.observe(time, rss, cpuTime, [&] { return room; });
        };
        QCOMPARE(reasonAt(20s, 110 * kMiB, 9s, kGiB, 2), Reason::None);
        QCOMPARE(reasonAt(20s, 110 * kMiB, 9s, kGiB, 1), Reason::FirstRise);
        QCOMPARE(reasonAt(20s, 110 * kMiB, 6s, kGiB, 2), Reason::WorkEnded);
        QCOMPARE(reasonAt(20s, 110 * kMiB, 9s, 20 * kMiB, 2), Reason::NearLimit);
        QCOMPARE(reasonAt(20s, 140 * kMiB, 9s, kGiB, 2), Reason::NewPeak);
        QCOMPARE(reasonAt(12s, 140 * kMiB, 9s, kGiB, 2), Reason::None);
    }

    void inALargeTreeAFewOfEachRoleAreCountedAndAnyThatOutgrowsThem() {
        CountedOfARole role;
        QVERIFY(!role.wants(2 * kMiB));
        for (int worker = 0; worker < 8; ++worker) {
            QVERIFY(role.wants(50 * kMiB));
            role.add(50 * kMiB);
        }
        QVERIFY(!role.wants(55 * kMiB));
        QVERIFY(role.wants(80 * kMiB));
    }

    void theBudgetHoldsAndLeavesNoLongStretchUncounted() {
        constexpr Time kCost = 200ms;
        CensusCredit credit(0.01);
        Time spent{};
        for (Time now = 1s; now < 1h;) {
            credit.earnUntil(now);
            credit.spend(kCost);
            spent += kCost;
            QVERIFY(spent <= now / 100 + CensusCredit::kSavedUp + kCost);
            QVERIFY(credit.restAfter(kCost) < std::max<Time>(2s, now / 2));
            now += credit.restAfter(kCost);
        }
    }

    void aBandFollowsTheMemoryBetweenCensusesAndIsNotExtrapolated() {
        const auto kept = [](double t) { return t < 30 ? 10.0 : t < 80 ? 50 : 90; };
        MadeRun made = alone([&](double t) { return 100 + kept(t); });
        made.countAt(kFirst, {10s, 70s});
        made.held(kFirst, made.owned({"app.KEPT"}), kept);
        const Group band = groupNamed(made.run, "app.KEPT");
        QCOMPARE(mebibytesAt(band, 28s), 10);
        QCOMPARE(mebibytesAt(band, 32s), 50);
        QCOMPARE(mebibytesAt(band, 95s), 50);
    }

    void workersThatWereNotCountedAreEstimatedFromTheirRole() {
        MadeRun made = alone(flat);
        for (const double rate : {1, 1, 3}) {
            const ProcessId worker = made.process("worker", [&](double t) { return 20 + rate * t; });
            if (worker == ProcessId(2))
                made.held(worker, made.owned({"app.KEPT"}), [](double t) { return 0.9 * t; });
        }
        const Group band = groupNamed(made.run, "app.KEPT");
        VERIFY_NEAR(mebibytesAt(band, 100s), 0.9 * 500, 5);
        QVERIFY(figuresOf(std::span(&band, 1), {100s, 100s}).at(0).estimated);
        const Group counted = groupNamed(twoOwners().run, "app.KEPT");
        QVERIFY(!figuresOf(std::span(&counted, 1), {100s, 100s}).at(0).estimated);
    }

    void whatAForkHasFromItsParentCountsOnceInTheTree() {
        MadeRun made = alone(flat);
        made.metric(ProcessId::Tree, Metric::Pss, flat);
        made.held(kFirst, made.owned({"app.TABLE"}), [](double) { return 40; });
        const ProcessId worker = made.process("worker", leak);
        made.run.events.push_back({.kind = event::kFork, .process = worker});
        made.held(worker, made.owned({"app.TABLE"}), [](double t) { return 40 + t; });
        QCOMPARE(mebibytesAt(groupNamed(made.run, "app.TABLE"), 50s), 90);
        QCOMPARE(mebibytesAt(groupsOf(made.run, analyse(made.run), {}, Dimension::Owner, worker).at(0), 50s), 90);
    }

    void theViewHasEveryHoldingAtEveryCensus() {
        const QString file = saved(twoOwners());
        QCOMPARE(querySql(file, "SELECT process_id, pid, owner, type, line, bytes >> 20, count FROM holdings WHERE "
                                "time_s = 30 ORDER BY owner"),
                 "1|101|app.BATCH|str||3|3072\n1|101|app.KEPT|dict||30|30720\n1|101|app.TABLE|dict||7|7168");
        QCOMPARE(querySql(file, "SELECT name, bytes >> 20 FROM samples WHERE dimension = 'type' AND time_s = 50"),
                 "dict|57");
    }

    void aQueryForOneSeriesUnpacksNoOther() {
        const QString file = saved(twoOwners());
        querySql(file,
                 "UPDATE chunk_steps SET steps = 'damaged' WHERE id IN (SELECT c.id FROM chunk c JOIN series s ON "
                 "s.id = c.series JOIN name n ON n.id = s.name WHERE n.text != 'rss')");
        QCOMPARE(querySql(file, "SELECT max(bytes) >> 20 FROM samples WHERE dimension = 'metric' AND name = 'rss'"),
                 "210");
        VERIFY_CONTAINS(runProgram({"sqlite3", file, "SELECT max(bytes) FROM samples"}).err, "malformed JSON");
    }

    void thinningDropsCensusesAndChangesNoneThatIsLeft() {
        const QString file = saved(twoOwners());
        const QString query =
            "SELECT time_s, owner, bytes FROM holdings WHERE time_s IN (0, 40, 90, 100) ORDER BY 1, 2";
        const QString before = querySql(file, query);
        {
            SQLite::Database database = openRunFile(file.toStdString(), Access::Write);
            thinCensuses(database, {{100s, 50s}});
        }
        QCOMPARE(querySql(file, "SELECT group_concat(DISTINCT time_s) FROM holdings"), "0.0,40.0,90.0,100.0");
        QCOMPARE(querySql(file, query), before);
        QCOMPARE(querySql(file, "SELECT count(*) FROM holding WHERE bytes = 0"), "0");
    }

    void aSliceKnowsWhatWasCountedBeforeIt() {
        const Run slice = sliceOf(twoOwners().run, {45s, 85s});
        QCOMPARE(mebibytesAt(groupNamed(slice, "app.TABLE"), 5s), 7);
        QCOMPARE(mebibytesAt(groupNamed(slice, "app.KEPT"), 5s), 50);
        QVERIFY(groupNamed(slice, "app.BATCH").series.empty());
    }

    void aCsvExportBringsItsOwnersAndTypesBack() {
        QByteArray text;
        writeCsv(twoOwners().run, [&](std::string_view piece) { text.append(QByteArrayView(piece)); });
        const Run run = openRun(writeFile("series.csv", text).toStdString());
        QCOMPARE(mebibytesAt(groupNamed(run, "app.KEPT"), 60s), 60);
        QCOMPARE(mebibytesAt(groupNamed(run, "dict", Dimension::Type), 60s), 67);
        QCOMPARE(analyse(run, Sensitivity::Normal, stacksOf(run)).verdict.causes.at(0).name, "app.KEPT");
    }

    void aCensusThatNamesNothingIsRefused() {
        const QString file = saved(twoOwners());
        querySql(file, "UPDATE holding SET owner = owner + 100");
        VERIFY_CONTAINS(errorOf([&] { openRun(file.toStdString()); }), "names an owner or a type that there is not");
    }

    void ownersFormATreeOfRetainedSizes() {
        const ObjectNames names{{{"app", OwnerKind::Module},
                                 {"app.pool", OwnerKind::Global, OwnerId(1)},
                                 {"app.pool.done", OwnerKind::Field, OwnerId(2)},
                                 {"app.pool.todo", OwnerKind::Field, OwnerId(2)}}};
        QStringList rows;
        for (const OwnerNode& node : ownerTreeOf(names, {{"app.pool.done", 8}, {"app.pool.todo", 4}, {"Shared", 16}}))
            rows << QString("%1>%2 %3").arg(node.parent.c_str(), node.retained.name.c_str()).arg(node.retained.bytes);
        QCOMPARE(rows.join(','), ">app.pool 12,app.pool>app.pool.done 8,app.pool>app.pool.todo 4,>Shared 16");
    }
};

TIDEMARK_SUITE(HoldingsTest);

} // namespace tidemark::test

#include "holdings_test.moc"
