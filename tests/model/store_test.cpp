#include "model/formats/open_run.h"
#include "model/store/run_file.h"
#include "model/store/run_writer.h"
#include "model/store/schema.h"
#include "tests/support/programs.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <random>

namespace tidemark::test {

class StoreTest : public QObject {
    Q_OBJECT

    static Run busyRun(int readings) {
        Run run{
            .info = {
                .command = "busy", .source = "run", .interval = 100ms, .duration = 100ms * readings, .complete = true}};
        Process& process = run.addProcess();
        process.pid = 77;
        process.life = {0s, run.info.duration};
        std::mt19937 random(1);
        Series& series = run.series[SeriesKey::of(Metric::Rss, process.id)];
        for (int i = 0; i < readings; ++i)
            series.append({Time(i * 100ms), i == 500 ? kUnknown : 5 * kGiB + Bytes(random() % 300) * 4096});
        return run;
    }

    static QString saved(const Run& run) {
        QString path = scratch("a?b#c%20.tidemark");
        saveRun(path.toStdString(), run, Overwrite::No);
        return path;
    }

private Q_SLOTS:
    void stockSqliteReadsEverySampleThroughTheView() {
        const Run run = busyRun(3000);
        QStringList expected;
        for (const Point& point : run.series.begin()->second.points())
            expected.append(
                QString("77|rss|%1|%2").arg(point.time / 1ms).arg(point.known() ? QString::number(point.value) : ""));
        QCOMPARE(querySql(saved(run),
                          "SELECT pid, name, CAST(round(time_s * 1000) AS INT), bytes FROM samples ORDER BY time_s"),
                 expected.join('\n'));
    }

    void summariesHaveTheSamePeakAsTheSamples() {
        const Run run = busyRun(50'000);
        RunReader reader(saved(run).toStdString(), RunReader::Detail::Summaries);
        const Series outline = reader.refresh().series.begin()->second;
        QVERIFY(outline.points().size() < 250);
        QCOMPARE(outline.peak()->value, run.series.begin()->second.peak()->value);
    }

    void aLiveReaderSeesEachSampleOnceAcrossFolds() {
        const std::string path = writeFile("live.tidemark", {}).toStdString();
        RunWriter writer(path, {.source = "run", .live = true});
        RunReader reader(path);
        int written = 0;
        for (int commit = 0; commit < 30; ++commit) {
            Changes changes;
            if (commit == 0)
                changes.newSeries = {{SeriesId(1), SeriesKey::of(Metric::Rss, {})},
                                     {SeriesId(2), SeriesKey::of(Metric::Virtual, {})}};
            for (int i = 0; i < 2500; ++i, ++written)
                changes.samples.push_back({SeriesId(1), {Time(written), written}});
            changes.samples.push_back({SeriesId(2), {Time(commit), commit}});
            writer.commit(changes);
            const Run& run = reader.refresh(commit < 20 ? SeriesChoice() : SeriesChoice{.metrics = {Metric::Virtual}});
            QVERIFY(run.info.live);
            QCOMPARE(run.seriesOf(Metric::Rss, {}).points().size(), written);
            QCOMPARE(run.seriesOf(Metric::Virtual, {}).points().size(), commit < 20 ? 0 : commit + 1);
        }
        writer.finish(true, "done");
        QVERIFY(!reader.refresh().info.live);
        QCOMPARE(QFileInfo(path.c_str()).dir().entryList(QDir::Files), QStringList{"live.tidemark"});
    }

    void askingWhatAFileIsLeavesItsReadersTheirLocks() {
        const QString file = scratch("run.tidemark");
        saveRun(file.toStdString(), busyRun(10), Overwrite::No);
        SQLite::Database reader(file.toStdString());
        reader.exec("BEGIN; SELECT count(*) FROM run");
        QVERIFY(isRunFile(file.toStdString()));
        VERIFY_CONTAINS(runProgram({"sqlite3", file, "BEGIN EXCLUSIVE"}).err, "locked");
    }

    void aNewerFormatIsRefusedByName() {
        const QString path = saved(busyRun(10));
        querySql(path, "PRAGMA user_version = 99; UPDATE run SET written_by = 'Tidemark 9.1'");
        const QString message = errorOf([&] { openRun(path.toStdString()); });
        VERIFY_CONTAINS(message, "newer Tidemark (Tidemark 9.1) in format version 99");
    }

    void aMigrationAppliesAllItsStepsOrNone() {
        const QString path = saved(busyRun(10));
        std::vector<const char*> steps(formatSteps().begin(), formatSteps().end());

        steps.insert(steps.end(), {"ALTER TABLE run ADD COLUMN extra DEFAULT 7", "NOT SQL"});
        SQLite::Database database(path.toStdString(), SQLite::OPEN_READWRITE);
        QVERIFY_THROWS_EXCEPTION(SQLite::Exception, migrate(database, steps));
        QCOMPARE(querySql(path, "PRAGMA user_version").toULong(), formatSteps().size());
        steps.pop_back();
        migrate(database, steps);
        QCOMPARE(querySql(path, "SELECT extra, (SELECT count(*) FROM samples) FROM run"), "7|10");
        QCOMPARE(querySql(path, "PRAGMA user_version").toULong(), steps.size());
    }

    void absurdContentsGiveAMessage_data() {
        QTest::addColumn<QString>("damage");
        for (const char* sql : {"UPDATE chunk SET first = -5", "UPDATE chunk SET byte_unit = 9e18",
                                "UPDATE chunk_steps SET steps = '[[0,0],x'", "UPDATE process SET parent = id",
                                "UPDATE process SET id = 2000000000", "DELETE FROM run", "DELETE FROM name",
                                "UPDATE series SET process = 9", "DROP TABLE event", "UPDATE run SET duration_us = -1"})
            QTest::newRow(sql) << sql;
    }
    void absurdContentsGiveAMessage() {
        QFETCH(QString, damage);
        const QString path = saved(busyRun(100));
        QCOMPARE(querySql(path, damage), "");
        VERIFY_CONTAINS(errorOf([&] { openRun(path.toStdString()); }), "truncated or damaged");
    }

    void marksCanBeAddedRenamedAndDeleted() {
        const QString path = saved(busyRun(10));
        addMark(path.toStdString(), 200ms, "x'); DROP TABLE run; --");
        addMark(path.toStdString(), 300ms, "second");
        const Run run = openRun(path.toStdString());
        QCOMPARE(run.events.at(0).text, "x'); DROP TABLE run; --");
        deleteMark(path.toStdString(), run.events.at(0).id);
        renameMark(path.toStdString(), run.events.at(1).id, "renamed");
        QCOMPARE(querySql(path, "SELECT time_s, text FROM events WHERE kind = 'mark'"), "0.3|renamed");
    }
};

TIDEMARK_SUITE(StoreTest);

} // namespace tidemark::test

#include "store_test.moc"
