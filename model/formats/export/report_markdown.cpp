// A report that is ready to paste into a bug report.
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/wording/banner.h"
#include "model/analysis/wording/explanation_words.h"
#include "model/analysis/wording/replica_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "model/core/version.h"
#include "model/formats/export/comparison_report.h"
#include "model/formats/export/explanation_report.h"
#include "model/formats/export/replica_report.h"
#include "model/formats/export/report_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
    if (rows.empty())
        return {};
    std::vector<std::string> lines(rows.size());
    std::string rule;
    for (std::size_t column = 0; column < rows.front().size(); ++column) {
        if (std::ranges::all_of(rows, [&](const TextRow& row) { return row.at(column).empty(); }))
            continue;
        for (std::size_t row = 0; row < rows.size(); ++row)
            lines[row] += "| " + markdownText(rows[row][column]) + " ";
        rule += alignment.at(column) == 'r' ? "|--:" : "|---";
    }
    lines.insert(lines.begin() + 1, rule);
    return fmt::format("{}|\n", fmt::join(lines, "|\n"));
}

/// An indented block is code, and nothing in it can end it early.
std::string codeBlock(const std::string& lines) {
    std::string block = "\n";
    for (const std::string_view line : split(lines, '\n'))
        block += line.empty() ? "" : fmt::format("    {}\n", line);
    return block;
}

std::string causeMarkdown(const Run& run, const Report& report, const StackSource& stacks) {
    if (report.verdict.causes.empty() ||
        (report.verdict.causes.front().lines.empty() && report.verdict.linesApart.empty()))
        return {};
    const Explanation cause = explain(run, report, stacks, std::nullopt, "");
    std::string text =
        fmt::format("\n#### {}\n\n{}\n", markdownText(cause.figures.name), markdownText(summaryOf(run, cause)));
    if (cause.stacksApart)
        text += fmt::format("\n{}\n", kStacksAreApart);
    if (!cause.stacks.empty())
        text += "\nAllocated here:\n" + codeBlock(stackText(cause.stacks.front()));
    if (cause.source)
        text += fmt::format("\nIn {}:\n{}", markdownText(baseName(cause.source->file)),
                            codeBlock(sourceText(*cause.source)));
    return text;
}

std::string marksMarkdown(const Run& run) {
    std::string text;
    for (const Event& mark : run.events)
        if (mark.kind == event::kMark)
            text += fmt::format("- {}: {}\n", run.info.moment(mark.when.from), markdownText(mark.text));
    return text.empty() ? "" : "\n#### Marks\n\n" + text;
}

std::string replicaTableMarkdown(std::span<const Replica> replicas, bool all) {
    const auto [rows, remark] = replicaRows(replicas, all);
    return markdownTable(rows, ReplicaRows::kAlignment) + (remark.empty() ? "" : "\n" + remark + "\n");
}

} // namespace

std::string replicasMarkdown(std::span<const Replica> replicas, bool all) {
    return fmt::format("### Memory of {} replicas\n\n**{}**\n\n{}\nTidemark {}\n", replicas.size(),
                       markdownText(replicasSentence(replicas) + surplusSentence(replicas)),
                       replicaTableMarkdown(replicas, all), version());
}

std::string reportMarkdown(const Run& run, const Report& report, const StackSource& stacks) {
    constexpr std::size_t kMostGroups = 10;
    std::string text = fmt::format("### Memory of {}\n\n**{}**\n\n{} · {} · Tidemark {}\n",
                                   markdownText(shortened(run.info.command, 200)), markdownText(summaryOf(run, report)),
                                   markdownText(describeRun(run)), describePeak(run, report), version());
    text += report.replicas.empty() ? "" : "\n#### Replicas\n\n" + replicaTableMarkdown(report.replicas, false);
    text += causeMarkdown(run, report, stacks);
    if (const auto [rows, remark] = spanRows(run, report.spans, kSpansInAReport); !rows.empty())
        text += fmt::format("\n#### {}\n\n{}{}", markdownText(spansHeading(run)),
                            markdownTable(rows, SpanRows::kAlignment), remark.empty() ? "" : "\n" + remark + "\n");
    const ListedFindings listed = listedFindings(run, report, false);
    text += report.findings.empty() ? "" : "\n#### Findings\n\n";
    for (const auto& [words, log] : listed.items) {
        text += fmt::format("- **{}.** {}\n", markdownText(words.title), markdownText(words.summary));
        for (const std::string& line : log)
            text += fmt::format("  - Log at {}\n", markdownText(line));
    }
    if (listed.omitted > 0)
        text += fmt::format("- {} more, minor or repeated\n", listed.omitted);

    if (!report.verdict.holders.empty())
        text += fmt::format("\n#### {}\n\n{}", holdersHeading(run, report.verdict),
                            markdownTable(holderRows(report.verdict), "rrll"));
    for (const Dimension dimension : {Dimension::Site, Dimension::Owner, Dimension::Reported}) {
        const Time end = std::min(report.workEnd, isFromStacks(dimension) ? heapEndOf(run, ProcessId::Tree)
                                                                          : lastReadingOf(run, ProcessId::Tree));
        std::vector<TextRow> rows{{groupingOf(dimension).label, "At the end of the work"}};
        for (const GroupFigures& group :
             figuresOf(groupsOf(run, report.lanes, dimension, report.metric, ProcessId::Tree), {end, end}))
            if (rows.size() <= kMostGroups)
                rows.push_back({group.name, (isFromStacks(dimension) && run.info.stackInterval > 0 ? "about " : "") +
                                                formatSize(group.bytes)});
        text += rows.size() > 1 && (report.verdict.holders.empty() || dimension == Dimension::Reported)
                    ? "\n" + markdownTable(rows, "lr")
                    : "";
    }
    text += marksMarkdown(run);
    const ProcessRows processes = processRows(run, report);
    text += run.dumps() > 0 ? "" : "\n#### Processes\n\n" + markdownTable(processes.rows, ProcessRows::kAlignment);
    for (const std::string& rest : processes.remarks)
        text += "\n" + markdownText(rest) + "\n";
    const std::vector<std::string> notSeen = blindSpots(run, report);
    text += notSeen.empty() ? "" : "\n#### Not seen\n\n";
    for (const std::string& note : notSeen)
        text += "- " + markdownText(note) + "\n";
    return text;
}

std::string comparisonMarkdown(const Comparison& comparison) {
    constexpr std::size_t kMostGroups = 10;
    const auto& [a, b] = std::tie(comparison.a, comparison.b);
    const Banner banner = bannerOf(comparison);
    const char* dot = banner.sign == Banner::Sign::Good ? "🟢" : banner.sign == Banner::Sign::Rising ? "🔴" : "⚪";
    std::string text = fmt::format("### Memory of {} → {}\n\n{} **{}** {}\n\n", markdownText(a.name),
                                   markdownText(b.name), dot, banner.badge, markdownText(banner.sentence));
    for (const Side* side : {&a, &b})
        text += fmt::format("- **{}**: {} · {}. {}\n", markdownText(side->name),
                            markdownText(shortened(side->run->info.command, 200)),
                            markdownText(describeRun(*side->run)), markdownText(summaryOf(*side->run, *side->report)));
    for (const std::string& warning : comparison.warnings)
        text += "- " + markdownText(warning) + "\n";
    text += "\n" + markdownTable(figuresTable(comparison), "lrrr");
    const std::vector<TextRow> rows = significantGroupsTable(comparison, kMostGroups);
    text += rows.size() > 1 ? "\n" + markdownTable(rows, "lrrr") : "";
    return text + fmt::format("\nTidemark {}\n", version());
}

} // namespace tidemark
