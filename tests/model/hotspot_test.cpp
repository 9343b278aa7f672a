// The reader of HotSpot's heap and its counters, on a made-up JVM and on plain values.
#include "model/core/runtime_heap.h"
#include "model/runtimes/jvm/counters.h"
#include "model/runtimes/jvm/java_roots.h"
#include "tests/support/hotspot_image.h"
#include "tests/support/readings.h"
#include "tests/support/testing.h"

#include <variant>

namespace tidemark::test {

class HotSpotTest : public QObject {
    Q_OBJECT

    static constexpr std::int64_t kOrders = HotSpotImage::kOrders;
    static constexpr std::int64_t kOthers = HotSpotImage::kOthers;

    /// An hsperfdata file with these counters, each a number or a text.
    static jvm::Counters countersWith(const std::map<std::string, std::variant<std::int64_t, std::string>>& values) {
        const auto bytesOf = [](const auto& value) {
            return std::string(reinterpret_cast<const char*>(&value), sizeof value);
        };
        std::string file = "\xCA\xFE\xC0\xC0" + std::string(20, 0) + bytesOf(28);
        for (const auto& [name, value] : values) {
            const std::string data = value.index() == 0 ? bytesOf(std::get<0>(value)) : std::get<1>(value) + '\0';
            const int dataAt = 21 + int(name.size());
            file += bytesOf(std::array{dataAt + int(data.size()), 20, 0, 0, dataAt});
            file += name + '\0';
            file += data;
        }
        return jvm::Counters(file);
    }

    static Bytes sizeOfList(std::int64_t orders) {
        return 24 + 16 + 4 * orders + orders * (24 + HotSpotImage::kPayload);
    }

private Q_SLOTS:
    void eachListBelongsToItsHolder() {
        const HeapReading reading = HotSpotImage().census().value();
        QCOMPARE(heldBy(reading, "Shop.ORDERS"), (Count{sizeOfList(kOrders), 2 + 2 * kOrders}));
        QCOMPARE(heldBy(reading, "Shop.CONTEXT").bytes, 16 + sizeOfList(kOthers));
        QCOMPARE(heldBy(reading, "ArrayList in work threads").bytes, sizeOfList(kOthers));
        QCOMPARE(heldBy(reading, "stacks of work threads").bytes, 4096);
    }

    void aListHasALengthAndNoBound() {
        HeapReading reading = HotSpotImage().census().value();
        const std::vector<Fill>& fills = reading.census.fills;
        QCOMPARE(std::ranges::count(fills, Fill{reading.names.idOf(Owner{"Shop.ORDERS"}), kOrders}), 1);
        QCOMPARE(std::ranges::count(fills, Fill{reading.names.idOf(Owner{"Shop.CONTEXT"}), kOthers}), 1);
    }

    void whatIsWeaklyHeldIsGarbageAndWhatIsSoftlyHeldIsNotLive() {
        const HeapReading reading = HotSpotImage().census().value();
        QCOMPARE(heldBy(reading, {}, "shop.Order").objects, kOrders + 3 * kOthers);
        QCOMPARE(heldBy(reading, jvm::kSoftlyHeld.name).bytes, sizeOfList(kOthers));
        VERIFY_NEAR(reading.figures.sizes.at(runtime_heap::kReachable), sizeOfList(kOrders) + 2 * sizeOfList(kOthers),
                    1000);
    }

    void aCollectionAtAnyMomentChangesNoCount() {
        HotSpotImage image;
        int reads = 0;
        image.onRead = [&] { ++reads; };
        const HeapReading calm = image.census().value();
        for (int moment = 0, all = reads; moment < all; ++moment) {
            reads = 0;
            image.onRead = [&] {
                if (reads++ == moment)
                    image.collect();
            };
            const HeapReading reading = image.census().value();
            for (const char* owner : {"", "Shop.ORDERS", "Shop.CONTEXT", "ArrayList in work threads"})
                QCOMPARE(heldBy(reading, owner), heldBy(calm, owner));
        }
    }

    void aCollectorThatNeverRestsLeavesOnlyTypes() {
        HotSpotImage image;
        std::optional<jvm::VmStructs> vm;
        jvm::HeapReader reader = image.reader(vm);
        image.onRead = [&] { image.collect(); };
        std::optional<HeapReading> reading;
        for (int census = 0; census < 10 && !reading; ++census)
            reading = reader.census({}, CensusBudget());
        QVERIFY(reading && reading->census.hasTypes && !reading->census.hasOwners);
        QVERIFY(heldBy(*reading, {}, "shop.Order").objects >= kOrders / 2 + 5 * kOthers);
        QVERIFY(!reading->figures.sizes.contains(runtime_heap::kReachable));
        VERIFY_CONTAINS(reading->notSeen.at(0).c_str(), "no owners");
    }

    void aSampleJoinsOnlyAnObjectOfItsAddressAndType() {
        const HotSpotImage image;
        const auto joins = [&](Address address, const char* type) {
            const HeapReading reading = image.census({{{address, type, sampleOfLiveStack(0, {kMiB, 1})}}}).value();
            return std::ranges::any_of(reading.census.holdings, [&](const Holding& holding) {
                return holding.key.stack == idOfLiveStack(0) && reading.names[holding.key.owner].name == "Shop.ORDERS";
            });
        };
        QVERIFY(joins(image.anOldOrder(), "shop.Order"));
        QVERIFY(!joins(image.anOldOrder(), "byte[]"));
        QVERIFY(!joins(image.anOldOrder() + 8, "shop.Order"));
    }

    void anUnknownVersionOrLayoutGivesNoFigures() {
        HotSpotImage image;
        image.set32(image.layoutOf("java/lang/String"), 8);
        VERIFY_CONTAINS(errorOf([&] { image.census(); }), "not laid out");
        image.version = jvm::kNewestJava + 1;
        image.restore();
        QVERIFY_THROWS_EXCEPTION(Unsupported, image.census());
    }

    void manyReferencesToNoObjectDiscardAReading() {
        HotSpotImage image;
        image.set32(image.layoutOf("shop/Order"), 0);
        QVERIFY(!image.census());
    }

    void aCollectionDoesNotHideTheOldOnesAmongThose() {
        HotSpotImage image;
        int reads = 0;
        image.onRead = [&] { ++reads; };
        image.census();
        for (int moment = 0, all = reads; moment < all; ++moment) {
            reads = 0;
            image.set32(image.layoutOf("[B"), 0);
            image.onRead = [&] {
                if (reads++ == moment)
                    image.collect();
                image.set32(image.layoutOf("[B"), 0);
            };
            QVERIFY(!image.census());
        }
    }

    void pagesOfTheArchiveThatTheKernelHasDroppedStillCount() {
        HotSpotImage image("/jdk/lib/server/classes.jsa");
        image.pagesNotOwn[image.anOldOrder() / kTargetPage * kTargetPage] = PageState::Absent;
        QCOMPARE(heldBy(image.census().value(), "Shop.ORDERS").bytes, sizeOfList(kOrders));
    }

    void aDamagedJvmHarmsNoReader() {
        HotSpotImage image;
        std::mt19937 random(1);
        int readings = 0;
        for (int round = 0; round < 1000; ++round) {
            damageAtRandom(image, 1 + std::size_t(round) % 6, random);
            try {
                readings += image.census().has_value();
            } catch (const Error& error) {
                QVERIFY2(!QString(error.what()).contains("stopped"), "it ran into its deadline");
            } catch (const Unsupported&) {
                continue;
            }
        }
        QVERIFY(readings > 100);
    }

    void namesAreThoseOfTheSourceAndTheSameInEveryRun() {
        QCOMPARE(jvm::typeName("[[B"), "byte[][]");
        QCOMPARE(jvm::typeName("[Ljava/util/Map$Entry;"), "java.util.Map$Entry[]");
        QCOMPARE(jvm::typeName("a/Shop$$Lambda$14+0x0000000800c03000"), "a.Shop$$Lambda");
        QCOMPARE(jvm::familyOfThread("pool-31-thread-2"), "pool-N-thread");
        QCOMPARE(jvm::familyOfThread("http-nio-8080-exec-10"), "http-nio-8080-exec");
        QCOMPARE(jvm::familyOfThread("H2 server 9092 thread-3"), "H2 server N thread");
        QCOMPARE(jvm::familyOfThread("17"), "unnamed");
    }

    void rangesLoseTheirGapsAndJoinWhereTheyTouch() {
        using Ranges = std::vector<jvm::AddressRanges::Range>;
        const jvm::AddressRanges ranges(Ranges{{8, 80}, {80, 160}, {400, 480}}, {{440, 480}, {16, 24}, {200, 300}});
        QCOMPARE(ranges.all(), (Ranges{{8, 16}, {24, 160}, {400, 440}}));
        QVERIFY(ranges.contains(24, 136) && !ranges.contains(24, 144) && !ranges.contains(16));
    }

    void edenIsTrustedOnlyWhereItIsCountedBetweenCollections() {
        QVERIFY(countersWith({{"sun.gc.policy.name", "Copy:MSC"}, {"sun.os.hrt.ticks", 5}}).countsEden());
        QVERIFY(!countersWith({{"sun.gc.policy.name", "Copy:MSC"}}).countsEden());
        QVERIFY(countersWith({{"sun.gc.policy.name", "GarbageFirst"}}).countsEden());
        QVERIFY(countersWith({{"sun.gc.collector.0.name", "Shenandoah partial"}}).countsGarbageAsSurvivors());
    }

    void aFullOldGenerationLeavesOnlyEden() {
        const auto roomWith = [](std::int64_t inOld) {
            return countersWith({{"sun.gc.policy.name", "ParScav:MSC"},
                                 {"sun.gc.generation.0.space.0.capacity", 200},
                                 {"sun.gc.generation.1.maxCapacity", 1000},
                                 {"sun.gc.generation.1.space.0.used", inOld}})
                .roomOnceOldIsFull();
        };
        QCOMPARE(roomWith(999), 1200);
        QVERIFY(!roomWith(900));
    }
};

TIDEMARK_SUITE(HotSpotTest);

} // namespace tidemark::test

#include "hotspot_test.moc"
