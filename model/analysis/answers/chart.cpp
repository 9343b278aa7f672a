#include "model/analysis/answers/chart.h"

#include "model/analysis/answers/ranked_lanes.h"
#include "model/analysis/answers/shown_groups.h"
#include "model/analysis/curve/statistics.h"
#include "model/analysis/holders/object_groups.h"
#include "model/analysis/roles/held_memory.h"
#include "model/analysis/roles/succession.h"
#include "model/analysis/witnesses/collected_heap.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostBands = 6;
constexpr int kSamples = 48;

std::vector<Time> momentsIn(TimeRange range) {
    std::vector<Time> times;
    for (int i = 0; i <= kSamples; ++i)
        times.push_back(range.from + range.length() / kSamples * i);
    return times;
}

/// The one lane whose restarts start the whole anew. Among several workers, one restart is only a dip.
const Lane* restartedLane(const Lanes& lanes) {
    const Lane* restarted = nullptr;
    for (const Lane& lane : lanes.lanes)
        if (!lane.folded && lane.generations.size() > 1 && std::exchange(restarted, &lane))
            return nullptr;
    const bool alone = restarted && std::ranges::none_of(lanes.lanes, [&](const Lane& other) {
                           return &other != restarted && (other.role == restarted->role || other.trend.ongoingGrowth());
                       });
    return alone ? restarted : nullptr;
}

/// Start-up may give memory back late. Measured from before that fall, all later growth would lie below zero.
Time afterEarlyFall(const Series& whole, TimeRange work) {
    const std::vector<Time> times = momentsIn({work.from, work.from + work.length() / 3});
    const std::vector<Bytes> sizes = whole.valuesAt(times);
    const auto restingAt = [&](std::size_t i) { return *std::max_element(&sizes[i], &sizes[i + kSamples / 4]); };
    std::size_t lowest = 0;
    for (std::size_t i = 1; i + kSamples / 4 < sizes.size(); ++i)
        lowest = restingAt(i) < restingAt(lowest) && sizes[i] > 0 ? i : lowest;
    const Bytes fall = sizes.front() - restingAt(lowest);
    const Bytes rise = whole.valueAt(work.to).value_or(0) - restingAt(lowest);
    return fall > 0 && rise > 0 && fall > rise / 10 ? times[lowest] : work.from;
}

Series gainOf(const Group& group, std::vector<Stage> stages) {
    // A census may first have seen the group after the work began.
    if (!group.counts.empty() && stages.size() == 1)
        stages.front().work.from = std::max(stages.front().work.from, group.series.start());
    return changeOf(group.series, stages);
}

/// What stays counts for more than what comes and goes.
Bytes weightOfGain(const Series& gain, std::span<const Stage> stages) {
    Bytes weight = 0;
    for (const Stage& stage : stages)
        weight += gain.valueAt(std::min(stage.work.to, gain.end())).value_or(0) +
                  std::max<Bytes>(0, gain.extremes(stage.work).highest) / 4;
    return weight;
}

/// The causes, and then the roles that grow.
std::vector<std::string> blamedIn(const Report& report) {
    std::vector<std::string> names;
    std::ranges::transform(report.verdict.causes, std::back_inserter(names), &Cause::name);
    for (const Lane& lane : report.lanes.lanes)
        if (report.verdict.growth() && rateOf(lane) > 0)
            names.push_back(printable(lane.role));
    return names;
}

/// Returns how many of the first bands the verdict blames.
std::size_t addBands(Chart& chart, const std::vector<std::string>& causes, const std::vector<Group>& groups,
                     bool thinOnesToo) {
    struct Ranked {
        const Group* group = nullptr;
        Series drawn;
        std::size_t cause = 0; ///< Its place among the causes, or their number.
        Bytes weight = 0;
    };
    std::vector<Ranked> ranked;
    for (const Group& group : groups) {
        const std::size_t cause = std::ranges::find(causes, printable(group.name)) - causes.begin();
        if (!chart.zero)
            ranked.push_back({&group, group.series, causes.size()});
        // These are estimated from samples, whose noise is larger than a slow leak.
        else if (cause < causes.size() || group.name != owners::kNoName.name)
            if (const Series gain = gainOf(group, chart.stages); !gain.empty())
                ranked.push_back({&group, gain, cause, weightOfGain(gain, chart.stages)});
    }
    std::ranges::stable_sort(ranked, {}, [](const Ranked& each) { return std::pair(each.cause, -each.weight); });

    const Bytes least = ranked.empty() || thinOnesToo ? 0 : ranked.front().drawn.highest() / 50;
    std::size_t blamed = 0;
    std::vector<Series> rest;
    for (const Ranked& each : ranked) {
        const bool isCause = each.cause < causes.size();
        const bool visible = each.drawn.highest() >= least && (!chart.zero || each.weight > least / 2);
        if (chart.bands.size() < kMostBands &&
            (isCause || visible || (!chart.zero && rest.empty() && &each == &ranked.back()))) {
            chart.bands.push_back({each.group->name, each.drawn});
            blamed += isCause ? 1 : 0;
        } else {
            rest.push_back(each.group->series);
        }
    }
    chart.named = chart.bands.size();
    // Summed first, so that what some of them lose counts against what others gain.
    const Series others = chart.zero ? changeOf(sumOf(rest), chart.stages) : sumOf(rest);
    if (others.highest() > least / 2)
        chart.bands.push_back({"All others", others});
    return blamed;
}

/// A job's stages are stacked in this order, so that a later one does not lift those before it.
Time arrivalOf(const Group& group) {
    const Bytes half = group.series.highest() / 2;
    const auto points = group.series.points();
    const auto reached = std::ranges::find_if(points, [&](const Point& point) { return point.value >= half; });
    return reached == points.end() ? Time{} : reached->time;
}

bool fitUnder(std::span<const Group> groups, const Series& line, Bytes zero, TimeRange work) {
    constexpr double kMostExcess = 1.1;
    const std::vector<Time> times = momentsIn({work.from + work.length() / 2, work.to});
    std::vector<double> room;
    for (const Bytes size : line.valuesAt(times))
        room.push_back(kMostExcess * double(std::max<Bytes>(0, size - zero)));
    for (const Group& group : groups)
        std::ranges::transform(room, group.series.valuesAt(times), room.begin(),
                               [](double left, Bytes size) { return left - double(size); });
    return quantile(room, 0.5) >= 0; // A dip of the line, as when a child ends, says nothing.
}

} // namespace

ChartView explainingView(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    if (run.dumps() > 0)
        return {explainingDimension(run, report), !verdict.causes.empty()};
    if (verdict.as<state::Peaked>() || explainingDimension(run, report) == Dimension::Span)
        return {explainingDimension(run, report)};
    const bool hasCauses = verdict.growth() && !verdict.causes.empty();
    // Blocks that were never touched would stack up above the total, and hide that very fact.
    const auto peak = [&](Metric metric) { return totalOf(run, metric).highest(); };
    const bool untouched = peak(Metric::Heap) + peak(Metric::Mapped) > 3 * peak(Metric::Rss) / 2;
    const bool fewGrow = verdict.growth() && isTree(run) &&
                         2 * std::ranges::count_if(report.lanes.lanes, &rateOf) < std::ssize(report.lanes.lanes);
    if (!hasCauses && verdict.copied == 0 && verdict.slack == 0) {
        if (fewGrow) // Their growth would be lost in the total.
            return {Dimension::Process, true};
        if (untouched || verdict.collected || (isTree(run) && !verdict.death) ||
            !(run.has(Dimension::Site) || run.hasOwners()))
            return {};
    }
    // The censuses ended early, and the stacks did not.
    const bool outlasted = hasCauses && verdict.causes.front().lastMeasured && run.has(Dimension::Site);
    return {outlasted ? Dimension::Line : explainingDimension(run, report),
            hasCauses || (verdict.copied > 0 && verdict.rise() > 0)};
}

ChartView explainingView(const Side& a, const Side& b) {
    const Side& faster = b.report->verdict.bytesPerSecond() > a.report->verdict.bytesPerSecond() ? b : a;
    const ChartView view = explainingView(*faster.run, *faster.report);
    if (!view.dimension)
        return view;
    if (view.dimension == Dimension::Span)
        return {Dimension::Line};
    // A run that has only just begun will have the same groups.
    const auto has = [](const Side& side, Dimension dimension) {
        return side.run->info.live || hasDimension(*side.run, dimension);
    };
    for (const Dimension dimension : {*view.dimension, Dimension::Line})
        if (has(a, dimension) && has(b, dimension))
            return {dimension, view.change};
    return {.change = view.change};
}

Whole judgedWhole(const Run& run, const Report& report, std::optional<Dimension> dimension, ProcessId process) {
    if (dimension == Dimension::Process || dimension == Dimension::Kind || dimension == Dimension::Mapping)
        return {}; // These add up to a metric.
    const bool ofLiveHeap = report.verdict.judgedOn == Witness::LiveHeap;
    if (!ofLiveHeap && (process != ProcessId::Tree || isTree(run)))
        return {"Memory held", heldMemoryOf(run, process)};
    std::vector<Series> parts;
    for (const Process& each : run.processes)
        if (process == ProcessId::Tree ? !isTiny(each) || run.processes.size() == 1 : each.id == process)
            parts.push_back(ofLiveHeap ? collectedHeapOf(run, each.id) : heldMemoryOf(run, each.id));
    return {ofLiveHeap ? "Live heap" : "Memory held", sumOf(parts)};
}

std::vector<Stage> stagesOf(const Run& run, const Report& report, std::optional<Dimension> dimension, ProcessId process,
                            const Series& whole) {
    std::vector<Stage> stages;
    const Lane* lane = run.process(process) ? &report.lanes.laneOf(process) : restartedLane(report.lanes);
    for (const Generation& life : lane ? lane->generations : std::span<const Generation>()) {
        if (process != ProcessId::Tree && life.process != process)
            continue;
        if (!stages.empty())
            stages.back().when.to = life.life.from - 1us;
        stages.push_back({{stages.empty() ? Time{} : life.life.from, run.info.duration}, life.work()});
    }
    if (stages.empty())
        stages.push_back({{{}, run.info.duration}, workOf(report)});
    if (const auto* peaked = report.verdict.as<state::Peaked>(); peaked && process == ProcessId::Tree)
        return {{{{}, run.info.duration}, {whole.start(), peaked->moment}}};
    if (run.info.live && (process == ProcessId::Tree || !run.process(process)->ended))
        stages.back().work.to = run.info.duration;
    for (Stage& stage : stages) {
        TimeRange& work = stage.work;
        work.to = std::min(work.to, stage.when.to);
        work.from = std::min(std::max(work.from, whole.start()), work.to);
        work.from = afterEarlyFall(whole, work);
        if (dimension)
            work = fromNextCensus(run, *dimension, work);
    }
    return stages;
}

Series changeOf(const Series& series, std::span<const Stage> stages, Bytes zero) {
    if (stages.size() == 1 && series.valueAt(stages.front().work.from).value_or(0) == zero)
        return series;
    Series change;
    for (const auto& [when, work] : stages) {
        const Bytes shift = zero - series.valueAt(work.from).value_or(0);
        const auto add = [&](Point point) {
            change.append({point.time, point.known() ? std::max<Bytes>(0, point.value + shift) : kUnknown});
        };
        if (const auto first = series.valueAt(when.from))
            add({when.from, *first});
        for (std::size_t i = series.countUntil(when.from), end = series.countUntil(when.to); i < end; ++i)
            add(series.points()[i]);
        if (const auto last = series.valueAt(when.to))
            add({when.to, *last});
    }
    change.holdUntil(series.end());
    return change;
}

TimeRange tellingWorkOfGroups(const Run& run, const Report& report, ProcessId process, std::span<const Stage> stages) {
    TimeRange work = tellingWork(stages);
    // Growth that lasts is in a process that does, and is far more than that.
    if (process == ProcessId::Tree && !report.verdict.growth())
        work.from = std::min(std::max(work.from, run.info.listedFrom), work.to);
    return work;
}

TimeRange tellingWork(std::span<const Stage> stages) {
    const auto lengthOf = [](const Stage& stage) { return stage.work.length(); };
    const Time longest = lengthOf(std::ranges::max(stages, {}, lengthOf));
    return std::find_if(stages.rbegin(), stages.rend(),
                        [&](const Stage& stage) { return lengthOf(stage) >= longest / 3; })
        ->work;
}

Chart chartOf(const Report& report, Whole whole, std::vector<Stage> stages, const std::vector<Group>& groups,
              bool change, bool thinBandsToo) {
    Chart chart{std::move(whole), std::move(stages)};
    chart.line = chart.whole.series;
    if (change) {
        for (const Stage& stage : chart.stages)
            chart.zero = std::max(chart.zero.value_or(0), chart.line.valueAt(stage.work.from).value_or(0));
        chart.line = changeOf(chart.line, chart.stages, *chart.zero);
    }
    const std::size_t blamed = addBands(chart, blamedIn(report), groups, thinBandsToo);
    if (report.verdict.as<state::Peaked>() && !change)
        std::ranges::stable_sort(std::span(chart.bands).first(chart.named), {}, arrivalOf);
    chart.underLine = fitUnder(std::span(chart.bands).first(blamed > 0 ? blamed : chart.bands.size()), chart.line,
                               chart.zero.value_or(0), tellingWork(chart.stages));
    return chart;
}

Chart chartOf(const Run& run, const Report& report, const StackSource& stacks, ChartView view) {
    const Metric metric = metricOf(report, view.dimension);
    Whole whole = view.change || report.verdict.judgedOn == Witness::LiveHeap
                      ? judgedWhole(run, report, view.dimension, ProcessId::Tree)
                      : Whole();
    if (whole.series.empty())
        whole = {totalLabel(run, metric), totalOf(run, metric)};
    std::vector<Stage> stages = stagesOf(run, report, view.dimension, ProcessId::Tree, whole.series);
    std::vector<Group> groups;
    if (view.dimension)
        groups = shownGroupsOf(run, report, stacks, *view.dimension, metric, ProcessId::Tree, endsOf(stages));
    std::erase_if(groups, [&](const Group& group) { return group.apart && view.dimension != Dimension::Kernel; });
    Chart chart = chartOf(report, std::move(whole), std::move(stages), groups, view.change, false);
    chart.slantsOver = slantingGapOf(view.dimension, run.info.duration);
    return chart;
}

std::vector<Time> endsOf(std::span<const Stage> stages) {
    constexpr std::size_t kMostStages = 40;
    std::vector<Time> ends;
    for (const Stage& stage : stages.last(std::min(stages.size(), kMostStages)))
        ends.insert(ends.end(), {stage.when.from, stage.work.from, stage.work.to});
    return ends;
}

std::vector<Bytes> slantedAt(const Series& series, std::span<const Time> times, Time longest) {
    std::vector<Bytes> values = series.valuesAt(times);
    const auto points = series.points();
    const std::vector<std::size_t> counts = series.countsUntil(times);
    for (std::size_t i = 0; i < times.size(); ++i) {
        if (counts[i] == 0 || counts[i] == points.size())
            continue;
        const Point& before = points[counts[i] - 1];
        const Point& after = points[counts[i]];
        if (before.known() && after.known() && after.time - before.time <= longest)
            values[i] += Bytes(double(after.value - before.value) * toSeconds(times[i] - before.time) /
                               toSeconds(after.time - before.time));
    }
    return values;
}

Time slantingGapOf(std::optional<Dimension> dimension, Time duration) {
    if (dimension == Dimension::Line) // It has a point at each moment at which it was worked out.
        return duration;
    return !dimension || isFromStacks(*dimension) || dimension == Dimension::Reported || dimension == Dimension::Span
               ? Time{}
               : duration / 15;
}

double roundStep(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5})
        if (power * factor >= least)
            return power * factor;
    return power * 10;
}

Time roundStep(Time least, Axis axis) {
    static constexpr Time kSteps[] = {1s,    2s,    5s,    10s, 15s, 30s, 1min, 2min, 5min,
                                      10min, 15min, 30min, 1h,  2h,  3h,  6h,   12h,  24h};
    if (axis != Axis::Seconds) // Its labels are longer.
        return Time(std::llround(roundStep(std::max(1.0, 1.6 * double(least.count())))));
    if (least < 500ms)
        return fromSeconds(roundStep(std::max(toSeconds(least), 1e-3)));
    const auto* fitting = std::ranges::lower_bound(kSteps, least);
    return fitting != std::end(kSteps) ? *fitting : 24h * std::llround(roundStep(toSeconds(least) / toSeconds(24h)));
}

std::vector<TrendLine> laidOn(const Series& curve, const TrendLine& line, const Findings& findings, bool onTroughs) {
    const TimeRange whole{line.from.time, line.to.time};
    const Bytes rise = line.to.value - line.from.value;
    const double rate = double(rise) / toSeconds(whole.length());
    std::vector<TimeRange> pieces{whole};
    for (const Finding& jump : findings) {
        const auto* fell = jump.as<found::Fell>();
        const bool lasts =
            jump.kind() == FindingKind::Step || jump.kind() == FindingKind::Restart || (fell && !fell->notch.recovered);
        if (lasts && !onTroughs && jump.bytes > rise / 20 && pieces.back().contains(jump.when.from) &&
            (line.process == ProcessId::Tree || jump.process == line.process)) {
            pieces.back().to = jump.when.from;
            pieces.push_back({jump.when.to, whole.to});
        }
    }
    std::vector<TrendLine> laid;
    for (const TimeRange piece : pieces) {
        std::vector<double> offsets;
        const std::vector<Time> times = piece.length() > whole.length() / 20 ? momentsIn(piece) : std::vector<Time>();
        const std::vector<Bytes> sizes = slantedAt(curve, times, Time::max());
        for (std::size_t i = 0; i < times.size(); ++i)
            if (curve.valueAt(times[i]))
                offsets.push_back(double(sizes[i]) - rate * toSeconds(times[i] - piece.from));
        const double spread = onTroughs ? quantile(offsets, 0.25) - quantile(offsets, 0.02)
                                        : quantile(offsets, 0.8) - quantile(offsets, 0.2);
        const double start = quantile(offsets, onTroughs ? 0.1 : 0.5);
        if (!offsets.empty() && spread < double(rise) / 2)
            laid.push_back({line.process,
                            {piece.from, boundedBytes(start)},
                            {piece.to, boundedBytes(start + rate * toSeconds(piece.length()))}});
    }
    return laid;
}

} // namespace tidemark
