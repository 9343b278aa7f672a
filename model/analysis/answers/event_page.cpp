// The page on one finding: what fell or rose, why a process was restarted, or what it held when it died.
#include "model/analysis/answers/event_names.h"
#include "model/analysis/answers/page_parts.h"
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

using Row = Page::Row;

/// In a live run, a finding's times shift a little from one analysis to the next.
const Finding* findingOf(const Report& report, const about::Event& event) {
    const Finding* nearest = nullptr;
    const auto distance = [&](const Finding& each) { return std::chrono::abs(each.when.from - event.when.from); };
    for (const Finding& each : report.findings)
        if (each.kind() == event.kind && each.process == event.process && each.when.overlaps(event.when) &&
            (!nearest || distance(each) < distance(*nearest)))
            nearest = &each;
    return nearest;
}

/// From the last reading before a jump to the first after it, or to the top of a spike.
TimeRange edgeOf(const Run& run, const Finding& jump) {
    if (jump.kind() != FindingKind::Spike)
        return jump.when;
    const Series& rss = run.seriesOf(Metric::Rss, jump.process);
    const std::size_t first = rss.countUntil(jump.when.from);
    const auto within = rss.points().subspan(first, rss.countUntil(jump.when.to) - first);
    return {jump.when.from, within.empty() ? jump.when.to : std::ranges::max(within, {}, &Point::value).time};
}

/// Between the censuses on either side. Empty unless those show a good part of the jump.
Page::Section ownersAcross(const Inquiry& inquiry, const Finding& jump, TimeRange edge, Bytes change) {
    const Run& run = inquiry.run;
    std::optional<Time> before;
    std::optional<Time> after;
    for (const auto& census : run.censuses) {
        if (census->process != jump.process || !census->hasOwners)
            continue;
        before = census->time <= edge.from ? census->time : before;
        after = !after && census->time >= edge.to ? census->time : after;
    }
    if (!before || !after)
        return {};
    std::vector<GroupFigures> owners = figuresOf(groupsFor(inquiry, Dimension::Owner, jump.process), {*before, *after});
    std::erase_if(owners,
                  [&](const GroupFigures& owner) { return double(owner.change.value_or(0)) / double(change) < 0.02; });
    GroupFigures sum;
    for (const GroupFigures& owner : owners)
        sum += owner;
    // Much more than the jump means that other things happened between the two.
    if (const double share = double(sum.change.value_or(0)) / double(change); share < 0.5 || share > 1.5)
        return {};
    return {.rows = barsOf(Dimension::Owner, owners, true),
            .remark =
                fmt::format("Between the counts at {} and {}.", run.info.moment(*before), run.info.moment(*after))};
}

std::vector<Row> pagesAcross(const Run& run, ProcessId process, TimeRange edge, Bytes change) {
    std::vector<Row> rows;
    for (const Metric part : {Metric::Anonymous, Metric::File, Metric::SharedMemory}) {
        const auto before = run.seriesOf(part, process).valueAt(edge.from);
        const auto after = run.seriesOf(part, process).valueAt(edge.to);
        if (const double share = before && after ? double(*after - *before) / double(change) : 0; share > 0.02)
            rows.push_back({.name = infoOf(part).label,
                            .value = formatChange(*after - *before),
                            .bar = std::min(1.0, share),
                            .look = Row::Look::Prose});
    }
    return rows;
}

void addJump(Page& page, const Inquiry& inquiry, const Finding& jump) {
    const Run& run = inquiry.run;
    const Bytes change = *changeBy(jump);
    const auto* fell = jump.as<found::Fell>();
    const auto* spiked = jump.as<found::Spiked>();
    const Bytes before = fell ? fell->notch.before : spiked ? spiked->before : jump.as<found::Stepped>()->before;
    page.title += ", " + formatChange(change);
    page.figures = {{"Before", formatSize(before)}, {spiked ? "Top" : "After", formatSize(before + change)}};
    if (fell && fell->notch.recovered)
        page.figures.push_back({"Back after", formatDuration(*fell->notch.recovered - jump.when.from)});
    if (spiked && !spiked->betweenReadings)
        page.figures.push_back({"Lasted", formatDuration(jump.when.length())});

    // The allocator gives pages back, and the program touches them, a moment apart from the call itself.
    const TimeRange edge = edgeOf(run, jump);
    const TimeRange around{std::max(Time{}, edge.from - run.info.interval),
                           edge.to + (spiked ? Time{} : run.info.interval)};
    const HeapQuestion question{HeapQuestion::Kind::Changed, around, jump.process};
    Explanation stacks = stacksIn(inquiry, question, fell ? -1 : 1);
    // Stacks come and go all the time. Those that add up to little had no part in it.
    if (stacks.figures.bytes < std::abs(change) / 4)
        stacks = {};
    Page::Section section = ownersAcross(inquiry, jump, edge, change);
    section.title = fell ? "What fell" : "What rose";
    if (section.rows.empty() && !stacks.stacks.empty()) {
        std::vector<GroupFigures> lines = figuresOf(run, inquiry.stacks.answer(question), Dimension::Line, true);
        std::erase_if(lines, [&](const GroupFigures& line) { return double(*line.change) / double(change) < 0.02; });
        section.rows = barsOf(Dimension::Line, lines, true);
        stacks.lines.clear();
    } else if (section.rows.empty()) {
        section.rows = pagesAcross(run, jump.process, edge, change);
        section.remark = spiked && spiked->betweenReadings ? "It came and went between two readings."
                         : run.has(Dimension::Site)        ? "No stack moved with it: these were pages, not blocks."
                                                           : "This run has no stacks that could tell whose it was.";
    }
    page.add(section);
    addStacks(page, run, stacks, fell ? around.from : around.to, fell != nullptr);
}

Row linkToProcess(const Run& run, ProcessId process, const std::string& what) {
    return {
        .name = run.process(process)->label(), .value = what, .link = about::Worker{process}, .look = Row::Look::Prose};
}

void addRestart(Page& page, const Inquiry& inquiry, const Finding& finding, const found::Restarted& restarted) {
    const Run& run = inquiry.run;
    const std::string policy = restarted.breach ? "The policy fired: " + printable(restarted.breach->text) + "." : "";
    if (!restarted.restart)
        return page.add({.title = "Why", .remark = policy + " Nothing was restarted."});
    page.figures = {{"Held", formatSize(restarted.finalLevel)},
                    {"Gave back", finding.bytes > 0 ? formatSize(*finding.bytes) : "nothing"},
                    {"Lived", formatDuration(restarted.life.length())}};
    Page::Section why{.title = "Why", .remark = policy};
    if (restarted.restart->how == Restart::How::InferredFromCurve)
        why.remark = "Inferred from the curve: it fell to its start-up level, and warmed up again.";
    else if (restarted.restart->how == Restart::How::Reexecuted)
        why.rows = {linkToProcess(run, finding.process, "executed itself again")};
    else
        why.rows = {linkToProcess(run, finding.process, run.process(finding.process)->ending()),
                    linkToProcess(run, restarted.successor, "took over")};
    page.add(why);
    const Generation& older =
        inquiry.report.lanes.lanes[restarted.restart->lane].generations[restarted.restart->generation];
    if (inquiry.dimension != Dimension::Process)
        addHolders(page, inquiry, finding.process, older.work(), "What it had gained");
}

/// The stack of the allocation that a finding is about, if the run has it.
Explanation stackBehind(const Inquiry& inquiry, const Finding& finding) {
    const char* kind = finding.kind() == FindingKind::AllocationFailed ? event::kAllocationFailed : event::kBlockGrew;
    const auto table = inquiry.stacks.tableOf(inquiry.run);
    for (const Event& each : inquiry.run.events)
        if (table && each.kind == kind && each.process == finding.process && each.when.overlaps(finding.when) &&
            table->contains(each.stack))
            return explainStacks(inquiry.run, *table, {{each.stack, std::max<Bytes>(1, finding.bytes.value_or(1))}});
    return {};
}

void addOther(Page& page, const Inquiry& inquiry, const Finding& finding) {
    const Run& run = inquiry.run;
    const FindingKind kind = finding.kind();
    if (finding.bytes)
        page.figures.push_back({isDeath(kind)                           ? "Held"
                                : kind == FindingKind::LimitApproach    ? "Room left"
                                : kind == FindingKind::AllocationFailed ? "Asked for"
                                                                        : "Size",
                                formatSize(*finding.bytes)});
    if (finding.bytesPerSecond)
        page.figures.push_back(
            {"Rate", formatRate(*finding.bytesPerSecond, run.info.duration), finding.isOngoingGrowth()});
    if (finding.when.length() > run.info.interval)
        page.figures.push_back({"For", formatDuration(finding.when.length())});
    Page::Section what;
    if (const auto* kill = finding.as<found::OomKill>()) {
        what.remark = "The evidence: " + printable(kill->source) + ".";
        if (kill->limit)
            page.figures.push_back({"Limit", formatSize(*kill->limit)});
    } else if (kind != FindingKind::Growth && !isFailure(kind)) { // Their figures and their stacks say it all.
        what.remark = wordsFor(run, finding, false).summary;
    }
    if (run.process(finding.process) && (run.processes.size() > 1 || isFailure(kind)))
        what.rows = {linkToProcess(run, finding.process, run.process(finding.process)->ending())};
    page.add(what);
    if (kind == FindingKind::AllocationFailed || kind == FindingKind::Doubling)
        addStacks(page, run, stackBehind(inquiry, finding), finding.when.to);
    else if (isFailure(kind) && inquiry.dimension != Dimension::Process)
        addHolders(page, inquiry, finding.process, finding.when, "What it held");
    else if (kind == FindingKind::Growth || kind == FindingKind::Retained)
        addHolders(page, inquiry, finding.process, finding.when, "What rose");
}

} // namespace

Page pageOn(const Inquiry& inquiry, const about::Event& subject) {
    const Run& run = inquiry.run;
    const Finding* finding = findingOf(inquiry.report, subject);
    if (!finding)
        return pageOn(inquiry, about::Range{subject.when});
    Page page{fmt::format("{} {} {}", eventName(*finding), isMomentary(*finding) ? "at" : "from",
                          run.info.moment(finding->when.from))};
    std::vector<std::string> facts;
    const std::vector<const Finding*> likes = likesOf(inquiry.report, *finding);
    const auto place = std::ranges::find(likes, finding);
    if (likes.size() > 1)
        facts.push_back(fmt::format("{} of {}", place - likes.begin() + 1, likes.size()));
    const Finding& speaker = finding->partOf ? inquiry.report.findings[*finding->partOf] : *finding;
    if (speaker.kind() == finding->kind() && speaker.pattern && speaker.pattern->period)
        facts.push_back("about every " + formatDuration(*speaker.pattern->period));
    if (run.process(finding->process) && isTree(run))
        facts.push_back("in " + inquiry.report.lanes.laneOf(finding->process).name);
    page.subtitle = fmt::format("{}", fmt::join(facts, " · "));
    if (place != likes.begin())
        page.previous = about::Event::of(*place[-1]);
    if (place + 1 != likes.end())
        page.next = about::Event::of(*place[1]);

    if (isJump(finding->kind()))
        addJump(page, inquiry, *finding);
    else if (const auto* restarted = finding->as<found::Restarted>())
        addRestart(page, inquiry, *finding, *restarted);
    else
        addOther(page, inquiry, *finding);
    page.add(logSection(run, finding->when.from, logAt(run, *finding, kLogLinesOfAPage)));
    return page;
}

} // namespace tidemark
