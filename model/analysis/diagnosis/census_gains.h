// What the groups of a census table gained along the lines of a growth.
#pragma once

#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/finding.h"
#include "model/analysis/holders/census_table.h"

namespace tidemark {

class CensusGains {
public:
    /// `untraced` is the group, if the table has one, of what a census could not give to any other.
    CensusGains(const Run& run, const CensusTable& table, std::span<const TrendLine> lines,
                std::optional<int> untraced = {});

    /// Each group's lasting gain, against what the lines gained that censuses speak for.
    std::map<int, double> shares() const;
    /// The same from the first census to the last, whether it lasted or came at once.
    std::map<int, double> netShares() const;
    /// The slope of a straight line through each, in bytes. These can be added, so they divide a group into its parts.
    std::map<int, double> plainGains() const;
    /// The same in objects, for those whose count has clearly moved.
    std::map<int, double> objectGains() const;
    /// Whether two or more censuses found it larger than the one before. A single rise may be work in progress.
    bool roseRepeatedly(int group) const;
    /// Whether it rose only once, by what others lost at that census: its objects have changed their name.
    bool onlyTookOver(int group) const;
    /// What a group held at the last moments, in the lines that reach the end of the growth.
    Count atEnd(int group) const;
    /// How long before the ends of the lines their last moments were, on average.
    Time age() const;
    /// The time of the last census, if that is well before the end.
    std::optional<Time> staleSince() const;

private:
    /// One process's part of one line.
    struct Stretch {
        const ProcessCounts* counts = nullptr;
        const TrendLine* line = nullptr;
        std::vector<Time> times;
        Time length{};
        Time end{};
        std::size_t baseline = 0; ///< The moment from which gains are measured.
    };

    std::map<int, double> gainsBy(double (*slopeOf)(const std::vector<Observation>&),
                                  std::int64_t Count::* measure = &Count::bytes) const;
    std::map<int, double> sharesOf(std::map<int, double> gains) const;

    std::vector<Stretch> m_stretches;
    double m_whole = 0;
    Time m_end{};
};

} // namespace tidemark
