#include "model/analysis/heap_profile.h"

#include "model/analysis/headline.h"
#include "model/analysis/sites.h"
#include "model/analysis/succession.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <map>

namespace tidemark {
namespace {

Series trackedOf(const Run& run, ProcessId process) {
    return sumOf(std::array{totalOf(run, Metric::Heap, process), totalOf(run, Metric::Mapped, process)});
}

std::optional<Point> lastKnown(const Series& series) {
    const auto points = series.points();
    const auto last = std::find_if(points.rbegin(), points.rend(), [](const Point& point) { return point.known(); });
    return last == points.rend() ? std::nullopt : std::optional(*last);
}

/// A shell or a wrapper that outlives the program is not what "the end" is about.
ProcessId lastOfSubstance(const Run& run, ProcessId chosen) {
    const Process* last = nullptr;
    for (const Process& process : run.processes)
        if (!isTiny(process) && (!last || process.life.to > last->life.to))
            last = &process;
    return chosen == ProcessId::Tree && last && last->ended && last->life.to < run.info.duration ? last->id : chosen;
}

} // namespace

std::optional<Time> heapPeakOf(const Run& run, ProcessId process) {
    const auto peak = trackedOf(run, process).peak();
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
    return peak->time;
}

Time lastReadingOf(const Run& run, ProcessId process) {
    process = lastOfSubstance(run, process);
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
    process = lastOfSubstance(run, process);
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
    process = lastOfSubstance(run, process);
    const Series tracked = trackedOf(run, process);
    return tracked.valueAt(tracked.end()) ? tracked.end() : heapEndOf(run, process);
}

HeapQuestion asMeasured(const Run& run, const Dimension& dimension, HeapQuestion question) {
    question.range = measuredRange(run, dimension, question.range);
    if (dimension.counts && question.range.from == question.range.to)
        question.kind = HeapQuestion::Kind::Live;
    return question;
}

std::string describeQuestion(const Run& run, const HeapQuestion& question, std::optional<Metric> metric) {
    using Kind = HeapQuestion::Kind;
    const std::string to = formatPosition(question.range.to, run.info.axis, 100ms);
    const std::string range = formatPosition(question.range.from, run.info.axis, 100ms) + " to " + to;
    const std::string what = question.kind == Kind::Live      ? (metric ? "At " : "Live at ") + to
                             : question.kind == Kind::Changed ? "Change from " + range
                             : question.kind == Kind::Surviving
                                 ? "Allocated from " + range + " and still live at the end"
                                 : "Allocated in the whole run";
    if (metric)
        return what + fmt::format(", in {}", infoOf(*metric).label);
    const Bytes interval = run.info.stackInterval.value_or(0);
    return fmt::format("{} ({}{})", what, interval ? "sampled every " + formatSize(interval) : "every block",
                       run.sinceAttach());
}

Bytes errorOf(const Amount& amount, Bytes interval) {
    // The upper end of the score interval for a Poisson count. Plain 1.96 sigma is far too narrow for few samples.
    const double slack = 1.96 * 1.96 / 2 * double(interval);
    const double spread = 1.96 * 32 * std::sqrt(double(std::max<std::int64_t>(0, amount.variance)));
    const double doubt = std::min(1.0, double(amount.variance) * 1024 / std::pow(double(interval) + 1, 2) * 4);
    return amount.variance <= 0 ? 0 : std::llround(doubt * slack + std::hypot(spread, doubt * slack));
}

std::vector<GroupFigures> figuresOf(const HeapProfile& profile, const Dimension& dimension, Bytes interval,
                                    bool changes) {
    SiteFinder sites(*profile.stacks);
    const std::string_view key = dimension.key;
    std::map<std::string, std::pair<Amount, Amount>> groups;
    std::vector<std::pair<Amount, Amount>*> known(key == "thread" ? profile.threads.size()
                                                                  : profile.stacks->frames.size() + 1);
    for (const HeapProfile::Entry& entry : profile.entries) {
        auto*& group =
            known[key == "thread" ? entry.thread : std::size_t(profile.stacks->node(sites.siteOf(entry.stack)).frame)];
        if (!group)
            group = &groups[key == "site"      ? sites.siteName(entry.stack)
                            : key == "library" ? sites.libraryName(entry.stack)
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
                           errorOf(amounts.first, interval)});
    }
    rankGroups(figures);
    return figures;
}

} // namespace tidemark
