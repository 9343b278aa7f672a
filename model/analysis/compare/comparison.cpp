#include "model/analysis/compare/comparison.h"

#include "model/analysis/compare/cause_fate.h"
#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/witnesses/collected_heap.h"
#include "model/core/error.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// Two runs of one program differ by this share in their sizes.
constexpr double kRelativeNoise = 0.03;

/// Stacks do not if only one run has those of its collected heap.
bool seeAlike(const Run& a, const Run& b, Dimension dimension) {
    return !isFromStacks(dimension) ||
           a.has(Dimension::Runtime, runtime_heap::kSampled) == b.has(Dimension::Runtime, runtime_heap::kSampled);
}

RunFigures figuresOfSide(const Side& side) {
    const Report& report = *side.report;
    RunFigures figures{.rate = report.verdict.bytesPerSecond(),
                       .notches = std::ranges::count(report.findings, FindingKind::Notch, &Finding::kind),
                       .restarts = std::ssize(report.lanes.restarts),
                       .duration = side.run->info.duration};
    if (report.peak)
        figures.peak = report.peak->at.value;
    const Series total = totalOf(*side.run, report.metric);
    const TimeRange steady = figures.restarts > 0 ? TimeRange{{}, figures.duration} : report.total.steady;
    std::vector<double> levels;
    for (int step = 0; step <= 500 && report.verdict.growing(); ++step)
        if (const auto level = total.valueAt(steady.from + steady.length() / 500 * step))
            levels.push_back(double(*level));
    if (!levels.empty())
        figures.steady = Bytes(median(levels));
    return figures;
}

std::vector<Finding> findingsOnlyIn(const Report& report, const Report& other) {
    const auto keyOfFinding = [](const Finding& finding) {
        return std::pair(finding.kind(), finding.isOngoingGrowth());
    };
    std::map<std::pair<FindingKind, bool>, const Finding*> largest;
    for (const Finding& finding : report.findings)
        if (const Finding*& kept = largest[keyOfFinding(finding)];
            finding.shown() && (!kept || finding.bytes > kept->bytes))
            kept = &finding;
    std::erase_if(largest, [](const auto& entry) { return !entry.second; });
    for (const Finding& finding : other.findings)
        largest.erase(keyOfFinding(finding));
    if (!other.verdict.growing()) { // It might have grown too.
        largest.erase({FindingKind::Growth, true});
        largest.erase({FindingKind::LimitApproach, false});
    }
    std::vector<Finding> findings;
    findings.reserve(largest.size());
    for (const auto& [key, finding] : largest)
        findings.push_back(*finding);
    return findings;
}

Time momentOf(const Side& side, bool ofStacks, ComparedAt at) {
    const Run& run = *side.run;
    const Time end = ofStacks ? heapEndOf(run, ProcessId::Tree) : lastReadingOf(run, ProcessId::Tree);
    if (at != ComparedAt::Peak)
        return at == ComparedAt::End ? end : std::min(end, side.report->workEnd);
    if (const auto* peaked = side.report->verdict.as<state::Peaked>(); peaked && ofStacks)
        return peaked->moment;
    const auto peak = totalOf(run, side.report->metric).peak();
    return ofStacks ? heapPeakOf(run, ProcessId::Tree).value_or(end) : peak ? peak->time : end;
}

void compareGroupsOf(Comparison& result, ComparedAt at, const std::array<HeapProfile, 2>& profiles) {
    const Dimension dimension = result.dimension;
    const std::array sides{&result.a, &result.b};
    std::array<std::map<std::string, GroupFigures>, 2> sampled;
    for (std::size_t i = 0; i < 2 && isFromStacks(dimension); ++i)
        for (const GroupFigures& group : figuresOf(*sides[i]->run, profiles[i], dimension, false))
            sampled[i][group.name] = group;

    const std::vector<GroupPair> pairs = matchGroups(dimension, result.a, result.b);
    // Errors are at 95%, so among many groups some would pass by chance. This widens them to 99% for all together.
    const double widening = std::sqrt(2 * std::log(100.0 * double(pairs.size() + 1))) / 1.96;
    const bool comparable = seeAlike(*result.a.run, *result.b.run, dimension);
    // Between dumps, small owners trade what they share.
    const Bytes leastChange =
        result.a.run->dumps() > 0 && isCounted(dimension)
            ? std::max(noiseOfDumps(*result.a.run), result.b.run->dumps() > 0 ? noiseOfDumps(*result.b.run) : 0)
            : result.figures[0].peak.value_or(0) / 1000;
    const bool resident = !isFromStacks(dimension) && !isCounted(dimension) && dimension != Dimension::Reported;
    for (const GroupPair& pair : pairs) {
        std::array<Bytes, 2> bytes{};
        std::array<Bytes, 2> errors{};
        std::array<Bytes, 2> reach{};
        for (std::size_t i = 0; i < 2; ++i) {
            const Group& group = i == 0 ? pair.a : pair.b;
            const Time duration = sides[i]->run->info.duration;
            bytes[i] = isFromStacks(dimension) ? sampled[i][group.name].bytes
                                               : group.series.valueAt(result.moments[i]).value_or(0);
            errors[i] = sampled[i][group.name].error.value_or(0);
            // Which short-lived group is full at the moment of the peak is luck.
            const TimeRange around{at == ComparedAt::Peak ? Time{} : result.moments[i] - duration / 20, duration};
            reach[i] = std::max(bytes[i], group.series.extremes(around).highest);
        }
        const bool bIsLarger = bytes[1] > bytes[0];
        const Bytes noise =
            std::max({Bytes(widening * std::hypot(errors[0], errors[1])),
                      Bytes(kRelativeNoise * double(bytes[bIsLarger])), resident ? kResidentNoise : leastChange});
        if (bytes[0] > 0 || bytes[1] > 0)
            result.groups.push_back({pair.name(), pair.b.name, bytes[0], bytes[1], noise,
                                     comparable && bytes[bIsLarger] - reach[!bIsLarger] > noise});
    }
    std::ranges::stable_sort(result.groups, std::greater(),
                             [](const GroupDifference& group) { return std::abs(group.b - group.a); });
}

/// One table of frames without their lines and modules, so that stacks are matched by function alone.
std::vector<CallNode> differentialTree(const std::array<HeapProfile, 2>& profiles) {
    const auto table = std::make_shared<StackTable>();
    HeapProfile both{table};
    for (const bool ofB : {false, true}) {
        const auto firstNode = std::int32_t(table->nodes.size());
        for (const StackNode& node : profiles[ofB].stacks->nodes)
            table->nodes.push_back(
                {node.caller == StackId::None ? node.caller : StackId(std::int32_t(node.caller) + firstNode),
                 FrameId(std::size_t(node.frame) + table->frames.size())});
        table->frames.insert(table->frames.end(), profiles[ofB].stacks->frames.begin(),
                             profiles[ofB].stacks->frames.end());
        for (const HeapProfile::Entry& entry : profiles[ofB].entries)
            both.entries.push_back(
                {StackId(std::int32_t(entry.stack) + firstNode), 0, entry.amount, ofB ? entry.amount : -entry.amount});
    }
    return callTreeOf(both, {.differential = true});
}

void addWarnings(Comparison& result) {
    const auto& [a, b] = std::tie(*result.a.run, *result.b.run);
    if (!result.alike)
        result.warnings.push_back(
            fmt::format("The metrics are unlike: {} is in {} and {} in {}. Their sizes are not subtracted.",
                        result.a.name, result.a.report->metricLabel, result.b.name, result.b.report->metricLabel));
    if (a.info.axis != b.info.axis)
        result.warnings.emplace_back("The two are measured along unlike axes, so their lengths cannot be compared.");
    if (isFromStacks(result.dimension) && *a.sinceAttach() != *b.sinceAttach())
        result.warnings.emplace_back("One run has stacks only since attach, so its groups leave out older blocks.");
    if (!seeAlike(a, b, result.dimension))
        result.warnings.emplace_back("Only one run has the stacks of its runtime's heap, so no group's change counts.");
    if (isFromStacks(result.dimension) && (a.info.source == "massif" || b.info.source == "massif"))
        result.warnings.emplace_back("Massif's sites are those of its last detailed snapshot, which may be earlier.");
    if (a.info.source == "run" && b.info.source == "run" && (a.info.stackInterval == 0) != (b.info.stackInterval == 0))
        result.warnings.emplace_back("Only one run has exact stacks, whose ring adds up to 8 MiB to each process.");
    if (a.dumps() > 0 && b.dumps() > 0 && a.info.source != b.info.source)
        result.warnings.emplace_back("The dumps are of unlike kinds, which do not count the same memory.");
    const auto [shorter, longer] = std::minmax(a.info.duration, b.info.duration);
    if (longer > shorter * 3 / 2 && (result.figures[0].rate > 0 || result.figures[1].rate > 0))
        result.warnings.emplace_back("The runs differ in length, so a growing one's peak says less than its rate.");
    for (const Side* side : {&result.a, &result.b})
        if (!side->run->info.complete && !side->run->info.live)
            result.warnings.push_back(side->name + (side->run->info.imported()
                                                        ? " is incomplete: its file was cut short."
                                                        : " is incomplete: its recorder did not close it."));
}

/// If one size has risen, that is the news, whatever the other has done.
Bytes sizeChangeIn(const Comparison& result) {
    const auto [least, most] =
        std::minmax({result.peakDiffers ? *result.peakChange() : 0, result.keptDiffers ? result.kept->change() : 0});
    return most > 0 ? most : least;
}

/// The peaks, unless growth or what is kept decided, or a start-up made them.
ComparedAt whereJudged(const Comparison& result) {
    const auto peaksAtWork = [](const Side& side) {
        return side.report->peak && side.report->peak->at.time >= side.report->total.steady.from;
    };
    const bool grows = result.standings[0].growing == true || result.standings[1].growing == true;
    const bool byPeak = result.peakDiffers || (!result.keptDiffers && peaksAtWork(result.a) && peaksAtWork(result.b));
    return result.ofPeaks() || (!grows && byPeak) ? ComparedAt::Peak : ComparedAt::WorkEnd;
}

void judgeOutcome(Comparison& result) {
    const auto& [a, b] = std::tie(result.a, result.b);
    const auto noiseOf = [](const Side& side) {
        return side.run->dumps() > 0                 ? noiseOfDumps(*side.run)
               : side.report->metric == Metric::Heap ? 0
                                                     : kResidentNoise;
    };
    if (const auto change = result.peakChange())
        result.peakDiffers = std::abs(*change) > std::max({noiseOf(a), noiseOf(b),
                                                           Bytes(kRelativeNoise * double(*result.figures[0].peak))});
    if (isSameJob(a, b) || a.report->verdict.growing() != true || b.report->verdict.growing() != true)
        result.kept = keptBy(a, b);
    result.standings = {standingOf(a, b, result.kept), standingOf(b, a, result.kept ? keptBy(b, a) : std::nullopt)};
    const auto& [before, after] = result.standings;
    if (result.ofPeaks()) {
        result.kept.reset();
        result.outcome = outcomeOfPeaks(before, after, result.peakDiffers ? *result.peakChange() : 0);
        return;
    }
    result.keptDiffers =
        result.kept && std::abs(result.kept->change()) >
                           std::max<double>(result.kept->noise, kRelativeNoise * double(result.kept->bytes[0]));
    if (after.growing != true)
        result.cause = fateOfCause(a, b);
    const bool countUnlike = result.ofMoments() && (a.run->info.source != b.run->info.source || !a.run->info.complete ||
                                                    !b.run->info.complete);
    result.outcome = countUnlike ? Outcome::Undecided : outcomeOf(before, after, result.cause, sizeChangeIn(result));
    result.rateDiffers = isFaster(before, after) || isFaster(after, before) || result.outcome == Outcome::Fixed;
}

} // namespace

std::optional<ComparedAt> comparedAtNamed(std::string_view name) {
    if (name.empty())
        return {};
    if (name != "peak" && name != "end" && name != "work-end")
        throw Error(quote(name) + " is not a moment that two runs share",
                    "Use peak, work-end or end, or cut them with --range-a and --range-b.");
    return name == "peak" ? ComparedAt::Peak : name == "end" ? ComparedAt::End : ComparedAt::WorkEnd;
}

Dimension tellingDimension(const Run& a, const Run& b) {
    const auto sitesMissItsHeap = [](const Run& run) {
        return run.has(Dimension::Runtime, runtime_heap::kReachable) && !sampledObjects(run);
    };
    if (sitesMissItsHeap(a) && sitesMissItsHeap(b))
        return Dimension::Owner;
    for (const Dimension dimension : {Dimension::Site, Dimension::Owner, Dimension::Reported})
        if (hasDimension(a, dimension) && hasDimension(b, dimension) && seeAlike(a, b, dimension))
            return dimension;
    return Dimension::Process;
}

bool Comparison::ofPeaks() const {
    const auto hasTests = [](const Side& side) { return isToldBySpans(*side.run, *side.report); };
    return peaksDecide(standings[0], standings[1]) && peakChange() && !hasTests(a) && !hasTests(b);
}

std::optional<Bytes> Comparison::peakChange() const {
    return alike && figures[0].peak && figures[1].peak ? std::optional(*figures[1].peak - *figures[0].peak)
                                                       : std::nullopt;
}

Comparison compare(const Side& a, const Side& b, std::optional<Dimension> dimension, std::optional<ComparedAt> asked,
                   const HeapAnswers& heap) {
    Comparison result{a, b, {figuresOfSide(a), figuresOfSide(b)}, a.report->metric == b.report->metric};
    const auto isHeldByTypes = [](const Side& side) {
        const auto& holders = side.report->verdict.holders;
        return side.run->dumps() > 0 && !holders.empty() && holders.front().dimension == Dimension::Type;
    };
    const bool byType = (isHeldByTypes(a) || isHeldByTypes(b)) && a.run->hasTypes() && b.run->hasTypes();
    result.dimension = dimension.value_or(byType ? Dimension::Type : tellingDimension(*a.run, *b.run));
    requireDimension(*a.run, result.dimension);
    requireDimension(*b.run, result.dimension);
    judgeOutcome(result);
    // A job's sites lie deep in its libraries, and its stages are lines of its own.
    if (!dimension && result.ofPeaks() && result.dimension == Dimension::Site)
        result.dimension = Dimension::Line;
    result.at = asked.value_or(whereJudged(result));
    const ComparedAt at = result.at;
    result.appeared = findingsOnlyIn(*b.report, *a.report);
    result.wentAway = findingsOnlyIn(*a.report, *b.report);

    std::array<HeapProfile, 2> profiles;
    const bool stacks = a.run->has(Dimension::Site) && b.run->has(Dimension::Site);
    for (std::size_t i = 0; i < 2; ++i) {
        const Side& side = i == 0 ? a : b;
        result.moments[i] = momentOf(side, isFromStacks(result.dimension), at);
        const Time moment = momentOf(side, true, at);
        if (stacks)
            profiles[i] = heap(i, {HeapQuestion::Kind::Live, {moment, moment}});
    }
    if (stacks)
        result.flames = differentialTree(profiles);
    if (result.alike || result.dimension != Dimension::Process)
        compareGroupsOf(result, at, profiles);
    addWarnings(result);
    return result;
}

} // namespace tidemark
