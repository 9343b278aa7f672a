// Objects as formats 1 and 2 stored them, in files that are written here with those formats' own tables.
#include "model/analysis/diagnosis/explanation.h"
#include "model/core/recipe.h"
#include "model/formats/open_run.h"
#include "model/store/database.h"
#include "model/store/run_file.h"
#include "model/store/schema.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class OlderFormatsTest : public QObject {
    Q_OBJECT

    /// One process of 100 s.
    struct OlderFile {
        explicit OlderFile(std::size_t format) {
            migrate(database, formatSteps().first(format));
            database.exec(
                "INSERT INTO run (command, source, host, written_by, interval_us, duration_us, complete, axis) "
                "VALUES ('app', 'run', '', '', 1000000, 100000000, 1, 'seconds');"
                "INSERT INTO process (id, revision, name, command, start_us, end_us, born_in_run, ended, "
                "readings, age_at_start_us) VALUES (1, 1, 'app', 'app', 0, 100000000, 1, 0, 100, 0)");
            add("metric", "rss", 1, [](Bytes t) { return (100 + t) * kMiB; });
        }

        void add(const std::string& dimension, const std::string& name, int every,
                 const std::function<Bytes(Bytes)>& values) {
            executeSql(database, "INSERT INTO name (text) VALUES (?), (?)", dimension, name);
            const std::int64_t nameId = database.getLastInsertRowid();
            executeSql(database, "INSERT INTO series (process, dimension, name) VALUES (1, ?, ?)", nameId - 1, nameId);
            const std::int64_t series = database.getLastInsertRowid();
            for (Bytes t = 0; t <= 100; t += every)
                executeSql(database, "INSERT INTO recent (series, time_us, bytes) VALUES (?, ?, ?)", series,
                           t * 1'000'000, values(t));
        }
        void tell(const std::string& kind, const std::string& text) {
            executeSql(database, "INSERT INTO event (kind, start_us, end_us, process, text) VALUES (?, 0, 0, 1, ?)",
                       kind, text);
        }

        std::string path = scratch("older.tidemark").toStdString();
        SQLite::Database database{path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE};
    };

    /// At the last census, in MiB.
    static QString groupsIn(const Run& run, const char* key) {
        const Dimension dimension = dimensionNamed(key);
        QStringList rows;
        for (const GroupFigures& group :
             figuresOf(groupsOf(run, analyse(run), {}, dimension), measuredRange(run, dimension, {100s, 100s})))
            rows << QString("%1 %2%3")
                        .arg(group.name.c_str())
                        .arg(group.bytes / kMiB)
                        .arg(group.count ? QString(" (%1)").arg(*group.count) : "");
        return rows.join(", ");
    }

private Q_SLOTS:
    void aCopyMasksTheOutputThatWasKeptInPieces() {
        OlderFile file(2);
        file.database.exec(
            "INSERT INTO output (bytes) VALUES ('up\nconnecting with password=hunter2'), ('secret\ndown\n')");
        const QString copy = scratch("copy.tidemark");
        copyRun(file.database.getFilename(), copy.toStdString(), Overwrite::No);
        QVERIFY(!readFile(copy).contains("hunter2"));
        const Run run = openRun(copy.toStdString(), {.masking = Masking::Off});
        QCOMPARE(run.log->size(), 3);
        QCOMPARE(run.log->at(1).text, "connecting with password=MASKED");
    }

    void pythonsSeriesBecomeCensuses() {
        OlderFile file(2);
        const std::string state = "Shared: app.STATE = bus.STATE";
        file.add("python-owner", state, 10, [](Bytes t) { return (2 + t) * kMiB; });
        file.add("python-container", state + "[\"jobs\"]", 10, [](Bytes t) { return t * kMiB; });
        file.add("python-container-count", state + "[\"jobs\"]", 10, [](Bytes t) { return 5 * t; });
        file.add("python-holding", "Job held by " + state, 10, [](Bytes t) { return t * kMiB; });
        file.add("python-owner", "Shared: a.x + a.y", 10, [](Bytes) { return 3 * kMiB; });
        file.add("python-owner-count", "Shared: a.x + a.y", 10, [](Bytes) { return 30; });
        file.add("python-type", "Job", 10, [](Bytes t) { return t * kMiB; });
        file.add("python-type-count", "Job", 10, [](Bytes t) { return 5 * t; });
        file.add("python-type", "str", 10, [](Bytes) { return 5 * kMiB; });
        file.tell("original_name", state + "\napp.STATE");

        const Run run = openRun(file.path, {}, {.everything = true});
        QCOMPARE(groupsIn(run, "owner"), R"(app.STATE["jobs"] 100, a.x together with a.y 3 (30), app.STATE 2)");
        QCOMPARE(groupsIn(run, "type"), "Job 100 (500), str 5");
        const Cause cause = analyse(run).verdict.causes.at(0);
        QCOMPARE(cause.types.at(0).type.name, "Job");
        QCOMPARE(cause.container->length, 500);
        QCOMPARE(run.series.size(), 1);
        QVERIFY(run.events.empty());
    }

    void aNativeOwnerKeepsItsChain() {
        OlderFile file(2);
        file.add("owner", "history", 10, [](Bytes t) { return t * kMiB; });
        file.tell("chain", "history\nAuditEvent\n24-byte blocks");
        file.tell("runtime", "Java\nlibjvm.so");
        const Run run = openRun(file.path);
        QCOMPARE(explain(run, analyse(run), {}, std::nullopt, "history").chain,
                 (std::vector<std::string>{"history", "AuditEvent", "24-byte blocks"}));
        QCOMPARE(run.runtimeOf(ProcessId::Tree), "Java");
    }

    void aRecordingCanBeRepeatedWithTodaysOptions() {
        OlderFile file(2);
        file.tell("recipe", "1:2 /srv --python-objects=0.5 --no-pss");
        QCOMPARE(Recipe::of(openRun(file.path)).options,
                 (std::vector<std::string>{"--read-only", "--objects=0.5", "--no-pss"}));
    }

    void aTornCensusIsLeftOut() {
        OlderFile file(2);
        file.add("python-owner", "app.KEEP", 10, [](Bytes t) { return t < 100 ? t * kMiB : 0; });
        for (const auto& [dimension, name] :
             {std::pair("python-owner", "C code, or uncollected garbage"), {"python-container", "Held by C code"}})
            file.add(dimension, name, 10, [](Bytes t) { return t < 100 ? 0 : t * kMiB; });
        QCOMPARE(groupsIn(openRun(file.path), "owner"), "app.KEEP 90");
    }

    void aFullCacheOfTheFirstFormatIsStillFound() {
        OlderFile file(1);
        file.add("python-owner", "app.parse (lru_cache)", 10, [](Bytes) { return 16 * kMiB; });
        file.tell("cache_full", "app.parse (lru_cache)");
        const Findings findings = analyse(openRun(file.path)).findings;
        const auto plateau = std::ranges::find(findings, FindingKind::Plateau, &Finding::kind);
        QVERIFY(plateau != findings.end());
        QCOMPARE(plateau->as<found::Levelled>()->cache->owner, "app.parse (lru_cache)");
    }

    void aSecretKeyIsMaskedWhenItIsReadAndInACopy() {
        OlderFile file(2);
        file.add("python-owner", "app.USERS", 10, [](Bytes t) { return t * kMiB; });
        file.add("python-container", "app.USERS[\"in.a.key\"]", 10, [](Bytes t) { return t * kMiB; });
        const QString copy = scratch("copy.tidemark");
        copyRun(file.path, copy.toStdString(), Overwrite::No);
        QVERIFY(!readFile(copy).contains("in.a.key"));
        for (const std::string& path : {file.path, copy.toStdString()})
            QCOMPARE(groupsIn(openRun(path), "owner"), R"(app.USERS["MASKED-1"] 100)");
    }
};

TIDEMARK_SUITE(OlderFormatsTest);

} // namespace tidemark::test

#include "older_formats_test.moc"
