// Rolls up the brief processes of a recording, once they have ended and have turned out to be like the others.
#pragma once

#include "model/store/roll_up.h"

namespace tidemark {

/// Stacks are symbolised, and OOM kills recognised, a while after their process has ended.
constexpr Time kTimeToSettle = 10s;

/// Every process is stored whole at first, so a viewer sees it at once and a crash loses nothing.
class BriefProcesses {
public:
    explicit BriefProcesses(RollUp& rollUp) : m_rollUp(rollUp) {}

    /// Call it before `changes` are written, in their transaction. It takes out what is not worth writing.
    void sift(Changes& changes);
    /// Nothing more will come.
    void finish();

private:
    struct Young {
        StoredProcess stored;
        std::vector<SeriesId> series;
        Bytes heap = 0;
        bool hasStacks = false;
        bool didSomething = false; ///< That the run has an event or a census for.
        bool written = false;
    };
    struct Use {
        Young* of = nullptr;
        std::optional<Metric> metric;
    };
    /// Those of one role that ended in one way.
    struct Alike {
        std::int64_t count = 0;
        double usualPeak = 0;
    };

    void observe(const Changes& changes);
    bool isNotable(const Young& young);
    void settle(Changes& changes, Time endedBefore);

    RollUp& m_rollUp;
    std::map<ProcessId, Young> m_young;
    std::unordered_map<SeriesId, Use> m_uses;
    std::map<std::tuple<std::int64_t, std::optional<int>, std::optional<int>>, Alike> m_alike;
    ProcessId m_newest{1}; ///< The first process stands for the run.
    bool m_exactStacks = false;
};

} // namespace tidemark
