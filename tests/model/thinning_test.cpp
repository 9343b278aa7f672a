#include "model/analysis/diagnosis/report.h"
#include "model/formats/open_run.h"
#include "model/store/run_writer.h"
#include "tests/support/testing.h"

#include <QFileInfo>
#include <random>

namespace tidemark::test {

class ThinningTest : public QObject {
    Q_OBJECT

    static constexpr Time kInterval = 20ms;
    static constexpr ProcessId kMain{1};

    /// Writes a run within 1 MiB as a recorder would, and notes the largest that its file ever was.
    struct Recorder {
        Recorder() { changes.processes[kMain] = {{.id = kMain, .name = "app", .command = "app"}, 0}; }

        void add(const SeriesKey& key, Point point) {
            const auto [known, isNew] = ids.try_emplace(key, SeriesId(ids.size() + 1));
            if (isNew)
                changes.newSeries.emplace_back(known->second, key);
            changes.samples.push_back({known->second, point});
        }
        void commit(Time time) {
            changes.duration = time;
            changes.ticks = time / kInterval;
            writer.commit(std::exchange(changes, {}));
            largest = std::max<Bytes>(largest, QFileInfo(file).size());
        }
        Run finish() {
            writer.finish(true, "");
            largest = std::max<Bytes>(largest, QFileInfo(file).size());
            return openRun(file.toStdString());
        }

        QString file = writeFile("thinned.tidemark", {});
        RunWriter writer{file.toStdString(), {.source = "run", .interval = kInterval}, "thinned.tidemark", kMiB};
        Changes changes;
        std::map<SeriesKey, SeriesId> ids;
        Bytes largest = 0;
    };

private Q_SLOTS:
    void thinningAgainLosesNothingMore() {
        std::mt19937 random(1);
        std::vector<Point> points;
        for (Time time{}; time < 1000s; time += random() % 500 == 0 ? 30s : Time(kInterval))
            points.push_back({time, random() % 2000 == 0 ? kUnknown : Bytes(random() % 1'000'000)});
        const Tiers fine = tiersFor(500s, kInterval, 64 * kInterval);
        const Tiers coarse = tiersFor(1000s, kInterval, 256 * kInterval);
        const std::vector<Point> once = thinned(points, coarse, Keep::Extremes);
        QVERIFY(once.size() < points.size() / 4);
        QCOMPARE(thinned(once, coarse, Keep::Extremes), once);
        QCOMPARE(thinned(thinned(points, fine, Keep::Extremes), coarse, Keep::Extremes), once);
    }

    void aValueThatHoldsForLongKeepsItsLevel() {
        const std::vector<Point> points{{0s, 5},   {1s, 9},   {2s, 1},   {3s, 4},  {4s, 6},
                                        {100s, 6}, {101s, 8}, {102s, 2}, {103s, 3}};
        Series series;
        for (const Point& point : thinned(points, {{200s, 10s}}, Keep::Extremes))
            series.append(point);
        QCOMPARE(series.points().size(), 8);
        QCOMPARE(series.valueAt(50s), 6);
    }

    void aThinnedRunHasTheVerdictOfTheWholeOne_data() {
        QTest::addColumn<int>("seconds");
        QTest::addColumn<bool>("sawtooth");
        QTest::addColumn<bool>("leaks");
        // A second takes about 10 KiB, so these are about 3 and 100 times the limit.
        for (const int seconds : {300, 10'000})
            for (const bool sawtooth : {true, false})
                for (const bool leaks : {true, false})
                    QTest::addRow("%d s, %s, %s", seconds, sawtooth ? "sawtooth" : "jobs", leaks ? "leak" : "healthy")
                        << seconds << sawtooth << leaks;
    }
    void aThinnedRunHasTheVerdictOfTheWholeOne() {
        QFETCH(int, seconds);
        QFETCH(bool, sawtooth);
        QFETCH(bool, leaks);
        const double rate = leaks ? 10.0 * kMiB / seconds : 0; // Half of what comes and goes, in all.
        std::mt19937 random(seconds);
        Recorder recorder;
        std::vector<SeriesId> noise;
        for (int group = 0; group < 40; ++group) {
            recorder.add({Dimension::Reported, std::to_string(group), kMain}, {});
            noise.push_back(recorder.changes.samples.back().series);
        }
        Bytes job = 0;
        for (Time time = kInterval; time <= seconds * 1s; time += kInterval) {
            job = random() % 40 != 0 ? job : job > 0 ? 0 : Bytes(1 + random() % 20) * kMiB;
            const Bytes passing = sawtooth ? 20 * kMiB * (time % 7s).count() / Time(7s).count() : job;
            const Bytes kept = Bytes(rate * toSeconds(time));
            recorder.add(SeriesKey::of(Metric::Rss, kMain), {time, (30 * kMiB + kept + passing) / 4096 * 4096});
            recorder.add({Dimension::Reported, "kept", kMain}, {time, kept});
            recorder.add({Dimension::Reported, "passing", kMain}, {time, passing});
            for (const SeriesId group : noise)
                recorder.changes.samples.push_back({group, {time, Bytes(random() % 10'000)}});
            if (time % 20s == 0s)
                recorder.commit(time);
        }
        const Run run = recorder.finish();
        QVERIFY2(recorder.largest <= kMiB, qPrintable(QString::number(recorder.largest)));
        QVERIFY(!run.textsOf(event::kThinned).empty());
        const Verdict verdict = analyse(run).verdict;
        QCOMPARE(verdict.state(), leaks ? State::Growing : State::Steady);
        VERIFY_NEAR(verdict.bytesPerSecond().value_or(-1), rate, rate / 4);
        QCOMPARE(verdict.causes.empty() ? "" : verdict.causes.front().name, leaks ? "kept" : "");
    }

    void endlessForksMakeRoomAndWhatLastsStays() {
        Recorder recorder;
        RunReader live(recorder.file.toStdString());
        constexpr int kForks = 20'000;
        const ProcessId worker{kForks / 2};
        for (int number = 2; number <= kForks; ++number) {
            const auto id = ProcessId(number);
            const Time time = number * kInterval;
            const Process fork{.id = id,
                               .parent = kMain,
                               .pid = number,
                               .name = id == worker ? "worker" : "job",
                               .command = "job " + std::to_string(number),
                               .life = {time, id == worker ? time + 60s : time},
                               .ended = true};
            recorder.changes.processes[id] = {fork};
            recorder.changes.events.push_back({event::kFork, {time, time}, id, fork.command});
            recorder.add(SeriesKey::of(Metric::Rss, id), {time, number});
            recorder.add(SeriesKey::of(Metric::Rss, kMain), {time, 30 * kMiB + number * kKiB});
            if (number % 500 == 0) {
                recorder.commit(time);
                live.refresh();
            }
        }
        const Run run = recorder.finish();
        QVERIFY2(recorder.largest <= kMiB, qPrintable(QString::number(recorder.largest)));
        QVERIFY(std::ranges::count(run.processes, "worker", &Process::name) == 1 && run.processes.size() < kForks / 2);
        for (const Run* read : {&run, &live.refresh()}) {
            QCOMPARE(read->seriesOf(Metric::Rss, kMain).peak().value_or(Point{}).value, 30 * kMiB + kForks * kKiB);
            for (const Process& process : std::span(read->processes).subspan(1))
                QCOMPARE(read->seriesOf(Metric::Rss, process.id).peak().value_or(Point{}).value, process.pid);
            for (const Event& fork : read->events)
                QVERIFY(fork.kind != event::kFork || read->process(fork.process)->life.from == fork.when.from);
        }
    }

    void thousandsOfSmallGroupsMakeRoomForTheOneThatGrows() {
        Recorder recorder;
        std::mt19937 random(3);
        for (Time time{}; time < 60s; time += 500ms) {
            const Bytes kept = time / 1s * kMiB;
            recorder.add(SeriesKey::of(Metric::Rss, kMain), {time, 100 * kMiB + kept});
            recorder.add({Dimension::Reported, "kept", kMain}, {time, kept});
            for (int group = 0; group < 8000; ++group)
                recorder.add({Dimension::Reported, std::to_string(group), kMain}, {time, Bytes(random() % 10'000)});
            if (time % 5s == 0s)
                recorder.commit(time);
        }
        const Run run = recorder.finish();
        QVERIFY2(recorder.largest <= kMiB, qPrintable(QString::number(recorder.largest)));
        const Verdict verdict = analyse(run).verdict;
        QCOMPARE(verdict.causes.empty() ? "" : verdict.causes.front().name, "kept");
    }

    void hundredsOfBusyWorkersLeaveRoomForTheOneThatGrows() {
        Recorder recorder;
        std::mt19937 random(4);
        constexpr int kWorkers = 600;
        const ProcessId leaker{kWorkers / 2};
        for (int number = 2; number <= kWorkers; ++number)
            recorder.changes.processes[ProcessId(number)] = {
                {.id = ProcessId(number), .parent = kMain, .pid = number, .name = "app", .command = "app"}, 0};
        for (Time time{}; time <= 2000s; time += 1s) {
            Bytes total = 0;
            for (int number = 1; number <= kWorkers; ++number) {
                const Bytes rss = 10 * kMiB + Bytes(random() % 50) * 4096 +
                                  (ProcessId(number) == leaker ? time / 1s * 100 * kKiB : 0);
                recorder.add(SeriesKey::of(Metric::Rss, ProcessId(number)), {time, rss});
                total += rss;
            }
            recorder.add(SeriesKey::of(Metric::Rss, ProcessId::Tree), {time, total});
            if (time % 20s == 0s)
                recorder.commit(time);
        }
        const Verdict verdict = analyse(recorder.finish()).verdict;
        QVERIFY2(recorder.largest <= kMiB, qPrintable(QString::number(recorder.largest)));
        VERIFY_NEAR(verdict.bytesPerSecond().value_or(0), 100 * kKiB, 25 * kKiB);
        QCOMPARE(verdict.evidence.process(), leaker);
    }

    void stacksThatWouldFillTheFileAreDropped() {
        Recorder recorder;
        for (int number = 1; number <= 20'000; ++number) {
            const Time time = number * kInterval;
            recorder.changes.frames.push_back({std::string(100, 'f') + std::to_string(number), "a.cpp", number, "app"});
            recorder.changes.stackNodes.push_back({StackId::None, FrameId(number)});
            recorder.add(SeriesKey::of(Metric::Rss, kMain), {time, 30 * kMiB + number * kKiB});
            if (number % 500 == 0)
                recorder.commit(time);
        }
        const Run run = recorder.finish();
        QVERIFY2(recorder.largest <= kMiB, qPrintable(QString::number(recorder.largest)));
        QVERIFY(run.textsOf(event::kNotSeen).at(0).starts_with("No stacks are kept"));
        VERIFY_NEAR(analyse(run).verdict.bytesPerSecond().value_or(0), 50 * kKiB, kKiB);
    }

    void aRunThatCannotBeThinnedEndsWithinItsLimit() {
        Recorder recorder;
        VERIFY_CONTAINS(
            errorOf([&] {
                for (Time time{}; time < 100s; time += 1s) {
                    recorder.changes.events.push_back(
                        {.kind = event::kMark, .text = std::string(100'000, 'm') + std::to_string(time / 1s)});
                    recorder.commit(time);
                }
            }),
            "Give a larger --max-file-size");
        QVERIFY(QFileInfo(recorder.file).size() <= kMiB);
        // Ten would be the whole limit, and the tables take the room of one.
        QCOMPARE(openRun(recorder.file.toStdString()).textsOf(event::kMark).size(), 8);
    }
};

TIDEMARK_SUITE(ThinningTest);

} // namespace tidemark::test

#include "thinning_test.moc"
