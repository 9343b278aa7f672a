#include "model/analysis/holders/heap_profile.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/holders/own_code.h"
#include "model/analysis/roles/headline.h"
#include "model/analysis/roles/succession.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <map>

namespace tidemark {
namespace {

Series sampledByRuntimes(const Run& run, ProcessId process) {
    return totalOf(run, Dimension::Runtime, runtime_heap::kSampled, process);
}

/// The highest of many noisy estimates is too high, so of those within the noise of it, this is the middle one.
Time typicalPeak(const Series& tracked, Point highest, Bytes interval) {
    constexpr double kDeviations = 6;
    constexpr std::size_t kFewestLevel = 8;
    const double mostNoise = std::sqrt(double(interval) * double(highest.value));
    std::vector<Point> top;
    std::ranges::copy_if(tracked.points(), std::back_inserter(top), [&](const Point& point) {
        return double(highest.value - point.value) < kDeviations * mostNoise && point.known();
    });
    if (top.size() < kFewestLevel)
        return highest.time;
    // Only falls tell the noise, since a rise may be real. So may a few of the falls.
    constexpr double kUsualFall = 0.7;
    constexpr double kItsDeviations = 0.74; // Of the difference of two normal readings.
    std::vector<double> falls;
    const std::size_t lag = top.size() / kFewestLevel;
    for (std::size_t i = lag; i < top.size(); ++i)
        falls.push_back(double(std::max<Bytes>(0, top[i - lag].value - top[i].value)));
    const double noise = quantile(std::move(falls), kUsualFall) / kItsDeviations;
    std::erase_if(top, [&](const Point& point) { return double(highest.value - point.value) > kDeviations * noise; });
    std::ranges::stable_sort(top, {}, &Point::value);
    return top.size() < kFewestLevel || noise == 0 ? highest.time : top[top.size() / 2].time;
}

std::optional<Point> lastKnown(const Series& series) {
    const auto points = series.points();
    const auto last = std::find_if(points.rbegin(), points.rend(), [](const Point& point) { return point.known(); });
    return last == points.rend() ? std::nullopt : std::optional(*last);
}

/// A shell or a wrapper that outlives the program is not what "the end" is about.
ProcessId lastNotable(const Run& run, ProcessId chosen) {
    const Process* last = nullptr;
    for (const Process& process : run.processes)
        if (!isTiny(process) && (!last || process.life.to > last->life.to))
            last = &process;
    return chosen == ProcessId::Tree && last && last->ended && last->life.to < run.info.duration ? last->id : chosen;
}

} // namespace

Series trackedOf(const Run& run, ProcessId process) {
    return sumOf(std::array{totalOf(run, Metric::Heap, process), totalOf(run, Metric::Mapped, process),
                            sampledByRuntimes(run, process)});
}

std::optional<Time> heapPeakOf(const Run& run, ProcessId process) {
    const Series tracked = trackedOf(run, process);
    const auto peak = tracked.peak();
    if (!peak)
        return {};
    // As a worker is replaced, both may count for one tick, each with all that it inherited.
    const TimeRange near{peak->time - run.info.interval, peak->time + run.info.interval};
    for (const Process& old : process == ProcessId::Tree ? std::span(run.processes) : std::span<const Process>())
        if (old.ended && near.contains(old.life.to) && old.life.length() > 4 * run.info.interval &&
            std::ranges::any_of(run.processes, [&](const Process& next) {
                return next.parent == old.parent && next.name == old.name && near.contains(next.life.from);
            }))
            return near.from - run.info.interval;
    return typicalPeak(tracked, *peak, run.info.stackInterval.value_or(0));
}

Time lastReadingOf(const Run& run, ProcessId process) {
    process = lastNotable(run, process);
    const Series rss = totalOf(run, Metric::Rss, process);
    const auto last = lastKnown(rss);
    // PSS is read less often. Once a process has left, the last total no longer matches its parts.
    const auto shared =
        process == ProcessId::Tree && isTree(run) ? lastKnown(run.seriesOf(Metric::Pss, process)) : std::nullopt;
    if (last && shared && std::ranges::any_of(run.processes, [&](const Process& p) {
            return p.ended && !isTiny(p) && p.life.to >= shared->time && p.life.to < last->time;
        }))
        return shared->time;
    // One reading may have caught a program as it gave everything back on its way out.
    const Process* ended =
        process == ProcessId::Tree && run.processes.size() == 1 ? &run.processes.front() : run.process(process);
    if (const Time before = last ? last->time - run.info.interval * 3 / 4 : Time{};
        last && ended && ended->exitCode && rss.valueAt(before).value_or(0) > last->value * 51 / 50)
        return rss.points()[rss.countUntil(before) - 1].time;
    // An unfinished run has not yet stored the repeats of its last value.
    return !last ? run.info.duration : run.info.complete || !rss.points().back().known() ? last->time : rss.end();
}

Time heapEndOf(const Run& run, ProcessId process) {
    process = lastNotable(run, process);
    const Series tracked = trackedOf(run, process);
    const Time reading = lastReadingOf(run, process);
    const auto last = lastKnown(tracked);
    const auto atReading = tracked.valueAt(reading);
    const bool brief = reading - tracked.start() < 2 * run.info.interval;
    if (last && (!atReading || (last->time > reading && (brief || last->value >= *atReading))))
        return last->time;
    // The last readings may have caught the program as it tore its data down.
    const bool ended =
        process == ProcessId::Tree ? std::ranges::all_of(run.processes, &Process::ended) : run.process(process)->ended;
    const Time earliest = reading - std::max(2 * run.info.interval, (reading - tracked.start()) / 10);
    Time end = reading;
    while (ended && !brief && last && last->value < *atReading && end > earliest &&
           tracked.valueAt(end - run.info.interval * 3 / 4).value_or(0) > tracked.valueAt(end).value_or(0) * 51 / 50)
        end -= run.info.interval;
    return end;
}

Time heapExitOf(const Run& run, ProcessId process) {
    process = lastNotable(run, process);
    const Series tracked = trackedOf(run, process);
    return tracked.valueAt(tracked.end()) ? tracked.end() : heapEndOf(run, process);
}

HeapQuestion asMeasured(const Run& run, Dimension dimension, HeapQuestion question) {
    question.range = measuredRange(run, dimension, question.range);
    if (isCounted(dimension) && question.range.from == question.range.to)
        question.kind = HeapQuestion::Kind::Live;
    return question;
}

std::string describeQuestion(const Run& run, const HeapQuestion& question, std::optional<Metric> metric) {
    using Kind = HeapQuestion::Kind;
    const auto said = [&](Time time) {
        return run.info.duration > 24h ? run.info.moment(time) : formatPosition(time, run.info.axis, 100ms);
    };
    const std::string to = said(question.range.to);
    const std::string range = said(question.range.from) + " to " + to;
    const std::string what = question.kind == Kind::Live && run.isOneMoment() ? "In the dump"
                             : question.kind == Kind::Live                    ? (metric ? "At " : "Live at ") + to
                             : question.kind == Kind::Changed                 ? "Change from " + range
                             : question.kind == Kind::Surviving
                                 ? "Allocated from " + range + " and still live at the end"
                                 : "Allocated in the whole run";
    if (metric)
        return what + fmt::format(", in {}", infoOf(*metric).label);
    const Bytes interval = run.info.stackInterval.value_or(0);
    return fmt::format("{} ({}{})", what,
                       !run.info.stackInterval ? "sampled by its runtime"
                       : interval              ? "sampled every " + formatSize(interval) + " or less"
                                               : "every block",
                       run.sinceAttach());
}

Bytes errorOf(const Amount& amount, Bytes interval) {
    // For small blocks, variance over bytes is the interval at which they were sampled, which may have been shorter.
    if (amount.bytes > 0 && amount.blocks > 0)
        interval = std::clamp(Bytes(std::max(double(amount.variance) * 1024 / double(amount.bytes),
                                             double(amount.bytes) * Amount::kOneBlock / double(amount.blocks))),
                              interval / 16, interval);
    // The upper end of the score interval for a Poisson count. Plain 1.96 sigma is far too narrow for few samples.
    const double slack = 1.96 * 1.96 / 2 * double(interval);
    const double spread = 1.96 * 32 * std::sqrt(double(std::max<std::int64_t>(0, amount.variance)));
    const double doubt = std::min(1.0, double(amount.variance) * 1024 / std::pow(double(interval) + 1, 2) * 4);
    return amount.variance <= 0 ? 0 : std::llround(doubt * slack + std::hypot(spread, doubt * slack));
}

bool turnFallOver(HeapProfile& profile) {
    Bytes change = 0;
    for (const HeapProfile::Entry& entry : profile.entries)
        change += entry.amount.bytes;
    for (HeapProfile::Entry& entry : change < 0 ? std::span(profile.entries) : std::span<HeapProfile::Entry>())
        entry.amount = {-entry.amount.bytes, -entry.amount.blocks, entry.amount.variance};
    return change < 0;
}

std::vector<GroupFigures> figuresOf(const Run& run, const HeapProfile& profile, Dimension dimension, bool changes) {
    OwnCode code(*profile.stacks, run.ownCode());
    const bool collected = !run.runtimeOf(ProcessId::Tree).empty();
    SiteFinder& sites = code.sites();
    std::map<std::string, std::pair<Amount, Amount>> groups;
    std::vector<std::pair<Amount, Amount>*> known(dimension == Dimension::Thread ? profile.threads.size()
                                                                                 : profile.stacks->frames.size() + 1);
    for (const HeapProfile::Entry& entry : profile.entries) {
        // The pages that a runtime takes for its heap would count the lines' objects a second time.
        if (dimension == Dimension::Line && collected && sites.isRuntimeItself(entry.stack))
            continue;
        const StackId named = dimension == Dimension::Line ? code.lineOf(entry.stack) : sites.siteOf(entry.stack);
        auto*& group =
            known[dimension == Dimension::Thread ? entry.thread : std::size_t(profile.stacks->node(named).frame)];
        if (!group)
            group = &groups[dimension == Dimension::Site      ? sites.siteName(entry.stack)
                            : dimension == Dimension::Line    ? code.labelOf(named)
                            : dimension == Dimension::Library ? sites.libraryName(entry.stack)
                                                              : profile.threads[entry.thread]];
        auto& [amount, live] = *group;
        amount += entry.amount;
        live += entry.liveAtEnd;
    }
    std::vector<GroupFigures> figures;
    for (const auto& [name, amounts] : groups) {
        const Amount& size = changes ? amounts.second : amounts.first;
        figures.push_back({name, size.bytes,
                           size.blocks == 0 && size.bytes > 0
                               ? std::nullopt /* Massif does not count. */
                               : std::optional((size.blocks + Amount::kOneBlock / 2) / Amount::kOneBlock),
                           changes ? std::optional(amounts.first.bytes) : std::nullopt,
                           errorOf(amounts.first, run.info.stackInterval.value_or(0))});
    }
    rankGroups(figures);
    return figures;
}

std::vector<Group> lineGroupsOf(const Run& run, const StackSource& stacks, ProcessId process,
                                const std::vector<Time>& also, int steps) {
    const Series tracked = trackedOf(run, process);
    const Time end = heapEndOf(run, process);
    std::map<std::string, Series> lines;
    std::map<Time, Time> moments; // For each, when to ask.
    for (const Time time : also)
        moments[time] = time;
    const Series ofRuntime = sampledByRuntimes(run, process);
    const auto given = ofRuntime.points();
    for (int step = 0; step <= steps; ++step) {
        const Time time = tracked.start() + (end - tracked.start()) * step / steps;
        // A runtime gives its stacks only now and then, and they are stored a moment later. So what is there until the
        // next time counts for the time at which it was given.
        std::size_t count = step < steps ? ofRuntime.countUntil(time) : 0;
        while (count > 1 && given[count - 1].value == given[count - 2].value)
            --count;
        const Time moment = count > 0 ? given[count - 1].time : time;
        if (std::ranges::count(also, moment) == 0)
            moments[moment] = time;
    }
    const Time last = also.empty() ? end : std::ranges::max(also);
    std::erase_if(moments, [&](const auto& each) {
        return each.first < tracked.start() || each.first > std::max(end, std::min(tracked.end(), last)) ||
               !stacks.answer;
    });
    Time before = tracked.start();
    for (const auto& [time, asked] : moments) {
        const HeapProfile profile = stacks.answer({HeapQuestion::Kind::Live, {asked, asked}, process});
        for (const GroupFigures& line : figuresOf(run, profile, Dimension::Line, false)) {
            if (Series& series = lines[line.name]; series.empty() && time > before) {
                series.append({tracked.start(), 0});
                series.append({before, 0});
            }
            lines[line.name].append({time, line.bytes});
        }
        for (auto& [name, series] : lines)
            series.append({time, 0}); // Ignored where it has just got a point.
        before = time;
    }
    GroupParts parts;
    for (const auto& [name, series] : lines)
        parts[name] = {series};
    return groupsFrom(parts);
}

} // namespace tidemark
