#include "model/runtimes/native/jemalloc_heap.h"
#include "model/runtimes/native/links.h"
#include "model/runtimes/native/lost_blocks.h"
#include "model/runtimes/native/native.h"
#include "model/runtimes/native/odd_pointers.h"
#include "tests/support/heap_image.h"
#include "tests/support/testing.h"

#include <numeric>
#include <random>

namespace tidemark::test {

class NativeHeapTest : public QObject {
    Q_OBJECT

    static std::optional<HeapReading> censusOf(Runtime& runtime) {
        CensusBudget budget;
        return runtime.census(Looking::ReadOnly, budget);
    }
    static std::int64_t blocksOf(const HeapReading& reading, const std::string& owner) {
        std::int64_t blocks = 0;
        for (const auto& [key, count] : reading.census.holdings)
            blocks += reading.names[key.owner].name == owner ? count.objects : 0;
        return blocks;
    }

    static Edges edgesOf(const HeapImage& image, const native::GlibcHeap& heap,
                         const native::RootSources& sources = {}) {
        CensusBudget budget;
        TargetMemory memory(image, budget);
        return native::readBlockGraph(memory, image.asTarget(), heap, {}, sources, 1 << 20).value().edges;
    }
    static std::vector<Node> nodesOfOneSize(const native::GlibcHeap& heap) {
        std::vector<Node> nodes;
        for (Node node = 1; node <= heap.blocks.size(); ++node)
            if (heap.blocks[node - 1].size == 128)
                nodes.push_back(node);
        return nodes;
    }

private Q_SLOTS:
    void blocksInBinsAndCachesAreFree() {
        const native::GlibcHeap heap = HeapImage().walk();
        QCOMPARE(heap.blocks.size(), HeapImage::kBlocksInUse);
        QCOMPARE(heap.torn, 0);
        QCOMPARE(heap.used + heap.free + heap.tops, HeapImage::kBytesInChunks);
    }

    void glibc243HasTheSameBlocks() {
        HeapImage image;
        image.layOutAsGlibc243();
        const native::GlibcHeap heap = image.walk();
        QCOMPARE(heap.blocks.size(), HeapImage::kBlocksInUse);
        QCOMPARE(heap.torn, 0);
        QCOMPARE(heap.arenas.at("mapped blocks"), 32 * kKiB);
        QCOMPARE(heap.used + heap.free + heap.tops, HeapImage::kBytesInChunks + HeapImage::kFastBins);
    }

    void jemallocsLargeBlocksHaveTheSizeOfTheirExtents_data() {
        QTest::addColumn<bool>("inClasses");
        QTest::addColumn<bool>("padded");
        QTest::newRow("5.3.0") << true << true;
        QTest::newRow("5.3.1") << false << true;
        QTest::newRow("5.3.1 without spare pages") << false << false;
    }
    void jemallocsLargeBlocksHaveTheSizeOfTheirExtents() {
        QFETCH(bool, inClasses);
        QFETCH(bool, padded);
        constexpr Address kStart = 0x7f00'0000'0000;
        constexpr std::uint64_t kCommitted = 1 << 13;
        constexpr std::uint64_t kClassOf64KiB = 44; // Each of the next four is 16 KiB larger.
        MadeImage image;
        image.map(kStart, 4 * kMiB, "");
        std::map<std::uint64_t, std::int64_t> made;
        for (std::uint64_t i = 0; i < 16; ++i) {
            const std::uint64_t size = (inClasses ? 80 + 16 * (i / 4) : 68 + 4 * i) << 10;
            const Address record = kStart + 128 * i;
            image.at(record) = kCommitted | (kClassOf64KiB + 1 + i / 4) << 20;
            image.at(record + 8) = kStart + (i + 1) * (200 << 10) + (padded ? 64 * i : 0);
            image.at(record + 16) = size + (padded ? kTargetPage : 0);
            ++made[size];
        }
        CensusBudget budget;
        TargetMemory memory(image, budget);
        QVERIFY(native::jemallocBlocks(memory, image.mappings()) == made);
    }

    void aDamagedHeapGivesBlocksThatLieApartWithinIt() {
        HeapImage image;
        std::mt19937 random(1);
        for (int round = 0; round < 300; ++round) {
            std::string damage(12 << round % 10, 0);
            std::ranges::generate(damage, [&] { return char(random()); });
            image.restore();
            image.damage(damage);
            Address end = 0;
            for (const native::Block& block : image.walk().blocks) {
                QVERIFY(image.contains(block) && block.start >= end);
                end = block.end();
            }
        }
    }

    void aBlockIsLostOnlyOnceTwoCensusesHaveMissedIt() {
        constexpr Address kStack = 0x7ffc'0000'0000;
        HeapImage image;
        const std::vector<native::Block> blocks = image.walk().blocks;
        image.map(kStack, 4 * kTargetPage, "[stack]");
        image.blockedThreads = {{.id = 1, .isMain = true, .stackPointer = kStack + 2 * kTargetPage}};
        // The stack leads to two blocks. A third has its only pointer in a call that has returned.
        image.at(kStack + 3 * kTargetPage) = blocks.back().start;
        image.at(blocks.back().start + 64) = blocks[30].start;
        image.at(kStack + kTargetPage) = blocks[40].start;

        const auto runtime = native::open(image.asTarget());
        QCOMPARE(blocksOf(censusOf(*runtime).value(), "Lost"), 0);
        QCOMPARE(blocksOf(censusOf(*runtime).value(), "Lost"), HeapImage::kBlocksInUse - 2);
    }

    void blocksAreNotLostWhereMostOfThoseThatSeemedSoHaveGoneOrChanged() {
        constexpr Address kHeap = 1 << 20;
        ObjectGraph graph;
        for (Address block = 1; block <= 100; ++block) {
            graph.setSize(graph.add(kHeap + 64 * block, TypeId(1)), 64);
            graph.edges.ends.push_back(0);
        }
        MadeImage image;
        image.map(kHeap, 2 * kTargetPage, "[heap]");
        const auto lostAtLast = [&](const std::vector<Node>& firsts, bool inUse) {
            CensusBudget budget;
            native::LostBlocks::Keys before;
            std::int64_t count = 0;
            for (const Node first : firsts) {
                std::vector<Node> unreached(40);
                std::iota(unreached.begin(), unreached.end(), first);
                for (const Node node : unreached)
                    image.at(graph.address(node)) += inUse ? 1 : 0;
                TargetMemory memory(image, budget);
                native::LostBlocks lost(graph, {}, before, 8, memory);
                count = std::ranges::count(lost.ownersOfUnreached(unreached), &owners::kLost);
                before = lost.takeUnreached();
            }
            return count;
        };
        QCOMPARE(lostAtLast({1, 1, 1}, false), 40);
        QCOMPARE(lostAtLast({1, 1, 1}, true), 0);
        QCOMPARE(lostAtLast({1, 31, 61}, false), 0);
    }

    void aPointerIsOddIfItsTargetHasOneOfAFarCommonerKind() {
        // Nodes 1 to 100 are a list of sessions, which all point to their server, node 101. Node 102 holds that server
        // and the list's head. Node 103 is a closure with a stale pointer into the list.
        std::vector<std::vector<Node>> pointers(103);
        for (Node session = 1; session <= 100; ++session)
            pointers[session - 1] = session < 100 ? std::vector<Node>{101, session + 1} : std::vector<Node>{101};
        pointers[101] = {101, 1};
        pointers[102] = {50};
        const auto blockOf = [](Node node) {
            return native::Block{4096 * Address(node), node <= 100 ? 48U : 16U * (node - 96)};
        };
        native::OddPointers odd(pointers.size());
        Edges edges;
        for (Node source = 1; source <= pointers.size(); ++source) {
            for (Address field = blockOf(source).start; const Node target : pointers[source - 1]) {
                odd.note(blockOf(source), field, blockOf(target), target);
                edges.targets.push_back(target);
                field += 8;
            }
            edges.ends.push_back(edges.targets.size());
        }
        CensusBudget budget;
        const std::vector<bool> found = std::move(odd).among(edges, budget);
        QVERIFY(found.back());
        QCOMPARE(std::ranges::count(found, true), 1);
    }

    void aBlockThatWasDividedSinceTheWalkPointsNowhere() {
        HeapImage image;
        const native::GlibcHeap heap = image.walk();
        const Node node = nodesOfOneSize(heap).front();
        const Address start = heap.blocks[node - 1].start;
        image.at(start + 64) = heap.blocks.back().start;
        QCOMPARE(edgesOf(image, heap).from(node).size(), 1);
        image.at(start - 8) -= 80;
        QCOMPARE(edgesOf(image, heap).from(node).size(), 0);
    }

    void aStacksPointerToOneItemDoesNotCutAListOfInnerLinks() {
        constexpr Address kStack = 0x7ffc'0000'0000;
        HeapImage image;
        const native::GlibcHeap heap = image.walk();
        const std::vector<Node> items = nodesOfOneSize(heap);
        const auto linkOf = [&](std::size_t item) { return heap.blocks[items[item] - 1].start + 16; };
        for (std::size_t item = 1; item < items.size(); ++item)
            image.at(linkOf(item - 1)) = linkOf(item);
        image.map(kStack, kTargetPage, "[stack]");
        image.at(kStack + 64) = heap.blocks[items[5] - 1].start;
        const Edges edges = edgesOf(image, heap, {.threads = {{.mapping = {kStack, kStack + kTargetPage}}}});
        QVERIFY(std::ranges::equal(edges.from(items[4]), std::array{items[5]}));
    }

    void aLinkThatLeadsOneWayIsDroppedOnlyIfItHasGone() {
        for (const bool gone : {true, false}) {
            HeapImage image;
            const native::GlibcHeap heap = image.walk();
            const std::vector<Node> items = nodesOfOneSize(heap);
            const auto startOf = [&](std::size_t item) { return heap.blocks[items[item] - 1].start; };
            // Two lists part after item 9, which was read while it still led to item 10.
            for (std::size_t item = 1; item < items.size(); ++item) {
                image.at(startOf(item - 1)) = startOf(item);
                image.at(startOf(item) + 8) = item == 10 ? 0 : startOf(item - 1);
            }
            Edges edges = edgesOf(image, heap);
            image.at(startOf(9)) = gone ? 0 : startOf(10);
            CensusBudget budget;
            native::dropTornLinks(edges, native::BlockIndex(heap), TargetMemory(image, budget), budget);
            QVERIFY(std::ranges::equal(edges.from(items[9]), std::array{gone ? 0 : items[10], items[8]}));
        }
    }

    void aPageInSwapIsLeftThereAndIsMissed() {
        HeapImage image;
        const Address page = (image.walk().blocks.back().start / kTargetPage + 2) * kTargetPage;
        image.pagesNotOwn[page] = PageState::Swapped;
        image.rangesRead.clear();

        const HeapReading reading = censusOf(*native::open(image.asTarget())).value();
        const auto wasRead = [&](Address address) {
            return std::ranges::any_of(image.rangesRead, [&](const Mapping& range) { return range.contains(address); });
        };
        QVERIFY(wasRead(page - 1) && !wasRead(page) && wasRead(page + kTargetPage));
        QCOMPARE(reading.notSeen.size(), 1);
        QVERIFY(reading.notSeen.front().starts_with("Part of the heap was in swap"));
    }

    void aProcessThatEndsWhileItIsReadGivesNoCensus() {
        HeapImage image;
        const auto runtime = native::open(image.asTarget());
        QVERIFY(censusOf(*runtime));
        image.ended = true;
        QVERIFY(!censusOf(*runtime));
    }
};

TIDEMARK_SUITE(NativeHeapTest);

} // namespace tidemark::test

#include "native_heap_test.moc"
