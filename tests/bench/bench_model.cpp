// The measurements that need Tidemark's own libraries. bench.py runs them and prints the figures.
//   bench_model detect          seconds to analyse a million samples
//   bench_model week FILE       bytes for each changed reading of a busy process
//   bench_model churn FILE      bytes of a simulated day of heavy churn, and seconds to ask about its last hour
#include "model/analysis/shape.h"
#include "model/formats/open_run.h"
#include "model/record/heap_probe.h"
#include "model/store/heap_tables.h"

#include "model/system/output_file.h"

#include <filesystem>
#include <fmt/format.h>
#include <random>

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

void busyProcess(const std::string& path) {
    constexpr int kReadings = 600'000;
    std::mt19937 random(1);
    Journal journal(path, {.source = "run", .interval = 100ms, .live = true});
    std::array<Track, 4> tracks;
    constexpr Metric kChanging[] = {Metric::Rss, Metric::Anonymous, Metric::Virtual, Metric::Heap};
    Bytes size = kGiB;
    for (int i = 0; i < kReadings; ++i) {
        size += (Bytes(random() % 201) - 100) * 4096;
        for (std::size_t metric = 0; metric < tracks.size(); ++metric)
            tracks[metric].add(journal, kChanging[metric], ProcessId::Tree, {Time(i * 100ms), size});
    }
    journal.finish("");
    fmt::print("{}\n", double(std::filesystem::file_size(path)) / kReadings);
}

/// A steady 256 MiB heap from 500 stacks, a tenth of which is replaced between two readings: 2.5 GiB a second.
void churn(const std::string& path) {
    constexpr int kBlocks = 2048;
    constexpr Time kDay = 24h;
    std::mt19937 random(1);
    Journal journal(path, {.source = "run", .interval = 100ms, .live = true});
    const auto id = ProcessId(1);
    journal.edit([&](Changes& changes) {
        changes.processes[id] = {{.id = id, .life = {{}, kDay}}};
        changes.duration = kDay;
    });
    StackPool pool;
    RawStacks stacks;
    for (std::uint64_t stack = 0; stack < 500; ++stack)
        stacks.append(&pool.stack({{&pool.module(0, "/absent", ""), stack}}, 0));
    HeapLedger ledger;
    SnapshotBudget budget;
    std::array<Track, 3> tracks;
    {
        HeapScribe scribe(journal);
        scribe.add({.process = id, .newThreadNames = {"main"}});
        for (Time now{}; now < kDay; now += 100ms) {
            for (int block = 0; block < kBlocks / 10; ++block)
                ledger.allocate(16 + 16 * (random() % kBlocks), 100, 128 * kKiB, {std::uint32_t(random() % 500), 0});
            for (const Metric metric : {Metric::Rss, Metric::Anonymous, Metric::Heap})
                tracks[metric == Metric::Heap ? 2 : metric != Metric::Rss].add(
                    journal, metric, id, {now, ledger.heapBytes() + Bytes(random() % 99) * 4096});
            if (!budget.allows(now))
                continue;
            HeapNews news{.process = id, .stacks = stacks, .snapshots = ledger.takeSnapshots(now)};
            for (const HeapLedger::Snapshot& snapshot : news.snapshots)
                budget.spend(snapshot);
            scribe.add(std::move(news));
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
    if (argc > 2)
        OutputClaim(argv[2], Overwrite::Yes).keep();
    name == "detect" ? detect() : name == "week" ? busyProcess(argv[2]) : churn(argv[2]);
    return 0;
} catch (const std::exception& problem) {
    std::puts(problem.what());
    return 1;
}
