#include "model/formats/open_run.h"
#include "model/record/heap/forkable_map.h"
#include "model/record/heap/sent_table.h"
#include "model/store/run_writer.h"
#include "tests/support/testing.h"

#include <QFileInfo>

#include <random>

namespace tidemark::test {

class LongRunsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void pastItsLimitARunIsThinnedAndKeepsItsExtremes() {
        const QString file = writeFile("thinned.tidemark", {});
        constexpr std::int64_t kReadings = 1'500'000;
        const Point highest{1234s, 900 * kMiB};
        const Point lowest{4321s, 4 * kKiB};
        std::mt19937 random(1);
        {
            RunWriter writer(file.toStdString(), {.source = "run", .interval = 1s}, {}, kMiB);
            Changes changes{.newSeries = {{SeriesId(1), SeriesKey::of(Metric::Rss, ProcessId(1))}},
                            .events = {{.kind = event::kMark, .when = {5s, 5s}, .text = "deploy"}}};
            changes.processes[ProcessId(1)] = {{.id = ProcessId(1), .life = {0s, kReadings * 1s}}};
            for (Time time{}; time < kReadings * 1s; time += 1s) {
                const Bytes usual = time == 777s ? kUnknown : 100 * kMiB + Bytes(random() % 1000) * 4096;
                changes.samples.push_back({SeriesId(1), time == highest.time  ? highest
                                                        : time == lowest.time ? lowest
                                                                              : Point{time, usual}});
                changes.duration = time;
                if (changes.samples.size() == 5000)
                    writer.commit(std::exchange(changes, {}));
            }
            writer.finish(true, "");
        }
        QVERIFY2(QFileInfo(file).size() <= kMiB, qPrintable(QString::number(QFileInfo(file).size())));
        const Run run = openRun(file.toStdString());
        const Series& rss = run.seriesOf(Metric::Rss, ProcessId(1));
        QCOMPARE(rss.peak(), highest);
        QCOMPARE(rss.valueAt(lowest.time), lowest.value);
        QVERIFY(!rss.valueAt(777s) && rss.valueAt(778s));
        QCOMPARE(rss.points().size() - rss.countUntil((kReadings - 1001) * 1s), 1000);
        QCOMPARE(run.textsOf(event::kMark).size(), 1);
        QVERIFY(!run.textsOf(event::kThinned).empty());
    }

    void forksOfAMapAgreeWithPlainCopies() {
        std::mt19937 random(2);
        std::vector<std::pair<ForkableMap<int>, std::map<std::uint64_t, int>>> family(1);
        for (int step = 0; step < 200'000; ++step) {
            const std::size_t member = random() % 3 == 0 ? random() % family.size() : 0;
            auto& [tried, plain] = family[member];
            const std::uint64_t key = 1 + random() % 3000;
            const auto before = plain.contains(key) ? std::optional(plain[key]) : std::nullopt;
            if (const auto choice = random() % 200; choice == 0 && family.size() < 4) {
                tried.prepareToFork();
                family.push_back(family[member]);
            } else if (choice < 4 && member > 0) {
                family.erase(family.begin() + std::ptrdiff_t(member));
            } else if (choice < 120) {
                const auto [value, isNew] = tried.emplace(key);
                QCOMPARE(isNew ? std::nullopt : std::optional(value), before);
                value = plain[key] = step;
            } else {
                int value = 0;
                QCOMPARE(tried.take(key, value) ? std::optional(value) : std::nullopt, before);
                plain.erase(key);
            }
        }
    }

    void whatTheAgentHasForgottenIsForgotten() {
        SentTable<int> table;
        table.add(1000, 5, 7);
        for (std::uint64_t key = 1; key <= 400; ++key) {
            table.add(key, 0, int(key));
            table.add(500, 0, 9); // Sent again and again, since the others push it out.
        }
        QVERIFY(table.find(1000, 5) && table.find(500, 0) && table.find(400, 0) && !table.find(100, 0));
        QCOMPARE(*table.find(200, 0), 200); // A thread that was held up may still refer to it.
    }
};

TIDEMARK_SUITE(LongRunsTest);

} // namespace tidemark::test

#include "long_runs_test.moc"
