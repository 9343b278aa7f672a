// Ranks the copies of one service: those that grow, those that sit higher than their peers, and what they hold.
#pragma once

#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct Report;
struct Trends;

struct Replica {
    /// In the order in which they are listed.
    enum class Condition { Killed, Growing, Higher, Undecided, Usual };
    /// A group of which it has more than its peers do.
    struct Surplus {
        std::string name;
        Dimension dimension{};
        Bytes bytes = 0;
        Bytes usual = 0;
    };

    std::string name;
    std::string path; ///< Of its own run, if it has one.
    std::vector<std::string> readingOptions;
    ProcessId process{};    ///< In a run that has them all.
    std::size_t family = 0; ///< Its peers have the same, and the same metric.
    Metric metric = Metric::Rss;
    Time duration{};
    Condition standing = Condition::Undecided;
    std::optional<double> rate; ///< 0 unless it grows; unknown if that is undecided.
    Bytes level = 0;            ///< Its median over the last quarter of its work; for a job, its peak.
    Bytes above = 0;            ///< By how much that exceeds its peers'.
    std::vector<Bytes> outline; ///< Its size at even steps, for a small chart.
    std::vector<Surplus> surpluses;
    std::map<Dimension, std::map<std::string, Bytes>> groups; ///< At its end, until it has been ranked.

    bool differs() const { return standing < Condition::Undecided; }
};

inline constexpr std::array kStandingKeys{"killed", "growing", "higher", "undecided", "usual"};

/// A whole run as one of several.
Replica replicaOf(const Run& run, const Report& report, const StackSource& stacks);
/// Sets them against each other, and puts those that differ first.
void rank(std::vector<Replica>& replicas);

/// Over all their outlines, so that their charts can be compared.
Extremes scaleOf(std::span<const Replica> replicas);

/// Those within one run, ranked. Its workers count only if some differ and others do not.
std::vector<Replica> replicasIn(const Run& run, const Trends& trends, const StackSource& stacks);

} // namespace tidemark
