#include "model/analysis/verdict.h"

#include "model/analysis/shape_findings.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// A role speaks for the run only if it was there for this share of it. Any job grows while it works.
constexpr double kLastingRole = 0.25;

/// The growth of all the lanes of one role, within their generations.
struct RoleGrowth {
    std::string role;
    std::vector<const Lane*> lanes;
    double rate = 0;
    double variance = 0;
    std::int64_t generations = 0;
    std::int64_t growing = 0;
    std::int64_t restarts = 0;
    std::vector<std::pair<ProcessId, Growth>> parts;
};

bool lastsToTheEnd(const Run& run, const Report& report, const Lane& lane) {
    const Time end = report.total.readings > 0 ? report.total.steady.to : run.info.duration;
    const Time span = lane.generations.back().life.to - lane.generations.front().life.from;
    // A lane that restarts may be caught between two generations.
    const Time slack = std::max(3 * run.info.interval, run.info.duration / (lane.generations.size() > 1 ? 10 : 50));
    return !lane.folded && lane.generations.back().life.to + slack >= end &&
           (!isTree(run) || toSeconds(span) >= kLastingRole * toSeconds(run.info.duration));
}

/// Adds a lane if most of its judged time was in generations that grew until they ended, the latest included.
void addIfGrowing(const Lane& lane, RoleGrowth& role) {
    RoleGrowth own;
    double judged = 0;
    double grown = 0;
    double weights = 0;
    bool latestGrows = false;
    Time longest{};
    for (const Generation& generation : lane.generations) {
        const Growth* growth = generation.shape.ongoingGrowth();
        longest = std::max(longest, generation.life.length());
        // A generation much younger than its elders has not had time to show a leak.
        if (!generation.shape.judged || (!growth && generation.life.length() < longest / 2))
            continue;
        ++own.generations;
        judged += toSeconds(generation.life.length());
        latestGrows = growth;
        if (growth) {
            grown += toSeconds(generation.life.length());
            weights += toSeconds(growth->when.length());
            own.rate += growth->rate * toSeconds(growth->when.length());
            own.parts.emplace_back(generation.process, *growth);
        }
    }
    if (!latestGrows || (grown < judged / 2 && !lane.generations.back().shape.ongoingGrowth()))
        return;
    own.rate /= weights;
    for (const auto& [process, growth] : own.parts)
        role.variance += std::pow(toSeconds(growth.when.length()) / weights, 2) *
                         (std::pow(growth.rateError, 2) + 4 * std::pow(growth.rate - own.rate, 2));
    role.lanes.push_back(&lane);
    role.rate += own.rate;
    role.generations += own.generations;
    role.growing += std::ssize(own.parts);
    role.restarts += std::ssize(lane.generations) - 1;
    role.parts.insert(role.parts.end(), own.parts.begin(), own.parts.end());
}

std::vector<RoleGrowth> growingRoles(const Run& run, const Report& report) {
    std::map<std::string, RoleGrowth> byName;
    for (const Lane& lane : report.lanes.lanes)
        if (lastsToTheEnd(run, report, lane))
            addIfGrowing(lane, byName.try_emplace(lane.role, RoleGrowth{.role = lane.role}).first->second);
    std::vector<RoleGrowth> roles;
    for (auto& [name, role] : byName)
        if (!role.lanes.empty())
            roles.push_back(std::move(role));
    std::ranges::sort(roles, std::greater(), &RoleGrowth::rate);
    return roles;
}

std::string nameOf(const Run& run, const RoleGrowth& role) {
    return !isTree(run)             ? ""
           : role.lanes.size() == 1 ? role.lanes.front()->name
           : role.role.ends_with("worker") || role.role == "child"
               ? counted(std::ssize(role.lanes), role.role)
               : counted(std::ssize(role.lanes), role.role + " process");
}

Finding roleFinding(const Run& run, const RoleGrowth& role) {
    const Subject subject{role.parts.size() == 1 ? role.parts.front().first : ProcessId::Tree, Metric::Rss,
                          nameOf(run, role)};
    Growth merged = role.parts.front().second;
    Bytes rise = 0;
    std::vector<TrendLine> lines;
    for (const auto& [process, growth] : role.parts) {
        merged.when = {std::min(merged.when.from, growth.when.from), std::max(merged.when.to, growth.when.to)};
        rise += growth.rise();
        lines.push_back(growthFinding(run, {process}, growth).lines.front());
    }
    merged.rate = role.rate;
    merged.rateError = std::sqrt(role.variance);
    Finding finding = growthFinding(run, subject, merged);
    finding.bytes = rise;
    finding.lines = std::move(lines);
    if (role.restarts > 0)
        finding.summary =
            fmt::format("Grew{} from {} on, within {} of {}; each restart hides it again.", subject.where(),
                        momentIn(run, merged.when.from), role.growing, counted(role.generations, "generation"));
    finding.evidence["generations"] = role.generations;
    finding.evidence["growing_generations"] = role.growing;
    return finding;
}

void addEndedGrowth(const Run& run, const Subject& subject, const Shape& shape, std::vector<Finding>& findings) {
    for (const Growth& growth : shape.growths)
        if (!growth.ongoing)
            findings.push_back(growthFinding(run, subject, growth));
    for (const Plateau& plateau : shape.plateaus)
        findings.push_back(plateauFinding(run, subject, plateau));
}

/// A leak that went on until a restart, and has not come back since.
void addGrowthOfEarlierLives(const Run& run, Report& report, const std::vector<RoleGrowth>& roles) {
    for (const Lane& lane : report.lanes.lanes) {
        const bool counted = std::ranges::any_of(
            roles, [&](const RoleGrowth& role) { return std::ranges::find(role.lanes, &lane) != role.lanes.end(); });
        for (const Generation& generation : lane.generations) {
            if (const Growth* ongoing = generation.shape.ongoingGrowth(); ongoing && !counted) {
                Growth growth = *ongoing;
                growth.ongoing = false;
                report.findings.push_back(growthFinding(run, {generation.process}, growth));
            }
        }
    }
}

/// Pages of shared memory count towards the RSS of each process that touches them, yet take no more room.
bool contradictedByPss(const Run& run, const Report& report, const std::vector<RoleGrowth>& roles) {
    if (report.metric != Metric::Pss || !report.total.judged || report.total.ongoingGrowth())
        return false;
    Bytes inRss = 0;
    Bytes inFiles = 0;
    for (const RoleGrowth& role : roles) {
        for (const auto& [process, growth] : role.parts) {
            inRss += growth.rise();
            for (const Metric shared : {Metric::File, Metric::SharedMemory}) {
                const Series& series = run.seriesOf(shared, process);
                inFiles += series.valueAt(growth.when.to).value_or(0) - series.valueAt(growth.when.from).value_or(0);
            }
        }
    }
    return inFiles > inRss * 3 / 4;
}

std::string calmSummary(const Run& run, const Report& report) {
    const auto largest = [&](FindingKind kind) {
        const Finding* found = nullptr;
        for (const Finding& finding : report.findings)
            if (finding.kind == kind && (!found || finding.bytes > found->bytes))
                found = &finding;
        return found;
    };
    const Shape& total = report.total;
    const std::string level = formatSize(total.finalLevel);
    const auto events =
        std::ranges::count_if(report.findings, [](const Finding& f) { return f.kind > FindingKind::Killed; });
    if (!total.growths.empty() && total.growths.back().slowing && total.plateaus.empty())
        return fmt::format("Levelling off near {}: it has risen ever more slowly since {}, as a filling cache does.",
                           level, momentIn(run, total.growths.back().when.from));
    if (!report.lanes.restarts.empty())
        return fmt::format("Not growing at the end, with {}; {}.",
                           counted(std::ssize(report.lanes.restarts), "restart"), describePeak(report));
    if (!total.plateaus.empty() && total.plateaus.back().when.to == total.steady.to &&
        std::abs(total.plateaus.back().level - total.finalLevel) < total.finalLevel / 10)
        return fmt::format("Not growing any more: it levelled off at {} from {}.",
                           formatSize(total.plateaus.back().level), momentIn(run, total.plateaus.back().when.from));
    if (const Finding* sawtooth = largest(FindingKind::Sawtooth))
        return fmt::format(
            "Not growing: it climbs and gives back {} again and again, and the troughs show no sustained rise.",
            formatSize(*sawtooth->bytes));
    if (total.cycle && events == 0)
        return fmt::format("Not growing: it rises and falls about every {}, and its mean shows no sustained rise.",
                           formatDuration(*total.cycle));
    if (const Finding* step = largest(FindingKind::Step); step && events == 1)
        return fmt::format("Not growing: one step of {} at {}, then steady at {}.", formatSize(*step->bytes),
                           momentIn(run, step->when.from), level);
    if (events == 0 && std::abs(total.baseline - total.finalLevel) < total.finalLevel / 20)
        return fmt::format("Not growing: steady at {}.", level);
    return fmt::format("Not growing at the end, where it stands at {}; {}.", level, describePeak(report));
}

/// PSS is read less often than RSS, so each process may be judged steady while a rising total cannot be judged.
std::optional<Verdict> unjudgedRise(const Run& run, const Report& report) {
    const Time middle = report.total.steady.to / 2;
    const auto before = totalOf(run, report.metric).valueAt(middle);
    if (report.total.judged || report.metric != Metric::Pss || !report.lanes.restarts.empty() || !before ||
        report.total.finalLevel < *before + std::max(*before / 10, kMiB))
        return {};
    return Verdict{.summary =
                       fmt::format("Too few readings to judge total PSS, which rose from {} to {} after {}. No "
                                   "process's own RSS is growing.",
                                   formatSize(*before), formatSize(report.total.finalLevel), momentIn(run, middle))};
}

Verdict undecided(const Run& run, const Report& report) {
    if (report.total.readings >= kFewestReadingsToJudge && report.total.notches.size() >= 2)
        return {.summary = "Too short to judge: it rises and falls, and three full cycles are needed to see a trend."};
    return {.summary = fmt::format("Too short to judge growth{}: {} in {}, and it takes at least {} after warm-up.",
                                   run.info.live ? " yet" : "", counted(std::int64_t(report.total.readings), "reading"),
                                   formatDuration(run.info.duration), kFewestReadingsToJudge)};
}

} // namespace

void judgeGrowth(const Run& run, Report& report) {
    const bool tree = isTree(run);
    const Subject whole{ProcessId::Tree, report.metric, "the total"};
    std::vector<RoleGrowth> roles = growingRoles(run, report);
    if (contradictedByPss(run, report, roles))
        roles.clear();
    // A total has few readings, so a fall that has lasted for seconds may still be among its last ones.
    if (const Growth* growth = tree ? report.total.ongoingGrowth() : nullptr) {
        const Series total = heldOf(run, report.metric);
        const Extremes late = total.extremes(TimeRange{run.info.duration * 17 / 20, run.info.duration});
        if (late.known() && late.highest < growth->startLevel + growth->rise() / 2 &&
            total.peak()->time > growth->when.from) {
            report.total.growths.back().ongoing = false;
            report.total.growths.back().when.to = total.peak()->time;
            report.total.finalLevel = late.highest;
        }
    }
    // Restarts cut the total into teeth, and processes coming and going make its history their own.
    const bool stable = report.lanes.restarts.empty();
    if (tree && stable)
        addEndedGrowth(run, whole, report.total, report.findings);
    else
        for (const Lane& lane : report.lanes.lanes)
            if (!tree || lane.generations.size() == 1)
                for (const Generation& generation : lane.generations)
                    addEndedGrowth(run, {generation.process, Metric::Rss, tree ? lane.name : ""}, generation.shape,
                                   report.findings);

    if (!tree)
        addGrowthOfEarlierLives(run, report, roles);

    double rate = 0;
    std::int64_t restarts = 0;
    for (const RoleGrowth& role : roles) {
        rate += role.rate;
        restarts += role.restarts;
    }
    restarts = std::min<std::int64_t>(restarts, std::ssize(report.lanes.restarts));
    // The total shows what no single process does: copy-on-write, or processes that pile up.
    const Growth* overall = tree ? report.total.ongoingGrowth() : nullptr;
    const std::size_t main = report.findings.size();
    std::string where = roles.empty() ? "" : Subject{.name = nameOf(run, roles.front())}.where();
    if (overall && overall->rate > 1.5 * rate) {
        report.findings.push_back(growthFinding(run, whole, *overall));
        rate = overall->rate;
        where = " in total";
        restarts = 0;
    } else {
        for (const RoleGrowth& role : roles)
            report.findings.push_back(roleFinding(run, role));
        if (roles.size() > 1 && roles.front().rate < 0.9 * rate)
            where = ", most of all" + where;
    }

    if (main < report.findings.size()) {
        const Finding& growth = report.findings[main];
        const bool inTroughs = std::get<bool>(growth.evidence.at("through_troughs"));
        const bool sawtooth = std::ranges::count(report.findings, FindingKind::Sawtooth, &Finding::kind) > 0;
        report.verdict = {true, rate,
                          fmt::format("Growing {}{} since {}{}.", formatRate(rate, run.info.duration), where,
                                      momentIn(run, growth.when.from),
                                      restarts > 0 ? ", hidden by " + counted(restarts, "restart")
                                      : inTroughs  ? (sawtooth ? ", under a sawtooth" : ", in its lowest readings")
                                                   : "")};
        return;
    }
    const bool judged =
        report.total.judged || std::ranges::any_of(report.lanes.lanes, [&](const Lane& lane) {
            return (tree || !stable) && lastsToTheEnd(run, report, lane) &&
                   std::ranges::any_of(lane.generations, [](const Generation& g) { return g.shape.judged; });
        });
    report.verdict = judged ? unjudgedRise(run, report).value_or(Verdict{false, 0.0, calmSummary(run, report)})
                            : undecided(run, report);
}

} // namespace tidemark
