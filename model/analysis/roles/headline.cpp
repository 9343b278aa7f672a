#include "model/analysis/roles/headline.h"

#include "model/core/runtime_heap.h"
#include "model/core/text.h"

namespace tidemark {

bool isTree(const Run& run) {
    Bytes largest = 0;
    for (const Process& process : run.processes)
        largest = std::max(largest, process.peakRss.value_or(0));
    // Those that ran beside each other may be the very ones that are not listed.
    if (run.info.listedFrom > Time::zero() &&
        run.seriesOf(Metric::Rss, ProcessId::Tree).highest() > largest + largest / 4)
        return true;
    Time launched = Time::min(); // When a launcher, such as a version manager's script, gave way to the program.
    for (const Event& exec : run.events)
        if (exec.kind == event::kExec && exec.process == ProcessId(1))
            launched = std::max(launched, exec.when.to);
    Time busyUntil = Time::min();
    for (const Process& process : run.processes) {
        const bool flashes = process.readings < 3 && process.peakRss < largest / 10;
        const bool ofLauncher = process.life.to <= launched && process.peakRss < largest / 2;
        if (process.readings == 0 || (process.ended && (flashes || ofLauncher)))
            continue;
        if (process.life.from <= busyUntil)
            return true;
        busyUntil = process.life.to;
    }
    return false;
}

Metric headlineMetric(const Run& run) {
    for (const Metric other : {Metric::Heap, Metric::Pss, Metric::Uss, Metric::Virtual, Metric::Swap})
        if (!run.has(Metric::Rss) && run.has(other))
            return other;
    return isTree(run) && run.series.contains(SeriesKey::of(Metric::Pss, ProcessId::Tree)) ? Metric::Pss : Metric::Rss;
}

Series totalOf(const Run& run, Metric metric, ProcessId only) {
    if (const Series& stored = run.seriesOf(metric, only); !stored.empty() || only != ProcessId::Tree)
        return stored;
    std::vector<Series> parts;
    for (const Process& process : run.processes)
        if (const Series& part = run.seriesOf(metric, process.id); !part.empty())
            parts.push_back(part);
    return sumOf(parts);
}

Series totalOf(const Run& run, Dimension dimension, std::string_view group, ProcessId only) {
    std::vector<Series> parts;
    for (const auto& [key, series] : run.seriesIn(dimension))
        if (key.group == group && (only == ProcessId::Tree || key.process == only))
            parts.push_back(series);
    return sumOf(parts);
}

Series heldOf(const Run& run, Metric metric, ProcessId only) {
    const Series resident = totalOf(run, run.has(metric) ? metric : headlineMetric(run), only);
    const Series swap = run.has(Metric::Rss) ? totalOf(run, Metric::Swap, only) : Series();
    return swap.extremes(0, swap.points().size()).highest > 0 ? sumOf(std::array{resident, swap}) : resident;
}

Series whileAllAreListed(const Run& run, ProcessId process, const Series& sum) {
    const Time from = run.info.listedFrom + 1us;
    if (process != ProcessId::Tree || run.info.listedFrom == Time::zero() || sum.start() >= from)
        return sum;
    Series known;
    known.append({from, sum.valueAt(from).value_or(kUnknown)});
    for (const Point& point : sum.points().subspan(sum.countUntil(from)))
        known.append(point);
    known.holdUntil(sum.end());
    return known;
}

std::string totalLabel(const Run& run, Metric metric) {
    if (metric == Metric::Heap && run.info.imported() && run.has(Dimension::Runtime, runtime_heap::kUsed))
        return "Heap in use"; // A collector's log counts garbage too.
    std::string label = std::string(infoOf(metric).label) + (metric >= Metric::Heap ? run.sinceAttach() : "");
    if (!isTree(run))
        return label;
    return "Total " + (label.size() == 3 ? label : lowerCase(label.substr(0, 1)) + label.substr(1));
}

std::optional<Peak> peakOf(const Run& run, Metric metric, ProcessId process) {
    const bool total = process == ProcessId::Tree;
    const Series series = totalOf(run, metric, process);
    const auto highest = series.peak();
    if (!highest)
        return {};
    Peak peak{*highest};
    const bool summed = total && isTree(run);
    if (metric != Metric::Rss && !(metric == Metric::Pss && summed))
        return peak;
    for (const Event& mark : run.events) {
        if (mark.kind != event::kHighWater || !mark.bytes || (!total && mark.process != process))
            continue;
        Bytes value = *mark.bytes;
        if (summed && mark.process != ProcessId::Tree) {
            // What the process gained is taken to be its own; the others keep the least they had around then.
            const std::size_t count = series.countUntil(mark.when.from);
            const Point before = count > 0 ? series.points()[count - 1] : Point{{}, kUnknown};
            const Series& ownShare = run.seriesOf(metric, mark.process);
            const Time measured = std::max(before.time, ownShare.start());
            const auto rss = run.seriesOf(Metric::Rss, mark.process).valueAt(measured);
            const auto own = ownShare.valueAt(measured);
            if (!before.known() || !rss || !own)
                continue;
            const auto othersAt = [&](Time time) {
                return series.valueAt(time).value_or(before.value) - ownShare.valueAt(time).value_or(0);
            };
            value += *own - *rss + std::max<Bytes>(0, std::min(othersAt(measured), othersAt(mark.when.to)));
        }
        // An estimate must clearly beat the readings to replace them.
        if (value > peak.at.value + (summed ? peak.at.value / 20 : 0))
            peak = {{mark.when.to - std::min(mark.when.length(), run.info.interval) / 2, value},
                    summed ? Peak::Source::Estimate : Peak::Source::HighWater};
    }
    return peak;
}

} // namespace tidemark
