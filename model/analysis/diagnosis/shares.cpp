#include "model/analysis/diagnosis/shares.h"

#include "model/core/objects.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <cmath>

namespace tidemark {
namespace {

/// A census is stale if it is from before this share of the growth.
constexpr double kStale = 0.6;

/// What a runtime samples is known only when it reports, and as of the collection before. Where those moments are few,
/// the steps between them are no floor. Empty where they are many, or the site is not the runtime's.
std::vector<Observation> atRuntimeReadings(const Run& run, ProcessId process, const Series& site, TimeRange span) {
    constexpr std::size_t kFewReadings = 32;
    const auto sampled = run.seriesOf(runtime_heap::kDimension, runtime_heap::kSampled, process).points();
    const auto live = run.seriesOf(runtime_heap::kDimension, runtime_heap::kLive, process).points();
    const bool byCollection = live.size() < sampled.size();
    const auto moments = byCollection ? live : sampled;
    std::vector<Observation> points;
    for (std::size_t i = 0; i < moments.size() && moments.size() < kFewReadings; ++i) {
        // A census follows its collection, at the latest just before the next one.
        const Time next = i + 1 < moments.size() ? std::min(moments[i + 1].time - 1ms, span.to) : span.to;
        if (moments[i].time <= next && (moments[i].time >= span.from || !byCollection))
            points.push_back({toSeconds(moments[i].time),
                              double(site.valueAt(byCollection ? next : moments[i].time + 1ms).value_or(0))});
    }
    return points.size() >= 2 && site.points().size() <= 4 * moments.size() ? points : std::vector<Observation>();
}

/// Like a buffer that doubles: it never falls, and has its last of several steps in the later half.
bool risesInSteps(const std::vector<Observation>& floor) {
    constexpr double kStep = 1.4;
    constexpr int kSeveral = 3;
    int steps = 0;
    std::size_t last = 0;
    for (std::size_t i = 1; i < floor.size(); ++i) {
        if (floor[i].value > kStep * floor[last].value) {
            ++steps;
            last = i;
        }
    }
    return steps >= kSeveral && last >= floor.size() / 2 && std::ranges::is_sorted(floor, {}, &Observation::value);
}

/// The slope of a floor, so that garbage and temporaries are not blamed. It must hold in the later half too: what was
/// taken once is no cause, nor is a buffer that only seems to grow after an attach, until its old blocks are replaced.
double keptSlope(const std::vector<Observation>& floor) {
    constexpr std::size_t kFewestToHalve = 6;
    const double whole = robustLine(floor).slope;
    if (risesInSteps(floor))
        return whole;
    return floor.size() < kFewestToHalve
               ? whole
               : std::min(whole, 2 * robustLine(std::span(floor).last(floor.size() * 2 / 3)).slope);
}

std::vector<Observation> floorWithin(const Series& series, TimeRange span) {
    constexpr int kBlocks = 16;
    std::vector<Observation> floor;
    for (int block = 0; block < kBlocks; ++block) {
        const TimeRange part{span.from + span.length() * block / kBlocks,
                             span.from + span.length() * (block + 1) / kBlocks};
        const Extremes extremes = series.extremes(part);
        floor.push_back(
            {toSeconds(part.from), part.from < series.start() || !extremes.known() ? 0 : double(extremes.lowest)});
    }
    return floor;
}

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

/// The censuses within a line or, if they are too few, the last ones before its end.
std::vector<Time> censusesFor(const Censuses& censuses, ProcessId process, const TrendLine& line) {
    constexpr std::size_t kEnough = 60;
    const std::set<Time>& all = censuses.at(process);
    auto first = all.lower_bound(line.from.time);
    const auto end = all.upper_bound(line.to.time);
    while (first != all.begin() && std::distance(first, end) < 2)
        --first;
    const std::size_t stride = std::size_t(std::distance(first, end)) / kEnough + 1;
    std::vector<Time> times;
    for (std::size_t i = 0; first != end; ++first)
        if (i++ % stride == 0)
            times.push_back(*first);
    return times;
}

} // namespace

Shares::Shares(const Run& run, std::span<const TrendLine> lines) : m_run(run), m_lines(lines) {
    for (const auto& [key, series] : run.seriesIn(run.has(objects::kOwners) ? objects::kOwners : objects::kTypes))
        for (const Point& point : series.points())
            if (point.value > 0)
                m_censuses[key.process].insert(point.time);
}

Bytes Shares::finalSize(const char* dimension, const std::string& group) const {
    Time end{};
    for (const TrendLine& line : m_lines)
        end = std::max(end, line.to.time);
    Bytes size = 0;
    for (const auto& [key, series] : m_run.seriesIn(dimension))
        for (const TrendLine& line : m_lines)
            if ((line.process == key.process || line.process == ProcessId::Tree) && line.to.time >= end * 9 / 10 &&
                printable(key.group) == group)
                size += series.valueAt(line.to.time).value_or(0);
    return size;
}

std::vector<Observation> Shares::pointsOf(const SeriesKey& key, const Series& series, const TrendLine& line) const {
    if (const std::string_view plain = objects::withoutPrefix(key.dimension);
        plain == objects::kOwners || plain == objects::kTypes || plain == objects::kHoldings ||
        plain.starts_with(objects::kContainers)) {
        std::vector<Observation> points;
        for (const Time time :
             m_censuses.contains(key.process) ? censusesFor(m_censuses, key.process, line) : std::vector<Time>())
            points.push_back({toSeconds(time), double(series.valueAt(time).value_or(0))});
        return evenlySpaced(points);
    }
    if (key.dimension == "site")
        if (auto points = atRuntimeReadings(m_run, key.process, series, {line.from.time, line.to.time});
            !points.empty())
            return points;
    // Stacks may have begun late, and what a forked child inherited is no growth.
    const Process* process = m_run.process(key.process);
    const Time begun = key.dimension == "site" ? m_run.seriesOf(Metric::Heap, key.process).start() : series.start();
    const TimeRange span{std::max(line.from.time, begun),
                         std::min(line.to.time, process ? process->life.to : series.end())};
    return span.length() > Time::zero() ? floorWithin(series, span) : std::vector<Observation>();
}

Rates Shares::of(const std::string& dimension) const {
    std::map<std::string, double> gains;
    std::set<const TrendLine*> measured;
    for (const auto& [key, series] : m_run.seriesIn(dimension)) {
        for (const TrendLine& line : m_lines) {
            if (series.empty() ||
                (line.process != key.process && line.process != ProcessId::Tree && key.process != ProcessId::Tree))
                continue;
            const std::vector<Observation> points = pointsOf(key, series, line);
            if (points.size() < 2)
                continue;
            measured.insert(&line);
            const Process* process = m_run.process(key.process);
            const Time length =
                process ? std::min(line.to.time, process->life.to) - std::max(line.from.time, process->life.from)
                        : line.to.time - line.from.time;
            if (points.back().value > points.front().value || points[points.size() / 2].value > points.front().value)
                gains[key.group] += keptSlope(points) * toSeconds(length);
        }
    }
    double whole = 0;
    for (const TrendLine* line : measured)
        whole += double(line->to.value - line->from.value);
    Rates shares;
    for (const auto& [group, gain] : gains)
        if (gain > 0 && whole > 0)
            shares.emplace_back(gain / whole, printable(group));
    std::ranges::sort(shares, std::greater());
    return shares;
}

Time Shares::censusAge() const {
    Time sum{};
    int count = 0;
    for (const TrendLine& line : m_lines) {
        for (const auto& [process, times] : m_censuses) {
            const auto after = times.upper_bound(line.to.time);
            const Process* counted = m_run.process(process);
            if ((line.process == process || line.process == ProcessId::Tree) && after != times.begin() &&
                (!counted || counted->life.to >= line.to.time)) {
                sum += line.to.time - *std::prev(after);
                ++count;
            }
        }
    }
    return sum / std::max(1, count);
}

std::optional<Time> Shares::staleCensus() const {
    std::optional<Time> last;
    for (const TrendLine& line : m_lines) {
        for (const auto& [process, times] : m_censuses) {
            if (line.process != process && line.process != ProcessId::Tree)
                continue;
            if (*times.rbegin() >= line.from.time + (line.to.time - line.from.time) * kStale)
                return {};
            last = std::max(last.value_or(Time{}), *times.rbegin());
        }
    }
    return last;
}

} // namespace tidemark
