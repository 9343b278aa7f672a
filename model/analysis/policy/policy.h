// Restart policies. One watcher serves enforcement and the what-if, so that the two cannot disagree.
#pragma once

#include "model/analysis/roles/lanes.h"

namespace tidemark {

struct Policy {
    std::optional<Bytes> growth; ///< Over the baseline.
    int baselineReadings = 0;    ///< The baseline is the mean of this many; with 0, the level after warm-up.
    std::optional<Bytes> size;
    Time age{}; ///< From which `size` applies.

    explicit operator bool() const { return growth || size; }
    bool operator==(const Policy&) const = default;
};

/// What a rule is held against.
struct TreeSize {
    Bytes bytes = 0;
    const char* measure = "RSS";

    /// Summed RSS would double at every fork, so it is the last resort. PSS lags, and the largest RSS does not.
    static TreeSize of(Bytes summedRss, Bytes largestRss, std::optional<Bytes> totalPss);
};

struct Breach {
    const char* rule = ""; ///< "growth" or "size".
    Time age{};
    Bytes bytes = 0;
    Bytes threshold = 0;
    std::optional<Bytes> baseline;
    const char* measure = "RSS";

    /// A clause with the rule and its figures.
    std::string text() const;
};

/// Follows one generation, and knows only its past.
class PolicyWatch {
public:
    PolicyWatch(const Policy& policy, Time interval, bool fromStart)
        : m_policy(policy), m_interval(interval), m_fromStart(fromStart) {}

    std::optional<Breach> read(Time age, TreeSize size);
    std::optional<Bytes> baseline() const { return m_baseline; }
    /// The age of the last reading that the baseline is made of.
    Time baselineAge() const { return m_baselineAge; }

private:
    Policy m_policy;
    Time m_interval;
    bool m_fromStart;
    Series m_past;
    std::size_t m_nextEstimate = kFewestReadingsToJudge;
    std::int64_t m_readings = 0;
    double m_sum = 0;
    std::optional<Bytes> m_baseline;
    Time m_baselineAge{};
};

struct WhatIf {
    struct Life {
        std::string name;
        ProcessId process = ProcessId::Tree;
        TimeRange when;
        Time born{}; ///< Ages count from here, which is before the run if it was attached to.
        std::optional<Bytes> baseline;
        std::optional<Breach> breach;     ///< The first.
        std::optional<Time> projectedAge; ///< Without one: when its growth would get there.
        std::optional<Time> warmUpEnd;    ///< An age.
        bool baselineInWarmUp = false;
    };
    std::vector<Life> lives;
    std::optional<double> restartsPerDay;
    std::string summary;
    std::vector<std::string> warnings;
};

/// For each generation of `role`. By default, of the roles that were restarted, or else of the whole tree.
WhatIf whatIf(const Run& run, const Lanes& lanes, const Policy& policy, const std::string& role = {});

} // namespace tidemark
