#include "model/analysis/diagnosis/causes.h"

#include "model/analysis/diagnosis/places.h"
#include "model/core/activity.h"
#include "model/core/kinds.h"
#include "model/core/machine.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// A dimension explains growth if its groups of at least the first share come to the second together.
constexpr double kLeastCause = 0.05;
constexpr double kLeastExplained = 0.2;
constexpr std::size_t kMostCauses = 6;
constexpr std::size_t kMostSites = 3;
/// An owner is named beside growth that no census sees if it has this share of all that named owners gain.
constexpr double kMostOfTheObjects = 0.5;

double sumOfShares(std::span<const Cause> causes) {
    double sum = 0;
    for (const Cause& cause : causes)
        sum += cause.share;
    return sum;
}

/// The groups that are worth naming, or none if together they explain too little.
std::vector<Cause> telling(std::vector<Cause> causes) {
    std::erase_if(causes, [](const Cause& cause) { return cause.share < kLeastCause; });
    std::ranges::stable_sort(causes, std::greater(),
                             [](const Cause& cause) { return exceedsChange(cause.share) ? 0 : cause.share; });
    causes.resize(std::min(causes.size(), kMostCauses));
    return sumOfShares(causes) >= kLeastExplained ? causes : std::vector<Cause>();
}

/// A growth, and all that is known of the run.
struct CauseSearch {
    const Run& run;
    const ObjectCauses& objects;
    std::span<const TrendLine> lines;
    double rate = 0;

    std::vector<Cause> objectCauses(Dimension what, double least = kLeastCause) const {
        return objects.of(what, lines, rate, least);
    }
    Rates sharesIn(Dimension dimension) const { return sharesOf(run, lines, dimension); }
};

/// Types speak where no owner does. Where there are stacks, a type must say more than they do.
std::vector<Cause> typeCauses(const CauseSearch& inquiry, bool hasLines) {
    std::vector<Cause> causes = inquiry.objectCauses(Dimension::Type);
    std::erase_if(causes, [&](const Cause& cause) {
        const bool saysMore =
            isClass(*cause.typeKind) &&
            (cause.typeKind == TypeKind::TaskStack || cause.typeKind == TypeKind::ThreadStack || !cause.lines.empty());
        return hasLines && !saysMore;
    });
    return telling(std::move(causes));
}

/// What the lines have gained beyond the objects of `causes` that were made there.
std::vector<Cause> lineCauses(std::vector<Place> places, std::span<const Cause> causes, Dimension dimension) {
    std::vector<Cause> lines;
    for (Place& place : places) {
        const double whole = std::exchange(place.share, 1);
        double share = whole;
        for (const Cause& cause : causes)
            if (const auto same = std::ranges::find(cause.lines, place.name, &Place::name); same != cause.lines.end())
                share -= cause.share * same->share;
        lines.push_back({.name = place.name,
                         .dimension = dimension,
                         .share = share,
                         .lines = {place},
                         .isRest = whole - share >= kLeastCause});
    }
    return telling(std::move(lines));
}

/// The one owner whose objects keep coming, if there is one. It is an observation, not an explanation.
std::optional<Cause> ownerMeanwhile(const CauseSearch& inquiry) {
    std::vector<Cause> owners = inquiry.objectCauses(Dimension::Owner, kLeastCause / 100);
    std::erase_if(owners, [](const Cause& cause) {
        return cause.ownerKind == OwnerKind::Module || isUnreached(*cause.ownerKind);
    });
    if (owners.empty() || owners.front().share < kMostOfTheObjects * sumOfShares(owners) || owners.front().lastMeasured)
        return {};
    owners.front().onlyMeanwhile = true;
    return owners.front();
}

/// The parts of a runtime's memory, or else its kind of pages, for growth that nothing more exact explains.
std::vector<Cause> runtimeCauses(const CauseSearch& inquiry, Witness witness) {
    const Run& run = inquiry.run;
    const std::map<std::string, std::string> names{{runtime_heap::kBuffers, "buffers outside the heap"},
                                                   {runtime_heap::kMetaspace, "metaspace, where classes are loaded"},
                                                   {runtime_heap::kResident, run.runtimeOf(ProcessId::Tree) + " heap"}};
    const bool mayBeHeapPages = witness != Witness::OutsideHeap && !run.has(Dimension::Runtime, runtime_heap::kUsed);
    std::vector<Cause> causes;
    for (const auto& [share, name] : inquiry.sharesIn(Dimension::Runtime))
        if (share >= kLeastExplained && names.contains(name) && (name != runtime_heap::kResident || mayBeHeapPages))
            causes.push_back({.name = names.at(name),
                              .dimension = Dimension::Kind,
                              .share = share,
                              .isRuntimeHeap = name == runtime_heap::kResident});
    for (const auto& [share, name] : inquiry.sharesIn(Dimension::Machine))
        if (causes.empty() && share >= kLeastExplained && name == machine::kTransparentHugePages)
            causes.push_back({.name = kTransparentHugePagesCause, .dimension = Dimension::Kind, .share = share});
    return causes;
}

std::optional<std::int64_t> threadsGained(const CauseSearch& inquiry) {
    std::optional<std::int64_t> gained;
    for (const TrendLine& line : inquiry.lines) {
        const Series& threads = inquiry.run.seriesOf(Dimension::Activity, activity::kThreads, line.process);
        if (const auto after = threads.valueAt(line.to.time))
            gained =
                gained.value_or(0) + *after - threads.valueAt(std::max(line.from.time, threads.start())).value_or(0);
    }
    return gained;
}

/// Memory that no heap accounts for. Where a runtime has counted the threads' stacks as objects, their lines move here
/// from `counted`.
std::vector<Cause> kindCauses(const CauseSearch& inquiry, std::vector<Cause>& counted) {
    std::vector<Cause> causes;
    for (const auto& [share, name] : inquiry.sharesIn(Dimension::Kind)) {
        if (share < kLeastExplained ||
            (name != kind::kStacks && name != kind::kSharedMemory && name != kind::kHugePages))
            continue;
        Cause& cause = causes.emplace_back(Cause{.name = name, .dimension = Dimension::Kind, .share = share});
        if (name != kind::kStacks)
            continue;
        cause.threads = threadsGained(inquiry);
        cause.whoseStacks = inquiry.objects.whoseStacks(inquiry.lines);
        if (const auto stacks = std::ranges::find(counted, TypeKind::ThreadStack, &Cause::typeKind);
            stacks != counted.end()) {
            cause.lines = stacks->lines;
            counted.erase(stacks);
        }
    }
    return causes;
}

/// These may be the same bytes again, so they fill only what is left.
void fillUp(std::vector<Cause>& causes, const std::vector<Cause>& more) {
    const bool alone = sumOfShares(causes) < kLeastExplained;
    for (const Cause& cause : more)
        if (const double explained = sumOfShares(causes);
            alone || (cause.share >= kLeastExplained && explained + std::max(kLeastExplained, cause.share / 2) < 1))
            causes.push_back(cause);
}

Sites sitesFrom(Rates shares, double whole) {
    std::erase_if(shares, [](const auto& site) { return site.first < kLeastExplained; });
    std::ranges::stable_partition(shares, [](const auto& site) { return !exceedsChange(site.first); });
    Sites sites;
    for (const auto& [share, name] : std::span(shares).first(std::min(shares.size(), kMostSites)))
        sites.names.push_back(name);
    sites.share = shares.empty() ? 0 : shares.front().first;
    sites.bytes = boundedBytes(sites.share * whole);
    return sites;
}

Bytes changeIn(const Run& run, const Series& series, const Finding& jump) {
    // The allocator gives pages back, and the program touches them, a moment apart from the call itself.
    const Time slack = jump.kind() == FindingKind::Spike ? Time{} : run.info.interval;
    const Time from = std::max(jump.when.from - slack, series.start());
    const Time to = std::min(jump.when.to + slack, series.end());
    if (to < from)
        return 0;
    const Bytes before = series.valueAt(from).value_or(0);
    if (jump.kind() == FindingKind::Spike)
        return series.extremes(TimeRange{from, to}).highest - before;
    if (jump.kind() == FindingKind::Notch)
        return series.extremes(TimeRange{from, jump.when.from}).highest -
               series.extremes(TimeRange{std::min(to, jump.when.to), to}).lowest;
    return series.valueAt(to).value_or(before) - before;
}

} // namespace

Attribution attribute(const Run& run, const ObjectCauses& objects, Witness witness, std::span<const TrendLine> lines,
                      double rate, const StackSource& stacks) {
    const CauseSearch inquiry{run, objects, lines, rate};
    Attribution result;
    const Rates sites = inquiry.sharesIn(Dimension::Site);
    double whole = 0;
    for (const TrendLine& line : lines)
        whole += double(line.to.value - line.from.value);
    if (run.has(Dimension::Site))
        result.sites = sitesFrom(sites, whole);
    const std::vector<Place> places = placesOf(run, sites, lines, stacks);
    const Dimension lineDimension = stacks.answer ? Dimension::Line : Dimension::Site;
    const bool hasLines = !lineCauses(places, {}, lineDimension).empty();

    std::vector<Cause>& causes = result.causes;
    causes = inquiry.objectCauses(Dimension::Owner);
    std::erase_if(
        causes, [&](const Cause& cause) { return hasLines && exceedsChange(cause.share / 2) && cause.lines.empty(); });
    causes = telling(std::move(causes));
    if (causes.empty())
        causes = typeCauses(inquiry, hasLines);
    const bool seenByACensus = !causes.empty();
    // Stacks and shared memory may rise meanwhile, but they are no part of what objects have gained.
    if (witness == Witness::LiveHeap || witness == Witness::Owner)
        std::erase_if(causes, [](const Cause& cause) { return cause.typeKind == TypeKind::ThreadStack; });
    else
        std::ranges::move(kindCauses(inquiry, causes), std::back_inserter(causes));

    const std::vector<Cause> otherLines = lineCauses(places, causes, lineDimension);
    const auto unjoined = [](const Cause& cause) {
        return cause.lines.empty() && cause.share >= kLeastExplained &&
               (cause.ownerKind || cause.typeKind || cause.threads);
    };
    if (std::ranges::any_of(causes, unjoined)) {
        for (const Cause& line : otherLines)
            if (line.share >= kLeastExplained || result.linesApart.empty())
                result.linesApart.emplace_back(line.lines.front()).share = line.share;
    } else {
        fillUp(causes, otherLines);
    }
    std::vector<Cause> reported;
    for (const auto& [share, name] : inquiry.sharesIn(Dimension::Reported))
        reported.push_back({.name = name, .dimension = Dimension::Reported, .share = share});
    fillUp(causes, telling(reported));
    if (sumOfShares(causes) < kLeastExplained)
        std::ranges::move(runtimeCauses(inquiry, witness), std::back_inserter(causes));
    // A tree's total also grows by copy-on-write, which no object keeps alive.
    const bool ofProcesses = std::ranges::count(lines, ProcessId::Tree, &TrendLine::process) == 0;
    // Objects of a collected heap may keep far more outside it, as a compressor does its window.
    if (!seenByACensus && (hasLines || (run.has(Dimension::Site) && ofProcesses) || witness == Witness::OutsideHeap))
        if (const auto meanwhile = ownerMeanwhile(inquiry))
            causes.push_back(*meanwhile);

    std::ranges::stable_sort(causes, std::greater(),
                             [](const Cause& cause) { return exceedsChange(cause.share) ? 0 : cause.share; });
    std::ranges::stable_partition(causes, [](const Cause& cause) { return !cause.isRest; });
    for (Cause& cause : causes)
        cause.rate = cause.share * rate;
    fitIntoWhole(causes);
    return result;
}

Sites sitesBehind(const Run& run, const Finding& jump, const std::set<std::string>& ofMappings) {
    Rates shares;
    for (const auto& [key, series] : run.seriesIn(Dimension::Site))
        if (const Bytes change = key.process == jump.process && !series.empty() ? changeIn(run, series, jump) : 0;
            change > 0)
            shares.emplace_back(double(change) / double(*jump.bytes), printable(key.group));
    // A mapping that was made at that moment may never have been touched.
    if (const Series& heap = run.seriesOf(Metric::Heap, jump.process);
        !heap.empty() && 2 * changeIn(run, heap, jump) > *jump.bytes)
        std::erase_if(shares, [&](const auto& site) { return ofMappings.contains(site.second); });
    std::ranges::sort(shares, std::greater());
    return sitesFrom(std::move(shares), double(*jump.bytes));
}

} // namespace tidemark
