// Follows the strong references in a captured heap from its roots, and makes a graph of what they reach.
#pragma once

#include "model/runtimes/graph/object_graph.h"
#include "model/runtimes/node/capture.h"

namespace tidemark::node {

/// The nodes whose role matters to those who name owners and lines.
struct Landmarks {
    /// One of the contexts of a scope or of the closures of a function, and how many there are.
    struct OneOf {
        Value first = 0;
        std::size_t count = 0;
    };

    AddressMap<OneOf> contexts; ///< By their scope.
    AddressMap<OneOf> closures; ///< By their definition.
    std::vector<Value> scripts;
    std::vector<Value> modules;       ///< ECMAScript's.
    std::vector<Value> commonModules; ///< Those of `require`.
    std::vector<Value> calls;
    std::vector<Value> timers;
    std::vector<std::pair<Value, Node>> buffers; ///< Each ArrayBuffer with its contents.
};

struct WeakEntry {
    Node key = 0;
    Node value = 0;
    Node collection = 0;

    auto operator<=>(const WeakEntry&) const = default;
};

struct Trace {
    ObjectGraph graph; ///< It has no roots yet.
    Landmarks landmarks;
    std::vector<WeakEntry> weakEntries; ///< In the order of their keys.
    Node firstOnlyOnStack = 0;          ///< Nothing but the thread's stack leads to the nodes from here on.
    Bytes inHeap = 0;
    Bytes outside = 0;        ///< The contents of buffers, and strings that lie outside the heap.
    std::size_t dangling = 0; ///< Pointers into the heap at which there was no object.
};

/// `mappings` are the process's. They tell the strings that it has allocated from those in its files.
Trace traceOf(Capture& capture, std::span<const Mapping> mappings, CensusBudget& budget);

} // namespace tidemark::node
