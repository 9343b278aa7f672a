#include "model/runtimes/native/block_sites.h"
#include "tests/support/heap_image.h"
#include "tests/support/testing.h"

#include <random>

namespace tidemark::test {

class NativeHeapTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void blocksInBinsAndCachesAreFree() {
        const native::GlibcHeap heap = HeapImage().walk();
        QCOMPARE(heap.blocks.size(), HeapImage::kBlocksInUse);
        QCOMPARE(heap.torn, 0);
        QCOMPARE(heap.used + heap.free + heap.tops, HeapImage::kBytesInChunks);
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

    void samplesDivideASizeClassAmongTheirSites() {
        using Parts = std::map<std::string, std::pair<Bytes, std::int64_t>>;
        const auto divided = [](std::int64_t a, std::int64_t b, double error) {
            const auto amount = [&](std::int64_t blocks) {
                return Amount{90 * blocks, blocks * Amount::kOneBlock,
                              std::int64_t(std::pow(error * 90 * double(blocks), 2) / 1024)};
            };
            Parts parts;
            for (const auto& part : native::divideAmongSites({100'000, 1000, {{"a", amount(a)}, {"b", amount(b)}}}))
                parts[part.site] = {part.bytes, part.count};
            return parts;
        };
        QCOMPARE(divided(750, 250, 0), Parts({{"a", {75'000, 750}}, {"b", {25'000, 250}}}));
        QCOMPARE(divided(690, 230, 0.1), Parts({{"a", {75'000, 750}}, {"b", {25'000, 250}}}));
        // Most were allocated before the attach.
        QCOMPARE(divided(150, 50, 0.1), Parts({{"", {80'000, 800}}, {"a", {15'000, 150}}, {"b", {5000, 50}}}));
        QCOMPARE(divided(750, 250, 1), Parts({{"", {100'000, 1000}}}));
    }
};

TIDEMARK_SUITE(NativeHeapTest);

} // namespace tidemark::test

#include "native_heap_test.moc"
