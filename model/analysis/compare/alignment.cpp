#include "model/analysis/compare/alignment.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>

namespace tidemark {
namespace {

std::optional<Time> markIn(const Run& run, const std::string& text) {
    std::optional<Time> first;
    for (const Event& mark : run.events)
        if ((mark.kind == event::kMark || mark.kind == event::kSpan) && mark.text == text)
            first = std::min(first.value_or(Time::max()), mark.when.from);
    return first;
}

Time anchorOf(const Side& side, const Alignment& alignment) {
    if (alignment.by == Alignment::By::Mark) {
        const auto time = markIn(*side.run, alignment.mark);
        if (!time)
            throw Error(quote(side.name) + " has no mark " + quote(alignment.mark), "Add one, or align another way.");
        return *time;
    }
    if (alignment.by != Alignment::By::WarmUp)
        return {};
    // With restarts, the total's own warm-up means little, and that of the first generations is what counts.
    std::optional<Time> end;
    for (const Lane& lane : side.report->lanes.lanes)
        if (const Shape& first = lane.generations.front().shape; first.judged && lane.generations.size() > 1)
            end = std::min(end.value_or(Time::max()), first.steady.from);
    if (!end && !side.report->total.judged)
        throw Error(quote(side.name) + " is too short to tell where its warm-up ends", "Align at the start.");
    return end.value_or(side.report->total.steady.from);
}

Series cut(const Series& series, TimeRange range) {
    Series part;
    if (series.empty() || series.start() > range.to || series.end() < range.from)
        return part;
    const std::size_t first = series.countUntil(range.from);
    for (const Point& point : series.points().first(series.countUntil(range.to)).subspan(first - (first > 0)))
        part.append({std::max(point.time, range.from) - range.from, point.value});
    part.holdUntil(std::min(series.end(), range.to) - range.from);
    return part;
}

/// A census lists only changes, so each process's first takes over the lists of those before it. Later rows prevail.
std::vector<std::shared_ptr<const Census>> censusesIn(const Run& run, TimeRange range,
                                                      const std::map<ProcessId, ProcessId>& ids) {
    std::vector<std::shared_ptr<const Census>> kept;
    std::map<ProcessId, Census> earlier;
    for (const auto& census : run.censuses) {
        if (census->time > range.to || !ids.contains(census->process))
            continue;
        Census& moved = earlier[census->process];
        std::ranges::copy(census->holdings, std::back_inserter(moved.holdings));
        std::ranges::copy(census->fills, std::back_inserter(moved.fills));
        std::ranges::copy(census->chains, std::back_inserter(moved.chains));
        if (census->time < range.from)
            continue;
        moved.process = ids.at(census->process);
        moved.time = census->time - range.from;
        moved.hasOwners = census->hasOwners;
        moved.hasTypes = census->hasTypes;
        kept.push_back(std::make_shared<Census>(std::exchange(moved, {})));
    }
    return kept;
}

} // namespace

Alignment Alignment::parse(std::string_view text) {
    if (text.starts_with("mark:"))
        return {By::Mark, std::string(text.substr(5))};
    if (text != "start" && text != "warm-up" && text != "stretch")
        throw Error(quote(text) + " is not a way to align runs", "Use start, warm-up, stretch or mark:NAME.");
    return {text == "start" ? By::Start : text == "warm-up" ? By::WarmUp : By::Stretch};
}

bool isSameJob(const Side& a, const Side& b) {
    const auto finished = [](const Run& run) {
        return run.info.source == "run" && run.info.slicedAt == Time::zero() && !run.processes.empty() &&
               run.processes.front().exitCode == 0;
    };
    return finished(*a.run) && finished(*b.run) && a.run->info.command == b.run->info.command;
}

std::vector<TimeMap> align(std::span<const Side> sides, const Alignment& alignment) {
    Time longest{};
    for (const Side& side : sides)
        longest = std::max(longest, side.run->info.duration);
    std::vector<TimeMap> maps;
    for (const Side& side : sides) {
        const Time own = side.run->info.duration;
        const bool stretched = alignment.by == Alignment::By::Stretch && own > Time::zero();
        maps.push_back({(maps.size() == 1 ? alignment.shift : Time{}) - anchorOf(side, alignment),
                        stretched ? toSeconds(longest) / toSeconds(own) : 1});
    }
    const Time earliest = std::ranges::min(maps, {}, &TimeMap::offset).offset;
    for (TimeMap& map : maps)
        map.offset -= earliest;
    return maps;
}

std::vector<std::string> marksInAll(std::span<const Side> sides) {
    constexpr std::size_t kMostOffered = 30;
    std::vector<std::string> marks;
    for (const Event& mark : sides.front().run->events)
        if ((mark.kind == event::kMark || mark.kind == event::kSpan) && marks.size() < kMostOffered &&
            std::ranges::find(marks, mark.text) == marks.end() &&
            std::ranges::all_of(sides, [&](const Side& side) { return markIn(*side.run, mark.text).has_value(); }))
            marks.push_back(mark.text);
    return marks;
}

Series mapped(const Series& series, const TimeMap& map) {
    if (map.offset == Time::zero() && map.stretch == 1)
        return series;
    Series moved;
    moved.reserve(series.points().size());
    for (const Point& point : series.points())
        moved.append({map(point.time), point.value});
    moved.holdUntil(map(series.end()));
    return moved;
}

Run sliceOf(const Run& run, TimeRange range) {
    range.to = std::min(range.to, run.info.duration);
    if (range.from >= range.to)
        throw Error("a range to compare is empty or outside its run",
                    "The run lasts " + formatDuration(run.info.duration) + ".");
    const auto within = [&](TimeRange when) {
        return TimeRange{std::clamp(when.from, range.from, range.to) - range.from,
                         std::clamp(when.to, range.from, range.to) - range.from};
    };
    Run slice{.info = run.info, .rolledUp = run.rolledUp, .objectNames = run.objectNames, .heap = run.heap};
    slice.info.duration = range.length();
    slice.info.slicedAt += range.from;
    for (Tier& tier : slice.info.tiers) // Its buckets no longer begin where the file's do, so each must span two.
        tier = {tier.until - range.from, 2 * tier.width};
    slice.info.overview = false;
    slice.info.readWidth *= 2;
    slice.info.listedFrom = std::max(Time{}, run.info.listedFrom - range.from);
    slice.info.complete |= std::exchange(slice.info.live, false);
    if (run.info.startedAt)
        *slice.info.startedAt += range.from;

    std::map<ProcessId, ProcessId> ids{{ProcessId::Tree, ProcessId::Tree}};
    for (Process process : run.processes) {
        if (!process.life.overlaps(range))
            continue;
        const auto peak = [&](Metric metric) {
            const Extremes seen = run.seriesOf(metric, process.id).extremes(range);
            return seen.known() ? std::optional(seen.highest) : std::nullopt;
        };
        process.peakRss = peak(Metric::Rss);
        process.peakPss = peak(Metric::Pss);
        process.peakUss = peak(Metric::Uss);
        process.bornInRun &= process.life.from >= range.from;
        if (process.life.to > range.to) {
            process.ended = false;
            process.exitCode = process.signal = std::nullopt;
        }
        process.life = within(process.life);
        process.readWidth *= 2;
        process.readings = std::min(process.readings, process.life.length() / std::max(run.info.interval, 1us) + 1);
        process.parent = ids.contains(process.parent) ? ids[process.parent] : ProcessId::Tree;
        process.storedAs = process.storedAs.value_or(process.id);
        process.id = ids[process.id] = ProcessId(slice.processes.size() + 1);
        slice.processes.push_back(std::move(process));
    }
    for (const auto& [key, series] : run.series)
        if (ids.contains(key.process))
            slice.series[{key.dimension, key.group, ids[key.process]}] = cut(series, range);
    slice.censuses = censusesIn(run, range, ids);
    for (const Event& original : run.events) {
        const bool timeless = original.kind == event::kNotSeen || original.kind == event::kNote ||
                              original.kind == event::kStacksAttached || original.kind == event::kPer ||
                              original.kind == event::kSpansAre;
        if ((!timeless && !original.when.overlaps(range)) || !ids.contains(original.process))
            continue;
        Event& kept = slice.events.emplace_back(original);
        kept.when = within(kept.when);
        kept.process = ids[kept.process];
    }
    std::vector<LogLine> log;
    for (const LogLine& line : *run.log)
        if (line.time && range.contains(*line.time))
            log.push_back({*line.time - range.from, line.text});
    slice.log = std::make_shared<const std::vector<LogLine>>(std::move(log));
    return slice;
}

} // namespace tidemark
