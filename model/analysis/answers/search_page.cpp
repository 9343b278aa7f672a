// The page that lists whatever has a text in its name.
#include "model/analysis/answers/page_parts.h"
#include "model/analysis/holders/groups.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

using Row = Page::Row;
constexpr std::size_t kMostOfAKind = 8;

std::vector<Row> functionsAt(const HeapProfile& profile, Time time) {
    std::map<std::string, Bytes> sizes;
    for (const CallNode& node : callTreeOf(profile, {}))
        sizes[printable(node.label->name)] = std::max(sizes[printable(node.label->name)], node.amount.bytes);
    sizes.erase("all");
    std::vector<Row> rows;
    rows.reserve(sizes.size());
    for (const auto& [name, bytes] : sizes)
        rows.push_back({name, "", about::Function{name, time}});
    std::ranges::stable_sort(rows, std::greater(), [&](const Row& row) { return sizes[row.name]; });
    return rows;
}

} // namespace

Page pageOn(const Inquiry& inquiry, const about::Search& subject) {
    const Run& run = inquiry.run;
    const std::string wanted = lowerCase(subject.text);
    Page page{"“" + printable(subject.text) + "”"};
    std::int64_t matches = 0;
    const auto offer = [&](const std::string& title, std::vector<Row> rows) {
        std::erase_if(rows, [&](const Row& row) {
            return lowerCase(row.name + " " + row.note).find(wanted) == std::string::npos;
        });
        matches += std::ssize(rows);
        const std::string more =
            rows.size() > kMostOfAKind ? fmt::format("And {} smaller.", rows.size() - kMostOfAKind) : "";
        rows.resize(std::min(rows.size(), kMostOfAKind));
        page.add({title, rows, more});
    };

    for (const Dimension dimension :
         {Dimension::Owner, Dimension::Type, Dimension::Line, Dimension::Reported, Dimension::Mapping}) {
        std::vector<Row> rows;
        for (const Group& group :
             hasDimension(run, dimension) ? groupsFor(inquiry, dimension, inquiry.process) : std::vector<Group>())
            rows.push_back({printable(group.name), "up to " + formatSize(group.series.highest()),
                            about::Group{dimension, printable(group.name)}});
        offer(groupingOf(dimension).label, rows);
    }
    if (inquiry.stacks.answer && run.has(Dimension::Site)) {
        const Time time = std::min(inquiry.work.to, heapEndOf(run, inquiry.process));
        offer("Function",
              functionsAt(inquiry.stacks.answer({HeapQuestion::Kind::Live, {time, time}, inquiry.process}), time));
    }
    std::vector<Row> processes;
    processes.reserve(run.processes.size());
    for (const Process& process : run.processes)
        processes.push_back({.name = inquiry.report.lanes.laneOf(process.id).name,
                             .link = about::Worker{process.id},
                             .note = process.label(),
                             .look = Row::Look::Prose});
    offer("Process", processes);
    std::vector<Row> events;
    for (const Finding& finding : inquiry.report.findings)
        events.push_back(linkTo(run, finding));
    for (const Event& mark : run.events)
        if (mark.kind == event::kMark || mark.kind == event::kSpan)
            events.push_back({.name = printable(mark.text),
                              .value = run.info.moment(mark.when.from),
                              .link = about::Range{mark.when},
                              .look = Row::Look::Prose});
    offer("Event", events);
    page.subtitle = matches > 0 ? counted(matches, "match") : "Nothing in this run has that in its name.";
    return page;
}

} // namespace tidemark
