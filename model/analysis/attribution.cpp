#include "model/analysis/attribution.h"

#include "model/analysis/headline.h"
#include "model/analysis/shape_findings.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// A site is named only if it explains this share of the change in resident memory.
constexpr double kLeastShare = 0.2;
constexpr std::size_t kMostSites = 3;
/// Looking through every site for every notch would take quadratic time, so only the largest findings get names.
constexpr std::size_t kMostAttributed = 300;

using Spans = std::multimap<ProcessId, TimeRange>;

/// Where to compare before and after. `Tree` stands for every process.
Spans spansOf(const Run& run, const Finding& finding) {
    Spans spans;
    for (const TrendLine& line : finding.lines)
        spans.emplace(line.process, TimeRange{line.from.time, line.to.time});
    // The allocator gives pages back, and the program touches them, a moment apart from the call itself.
    if (finding.kind == FindingKind::Notch || finding.kind == FindingKind::Step)
        spans.emplace(finding.process,
                      TimeRange{finding.when.from - run.info.interval, finding.when.to + run.info.interval});
    else if (finding.kind == FindingKind::Spike)
        spans.emplace(finding.process, finding.when);
    return spans;
}

/// How much of a finding's change happened while stacks were being recorded.
Bytes changeWithStacks(const Run& run, const Finding& finding) {
    double whole = 0;
    double covered = 0;
    for (const TrendLine& line : finding.lines) {
        const Series heap = totalOf(run, Metric::Heap, line.process);
        whole += toSeconds(line.to.time - line.from.time);
        if (!heap.empty())
            covered += std::max(0.0, toSeconds(line.to.time - std::max(line.from.time, heap.start())));
    }
    return covered > 0 ? std::max<Bytes>(1, Bytes(double(*finding.bytes) * covered / whole)) : *finding.bytes;
}

/// By how much sampling alone may move a site whose blocks come and go. One that only rises has no such noise.
Bytes turnoverNoise(const Run& run, const Series& series, TimeRange span) {
    const std::size_t first = series.countUntil(span.from);
    const auto points = series.points().subspan(first, series.countUntil(span.to) - first);
    if (std::ranges::is_sorted(points, {}, &Point::value))
        return 0;
    const double level = double(std::max<Bytes>(0, series.extremes(span).highest));
    return Bytes(2 * std::sqrt(2 * level * double(run.info.stackInterval.value_or(0))));
}

Bytes changeIn(const Run& run, const Series& series, TimeRange span, const Finding& finding) {
    const Time from = std::max(span.from, series.start()); // What a forked child inherited is no growth.
    const Time to = std::min(span.to, series.end());
    if (to < from)
        return 0;
    const Bytes before = series.valueAt(from).value_or(0);
    if (finding.kind == FindingKind::Spike)
        return series.extremes(TimeRange{from, to}).highest - before;
    if (finding.kind == FindingKind::Notch)
        return series.extremes(TimeRange{from, finding.when.from}).highest -
               series.extremes(TimeRange{std::min(to, finding.when.to), to}).lowest;
    if (finding.kind == FindingKind::Step)
        return series.valueAt(to).value_or(before) - before;
    // Troughs, so that garbage which happens to be uncollected at the end is not blamed.
    const bool troughs = std::get<bool>(finding.evidence.at("through_troughs"));
    const Extremes late = series.extremes(TimeRange{to - (to - from) / (troughs ? 4 : 20), to});
    if (!late.known())
        return 0;
    // The first and last quarters' lowest readings lie three quarters of the span apart.
    const Bytes base = std::max<Bytes>(0, series.extremes(TimeRange{from, from + (to - from) / 4}).lowest);
    const Bytes after = troughs ? before + (late.lowest - base) / 3 * 4 : late.highest;
    // What a site allocated once as the growth began does not explain it.
    const Bytes early = series.extremes(TimeRange{from + (to - from) / 5, from + (to - from) / 3}).lowest;
    // Nor does a temporary that happens to be large at the end: what is kept raises the site's floor.
    const Time part = (to - from) / 16;
    Bytes floor = 0;
    for (int back = 0; back < 3; ++back)
        floor = std::max(floor, series.extremes(TimeRange{to - (back + 1) * part, to - back * part}).lowest);
    floor -= std::max<Bytes>(0, series.extremes(TimeRange{from, from + part}).lowest);
    // After an attach, a buffer of constant size seems to grow until all of its older blocks have been replaced.
    if (const Time middle = from + (to - from) / 2; *run.sinceAttach() && !troughs)
        floor = std::min(
            floor, (after - series.valueAt(middle).value_or(0) - turnoverNoise(run, series, {middle, to})) * 3 / 2);
    return std::min({after - before, 3 * (after - std::max<Bytes>(early, 0)), 2 * floor});
}

/// Then most of it was never touched, and nothing measured says how much of the change is its own.
bool exceedsChange(Bytes allocated, Bytes change) {
    return allocated > 2 * change + kMiB;
}

/// Largest first, but those that fit the change before those that far exceed it.
std::vector<std::pair<Bytes, std::string>> responsibleSites(const Run& run, const Finding& finding, Bytes whole) {
    const Spans spans = spansOf(run, finding);
    std::vector<std::pair<Bytes, std::string>> sites;
    for (auto entry = run.series.lower_bound({"site"}); entry != run.series.end() && entry->first.dimension == "site";
         ++entry) {
        const auto& [key, series] = *entry;
        Bytes change = 0;
        for (const ProcessId process : {key.process, ProcessId::Tree})
            for (auto [span, end] = spans.equal_range(process); span != end && !series.empty(); ++span)
                change += std::max<Bytes>(0, changeIn(run, series, span->second, finding));
        if (change > 0 && (sites.empty() || sites.back().second != key.group))
            sites.emplace_back(0, key.group);
        if (change > 0)
            sites.back().first += change;
    }
    std::erase_if(sites, [&](const auto& site) { return double(site.first) < kLeastShare * double(whole); });
    std::ranges::sort(sites, std::greater());
    std::ranges::stable_partition(sites, [&](const auto& site) { return !exceedsChange(site.first, whole); });
    sites.resize(std::min(sites.size(), kMostSites));
    return sites;
}

} // namespace

std::string siteSentence(const Finding& finding) {
    const std::string& site = std::get<std::vector<std::string>>(finding.evidence.at("sites")).front();
    const double share = std::get<double>(finding.evidence.at("site_share"));
    if (finding.kind == FindingKind::Notch)
        return fmt::format(" Blocks from {} were freed then.", site);
    if (const Bytes allocated = std::get<Bytes>(finding.evidence.at("site_bytes"));
        exceedsChange(allocated, Bytes(double(allocated) / share)))
        return fmt::format(" Meanwhile {} allocated {}, far more than became resident.", site, formatSize(allocated));
    return fmt::format(" {} comes from {}.",
                       share > 0.95 ? "Nearly all of it" : fmt::format("About {:.0f}%", share * 100), site);
}

void nameSites(const Run& run, Report& report) {
    if (!run.has("site"))
        return;
    std::vector<Finding*> findings;
    for (Finding& finding : report.findings)
        if (finding.bytes > 0 && !spansOf(run, finding).empty())
            findings.push_back(&finding);
    std::ranges::stable_sort(findings, std::greater(), &Finding::bytes);
    findings.resize(std::min(findings.size(), kMostAttributed));
    bool verdictNamed = report.verdict.growing != true;
    for (Finding* finding : findings) {
        const Bytes whole = changeWithStacks(run, *finding);
        const auto sites = responsibleSites(run, *finding, whole);
        std::vector<std::string> names;
        names.reserve(sites.size());
        for (const auto& [bytes, name] : sites)
            names.push_back(printable(name));
        finding->evidence["sites"] = names;
        if (sites.empty())
            continue;
        finding->evidence["site_bytes"] = sites.front().first;
        finding->evidence["site_share"] = double(sites.front().first) / double(whole);
        const std::string sentence = siteSentence(*finding);
        finding->summary += sentence;
        if (finding->kind == FindingKind::Growth && std::get<bool>(finding->evidence["ongoing"]) &&
            !std::exchange(verdictNamed, true))
            report.verdict.summary += sentence;
    }
}

void addFailedAllocations(const Run& run, Report& report) {
    std::map<std::pair<ProcessId, StackId>, std::vector<const Event*>> alike;
    std::map<ProcessId, std::size_t> kept;
    for (const Event& failure : run.events) {
        if (failure.kind == event::kAllocationFailed && run.process(failure.process)) {
            alike[{failure.process, failure.stack}].push_back(&failure);
            ++kept[failure.process];
        }
    }
    for (const auto& [key, failures] : alike) {
        const Event& first = *failures.front();
        const std::vector<std::string> stack = stackOf(first);
        const std::string size = first.bytes ? formatSize(*first.bytes) : "an impossible size";
        const bool capped = kept[key.first] >= event::kMostFailedAllocations;
        report.findings.push_back(
            {FindingKind::AllocationFailed,
             key.first,
             {first.when.from, failures.back()->when.to},
             first.bytes,
             {},
             "Allocation failed: " + size,
             fmt::format("{} asked for {} at {} in {}, and was refused{}.", run.process(key.first)->label(), size,
                         momentIn(run, first.when.from), stack.front(),
                         failures.size() > 1 ? fmt::format(" {}{} times", capped ? "at least " : "", failures.size())
                                             : ""),
             {{"site", stack.front()}, {"stack", stack}, {"times", std::ssize(failures)}}});
    }
}

} // namespace tidemark
