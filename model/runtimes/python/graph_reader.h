// Finds every object of a program that can be found, the references between them, and the memory of extensions that
// they point to.
#pragma once

#include "model/runtimes/python/call_stacks.h"
#include "model/runtimes/python/node_index.h"

namespace tidemark::python {

/// The graph's first type. The next ones are those of Objects::types().
inline constexpr auto kExtensionMemory = TypeId(1);

struct Heap {
    explicit Heap(Objects& reader) : objects(reader) {}

    /// Null for an extension's block.
    const Type* typeOf(Node node) const {
        return graph.type(node) > kExtensionMemory ? &objects.types()[std::size_t(graph.type(node)) - 2] : nullptr;
    }

    Objects& objects;
    ObjectGraph graph;
    std::optional<NodeIndex> index{graph};   ///< It is dropped before the owner pass, which needs its room.
    std::vector<std::uint8_t> references{0}; ///< The reference count of each node when it was read, up to 255.
};

/// Words that may be objects, and words that may be links of the collector's lists, from which all else is found.
struct Seeds {
    std::vector<Address> objects;
    std::vector<Address> links;
};
Seeds seedsOf(Objects& objects, const RuntimeState& runtime, std::span<const CallStack> stacks);

/// The object that a link of the collector's lists leads to.
inline Address linkedObject(Address link) {
    return (link & ~Address(3)) + Objects::kCollectorHeader;
}

/// Returns the `samples` that lie in no object. Throws NoRoom if the budget has too little for the graph and its
/// owners.
std::vector<SampledBlock> readGraph(Heap& heap, const Seeds& seeds, std::span<const SampledBlock> samples);

} // namespace tidemark::python
