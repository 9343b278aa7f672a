// Adds what a census of Python objects knows to the findings: which objects, and who holds them.
#include "model/analysis/attribution.h"
#include "model/analysis/shape_findings.h"
#include "model/core/python_groups.h"
#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

/// Smaller caches fill all the time, in the standard library too.
constexpr Bytes kNotableCache = kMiB;
/// An owner is named only if it explains this share of the growth, and is not some far larger change.
constexpr double kLeastOwnerShare = 0.2;

struct HoldingRate {
    std::string type;
    std::string owner;
    double rate = 0;
};

/// From census to census. The span's first fifth is left out where that is possible, as warm-up may reach into it.
std::vector<HoldingRate> holdingRates(const Run& run, const Finding& growth) {
    const auto all = std::ranges::subrange(run.series.lower_bound({python::kHoldings}),
                                           run.series.lower_bound({std::string(python::kHoldings) + '\1'}));
    std::map<ProcessId, std::set<Time>> censuses;
    for (const auto& [key, series] : all)
        for (const Point& point : series.points())
            censuses[key.process].insert(point.time);

    std::map<std::string, double> rates;
    std::set<const TrendLine*> counted;
    for (const auto& [key, series] : all) {
        const std::set<Time>& times = censuses[key.process];
        for (const TrendLine& line : growth.lines) {
            const Time length = line.to.time - line.from.time;
            const auto beyond = times.upper_bound(line.to.time);
            const auto last = beyond == times.begin() ? beyond : std::prev(beyond);
            if ((line.process != key.process && line.process != ProcessId::Tree) || last == times.begin() ||
                *last <= line.from.time)
                continue;
            counted.insert(&line);
            const auto late = times.lower_bound(std::min(line.from.time + length / 5, *last));
            const Time first = late == last ? *std::prev(last) : *late;
            const auto before = first < series.start() ? 0 : series.valueAt(first);
            // A process counts by the share of the finding for which it grew, so generations do not add up.
            if (const auto after = series.valueAt(*last); before && after)
                rates[key.group] += toSeconds(length) / toSeconds(growth.when.length()) * double(*after - *before) /
                                    toSeconds(*last - first);
        }
    }
    // Generations that came and went between two censuses are taken to be like the others.
    double whole = 0;
    double seen = 0;
    for (const TrendLine& line : growth.lines) {
        whole += toSeconds(line.to.time - line.from.time);
        seen += counted.contains(&line) ? toSeconds(line.to.time - line.from.time) : 0;
    }
    std::vector<HoldingRate> holdings;
    for (const auto& [name, rate] : rates)
        if (const std::size_t at = name.find(python::kHeldBy); at != std::string::npos)
            holdings.push_back({printable(name.substr(0, at)), printable(name.substr(at + python::kHeldBy.size())),
                                rate * whole / seen});
    std::ranges::stable_sort(holdings, std::greater(), &HoldingRate::rate);
    return holdings;
}

void nameHolder(const Run& run, Finding& growth, Verdict& verdict) {
    const std::vector<HoldingRate> holdings = holdingRates(run, growth);
    std::map<std::string, double> byOwner;
    for (const HoldingRate& holding : holdings)
        byOwner[holding.owner] += holding.rate;
    const auto top = std::ranges::max_element(byOwner, {}, [](const auto& owner) { return owner.second; });
    if (top == byOwner.end() || top->second < kLeastOwnerShare * *growth.bytesPerSecond ||
        top->second > 3 * *growth.bytesPerSecond)
        return;

    std::vector<std::string> types;
    double rate = 0;
    for (const HoldingRate& holding : holdings) {
        if (holding.owner == top->first && types.size() < 3 && (types.empty() || holding.rate > top->second / 25)) {
            types.push_back(holding.type);
            rate += holding.rate;
        }
    }
    growth.evidence["python_types"] = types;
    growth.evidence["python_owner"] = top->first;
    growth.evidence["python_bytes_per_s"] = rate;

    // The site and the owner are measured apart. They are the same bytes only if each has most of the growth.
    const auto site = growth.evidence.find("site_share");
    const bool sameBytes = site != growth.evidence.end() && std::get<double>(site->second) > 0.5 &&
                           std::get<double>(site->second) < 3 && 2 * top->second > *growth.bytesPerSecond;
    const std::string first = sameBytes ? std::get<std::vector<std::string>>(growth.evidence["sites"]).front() : "";
    const std::string ofSite = sameBytes ? siteSentence(growth) : "";
    const bool ongoing = std::get<bool>(growth.evidence["ongoing"]);
    const std::string kinds =
        types.size() == 1
            ? types.front()
            : fmt::format("{} and {}", fmt::join(std::span(types).first(types.size() - 1), ", "), types.back());
    // A sentence cannot well begin with "bytes", and a type's name keeps its case.
    const bool capital = std::isupper(static_cast<unsigned char>(kinds.front())) != 0;
    const std::string sentence =
        fmt::format(" {}{} objects {} {}, held by {}{}.", capital ? "" : "Its ", kinds, ongoing ? "grow" : "grew",
                    formatRate(rate, run.info.duration), top->first, sameBytes ? ", allocated at " + first : "");
    const auto reword = [&](std::string& text) {
        text.resize(text.size() - (text.ends_with(ofSite) ? ofSite.size() : 0));
        text += sentence;
    };
    reword(growth.summary);
    if (ongoing && verdict.growing == true && verdict.summary.find(python::kHeldBy) == std::string::npos)
        reword(verdict.summary);
}

void addFullCache(const Run& run, const Event& full, Report& report) {
    const auto series = run.series.find({python::kOwners, full.text, full.process});
    if (series == run.series.end() || full.bytes < kNotableCache || !full.text.ends_with(python::owner::kCache))
        return;
    // The census that found it full may have begun while it was filling, so the next one counts too.
    const auto points = series->second.points();
    const std::size_t next = std::min(series->second.countUntil(full.when.from), points.size() - 1);
    const Bytes bytes = points.empty() ? *full.bytes : std::max(*full.bytes, points[next].value);
    // Its entries themselves may still grow.
    const TimeRange since{full.when.from, series->second.end()};
    if (series->second.extremes(since).highest > bytes + bytes / 5)
        return;
    const std::string function = printable(full.text.substr(0, full.text.rfind(" (")));
    const std::string sentence = fmt::format("{}'s lru_cache stopped growing at {}: it was full by {}.", function,
                                             formatSize(bytes), momentIn(run, full.when.from));
    auto plateau = std::ranges::find_if(report.findings, [&](const Finding& finding) {
        return finding.kind == FindingKind::Plateau && finding.when.overlaps(since) &&
               !finding.evidence.contains("python_owner") &&
               (finding.process == full.process || finding.process == ProcessId::Tree);
    });
    if (plateau == report.findings.end())
        plateau = report.findings.insert(
            plateau, {FindingKind::Plateau, full.process, since, bytes, {}, "Full cache: " + formatSize(bytes)});
    plateau->summary += (plateau->summary.empty() ? "" : " ") + sentence;
    plateau->evidence["python_owner"] = printable(full.text);
    plateau->evidence["cache_bytes"] = bytes;
    if (report.verdict.growing == false && report.verdict.summary.find("lru_cache") == std::string::npos &&
        bytes > report.total.finalLevel / 10)
        report.verdict.summary += " " + sentence;
}

} // namespace

void namePythonHolders(const Run& run, Report& report) {
    if (!run.has(python::kOwners))
        return;
    for (Finding& finding : report.findings)
        if (finding.kind == FindingKind::Growth && finding.bytes > 0 && finding.bytesPerSecond > 0)
            nameHolder(run, finding, report.verdict);
    for (const Event& happening : run.events)
        if (happening.kind == event::kCacheFull)
            addFullCache(run, happening, report);
}

} // namespace tidemark
