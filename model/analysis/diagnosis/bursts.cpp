// The `doubling` and `retained` findings.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

constexpr std::size_t kFewestDoublings = 3;
constexpr Bytes kSmallestBurst = 16 * kMiB;

Findings doublings(const Run& run) {
    std::map<std::pair<ProcessId, StackId>, std::vector<const Event*>> chains;
    std::map<std::pair<ProcessId, StackId>, std::vector<const Event*>> longest;
    for (const Event& grown : run.events) {
        if (grown.kind != event::kBlockGrew || !grown.bytes || !run.process(grown.process))
            continue;
        auto& chain = chains[{grown.process, grown.stack}];
        if (!chain.empty() && *grown.bytes <= *chain.back()->bytes)
            chain.clear();
        chain.push_back(&grown);
        auto& best = longest[{grown.process, grown.stack}];
        if (chain.size() >= kFewestDoublings && (best.empty() || grown.bytes > best.back()->bytes))
            best = chain;
    }
    Findings findings;
    for (const auto& [key, chain] : longest) {
        if (chain.empty() || chain.back()->bytes < kSmallestBurst)
            continue;
        const Event& last = *chain.back();
        findings.push_back({found::Doubling{std::ssize(chain), *chain.front()->bytes, stackOf(last)},
                            key.first,
                            {chain.front()->when.from, last.when.to},
                            last.bytes});
    }
    return findings;
}

/// A site that took most of its memory quickly, after start-up, and has held it for much longer since.
std::optional<Finding> retained(const Run& run, const SeriesKey& site, const Series& series,
                                const found::Doubling* doubled) {
    const Process& process = *run.process(site.process);
    const Time end = lastReadingOf(run, process.id);
    const Bytes kept = series.valueAt(end).value_or(0);
    if (kept < kSmallestBurst)
        return {};
    const auto points = series.points().first(series.countUntil(end));
    const auto low =
        std::find_if(points.rbegin(), points.rend(), [&](const Point& point) { return point.value < kept / 10; });
    const auto high =
        std::find_if(low.base(), points.end(), [&](const Point& point) { return point.value >= kept / 10 * 9; });
    if (low == points.rend() || high == points.end())
        return {};
    const TimeRange burst{low->time, high->time};
    const Time held = end - burst.to;
    const bool atStartUp = burst.from - process.life.from < std::max(2 * run.info.interval, process.life.length() / 20);
    // What was never touched costs nothing to keep.
    const Series& rss = run.seriesOf(Metric::Rss, process.id);
    const Bytes touched =
        rss.valueAt(end).value_or(0) - rss.extremes(TimeRange{burst.from - 2 * run.info.interval, burst.from}).lowest;
    const bool resident = touched > (doubled ? kept / 3 : kept / 4 * 3);
    // A site whose blocks come and go may be lucky for a few readings.
    const bool restless =
        series.extremes(TimeRange{burst.to, end}).lowest < kept / 4 * 3 ||
        (series.extremes(TimeRange{{}, burst.from}).highest > kept / 2 && held < process.life.length() / 10);
    if (held < 4 * run.info.interval || !resident || restless ||
        (!doubled && (atStartUp || held < 4 * burst.length() || kept < process.peakRss.value_or(0) / 5)))
        return {};
    return Finding{
        found::Retained{printable(site.group), burst.to, doubled ? doubled->stack : std::vector<std::string>()},
        process.id,
        {burst.from, end},
        kept};
}

} // namespace

Findings detectBursts(const Evidence& evidence) {
    const Run& run = evidence.run;
    const Findings doubled = doublings(run);
    Findings findings = doubled;
    for (const auto& entry : run.seriesIn(Dimension::Site)) {
        const SeriesKey& site = entry.first;
        if (!run.process(site.process) || entry.second.highest() < kSmallestBurst)
            continue;
        const auto own = std::ranges::find_if(doubled, [&](const Finding& finding) {
            return finding.process == site.process &&
                   finding.as<found::Doubling>()->stack.front() == printable(site.group);
        });
        if (const auto finding =
                retained(run, site, entry.second, own == doubled.end() ? nullptr : own->as<found::Doubling>()))
            findings.push_back(*finding);
    }
    return findings;
}

} // namespace tidemark
