#include "model/analysis/diagnosis/live_report.h"

#include "model/analysis/diagnosis/folding.h"

namespace tidemark {
namespace {

bool isTrend(const Finding& finding) {
    return finding.kind() == FindingKind::Growth || finding.kind() == FindingKind::Plateau;
}

bool sameEvent(const Finding& a, const Finding& b) {
    return a.kind() == b.kind() && a.when.overlaps(b.when) && (a.process == b.process || isTrend(a));
}

} // namespace

Report extended(const Report& earlier, const Run& run) {
    Report report = outline(run);
    report.total = earlier.total;
    report.findings = earlier.findings;
    report.verdict = earlier.verdict;
    std::map<std::pair<ProcessId, Time>, const Shape*> shapes;
    for (const Lane& lane : earlier.lanes.lanes)
        for (const Generation& generation : lane.generations)
            shapes[{generation.process, generation.life.from}] = &generation.shape;
    for (Lane& lane : report.lanes.lanes)
        for (Generation& generation : lane.generations)
            if (const auto known = shapes.find({generation.process, generation.life.from}); known != shapes.end())
                generation.shape = *known->second;
    return report;
}

void ReportSteadier::steady(const Run& run, Report& report, const Report& shown) {
    const Time now = run.info.duration;
    const Time patience = std::clamp<Time>(now / 20, 2s, 5min);
    const bool differs = shown.verdict.trend.course != Course::TooShort &&
                         report.verdict.state != shown.verdict.state && !report.verdict.death;
    const Time differsSince = m_verdictDiffersSince.value_or(now);
    m_verdictDiffersSince = differs && now - differsSince < patience ? std::optional(differsSince) : std::nullopt;
    if (m_verdictDiffersSince) {
        report.verdict = shown.verdict;
        std::erase_if(report.findings, isTrend);
        std::ranges::copy_if(shown.findings, std::back_inserter(report.findings), isTrend);
    }

    std::vector<std::pair<Finding, Time>> missing;
    for (const Finding& finding : shown.findings) {
        const auto same = [&](const Finding& other) { return sameEvent(finding, other); };
        // A step that came down again has become a spike, and a changed verdict has had its wait.
        const bool superseded = finding.kind() == FindingKind::Step || report.verdict.growing != shown.verdict.growing;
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
}

} // namespace tidemark
