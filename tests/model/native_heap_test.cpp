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
};

TIDEMARK_SUITE(NativeHeapTest);

} // namespace tidemark::test

#include "native_heap_test.moc"
