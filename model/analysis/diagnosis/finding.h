// One thing that the memory did, in figures. The words for it are in ../wording.
#pragma once

#include "model/analysis/diagnosis/cause.h"
#include "model/analysis/policy/forecast.h"
#include "model/analysis/roles/lanes.h"
#include "model/analysis/witnesses/testimony.h"

#include <variant>

namespace tidemark {

/// A fitted line over the series that a finding is about.
struct TrendLine {
    ProcessId process{};
    Point from;
    Point to;
};

/// The allocation sites behind a change, largest first.
struct Sites {
    std::vector<std::string> names;
    Bytes bytes = 0; ///< Of the first.
    double share = 0;
};

/// Who gained what a step or a spike added.
struct JumpOwner {
    std::string name; ///< As the user wrote it.
    Bytes bytes = 0;
};

namespace found {

struct OomKill {
    std::string source;
    std::optional<Bytes> limit;
};
struct Killed {
    int signal = 0;
};
/// It ended badly, with little room left in its runtime's heap.
struct HeapFull {
    Bytes limit = 0;
};
struct AllocationFailed {
    std::vector<std::string> stack;
    std::int64_t times = 0;
    bool capped = false; ///< There were more than are kept.
};
struct LimitApproach {
    Forecast forecast;
    std::optional<Time> killedAfter;
};
struct Grew {
    Growth growth;
    std::optional<Bytes> bound;   ///< The level that it is closing in on.
    std::int64_t generations = 0; ///< 0 unless it is the growth of a role.
    std::int64_t growingGenerations = 0;
    std::int64_t restarts = 0;
    std::vector<Cause> causes;
    std::vector<Place> linesApart; ///< As in an Attribution.
    Witness witness = Witness::Held;
    std::string group; ///< As in a Testimony.
};
/// Descriptors, threads or goroutines keep rising.
struct PileUp {
    std::string what; ///< As in core/activity.h.
    std::int64_t first = 0;
    std::int64_t last = 0;
    double rate = 0; ///< A second.
};
struct Pressure {
    std::optional<Time> stalled;
    bool ofCgroup = false;
    Bytes machineSwappedOut = 0;
};
struct CopyOnWrite {
    Bytes inherited = 0;
    Series copied;
};
struct AllocatorSlack {
    Bytes live = 0;
    bool untilEnd = false;
    std::string survivor;    ///< The site of most of what is live.
    std::int64_t arenas = 0; ///< The threads that each had a share of it, if it lies in glibc's arenas.
};
struct Retained {
    std::string site;
    Time burstEnd{};
    std::vector<std::string> stack;
};
struct Doubling {
    std::int64_t steps = 0;
    Bytes first = 0;
    std::vector<std::string> stack;
};
struct Restarted {
    std::optional<Restart> restart; ///< None if a policy was breached and the lanes saw no restart.
    std::string lane;
    ProcessId successor{};
    TimeRange life;
    Bytes baseline = 0;
    Bytes finalLevel = 0;
    std::optional<Event> breach;
};
struct MatchingNotches {
    bool handedOver = false;
    Dimension dimension{};
    std::vector<std::string> groups;
    std::int64_t matches = 0;
};
struct Teeth {
    Sawtooth sawtooth;
    bool rising = false;
};
struct FullCache {
    std::string owner;
    Bytes bytes = 0;
    Time by{};
};
struct Levelled {
    bool afterGrowth = true;
    std::optional<FullCache> cache;
};
struct Stepped {
    Bytes before = 0;
};
struct Spiked {
    Bytes before = 0;
    bool betweenReadings = false; ///< Only the kernel's high-water mark saw it.
    bool topBetweenReadings = false;
};
struct Fell {
    Notch notch;
    std::optional<Metric> part; ///< Anonymous, File or SharedMemory.
};

} // namespace found

/// In the order in which findings are listed, which is also that of Finding::Detail.
enum class FindingKind {
    OomKill,
    Killed,
    HeapFull,
    AllocationFailed,
    LimitApproach,
    Growth,
    PileUp,
    Pressure,
    CopyOnWrite,
    AllocatorSlack,
    Retained,
    Doubling,
    Restart,
    MatchingNotches,
    Sawtooth,
    Plateau,
    Step,
    Spike,
    Notch
};
inline constexpr auto kFindingKeys =
    std::to_array<const char*>({"oom_kill", "killed", "heap_full", "allocation_failed", "limit_approach", "growth",
                                "pile_up", "pressure", "copy_on_write", "allocator_slack", "retained", "doubling",
                                "restart", "matching_notches", "sawtooth", "plateau", "step", "spike", "notch"});

inline const char* keyOf(FindingKind kind) {
    return kFindingKeys.at(static_cast<std::size_t>(kind));
}

inline bool isDeath(FindingKind kind) {
    return kind == FindingKind::OomKill || kind == FindingKind::Killed;
}

inline bool isFailure(FindingKind kind) {
    return isDeath(kind) || kind == FindingKind::HeapFull || kind == FindingKind::AllocationFailed;
}

/// A sudden change in the curve.
inline bool isJump(FindingKind kind) {
    return kind == FindingKind::Step || kind == FindingKind::Spike || kind == FindingKind::Notch;
}

/// It only describes the curve, and names neither a cause nor a danger.
inline bool isShape(FindingKind kind) {
    return isJump(kind) || kind == FindingKind::MatchingNotches || kind == FindingKind::Sawtooth ||
           kind == FindingKind::Plateau;
}

/// The subject of a finding about a whole tree.
inline constexpr const char* kTheTotal = "the total";

/// The repeats that one finding speaks for, itself included.
struct Pattern {
    std::int64_t count = 0;
    std::int64_t processes = 0;
    TimeRange when;
    std::optional<Time> period; ///< If they come regularly.
    Bytes least = 0;
    Bytes atOnce = 0; ///< The most that they came to together.
};

struct Finding {
    using Detail =
        std::variant<found::OomKill, found::Killed, found::HeapFull, found::AllocationFailed, found::LimitApproach,
                     found::Grew, found::PileUp, found::Pressure, found::CopyOnWrite, found::AllocatorSlack,
                     found::Retained, found::Doubling, found::Restarted, found::MatchingNotches, found::Teeth,
                     found::Levelled, found::Stepped, found::Spiked, found::Fell>;

    Detail detail;
    ProcessId process = ProcessId::Tree;
    TimeRange when;
    std::optional<Bytes> bytes;
    std::optional<double> bytesPerSecond;
    std::string subject; ///< The role that it is about. Empty when the run has only one.
    Metric metric = Metric::Rss;
    std::vector<TrendLine> lines;
    std::optional<Sites> sites; ///< None if they were not looked for.

    std::optional<JumpOwner> owner;

    bool minor = false;                ///< Too small to matter, or not the program's doing.
    std::optional<std::size_t> partOf; ///< The finding that speaks for it.
    std::optional<Pattern> pattern;

    FindingKind kind() const { return FindingKind(detail.index()); }
    template <typename T>
    const T* as() const {
        return std::get_if<T>(&detail);
    }
    bool isOngoingGrowth() const { return as<found::Grew>() && as<found::Grew>()->growth.ongoing; }
    /// The kernel reclaims file pages in its own time, so such a notch says nothing of the program.
    bool isKernelsNotch() const { return as<found::Fell>() && as<found::Fell>()->part == Metric::File; }
    bool shown() const { return !minor && !partOf; }
};
static_assert(std::variant_size_v<Finding::Detail> == kFindingKeys.size());

using Findings = std::vector<Finding>;

} // namespace tidemark
