// The one answer about a run, chosen from its trends and findings.
#pragma once

#include "model/analysis/diagnosis/job_stages.h"
#include "model/analysis/diagnosis/kill_signs.h"
#include "model/analysis/holders/largest_holders.h"

namespace tidemark {

/// Each state has the figures that earn it.
namespace state {

struct Undecided {
    enum class Why {
        FewReadings,
        FewDumps,
        Unclear,        ///< The curve allows both answers.
        FewCollections, ///< As in Sight.
        Blind,          ///< Likewise.
        FewCensuses,    ///< An owner has gained at each.
        Trimmed,        ///< It gave back a rise that it has not yet outlasted.
        Checking,       ///< A live run has an answer that has not held for long enough.
    };
    Why why = Why::FewReadings;
    Time recordFor{};
};
struct Growing {
    Finding growth; ///< The fastest.
    /// What will go on once the causes that have a bound in reach are full. None if there are no such causes.
    std::optional<double> lastingRate;
    std::optional<Time> heapFullSince;
};
struct Filling {
    Finding growth;
    Bytes bound = 0;
    bool boundWasRead = false; ///< From the capacities of the causes, and not from the curve.
};
/// A count keeps rising, though no memory was seen to.
struct PilingUp {
    Finding pileUp;
};
/// It has all but reached the level that it was closing in on.
struct LevelledOff {
    Bytes bound = 0;
};
struct Grew {
    Bytes rise = 0;
};
struct Steady {};
/// A job rose in stages, and ended.
struct Peaked {
    Point peak;                      ///< Of one that was killed, its last moment.
    Time moment{};                   ///< The stacks of that peak are from then.
    std::optional<Forecast> limit{}; ///< With the room that the peak left under it.
};

} // namespace state

using Judgement = std::variant<state::Undecided, state::Growing, state::Filling, state::PilingUp, state::LevelledOff,
                               state::Grew, state::Steady, state::Peaked>;

/// As users know them.
enum class State { Growing, Filling, Grew, Steady, Undecided, Peaked };
inline constexpr std::array kStateKeys{"growing", "filling", "grew", "steady", "undecided", "peaked"};

struct Verdict {
    Judgement judgement;
    Trend trend;                      ///< Of its memory.
    Testimony evidence;               ///< What the judgement rests on.
    Witness judgedOn = Witness::Held; ///< The witness of `trend`.
    /// Unless it grows: the slowest growth that, added to the evidence, is called growing.
    std::optional<double> leastDetectable;
    /// The same within a live heap, whose readings are steadier than those of the memory outside it.
    std::optional<double> leastDetectableInHeap;

    std::optional<Finding> death;
    std::vector<Cause> causes;          ///< With their shares of all the growth.
    std::vector<Place> linesApart;      ///< Those of the fastest growth, likewise.
    std::vector<Holder> holders;        ///< Unless it grows: at the end of its work, or at its peak or its death.
    HeldWhole held{};                   ///< What those are parts of.
    std::optional<double> bytesPerUnit; ///< Its growth for each step of the run's counter.
    bool ofSeveralRoles = false;
    bool collected = false;       ///< As in Trends.
    std::optional<Finding> limit; ///< One that is near.
    std::optional<Finding> sawtooth;
    std::optional<Finding> pileUp;
    std::optional<found::FullCache> fullCache;
    /// These two count only if they are a good part of the rise, or, where there is none, of the whole.
    Bytes copied = 0;
    Bytes slack = 0;
    std::string copiedIn; ///< The role that copied the most.
    Bytes filePages = 0;  ///< By which RSS rose while what it holds did not.
    Bytes reserved = 0;   ///< Allocated and never touched, if that is more than it holds.
    std::int64_t restarts = 0;
    std::optional<Bytes> restartLevel; ///< If a bare curve falls to a cold start from the same height each time.
    /// Only if it is not growing.
    std::optional<Collapse> collapse;
    std::optional<Point> finalBurst;

    template <typename T>
    const T* as() const {
        return std::get_if<T>(&judgement);
    }
    State state() const;
    /// Unknown when it is undecided.
    std::optional<bool> growing() const;
    /// 0 if its memory is not growing. The trend has the rate that was measured.
    std::optional<double> bytesPerSecond() const;
    /// The fastest growth that the run leaves possible. None if it sets no bound at all.
    std::optional<double> fastestPossible() const;
    /// Null unless its memory grows.
    const Finding* growth() const;
    std::optional<Bytes> bound() const;
    /// Whether it grows within pages that stay flat. Those of a collected heap are not judged, and may well rise.
    bool growsWithinFlatPages() const;
    /// Whether that is the forecast of a limit that lies beyond the bound, or takes a job's stages for growth.
    bool rulesOut(const Finding& finding) const;
    /// Of the growth that goes on, or that it has kept.
    Bytes rise() const;
};

/// What is known beside the fits.
struct Circumstances {
    const Finding* growth = nullptr; ///< The fastest that goes on.
    const Finding* pileUp = nullptr;
    std::span<const Cause> causes;
    bool seesTooLittle = false; ///< Hardly any growth would have shown.
    bool ofDumps = false;
    Time shortBy{}; ///< How much longer it takes to have enough readings.
    std::optional<JobStages> stages{};
    state::Peaked peaked{}; ///< What it is, if those decide.
};

/// The one place where a run gets its state. `trend` is that of its memory, and `speaker` the witness for that.
Judgement judge(const Trend& trend, const Testimony& speaker, const Circumstances& known);

/// Who holds the memory; and for dumps, who is behind a rise that too few show for it to be judged.
void addHolders(const Run& run, const Trends& trends, const StackSource& stacks, Verdict& verdict);

Verdict verdictOf(const Run& run, const Trends& trends, const Findings& findings, const StackSource& stacks,
                  Point highest);

} // namespace tidemark
