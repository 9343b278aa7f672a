// The pages on the run as a whole, on a range of it, and on its workers.
#include "model/analysis/answers/event_names.h"
#include "model/analysis/answers/page_parts.h"
#include "model/analysis/answers/ranked_lanes.h"
#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/wording/banner.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

using Row = Page::Row;
constexpr std::size_t kMostEvents = 6;
constexpr std::size_t kMostWorkers = 40;

template <typename Wanted>
Page::Section eventsSection(const Inquiry& inquiry, const std::string& title, Wanted wanted) {
    Page::Section section{title};
    std::int64_t more = 0;
    for (const Finding& finding : inquiry.report.findings) {
        if (!wanted(finding))
            continue;
        if (section.rows.size() < kMostEvents)
            section.rows.push_back(linkTo(inquiry.run, finding));
        else
            ++more;
    }
    section.remark = more > 0 ? fmt::format("{} more under Events.", formatCount(more)) : "";
    return section;
}

Page pageOnRange(const Inquiry& inquiry, TimeRange range) {
    const RunInfo& info = inquiry.run.info;
    const auto before = inquiry.whole.valueAt(range.from);
    const auto after = inquiry.whole.valueAt(range.to);
    const bool moment = range.from == range.to;
    Page page{moment ? "At " + info.moment(range.to) : info.moment(range.from) + " to " + info.moment(range.to),
              moment ? "" : formatLength(range.length(), info.axis)};
    if (moment && after)
        page.figures = {{"Size", formatSize(*after)}};
    else if (before && after)
        page.figures = {
            {"Before", formatSize(*before)}, {"After", formatSize(*after)}, {"Change", formatChange(*after - *before)}};
    if (inquiry.dimension != Dimension::Process || inquiry.report.lanes.lanes.size() > 1)
        addHolders(page, inquiry, inquiry.process, range, moment ? "What holds it" : "What changed");
    return page;
}

Page pageOnCopies(const Inquiry& inquiry) {
    const Run& run = inquiry.run;
    const Verdict& verdict = inquiry.report.verdict;
    Page page{"Copy-on-write", "pages that " + verdict.copiedIn + "s once shared"};
    Page::Section workers{"Copied, of what each inherited"};
    for (const Finding& finding : inquiry.report.findings) {
        const auto* copy = finding.as<found::CopyOnWrite>();
        if (!copy || !run.process(finding.process)->life.contains(inquiry.report.workEnd) ||
            inquiry.report.lanes.laneOf(finding.process).folded || workers.rows.size() == kMostWorkers)
            continue;
        workers.remark = adviceOnCopies(*copy, *finding.bytes);
        const double share = std::min(1.0, double(*finding.bytes) / double(std::max<Bytes>(1, copy->inherited)));
        workers.rows.push_back({.name = inquiry.report.lanes.laneOf(finding.process).name,
                                .value = fmt::format("{:.0f}%", 100 * share),
                                .link = about::Event::of(finding),
                                .bar = share,
                                .look = Row::Look::Prose});
    }
    page.add(workers);
    const bool rose = verdict.rise() > 0;
    addHolders(page, inquiry, inquiry.process, {rose ? inquiry.work.from : inquiry.work.to, inquiry.work.to},
               rose ? "What changed" : "What holds it");
    return page;
}

Page pageOnReserved(const Inquiry& inquiry) {
    const Run& run = inquiry.run;
    const Time end = inquiry.report.workEnd;
    const auto atEnd = [&](Metric metric) { return totalOf(run, metric).valueAt(end).value_or(0); };
    Page page{"Allocated is not resident", "at " + run.info.moment(end)};
    page.figures = {{"Allocated", formatSize(atEnd(Metric::Heap) + atEnd(Metric::Mapped))},
                    {"Resident", formatSize(atEnd(Metric::Rss))},
                    {"In swap", atEnd(Metric::Swap) > 0 ? formatSize(atEnd(Metric::Swap)) : "nothing"}};
    addHolders(page, inquiry, inquiry.process, {end, end}, "What was allocated");
    return page;
}

Page pageOnWhatMatters(const Inquiry& inquiry) {
    const Verdict& verdict = inquiry.report.verdict;
    if (failedAtOnce(inquiry.run, inquiry.report))
        return {inquiry.run.processes.front().label(), inquiry.run.processes.front().ending()};
    if (inquiry.dimension == Dimension::Span && !inquiry.report.spans.empty())
        return pageOnSpan(inquiry, printable(inquiry.report.spans.front().name));
    if (const auto* peaked = verdict.as<state::Peaked>())
        return pageOnPeak(inquiry, *peaked);
    if (verdict.death && verdict.growing() != true)
        return pageOn(inquiry, about::Event::of(*verdict.death));
    if (verdict.causes.empty() && verdict.copied > 0)
        return pageOnCopies(inquiry);
    if (verdict.causes.empty() && verdict.reserved > 0)
        return pageOnReserved(inquiry);
    const std::vector<Group> groups = groupsFor(inquiry, inquiry.dimension, inquiry.process);
    const Group* group = blamedAmong(groups, verdict);
    // With nothing to blame, what matters is what was largest.
    if (!group && !groups.empty() && inquiry.dimension != Dimension::Process)
        group = &groups.front();
    if (group) {
        Inquiry knowing = inquiry;
        knowing.groups = &groups;
        return pageOn(knowing, about::Group{inquiry.dimension, printable(group->name)});
    }
    if (inquiry.report.lanes.lanes.size() < 2)
        return pageOnRange(inquiry, inquiry.work);
    about::Workers all;
    for (std::size_t lane = 0; lane < inquiry.report.lanes.lanes.size(); ++lane)
        all.lanes.push_back(lane);
    return pageOn(inquiry, all);
}

} // namespace

Page pageOn(const Inquiry& inquiry, const about::Overview&) {
    const Run& run = inquiry.run;
    const Verdict& verdict = inquiry.report.verdict;
    Page page = pageOnWhatMatters(inquiry);
    page.lacksLine |= verdict.growth() && verdict.causes.empty() && verdict.linesApart.empty() && verdict.copied == 0 &&
                      !run.info.imported();
    const bool isAboutDeath = verdict.death && verdict.growing() != true && !verdict.as<state::Peaked>();
    if (const Finding* growth = verdict.growth())
        page.add(logSection(run, growth->when.from, logAt(run, *growth, kLogLinesOfAPage)));
    const std::size_t ofSubject = page.sections.size();
    page.add(eventsSection(inquiry, "Also in this run", [&](const Finding& finding) {
        return finding.shown() && !finding.isOngoingGrowth() &&
               (finding.kind() != FindingKind::CopyOnWrite || verdict.copied == 0) &&
               !(isAboutDeath && about::Event::of(finding) == about::Event::of(*verdict.death));
    }));
    std::vector<std::string> unseen;
    for (const std::string& note : blindSpots(run, inquiry.report))
        unseen.push_back(withoutCommands(note));
    std::erase(unseen, "");
    page.add({.title = "Not seen", .remark = fmt::format("{}", fmt::join(unseen, "\n"))});
    for (Page::Section& section : std::span(page.sections).subspan(ofSubject))
        section.ofTheRun = true;
    return page;
}

Page pageOn(const Inquiry& inquiry, const about::Range& subject) {
    Page page = pageOnRange(inquiry, subject.when);
    page.add(logSection(inquiry.run, subject.when.from, logWithin(inquiry.run, subject.when, kLogLinesOfAPage)));
    page.add(eventsSection(inquiry, "Events", [&](const Finding& finding) {
        return isMomentary(finding) && finding.when.overlaps(subject.when) &&
               (inquiry.process == ProcessId::Tree || finding.process == inquiry.process);
    }));
    return page;
}

Page pageOn(const Inquiry& inquiry, const about::Worker& subject) {
    const Run& run = inquiry.run;
    const Process* process = run.process(subject.process);
    if (!process)
        return pageOn(inquiry, about::Overview{});
    const Lane& lane = inquiry.report.lanes.laneOf(process->id);
    const auto life = std::ranges::find(lane.generations, process->id, &Generation::process);
    Page page{lane.folded ? process->label() : lane.name,
              fmt::format("{}{} · {}", process->pid ? fmt::format("PID {} · ", *process->pid) : "",
                          formatLength(process->life.length(), run.info.axis),
                          !process->ended && run.info.live ? "running" : process->ending())};
    if (life == lane.generations.end())
        return page;
    if (life->shape.judged)
        page.figures.push_back({"Baseline", formatSize(life->shape.baseline)});
    if (process->peakRss)
        page.figures.push_back({"Peak RSS", formatSize(*process->peakRss)});
    if (const Growth* growth = life->trend.ongoingGrowth())
        page.figures.push_back({"Rate", formatRate(growth->rate, run.info.duration), true});
    if (life != lane.generations.begin() && life[-1].process != process->id)
        page.previous = about::Worker{life[-1].process};
    if (life + 1 != lane.generations.end() && life[1].process != process->id)
        page.next = about::Worker{life[1].process};
    if (inquiry.dimension != Dimension::Process)
        addHolders(page, inquiry, process->id, life->work(), "What it gained");
    page.add(eventsSection(inquiry, "Events",
                           [&](const Finding& each) { return each.process == process->id && !each.minor; }));
    page.add({.title = "Command", .remark = shortened(printable(process->command), 300)});
    return page;
}

Page pageOn(const Inquiry& inquiry, const about::Workers& subject) {
    const Run& run = inquiry.run;
    struct Member {
        std::string name;
        const Process* process = nullptr;
        double rate = 0;
    };
    std::vector<Member> members;
    double rate = 0;
    for (const std::size_t index : subject.lanes) {
        if (index >= inquiry.report.lanes.lanes.size())
            continue;
        const Lane& lane = inquiry.report.lanes.lanes[index];
        rate += rateOf(lane);
        for (const Generation& life : std::span(lane.generations).last(lane.folded ? lane.generations.size() : 1))
            members.push_back({lane.folded ? run.process(life.process)->label() : lane.name, run.process(life.process),
                               rateOf(lane)});
    }
    std::ranges::stable_sort(members, std::greater(),
                             [](const Member& each) { return std::pair(each.rate, each.process->peakRss); });
    Page page{counted(std::ssize(members), "process")};
    if (rate > 0)
        page.figures = {{"Together", formatRate(rate, run.info.duration), true}};
    Page::Section section{rate > 0 ? "By growth" : "By peak RSS"};
    for (const auto& [name, process, own] : std::span(members).first(std::min(members.size(), kMostWorkers))) {
        const auto peak = double(process->peakRss.value_or(0));
        section.rows.push_back({.name = name,
                                .value = rate == 0 ? formatSize(peak)
                                         : own > 0 ? formatRate(own, run.info.duration)
                                                   : "none",
                                .link = about::Worker{process->id},
                                .bar = rate > 0
                                           ? own / members.front().rate
                                           : peak / std::max(1.0, double(members.front().process->peakRss.value_or(0))),
                                .look = Row::Look::Prose});
    }
    if (members.size() > kMostWorkers)
        section.remark = fmt::format("{} more under Processes.", formatCount(std::ssize(members) - kMostWorkers));
    page.add(section);
    return page;
}

} // namespace tidemark
