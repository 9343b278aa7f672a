// How much of a growth each group of a run gained.
#pragma once

#include "model/analysis/diagnosis/finding.h"

#include <set>

namespace tidemark {

using Rates = std::vector<std::pair<double, std::string>>; ///< Shares of the growth, largest first.
using Censuses = std::map<ProcessId, std::set<Time>>;

class Shares {
public:
    Shares(const Run& run, std::span<const TrendLine> lines);

    /// Each group's gain over the lines that it was measured in, against what those lines gained.
    Rates of(const std::string& dimension) const;
    /// What a group held at the ends of the lines, in those that reach the end of the growth.
    Bytes finalSize(const char* dimension, const std::string& group) const;
    /// The time of the last census, if that is well before the end.
    std::optional<Time> staleCensus() const;
    /// How long before the ends of the lines their last censuses were, on average.
    Time censusAge() const;

private:
    std::vector<Observation> pointsOf(const SeriesKey& key, const Series& series, const TrendLine& line) const;

    const Run& m_run;
    std::span<const TrendLine> m_lines;
    Censuses m_censuses;
};

} // namespace tidemark
