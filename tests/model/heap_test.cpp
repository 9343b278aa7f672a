#include "app/agent/byte_sampler.h"
#include "app/agent/ring_writer.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/holders/sites.h"
#include "model/record/heap/agent_checks.h"
#include "model/record/heap/heap_probe.h"
#include "model/runtimes/native/frames.h"
#include "tests/support/testing.h"

#include <fcntl.h>
#include <numeric>
#include <random>
#include <sys/mman.h>

namespace tidemark::test {

class HeapTest : public QObject {
    Q_OBJECT

    using Word = protocol::Word;
    using Record = protocol::Record;

    /// A ring that holds these words, as if an agent had written them.
    static std::unique_ptr<RingReader> ringOf(const std::vector<Word>& words) {
        const Descriptor file(memfd_create("ring", MFD_ALLOW_SEALING));
        protocol::RingHeader header{
            .magic = protocol::kMagic, .pid = std::uint32_t(getpid()), .head = words.size(), .forks = 1};
        std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
        bytes.append(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word));
        bytes.resize(sizeof header + 8192);
        file.write(bytes);
        fcntl(file.number(), F_ADD_SEALS, F_SEAL_SHRINK);
        return RingReader::open(file);
    }

    static ForkFamily familyOf(const std::vector<Word>& words, StackPool& pool) {
        return {{.pid = getpid(), .ring = ringOf(words)}, pool, {}};
    }

private Q_SLOTS:
    void thePeakOfALevelHeapIsNotItsLuckiestEstimate() {
        constexpr Bytes kInterval = 128 * kKiB;
        constexpr Bytes kLevel = 8 * kMiB;
        constexpr int kRuns = 200;
        const Amount sample = amountOf(1000, kInterval);
        int within = 0;
        double sum = 0;
        for (int seed = 0; seed < kRuns; ++seed) {
            // A tenth of the blocks is replaced between two readings.
            std::mt19937 random(seed);
            std::poisson_distribution<int> tenth(double(kLevel) / double(sample.bytes) / 10);
            std::array<int, 10> samples{};
            std::ranges::generate(samples, [&] { return tenth(random); });
            Run run{{.interval = 100ms, .duration = 60s, .stackInterval = kInterval}};
            Process& process = run.addProcess();
            process.life = {0s, 60s};
            Series& heap = run.series[SeriesKey::of(Metric::Heap, process.id)];
            for (int reading = 0; reading <= 600; ++reading) {
                samples[reading % 10] = tenth(random);
                heap.append({reading * 100ms, std::accumulate(samples.begin(), samples.end(), 0) * sample.bytes});
            }
            const Bytes bytes = heap.valueAt(heapPeakOf(run, process.id).value()).value();
            const std::int64_t count = bytes / sample.bytes;
            within += std::abs(bytes - kLevel) <=
                      errorOf(Amount{bytes, count * sample.blocks, count * sample.variance}, kInterval);
            sum += double(bytes);
        }
        VERIFY_NEAR(sum / kRuns / kLevel, 1, 0.04);
        QVERIFY2(within >= kRuns * 95 / 100, qPrintable(QString::number(within)));
    }

    void estimatesAreUnbiasedAndWithinTheirErrorOverManySeeds() {
        constexpr std::uint64_t kInterval = 128 * kKiB;
        for (const auto& [size, count] : {std::pair(48, 40'000), {3000, 200}, {100'000, 30}, {600'000, 10}}) {
            int within = 0;
            double sum = 0;
            for (std::uint64_t seed = 0; seed < 1000; ++seed) {
                agent::ByteSampler sampler{.random = seed * 7919};
                sampler.draw(kInterval, 8 * kInterval);
                Amount estimate;
                for (int i = 0; i < count; ++i) // The interval is widened half way, as it is under pressure.
                    if (const auto decision =
                            sampler.decide(size, kInterval << (seed % 4 == 0 && i > count / 2), 8 * kInterval);
                        decision.sampled)
                        estimate += amountOf(size, decision.interval);
                within += std::abs(estimate.bytes - Bytes(size) * count) <= errorOf(estimate, kInterval);
                sum += double(estimate.bytes);
            }
            VERIFY_NEAR(sum / 1000 / size / count, 1, 0.04);
            QVERIFY2(within >= 940, qPrintable(QString("%1 bytes: %2").arg(size).arg(within)));
        }
    }

    void snapshotsAddUpToAPlainListOfBlocks() {
        std::mt19937 random(5);
        HeapLedger ledger;
        std::map<std::uint64_t, std::pair<std::uint32_t, Bytes>> blocks;
        std::map<StackId, Bytes> replayed;
        Bytes total = 0;
        Bytes peak = 0;
        Bytes storedPeak = 0;
        for (int step = 1; step <= 30'000; ++step) {
            const std::uint64_t address = 16 * (1 + random() % 400);
            if (const auto old = blocks.extract(address)) {
                ledger.free(address);
                total -= old.mapped().second;
            } else {
                const auto [stack, size] = blocks[address] = {random() % 9, random() % 5000};
                ledger.allocate(address, size, 0, {stack, 0});
                peak = std::max(peak, total += size);
            }
            if (step % 100 != 0)
                continue;
            for (const HeapLedger::Snapshot& snapshot : ledger.takeSnapshots(Time(step * 10))) {
                if (snapshot.whole)
                    replayed.clear();
                for (const Batch& batch : snapshot.whole.value_or(snapshot.changes.batches))
                    replayed[batch.stack] += batch.amount.bytes;
                storedPeak =
                    std::max(storedPeak, std::accumulate(replayed.begin(), replayed.end(), Bytes(0),
                                                         [](Bytes sum, auto& entry) { return sum + entry.second; }));
            }
            std::map<StackId, Bytes> expected;
            for (const auto& [where, block] : blocks)
                expected[StackId(block.first)] += block.second;
            QVERIFY(replayed == expected);
        }
        QCOMPARE(storedPeak, peak);
    }

    void anAddressReusedDuringAReallocBelongsToItsNewOwner() {
        HeapLedger ledger;
        ledger.allocate(0x1000, 100, 0, {});
        ledger.hold(1, 0x1000, 0);
        ledger.allocate(0x1000, 7, 0, {}); // By another thread.
        QCOMPARE(ledger.heapBytes(), 107);
        ledger.release(1);
        QCOMPARE(ledger.heapBytes(), 7);
    }

    void aRecordLeftUnfinishedByADeadWriterHidesNoOther() {
        StackPool pool;
        ForkFamily family = familyOf({protocol::firstWord(Record::Pending, 3, {1}), 9, 9, 0, 0,
                                      protocol::firstWord(Record::Allocate, 6, {2}), 0x1000, 64, 0, 1, 0x5000},
                                     pool);
        ForkFamily::Member& member = family.members().at(0);
        family.drain({});
        QCOMPARE(member.stream.ledger().heapBytes(), 0);
        family.markEnded(member, {});
        family.drain({});
        QCOMPARE(member.stream.ledger().heapBytes(), 64);
    }

    void aChildThatDiesInMidRecordDoesNotBlockItsParent() {
        constexpr std::uint32_t kNoSuchPid = 5'000'000;
        StackPool pool;
        ForkFamily family = familyOf({protocol::firstWord(Record::Fork, 2, {1}), 1,
                                      protocol::firstWord(Record::Born, 1, {kNoSuchPid, 1}),
                                      protocol::firstWord(Record::Pending, 2, {kNoSuchPid, 1}), 9, 0, 0,
                                      protocol::firstWord(Record::Allocate, 6, {1}), 0x1000, 64, 0, 1, 0x5000},
                                     pool);
        family.drain({});
        QCOMPARE(family.members().at(0).stream.ledger().heapBytes(), 0);
        for (Time now{}; now < 1s; now += 20ms)
            family.drain(now);
        QCOMPARE(family.members().at(0).stream.ledger().heapBytes(), 64);
        QVERIFY(family.hasReadAllOf(family.members().at(1)) && !family.members().at(0).lastWord);
    }

    void threadsThatFillTheRingLoseAndTearNothing() {
        using protocol::Word;
        constexpr Word kEach = 150'000;
        RingListener listener(1024, 0, protocol::kAnyFilters);
        agent::Settings settings;
        agent::RingWriter writer{};
        QVERIFY(settings.parse(listener.settings().c_str()) && writer.open(settings, {.magic = protocol::kMagic}));
        writer.allowSleeping();
        const auto reader = std::move(listener.accept().at(0).ring);
        QVERIFY(reader && 3 * kEach > 2 * reader->capacity());
        std::array<Word, 3> received{};
        std::vector<std::jthread> threads(received.size());
        for (Word id = 0; id < threads.size(); ++id)
            threads[id] = std::jthread([&writer, id] {
                for (Word number = 0; number < kEach; ++number)
                    writer.write(protocol::Record::Free, 1, std::array{id, number}, agent::RingWriter::Need::Vital);
            });
        while (std::ranges::min(received) < kEach && !reader->corrupt() && !reader->header().gaveUp)
            reader->drain([](Word) { return false; },
                          [&](Word, std::span<const Word> words) {
                              return words.size() == 2 && words[0] < received.size() &&
                                     words[1] == received[words[0]]++;
                          });
        QVERIFY(!reader->corrupt());
        QCOMPARE(std::ranges::min(received), kEach);
    }

    void aScribbledRingIsGivenUp() {
        std::mt19937_64 random(1);
        int refused = 0;
        for (int attempt = 0; attempt < 300; ++attempt) {
            std::vector<Word> words;
            while (words.size() < 200)
                words.push_back(random() % 4 ? random() >> random() % 64
                                             : protocol::firstWord(Record(random() % 16), random() % 9, {1}));
            words[0] = protocol::firstWord(Record(random() % 16), random() % 9, {1});
            StackPool pool;
            ForkFamily family = familyOf(words, pool);
            family.markEnded(family.members().at(0), {});
            for (Time now{}; now < 5s; now += 100ms)
                family.drain(now);
            refused += family.ring().corrupt();
        }
        QCOMPARE(refused, 300);
    }

    void namesAreDemangledAndShortened() {
        QCOMPARE(demangled("_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE"), "alloc::raw_vec::finish_grow");
        QCOMPARE(demangled("_RNvCs1234_7mycrate4leak"), "mycrate::leak");
        QCOMPARE(demangled("_ZN5Cache3addEi.cold"), "Cache::add(int)");
        QCOMPARE(native::shortFunctionName("void std::vector<int, std::allocator<int> >::_M_insert<int&>(int&) const"),
                 "std::vector::_M_insert");
        QCOMPARE(native::shortFunctionName("(anonymous namespace)::run(int) const::{lambda()#1}::operator()() const"),
                 "run::{lambda#1}::operator()");
        QCOMPARE(native::shortFunctionName("operator new[](unsigned long)"), "operator new[]");
    }

    void yamaIsExplained() {
        const QString root = scratch("proc");
        QDir().mkpath(root + "/sys/kernel/yama");
        QDir().mkpath(root + "/9");
        QFile::copy(writeFile("scope", "1\n"), root + "/sys/kernel/yama/ptrace_scope");
        QFile::copy(writeFile("status", "Tgid:\t9\n"), root + "/9/status");
        VERIFY_CONTAINS(attachObstacle(Proc(root.toStdString()), 9).value_or(Obstacle{}).text().c_str(),
                        "ptrace_scope is 1). Run tidemark with sudo");
    }
};

TIDEMARK_SUITE(HeapTest);

} // namespace tidemark::test

#include "heap_test.moc"
