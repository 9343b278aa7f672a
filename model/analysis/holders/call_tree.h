// Merges stacks by function into a tree, for the call tree and the flame graphs.
#pragma once

#include "model/core/stacks.h"

namespace tidemark {

/// Shared between nodes, as a tree has far more of them than it has functions.
struct CallLabel {
    std::string name;
    std::string place; ///< File and line, where all of a node's samples agree on one.
    std::string module;
};

struct CallNode {
    std::shared_ptr<const CallLabel> label;
    Amount amount;
    std::size_t parent = 0;
    std::vector<std::size_t> children; ///< Largest first.
    bool own = false;                  ///< It is the user's code.
    Bytes change = 0;                  ///< In a differential tree.
};

struct CallTreeOptions {
    bool inverted = false;          ///< From the allocating function outwards.
    bool plumbing = false;          ///< Keep allocator and standard-library frames.
    std::string site;               ///< Only stacks with this site, if given.
    bool fold = false;              ///< Between the user's frames, each run of one library's frames is one node.
    std::vector<std::string> own{}; ///< As for OwnCode.
    bool differential = false;      ///< Each entry's `liveAtEnd` is its change, and functions are told by name alone.
};

/// Element 0 is the root, which stands for everything. Frames of one function are merged.
/// `ends` gets the node at which each of the profile's entries ends.
std::vector<CallNode> callTreeOf(const HeapProfile& profile, const CallTreeOptions& options,
                                 std::vector<std::size_t>* ends = nullptr);

/// The names from below the root down to this node.
std::vector<std::string> pathTo(const std::vector<CallNode>& tree, std::size_t node);
/// The node at the end of that path, or the deepest that has its beginning.
std::size_t nodeAt(const std::vector<CallNode>& tree, const std::vector<std::string>& path);

} // namespace tidemark
