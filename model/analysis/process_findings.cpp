#include "model/analysis/process_findings.h"

#include "model/analysis/shape_findings.h"
#include "model/core/text.h"

#include <csignal>
#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

/// When a generation's work ended: with the start of its shutdown where that shows, else with its last reading.
Time endOf(const Generation& generation) {
    return generation.shape.readings > 0 ? generation.shape.steady.to : generation.life.to;
}

Finding restartFinding(const Run& run, const Lanes& lanes, const Restart& restart) {
    using How = Restart::How;
    const Lane& lane = lanes.lanes[restart.lane];
    const Generation& older = lane.generations[restart.generation];
    const Generation& newer = lane.generations[restart.generation + 1];
    const Process& before = *run.process(older.process);
    const Process& after = *run.process(newer.process);
    const bool sameProcess = older.process == newer.process;
    const Growth* growth = older.shape.ongoingGrowth();
    Finding finding{FindingKind::Restart,
                    older.process,
                    {endOf(older), std::max(endOf(older), newer.life.from)},
                    givenBack(older, newer),
                    growth ? std::optional(growth->rate) : std::nullopt};
    finding.title = fmt::format("{} at {}", restart.how == How::InferredFromCurve ? "Probable restart" : "Restart",
                                momentIn(run, finding.when.from));
    const std::string ending = (before.signal ? "was " : "") + before.ending();
    const std::string successor = after.pid ? fmt::format(" by {}", *after.pid) : "";
    const std::string what = restart.how == How::InferredFromCurve
                                 ? "Memory fell to its start-up level and warmed up again (inferred from the curve)"
                             : restart.how == How::Reexecuted ? lane.name + " executed itself again"
                             : restart.how == How::Rolling
                                 ? fmt::format("{} was relieved{} and {}", lane.name, successor, ending)
                                 : fmt::format("{} {} and was replaced{}", lane.name, ending, successor);
    finding.summary = fmt::format(
        "{}. It had lived {} and held {}{}.", what, formatDuration(older.life.length()),
        formatSize(older.shape.finalLevel),
        *finding.bytes > older.shape.finalLevel / 50 ? "; that gave back " + formatSize(*finding.bytes) : "");
    static constexpr const char* kHow[] = {"replaced", "rolling", "reexecuted", "inferred"};
    finding.evidence = {{"how", kHow[std::size_t(restart.how)]},
                        {"inferred", restart.inferred},
                        {"role", lane.name},
                        {"old_pid", figureOf(before.pid)},
                        {"new_pid", figureOf(after.pid)},
                        {"lifetime_s", toSeconds(older.life.length())},
                        {"last_reading_s", toSeconds(older.life.to)},
                        {"exit_code", sameProcess ? Figure() : figureOf(before.exitCode)},
                        {"signal", sameProcess ? Figure() : figureOf(before.signal)},
                        {"baseline_bytes", older.shape.baseline},
                        {"final_bytes", older.shape.finalLevel}};
    return finding;
}

/// A restart that a policy caused says so. Where the lanes saw no restart, the breach is a finding by itself.
void addBreaches(const Run& run, Report& report) {
    for (const Event& breach : run.events) {
        if (breach.kind != event::kBreach)
            continue;
        auto restart = std::ranges::find_if(report.findings, [&](const Finding& finding) {
            const Process* older = run.process(finding.process);
            return finding.kind == FindingKind::Restart && older && older->life.contains(breach.when.from) &&
                   run.info.source == "run";
        });
        if (restart == report.findings.end())
            restart = report.findings.insert(restart, {FindingKind::Restart,
                                                       ProcessId::Tree,
                                                       breach.when,
                                                       {},
                                                       {},
                                                       "Policy breached at " + momentIn(run, breach.when.from),
                                                       {},
                                                       {{"how", "policy"}}});
        restart->when.from = breach.when.from;
        restart->when.to = std::max(restart->when.to, breach.when.from);
        restart->summary.insert(
            0, fmt::format("The policy fired: {}.{}", printable(breach.text), restart->summary.empty() ? "" : " "));
        restart->evidence["policy"] = breach.text;
        restart->evidence["breach_bytes"] = figureOf(breach.bytes);
    }
}

void addKilled(const Run& run, Report& report) {
    std::map<ProcessId, const Event*> oomKills;
    std::set<Time> restarts;
    for (const Event& happening : run.events) {
        if (happening.kind == event::kOomKill)
            oomKills[happening.process] = &happening;
        else if (happening.kind == event::kBreach && run.info.source == "run")
            restarts.insert(happening.when.from);
    }
    for (const Process& process : run.processes) {
        const auto last = run.seriesOf(Metric::Rss, process.id).valueAt(process.life.to);
        if (const auto kill = oomKills.find(process.id); kill != oomKills.end()) {
            const Event& evidence = *kill->second;
            report.findings.push_back(
                {FindingKind::OomKill,
                 process.id,
                 {process.life.to, process.life.to},
                 last,
                 {},
                 "Killed: out of memory",
                 fmt::format("The kernel killed {} at {}{}{}: {}.", process.label(), momentIn(run, process.life.to),
                             last ? ", holding " + formatSize(*last) : "",
                             evidence.bytes ? ", under a cgroup limit of " + formatSize(*evidence.bytes) : "",
                             printable(evidence.text)),
                 {{"source", evidence.text},
                  {"limit_bytes", figureOf(evidence.bytes)},
                  {"peak_rss_bytes", figureOf(process.peakRss)}}});
            continue;
        }
        // Our own signals are part of the restart.
        if (const auto restart = restarts.lower_bound(process.life.from);
            restart != restarts.end() && *restart <= process.life.to &&
            (process.signal == SIGTERM || process.signal == SIGKILL))
            continue;
        // A pool ends its workers so as it shuts down.
        if (const Process* parent = run.process(process.parent);
            process.signal == SIGTERM && parent && parent->exitCode == 0 && parent->life.to - process.life.to < 1s)
            continue;
        // The reader of a pipeline going away is how its writers normally end.
        if (!process.signal || (*process.signal == SIGPIPE && process.parent != ProcessId::Tree))
            continue;
        report.findings.push_back(
            {FindingKind::Killed,
             process.id,
             {process.life.to, process.life.to},
             last,
             {},
             "Killed by " + signalName(*process.signal),
             fmt::format("{} was {} at {}{}.{}", process.label(), process.ending(), momentIn(run, process.life.to),
                         last ? ", holding " + formatSize(*last) : "",
                         *process.signal == SIGKILL ? " The cause is unknown." : ""),
             {{"signal", std::int64_t(*process.signal)},
              {"signal_name", signalName(*process.signal)},
              {"peak_rss_bytes", figureOf(process.peakRss)}}});
    }
}

void addUnseenSpikes(const Run& run, Report& report) {
    for (const Event& mark : run.events) {
        const Process* process = run.process(mark.process);
        if (mark.kind != event::kHighWater || !mark.bytes || !process || report.lanes.laneOf(process->id).folded)
            continue;
        // The top of a ramp also falls between readings. A spike goes beyond where the last readings were heading.
        const Series& rss = run.seriesOf(Metric::Rss, mark.process);
        const Extremes around = rss.extremes(TimeRange{mark.when.from, mark.when.to});
        const Bytes earlier = rss.valueAt(mark.when.from - mark.when.length()).value_or(0);
        const Bytes climb = std::max<Bytes>(0, rss.valueAt(mark.when.from).value_or(0) - earlier);
        const Bytes size = *mark.bytes - around.highest;
        const bool dying = process->ended && mark.when.to >= process->life.to && process->readings < 3;
        const auto seen = std::ranges::find_if(report.findings, [&](const Finding& finding) {
            return finding.kind == FindingKind::Spike && finding.process == mark.process &&
                   finding.when.overlaps(mark.when);
        });
        if (seen != report.findings.end()) {
            const Bytes before = std::get<std::int64_t>(seen->evidence["before_bytes"]);
            if (*mark.bytes > before + *seen->bytes * 21 / 20) {
                seen->bytes = *mark.bytes - before;
                seen->title = "Spike: " + formatChange(*seen->bytes);
                seen->summary += fmt::format(" Between two readings it reached {}.", formatSize(*mark.bytes));
                seen->evidence["peak_bytes"] = *mark.bytes;
            }
            continue;
        }
        if (!around.known() || dying || size < around.highest / 20 ||
            (size < 2 * climb && earlier > around.highest / 4))
            continue;
        report.findings.push_back(
            {FindingKind::Spike,
             mark.process,
             mark.when,
             size,
             {},
             "Spike: " + formatChange(size),
             fmt::format("{} reached {} between two readings at {}, by the kernel's high-water mark.", process->label(),
                         formatSize(*mark.bytes), momentIn(run, mark.when.from)),
             {{"before_bytes", around.highest}, {"peak_bytes", *mark.bytes}, {"between_readings", true}}});
    }
}

} // namespace

Bytes givenBack(const Generation& older, const Generation& newer) {
    return std::max<Bytes>(0, older.shape.finalLevel - newer.shape.baseline);
}

void addProcessFindings(const Run& run, Report& report) {
    for (const Restart& restart : report.lanes.restarts)
        report.findings.push_back(restartFinding(run, report.lanes, restart));
    addBreaches(run, report);
    addKilled(run, report);
    addUnseenSpikes(run, report);
}

} // namespace tidemark
