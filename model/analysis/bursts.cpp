// The `doubling` and `retained` findings.
#include "model/analysis/explanations.h"

#include "model/analysis/heap_profile.h"
#include "model/analysis/shape_findings.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

constexpr std::size_t kFewestDoublings = 3;
constexpr Bytes kSmallestBurst = 16 * kMiB;

using SiteKey = std::pair<ProcessId, std::string>;

/// Returns the sites that doubled.
std::set<SiteKey> addDoublings(const Run& run, Report& report) {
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
    std::set<SiteKey> sites;
    for (const auto& [key, chain] : longest) {
        if (chain.empty() || chain.back()->bytes < kSmallestBurst)
            continue;
        const Event& last = *chain.back();
        const std::vector<std::string> stack = stackOf(last);
        sites.emplace(key.first, split(last.text, '\n').front());
        report.findings.push_back(
            {FindingKind::Doubling,
             key.first,
             {chain.front()->when.from, last.when.to},
             last.bytes,
             {},
             "Doubling: up to " + formatSize(*last.bytes),
             fmt::format("A block from {} was made larger {} times running, from {} to {}. Up to half of it may be "
                         "unused, and a copy needs both sizes "
                         "at once: reserve the size beforehand, or work in pieces.",
                         stack.front(), chain.size(), formatSize(*chain.front()->bytes), formatSize(*last.bytes)),
             {{"steps", std::ssize(chain)},
              {"first_bytes", *chain.front()->bytes},
              {"site", stack.front()},
              {"stack", stack}}});
    }
    return sites;
}

/// A site that took most of its memory quickly, after start-up, and has held it for much longer since.
void addIfRetained(const Run& run, const SeriesKey& site, const Series& series, bool doubled, Report& report) {
    const Process& process = *run.process(site.process);
    const Time end = lastReadingOf(run, process.id);
    const Bytes kept = series.valueAt(end).value_or(0);
    if (kept < kSmallestBurst)
        return;
    const auto points = series.points().first(series.countUntil(end));
    const auto low =
        std::find_if(points.rbegin(), points.rend(), [&](const Point& point) { return point.value < kept / 10; });
    const auto high =
        std::find_if(low.base(), points.end(), [&](const Point& point) { return point.value >= kept / 10 * 9; });
    if (low == points.rend() || high == points.end())
        return;
    const TimeRange burst{low->time, high->time};
    const Time held = end - burst.to;
    const bool atStartUp = burst.from - process.life.from < std::max(2 * run.info.interval, process.life.length() / 20);
    // What was never touched costs nothing to keep.
    const bool resident = run.seriesOf(Metric::Rss, process.id).valueAt(end) > (doubled ? kept / 3 : kept / 4 * 3);
    // A site whose blocks come and go may be lucky for a few readings.
    const bool restless =
        series.extremes(TimeRange{burst.to, end}).lowest < kept / 4 * 3 ||
        (series.extremes(TimeRange{{}, burst.from}).highest > kept / 2 && held < process.life.length() / 10);
    if (held < 4 * run.info.interval || !resident || restless ||
        (!doubled && (atStartUp || held < 4 * burst.length() || kept < process.peakRss.value_or(0) / 5)))
        return;
    Finding finding{
        FindingKind::Retained,
        process.id,
        {burst.from, end},
        kept,
        {},
        "Retained: " + formatSize(kept),
        fmt::format("{} took {} within {} at {}, and still holds it {} later. If the burst is over, free or shrink it.",
                    printable(site.group), formatSize(kept), formatDuration(burst.length()), momentIn(run, burst.from),
                    formatDuration(held)),
        {{"site", printable(site.group)}, {"burst_end_s", toSeconds(burst.to)}}};
    for (const Finding& other : report.findings)
        if (other.kind == FindingKind::Doubling && other.process == process.id &&
            other.evidence.at("site") == finding.evidence["site"])
            finding.evidence["stack"] = other.evidence.at("stack");
    report.findings.push_back(std::move(finding));
}

} // namespace

void addBursts(const Run& run, Report& report) {
    const std::set<SiteKey> doubled = addDoublings(run, report);
    for (auto entry = run.series.lower_bound({"site"}); entry != run.series.end() && entry->first.dimension == "site";
         ++entry)
        if (const auto& [key, series] = *entry;
            run.process(key.process) && series.extremes(0, series.points().size()).highest >= kSmallestBurst)
            addIfRetained(run, key, series, doubled.contains({key.process, key.group}), report);
}

} // namespace tidemark
