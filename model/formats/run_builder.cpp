#include "model/formats/run_builder.h"

#include "model/analysis/statistics.h"
#include "model/core/error.h"
#include "model/store/chunk.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace tidemark {
namespace {

constexpr std::size_t kMostSeries = 200'000;
/// A process whose readings stop this many of its spacings before the others' has ended.
constexpr int kSilentSpacings = 2;

Time spacingIn(const std::vector<Point>& points) {
    std::vector<double> pauses;
    for (std::size_t i = 1; i < points.size(); i += points.size() / 2000 + 1)
        if (points[i].time > points[i - 1].time)
            pauses.push_back(toSeconds(points[i].time - points[i - 1].time));
    return fromSeconds(median(pauses));
}

} // namespace

std::optional<Bytes> sizeFrom(std::optional<double> number, Bytes unit) {
    const double bytes = number.value_or(-1) * double(unit);
    return bytes >= 0 && bytes < 0x1p50 ? std::optional(std::llround(bytes)) : std::nullopt;
}

ProcessId RunBuilder::processFor(const std::string& key, const Process& process) {
    const auto [entry, isNew] = m_ids.try_emplace(key, ProcessId(m_processes.size() + 1));
    if (isNew)
        m_processes.push_back(process);
    return entry->second;
}

std::vector<Point>& RunBuilder::readings(const SeriesKey& key) {
    if (m_readings.size() > kMostSeries)
        throw Error("there are more than 200,000 series", "Import fewer at a time.");
    return m_readings[key];
}

/// Numbers the processes in the order of their first readings, and leaves out those that have none.
void RunBuilder::settleProcesses(Run& run) {
    std::vector<std::pair<Time, ProcessId>> starts;
    for (const auto& [key, points] : m_readings)
        if (key.process != ProcessId::Tree)
            starts.emplace_back(points.front().time, key.process);
    std::ranges::sort(starts);
    std::map<ProcessId, ProcessId> ids{{ProcessId::Tree, ProcessId::Tree}};
    for (const auto& [start, old] : starts) {
        if (!ids.try_emplace(old, ProcessId(run.processes.size() + 1)).second)
            continue;
        Process& process = run.processes.emplace_back(m_processes[std::size_t(old) - 1]);
        process.id = ids[old];
        process.life = {start, start};
        process.bornInRun |= start > Time::zero();
    }
    for (auto& [key, points] : std::exchange(m_readings, {}))
        m_readings[{key.dimension, key.group, ids[key.process]}] = std::move(points);
}

std::optional<Run> RunBuilder::finish(RunInfo info, bool wallClock) {
    Time origin = Time::max();
    std::vector<double> spacings;
    for (auto& [key, points] : m_readings) {
        std::ranges::stable_sort(points, {}, &Point::time);
        if (key.dimension == kMetricDimension)
            points.erase(std::ranges::find_if(points.rbegin(), points.rend(), &Point::known).base(), points.end());
        points.erase(points.begin(), std::ranges::find_if(points, &Point::known));
        origin = points.empty() ? origin : std::min(origin, points.front().time);
        if (const Time spacing = spacingIn(points); spacing > Time::zero())
            spacings.push_back(toSeconds(spacing));
    }
    std::erase_if(m_readings, [](const auto& series) { return series.second.empty(); });
    if (m_readings.empty())
        return {};
    Run run{std::move(info)};
    run.info.complete = true;
    run.info.interval = spacings.empty() ? 1s : fromSeconds(quantile(spacings, 0.1));
    run.info.startedAt = wallClock ? std::optional(origin) : std::nullopt;
    for (auto& [key, points] : m_readings) {
        for (Point& point : points)
            point.time -= origin;
        if (points.back().time > 24h * 365 * 50)
            throw Error("the file's times span more than 50 years", "Check the column of times, and its unit.");
        run.info.duration = std::max(run.info.duration, points.back().time);
    }
    settleProcesses(run);

    std::set<std::pair<Time, Time>> gaps;
    for (auto& [key, points] : m_readings) {
        Series& series = run.series[key];
        const Time spacing = std::max(spacingIn(points), run.info.interval);
        ChangeFilter filter;
        Point last{-1us, kUnknown};
        const auto add = [&](Point point) {
            last = {std::max(point.time, last.time + 1us), point.value};
            filter.add(last, [&](Point kept) { series.append(kept); });
        };
        Time lastKnown{};
        for (const Point& point : points) {
            if (last.known() &&
                (!point.known() || toSeconds(point.time - last.time) > m_gapFactor * toSeconds(spacing)))
                add({last.time, kUnknown});
            if (point.known() && !last.known() && !series.empty() && key.dimension == kMetricDimension)
                gaps.emplace(lastKnown, point.time);
            if (point.known())
                add({lastKnown = point.time, point.value});
        }
        filter.flush([&](Point kept) { series.append(kept); });
        run.info.duration = std::max(run.info.duration, series.end());
        if (key.process == ProcessId::Tree || key.dimension != kMetricDimension)
            continue;
        Process& process = run.processes[std::size_t(key.process) - 1];
        process.readings = std::max<std::int64_t>(process.readings, std::ranges::count_if(points, &Point::known));
        process.life.to = std::max(process.life.to, series.end());
        process.ended |= process.life.to + kSilentSpacings * spacing < run.info.duration;
        if (key.group == infoOf(Metric::Rss).key)
            process.peakRss = series.peak()->value;
    }
    // Sources read their series at different moments. One that is merely not due yet must not drop out of the total.
    for (Process& process : run.processes)
        process.life.to = process.ended ? process.life.to : run.info.duration;
    for (auto& [key, series] : run.series)
        series.holdUntil(key.process == ProcessId::Tree ? run.info.duration : run.process(key.process)->life.to);
    for (const auto& [from, to] : gaps)
        run.events.push_back({.kind = event::kGap, .when = {from, to}, .text = "the source has no readings"});
    m_readings.clear();
    return run;
}

} // namespace tidemark
