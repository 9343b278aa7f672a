#include "model/analysis/diagnosis/census_gains.h"

#include "model/analysis/diagnosis/shares.h"

#include <cmath>

namespace tidemark {
namespace {

/// A census is stale if it is from before this share of the growth.
constexpr double kStale = 0.6;
/// A census is no baseline if it traced less than the last one did, by this share of the growth.
constexpr double kMostUntraced = 0.1;

/// Censuses come thick at first, and seldom once their budget is spent. Each part of the time should count alike.
std::vector<Observation> evenlySpaced(const std::vector<Observation>& points) {
    std::vector<Observation> even = points;
    for (std::size_t i = 1, after = 1; i + 1 < even.size(); ++i) {
        const double time = std::lerp(points.front().time, points.back().time, double(i) / double(even.size() - 1));
        while (points[after].time < time)
            ++after;
        const Observation& before = points[after - 1];
        even[i] = {time, std::lerp(before.value, points[after].value,
                                   (time - before.time) / (points[after].time - before.time))};
    }
    return even;
}

/// The moments within a line. A single one has the one before it for company, if most of the time between them is in
/// the line: what came earlier was the start-up.
std::vector<Time> momentsIn(const std::vector<Time>& all, const TrendLine& line) {
    constexpr std::size_t kEnough = 60;
    auto first = std::ranges::lower_bound(all, line.from.time);
    const auto end = std::ranges::upper_bound(all, line.to.time);
    if (end - first == 1 && first != all.begin() && *first - line.from.time > line.from.time - first[-1])
        --first;
    const std::size_t count = std::max<std::ptrdiff_t>(0, end - first);
    const std::size_t kept = std::min(count, kEnough);
    std::vector<Time> times;
    for (std::size_t i = 0; i < kept && kept > 1; ++i)
        times.push_back(first[i * (count - 1) / (kept - 1)]);
    return times;
}

/// What one census left untraced and a later one gave to its owner is no gain. Leaves two moments to measure between.
std::size_t firstWellTraced(const GroupCounts& untraced, const std::vector<Time>& times, const TrendLine& line) {
    const double most =
        double(untraced.at(times.back()).bytes) + kMostUntraced * double(line.to.value - line.from.value);
    std::size_t first = 0;
    while (first + 2 < times.size() && double(untraced.at(times[first]).bytes) > most)
        ++first;
    return first;
}

double leastSquaresSlope(const std::vector<Observation>& points) {
    double mean = 0;
    for (const Observation& point : points)
        mean += point.time / double(points.size());
    double along = 0;
    double spread = 0;
    for (const Observation& point : points) {
        along += (point.time - mean) * point.value;
        spread += (point.time - mean) * (point.time - mean);
    }
    return along / spread;
}

/// 0 for a count that only comes and goes: its last third then overlaps its first.
double clearSlope(const std::vector<Observation>& points) {
    const std::size_t third = std::max<std::size_t>(1, points.size() / 3);
    const auto early = std::ranges::minmax(std::span(points).first(third), {}, &Observation::value);
    const auto late = std::ranges::minmax(std::span(points).last(third), {}, &Observation::value);
    return late.min.value > early.max.value || late.max.value < early.min.value ? leastSquaresSlope(points) : 0;
}

double netSlope(const std::vector<Observation>& points) {
    return (points.back().value - points.front().value) / (points.back().time - points.front().time);
}

double lastingSlope(const std::vector<Observation>& points) {
    const bool rose = std::max(points.back().value, points[points.size() / 2].value) > points.front().value;
    return rose ? keptSlope(points) : 0;
}

} // namespace

CensusGains::CensusGains(const Run& run, const CensusTable& table, std::span<const TrendLine> lines,
                         std::optional<int> untraced) {
    for (const TrendLine& line : lines) {
        const std::size_t before = m_stretches.size();
        for (const ProcessCounts& counts : table) {
            if (line.process != counts.process && line.process != ProcessId::Tree)
                continue;
            std::vector<Time> times = momentsIn(counts.times, line);
            if (times.empty())
                continue;
            const std::size_t baseline = untraced && counts.groups.contains(*untraced)
                                             ? firstWellTraced(counts.groups.at(*untraced), times, line)
                                             : 0;
            m_stretches.push_back({&counts, &line, std::move(times), overlapOf(run, counts.process, line),
                                   std::min(line.to.time, run.process(counts.process)->life.to), baseline});
        }
        m_whole += m_stretches.size() > before ? double(line.to.value - line.from.value) : 0;
        m_end = std::max(m_end, line.to.time);
    }
}

std::map<int, double> CensusGains::gainsBy(double (*slopeOf)(const std::vector<Observation>&),
                                           std::int64_t Count::* measure) const {
    std::map<int, double> gains;
    for (const Stretch& stretch : m_stretches) {
        const auto times = std::span(stretch.times).subspan(stretch.baseline);
        for (const auto& [group, counts] : stretch.counts->groups) {
            if (counts.bytes.countUntil(times.front()) == counts.bytes.countUntil(times.back()))
                continue;
            std::vector<Observation> points;
            points.reserve(times.size());
            for (const Time time : times)
                points.push_back({toSeconds(time), double(counts.at(time).*measure)});
            gains[group] += slopeOf(evenlySpaced(points)) * toSeconds(stretch.length);
        }
    }
    return gains;
}

std::map<int, double> CensusGains::sharesOf(std::map<int, double> gains) const {
    std::erase_if(gains, [&](const auto& group) { return group.second <= 0 || m_whole <= 0; });
    for (auto& [group, gain] : gains)
        gain /= m_whole;
    return gains;
}

std::map<int, double> CensusGains::shares() const {
    return sharesOf(gainsBy(lastingSlope));
}

std::map<int, double> CensusGains::netShares() const {
    return sharesOf(gainsBy(netSlope));
}

std::map<int, double> CensusGains::plainGains() const {
    return gainsBy(leastSquaresSlope);
}

std::map<int, double> CensusGains::objectGains() const {
    return gainsBy(clearSlope, &Count::objects);
}

bool CensusGains::roseRepeatedly(int group) const {
    constexpr Bytes kLargestToLeast = 20;
    std::vector<Bytes> rises{0, 0};
    for (const Stretch& stretch : m_stretches)
        if (const auto counts = stretch.counts->groups.find(group); counts != stretch.counts->groups.end())
            for (std::size_t i = 1; i < stretch.times.size(); ++i)
                rises.push_back(counts->second.at(stretch.times[i]).bytes -
                                counts->second.at(stretch.times[i - 1]).bytes);
    std::ranges::partial_sort(rises, rises.begin() + 2, std::greater());
    return rises[1] > rises[0] / kLargestToLeast;
}

bool CensusGains::onlyTookOver(int group) const {
    const auto tookOverIn = [&](const Stretch& stretch) {
        const auto own = stretch.counts->groups.find(group);
        if (own == stretch.counts->groups.end() || own->second.at(stretch.times.front()).bytes > 0)
            return false;
        const auto appears =
            std::ranges::find_if(stretch.times, [&](Time time) { return own->second.at(time).bytes > 0; });
        return appears != stretch.times.end() && std::ranges::any_of(stretch.counts->groups, [&](const auto& other) {
                   return other.second.at(appears[-1]).bytes - other.second.at(*appears).bytes >
                          own->second.at(*appears).bytes / 2;
               });
    };
    return !roseRepeatedly(group) && std::ranges::any_of(m_stretches, tookOverIn);
}

Count CensusGains::atEnd(int group) const {
    Count sum;
    for (const Stretch& stretch : m_stretches)
        if (const auto counts = stretch.counts->groups.find(group);
            counts != stretch.counts->groups.end() && stretch.end >= m_end * 9 / 10)
            sum += counts->second.at(stretch.times.back());
    return sum;
}

Time CensusGains::age() const {
    Time sum{};
    int count = 0;
    for (const Stretch& stretch : m_stretches) {
        if (stretch.end == stretch.line->to.time) {
            sum += stretch.end - stretch.times.back();
            ++count;
        }
    }
    return sum / std::max(1, count);
}

std::optional<Time> CensusGains::staleSince() const {
    std::optional<Time> last;
    for (const Stretch& stretch : m_stretches) {
        const TrendLine& line = *stretch.line;
        if (stretch.times.back() >= line.from.time + (line.to.time - line.from.time) * kStale)
            return {};
        last = std::max(last.value_or(Time{}), stretch.times.back());
    }
    return last;
}

} // namespace tidemark
