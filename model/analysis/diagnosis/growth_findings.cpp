// Growth, whether it goes on or has ended, and the plateaus after it.
#include "model/analysis/diagnosis/causes.h"
#include "model/analysis/diagnosis/detectors.h"
#include "model/core/objects.h"
#include "model/core/text.h"

#include <set>

namespace tidemark {
namespace {

/// Smaller caches fill all the time, in the standard library too.
constexpr Bytes kNotableCache = kMiB;
/// Attribution looks through every group, so only the largest growths get it.
constexpr std::size_t kMostAttributed = 20;

struct History {
    ProcessId process{};
    std::string subject;
    Metric metric = Metric::Rss;
    const Shape* shape = nullptr;
};

/// Restarts cut the total into teeth, and processes coming and going make its history their own.
std::vector<History> historiesOf(const Trends& trends) {
    if (trends.tree && trends.lanes.restarts.empty())
        return {{ProcessId::Tree, "the total", trends.metric, &trends.total}};
    std::vector<History> histories;
    for (const Lane& lane : trends.lanes.lanes)
        for (const Generation& life : lane.generations)
            if (!trends.tree || lane.generations.size() == 1)
                histories.push_back({life.process, trends.tree ? lane.name : "", Metric::Rss, &life.shape});
    return histories;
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
            .metric = grower.lanes.empty() ? trends.metric : Metric::Rss,
            .lines = grower.lines,
            .minor = !grower.material};
}

std::optional<found::FullCache> fullCacheOf(const Run& run, const Event& full) {
    const Series& series = run.seriesOf(objects::kOwners, full.text, full.process);
    if (series.empty() || !full.bytes || !full.text.ends_with(objects::owner::kCache))
        return {};
    // The census that found it full may have begun while it was filling, so the next one counts too.
    const auto points = series.points();
    const Bytes bytes =
        std::max(*full.bytes, points[std::min(series.countUntil(full.when.from), points.size() - 1)].value);
    // Its entries themselves may still grow.
    if (series.extremes(TimeRange{full.when.from, series.end()}).highest > bytes + bytes / 5)
        return {};
    if (bytes < kNotableCache)
        return {};
    return found::FullCache{printable(full.text), bytes, full.when.from};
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
    for (const auto& [process, subject, metric, shape] : historiesOf(trends)) {
        for (Growth growth : shape->trend.growths) {
            // What is left of the ongoing ones is a leak that went on until a restart, and has not come back.
            if (std::exchange(growth.ongoing, false) &&
                (trends.tree || spokenFor.contains({process, growth.when.from})))
                continue;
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
    for (Finding& finding : std::span(findings).first(std::min(findings.size(), kMostAttributed))) {
        Attribution attribution = attribute(evidence.run, finding.lines, *finding.bytesPerSecond,
                                            finding.isOngoingGrowth() ? evidence.stacks : StackSource());
        std::get<found::Grew>(finding.detail).causes = std::move(attribution.causes);
        finding.sites = std::move(attribution.sites);
    }
    return findings;
}

Findings detectPlateaus(const Evidence& evidence) {
    const Run& run = evidence.run;
    Findings findings;
    for (const auto& [process, subject, metric, shape] : historiesOf(evidence.trends))
        for (const Plateau& plateau : shape->plateaus)
            findings.push_back(
                {found::Levelled{}, process, plateau.when, plateau.level, plateau.creep, subject, metric});
    for (const Event& full : run.events) {
        const auto cache = full.kind == event::kCacheFull ? fullCacheOf(run, full) : std::nullopt;
        if (!cache)
            continue;
        const TimeRange since{cache->by, run.seriesOf(objects::kOwners, full.text, full.process).end()};
        const auto plateau = std::ranges::find_if(findings, [&](const Finding& finding) {
            return finding.when.overlaps(since) && !finding.as<found::Levelled>()->cache &&
                   (finding.process == full.process || finding.process == ProcessId::Tree);
        });
        if (plateau == findings.end())
            findings.push_back({found::Levelled{false, cache}, full.process, since, cache->bytes});
        else
            plateau->detail = found::Levelled{true, cache};
    }
    return findings;
}

} // namespace tidemark
