#include "model/core/runtime_heap.h"
#include "model/runtimes/graph/joined_readings.h"
#include "model/runtimes/node/scopes.h"
#include "tests/support/readings.h"
#include "tests/support/testing.h"
#include "tests/support/v8_image.h"

namespace tidemark::test {

class V8HeapTest : public QObject {
    Q_OBJECT

    static std::optional<HeapReading> censusOf(Runtime& runtime) {
        CensusBudget budget;
        return runtime.census(Looking::ReadOnly, budget);
    }
    static HeapReading censusOf(const V8Image& image) { return image.census().value(); }

    static QString refusalOf(const node::Constants& constants) try {
        censusOf(*V8Image().open(constants));
        return {};
    } catch (const Unsupported& refusal) {
        return refusal.what();
    }

private Q_SLOTS:
    void whatAVariableReachesIsCountedWithEachKindOfPageHeader() {
        using enum V8Image::Headers;
        for (const auto headers : {SizeFirst, FlagsFirst, Apart}) {
            const HeapReading reading = censusOf(V8Image(headers));
            QCOMPARE(heldBy(reading, "shop.orders", "Order"),
                     (Count{V8Image::kOrders * V8Image::kOrderSize, V8Image::kOrders}));
            QCOMPARE(heldBy(reading, "", "Order").objects, V8Image::kOrders);
            QCOMPARE(reading.census.fills.at(0).length, V8Image::kOrders);
            QCOMPARE(reading.figures.sizes.at(runtime_heap::kLimit), V8Image::kLimit);
        }
    }

    void aBufferIsChargedToItsHolderAndNotToTheHeapsLimit() {
        const HeapReading reading = censusOf(V8Image());
        const std::map<std::string, Bytes>& sizes = reading.figures.sizes;
        QCOMPARE(heldBy(reading, "shop.upload", "contents of buffers").bytes, V8Image::kUpload);
        QCOMPARE(sizes.at(runtime_heap::kBuffers), V8Image::kUpload);
        QCOMPARE(sizes.at(runtime_heap::kReachable) - sizes.at(runtime_heap::kLive), V8Image::kUpload);
    }

    void weakReferencesHoldNothingAndAKeyHoldsItsValue() {
        const HeapReading reading = censusOf(V8Image());
        QCOMPARE(heldBy(reading, "", "Ghost").objects, 0);
        QCOMPARE(heldBy(reading, "", "WeakRef").objects, 1);
        QCOMPARE(heldBy(reading, "shop.orders", "Note").objects, 1);
    }

    void anObjectThatAScavengeIsMovingIsFollowed() {
        V8Image image;
        image.forwardTheYoungOrder();
        QCOMPARE(heldBy(censusOf(image), "shop.orders", "Order").objects, V8Image::kOrders);
    }

    void aTornHeapGivesNoFigureAndSaysSoIfThatLasts() {
        V8Image image;
        const auto runtime = image.open();
        image.loseOrders(V8Image::kOrders / 10);
        QVERIFY(!censusOf(*runtime));
        QVERIFY(!censusOf(*runtime));
        QVERIFY_THROWS_EXCEPTION(Error, censusOf(*runtime));
        image.restore();
        QCOMPARE(heldBy(censusOf(*runtime).value(), "", "Order").objects, V8Image::kOrders);
    }

    void aPageInSwapIsNotReadAndGivesNoFigure() {
        V8Image image;
        const Address swapped = V8Image::oldPage() + 2 * kTargetPage;
        image.pagesNotOwn[swapped] = PageState::Swapped;
        QVERIFY_THROWS_EXCEPTION(Error, censusOf(image));
        QVERIFY(std::ranges::none_of(image.rangesRead, [&](const Mapping& read) { return read.contains(swapped); }));
    }

    void anotherLayoutIsRefusedByName() {
        const auto with = [](const std::string& name, std::int32_t value) {
            node::Constants constants = V8Image::constants();
            constants.at(name) = value;
            return constants;
        };
        VERIFY_CONTAINS(refusalOf(with("TaggedSize", 4)), "Electron");
        VERIFY_CONTAINS(refusalOf(with("class_Map__prototype__Object", 32)), "class_Map__prototype__");
        VERIFY_CONTAINS(refusalOf({}), "does not export");
    }

    void aDamagedHeapGivesAPossibleFigureOrNone() {
        constexpr Bytes kAllPages = 4 * 256 * kKiB;
        V8Image image(V8Image::Headers::Apart);
        std::mt19937 random(31);
        int read = 0;
        for (int round = 0; round < 200; ++round) {
            damageAtRandom(image, 1 + std::size_t(round % 8), random);
            try {
                if (const auto reading = image.census()) {
                    ++read;
                    QVERIFY(heldBy(*reading, "", "Order").bytes <= kAllPages);
                }
            } catch (const NoRoom&) {
                QFAIL("a damaged heap of a megabyte took all the room");
            }
        }
        QVERIFY(read > 100);
    }

    void theHeapsOfWorkersAddUpByName() {
        HeapReading whole;
        for (int worker = 0; worker < 2; ++worker) {
            HeapReading part = censusOf(V8Image());
            part.stacks = {LiveStack{}};
            part.census.holdings.front().key.stack = idOfLiveStack(0);
            addReading(whole, std::move(part));
        }
        QCOMPARE(heldBy(whole, "shop.orders", "Order").objects, 2 * V8Image::kOrders);
        QCOMPARE(whole.census.fills.at(0).length, 2 * V8Image::kOrders);
        QCOMPARE(whole.figures.sizes.at(runtime_heap::kBuffers), 2 * V8Image::kUpload);
        const auto hasSecondStack = [](const Holding& holding) { return holding.key.stack == idOfLiveStack(1); };
        QCOMPARE(std::ranges::count_if(whole.census.holdings, hasSecondStack), 1);
    }

    void aFileBelongsToItsInnermostPackage() {
        QCOMPARE(node::packageOf("/srv/node_modules/a/node_modules/@grpc/grpc-js/build/call.js"), "@grpc/grpc-js");
        QCOMPARE(node::packageOf("/usr/share/nodejs/express/lib/router.js"), "express");
        QCOMPARE(node::packageOf("/srv/app.js"), "");
    }
};

TIDEMARK_SUITE(V8HeapTest);

} // namespace tidemark::test

#include "v8_heap_test.moc"
