// The pages on a job's peak, and on a test or another span.
#include "model/analysis/answers/page_parts.h"
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/holders/touched_mappings.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/holder_words.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

Page pageOnPeak(const Inquiry& inquiry, const state::Peaked& peaked) {
    const Run& run = inquiry.run;
    const Verdict& verdict = inquiry.report.verdict;
    Page page{(verdict.death ? "Its last moment, at " : "Peak at ") + run.info.moment(peaked.peak.time)};
    page.figures = {{"Size", formatSize(peaked.peak.value)}};
    if (peaked.limit) {
        page.subtitle = "under " + limitName(*peaked.limit);
        page.figures.push_back(
            {"Room left", formatSize(peaked.limit->room), peaked.limit->room < peaked.peak.value / 10});
    }
    Inquiry ofTouched = inquiry;
    ofTouched.stacks = touchedOnly(run, inquiry.stacks);
    Explanation stacks = stacksIn(ofTouched, {HeapQuestion::Kind::Live, {peaked.moment, peaked.moment}});
    stacks.lines.clear();
    addStacks(page, run, stacks, peaked.moment);
    const auto afterSource = page.sections.empty() || !page.sections.front().source ? 0 : 1;

    Page::Section variables{"Still held by"};
    for (const Variable& variable : variablesOf(verdict.holders))
        variables.rows.push_back({.name = variable.name,
                                  .value = sizeOfVariable(variable, verdict.holders),
                                  .bar = std::min(1.0, double(variable.bytes) / double(peaked.peak.value))});
    Page::Section holders{"What makes it"};
    for (const Holder& holder : verdict.holders)
        holders.rows.push_back(
            {nameOf(holder), formatSize(holder.bytes), about::Group{holder.dimension, holder.name}, holder.share});
    if (const Page::Section& first = variables.rows.empty() ? holders : variables; !first.rows.empty())
        page.sections.insert(page.sections.begin() + afterSource, first);
    page.add(logSection(run, peaked.peak.time, logWithin(run, {peaked.peak.time, peaked.peak.time}, kLogLinesOfAPage)));
    return page;
}

Page pageOnSpan(const Inquiry& inquiry, const std::string& name) {
    const Run& run = inquiry.run;
    const std::vector<SpanFigures>& spans = inquiry.report.spans;
    Page page{.title = name, .group = about::Group{Dimension::Span, name}};
    const auto span = std::ranges::find(spans, name, [](const SpanFigures& each) { return printable(each.name); });
    if (span == spans.end())
        return page;
    page.subtitle =
        fmt::format("{} · {} {}", run.spanNoun(), span->count > 1 ? formatCount(span->count) + " times from" : "at",
                    run.info.moment(span->when.from));
    if (span->kept)
        page.figures.push_back({"Kept", formatSize(*span->kept), span->keptMuch()});
    if (span->peak)
        page.figures.push_back({"Its own peak", formatSize(*span->peak)});
    if (span->count == 1)
        page.figures.push_back({"Lasted", formatDuration(span->when.length())});
    if (!span->kept)
        page.add({.remark = "Only the stacks of a C, C++, Rust or Python program can tell what a span kept."});
    if (const auto table = span->kept > 0 ? inquiry.stacks.tableOf(run) : nullptr)
        addStacks(page, run,
                  explainStacks(run, *table, stacksKeptBy(run, inquiry.report.lanes, inquiry.stacks, span->name)),
                  span->when.to);
    if (span->count == 1)
        page.add(logSection(run, span->when.from, logWithin(run, span->when, kLogLinesOfAPage)));
    return page;
}

} // namespace tidemark
