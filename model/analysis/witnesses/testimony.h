// What one witness says of one lane. A witness is anything measured that can show growth.
#pragma once

#include "model/analysis/curve/judged_series.h"
#include "model/core/ids.h"

namespace tidemark {

enum class Witness {
    Held,        ///< The pages that the program holds.
    LiveHeap,    ///< What survives collections.
    Allocated,   ///< The blocks that the agent saw allocated, and not freed.
    Owner,       ///< What censuses found one owner to keep.
    OutsideHeap, ///< All of a collected runtime's other memory, or one part of it.
    Kernel,      ///< One of the groups in core/kernel.h.
    Count,       ///< Descriptors, threads or goroutines. Its figures are no bytes.
};

/// How well a witness sees a heap that a runtime manages.
enum class Sight {
    Clear,
    OnlyPages,      ///< What is live was not seen, but the pages have been through enough to speak for it.
    Blind,          ///< What is live was not seen, and the pages say nothing yet.
    FewCollections, ///< It is seen at each collection, and there were too few.
};

/// Of one life.
struct Account {
    ProcessId process{};
    JudgedSeries curve;
    Trend trend;
    Witness witness = Witness::Held;
    Sight sight = Sight::Clear;
};

struct Testimony {
    Witness witness = Witness::Held;
    Sight sight = Sight::Clear;
    std::string group;          ///< The owner, or the series, where the witness has several.
    std::vector<Account> lives; ///< Oldest first.
    Trend trend;                ///< Between restarts.

    bool grows() const { return trend.ongoingGrowth() != nullptr; }
    bool isBlind() const { return sight == Sight::Blind || sight == Sight::FewCollections; }
    /// That of its latest life.
    ProcessId process() const { return lives.empty() ? ProcessId::Tree : lives.back().process; }
};

Account accountOf(ProcessId process, Witness witness, JudgedSeries curve);
/// Its witness and its sight are those of the latest life that is long enough to have any.
Testimony testimonyOf(std::vector<Account> lives, std::string group = {});

/// The slowest growth that would have been called growing, had it been added. None for a witness that is blind.
std::optional<double> leastDetectableBy(const Testimony& testimony);

} // namespace tidemark
