// What the witnesses of a run's roles and of its total say: all that the detectors and the verdict know about growth.
#pragma once

#include "model/analysis/diagnosis/finding.h"
#include "model/analysis/roles/replica_lanes.h"

namespace tidemark {

/// The lanes of one role in which one witness grows until the work ends, or a total that does.
struct Grower {
    std::string name;
    bool ofTotal = false;
    std::vector<Testimony> testimonies; ///< Fastest first.
    found::Grew grew;
    std::vector<TrendLine> lines;
    bool material = true;
};

struct Trends {
    Metric metric = Metric::Rss;
    bool tree = false;
    Lanes lanes;
    ReplicaLanes replicas;
    Shape total; ///< Of the headline series; where processes only follow each other, of the last.
    Time workEnd{};
    Bytes level = 0;             ///< Of the whole, when the work ended.
    bool collected = false;      ///< A collector decides the pages of a good part of it.
    std::vector<Grower> growers; ///< Fastest first.
    std::vector<Grower> pileUps; ///< Their rates are of counts.
    /// The fastest that grows. If none does, one that leaves the question open, or else the one that stands for the
    /// run.
    Testimony speaker;
    std::optional<Testimony> outside; ///< Of the largest collected heap, if that is calm.
    Trend overall;                    ///< Of the growers together. If there are none, the speaker's.

    bool growing() const { return overall.ongoingGrowth(); }
};

/// Kept from one look at a live run to the next, at one sensitivity.
struct JudgedLives {
    OfEndedLives<Shape> shapes;
    OfEndedLives<Account> accounts;
};

Trends trendsOf(const Run& run, Sensitivity sensitivity, JudgedLives* judged = nullptr);

TrendLine lineOf(ProcessId process, const Growth& growth);

} // namespace tidemark
