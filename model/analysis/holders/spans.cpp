#include "model/analysis/holders/spans.h"

#include "model/analysis/holders/own_code.h"
#include "model/analysis/holders/touched_mappings.h"
#include "model/analysis/roles/phases.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// Any test may be the first to fill a cache or to compile a pattern.
constexpr Bytes kMuchKept = kMiB;
/// Work that goes on for this share of a life after its last span says more about what is kept than that span's end.
constexpr int kLifeToLaterWork = 10;

using Spans = std::vector<const Event*>;

std::map<ProcessId, Spans> spansByProcess(const Run& run) {
    std::map<ProcessId, Spans> spans;
    for (const Event& each : run.events)
        if (each.kind == event::kSpan)
            spans[each.process].push_back(&each);
    for (auto& [process, own] : spans)
        std::ranges::stable_sort(own, {}, [](const Event* span) { return span->when.from; });
    return spans;
}

/// A runtime that collects garbage does not say when an object was made.
bool knowsBirths(const Run& run, ProcessId process) {
    return run.process(process) && !run.seriesOf(Metric::Heap, process).empty() && run.runtimeOf(process).empty();
}

/// When what is live counts as kept: as late as can be, but before the process frees all on its way out.
Time laterFor(const Run& run, const Lanes& lanes, ProcessId process, const Spans& spans) {
    for (const Event& each : run.events)
        if (each.kind == event::kSuiteEnded && each.process == process)
            return each.when.from;
    const Time lastSnapshot = run.seriesOf(Metric::Heap, process).points().back().time;
    Time lastEnd{};
    for (const Event* span : spans)
        if (span->when.to < lastSnapshot)
            lastEnd = std::max(lastEnd, span->when.to);
    const Time work = std::min(heapEndOf(run, process), workEndOf(run, lanes, process));
    const Process& itself = *run.process(process);
    const Time margin = itself.ended ? std::max<Time>(1s, itself.life.length() / kLifeToLaterWork) : Time{};
    // A kernel does nothing after its last cell but wait, and then empty the user's namespace.
    const bool workedOn = work > lastEnd + margin && run.spanNoun() != "cell";
    return lastEnd == Time::zero() || workedOn ? work : lastEnd;
}

/// One process's live blocks, by their births.
class Survivors {
public:
    Survivors(const StackSource& stacks, ProcessId process, Time later)
        : m_profile(stacks.answer({.range = {later, later}, .process = process, .byBirth = true})) {
        const StackTable& table = *m_profile.stacks;
        std::vector<bool> imports{false};
        for (const StackNode& node : table.nodes)
            imports.push_back(table.frame(node.frame).imports || imports[std::size_t(node.caller)]);
        std::erase_if(m_profile.entries, [&](const Entry& entry) { return imports[std::size_t(entry.stack)]; });
        std::ranges::stable_sort(m_profile.entries, {}, &Entry::born);
    }

    using Entry = HeapProfile::Entry;
    /// After its start, and up to its end.
    std::span<const Entry> bornIn(TimeRange range) const {
        const auto after = [&](Time time) {
            return std::ranges::upper_bound(m_profile.entries, time, {}, &Entry::born);
        };
        return {after(range.from), after(std::max(range.from, range.to))};
    }

private:
    HeapProfile m_profile;
};

/// Without the agent's word on its edges, a span's last blocks are born with the next reading. That counts for it,
/// unless another span has begun by then.
TimeRange birthsOf(const Run& run, const Spans& spans, const Event& span) {
    if (span.bytes || run.info.interval <= Time::zero())
        return span.when;
    const Time reading = (span.when.to / run.info.interval + 1) * run.info.interval;
    const auto next =
        std::ranges::lower_bound(spans, span.when.to, {}, [](const Event* each) { return each->when.from; });
    const bool isFollowed = next != spans.end() && *next != &span && (*next)->when.from < reading;
    return {span.when.from, isFollowed ? span.when.to : reading};
}

std::optional<Bytes> riseIn(const Series& series, TimeRange when) {
    const Extremes seen = series.extremes(when);
    const auto before = series.valueAt(std::max(when.from, series.start()));
    return seen.known() && before ? std::optional(std::max<Bytes>(0, seen.highest - *before)) : std::nullopt;
}

/// Cuts the mappings among them down to what the process's pages rose by meanwhile, beyond the other blocks.
void cutToTouched(std::vector<Survivors::Entry>& kept, const std::set<StackId>& mappings, Bytes pagesGained) {
    for (const Survivors::Entry& entry : kept)
        pagesGained -= mappings.contains(entry.stack) ? 0 : entry.amount.bytes;
    for (Survivors::Entry& entry : kept)
        if (mappings.contains(entry.stack))
            pagesGained -= entry.amount.bytes = std::clamp<Bytes>(pagesGained, 0, entry.amount.bytes);
}

/// Calls `take` with each span of a process and what it kept. Spans of one name that overlap count a block once.
template <typename Take>
void forEachKept(const Run& run, const Lanes& lanes, const StackSource& stacks, ProcessId process, const Spans& spans,
                 Take take) {
    if (!stacks.answer || !knowsBirths(run, process))
        return;
    const Survivors survivors(stacks, process, laterFor(run, lanes, process, spans));
    const std::set<StackId> mappings = mappingStacksOf(run);
    std::unordered_map<std::string_view, Time> countedUntil;
    for (const Event* span : spans) {
        const TimeRange births = birthsOf(run, spans, *span);
        Time& until = countedUntil[span->text];
        const std::span born = survivors.bornIn({std::max(until, births.from), births.to});
        std::vector kept(born.begin(), born.end());
        const Series& rss = run.seriesOf(Metric::Rss, process);
        cutToTouched(kept, mappings,
                     rss.valueAt(std::min(rss.end(), births.to + run.info.interval)).value_or(0) -
                         rss.valueAt(births.from).value_or(0));
        take(*span, kept);
        until = std::max(until, births.to);
    }
}

std::optional<Bytes> peakWithin(const Run& run, const Spans& spans, const Event& span) {
    const auto riseOf = [&](Metric metric, TimeRange when) { return riseIn(run.seriesOf(metric, span.process), when); };
    if (!knowsBirths(run, span.process))
        return riseOf(Metric::Rss, birthsOf(run, spans, span));
    const Bytes inHeap = span.bytes.value_or(riseOf(Metric::Heap, birthsOf(run, spans, span)).value_or(0));
    // A mapping counts as far as it was touched.
    return std::max(inHeap, std::min(inHeap + riseOf(Metric::Mapped, span.when).value_or(0),
                                     riseOf(Metric::Rss, span.when).value_or(0)));
}

std::string heaviestLine(OwnCode& code, const std::map<StackId, Bytes>& sizes, Bytes all) {
    std::map<std::string, Bytes> lines;
    for (const auto& [stack, bytes] : sizes)
        lines[code.labelOf(code.lineOf(stack))] += bytes;
    const auto heaviest = std::ranges::max_element(lines, {}, [](const auto& line) { return line.second; });
    return heaviest != lines.end() && 2 * heaviest->second > all ? printable(heaviest->first) : "";
}

} // namespace

bool SpanFigures::keptMuch() const {
    return kept >= std::max(kMuchKept, 2 * error);
}

std::vector<SpanFigures> spansOf(const Run& run, const Lanes& lanes, const StackSource& stacks) {
    struct Sum {
        SpanFigures figures;
        std::optional<Amount> kept;
        std::map<StackId, Bytes> byStack;
        std::map<Time, Bytes> byEnd;
    };
    std::map<std::string, Sum> sums;
    for (const auto& [process, spans] : spansByProcess(run)) {
        for (const Event* span : spans) {
            SpanFigures& figures = sums[span->text].figures;
            if (figures.count++ == 0)
                figures = {.name = span->text, .count = 1, .process = process, .when = span->when};
            figures.when = {std::min(figures.when.from, span->when.from), std::max(figures.when.to, span->when.to)};
            figures.peak = std::max(figures.peak, peakWithin(run, spans, *span));
        }
        forEachKept(run, lanes, stacks, process, spans, [&](const Event& span, std::span<const Survivors::Entry> kept) {
            Sum& sum = sums[span.text];
            sum.kept = sum.kept.value_or(Amount{});
            for (const Survivors::Entry& entry : kept) {
                *sum.kept += entry.amount;
                sum.byStack[entry.stack] += entry.amount.bytes;
                sum.byEnd[span.when.to] += entry.amount.bytes;
            }
        });
    }
    const auto table = sums.empty() ? nullptr : stacks.tableOf(run);
    std::optional<OwnCode> code;
    if (table)
        code.emplace(*table, run.ownCode());
    std::vector<SpanFigures> result;
    for (auto& [name, sum] : sums) {
        SpanFigures& figures = result.emplace_back(std::move(sum.figures));
        if (!sum.kept)
            continue;
        figures.kept = sum.kept->bytes;
        figures.error = errorOf(*sum.kept, run.info.stackInterval.value_or(0));
        if (!figures.keptMuch() || !code)
            continue;
        figures.line = heaviestLine(*code, sum.byStack, sum.kept->bytes);
        figures.keptSoFar.append({figures.when.from, 0});
        for (Bytes soFar = 0; const auto& [time, bytes] : sum.byEnd)
            figures.keptSoFar.append({time, soFar += bytes});
        figures.keptSoFar.holdUntil(run.info.duration);
    }
    std::ranges::stable_sort(result, std::greater(), [](const SpanFigures& each) {
        return std::pair(each.keptMuch() ? each.kept : std::nullopt, each.peak);
    });
    return result;
}

std::map<StackId, Bytes> stacksKeptBy(const Run& run, const Lanes& lanes, const StackSource& stacks,
                                      const std::string& name) {
    std::map<StackId, Bytes> sizes;
    for (const auto& [process, spans] : spansByProcess(run)) {
        if (std::ranges::count(spans, name, &Event::text) == 0)
            continue;
        forEachKept(run, lanes, stacks, process, spans, [&](const Event& span, std::span<const Survivors::Entry> kept) {
            for (const Survivors::Entry& entry : span.text == name ? kept : kept.first(0))
                sizes[entry.stack] += entry.amount.bytes;
        });
    }
    return sizes;
}

std::vector<Group> groupsOfSpans(std::span<const SpanFigures> spans) {
    std::vector<Group> groups;
    for (const SpanFigures& span : spans)
        if (span.keptMuch())
            groups.push_back({span.name, span.keptSoFar});
    return groups;
}

std::optional<Bytes> keptByAll(std::span<const SpanFigures> spans) {
    std::optional<Bytes> all;
    for (const SpanFigures& span : spans)
        all = span.kept ? all.value_or(0) + *span.kept : all;
    return all;
}

} // namespace tidemark
