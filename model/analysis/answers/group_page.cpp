// The page on one group.
#include "model/analysis/answers/page_parts.h"
#include "model/analysis/holders/census_table.h"
#include "model/analysis/holders/groups.h"
#include "model/analysis/wording/cause_words.h"
#include "model/analysis/wording/holder_words.h"
#include "model/core/text.h"

#include <fmt/format.h>

#include <set>

namespace tidemark {
namespace {

using Row = Page::Row;
constexpr std::size_t kMostCaches = 4;

OwnerId ownerShownAs(const ObjectNames& names, const std::string& name) {
    const auto owner = std::ranges::find(names.owners, name, [](const Owner& each) { return printable(each.name); });
    return owner == names.owners.end() ? OwnerId::Unknown : OwnerId(owner - names.owners.begin() + 1);
}

std::vector<Page::Figure> figuresOfGroup(const Run& run, const GroupFigures& group, TimeRange range) {
    std::vector<Page::Figure> figures{{run.isOneMoment() ? "Size" : "Size at " + run.info.moment(range.to),
                                       (group.estimated ? "≈ " : "") + formatSize(group.bytes)}};
    if (group.change)
        figures.push_back({"Since " + run.info.moment(range.from), formatChange(*group.change)});
    return figures;
}

Page pageOnBranch(const Inquiry& inquiry, const about::Group& subject, const std::vector<Group>& groups,
                  TimeRange range) {
    const ObjectNames& names = inquiry.run.objectNames;
    const OwnerId root = ownerShownAs(names, subject.name);
    std::set<std::string> below;
    for (std::size_t id = std::size_t(root); root != OwnerId::Unknown && id <= names.owners.size(); ++id)
        if (const Owner& owner = names[OwnerId(id)];
            OwnerId(id) == root || (owner.parent != OwnerId::Unknown && below.contains(names[owner.parent].name)))
            below.insert(owner.name);
    range = measuredRange(inquiry.run, Dimension::Owner, range);
    std::vector<GroupFigures> parts = figuresOf(groups, range);
    std::erase_if(parts, [&](const GroupFigures& part) { return !below.contains(part.name); });
    GroupFigures sum;
    for (const GroupFigures& part : parts)
        sum += part;
    Page page{.title = subject.name,
              .subtitle = "with all that it keeps",
              .figures = figuresOfGroup(inquiry.run, sum, range),
              .group = subject};
    page.add({"Parts", barsOf(Dimension::Owner, parts, false)});
    return page;
}

/// The first links are the owners down to this one, and the rest are fields and types.
Page::Section chainSection(const Run& run, const Explanation& group, OwnerId owner) {
    const ObjectNames& names = run.objectNames;
    std::vector<OwnerId> owners{owner};
    while (names[owners.front()].parent != OwnerId::Unknown &&
           (names[owners.front()].kind == OwnerKind::Field || names[owners.front()].kind == OwnerKind::Key))
        owners.insert(owners.begin(), names[owners.front()].parent);
    Page::Section section{"Kept alive by"};
    for (const std::string& step : group.chain) {
        const std::size_t depth = section.rows.size();
        const bool isType = std::ranges::count(names.types, step, &ObjectType::name) > 0;
        const Subject link = depth < owners.size()
                                 ? Subject(about::Group{Dimension::Owner, printable(names[owners[depth]].name), true})
                             : isType ? Subject(about::Group{Dimension::Type, step})
                                      : about::Search{step.substr(0, step.find_first_of(". [", 1))};
        section.rows.push_back({.name = step, .link = link, .depth = int(depth)});
    }
    return section;
}

Row fillRow(const std::string& name, const Fill& fill, const std::optional<Subject>& link) {
    return {name, fmt::format("{} of {}", formatCount(fill.length), formatCount(fill.capacity)), link,
            std::min(1.0, double(fill.length) / double(fill.capacity))};
}

void addOwnerParts(Page& page, const Inquiry& inquiry, const Explanation& group, const std::map<OwnerId, Fill>& fills) {
    const Run& run = inquiry.run;
    const OwnerId owner = ownerShownAs(run.objectNames, page.title);
    if (owner == OwnerId::Unknown)
        return;
    if (const auto fill = fills.find(owner); fill != fills.end() && fill->second.capacity > 0) {
        Page::Section section{"How full it is", {fillRow(fillWords(fill->second), fill->second, {})}};
        section.rows.front().look = Row::Look::Prose;
        if (const auto seconds = group.cause ? group.cause->secondsToFill() : std::nullopt; seconds > 0)
            section.remark = fmt::format("Full in another {}, at about {}.", formatDuration(fromSeconds(*seconds)),
                                         formatSize(*group.cause->bound()));
        page.add(section);
    } else if (fill != fills.end() && fill->second.length > 1) {
        page.subtitle = fillWords(fill->second) + (run.dumps() > 0 ? "" : " · no bound"); // A dump may not show one.
    }
    if (group.ownerKind == OwnerKind::NoName)
        page.add({.remark = "Sampled blocks that the census did not reach, so this is an estimate."});
    if (group.ownerKind == OwnerKind::Lost)
        page.add({.remark = "No pointer leads to these blocks. More may be lost than this."});
    page.add(chainSection(run, group, owner));
}

Page::Section otherCaches(const Run& run, const std::vector<Group>& groups, const std::map<OwnerId, Fill>& fills,
                          const std::string& own) {
    std::map<std::string, Fill> bounded;
    for (const auto& [owner, fill] : fills)
        if (fill.capacity > 0)
            bounded[run.objectNames[owner].name] = fill;
    const Group* itself = groupShownAs(groups, own);
    Page::Section section{"Caches next to it"};
    for (const Group& group : groups) {
        const std::string name = printable(group.name);
        if (bounded.contains(group.name) && name != own && section.rows.size() < kMostCaches &&
            group.series.highest() > itself->series.highest() / 20)
            section.rows.push_back(fillRow(name, bounded[group.name], about::Group{Dimension::Owner, name}));
    }
    return section;
}

Page::Section contentsOf(const Explanation& group) {
    const bool isOwner = group.dimension == Dimension::Owner;
    Page::Section contents{isOwner ? "Contains" : "Held by",
                           barsOf(isOwner ? Dimension::Type : Dimension::Owner, group.contents, false)};
    for (Row& row : contents.rows)
        for (const GroupFigures& part : group.contents)
            row.note = printable(part.name) == row.name && part.count > 0 ? formatCount(*part.count) : row.note;
    Bytes unknown = group.figures.bytes;
    for (const GroupFigures& part : group.contents)
        unknown -= part.bytes;
    if (!contents.rows.empty() && unknown > group.figures.bytes / 10) {
        const double share = double(unknown) / double(group.figures.bytes);
        for (Row& row : contents.rows)
            *row.bar *= 1 - share;
        contents.rows.push_back({.name = isOwner ? "smaller or unknown types" : "smaller or unknown owners",
                                 .value = formatSize(unknown),
                                 .bar = share,
                                 .look = Row::Look::Prose});
    }
    return contents;
}

Page::Section variablesOfLine(const Verdict& verdict, const about::Group& line) {
    Page::Section section{"Held by"};
    for (const Holder& holder : verdict.holders)
        for (const Variable& variable :
             holder.name == line.name ? std::span(holder.heldBy) : std::span<const Variable>())
            section.rows.push_back({.name = variable.name,
                                    .value = sizeOfVariable(variable, {&holder, 1}),
                                    .bar = double(variable.bytes) / double(holder.bytes)});
    return section;
}

} // namespace

Page pageOn(const Inquiry& inquiry, const about::Group& subject) {
    if (subject.dimension == Dimension::Span)
        return pageOnSpan(inquiry, subject.name);
    const Run& run = inquiry.run;
    const std::vector<Group> groups = groupsFor(inquiry, subject.dimension, inquiry.process);
    const Group* found = groupShownAs(groups, subject.name);
    const TimeRange range = inquiry.selection ? betweenCensuses(run, subject.dimension, *inquiry.selection)
                            : inquiry.report.verdict.as<state::Peaked>() ? workOf(inquiry.report)
                                                                         : inquiry.work;
    if (subject.dimension == Dimension::Owner && (subject.withParts || !found))
        if (Page branch = pageOnBranch(inquiry, subject, groups, range);
            !found || (!branch.sections.empty() && branch.sections.front().rows.size() > 1))
            return branch;
    Page page{.title = subject.name, .group = about::Group{subject.dimension, subject.name}};
    if (!found) {
        page.subtitle = "It holds nothing here.";
        return page;
    }

    const Explanation group =
        explain(run, inquiry.report, inquiry.stacks, subject.dimension, *found, range, inquiry.process);
    const TimeRange measured{measuredRange(run, subject.dimension, range).from, group.measuredAt};
    page.subtitle = lowerCase(groupingOf(subject.dimension).label);
    if (group.figures.count > 0)
        page.subtitle += " · " + counted(*group.figures.count, "object");
    page.figures = figuresOfGroup(run, group.figures, measured);
    if (inquiry.report.verdict.as<state::Peaked>() && !inquiry.selection)
        page.figures = {
            {"At the peak", formatSize(group.figures.bytes)},
            {"Share", fmt::format("{:.0f}%", std::min(100.0, 100 * double(group.figures.bytes) /
                                                                 double(inquiry.report.verdict.held.bytes)))}};
    const bool asJudged = group.cause && !inquiry.selection && inquiry.process == ProcessId::Tree;
    if (const Growth* growth = group.trend.ongoingGrowth(); asJudged || growth)
        page.figures.push_back(
            {"Rate", formatRate(asJudged ? group.cause->rate : growth->rate, run.info.duration), true});
    if (group.outgrowsWhole)
        page.add({.remark = "It gains more than the whole: some is not resident, or was in use before."});

    const bool isOwner = subject.dimension == Dimension::Owner;
    const auto fills =
        isOwner ? fillsAt(run, inquiry.report.lanes, inquiry.process, group.measuredAt) : std::map<OwnerId, Fill>();
    if (isOwner)
        addOwnerParts(page, inquiry, group, fills);
    page.add(contentsOf(group));
    if (!inquiry.selection)
        page.add(variablesOfLine(inquiry.report.verdict, subject));
    addStacks(page, run, group, group.measuredAt);
    page.add(otherCaches(run, groups, fills, subject.name));
    page.lacksLine = group.cause && group.lines.empty() && group.stacks.empty() && !run.info.imported() &&
                     subject.dimension != Dimension::Kernel;
    return page;
}

} // namespace tidemark
