// A report that is ready to paste into a bug report.
#include "model/analysis/heap_profile.h"
#include "model/core/text.h"
#include "model/core/version.h"
#include "model/formats/report_text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Also keeps "@name" and "#12" from notifying people and linking issues.
std::string markdownText(std::string_view text) {
    std::string escaped;
    for (const char c : printable(text)) {
        escaped += std::string_view("\\`*_[]<>|&~$!").find(c) != std::string_view::npos ? std::string{'\\', c}
                                                                                        : std::string(1, c);
        escaped += c == '@' || c == '#' ? "&#8203;" : "";
    }
    return escaped;
}

std::string markdownTable(const std::vector<TextRow>& rows, std::string_view alignment) {
    std::string text;
    for (const TextRow& row : rows) {
        for (const std::string& cell : row)
            text += "| " + markdownText(cell) + " ";
        text += "|\n";
        for (const char side : &row == &rows.front() ? alignment : "")
            text += side == 'r' ? "|--:" : "|---";
        text += &row == &rows.front() ? "|\n" : "";
    }
    return text;
}

} // namespace

std::string reportMarkdown(const Run& run, const Report& report) {
    constexpr std::size_t kMostOfEach = 5;
    std::string text = fmt::format("### Memory of {}\n\n**{}**\n\n{} · {} · Tidemark {}\n",
                                   markdownText(shortened(run.info.command, 200)), markdownText(report.verdict.summary),
                                   markdownText(describeRun(run)), describePeak(report), version());
    std::map<FindingKind, std::vector<const Finding*>> byKind;
    for (const Finding& finding : report.findings)
        byKind[finding.kind].push_back(&finding);
    text += byKind.empty() ? "" : "\n#### Findings\n\n";
    for (auto& [kind, findings] : byKind) {
        std::ranges::stable_sort(findings, std::greater(), &Finding::bytes);
        for (const Finding* finding : std::span(findings).first(std::min(findings.size(), kMostOfEach)))
            text += fmt::format("- **{}.** {}\n", markdownText(finding->title), markdownText(finding->summary));
        if (findings.size() > kMostOfEach)
            text += fmt::format("- {} smaller of the kind `{}`\n", findings.size() - kMostOfEach, keyOf(kind));
    }

    for (const char* key : {"site", python::kOwners, "reported"}) {
        const Dimension& dimension = dimensionNamed(key);
        const Time end = dimension.fromStacks ? heapEndOf(run, ProcessId::Tree) : lastReadingOf(run, ProcessId::Tree);
        std::vector<TextRow> rows{{dimension.label, "At the end"}};
        for (const GroupFigures& group :
             figuresOf(groupsOf(run, report.lanes, dimension, report.metric, ProcessId::Tree), {end, end}))
            if (rows.size() <= 2 * kMostOfEach)
                rows.push_back({group.name, (dimension.fromStacks && run.info.stackInterval > 0 ? "about " : "") +
                                                formatSize(group.bytes)});
        text += rows.size() > 1 ? "\n" + markdownTable(rows, "lr") : "";
    }
    const ProcessRows processes = processRows(run, report);
    text += "\n#### Processes\n\n" + markdownTable(processes.rows, ProcessRows::kAlignment);
    for (const std::string& rest : processes.remarks)
        text += "\n" + markdownText(rest) + "\n";
    text += report.notSeen.empty() ? "" : "\n#### Not seen\n\n";
    for (const std::string& note : report.notSeen)
        text += "- " + markdownText(note) + "\n";
    return text;
}

} // namespace tidemark
