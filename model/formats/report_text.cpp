#include "model/formats/report_text.h"

#include "model/analysis/shape_findings.h"
#include "model/core/text.h"
#include "model/formats/text_table.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostOfAKind = 12;
constexpr std::size_t kMostProcesses = 40;

std::string sizeOrDash(std::optional<Bytes> bytes) {
    return bytes ? formatSize(*bytes) : "-";
}

std::string findingsText(const Report& report) {
    std::map<FindingKind, std::vector<const Finding*>> byKind;
    for (const Finding& finding : report.findings)
        byKind[finding.kind].push_back(&finding);
    std::string text = byKind.empty() ? "\nNo findings.\n" : "\nFindings\n";
    for (auto& [kind, findings] : byKind) {
        const std::size_t count = findings.size();
        if (count > kMostOfAKind) {
            std::ranges::stable_sort(findings, std::greater(), &Finding::bytes);
            findings.resize(kMostOfAKind);
            std::ranges::sort(findings);
        }
        for (const Finding* finding : findings)
            text += fmt::format("  {}. {}\n", finding->title, finding->summary);
        if (count > kMostOfAKind)
            text += fmt::format("  ... and {} smaller of the kind '{}'; --json lists them all.\n", count - kMostOfAKind,
                                keyOf(kind));
    }
    return text;
}

std::string listText(const char* heading, const std::vector<std::string>& items) {
    std::string text = items.empty() ? "" : fmt::format("\n{}\n", heading);
    for (const std::string& item : items)
        text += "  " + printable(item) + "\n";
    return text;
}

} // namespace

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
            const Growth* growth = generation.shape.ongoingGrowth();
            if (rows.size() > kMostProcesses) {
                ++omitted;
                continue;
            }
            rows.push_back({process.pid ? std::to_string(*process.pid) : "-", lane.name,
                            momentIn(run, generation.life.from), momentIn(run, generation.life.to),
                            sizeOrDash(process.peakRss), sizeOrDash(process.peakPss),
                            generation.shape.judged ? formatSize(generation.shape.baseline) : "-",
                            growth                    ? formatRate(growth->rate, run.info.duration)
                            : generation.shape.judged ? "none"
                                                      : "-",
                            generation.life.to < process.life.to ? "restarted" : process.ending()});
        }
    }
    if (omitted > 0)
        remarks.push_back(fmt::format("and {} more; --json lists them all", omitted));
    return {rows, remarks};
}

std::string describeRun(const Run& run) {
    std::string text = run.info.startedAt ? formatWallClock(*run.info.startedAt) : "Date unknown";
    if (!run.info.host.empty())
        text += " on " + printable(run.info.host);
    text += fmt::format(" · {} · {}", formatLength(run.info.duration, run.info.axis),
                        counted(std::ssize(run.processes), "process"));
    if (run.info.imported())
        text += " · from " + printable(run.info.source);
    return text + (run.info.live ? " · recording" : run.info.complete ? "" : " · incomplete");
}

std::string reportText(const Run& run, const Report& report) {
    const auto [rows, remarks] = processRows(run, report);
    std::string processes = "\nProcesses\n" + textTable(rows, ProcessRows::kAlignment);
    for (const std::string& remark : remarks)
        processes += "  " + remark + "\n";
    std::vector<std::string> marks;
    for (const Event& mark : run.events)
        if (mark.kind == event::kMark)
            marks.push_back(momentIn(run, mark.when.from) + "  " + mark.text);
    return fmt::format("{}\n{} · {}\n\n{}\n", shortened(printable(run.info.command), 300), describeRun(run),
                       describePeak(report), report.verdict.summary) +
           findingsText(report) + processes + listText("Marks", marks) + listText("Notes", run.textsOf(event::kNote)) +
           listText("Not seen", report.notSeen);
}

} // namespace tidemark
