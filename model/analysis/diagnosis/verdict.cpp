#include "model/analysis/diagnosis/verdict.h"

#include "model/analysis/diagnosis/folding.h"

#include <csignal>

namespace tidemark {
namespace {

/// A limit is near within this many lengths of the run.
constexpr int kNearRuns = 10;
/// Falls that begin within this share of each other are at a limit.
constexpr double kSameHeight = 0.05;
constexpr double kBoundedShare = 0.8;

State stateOf(const Trend& trend) {
    switch (trend.course) {
    case Course::Growing:
        return State::Growing;
    case Course::Filling:
        return State::Filling;
    case Course::Grew:
        return State::Grew;
    case Course::Steady:
        return State::Steady;
    default:
        return State::Undecided;
    }
}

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

void addCauses(const Findings& findings, Verdict& verdict) {
    int roles = 0;
    for (const Finding& finding : findings) {
        if (!finding.isOngoingGrowth() || finding.minor)
            continue;
        roles += *finding.bytesPerSecond > verdict.trend.rate / 10;
        if (!verdict.growth || finding.bytesPerSecond > verdict.growth->bytesPerSecond)
            verdict.growth = finding;
        for (Cause cause : finding.as<found::Grew>()->causes) {
            cause.share = cause.rate / verdict.trend.rate;
            if (const auto same = std::ranges::find(verdict.causes, cause.name, &Cause::name);
                same != verdict.causes.end())
                same->merge(cause);
            else
                verdict.causes.push_back(std::move(cause));
        }
    }
    fitIntoWhole(verdict.causes);
    for (const Place& line : verdict.growth ? verdict.growth->as<found::Grew>()->linesApart : std::vector<Place>())
        verdict.linesApart.emplace_back(line).share *= *verdict.growth->bytesPerSecond / verdict.trend.rate;
    verdict.ofSeveralRoles = roles > 1;
    if (verdict.ofSeveralRoles)
        std::ranges::stable_sort(verdict.causes, std::greater(),
                                 [](const Cause& cause) { return cause.isRest ? 0 : cause.share; });
}

/// Growth whose causes nearly all have a capacity is a filling, however straight it is so far.
void addBound(Verdict& verdict) {
    double explained = 0;
    double bounded = 0;
    double toCome = 0;
    for (const Cause& cause : verdict.causes) {
        explained += cause.share;
        bounded += cause.secondsToFill() ? cause.share : 0;
        toCome += cause.room();
    }
    if (bounded < kBoundedShare * explained || bounded < kBoundedShare / 2)
        return;
    verdict.state = State::Filling;
    verdict.boundWasRead = true;
    verdict.trend.limit = verdict.trend.level + boundedBytes(toCome / std::min(1.0, bounded));
    if (verdict.limit && *verdict.trend.limit - verdict.trend.level < verdict.limit->bytes)
        verdict.limit.reset();
}

/// Lost blocks are no cache. If they come ever more slowly, it is the work that has slowed.
void dropBoundIfLost(Verdict& verdict) {
    if (verdict.state != State::Filling || verdict.causes.empty() ||
        verdict.causes.front().ownerKind != OwnerKind::Lost)
        return;
    verdict.state = State::Growing;
    verdict.trend.course = Course::Growing;
    verdict.trend.limit.reset();
}

void addExplanations(const Run& run, const Trends& trends, const Findings& findings, Bytes peak, Verdict& verdict) {
    for (const Finding& finding : findings) {
        const Process* process = run.process(finding.process);
        const bool lasts = process && process->life.contains(trends.workEnd);
        if (const auto* slack = finding.as<found::AllocatorSlack>(); slack && lasts && slack->untilEnd)
            verdict.slack += *finding.bytes;
        else if (finding.kind() == FindingKind::CopyOnWrite && lasts &&
                 finding.when.to <= trends.workEnd) // Not at exit.
            verdict.copied += *finding.bytes;
        else if (const auto* plateau = finding.as<found::Levelled>();
                 plateau && plateau->cache && !trends.growing() &&
                 plateau->cache->bytes > std::max(trends.level / 10, verdict.fullCache ? verdict.fullCache->bytes : 0))
            verdict.fullCache = plateau->cache;
    }
    const Bytes goodPart = (trends.growing() ? trends.overall.ongoingGrowth()->rise() : peak / 3) / 2;
    for (Bytes* part : {&verdict.copied, &verdict.slack})
        *part = *part > goodPart ? std::min(*part, trends.level) : 0;
}

} // namespace

Verdict verdictOf(const Run& run, const Trends& trends, const Findings& findings, Bytes peak) {
    Verdict verdict{.state = stateOf(trends.overall),
                    .trend = trends.overall,
                    .judgedOn = trends.judgedOn,
                    .collected = trends.collected,
                    .restarts = std::ssize(trends.lanes.restarts),
                    .restartLevel = restartLevelOf(findings)};
    if (verdict.state != State::Undecided) {
        verdict.growing = trends.growing();
        verdict.bytesPerSecond = trends.growing() ? trends.overall.rate : 0;
    }
    if (verdict.growing == false) {
        verdict.collapse = lastCollapseOf(run, trends);
        verdict.finalBurst = finalBurstOf(run, trends);
    }
    addCauses(findings, verdict);
    for (const Finding* finding : shownOf(findings)) {
        const auto* approach = finding->as<found::LimitApproach>();
        if ((!verdict.death && leads(*finding, peak)) || finding->kind() == FindingKind::HeapFull)
            verdict.death = *finding;
        else if (!verdict.growth && finding->kind() == FindingKind::Growth)
            verdict.growth = *finding;
        else if (!verdict.sawtooth && finding->kind() == FindingKind::Sawtooth)
            verdict.sawtooth = *finding;
        else if (approach && !approach->killedAfter && approach->forecast.soonest < kNearRuns * run.info.duration)
            verdict.limit = *finding;
    }
    dropBoundIfLost(verdict);
    addBound(verdict);
    addExplanations(run, trends, findings, peak, verdict);
    return verdict;
}

} // namespace tidemark
