// The measurements that need Tidemark's own libraries. bench.py runs them and prints the figures.
//   bench_model detect          seconds to analyse a million samples
//   bench_model week FILE       bytes of a busy process's week, and our own RSS after its first day and its last
//   bench_model long FILE N G   writes a run of N samples in G groups; "live" then goes on recording it
//   bench_model range FILE      seconds to ask a run about a range, once it is open
//   bench_model census PID      seconds for a census, its objects, and our peak RSS
//   bench_model churn FILE      bytes of a simulated day of heavy churn, and seconds to ask about its last hour
#include "model/analysis/curve/shape.h"
#include "model/analysis/holders/call_tree.h"
#include "model/formats/open_run.h"
#include "model/record/heap/heap_probe.h"
#include "model/store/heap_tables.h"

#include "model/analysis/holders/heap_profile.h"
#include "model/runtimes/live_image.h"
#include "model/runtimes/python/census.h"
#include "model/store/run_file.h"
#include "model/system/output_file.h"

#include <filesystem>
#include <fmt/format.h>
#include <random>
#include <unistd.h>

namespace {

using namespace tidemark;

void detect() {
    std::mt19937 random(1);
    std::normal_distribution<double> noise(0, 200'000);
    Series series;
    for (std::int64_t i = 0; i < 1'000'000; ++i)
        series.append({Time(i * 100ms), Bytes(1e9 + double(i * 100 + i % 5000 * 20'000) + noise(random))});
    const Time start = monotonicNow();
    const Shape shape = shapeOf(series, {100ms});
    fmt::print("{} {}\n", toSeconds(monotonicNow() - start), shape.notches.size());
}

/// Keeps a simulation from outrunning the journal's thread, which no real recording can.
void waitForCommit(Journal& journal) {
    for (bool pending = true; pending; std::this_thread::sleep_for(1ms))
        journal.edit([&](Changes& changes) { pending = !changes.samples.empty(); });
}

void busyProcess(const std::string& path) {
    std::mt19937 random(1);
    Journal journal(std::make_unique<RunWriter>(path, RunInfo{.source = "run", .interval = 100ms, .live = true}));
    journal.startCommitting();
    std::array<Track, 4> tracks;
    constexpr Metric kChanging[] = {Metric::Rss, Metric::Anonymous, Metric::Virtual, Metric::Heap};
    Bytes size = 64 * kGiB;
    std::vector<Bytes> own;
    for (Time now = 100ms; now <= 7 * 24h; now += 100ms) {
        size += (Bytes(random() % 201) - 100) * 4096;
        for (std::size_t metric = 0; metric < tracks.size(); ++metric)
            tracks[metric].add(journal, kChanging[metric], ProcessId::Tree, {now, size});
        if (now % 2h == Time::zero())
            waitForCommit(journal);
        if (now % 24h == Time::zero())
            own.push_back(*Proc().status(getpid())->highWater);
    }
    journal.finish("");
    fmt::print("{} {} {}\n", std::filesystem::file_size(path), own.front(), own.back());
}

void longRun(const std::string& path, std::int64_t samples, int groups, bool live) {
    std::mt19937 random(1);
    Journal journal(std::make_unique<RunWriter>(
        path, RunInfo{.command = "long", .source = "run", .interval = 100ms, .live = true}));
    journal.startCommitting();
    const auto id = ProcessId(1);
    journal.edit([&](Changes& changes) {
        changes.processes[id] = {{.id = id, .name = "long", .readings = samples, .peakRss = kGiB}, 0};
    });
    std::vector<Track> tracks(groups + 1);
    for (std::int64_t tick = 0; live || tick < samples / (groups + 1); ++tick) {
        const Time now = tick * 100ms;
        Bytes total = 100 * kMiB + tick * 40 + tick % 9000 * 4096 + Bytes(random() % 100) * 4096;
        for (int group = 1; group <= groups; ++group) {
            const Bytes size = 4 * kMiB * group + Bytes(random() % 500) * 4096;
            tracks[group].add(journal, {now, size},
                              [&] { return SeriesKey{Dimension::Reported, fmt::format("group {}", group), id}; });
            total += size;
        }
        tracks[0].add(journal, Metric::Rss, id, {now, total / 4096 * 4096});
        journal.edit([&](Changes& changes) { changes.duration = now; });
        if (tick == samples / (groups + 1)) {
            waitForCommit(journal);
            std::puts("ready");
            std::fflush(stdout);
        }
        if (tick >= samples / (groups + 1))
            std::this_thread::sleep_for(100ms);
    }
    journal.finish("");
}

void askAboutRange(const std::string& path) {
    const Run run = openRun(path);
    HeapReader reader(path);
    reader.answer(run, {});
    const Time start = monotonicNow();
    const HeapProfile profile = reader.answer(run, {HeapQuestion::Kind::Changed, {{}, run.info.duration}});
    const auto sites = figuresOf(run, profile, Dimension::Site, true);
    const auto tree = callTreeOf(profile, {});
    fmt::print("{} {} {}\n", toSeconds(monotonicNow() - start), sites.size(), tree.size());
}

void census(int pid) {
    CensusBudget budget;
    const Time start = monotonicNow();
    const auto counted = python::open(liveTarget(pid))->census(Looking::ReadOnly, budget);
    std::int64_t objects = 0;
    for (const Holding& holding : counted->census.holdings)
        objects += holding.count.objects;
    fmt::print("{} {} {}\n", toSeconds(monotonicNow() - start), objects, *Proc().status(getpid())->highWater);
}

/// A steady 256 MiB heap from 500 stacks, a tenth of which is replaced between two readings: 2.5 GiB a second.
void churn(const std::string& path) {
    constexpr int kBlocks = 2048;
    constexpr Time kDay = 24h;
    std::mt19937 random(1);
    Journal journal(std::make_unique<RunWriter>(path, RunInfo{.source = "run", .interval = 100ms, .live = true}));
    journal.startCommitting();
    const auto id = ProcessId(1);
    journal.edit([&](Changes& changes) {
        changes.processes[id] = {{.id = id, .life = {{}, kDay}}};
        changes.duration = kDay;
    });
    StackPool pool;
    const HeapSource source{.files = TargetFiles(getpid())};
    RawStacks stacks;
    for (std::uint64_t stack = 0; stack < 500; ++stack)
        stacks.append(&pool.stack({{&pool.module(source, 0, "/absent", ""), stack}}, 0));
    HeapLedger ledger;
    SnapshotBudget budget;
    std::array<Track, 3> tracks;
    {
        StackWriter writer(journal, {});
        writer.add({.process = id, .source = source, .newThreadNames = {"main"}});
        for (Time now{}; now < kDay; now += 100ms) {
            for (int block = 0; block < kBlocks / 10; ++block)
                ledger.allocate(16 + 16 * (random() % kBlocks), 100, 128 * kKiB, {std::uint32_t(random() % 500), 0});
            for (const Metric metric : {Metric::Rss, Metric::Anonymous, Metric::Heap})
                tracks[metric == Metric::Heap ? 2 : metric != Metric::Rss].add(
                    journal, metric, id, {now, ledger.heapBytes() + Bytes(random() % 99) * 4096});
            if (!budget.allows(now))
                continue;
            HeapUpdate news{.process = id, .source = source, .stacks = stacks, .snapshots = ledger.takeSnapshots(now)};
            for (const HeapLedger::Snapshot& snapshot : news.snapshots)
                budget.spend(snapshot);
            writer.add(std::move(news));
        }
    }
    journal.finish("");
    const Run run = openRun(path, {}, {{Metric::Heap}, {}});
    const Time start = monotonicNow();
    HeapReader(path).answer(run, {HeapQuestion::Kind::Changed, {kDay - 1h, kDay}});
    fmt::print("{} {}\n", std::filesystem::file_size(path), toSeconds(monotonicNow() - start));
}

} // namespace

int main(int argc, char** argv) try {
    const std::string name = argc > 1 ? argv[1] : "";
    if (name == "detect")
        detect();
    else if (name == "range")
        askAboutRange(argv[2]);
    else if (name == "census")
        census(std::stoi(argv[2]));
    else if (draftOutput(argv[2], Overwrite::Yes, Draft::kPrivate).publish(); name == "week")
        busyProcess(argv[2]);
    else if (name == "churn")
        churn(argv[2]);
    else
        longRun(argv[2], std::stol(argv[3]), std::stoi(argv[4]), name == "live");
    return 0;
} catch (const std::exception& problem) {
    std::puts(problem.what());
    return 1;
}
