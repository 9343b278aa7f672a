// The parts of vectors and deques that hold no element. They still have the pointers of whatever was there before.
#pragma once

#include "model/runtimes/native/block_index.h"

namespace tidemark::native {

class SpareRoom {
public:
    SpareRoom(TargetMemory& memory, const BlockIndex& index) : m_memory(memory), m_index(index) {}

    /// For each pointer that a scan finds, in case it is the first word of such a container.
    void note(Address field, Node node);
    /// Marks the edges that come from there.
    void doubt(const Edges& edges, std::vector<bool>& doubtful) const;

private:
    struct InUse {
        Address start = 0;
        Address end = 0;
    };
    void noteDeque(Address field, Node node);
    void add(Node node, InUse part);
    std::uint32_t pointersIn(Node node, Address start, Address end) const;

    TargetMemory& m_memory;
    const BlockIndex& m_index;
    std::map<Node, InUse> m_used;
};

} // namespace tidemark::native
