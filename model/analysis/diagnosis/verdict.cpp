#include "model/analysis/diagnosis/verdict.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/causes.h"
#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/roles/headline.h"
#include "model/analysis/witnesses/per_unit.h"
#include "model/core/kinds.h"
#include "model/core/machine.h"

#include <csignal>
#include <set>

namespace tidemark {
namespace {

/// A run in which memory could have risen by so many times its peak unseen has shown nothing.
constexpr double kBlindPeaks = 3;
/// Falls that begin within this share of each other are at a limit.
constexpr double kSameHeight = 0.05;

/// The end of a helper is no news of the program's.
bool leads(const Finding& finding, Bytes peak) {
    if (const auto* killed = finding.as<found::Killed>())
        return killed->signal != SIGPIPE && killed->signal != SIGHUP &&
               (finding.process == ProcessId(1) || finding.bytes > peak / 10);
    return isFailure(finding.kind());
}

std::optional<Bytes> restartLevelOf(const Findings& findings) {
    std::vector<double> levels;
    for (const Finding& finding : findings)
        if (const auto* detail = finding.as<found::Restarted>();
            detail && detail->restart && detail->restart->how == Restart::How::InferredFromCurve)
            levels.push_back(double(detail->finalLevel));
    const Spread spread = robustSpread(levels);
    return levels.size() > 2 && spread.deviation < kSameHeight * spread.centre ? std::optional(Bytes(spread.centre))
                                                                               : std::nullopt;
}

/// Gives the fastest growth that goes on, or null.
const Finding* addCauses(const Findings& findings, Verdict& verdict) {
    const Finding* fastest = nullptr;
    std::set<std::string> roles;
    int growths = 0;
    for (const Finding& finding : findings) {
        if (!finding.isOngoingGrowth() || finding.minor)
            continue;
        ++growths;
        if (*finding.bytesPerSecond > verdict.trend.rate / 10)
            roles.insert(finding.subject);
        if (!fastest || finding.bytesPerSecond > fastest->bytesPerSecond)
            fastest = &finding;
        for (Cause cause : finding.as<found::Grew>()->causes) {
            cause.share = cause.rate / verdict.trend.rate;
            const auto same = std::ranges::find(verdict.causes, cause.name, &Cause::name);
            if (same == verdict.causes.end())
                verdict.causes.push_back(std::move(cause));
            else if (same->onlyMeanwhile == cause.onlyMeanwhile) // Otherwise they are the same bytes.
                same->merge(cause);
        }
    }
    fitIntoWhole(verdict.causes);
    for (const Place& line : fastest ? fastest->as<found::Grew>()->linesApart : std::vector<Place>())
        verdict.linesApart.emplace_back(line).share *= *fastest->bytesPerSecond / verdict.trend.rate;
    verdict.ofSeveralRoles = roles.size() > 1;
    if (growths > 1)
        std::ranges::stable_sort(verdict.causes, std::greater(),
                                 [](const Cause& cause) { return cause.isRest ? 0 : cause.share; });
    return fastest;
}

/// What forks that last have copied: during the rise if there is one, and else in all.
void addCopied(const Run& run, const Trends& trends, const Findings& findings, Verdict& verdict) {
    const Time since = verdict.growth()     ? verdict.trend.stretch.from
                       : verdict.rise() > 0 ? trends.total.steady.from
                                            : Time::min();
    std::map<std::string, Bytes> byRole;
    for (const Finding& finding : findings) {
        const auto* copy = finding.as<found::CopyOnWrite>();
        const Lane* lane = copy ? &trends.lanes.laneOf(finding.process) : nullptr;
        // Brief ones were there before the rise too.
        if (!lane || lane->folded || !run.process(finding.process)->life.contains(trends.workEnd))
            continue;
        const Bytes copied = *finding.bytes - copy->copied.valueAt(since).value_or(0);
        byRole[lane->role] += copied;
        verdict.copied += copied;
    }
    if (!byRole.empty())
        verdict.copiedIn = std::ranges::max_element(byRole, {}, [](const auto& role) { return role.second; })->first;
}

void addExplanations(const Run& run, const Trends& trends, const Findings& findings, Bytes peak, Verdict& verdict) {
    if (!verdict.growth() || verdict.evidence.process() == ProcessId::Tree) // Copying adds to no process's own pages.
        addCopied(run, trends, findings, verdict);
    for (const Finding& finding : findings) {
        const Process* process = run.process(finding.process);
        const bool lasts = process && process->life.contains(trends.workEnd);
        if (const auto* slack = finding.as<found::AllocatorSlack>(); slack && lasts && slack->untilEnd)
            verdict.slack += *finding.bytes;
        else if (const auto* plateau = finding.as<found::Levelled>();
                 plateau && plateau->cache && !trends.growing() &&
                 plateau->cache->bytes > std::max(trends.level / 10, verdict.fullCache ? verdict.fullCache->bytes : 0))
            verdict.fullCache = plateau->cache;
    }
    const Bytes goodPart = (verdict.growth() ? verdict.rise() : peak / 3) / 2;
    verdict.slack = verdict.slack > goodPart ? std::min(verdict.slack, trends.level) : 0;
    verdict.copied =
        verdict.copied > goodPart ? std::min(verdict.copied, verdict.rise() > 0 ? verdict.rise() : trends.level) : 0;
}

/// The agent tells what was asked for, and the page tables that it is neither resident nor in swap.
Bytes reservedAtEnd(const Run& run, const Trends& trends) {
    constexpr Bytes kLeastNotable = 64 * kMiB;
    if (!run.runtimeOf(ProcessId::Tree).empty() || trends.collected || trends.tree)
        return 0;
    Bytes reserved = 0;
    for (const Process& process : run.processes) {
        const auto atEnd = [&](const Series& series) { return series.valueAt(trends.workEnd).value_or(0); };
        const Bytes asked =
            atEnd(run.seriesOf(Metric::Heap, process.id)) + atEnd(run.seriesOf(Metric::Mapped, process.id));
        if (asked > 2 * trends.level)
            reserved += std::min(asked, atEnd(run.seriesOf(Dimension::Kind, kind::kReserved, process.id)));
    }
    return reserved > std::max(kLeastNotable, trends.level) ? reserved : 0;
}

/// The most that one process's file pages rose by after its start-up, if that is most of what its RSS did.
Bytes filePagesGained(const Run& run, const Trends& trends) {
    Bytes most = 0;
    for (const Lane& lane : trends.lanes.lanes) {
        const Generation& life = lane.generations.back();
        const Series& file = run.seriesOf(Metric::File, life.process);
        const Bytes gain =
            file.valueAt(life.shape.steady.to).value_or(0) - file.valueAt(life.shape.steady.from).value_or(0);
        if (life.shape.judged && gain > std::max(kMiB, trends.level / 10) &&
            2 * gain > life.shape.finalLevel - life.shape.baseline)
            most = std::max(most, gain);
    }
    return most;
}

/// The slowest growth that would have shown, whether it was in the heap or outside it.
void addLeastDetectable(const Trends& trends, Verdict& verdict) {
    const auto inside = verdict.leastDetectable = leastDetectableBy(trends.speaker);
    if (!inside || !trends.outside)
        return;
    verdict.leastDetectable =
        std::max(*inside, leastDetectableBy(*trends.outside).value_or(0) + std::max(0.0, trends.outside->trend.rate));
    if (trends.speaker.witness == Witness::LiveHeap)
        verdict.leastDetectableInHeap = inside;
}

void addFindings(const Run& run, const Findings& findings, Bytes peak, Verdict& verdict) {
    for (const Finding* finding : shownOf(findings)) {
        const auto* approach = finding->as<found::LimitApproach>();
        if ((!verdict.death && leads(*finding, peak)) || finding->kind() == FindingKind::HeapFull)
            verdict.death = *finding;
        else if (!verdict.pileUp && finding->kind() == FindingKind::PileUp)
            verdict.pileUp = *finding;
        else if (!verdict.sawtooth && finding->kind() == FindingKind::Sawtooth)
            verdict.sawtooth = *finding;
        else if (approach && !approach->killedAfter && approach->forecast.soonest < kRunsInReach * run.info.duration)
            verdict.limit = *finding;
    }
}

void addCausesBetweenDumps(const Run& run, const Lanes& lanes, const StackSource& stacks, Verdict& verdict) {
    const Time end = run.info.duration;
    if (verdict.growing() || end == Time::zero())
        return;
    const Series heap = totalOf(run, Metric::Heap);
    const TrendLine line{run.processes.front().id, heap.points().front(), {end, heap.points().back().value}};
    verdict.trend.moved = line.to.value - line.from.value;
    if (verdict.trend.moved > noiseOfDumps(run))
        verdict.causes = attribute(run, ObjectCauses(run, lanes, stacks), Witness::LiveHeap, {&line, 1},
                                   double(verdict.trend.moved) / toSeconds(end), stacks)
                             .causes;
}

/// What a process held as it died: its last stacks, since it freed nothing on its way out.
HeldWhole heldAtDeath(const Run& run, const Finding& death) {
    const Series& heap = run.seriesOf(Metric::Heap, death.process);
    const Time lastReading = run.process(death.process)->life.to;
    const Bytes all = totalOf(run, headlineMetric(run)).valueAt(lastReading).value_or(0);
    return {heap.empty() ? lastReading : heap.end(), std::max(all, death.bytes.value_or(0))};
}

/// The machine is read seldom, so its room is taken at a reading, less what the program went on to gain.
std::optional<Forecast> limitAt(const Run& run, Point peak) {
    const auto largest = std::ranges::max_element(run.processes, {}, &Process::peakRss);
    const auto seriesOf = [&](std::string_view group) -> const Series& {
        return run.seriesOf(Dimension::Machine, std::string(group),
                            group.starts_with("address_space") ? largest->id : ProcessId::Tree);
    };
    Time read{};
    for (const char* group : {machine::kAvailable, machine::kCgroupHeld, machine::kAddressUsed})
        if (const Series& used = seriesOf(group); !used.empty())
            read = std::max(read, used.points()[std::max<std::size_t>(1, used.countUntil(peak.time)) - 1].time);
    auto limit = forecastOf([&](const char* group) { return seriesOf(group).valueAt(read); }, 1, 0);
    if (limit)
        limit->room =
            std::clamp<Bytes>(limit->room - peak.value + totalOf(run, headlineMetric(run)).valueAt(read).value_or(0), 0,
                              std::max<Bytes>(0, limit->limit - peak.value));
    return limit;
}

/// A kernel empties the user's namespace as it shuts down.
std::optional<Time> endOfLastCell(const Run& run) {
    if (run.spanNoun() != "cell" || run.info.live)
        return {};
    std::optional<Time> end;
    for (const Event& each : run.events)
        if (each.kind == event::kSpan)
            end = std::max(end.value_or(Time{}), each.when.to);
    return end;
}

state::Peaked peakedAt(const Run& run, const Verdict& verdict, Point peak) {
    if (!verdict.death || !isDeath(verdict.death->kind()))
        return {peak, momentOfPeak(run, peak), limitAt(run, peak)};
    const HeldWhole held = heldAtDeath(run, *verdict.death);
    const Point last{verdict.death->when.from, held.bytes};
    return {last, held.time, limitAt(run, last)};
}

} // namespace

void addHolders(const Run& run, const Trends& trends, const StackSource& stacks, Verdict& verdict) {
    const auto* peaked = verdict.as<state::Peaked>();
    // A notebook is told by its cells, so it needs holders whatever its curve does.
    const bool toldByCauses = verdict.growing() == true && (verdict.death || !endOfLastCell(run));
    if (run.dumps() > 0) {
        verdict.held = {run.info.duration, totalOf(run, trends.metric).valueAt(run.info.duration).value_or(0), true};
        addCausesBetweenDumps(run, trends.lanes, stacks, verdict);
    } else if (peaked) {
        verdict.held = {peaked->moment, peaked->peak.value};
    } else if (toldByCauses || run.processes.empty()) {
        return;
    } else if (verdict.death && isDeath(verdict.death->kind())) {
        verdict.held = heldAtDeath(run, *verdict.death);
    } else {
        const Time last =
            run.has(Dimension::Site) ? heapEndOf(run, ProcessId::Tree) : lastReadingOf(run, ProcessId::Tree);
        const Time end = std::min(last, endOfLastCell(run).value_or(trends.workEnd));
        const bool isLiveHeap = verdict.judgedOn == Witness::LiveHeap || !run.has(Metric::Rss);
        const Bytes whole = totalOf(run, trends.metric).valueAt(end).value_or(0);
        verdict.held = {end, verdict.judgedOn == Witness::LiveHeap ? verdict.trend.level : whole, isLiveHeap};
    }
    const bool isBrief = peaked || (verdict.death && !trends.collected);
    verdict.holders = (isBrief ? holdersOfPeak : largestHoldersOf)(run, trends.lanes, stacks, verdict.held);
}

Verdict verdictOf(const Run& run, const Trends& trends, const Findings& findings, const StackSource& stacks,
                  Point highest) {
    const Bytes peak = highest.value;
    Verdict verdict{.trend = trends.overall,
                    .evidence = trends.speaker,
                    .judgedOn = trends.speaker.witness,
                    .collected = trends.collected,
                    .restarts = std::ssize(trends.lanes.restarts),
                    .restartLevel = restartLevelOf(findings)};
    addFindings(run, findings, peak, verdict);
    const Finding* growth = addCauses(findings, verdict);
    if (!growth)
        addLeastDetectable(trends, verdict);
    const std::optional<JobStages> stages = stagesOfJob(run, trends, stacks, peak);
    verdict.judgement = judge(trends.overall, trends.speaker,
                              {.growth = growth,
                               .pileUp = verdict.pileUp ? &*verdict.pileUp : nullptr,
                               .causes = verdict.causes,
                               .seesTooLittle = verdict.leastDetectable.value_or(0) * toSeconds(trends.workEnd) >
                                                kBlindPeaks * double(peak) + kMiB,
                               .ofDumps = run.dumps() > 0,
                               .shortBy = 2 * kFewestReadingsToJudge * run.info.interval,
                               .stages = stages,
                               .peaked = stages ? peakedAt(run, verdict, highest) : state::Peaked()});
    if (verdict.as<state::Peaked>())
        return {.judgement = verdict.judgement,
                .trend = verdict.trend,
                .evidence = verdict.evidence,
                .death = verdict.death};
    if (verdict.growing() && !verdict.as<state::PilingUp>())
        verdict.bytesPerUnit = perUnitOf(run, *verdict.bytesPerSecond(), verdict.trend.stretch);
    if (verdict.as<state::PilingUp>())
        verdict.evidence = trends.pileUps.front().testimonies.front();
    if (!verdict.growth() && run.dumps() == 0) {
        verdict.collapse = lastCollapseOf(run, trends);
        verdict.finalBurst =
            trends.overall.course == Course::TooShort || trends.collected ? std::nullopt : finalBurstOf(run, trends);
        verdict.filePages = filePagesGained(run, trends);
    }
    // A heap that is full has met its limit.
    const auto* growing = verdict.as<state::Growing>();
    if (verdict.limit &&
        (growing ? growing->heapFullSince.has_value() : !verdict.bound() || verdict.rulesOut(*verdict.limit)))
        verdict.limit.reset();
    addExplanations(run, trends, findings, peak, verdict);
    verdict.reserved = reservedAtEnd(run, trends);
    return verdict;
}

} // namespace tidemark
