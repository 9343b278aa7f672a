#include "model/formats/export/html/report_html.h"

#include "model/analysis/answers/event_names.h"
#include "model/analysis/answers/shown_groups.h"
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/wording/replica_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/analysis/wording/run_names.h"
#include "model/core/text.h"
#include "model/formats/export/comparison_report.h"
#include "model/formats/export/html/html_parts.h"
#include "model/formats/export/replica_report.h"
#include "model/formats/export/report_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostCauses = 3;
constexpr std::size_t kMostRows = 60;

std::string heading(std::string_view title, std::string_view remark = {}) {
    return fmt::format("<h2>{}</h2><p class=\"muted\">{}</p>\n", html::escaped(title), html::escaped(remark));
}

std::string subtitleOf(const Run& run) {
    return shortened(run.info.command, 400) + " · " + describeRun(run);
}

std::string causesOf(const Run& run, const Report& report, const StackSource& stacks, const Chart& chart,
                     const std::string& where = {}) {
    const Verdict& verdict = report.verdict;
    const Inquiry inquiry{.run = run,
                          .report = report,
                          .stacks = stacks,
                          .dimension = explainingDimension(run, report),
                          .work = tellingWork(chart.stages),
                          .whole = chart.whole.series};
    std::string html;
    for (const Cause& cause : std::span(verdict.causes).first(std::min(verdict.causes.size(), kMostCauses)))
        html += cause.isRest ? "" : html::answer(pageOn(inquiry, about::Group{cause.dimension, cause.name}));
    if (!html.empty())
        return heading("Causes" + where) + html;
    Page overview = pageOn(inquiry, about::Overview{});
    std::erase_if(overview.sections, [](const Page::Section& section) { return section.ofTheRun; });
    return overview.sections.empty() ? "" : heading("What holds it" + where) + html::answer(overview);
}

std::string flamesOf(const Run& run, const Report& report, const StackSource& stacks, TimeRange work) {
    if (!stacks.answer || !run.has(Dimension::Site))
        return {};
    const Time end = report.verdict.growth() ? std::min(work.to, heapEndOf(run, ProcessId::Tree))
                                             : heapPeakOf(run, ProcessId::Tree).value_or(work.to);
    const HeapQuestion question{HeapQuestion::Kind::Live, {end, end}};
    return heading("Flame graph", describeQuestion(run, question, {}) + ". The program's own code is orange.") +
           html::flameGraph(callTreeOf(stacks.answer(question), {.fold = true, .own = run.ownCode()}), false);
}

std::string logged(const Run& run, const Finding& finding) {
    const std::vector<LogLine> lines = logAt(run, finding, 1);
    return lines.empty() ? "" : " In the log: " + logTextOf(lines.front());
}

std::string eventsOf(const Run& run, const Report& report, const std::string& title) {
    std::multimap<Time, TextRow> events;
    for (const Finding& finding : report.findings)
        if (!finding.minor)
            events.insert({finding.when.from,
                           {eventName(finding), wordsFor(run, finding, false).summary + logged(run, finding)}});
    for (const Event& mark : run.events)
        if (mark.kind == event::kMark)
            events.insert({mark.when.from, {"Mark", mark.text}});
    std::vector<TextRow> rows{{"Time", "Event", "What happened"}};
    for (const auto& [time, words] : events)
        if (rows.size() <= kMostRows)
            rows.push_back({run.info.moment(time), words[0], words[1]});
    return heading(title, events.empty() ? "Nothing stands out from the noise."
                          : events.size() > kMostRows
                              ? fmt::format("The first {} of {}.", kMostRows, formatCount(std::ssize(events)))
                              : "") +
           (events.empty() ? "" : html::table(rows, "rll"));
}

std::string notes(const std::string& title, const std::vector<std::string>& texts) {
    std::string html;
    for (const std::string& text : texts)
        if (const std::string plain = withoutCommands(text); !plain.empty())
            html += "<p>" + html::escaped(plain) + "</p>\n";
    return html.empty() ? "" : heading(title) + html;
}

std::string replicaTableHtml(std::span<const Replica> replicas) {
    const Extremes scale = scaleOf(replicas);
    std::vector<std::string> curves;
    curves.reserve(replicas.size());
    for (const Replica& replica : replicas)
        curves.push_back(html::sparkline(replica.outline, scale, replica.differs()));
    return html::table(replicaRows(replicas, true).rows, ReplicaRows::kAlignment, curves);
}

} // namespace

std::string replicasHtml(std::span<const Replica> replicas) {
    const std::string title = fmt::format("{} replicas", replicas.size());
    return html::document("Memory of " + title,
                          html::banner(title, "", bannerOf(replicas)) + replicaTableHtml(replicas));
}

std::string reportHtml(const Run& run, const Report& report, const StackSource& stacks) {
    const Chart chart = chartOf(run, report, stacks, explainingView(run, report));
    const TimeRange work = tellingWork(chart.stages);
    html::Charts charts;
    charts.add(run, report, chart);
    Banner banner = bannerOf(run, report);
    banner.sentence = summaryOf(run, report, Reader::InWindow);
    std::string body = html::banner(nameOf(run), subtitleOf(run), banner) + (run.isOneMoment() ? "" : charts.drawn(0));
    if (!report.replicas.empty())
        body += heading("Replicas") + replicaTableHtml(report.replicas);
    if (const auto [rows, remark] = spanRows(run, report.spans, kMostRows / 3); !rows.empty())
        body += heading(spansHeading(run), withoutCommands(remark)) + html::table(rows, SpanRows::kAlignment);
    if (!report.verdict.holders.empty())
        body += heading(holdersHeading(run, report.verdict)) + html::table(holderRows(report.verdict), "rrll");
    body += causesOf(run, report, stacks, chart) + flamesOf(run, report, stacks, work);
    if (const ProcessRows processes = processRows(run, report); run.dumps() == 0)
        body += eventsOf(run, report, "Events") +
                heading("Processes", fmt::format("{}", fmt::join(processes.remarks, " "))) +
                html::table(processes.rows, ProcessRows::kAlignment);
    return html::document("Memory of " + nameOf(run), body + notes("Not seen", blindSpots(run, report)));
}

Comparison comparisonToShare(std::vector<Side> sides, std::optional<Dimension> dimension, std::optional<ComparedAt> at,
                             const HeapAnswers& heap) {
    useShownGroups(sides);
    return compare(sides[0], sides[1], dimension ? dimension : explainingView(sides[0], sides[1]).dimension, at, heap);
}

std::string comparisonHtml(const Comparison& comparison) {
    const auto& [a, b] = std::tie(comparison.a, comparison.b);
    const std::size_t faster = comparison.figures[1].rate > comparison.figures[0].rate;
    const Side& leaking = faster == 0 ? a : b;
    const ChartView view = explainingView(a, b);
    const std::array drawn{chartOf(*a.run, *a.report, a.stacks, view), chartOf(*b.run, *b.report, b.stacks, view)};
    html::Charts charts;
    charts.add(*a.run, *a.report, drawn[0]);
    charts.add(*b.run, *b.report, drawn[1]);

    const std::string title = a.name + " → " + b.name;
    std::string body = html::banner(title, "Aligned at the start", bannerOf(comparison)) + "<div class=\"sides\">";
    for (const Side* side : {&a, &b})
        body += "<div>" + heading(side->name + " · " + briefOf(*side->run, *side->report), subtitleOf(*side->run)) +
                "</div>";
    if (!comparison.ofMoments())
        body += "<div>" + charts.drawn(0) + "</div><div>" + charts.drawn(1) + "</div>";
    body += "</div>" + notes("Take care", comparison.warnings);

    body += heading("Figures") + html::table(figuresTable(comparison), "lrrr");
    const std::vector<TextRow> rows = significantGroupsTable(comparison, kMostRows);
    body += rows.size() > 1 ? heading("What changed") + html::table(rows, "lrrr") : "";
    if (leaking.report->verdict.growth())
        body += causesOf(*leaking.run, *leaking.report, leaking.stacks, drawn.at(faster), " in " + leaking.name);
    if (!comparison.flames.empty())
        body += heading("Flame graph", "Orange grew, and blue shrank. A width is both runs together.") +
                html::flameGraph(comparison.flames, true);
    return html::document("Memory of " + title, body + eventsOf(*a.run, *a.report, "Events in " + a.name) +
                                                    eventsOf(*b.run, *b.report, "Events in " + b.name));
}

} // namespace tidemark
