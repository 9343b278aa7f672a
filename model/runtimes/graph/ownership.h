// Which owner each node of a graph has so far, for the steps of the owner pass.
#pragma once

#include "model/runtimes/graph/owner_pass.h"

namespace tidemark {

struct Ownership {
    ObjectGraph& graph;
    CensusBudget& budget;
    Dominators dominators;
    std::vector<Bytes> retained;
    std::vector<OwnerId> owners;

    std::span<const Node> tier(std::size_t number) const {
        return std::span(dominators.order)
            .first(dominators.tierEnds[number])
            .subspan(number == 0 ? 0 : dominators.tierEnds[number - 1]);
    }
};

/// Works out the dominators and what each node retains. No node has an owner yet.
Ownership dominated(ObjectGraph& graph, Speller& speller, CensusBudget& budget);

/// For the nodes of one tier that several of its owners reach. Records that are both in an index and in a list belong
/// to neither, and the programmer needs to hear of both.
void nameSharers(Ownership& ownership, std::size_t tierNumber);

/// From each of these nodes down to the heaviest objects of its owner.
std::vector<Chain> chainsOf(const Ownership& ownership, Speller& speller, const std::map<OwnerId, Node>& heads);

} // namespace tidemark
