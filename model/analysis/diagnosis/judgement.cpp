// From the fits and what else is known to the state of a run.
#include "model/analysis/diagnosis/verdict.h"

namespace tidemark {
namespace {

/// Growth is bounded if causes with a bound in reach have this share of what is explained, and over half of it all.
constexpr double kBoundedShare = 0.9;

Judgement judgeGrowth(const Trend& trend, const Testimony& speaker, const Circumstances& known) {
    const Finding& growth = *known.growth;
    if (const JudgedSeries& curve = speaker.lives.back().curve; curve.options.endsAtLimit)
        return state::Growing{.growth = growth, .heapFullSince = curve.range.to};
    double explained = 0;
    double bounded = 0;
    double toCome = 0;
    for (const Cause& cause : known.causes) {
        explained += cause.share;
        bounded += cause.secondsToFill() ? cause.share : 0;
        toCome += cause.room();
    }
    // Capacities say more than a curve does, however straight it is so far.
    if (bounded >= kBoundedShare * explained && bounded > 1 - bounded)
        return state::Filling{growth, trend.level + boundedBytes(toCome / std::min(1.0, bounded)), true};
    // Lost blocks are no cache. If they come ever more slowly, it is the work that has slowed.
    const bool isLost = !known.causes.empty() && known.causes.front().ownerKind == OwnerKind::Lost;
    if (trend.limit && !isLost && toCome <= double(*trend.limit - trend.level))
        return state::Filling{growth, *trend.limit};
    return state::Growing{growth, bounded > 0 ? std::optional(trend.rate * std::max(0.0, 1 - bounded)) : std::nullopt};
}

state::Undecided::Why doubtOf(const Testimony& speaker) {
    using Why = state::Undecided::Why;
    if (speaker.isBlind())
        return speaker.sight == Sight::Blind ? Why::Blind : Why::FewCollections;
    if (speaker.trend.trimmedAt)
        return Why::Trimmed;
    return speaker.witness == Witness::Owner ? Why::FewCensuses : Why::Unclear;
}

Judgement judgeCurve(const Trend& trend, const Testimony& speaker, const Circumstances& known) {
    if (trend.ongoingGrowth() && known.growth)
        return judgeGrowth(trend, speaker, known);
    if (known.pileUp)
        return state::PilingUp{*known.pileUp};
    if (known.seesTooLittle && trend.decided())
        return state::Undecided{state::Undecided::Why::Unclear, 2 * trend.stretch.to};
    switch (trend.course) {
    case Course::TooShort:
        if (known.ofDumps)
            return state::Undecided{state::Undecided::Why::FewDumps};
        return state::Undecided{state::Undecided::Why::FewReadings, known.shortBy};
    case Course::Filling:
        return state::LevelledOff{trend.limit.value_or(trend.level)};
    case Course::Grew:
        return state::Grew{trend.moved};
    case Course::Steady:
        return state::Steady{};
    default:
        return state::Undecided{doubtOf(speaker), trend.recordFor};
    }
}

/// Whether a job's stages say more than its curve does.
bool hasPeaked(const Judgement& ofCurve, const JobStages& stages, const Testimony& speaker) {
    const auto* undecided = std::get_if<state::Undecided>(&ofCurve);
    // No longer recording would settle it: the job has ended, and what gained is one stage of several.
    const bool isOneOfSeveral = undecided && stages.count > 2 && stages.makeTheRise;
    if ((stages.keepsGaining && !isOneOfSeveral) || std::holds_alternative<state::PilingUp>(ofCurve) ||
        speaker.witness == Witness::Kernel)
        return false;
    if (std::holds_alternative<state::Growing>(ofCurve) || std::holds_alternative<state::Filling>(ofCurve))
        return stages.makeTheRise;
    if (undecided && undecided->why == state::Undecided::Why::FewReadings)
        return stages.count > 1;
    if (undecided && stages.makeTheRise)
        return true;
    return stages.count > 1 &&
           (stages.wereFreed || (stages.makeTheRise && !std::holds_alternative<state::Steady>(ofCurve)));
}

} // namespace

Judgement judge(const Trend& trend, const Testimony& speaker, const Circumstances& known) {
    Judgement ofCurve = judgeCurve(trend, speaker, known);
    return known.stages && hasPeaked(ofCurve, *known.stages, speaker) ? known.peaked : ofCurve;
}

State Verdict::state() const {
    static constexpr std::array kStates{State::Undecided, State::Growing, State::Filling, State::Growing,
                                        State::Filling,   State::Grew,    State::Steady,  State::Peaked};
    static_assert(kStates.size() == std::variant_size_v<Judgement>);
    return kStates.at(judgement.index());
}

std::optional<bool> Verdict::growing() const {
    return as<state::Undecided>() ? std::nullopt : std::optional(growth() || as<state::PilingUp>());
}

std::optional<double> Verdict::bytesPerSecond() const {
    return as<state::Undecided>() ? std::nullopt : std::optional(growth() ? trend.rate : 0);
}

std::optional<double> Verdict::fastestPossible() const {
    if (!growth() && !leastDetectable)
        return {};
    return std::max(trend.rate + trend.rateError, leastDetectable.value_or(0));
}

const Finding* Verdict::growth() const {
    if (const auto* growing = as<state::Growing>())
        return &growing->growth;
    return as<state::Filling>() ? &as<state::Filling>()->growth : nullptr;
}

std::optional<Bytes> Verdict::bound() const {
    if (const auto* filling = as<state::Filling>())
        return filling->bound;
    return as<state::LevelledOff>() ? std::optional(as<state::LevelledOff>()->bound) : std::nullopt;
}

bool Verdict::growsWithinFlatPages() const {
    return growth() && !collected && (judgedOn == Witness::Owner || judgedOn == Witness::Allocated);
}

bool Verdict::rulesOut(const Finding& finding) const {
    const auto* approach = finding.as<found::LimitApproach>();
    if (as<state::Peaked>())
        return approach || finding.kind() == FindingKind::Growth || finding.kind() == FindingKind::Plateau ||
               finding.kind() == FindingKind::MatchingNotches || finding.kind() == FindingKind::Retained;
    return approach && !approach->killedAfter && bound() && *bound() - trend.level < approach->forecast.room;
}

Bytes Verdict::rise() const {
    return growth() ? trend.ongoingGrowth()->rise() : as<state::Grew>() ? as<state::Grew>()->rise : 0;
}

} // namespace tidemark
