#include "model/analysis/answers/page_parts.h"

#include "model/analysis/answers/event_names.h"
#include "model/analysis/answers/shown_groups.h"
#include "model/analysis/wording/explanation_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

using Row = Page::Row;
constexpr std::size_t kMostBars = 5;
constexpr std::size_t kMostFrames = 14;

Page::Section stackSection(const ShownStack& stack, Time time) {
    Page::Section section{"Allocated at"};
    for (const ShownFrame& frame : stack.frames) {
        section.stack += frameWords(frame) + "\n";
        if (section.rows.size() == kMostFrames)
            continue;
        if (frame.folded > 0)
            section.rows.push_back({.name = frameWords(frame), .look = Row::Look::Foreign});
        else
            section.rows.push_back({.name = frame.place.empty() ? frame.label : frame.function,
                                    .value = std::string(baseName(frame.place)),
                                    .link = about::Function{frame.function, time},
                                    .look = frame.own ? Row::Look::Own : Row::Look::Foreign});
    }
    return section;
}

} // namespace

Page pageOn(const Inquiry& inquiry, const Subject& subject) {
    return std::visit([&](const auto& each) { return pageOn(inquiry, each); }, subject);
}

std::vector<Group> groupsFor(const Inquiry& inquiry, Dimension dimension, ProcessId process) {
    if (inquiry.groups && dimension == inquiry.dimension && process == inquiry.process)
        return *inquiry.groups;
    return shownGroupsOf(inquiry.run, inquiry.report, inquiry.stacks, dimension, metricOf(inquiry.report, dimension),
                         process, {inquiry.work.from, inquiry.work.to});
}

Page::Row linkTo(const Run& run, const Finding& finding) {
    const auto change = changeBy(finding);
    return {.name = eventName(finding),
            .value = run.info.moment(finding.when.from),
            .link = about::Event::of(finding),
            .note = change.value_or(0) != 0 ? formatChange(*change) : "",
            .look = Row::Look::Prose};
}

std::vector<Page::Row> barsOf(Dimension dimension, std::vector<GroupFigures> groups, bool changes) {
    const auto amountOf = [&](const GroupFigures& group) { return changes ? group.change.value_or(0) : group.bytes; };
    const auto format = changes ? formatChange : formatSize;
    std::erase_if(groups, [&](const GroupFigures& group) { return amountOf(group) == 0; });
    std::ranges::stable_sort(groups, std::greater(),
                             [&](const GroupFigures& each) { return std::abs(amountOf(each)); });
    double whole = 0;
    for (const GroupFigures& group : groups)
        whole += double(std::abs(amountOf(group)));
    std::vector<Row> rows;
    Bytes rest = 0;
    for (const GroupFigures& group : groups) {
        const double share = double(std::abs(amountOf(group))) / whole;
        if (rows.size() < kMostBars && (share > 0.01 || groups.size() <= 3))
            rows.push_back({printable(group.name), format(double(amountOf(group))),
                            about::Group{dimension, printable(group.name)}, share});
        else
            rest += amountOf(group);
    }
    if (rows.size() < groups.size())
        rows.push_back({.name = counted(std::ssize(groups) - std::ssize(rows), "other"),
                        .value = format(double(rest)),
                        .bar = double(std::abs(rest)) / whole,
                        .look = Row::Look::Prose});
    return rows;
}

Explanation stacksIn(const Inquiry& inquiry, const HeapQuestion& question, int sign) {
    if (!inquiry.stacks.answer || !inquiry.run.has(Dimension::Site))
        return {};
    const HeapProfile profile = inquiry.stacks.answer(question);
    const bool collected = !inquiry.run.runtimeOf(ProcessId::Tree).empty();
    SiteFinder sites(*profile.stacks);
    std::map<StackId, Bytes> sizes;
    for (const HeapProfile::Entry& entry : profile.entries)
        if (!collected || !sites.isRuntimeItself(entry.stack))
            sizes[entry.stack] += sign * entry.amount.bytes;
    std::erase_if(sizes, [](const auto& size) { return size.second <= 0; });
    return explainStacks(inquiry.run, *profile.stacks, sizes);
}

void addStacks(Page& page, const Run& run, const Explanation& stacks, Time time, bool freed) {
    const char* apart = stacks.stacksApart ? "Of the line that grows most, which was measured apart." : "";
    if (stacks.line) // First, since it is what one came for, and must be on a small screen too.
        page.add({.title = printable(baseName(stacks.line->file)),
                  .remark = stacks.source ? apart : "The run holds no source for this line.",
                  .source = Page::Source{*stacks.line, stacks.source, stacks.lineSizes, freed}});
    Page::Section lines{"Made at"};
    for (const Place& line : std::span(stacks.lines).first(std::min(stacks.lines.size(), kMostBars)))
        if (line.share >= 0.01)
            lines.rows.push_back({line.name, fmt::format("{:.0f}%", 100 * line.share),
                                  run.has(Dimension::Site) ? Subject(about::Group{Dimension::Line, line.name})
                                                           : about::Search{line.name},
                                  line.share});
    if (lines.rows.size() > 1 || stacks.stacks.empty())
        page.add(lines);
    if (!stacks.stacks.empty()) {
        page.add(stackSection(stacks.stacks.front(), time));
        page.sections.back().remark = stacks.line ? "" : apart;
    }
}

void addHolders(Page& page, const Inquiry& inquiry, ProcessId process, TimeRange range, const std::string& title) {
    const Run& run = inquiry.run;
    const Dimension dimension = inquiry.dimension;
    const bool changes = range.from < range.to;
    const auto kind = changes ? HeapQuestion::Kind::Changed : HeapQuestion::Kind::Live;
    const Time end = run.has(Dimension::Site) ? heapEndOf(run, process) : range.to;
    const HeapQuestion question{kind, {std::min(range.from, end), std::min(range.to, end)}, process};
    const TimeRange measured = measuredRange(run, dimension, betweenCensuses(run, dimension, range));
    std::vector<GroupFigures> groups = isFromStacks(dimension) && inquiry.stacks.answer
                                           ? figuresOf(run, inquiry.stacks.answer(question), dimension, changes)
                                           : figuresOf(groupsFor(inquiry, dimension, process), measured);
    std::erase_if(groups, [&](const GroupFigures& group) { return group.apart && dimension != Dimension::Kernel; });
    Page::Section section{title, barsOf(dimension, groups, changes)};
    if (!section.rows.empty() && run.info.moment(measured.to) != run.info.moment(range.to))
        section.remark = (measured.to > range.to ? "As counted from " + run.info.moment(measured.from) + " to "
                                                 : "As last counted, at ") +
                         run.info.moment(measured.to) + ".";
    page.add(section);
    addStacks(page, run, stacksIn(inquiry, question), question.range.to);
}

Page::Section logSection(const Run& run, Time moment, std::span<const LogLine> lines) {
    Page::Section section{"Log at " + run.info.moment(moment)};
    for (const LogLine& line : lines)
        section.remark += (section.remark.empty() ? "" : "\n") + logLineWords(run, line);
    return section;
}

std::string fillWords(const Fill& fill) {
    if (fill.capacity > 0)
        return fill.length >= fill.capacity
                   ? "full"
                   : fmt::format("{:.0f}% full", 100 * double(fill.length) / double(fill.capacity));
    return fill.length > 1 ? formatCount(fill.length) + " entries" : "";
}

} // namespace tidemark
