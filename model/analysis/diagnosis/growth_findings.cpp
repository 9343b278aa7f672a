// Growth, whether it goes on or has ended, counts that pile up, and the plateaus after it.
#include "model/analysis/diagnosis/causes.h"
#include "model/analysis/diagnosis/detectors.h"
#include "model/core/text.h"

#include <set>

namespace tidemark {
namespace {

/// Smaller caches fill all the time, in the standard library too.
constexpr Bytes kNotableCache = kMiB;
/// Attribution looks through every group, so only the largest growths get it.
constexpr std::size_t kMostAttributed = 20;

struct Past {
    ProcessId process{};
    std::string subject;
    Metric metric = Metric::Rss;
    std::span<const Growth> growths;
    std::span<const Plateau> plateaus;
};

/// Restarts cut the total into teeth, and processes coming and going make its history their own.
std::vector<Past> pastsOf(const Trends& trends) {
    std::vector<Past> pasts;
    if (trends.tree && trends.lanes.restarts.empty()) {
        if (!trends.collected)
            pasts.push_back(
                {ProcessId::Tree, kTheTotal, trends.metric, trends.total.trend.growths, trends.total.plateaus});
        return pasts;
    }
    for (const Lane& lane : trends.lanes.lanes) {
        for (const Generation& life : lane.generations) {
            if (trends.tree && lane.generations.size() > 1)
                continue;
            Past& past =
                pasts.emplace_back(Past{life.process, trends.tree ? lane.name : "", Metric::Rss, life.trend.growths});
            if (!trends.collected && life.trend.stretch == life.shape.trend.stretch) // Its pages speak for it.
                past.plateaus = life.shape.plateaus;
        }
    }
    return pasts;
}

Finding findingOf(const Trends& trends, const Grower& grower) {
    Bytes rise = 0;
    for (const TrendLine& line : grower.lines)
        rise += line.to.value - line.from.value;
    return {.detail = grower.grew,
            .process = grower.lines.size() == 1 ? grower.lines.front().process : ProcessId::Tree,
            .when = grower.grew.growth.when,
            .bytes = rise,
            .bytesPerSecond = grower.grew.growth.rate,
            .subject = grower.name,
            .metric = grower.ofTotal ? trends.metric : Metric::Rss,
            .lines = grower.lines,
            .minor = !grower.material};
}

/// The caches of one process that became full, and then kept their size.
std::vector<found::FullCache> fullCachesOf(const Run& run, const ProcessCounts& fills, const ProcessCounts& sizes) {
    std::vector<found::FullCache> caches;
    for (const auto& [id, fill] : fills.groups) {
        const Owner& owner = run.objectNames[OwnerId(id)];
        const auto size = sizes.groups.find(id);
        if (owner.kind != OwnerKind::Cache || size == sizes.groups.end())
            continue;
        const auto full = std::ranges::find_if(fills.times, [&, &counts = fill](Time time) {
            const auto [length, capacity] = counts.at(time);
            return capacity > 0 && length == capacity;
        });
        if (full == fills.times.end())
            continue;
        // The census that found it full may have begun while it was filling, so the next one counts too.
        const Time next = full + 1 == fills.times.end() ? *full : full[1];
        const Bytes bytes = std::max(size->second.at(*full).bytes, size->second.at(next).bytes);
        // Its entries themselves may still grow.
        const Series& series = size->second.bytes;
        if (bytes >= kNotableCache &&
            series.extremes(series.countUntil(*full), series.points().size()).highest <= bytes + bytes / 5)
            caches.push_back({printable(owner.name), bytes, *full});
    }
    return caches;
}

} // namespace

Findings detectGrowth(const Evidence& evidence) {
    const Trends& trends = evidence.trends;
    Findings findings;
    std::set<std::pair<ProcessId, Time>> spokenFor;
    for (const Grower& grower : trends.growers) {
        findings.push_back(findingOf(trends, grower));
        for (const TrendLine& line : grower.lines)
            spokenFor.emplace(line.process, line.from.time);
    }
    for (const auto& [process, subject, metric, growths, plateaus] : pastsOf(trends)) {
        for (Growth growth : growths) {
            // What is left of the ongoing ones is a leak that went on until a restart, and has not come back.
            if (growth.ongoing && (trends.tree || spokenFor.contains({process, growth.when.from})))
                continue;
            growth.ongoing = false;
            findings.push_back({found::Grew{growth},
                                process,
                                growth.when,
                                growth.rise(),
                                growth.rate,
                                subject,
                                metric,
                                {lineOf(process, growth)}});
        }
    }
    std::ranges::stable_sort(findings, std::greater(),
                             [](const Finding& f) { return std::pair(f.isOngoingGrowth(), f.bytes); });
    if (findings.empty())
        return findings;
    const ObjectCauses objects(evidence.run, trends.lanes, evidence.stacks);
    for (Finding& finding : std::span(findings).first(std::min(findings.size(), kMostAttributed))) {
        auto& grew = std::get<found::Grew>(finding.detail);
        if (grew.witness == Witness::Kernel) {
            grew.causes = {
                {.name = printable(grew.group), .dimension = Dimension::Kernel, .rate = grew.growth.rate, .share = 1}};
            continue;
        }
        // Where the processes of its beginning are not there, all that the later ones hold would seem to be gained.
        if (std::ranges::any_of(finding.lines, [&](const TrendLine& line) {
                return line.process == ProcessId::Tree && line.from.time < evidence.run.info.listedFrom;
            }))
            continue;
        Attribution attribution = attribute(evidence.run, objects, grew.witness, finding.lines, *finding.bytesPerSecond,
                                            finding.isOngoingGrowth() ? evidence.stacks : StackSource());
        grew.causes = std::move(attribution.causes);
        grew.linesApart = std::move(attribution.linesApart);
        finding.sites = std::move(attribution.sites);
    }
    return findings;
}

Findings detectPileUps(const Evidence& evidence) {
    Findings findings;
    for (const Grower& grower : evidence.trends.pileUps) {
        found::PileUp pileUp{.what = grower.grew.group, .rate = grower.grew.growth.rate};
        for (const Testimony& testimony : grower.testimonies) {
            const auto life =
                std::ranges::max_element(testimony.lives, {}, [](const Account& each) { return each.trend.moved; });
            pileUp.first += life->curve.series.valueAt(life->trend.stretch.from).value_or(0);
            pileUp.last += life->curve.series.valueAt(life->curve.range.to).value_or(0);
        }
        findings.push_back({.detail = pileUp,
                            .process = grower.lines.size() == 1 ? grower.lines.front().process : ProcessId::Tree,
                            .when = grower.grew.growth.when,
                            .subject = grower.name});
    }
    return findings;
}

Findings detectPlateaus(const Evidence& evidence) {
    const Run& run = evidence.run;
    Findings findings;
    for (const auto& [process, subject, metric, growths, plateaus] : pastsOf(evidence.trends))
        for (const Plateau& plateau : plateaus)
            findings.push_back(
                {found::Levelled{}, process, plateau.when, plateau.level, plateau.creep, subject, metric});
    const CensusTable fills = tabulateFills(run);
    const CensusTable sizes = tabulate(run, Dimension::Owner, [&](const HoldingKey& key) {
        const bool isCache = key.owner != OwnerId::Unknown && run.objectNames[key.owner].kind == OwnerKind::Cache;
        return isCache ? std::optional(int(key.owner)) : std::nullopt;
    });
    for (std::size_t i = 0; i < fills.size(); ++i) {
        const ProcessId process = fills[i].process;
        for (const found::FullCache& cache : fullCachesOf(run, fills[i], sizes[i])) {
            const TimeRange since{cache.by, std::max(cache.by, run.process(process)->life.to)};
            const auto plateau = std::ranges::find_if(findings, [&](const Finding& finding) {
                return finding.when.overlaps(since) && !finding.as<found::Levelled>()->cache &&
                       (finding.process == process || finding.process == ProcessId::Tree);
            });
            if (plateau == findings.end())
                findings.push_back({found::Levelled{false, cache}, process, since, cache.bytes});
            else
                plateau->detail = found::Levelled{true, cache};
        }
    }
    return findings;
}

} // namespace tidemark
