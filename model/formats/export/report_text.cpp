#include "model/formats/export/report_text.h"

#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/holder_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "model/formats/export/replica_report.h"
#include "model/formats/export/text_table.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostRolledUpRoles = 5;
constexpr std::size_t kMostRestarts = 6;
constexpr std::size_t kMostProcesses = 40;
constexpr std::ptrdiff_t kLatestGenerations = 8;
constexpr std::size_t kLongestTitle = 48;

std::string sizeOrDash(std::optional<Bytes> bytes) {
    return bytes ? formatSize(*bytes) : "-";
}

std::string listText(const char* heading, const std::vector<std::string>& items) {
    std::string text = items.empty() ? "" : fmt::format("\n{}\n", heading);
    for (const std::string& item : items)
        text += "  " + printable(item) + "\n";
    return text;
}

} // namespace

ListedFindings listedFindings(const Run& run, const Report& report, bool all) {
    constexpr std::size_t kLogLinesOfAFinding = 2;
    ListedFindings listed;
    const auto add = [&](const Finding& finding, bool asPattern) {
        listed.items.push_back({wordsFor(run, finding, asPattern)});
        for (const LogLine& line : logAt(run, finding, kLogLinesOfAFinding))
            listed.items.back().log.push_back(logLineWords(run, line));
    };
    std::size_t restarts = 0;
    for (const Finding* finding : shownOf(report.findings))
        if (all || finding->kind() != FindingKind::Restart || ++restarts <= kMostRestarts)
            add(*finding, true);
    for (const Finding& finding : report.findings)
        if (all && !finding.shown())
            add(finding, false);
    listed.omitted = report.findings.size() - listed.items.size();
    return listed;
}

ProcessRows processRows(const Run& run, const Report& report) {
    std::vector<TextRow> rows{{"PID", "Role", "From", "To", "Peak RSS", "Peak PSS", "Baseline", "Growth", "Ending"}};
    std::vector<std::string> remarks;
    std::size_t omitted = 0;
    for (const Lane& lane : report.lanes.lanes) {
        if (lane.folded) {
            const Process* largest = run.process(std::ranges::max(lane.generations, {}, [&](const Generation& g) {
                                                     return run.process(g.process)->peakRss;
                                                 }).process);
            remarks.push_back(fmt::format("and {} short-lived; the largest was {} at {}", lane.generations.size(),
                                          largest->label(), sizeOrDash(largest->peakRss)));
            continue;
        }
        for (const Generation& generation : lane.generations) {
            const Process& process = *run.process(generation.process);
            const Growth* growth = generation.trend.ongoingGrowth();
            if (rows.size() > kMostProcesses || &lane.generations.back() - &generation >= kLatestGenerations) {
                ++omitted;
                continue;
            }
            rows.push_back({process.pid ? std::to_string(*process.pid) : "-", lane.name,
                            run.info.moment(generation.life.from), run.info.moment(generation.life.to),
                            sizeOrDash(process.peakRss), sizeOrDash(process.peakPss),
                            generation.shape.judged ? formatSize(generation.shape.baseline) : "-",
                            growth                       ? formatRate(growth->rate, run.info.duration)
                            : generation.trend.decided() ? "none"
                                                         : "-",
                            generation.life.to < process.life.to ? "restarted" : process.ending()});
            if (const std::string title = process.title(); !title.empty())
                rows.back()[1] += " (" + shortened(printable(title), kLongestTitle) + ")";
        }
    }
    if (omitted > 0)
        remarks.push_back(fmt::format("and {} more; --json lists them all", omitted));
    if (run.unlisted > 0)
        remarks.push_back(fmt::format("and {} that are only counted here", formatCount(run.unlisted)));
    for (const RolledUpRole& role : std::span(run.rolledUp).first(std::min(run.rolledUp.size(), kMostRolledUpRoles)))
        remarks.push_back(fmt::format("Rolled up: {} {} {}, of up to {}{}", formatCount(role.count),
                                      role.brief ? "brief" : "earlier", printable(role.name),
                                      formatSize(double(role.peakRss)),
                                      role.failed > 0 ? fmt::format("; {} failed", formatCount(role.failed)) : ""));
    return {rows, remarks};
}

std::vector<TextRow> holderRows(const Verdict& verdict) {
    const std::span holders = verdict.holders;
    if (holders.empty())
        return {};
    const auto named =
        std::ranges::find_if(holders, [](const Holder& each) { return each.dimension != Dimension::Kind; });
    const Holder& first = named == holders.end() ? holders.front() : *named;
    std::vector<TextRow> rows{{"Size", "Share", groupingOf(first.dimension).label,
                               first.type                     ? "Contents"
                               : variablesOf(holders).empty() ? ""
                                                              : "Held by"}};
    for (const Holder& holder : holders)
        rows.push_back(
            {formatSize(holder.bytes), fmt::format("{:.0f}%", 100 * holder.share), nameOf(holder), contentsOf(holder)});
    return rows;
}

std::string holdersHeading(const Run& run, const Verdict& verdict) {
    if (run.dumps() > 0)
        return "Largest holders";
    const auto* peaked = verdict.as<state::Peaked>();
    return fmt::format("Largest holders {}, {}",
                       verdict.death ? "at its death"
                       : peaked      ? "at the peak"
                                     : "at the end of the work",
                       run.info.moment(peaked ? peaked->peak.time : verdict.held.time));
}

SpanRows spanRows(const Run& run, std::span<const SpanFigures> spans, std::size_t most) {
    constexpr std::size_t kHighest = 3;
    const auto keepers = std::size_t(std::ranges::count_if(spans, &SpanFigures::keptMuch));
    // The rest are in order of their peaks.
    const std::size_t named = std::min(keepers, most - kHighest);
    std::vector<SpanFigures> shown(spans.begin(), spans.begin() + std::ptrdiff_t(named));
    std::ranges::copy(spans.subspan(keepers) | std::views::take(most - named), std::back_inserter(shown));
    SpanRows table;
    const bool repeat = std::ranges::any_of(shown, [](const SpanFigures& span) { return span.count > 1; });
    const bool areEstimates = std::ranges::any_of(shown, [](const SpanFigures& span) { return span.error > 0; });
    const bool haveLines = std::ranges::any_of(shown, [](const SpanFigures& span) { return !span.line.empty(); });
    for (const SpanFigures& span : shown) {
        if (table.rows.empty())
            table.rows.push_back({"Kept", areEstimates ? "Error" : "", "Own peak", repeat ? "Times" : "",
                                  capitalised(run.spanNoun()), haveLines ? "Most of it made at" : ""});
        table.rows.push_back({sizeOrDash(span.kept), span.error > 0 ? "±" + formatSize(span.error) : "",
                              sizeOrDash(span.peak), repeat ? formatCount(span.count) : "", printable(span.name),
                              span.line});
    }
    if (shown.size() < spans.size())
        table.remark =
            fmt::format("and {} more; --json lists them all", formatCount(std::ssize(spans) - std::ssize(shown)));
    return table;
}

std::string spansHeading(const Run& run) {
    return capitalised(run.spanNoun()) + "s";
}

std::string spansText(const Run& run, std::span<const SpanFigures> spans, std::size_t most) {
    const auto [rows, remark] = spanRows(run, spans, most);
    return textTable(rows, SpanRows::kAlignment) + (remark.empty() ? "" : "  " + remark + "\n");
}

std::string describeRun(const Run& run) {
    std::string text =
        run.info.startedAt ? formatWallClock(*run.info.startedAt, "%Y-%m-%d %H:%M:%S %Z") : "Date unknown";
    if (!run.info.host.empty())
        text += " on " + printable(run.info.host);
    if (const std::int64_t dumps = run.dumps(); dumps > 0)
        return fmt::format("{} · {}{} · from {}{}", text, counted(dumps, "dump"),
                           dumps > 1 ? " in " + formatDuration(run.info.duration) : "", printable(run.info.source),
                           run.info.complete ? "" : " · incomplete");
    text += fmt::format(" · {} · {}", formatLength(run.info.duration, run.info.axis),
                        counted(run.processCount(), "process"));
    const auto longest = std::ranges::max_element(run.processes, {}, &Process::readings);
    if (longest != run.processes.end() && longest->readings > 1 && run.info.axis == Axis::Seconds)
        text += " · read every " + formatDuration(longest->life.length() / (longest->readings - 1));
    if (run.info.imported())
        text += " · from " + printable(run.info.source);
    return text + (run.info.live ? " · recording" : run.info.complete ? "" : " · incomplete");
}

std::string reportText(const Run& run, const Report& report, bool allFindings) {
    const ListedFindings listed = listedFindings(run, report, allFindings);
    std::string findings = report.findings.empty() ? "\nNo findings.\n" : "\nFindings\n";
    for (const auto& [words, log] : listed.items) {
        findings += "  " + words.both() + "\n";
        for (const std::string& line : log)
            findings += "    | " + line + "\n";
    }
    if (listed.omitted > 0)
        findings +=
            fmt::format("  {} minor or repeated; --all lists {}.\n",
                        counted(std::int64_t(listed.omitted), "finding") + (listed.omitted == 1 ? " is" : " are"),
                        listed.omitted == 1 ? "it" : "them");
    const auto [rows, remarks] = processRows(run, report);
    std::string processes = "\nProcesses\n" + textTable(rows, ProcessRows::kAlignment);
    for (const std::string& remark : remarks)
        processes += "  " + remark + "\n";
    const std::string holders = report.verdict.holders.empty() ? ""
                                                               : "\n" + holdersHeading(run, report.verdict) + "\n" +
                                                                     textTable(holderRows(report.verdict), "rrll");
    const std::string spans =
        report.spans.empty() ? "" : "\n" + spansHeading(run) + "\n" + spansText(run, report.spans, kSpansInAReport);
    const std::string replicas =
        report.replicas.empty() ? "" : "\nReplicas\n" + replicaTableText(report.replicas, allFindings);
    std::vector<std::string> marks;
    for (const Event& mark : run.events)
        if (mark.kind == event::kMark)
            marks.push_back(run.info.moment(mark.when.from) + "  " + mark.text);
    return fmt::format("{}\n{} · {}\n\n{}\nNext: {}\n", shortened(printable(run.info.command), 300), describeRun(run),
                       describePeak(run, report), summaryOf(run, report), nextStepOf(run, report)) +
           replicas + spans + holders + (run.isOneMoment() ? "" : findings) + (run.dumps() > 0 ? "" : processes) +
           listText("Marks", marks) + listText("Notes", run.textsOf(event::kNote)) +
           listText("Not seen", blindSpots(run, report));
}

} // namespace tidemark
