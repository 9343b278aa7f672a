// Who holds the most at one moment.
#pragma once

#include "model/analysis/holders/variables.h"

namespace tidemark {

struct Holder {
    std::string name; ///< Of its group.
    Dimension dimension{};
    Bytes bytes = 0;
    double share = 0;
    std::string plainName = name; ///< For a local, as the user wrote it: "raw in main()".
    std::string line{};           ///< "shop/views.py:44": the line itself, or that of most of an owner's objects.
    std::optional<std::int64_t> length{}; ///< Of an owner that is a container.
    std::optional<ObjectType> type{};     ///< The one that says most about what an owner keeps.
    std::vector<Variable> heldBy{};       ///< Of a line, largest first.
};

/// What the holders are parts of.
struct HeldWhole {
    Time time{};
    Bytes bytes = 0;
    bool isLiveHeap = false; ///< Then files, code and slack are no part of it.
};

/// Largest first, and no two are the same bytes. They are owners if those explain enough, or else lines or types; and
/// beside them the kinds of memory that are no objects.
std::vector<Holder> largestHoldersOf(const Run& run, const Lanes& lanes, const StackSource& stacks, HeldWhole whole);
/// The same for a peak, which is over before a census could be taken: lines, wherever the run has them.
std::vector<Holder> holdersOfPeak(const Run& run, const Lanes& lanes, const StackSource& stacks, HeldWhole peak);

/// Over all of these lines, largest first.
std::vector<Variable> variablesOf(std::span<const Holder> holders);

} // namespace tidemark
