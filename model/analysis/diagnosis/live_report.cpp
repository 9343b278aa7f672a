#include "model/analysis/diagnosis/live_report.h"

#include "model/analysis/diagnosis/folding.h"

namespace tidemark {
namespace {

bool isTrend(const Finding& finding) {
    return finding.kind() == FindingKind::Growth || finding.kind() == FindingKind::Plateau;
}

Time patienceAt(Time now) {
    return std::clamp<Time>(now / 10, 2s, 5min);
}

/// Comfort takes more evidence than an alarm does.
Time timeToHold(const Verdict& verdict, Time now) {
    return (verdict.growing() == true ? 1 : 3) * patienceAt(now);
}

/// The time to hold grows with the run, so more is needed than is `left` now.
Verdict stillChecking(const Verdict& verdict, Time left) {
    return {.judgement = state::Undecided{state::Undecided::Why::Checking, left * 3 / 2},
            .trend = verdict.trend,
            .evidence = verdict.evidence,
            .judgedOn = verdict.judgedOn,
            .holders = verdict.holders,
            .held = verdict.held,
            .collected = verdict.collected};
}

bool sameEvent(const Finding& a, const Finding& b) {
    // A forecast is always of the present moment.
    return a.kind() == b.kind() && (a.when.overlaps(b.when) || a.kind() == FindingKind::LimitApproach) &&
           (a.process == b.process || isTrend(a));
}

} // namespace

Report extended(const Report& earlier, const Run& run) {
    Report report = outline(run);
    report.sensitivity = earlier.sensitivity;
    report.total = earlier.total;
    report.findings = earlier.findings;
    report.verdict = earlier.verdict;
    report.spans = earlier.spans;
    report.replicas = earlier.replicas;
    std::map<std::pair<ProcessId, Time>, const Generation*> judged;
    std::map<std::string, const Trend*> trends;
    for (const Lane& lane : earlier.lanes.lanes) {
        trends[lane.name] = &lane.trend;
        for (const Generation& generation : lane.generations)
            judged[{generation.process, generation.life.from}] = &generation;
    }
    for (Lane& lane : report.lanes.lanes) {
        lane.trend = trends.contains(lane.name) ? *trends[lane.name] : Trend();
        for (Generation& generation : lane.generations)
            if (const auto known = judged.find({generation.process, generation.life.from}); known != judged.end())
                std::tie(generation.shape, generation.trend) = std::tie(known->second->shape, known->second->trend);
    }
    return report;
}

void holdBackIfNew(const Run& run, Verdict& verdict, const std::function<Verdict(Time)>& verdictAsOf) {
    if (!run.info.live || !verdict.growing() || verdict.death)
        return;
    const Time hold = timeToHold(verdict, run.info.duration);
    if (hold >= run.info.duration || verdictAsOf(run.info.duration - hold).growing() != verdict.growing())
        verdict = stillChecking(verdict, hold);
}

void ReportSteadier::steady(const Run& run, Report& report, const Report& shown) {
    const Time now = run.info.duration;
    const Time patience = patienceAt(now);
    const Verdict& verdict = report.verdict;
    const bool differs = verdict.state() != shown.verdict.state() && !verdict.death;
    if (!differs || !m_change || m_change->growing != verdict.growing())
        m_change = differs ? std::optional(Change{now, verdict.growing()}) : std::nullopt;
    if (const Time left = m_change ? m_change->since + timeToHold(verdict, now) - now : Time{}; left > Time::zero()) {
        report.verdict = shown.verdict.as<state::Undecided>() ? stillChecking(verdict, left) : shown.verdict;
        std::erase_if(report.findings, isTrend);
        std::ranges::copy_if(shown.findings, std::back_inserter(report.findings), isTrend);
    }

    std::vector<std::pair<Finding, Time>> missing;
    for (const Finding& finding : shown.findings) {
        const auto same = [&](const Finding& other) { return sameEvent(finding, other); };
        // A step that came down again has become a spike, and a changed verdict has had its wait.
        const bool superseded =
            finding.kind() == FindingKind::Step || report.verdict.growing() != shown.verdict.growing();
        if (superseded || std::ranges::any_of(report.findings, same))
            continue;
        const auto earlier = std::ranges::find_if(m_missingSince, same, &std::pair<Finding, Time>::first);
        const Time since = earlier == m_missingSince.end() ? now : earlier->second;
        if (now - since < patience)
            missing.emplace_back(finding, since);
    }
    for (const auto& [finding, since] : missing)
        report.findings.push_back(finding);
    m_missingSince = std::move(missing);
    fold(run, report.lanes, report.peak.value_or(Peak{}).at.value, report.findings);
    capShown(report.findings);
}

} // namespace tidemark
