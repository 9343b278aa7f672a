// Tells the blocks that are lost from those whose pointers a census has missed.
#pragma once

#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/target_memory.h"

namespace tidemark::native {

/// A block is Lost if the census before did not reach it either, and registers cannot account for it. One that is
/// unreached for the first time is Lost too, if nearly all that were so in the census before have stayed so.
/// Busy code uses the same addresses again. But what is lost stays lost and never changes, so no block is Lost if most
/// of those that seemed so have gone, or if one that has changed leads to it.
class LostBlocks : public Speller {
public:
    struct Key {
        std::uint64_t address : 47 = 0;
        std::uint64_t size : 15 = 0; ///< Its low bits, in units of 16 bytes.
        std::uint64_t isNew : 1 = 0;
        std::uint64_t inUse : 1 = 0;
    };
    struct Keys {
        std::vector<Key> blocks;            ///< In rising order.
        std::vector<std::uint8_t> contents; ///< For each, a hash of its first words.
    };

    /// `inRegisters` is how many structures may have their only pointer where it cannot be read.
    LostBlocks(const ObjectGraph& graph, std::vector<Node> changing, const Keys& before, std::size_t inRegisters,
               TargetMemory& memory)
        : m_graph(graph), m_changing(std::move(changing)), m_before(before), m_inRegisters(inRegisters),
          m_memory(memory) {}

    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override;

    /// For the next census.
    Keys takeUnreached() { return std::move(m_unreached); }

private:
    std::uint8_t contentOf(Node node) const;
    std::vector<bool> belowChanged(std::span<const Node> unreached, std::vector<Node> changed) const;
    std::size_t countHeads(std::span<const Node> unreached) const;

    const ObjectGraph& m_graph;
    std::vector<Node> m_changing;
    const Keys& m_before;
    std::size_t m_inRegisters;
    TargetMemory& m_memory;
    CensusBudget& m_budget = m_memory.budget();
    Keys m_unreached;
};

} // namespace tidemark::native
