#include "model/analysis/diagnosis/log_lines.h"

#include "model/core/text.h"

#include <bit>

namespace tidemark {
namespace {

/// On either side. They tell what is routine.
constexpr std::ptrdiff_t kNeighbours = 300;
constexpr std::ptrdiff_t kMostCandidates = 2000;
/// A program logs what it is about to do, and many logs have whole seconds.
constexpr Time kLogLead = 1s;
/// A fit places the start of growth to within this share of the run.
constexpr int kRunToOnsetError = 40;

/// The same for lines that differ only in their numbers.
std::string kindOf(const LogLine& line) {
    constexpr std::size_t kLongestKind = 120;
    std::string kind;
    for (const char c : line.text)
        if (!std::isdigit(static_cast<unsigned char>(c)) && kind.size() < kLongestKind)
            kind += c;
    return kind;
}

std::vector<LogLine> logNear(const Run& run, TimeRange range, Time moment, std::size_t most) {
    const std::vector<LogLine>& log = *run.log;
    const auto at = [&](Time time) {
        return std::ranges::lower_bound(log, std::optional(time), {}, &LogLine::time) - log.begin();
    };
    const std::ptrdiff_t first = std::max(at(range.from), at(moment) - kMostCandidates);
    const std::ptrdiff_t last = std::min(at(range.to + 1us), at(moment) + kMostCandidates);
    if (first >= last)
        return {};
    std::map<std::string, int> counts;
    for (auto i = std::max<std::ptrdiff_t>(0, first - kNeighbours); i < std::min(std::ssize(log), last + kNeighbours);
         ++i)
        ++counts[kindOf(log[i])];
    std::vector<std::tuple<int, Time, std::ptrdiff_t>> ranked;
    for (std::ptrdiff_t i = first; i < last; ++i)
        if (log[i].time && !trimmed(log[i].text).empty())
            ranked.emplace_back(std::bit_width(unsigned(counts[kindOf(log[i])])),
                                std::chrono::abs(*log[i].time - moment), i);
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), most));
    std::ranges::sort(ranked, {}, [](const auto& each) { return std::get<2>(each); });
    std::vector<LogLine> lines;
    lines.reserve(ranked.size());
    for (const auto& [rarity, distance, index] : ranked)
        lines.push_back(log[index]);
    return lines;
}

} // namespace

std::vector<LogLine> logWithin(const Run& run, TimeRange range, std::size_t most) {
    return logNear(run, {range.from - kLogLead, range.to + run.info.interval}, range.from, most);
}

std::vector<LogLine> logAt(const Run& run, const Finding& finding, std::size_t most) {
    const Time start = finding.when.from;
    const Time lead = kLogLead + run.info.interval;
    if (finding.kind() == FindingKind::Growth) {
        const Time error = std::max(lead, run.info.duration / kRunToOnsetError);
        return logNear(run, {start - error, start + error}, start, most);
    }
    if (!isJump(finding.kind()) && !isFailure(finding.kind()) && finding.kind() != FindingKind::Restart)
        return {};
    return logNear(run, {start - lead, finding.when.to + lead / 2}, start + run.info.interval / 2, most);
}

} // namespace tidemark
