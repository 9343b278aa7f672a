// Notches, sawteeth, steps and spikes, with the spikes that only the kernel's high-water mark saw.
#include "model/analysis/diagnosis/causes.h"
#include "model/analysis/diagnosis/jump_owners.h"
#include "model/analysis/holders/touched_mappings.h"

namespace tidemark {
namespace {

/// Looking through every site for every notch would take quadratic time, so only the largest get names.
constexpr std::size_t kMostAttributedJumps = 300;

/// Which kind of memory fell, so that reclaimed pages are not presented as freed. Moving to swap makes no notch.
std::optional<Metric> partThatFell(const Run& run, ProcessId process, const Notch& notch) {
    for (const Metric part : {Metric::File, Metric::SharedMemory}) {
        const auto before = run.seriesOf(part, process).valueAt(notch.when.from);
        const auto after = run.seriesOf(part, process).valueAt(notch.when.to);
        if (!before || !after)
            return {};
        if (*before - *after > notch.depth / 2)
            return part;
    }
    return Metric::Anonymous;
}

void addJumps(const Run& run, const Generation& life, const std::string& subject, bool young, Findings& findings) {
    const Shape& shape = life.shape;
    for (const Notch& notch : shape.notches)
        findings.push_back({found::Fell{notch, partThatFell(run, life.process, notch)},
                            life.process,
                            notch.when,
                            notch.depth,
                            {},
                            subject});
    if (const auto& teeth = shape.sawtooth) {
        const Growth* growth = life.trend.ongoingGrowth();
        const bool rising = growth && growth->when.overlaps(teeth->when);
        findings.push_back({found::Teeth{*teeth, rising}, life.process, teeth->when, teeth->depth,
                            rising ? growth->rate : teeth->troughRate, subject});
    }
    // Within the time that its longer-lived peers took to warm up, a generation's steps are warm-up too.
    for (const Jump& step : young ? std::span<const Jump>() : shape.steps)
        findings.push_back({found::Stepped{step.before}, life.process, step.when, step.size, {}, subject});
    for (const Jump& spike : shape.spikes)
        findings.push_back({found::Spiked{spike.before}, life.process, spike.when, spike.size, {}, subject});
}

/// Whether a mark goes beyond where the last readings were heading: the top of a ramp also falls between readings.
std::optional<Finding> unseenSpike(const Run& run, const Event& mark) {
    const Process& process = *run.process(mark.process);
    const Series& rss = run.seriesOf(Metric::Rss, mark.process);
    const Extremes around = rss.extremes(mark.when);
    const Bytes earlier = rss.valueAt(mark.when.from - mark.when.length()).value_or(0);
    const Bytes climb = std::max<Bytes>(0, rss.valueAt(mark.when.from).value_or(0) - earlier);
    const Bytes size = *mark.bytes - around.highest;
    const bool dying = process.ended && mark.when.to >= process.life.to && process.readings < 3;
    if (!around.known() || dying || size < around.highest / 20 || (size < 2 * climb && earlier > around.highest / 4))
        return {};
    return Finding{found::Spiked{around.highest, true}, mark.process, mark.when, size};
}

void addHighWaterMarks(const Run& run, const Lanes& lanes, Findings& findings) {
    for (const Event& mark : run.events) {
        if (mark.kind != event::kHighWater || !mark.bytes || !run.process(mark.process) ||
            lanes.laneOf(mark.process).folded)
            continue;
        const auto seen = std::ranges::find_if(findings, [&](const Finding& finding) {
            return finding.kind() == FindingKind::Spike && finding.process == mark.process &&
                   finding.when.overlaps(mark.when);
        });
        if (seen == findings.end()) {
            if (const auto spike = unseenSpike(run, mark))
                findings.push_back(*spike);
        } else if (auto& spike = std::get<found::Spiked>(seen->detail);
                   *mark.bytes > spike.before + *seen->bytes * 21 / 20) {
            seen->bytes = *mark.bytes - spike.before;
            spike.topBetweenReadings = true;
        }
    }
}

} // namespace

Findings detectJumps(const Evidence& evidence) {
    const Run& run = evidence.run;
    Findings findings;
    for (const Lane& lane : evidence.trends.lanes.lanes) {
        Time longest{};
        for (const Generation& life : lane.generations)
            longest = std::max(longest, life.life.length());
        for (const Generation& life : lane.generations)
            addJumps(run, life, evidence.trends.tree ? lane.name : "", life.life.length() < longest / 3, findings);
    }
    addHighWaterMarks(run, evidence.trends.lanes, findings);
    std::vector<Finding*> attributed;
    for (Finding& finding : run.has(Dimension::Site) ? std::span(findings) : std::span<Finding>())
        if (finding.bytes > 0 && finding.kind() != FindingKind::Sawtooth)
            attributed.push_back(&finding);
    std::ranges::stable_sort(attributed, std::greater(), &Finding::bytes);
    const std::set<std::string> ofMappings = mappingSitesOf(run, evidence.stacks);
    for (Finding* finding : std::span(attributed).first(std::min(attributed.size(), kMostAttributedJumps)))
        finding->sites = sitesBehind(run, *finding, ofMappings);
    addOwners(evidence, findings);
    return findings;
}

} // namespace tidemark
