// Finds the block that an address lies in. Its size follows the number of blocks, however large they are.
#pragma once

#include "model/runtimes/graph/dominators.h"
#include "model/runtimes/native/idioms.h"

#include <algorithm>
#include <bit>

namespace tidemark::native {

/// Block n is node n + 1.
class BlockIndex {
public:
    explicit BlockIndex(const GlibcHeap& heap) : m_blocks(heap.blocks) {
        std::size_t block = 0;
        for (const Mapping& extent : heap.extents) {
            const std::size_t after =
                std::ranges::lower_bound(m_blocks, extent.end, {}, &Block::start) - m_blocks.begin();
            const Address roomOfABlock = (extent.end - extent.start) / (after - std::min(after, block) + 1);
            const auto shift = unsigned(std::bit_width(std::max(kSmallestGranule, roomOfABlock)) - 1);
            m_extents.push_back({extent.start, extent.end, m_firsts.size(), shift});
            for (Address granule = extent.start; granule < extent.end; granule += Address(1) << shift) {
                while (block < m_blocks.size() && m_blocks[block].end() <= granule)
                    ++block;
                m_firsts.push_back(block);
            }
        }
        m_firsts.push_back(m_blocks.size());
    }

    /// 0 if there is none.
    Node nodeAt(Address address) const {
        if (m_extents.empty() || address < m_extents.front().start || address >= m_extents.back().end)
            return 0;
        const auto extent = std::ranges::upper_bound(m_extents, address, {}, &Extent::end);
        if (address < extent->start)
            return 0;
        const std::size_t granule = extent->firstGranule + ((address - extent->start) >> extent->shift);
        const auto block = std::ranges::upper_bound(m_blocks.begin() + m_firsts[granule],
                                                    m_blocks.begin() + m_firsts[granule + 1], address, {}, &Block::end);
        return block != m_blocks.end() && block->start <= address ? block - m_blocks.begin() + 1 : 0;
    }

    const Block& blockOf(Node node) const { return m_blocks[node - 1]; }

    /// Whether malloc may have left the pointer to that node which is at `field`. Its own are aligned, and are no
    /// block's start.
    bool mayBeLeftover(TargetMemory& memory, Address field, Node node) const {
        const Address address = memory.word(field);
        return address % 16 == 0 && address != blockOf(node).start &&
               !idioms::isHashTable(memory, field, blockOf(node));
    }

private:
    static constexpr Address kSmallestGranule = 256;
    struct Extent {
        Address start;
        Address end;
        std::size_t firstGranule;
        unsigned shift; ///< Its granules are 2 to this power long.
    };
    const std::vector<Block>& m_blocks;
    std::vector<Extent> m_extents;
    std::vector<std::uint32_t> m_firsts; ///< For each granule, the first block that ends after its start.
};

} // namespace tidemark::native
