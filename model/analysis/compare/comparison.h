// What differs between two runs: "did my change fix it?"
#pragma once

#include "model/analysis/compare/group_matching.h"
#include "model/analysis/compare/standing.h"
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

enum class ComparedAt { Peak, End, WorkEnd };

struct Comparison {
    Side a;
    Side b;
    std::array<RunFigures, 2> figures;
    bool alike = true; ///< Both are in one metric, so their sizes can be subtracted.
    bool peakDiffers = false;
    bool rateDiffers = false;
    bool keptDiffers = false;
    std::optional<Kept> kept; ///< None if it depends on how long they ran.
    std::array<Standing, 2> standings;
    CauseFate cause = CauseFate::NoCause;
    Outcome outcome = Outcome::Undecided;
    std::vector<std::string> warnings;
    std::vector<Finding> appeared; ///< The largest of each kind that only B has.
    std::vector<Finding> wentAway;

    Dimension dimension{};
    ComparedAt at = ComparedAt::Peak;
    std::array<Time, 2> moments{};
    std::vector<GroupDifference> groups; ///< Largest difference first.
    std::vector<CallNode> flames;        ///< Sizes are A plus B. Empty unless both have stacks.

    std::optional<Bytes> peakChange() const;
    /// Whether they are jobs, whose peaks decide.
    bool ofPeaks() const;
    bool ofMoments() const { return standings[0].isMoment && standings[1].isMoment; }
};

/// From "peak", "end" or "work-end"; none for an empty name. Throws for anything else.
std::optional<ComparedAt> comparedAtNamed(std::string_view name);

/// Answers a question about the stacks of side 0 or 1.
using HeapAnswers = std::function<HeapProfile(std::size_t side, const HeapQuestion&)>;

/// Of those that both runs have, the one that says most about who holds memory.
Dimension tellingDimension(const Run& a, const Run& b);

/// Without a `dimension`, the most telling one. Throws if one lacks that which is asked for.
/// Unless a moment is `asked` for, groups are compared where the outcome was judged.
Comparison compare(const Side& a, const Side& b, std::optional<Dimension> dimension, std::optional<ComparedAt> asked,
                   const HeapAnswers& heap);

} // namespace tidemark
