#include "model/analysis/holders/touched_mappings.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/holders/sites.h"
#include "model/analysis/roles/headline.h"
#include "model/core/kinds.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// Headers, rounding and freed blocks make a heap's pages exceed it by up to this share of the most that it has held.
constexpr double kSlackOfAHeap = 0.15;
/// The arenas are not read again at once unless the memory has moved by nearly this share.
constexpr double kErrorOfArenas = 0.03;

/// None of an excess that `doubt` could explain, and all of twice as much.
double beyondDoubt(double excess, double doubt) {
    return std::min(excess, 2 * (excess - doubt));
}

/// The pages that malloc keeps its blocks in, whether those are live or freed.
Series arenasOf(const Run& run) {
    return totalOf(run, Dimension::Mapping, kind::kHeapMapping);
}

struct MappedTotals {
    explicit MappedTotals(const Run& run)
        : heap(totalOf(run, Metric::Heap)), mapped(totalOf(run, Metric::Mapped)),
          anonymous(totalOf(run, run.has(Metric::Anonymous) ? Metric::Anonymous : Metric::Rss)), arenas(arenasOf(run)),
          step(run.info.interval) {}

    /// They are read seldom and may have been trimmed since, so this is the lower of the readings on either side.
    Bytes leastInArenasAt(Time time) const {
        const Bytes before = arenas.valueAt(time).value_or(0);
        const auto later = arenas.points().subspan(arenas.countUntil(time));
        return later.empty() || !later.front().known() ? before : std::min(before, later.front().value);
    }

    /// A block is allocated a moment before its pages are touched, so this goes by the readings around `time`.
    double touchedShareAt(Time time) const {
        std::vector<double> excesses;
        std::vector<double> outsideArenas;
        for (int readings = -2; readings <= 2; ++readings) {
            const Time reading = time + readings * step;
            if (const auto resident = anonymous.valueAt(reading)) {
                excesses.push_back(double(*resident - heap.valueAt(reading).value_or(0)));
                outsideArenas.push_back(
                    beyondDoubt(double(*resident - leastInArenasAt(reading)), kErrorOfArenas* double(*resident)));
            }
        }
        if (excesses.empty())
            return 1;
        const double slack = kSlackOfAHeap * double(std::max<Bytes>(0, heap.extremes(TimeRange{{}, time}).highest));
        const double touched = std::min(beyondDoubt(median(excesses), slack), median(outsideArenas));
        return std::clamp(touched / std::max(1.0, double(mapped.valueAt(time).value_or(0))), 0.0, 1.0);
    }

    Series heap;
    Series mapped;
    Series anonymous;
    Series arenas;
    Time step;
};

} // namespace

std::set<StackId> mappingStacksOf(const Run& run) {
    std::set<StackId> stacks;
    for (const Event& each : run.events)
        if (each.kind == event::kMapped)
            stacks.insert(each.stack);
    return stacks;
}

std::set<std::string> mappingSitesOf(const Run& run, const StackSource& stacks) {
    const std::set<StackId> mappings = mappingStacksOf(run);
    const auto table = mappings.empty() ? nullptr : stacks.tableOf(run);
    if (!table)
        return {};
    SiteFinder sites(*table);
    std::set<std::string> names;
    for (const StackId stack : mappings)
        if (table->contains(stack))
            names.insert(printable(sites.siteName(stack)));
    return names;
}

Series touchedOf(const Run& run) {
    Series tracked = trackedOf(run, ProcessId::Tree);
    if (mappingStacksOf(run).empty())
        return tracked;
    const MappedTotals totals(run);
    Series touched;
    for (const Point& point : tracked.points()) {
        const double untouched =
            double(totals.mapped.valueAt(point.time).value_or(0)) * (1 - totals.touchedShareAt(point.time));
        touched.append({point.time, point.known() ? point.value - Bytes(untouched) : kUnknown});
    }
    touched.holdUntil(tracked.end());
    return touched;
}

StackSource touchedOnly(const Run& run, const StackSource& stacks) {
    std::set<StackId> mappings = mappingStacksOf(run);
    if (!stacks.answer || mappings.empty())
        return stacks;
    return {[stacks, mappings = std::move(mappings), totals = MappedTotals(run)](const HeapQuestion& question) {
        HeapProfile profile = stacks.answer(question);
        const double share = question.kind == HeapQuestion::Kind::Live ? totals.touchedShareAt(question.range.to) : 1;
        for (HeapProfile::Entry& entry : profile.entries)
            if (mappings.contains(entry.stack))
                entry.amount.bytes = Bytes(double(entry.amount.bytes) * share);
        return profile;
    }};
}

} // namespace tidemark
