#include "model/analysis/diagnosis/report.h"
#include "model/analysis/holders/group_rules.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/kinds.h"
#include "model/system/memory_map.h"
#include "tests/support/testing.h"

#include <fmt/format.h>
#include <random>

namespace tidemark::test {

class GroupsTest : public QObject {
    Q_OBJECT

    /// Processes that come and go, each with random parts and a random amount that belongs to none of them.
    static Run randomRun(std::mt19937& random, std::map<Time, std::pair<Bytes, Bytes>>& totalAndUnnamed) {
        Run run{.info = {.source = "run", .interval = 100ms, .duration = 4s, .complete = true}};
        for (int number = 0; number < 4; ++number) {
            Process& process = run.addProcess();
            process.life = {int(random() % 20) * 100ms, int(20 + random() % 21) * 100ms};
            process.readings = 10;
            for (Time time = process.life.from; time <= process.life.to; time += 100ms) {
                const Bytes unnamed = Bytes(random() % 1000);
                Bytes total = unnamed;
                for (const std::string& name : {std::string(kind::kPrivate), fmt::format("file {}", number),
                                                fmt::format("part {}", number % 2)}) {
                    const Bytes bytes = Bytes(random() % 9000);
                    run.series[{Dimension::Kind, name, process.id}].append({time, bytes});
                    total += bytes;
                }
                run.series[{Dimension::Kind, kind::kReserved, process.id}].append({time, kGiB});
                for (const Metric metric : {Metric::Pss, Metric::Rss})
                    run.series[SeriesKey::of(metric, process.id)].append({time, total});
                if (number % 2 == 0)
                    run.series[SeriesKey::of(Metric::Heap, process.id)].append({time + 30ms, Bytes(random() % 9000)});
                totalAndUnnamed[time].first += total;
                totalAndUnnamed[time].second += unnamed;
            }
        }
        return run;
    }

private Q_SLOTS:
    void groupsAndTheRemainderSumToTheTotalAtEveryMoment() {
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            std::map<Time, std::pair<Bytes, Bytes>> truth;
            const Run run = randomRun(random, truth);
            const auto groups = regrouped(
                groupsOf(run, lanesOf(run, {}), Dimension::Kind, Metric::Pss, ProcessId::Tree), {{"files", "file ?"}});
            for (const auto& [time, expected] : truth) {
                const Breakdown breakdown =
                    breakdownOf(figuresOf(groups, {time, time}), totalOf(run, Metric::Pss), {time, time});
                Bytes sum = breakdown.remainder.value_or(GroupFigures{}).bytes;
                QCOMPARE(sum, expected.second);
                for (const GroupFigures& group : breakdown.groups)
                    sum += group.bytes;
                QCOMPARE(sum, expected.first);
                QCOMPARE(breakdown.apart.size(), 1);
            }
        }
    }

    void mappingsAreSortedByKind() {
        const auto area = [](const char* heading, int rss, int pss, int owned, int anonymous, int swap = 0) {
            return fmt::format(
                "{}\nRss: {} kB\nPss: {} kB\nPrivate_Dirty: {} kB\nAnonymous: {} kB\nSwapPss: {} kB\nVmFlags: rd wr\n",
                heading, rss, pss, owned, anonymous, swap);
        };
        const auto map = parseMemoryMap(area("1000-9000 rw-p 00000000 08:01 12   /opt/my app/lib-1.so", 32, 20, 8, 8) +
                                        area("100000-200000 rw-p 00000000 00:00 0   [heap]", 400, 250, 100, 400, 24) +
                                        area("300000-301000 ---p 00000000 00:00 0", 0, 0, 0, 0) +
                                        area("301000-311000 rw-p 00000000 00:00 0", 64, 64, 64, 64) +
                                        area("400000-410000 rw-s 00000000 00:01 9   /dev/shm/cache", 64, 32, 0, 0));
        const std::map<std::string, Bytes> kinds{{kind::kFile, 12 * kKiB},     {kind::kStaticData, 8 * kKiB},
                                                 {kind::kPrivate, 100 * kKiB}, {kind::kSharedAfterFork, 150 * kKiB},
                                                 {kind::kStacks, 64 * kKiB},   {kind::kSharedMemory, 32 * kKiB},
                                                 {kind::kSwap, 24 * kKiB},     {kind::kReserved, 604 * kKiB}};
        QVERIFY(map->byKind == kinds);
        QCOMPARE(map->byMapping.at("/opt/my app/lib-1.so"), 20 * kKiB);
        QCOMPARE(map->totals.pss, 366 * kKiB);
        QCOMPARE(parseMemoryMap(area("200000-600000 rw-p 00000000 00:00 0", 2052, 2052, 2052, 2052) +
                                "AnonHugePages: 2048 kB\n")
                     ->transparentHugePages,
                 2 * kMiB);
        // An area that is merged with its neighbour between two reads of the file is listed again.
        QCOMPARE(parseMemoryMap(area("1000-9000 rw-p 00000000 00:00 0", 32, 32, 32, 32) +
                                area("1000-a000 rw-p 00000000 00:00 0", 36, 36, 36, 36))
                     ->totals.pss,
                 36 * kKiB);
    }

    void aNotchSaysWhatFell_data() {
        QTest::addColumn<int>("metric");
        QTest::addColumn<QString>("words");
        QTest::newRow("swap") << int(Metric::Swap) << "40.0 MiB of the target moved to swap, which is no free";
        QTest::newRow("file") << int(Metric::File) << "file-backed pages";
    }
    void aNotchSaysWhatFell() {
        QFETCH(int, metric);
        QFETCH(QString, words);
        Run run{.info = {.source = "run", .interval = 1s, .duration = 100s}};
        run.addProcess().life = {0s, 100s};
        for (int second = 0; second <= 100; ++second) {
            const Bytes gone = second > 50 ? 40 * kMiB : 0;
            run.series[SeriesKey::of(Metric::Rss, ProcessId(1))].append({second * 1s, 100 * kMiB - gone});
            for (const Metric part : {Metric::File, Metric::SharedMemory, Metric::Swap})
                run.series[SeriesKey::of(part, ProcessId(1))].append(
                    {second * 1s, 40 * kMiB + (part != Metric(metric) ? 0
                                               : part == Metric::Swap ? gone
                                                                      : -gone)});
        }
        VERIFY_CONTAINS(wordsFor(run, analyse(run).findings.at(0)).summary.c_str(), words);
    }
};

TIDEMARK_SUITE(GroupsTest);

} // namespace tidemark::test

#include "groups_test.moc"
