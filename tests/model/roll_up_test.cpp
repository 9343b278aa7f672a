// Brief processes are rolled up as they are recorded, and a large run is read by range and resolution.
#include "model/analysis/diagnosis/report.h"
#include "model/analysis/diagnosis/trends.h"
#include "model/formats/open_run.h"
#include "model/store/disk_room.h"
#include "model/store/live_run.h"
#include "model/store/run_file.h"
#include "model/store/run_writer.h"
#include "tests/support/programs.h"

#include <QFileInfo>
#include <csignal>
#include <random>

namespace tidemark::test {

class RollUpTest : public QObject {
    Q_OBJECT

    static constexpr ProcessId kMain{1};
    static constexpr Time kTick = 100ms;

    /// Writes a live run as a recorder would.
    struct Service {
        explicit Service(Bytes limit = kGiB)
            : writer(file.toStdString(), {.command = "app", .source = "run", .interval = kTick, .live = true}, {},
                     limit) {
            changes.processes[kMain] = {{.id = kMain, .pid = 1, .name = "app", .command = "app"}, 0};
        }

        SeriesId announce(const SeriesKey& key) {
            return changes.newSeries.emplace_back(SeriesId(++series), key).first;
        }
        void readMain(Time time, Bytes rss) { changes.samples.push_back({mainRss, {time, rss}}); }
        /// With the series that a real fork has.
        Process& fork(Time from, Time length = 200ms, Bytes rss = 10 * kMiB, const std::string& name = "job") {
            const auto id = ProcessId(++processes);
            for (const Metric metric : {Metric::Rss, Metric::Pss, Metric::Anonymous, Metric::File, Metric::Swap}) {
                const SeriesId its = announce(SeriesKey::of(metric, id));
                for (Time time = from; time <= from + length; time += std::max(kTick, length / 40))
                    changes.samples.push_back({its, {time, rss + (time - from) / kTick * 4096}});
            }
            changes.events.push_back({event::kFork, {from, from}, id});
            changes.processes[id] = {{.id = id,
                                      .parent = kMain,
                                      .pid = processes,
                                      .name = name,
                                      .command = name + " --flag",
                                      .life = {from, from + length},
                                      .ended = true,
                                      .exitCode = 0,
                                      .readings = length / kTick + 1,
                                      .peakRss = rss + length / kTick * 4096}};
            return changes.processes[id].process;
        }
        void commit(Time time) {
            changes.duration = time;
            changes.ticks = time / kTick;
            writer.commit(std::exchange(changes, {}));
        }
        Run finish(Time time) {
            commit(time);
            writer.finish(true, "");
            return openRun(file.toStdString());
        }

        QString file = writeFile("service.tidemark", {});
        RunWriter writer;
        Changes changes;
        int series = 0;
        int processes = 1;
        SeriesId mainRss = announce(SeriesKey::of(Metric::Rss, kMain));
    };

    static const Process* withPid(const Run& run, int pid) {
        const auto found = std::ranges::find(run.processes, pid, &Process::pid);
        return found == run.processes.end() ? nullptr : &*found;
    }
    static bool isWhole(const Run& run, int pid) {
        return !run.seriesOf(Metric::Anonymous, withPid(run, pid)->id).empty();
    }

    static Bytes sizeWithForks(int count) {
        Service service;
        for (int number = 0; number < count; ++number) {
            service.fork(number * 50ms);
            if (number % 50 == 0)
                service.commit(number * 50ms + 200ms);
        }
        service.finish(count * 50ms + 1s);
        return QFileInfo(service.file).size();
    }

private Q_SLOTS:
    void aBriefForkCostsUnder200Bytes() {
        const Bytes each = (sizeWithForks(6000) - sizeWithForks(2000)) / 4000;
        QVERIFY2(each > 50 && each < 200, qPrintable(QString::number(each)));
    }

    void everyBriefForkIsStillThereAndTheNotableOnesWhole() {
        Service service;
        for (int pid = 2; pid <= 400; ++pid) {
            const Time time = pid * kTick;
            Process& fork = service.fork(time, 200ms, pid == 200 ? 90 * kMiB : 10 * kMiB);
            if (pid == 210) {
                fork.exitCode.reset();
                fork.signal = SIGSEGV;
            }
            if (pid == 220)
                service.changes.events.push_back({event::kAllocationFailed, {time, time}, fork.id});
            if (pid == 230)
                fork.command = "job --password=hunter2secret";
            service.changes.allocated.push_back({fork.id, StackId(1), {1000, Amount::kOneBlock, 0}});
            if (pid % 5 == 0)
                service.commit(time + 200ms);
        }
        const Run run = service.finish(41s);
        QCOMPARE(run.processes.size(), 400);
        QVERIFY(isWhole(run, 2) && isWhole(run, 200) && isWhole(run, 210) && isWhole(run, 220));
        QVERIFY(!isWhole(run, 100) && !isWhole(run, 400));
        const Process& ordinary = *withPid(run, 100);
        QCOMPARE(ordinary.command, "job --flag");
        QCOMPARE(ordinary.life, (TimeRange{10s, 10200ms}));
        QCOMPARE(run.seriesOf(Metric::Pss, ordinary.id).valueAt(10100ms), 10 * kMiB + 4096);
        QCOMPARE(run.rolledUp.at(0).count, 399 - 32 - 3);

        QCOMPARE(querySql(service.file, "SELECT count(*), count(DISTINCT command) FROM processes WHERE name = 'job'"),
                 "399|2");
        QCOMPARE(
            querySql(service.file, "SELECT time_s, bytes FROM samples WHERE pid = 100 AND name = 'rss' ORDER BY 1"),
            "10.0|10485760\n10.1|10489856\n10.2|10493952");
        QCOMPARE(querySql(service.file, "SELECT kind FROM events WHERE pid = 100 ORDER BY 1"), "exit\nfork\nstart");
        QCOMPARE(querySql(service.file, "SELECT sum(bytes) FROM allocated"), "399000");
        const QString copy = scratch("copy.tidemark");
        copyRun(service.file.toStdString(), copy.toStdString(), Overwrite::No);
        QVERIFY(readFile(service.file).contains("hunter2secret") && !readFile(copy).contains("hunter2secret"));
        QCOMPARE(querySql(copy, "SELECT command FROM processes WHERE pid = 100"), "job --flag");
    }

    void eachLookAtALiveRunIsWhatAFreshReaderSees() {
        Service service;
        LiveRun live(service.file.toStdString());
        std::mt19937 random(1);
        std::shared_ptr<const Run> shown;
        std::set<const Run*> copies;
        for (Time time{}; time < 120s; time += kTick) {
            service.readMain(time, 20 * kMiB + Bytes(random() % 100) * 4096);
            service.fork(time, {});
            if (time % 500ms != 0s)
                continue;
            service.commit(time);
            if (time == 30s)
                addMark(service.file.toStdString(), time, "deploy");
            if (random() % 20 != 0)
                continue;
            const std::size_t before = shown ? shown->processes.size() : 0;
            const auto run = live.look().run;
            QVERIFY(!shown || shown->processes.size() == before);
            const Run fresh = openRun(service.file.toStdString());
            QCOMPARE(run->processes.size(), fresh.processes.size());
            QCOMPARE(run->events.size(), fresh.events.size());
            for (const Process& process : fresh.processes) {
                QCOMPARE(run->process(process.id)->life, process.life);
                QVERIFY(std::ranges::equal(run->seriesOf(Metric::Rss, process.id).points(),
                                           fresh.seriesOf(Metric::Rss, process.id).points()));
            }
            copies.insert((shown = run).get());
        }
        QCOMPARE(copies.size(), 2);
    }

    void aGenerationThatHasEndedIsJudgedOnce() {
        Service service;
        for (Time time{}; time < 100s; time += 20s)
            service.fork(time, 20s - kTick, 10 * kMiB, "worker");
        const Run run = service.finish(100s);
        JudgedLives judged;
        analyse(run, Sensitivity::Normal, {}, &judged);
        QCOMPARE(judged.shapes.size(), 4); // The last has only just ended.
        judged.shapes.begin()->second.baseline = 12345;
        const Report again = analyse(run, Sensitivity::Normal, {}, &judged);
        QCOMPARE(again.lanes.laneOf(ProcessId(2)).generations.front().shape.baseline, 12345);
    }

    void aLargeRunKeepsItsVerdictAndItsSpikeAndIsReadCloserOnRequest() {
        constexpr Time kLength = 48h;
        constexpr Time kSpike = 20h + 300ms;
        constexpr double kRate = 100;
        Service service;
        std::mt19937 random(2);
        const auto sizeAt = [&](Time time) { return 100 * kMiB + Bytes(kRate * toSeconds(time)) / 4096 * 4096; };
        for (Time time{}; time <= kLength; time += kTick) {
            service.readMain(time, time == kSpike ? 900 * kMiB : sizeAt(time) + Bytes(random() % 64) * 4096);
            if (time % 3s == 0s)
                service.fork(time, {}, kMiB);
            if (time % 1h == 0s)
                service.commit(time);
        }
        const Run run = service.finish(kLength);
        QVERIFY(run.info.overview && run.processes.size() < 1000);
        QCOMPARE(run.processCount(), kLength / 3s + 2);
        QVERIFY(run.seriesOf(Metric::Rss, kMain).points().size() < 10'000);
        QCOMPARE(run.seriesOf(Metric::Rss, kMain).peak(), (Point{kSpike, 900 * kMiB}));
        const Report report = analyse(run);
        VERIFY_NEAR(report.verdict.bytesPerSecond().value_or(0), kRate, kRate / 20);
        QVERIFY(std::ranges::any_of(report.findings, [&](const Finding& each) {
            return each.kind() == FindingKind::Spike && each.when.contains(kSpike);
        }));

        const TimeRange minute{10h, 10h + 1min};
        const Run closer = closeUp(run, minute);
        const Series& rss = closer.seriesOf(Metric::Rss, kMain);
        QCOMPARE(rss.countUntil(minute.to) - rss.countUntil(minute.from), 600);
        QCOMPARE(rss.peak()->time, kSpike);
        const Process* fork = withPid(closer, int(10h / 3s) + 5);
        QVERIFY(fork && fork->parent == kMain && closer.seriesOf(Metric::Rss, fork->id).highest() == kMiB);
        QCOMPARE(closer.processCount(), run.processCount());
    }

    void atTheLimitOldGenerationsAreOutlinedAndTheLatestStayWhole() {
        Service service(4 * kMiB);
        constexpr int kLives = 6000;
        for (int life = 0; life < kLives; ++life) {
            service.fork(life * 10s, 10s - kTick, 10 * kMiB, "worker");
            if (life == 100)
                service.changes.events.push_back(
                    {event::kOomKill, {life * 10s, life * 10s}, ProcessId(service.processes)});
            if (life % 50 == 0)
                service.commit((life + 1) * 10s);
        }
        const Run run = service.finish(kLives * 10s);
        QVERIFY(QFileInfo(service.file).size() <= 4 * kMiB);
        QCOMPARE(run.processCount(), kLives + 1);
        QVERIFY(isWhole(run, kLives + 1) && isWhole(run, kLives - 100) && isWhole(run, 102));
        const auto outlined = std::ranges::find_if(run.processes, &Process::outlined);
        QVERIFY(outlined != run.processes.end() && outlined->life.to <= run.info.listedFrom);
        const auto points = run.seriesOf(Metric::Rss, outlined->id).points();
        QVERIFY(points.size() == 2 && points.front().value == 10 * kMiB && points.back().value > 10 * kMiB);
    }

    void aRecordingLeavesRoomOnItsDisk() {
        const DiskRoom roomy{100 * kGiB, 50 * kGiB};
        QVERIFY(!roomy.isUsedUp() && roomy.limitFor(kGiB) > kGiB);
        // Thinning may write the whole file again, and must leave the reserve even then.
        for (Bytes size = kMiB;; size += kMiB) {
            const DiskRoom tight{100 * kGiB, kGiB - size};
            if (size >= tight.limitFor(size).value()) {
                QVERIFY(size > 200 * kMiB && tight.free - size >= 256 * kMiB);
                break;
            }
        }
        QVERIFY(!(DiskRoom{100 * kGiB, 300 * kMiB}.limitFor(800 * kMiB)));
        QVERIFY((DiskRoom{100 * kGiB, 200 * kMiB}.isUsedUp()) && !(DiskRoom{100 * kMiB, 20 * kMiB}.isUsedUp()));
    }
};

TIDEMARK_SUITE(RollUpTest);

} // namespace tidemark::test

#include "roll_up_test.moc"
