#include "model/runtimes/go/names.h"
#include "model/runtimes/go/profile_rates.h"
#include "tests/support/go_image.h"
#include "tests/support/readings.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class GoHeapTest : public QObject {
    Q_OBJECT

    static constexpr auto kOrders = std::int64_t(GoImage::kOrders);
    static constexpr auto kWaiting = std::int64_t(GoImage::kWaiting);
    static constexpr const char* kWaiters = "goroutine waiting to receive at main.wait shop.go:13";

    static std::pair<std::int64_t, std::int64_t> fillOf(const HeapReading& reading, const std::string& owner) {
        for (const Fill& fill : reading.census.fills)
            if (reading.names[fill.owner].name == owner)
                return {fill.length, fill.capacity};
        return {-1, -1};
    }

private Q_SLOTS:
    void eachGlobalOwnsWhatOnlyItLeadsTo() {
        const HeapReading reading = GoImage().census().value();
        for (const char* global : {"main.history", "main.queue", "main.index"})
            QCOMPARE(heldBy(reading, global, "main.Order"), (Count{kOrders * Bytes(GoImage::kOrderSize), kOrders}));
        QCOMPARE(heldBy(reading, "main.index", "storage of map[int]*main.Order").objects, 2);
    }

    void aWeakPointerKeepsNothing() {
        QCOMPARE(heldBy(GoImage().census().value(), "", "main.Order").objects, 3 * kOrders);
    }

    void onlyAChannelsCapacityIsABound() {
        const HeapReading reading = GoImage().census().value();
        QCOMPARE(fillOf(reading, "main.queue"), std::pair(kOrders, std::int64_t(GoImage::kChannelCapacity)));
        QCOMPARE(fillOf(reading, "main.history"), std::pair(kOrders, std::int64_t(0)));
        QCOMPARE(fillOf(reading, "main.index"), std::pair(kOrders, std::int64_t(0)));
    }

    void goroutinesOwnTheirStacksAndTheirLiveLocals() {
        const HeapReading reading = GoImage().census().value();
        QCOMPARE(heldBy(reading, kWaiters, "goroutine started at main.keep shop.go:14"),
                 (Count{kWaiting * 2048, kWaiting}));
        QCOMPARE(heldBy(reading, "", "blocks of 1 to 2 KiB").objects, kWaiting);
        QCOMPARE(heldBy(reading, kWaiters, "blocks of 1 to 2 KiB").objects, kWaiting);
        QCOMPARE(fillOf(reading, kWaiters).first, kWaiting);
        QCOMPARE(fillOf(reading, "main.wait()").first, kWaiting);
    }

    void aLineHasOnlyTheReachableObjectsThatItMade_data() {
        QTest::addColumn<int>("release");
        QTest::newRow("1.26") << int(GoImage::Release::Go126);
        QTest::newRow("1.27") << int(GoImage::Release::Go127);
    }
    void aLineHasOnlyTheReachableObjectsThatItMade() {
        QFETCH(int, release);
        const HeapReading reading = GoImage(GoImage::Release(release)).census().value();
        std::vector<Holding> sampled;
        std::ranges::copy_if(reading.census.holdings, std::back_inserter(sampled), [&](const Holding& holding) {
            return holding.key.stack != StackId{} && reading.names[holding.key.type].name == "main.Order";
        });
        QCOMPARE(sampled.size(), 1);
        QCOMPARE(reading.names[sampled[0].key.owner].name, "main.history");
        const LiveStack& stack = reading.stacks->at(std::size_t(sampled[0].key.stack) - 1);
        QCOMPARE(stack.amount.bytes, kOrders * Bytes(GoImage::kOrderSize));
        QCOMPARE(stack.frames.at(0).function, "main.keep");
        QCOMPARE(stack.frames.at(0).line, 14);
    }

    void anUnknownLayoutIsNotRead() {
        QVERIFY_THROWS_EXCEPTION(Unsupported, GoImage(GoImage::Release::Unknown).census());
    }

    void aDamagedHeapNeverHoldsMoreThanItsPages() {
        GoImage image;
        std::mt19937 random(1);
        int read = 0;
        for (int round = 0; round < 600; ++round) {
            damageAtRandom(image, 1 << round % 8, random);
            try {
                const auto reading = image.census();
                read += reading.has_value();
                QVERIFY(!reading || heldBy(*reading, "", "").bytes <= GoImage::kHeapSize);
            } catch (const Unsupported&) {
                continue;
            }
        }
        QVERIFY(read > 150);
    }

    void namesAreAsTheSourceHasThem() {
        QCOMPARE(go::withoutPaths("github.com/a/b/tsdb.(*Head).gc.func1"), "tsdb.(*Head).gc.func1");
        QCOMPARE(go::withoutPaths("map[string]*example.com/redis/v9.Client"), "map[string]*redis.Client");
        QCOMPARE(go::withoutPaths("lru.Cache[go.shape.int,gopkg.in/yaml%2ev3.Node]"), "lru.Cache[...,yaml.Node]");
        QCOMPARE(go::withoutPaths("lru.(*Cache[go.shape.map[int]func(int, int),go.shape.*uint8]).Get"),
                 "lru.(*Cache[...,...]).Get");
        QCOMPARE(go::packageOf("example.com/a.Map[example.com/b.Key].Get"), "example.com/a");
        QVERIFY(go::isStandard("net/http") && !go::isStandard("shop/internal/net") && !go::isStandard("main"));
    }

    void samplesKeepTheRateThatTheyWereTakenAt() {
        go::ProfileRates rates;
        const auto read = [&](std::int64_t rate, double taken, double live) {
            rates.begin(rate);
            return rates.blocksOf(1, 8, taken, live) * 8; // So small a block stands for as many bytes as the rate.
        };
        VERIFY_NEAR(read(64 * kKiB, 100, 100), 100 * 64 * kKiB, kKiB);
        VERIFY_NEAR(read(4 * kMiB, 110, 110), 110 * 64 * kKiB, kKiB);
        VERIFY_NEAR(read(4 * kMiB, 112, 112), 110 * 64 * kKiB + 8 * kMiB, kKiB);
        VERIFY_NEAR(read(4 * kMiB, 120, 110), 110 * 64 * kKiB, kKiB);
        QVERIFY(rates.changed());
    }
};

TIDEMARK_SUITE(GoHeapTest);

} // namespace tidemark::test

#include "go_heap_test.moc"
