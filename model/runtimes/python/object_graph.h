// Every object of a program that can be found, and the references between them.
#pragma once

#include "model/runtimes/dominators.h"
#include "model/runtimes/python/objects.h"

namespace tidemark::python {

struct ObjectGraph {
    // Indexed by node; element 0 is not used.
    std::vector<Address> addresses{0};
    std::vector<std::uint32_t> types{0};
    std::vector<Bytes> sizes{0}; ///< 0 for an object that was torn, which is not counted.
    Edges edges;
};

/// A note covers sixteen bytes, so it also says in which half its object begins.
inline std::uint32_t noteOf(Node node, Address address) {
    return node << 4 | (address & 15);
}

inline Node nodeIn(std::uint32_t note, Address address) {
    return (note & 15) == (address & 15) ? note >> 4 : 0;
}

/// 0 if no object was found there.
inline Node nodeAt(Objects& objects, Address address) {
    const std::uint32_t* note = objects.memory().note(address);
    return note ? nodeIn(*note, address) : 0;
}

/// Takes from the budget what the graph and its owners will need, and throws if that is not there.
ObjectGraph readGraph(Objects& objects, const RuntimeState& runtime);

} // namespace tidemark::python
