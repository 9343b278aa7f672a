// What differs between two runs: "did my change fix it?"
#pragma once

#include "model/analysis/compare/group_matching.h"
#include "model/analysis/holders/call_tree.h"
#include "model/analysis/holders/heap_profile.h"

#include <functional>

namespace tidemark {

struct RunFigures {
    std::optional<Bytes> peak;
    std::optional<Bytes> steady; ///< The median level between warm-up and shutdown.
    std::optional<double> rate;  ///< 0 if it is not growing; unknown if it is too short to judge.
    std::int64_t notches = 0;
    std::int64_t restarts = 0;
    Time duration{};
};

struct GroupDifference {
    std::string name;
    std::string nameInB;
    Bytes a = 0;
    Bytes b = 0;
    Bytes noise = 0; ///< A difference up to this says nothing.
    bool significant = false;

    /// As the run in which it is larger has it, since that is the line to look at.
    const std::string& culprit() const { return b > a && !nameInB.empty() ? nameInB : name; }
};

enum class Outcome { Fixed, Better, Same, Worse, Regressed, Undecided };
inline constexpr std::array kOutcomeKeys{"fixed", "better", "same", "worse", "regressed", "undecided"};

/// By growth, and where that is the same by the peak. `peakChange` is 0 unless it is significant.
Outcome outcomeOf(const Trend& before, const Trend& after, Bytes peakChange);

struct Comparison {
    Side a;
    Side b;
    std::array<RunFigures, 2> figures;
    bool alike = true; ///< Both are in one metric, so their sizes can be subtracted.
    bool peakDiffers = false;
    bool rateDiffers = false;
    Outcome outcome = Outcome::Undecided;
    std::vector<std::string> warnings;
    std::vector<Finding> appeared; ///< The largest of each kind that only B has.
    std::vector<Finding> wentAway;

    Dimension dimension{};
    std::array<Time, 2> moments{};
    std::vector<GroupDifference> groups; ///< Largest difference first.
    std::vector<CallNode> flames;        ///< Sizes are A plus B. Empty unless both have stacks.

    std::optional<Bytes> peakChange() const;
};

enum class ComparedAt { Peak, End, WorkEnd };
/// From "peak", "end" or "work-end". Throws for anything else.
ComparedAt comparedAtNamed(std::string_view name);

/// Answers a question about the stacks of side 0 or 1.
using HeapAnswers = std::function<HeapProfile(std::size_t side, const HeapQuestion&)>;

/// Of those that both runs have, the one that says most about who holds memory.
Dimension tellingDimension(const Run& a, const Run& b);

/// Without a `dimension`, the most telling one. Throws if one lacks that which is asked for.
Comparison compare(const Side& a, const Side& b, std::optional<Dimension> dimension, ComparedAt at,
                   const HeapAnswers& heap);

} // namespace tidemark
