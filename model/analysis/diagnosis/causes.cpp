#include "model/analysis/diagnosis/causes.h"

#include "model/analysis/diagnosis/places.h"
#include "model/analysis/holders/exact_owners.h"
#include "model/core/activity.h"
#include "model/core/block_names.h"
#include "model/core/kinds.h"
#include "model/core/objects.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <cmath>

namespace tidemark {
namespace {

/// A dimension explains growth if its groups of at least the first share come to the second together.
constexpr double kLeastCause = 0.05;
constexpr double kLeastExplained = 0.2;
constexpr double kWellExplained = 0.65;
constexpr std::size_t kMostCauses = 6;
constexpr std::size_t kMostSites = 3;
/// An owner and a site are measured apart. They are taken for the same bytes if their rates are within this factor,
/// or within twice that if each has most of the growth.
constexpr double kSameBytes = 1.5;
/// Objects can pin memory only if they keep coming, and make up this share of all that the census gains.
constexpr double kPinningShare = 0.3;
constexpr double kMostOfItsOwner = 0.7;

/// The groups that are worth naming, or none if together they explain too little.
Rates telling(Rates shares) {
    std::erase_if(shares, [](const auto& group) { return group.first < kLeastCause; });
    std::ranges::stable_partition(shares, [](const auto& group) { return !exceedsChange(group.first); });
    shares.resize(std::min(shares.size(), kMostCauses));
    double sum = 0;
    for (const auto& [share, name] : shares)
        sum += share;
    return sum >= kLeastExplained ? shares : Rates();
}

std::vector<std::string> typesUnder(const std::string& owner, double share, const Rates& holdings) {
    constexpr std::size_t kMostTypes = 3;
    const std::string ending = std::string(objects::kHeldBy) + owner;
    std::vector<std::string> types;
    for (const auto& [part, name] : holdings) {
        if (!name.ends_with(ending))
            continue;
        std::string type = name.substr(0, name.size() - ending.size());
        // However small its objects are, a class says more than the buffers that they hold.
        if (!isClassless(type) && part > 0 && !types.empty() && std::ranges::all_of(types, isClassless))
            types.insert(types.begin(), std::move(type));
        else if (types.size() < kMostTypes && (types.empty() || part > share / 25))
            types.push_back(std::move(type));
    }
    types.resize(std::min(types.size(), kMostTypes));
    return types;
}

/// Among many small ones, rank says nothing about which owner belongs to which site.
bool areSameBytes(double owner, double site) {
    if (owner >= kLeastExplained && site > 1 - owner / 2 && !exceedsChange(site))
        return true; // What other sites gained would not make up half of the owner.
    const auto [smaller, larger] = std::minmax(owner, site);
    return smaller >= kLeastExplained && larger < kSameBytes * smaller * (smaller > 0.5 ? 2 : 1);
}

/// Whether "parse shop/dates.py:9" is in the module that has the owner "shop.dates.CACHE".
bool isInModuleOf(const std::string& owner, std::string_view line) {
    std::string module(line.substr(line.rfind(' ') + 1));
    module.resize(module.rfind('.') + 1);
    std::ranges::replace(module, '/', '.');
    return !module.empty() && owner.starts_with(module);
}

/// Sampling cannot rank sites that gain about as much as the first, so one beside the owner goes before it.
std::string siteOfOwner(const std::string& owner, const Rates& sites) {
    const auto beside = std::ranges::find_if(sites, [&](const auto& site) {
        return kSameBytes * site.first > sites.front().first && isInModuleOf(owner, site.second);
    });
    return (beside == sites.end() ? sites.begin() : beside)->second;
}

/// Those within an owner that have most of its share of the growth.
Rates containersBehind(const Shares& shares, const std::string& owner, double share) {
    Rates inside = shares.of(objects::kContainers);
    std::erase_if(inside, [&](const auto& container) {
        const std::string& name = container.second;
        return (name != owner && !liesWithin(name, owner)) || container.first < kMostOfItsOwner * share;
    });
    return inside;
}

/// Takes the sites that it has paired with an owner out of `sites`. With `unexplained`, small objects are suspected
/// even though no site grows.
std::vector<Cause> ownerCauses(const Run& run, const Shares& shares, Rates gained, Rates& sites, bool unexplained) {
    Rates all = shares.of(objects::kOwners);
    Rates owners = telling(all);
    // Objects whose owner is not known are better named by their site.
    const auto nameless = [](const auto& owner) {
        return owner.second == objects::owner::kUnowned || owner.second == objects::owner::kShared ||
               owner.second == objects::owner::kNotTraced || owner.second == objects::owner::kOtherMemory;
    };
    // A bare module has what its globals leave, which is nobody's choice to keep.
    std::erase_if(all,
                  [&](const auto& owner) { return nameless(owner) || owner.second.find('.') == std::string::npos; });
    // That C code holds them, or nothing at all, is worth knowing.
    const auto toldApart = [&](const auto& owner) {
        return owner.second == objects::owner::kUnowned && !containersBehind(shares, owner.second, owner.first).empty();
    };
    std::erase_if(owners, [&](const auto& owner) {
        return owner.second == objects::owner::kNotTraced ||
               (!sites.empty() && ((nameless(owner) && !toldApart(owner)) || exceedsChange(owner.first / 2)));
    });
    double counted = 0;
    for (const auto& [share, name] : all)
        counted += share;
    const bool pins = owners.empty() && (!sites.empty() || unexplained) && !all.empty() &&
                      all.front().first > kPinningShare * counted && all.front().first > kLeastCause / 100 &&
                      !shares.staleCensus();
    if (pins)
        owners = {all.front()};

    const Rates holdings = owners.empty() ? Rates() : shares.of(objects::kHoldings);
    std::vector<Cause> causes;
    for (const auto& [share, name] : owners) {
        Cause cause{name == objects::owner::kUnowned ? name : exactName(run, name),
                    "owner",
                    0,
                    share,
                    {},
                    typesUnder(name, share, holdings),
                    pins,
                    shares.staleCensus(),
                    {},
                    name};
        for (const Rates* lines : {&sites, &gained})
            if (!pins && cause.place.line.empty() && !lines->empty() && areSameBytes(share, lines->front().first))
                cause.place.line = siteOfOwner(name, *lines);
        for (Rates* lines : {&sites, &gained})
            std::erase_if(*lines, [&](const auto& line) { return line.second == cause.place.line; });
        causes.push_back(std::move(cause));
    }
    return causes;
}

/// Names an owner by the deepest container in it that explains its growth.
void findContainer(const Run& run, const Shares& shares, double rate, Cause& cause) {
    const Rates inside = containersBehind(shares, cause.group, cause.share);
    if (inside.empty())
        return;
    const std::string path =
        std::ranges::max(inside, {}, [](const auto& container) { return container.second.size(); }).second;
    cause.name = exactName(run, path);
    const Rates lengths = shares.of(objects::kContainerLengths);
    const auto length = std::ranges::find(lengths, path, &Rates::value_type::second);
    if (length == lengths.end())
        return;
    const std::int64_t capacity = shares.finalSize(objects::kCapacities, path);
    cause.container = {shares.finalSize(objects::kContainerLengths, path), length->first * rate,
                       capacity > 0 ? std::optional(capacity) : std::nullopt,
                       shares.finalSize(objects::kContainers, path), shares.censusAge()};
}

void findOpenCalls(const Shares& shares, double rate, Cause& cause) {
    const std::string function = objects::functionOfLocal(cause.group);
    const Rates lengths = function.empty() ? Rates() : shares.of(objects::kContainerLengths);
    if (const auto calls = std::ranges::find(lengths, function, &Rates::value_type::second); calls != lengths.end())
        cause.calls = {shares.finalSize(objects::kContainerLengths, function), calls->first * rate};
}

/// For a runtime that knows no owners. A type that is named after a line takes that line out of `sites`.
std::vector<Cause> typeCauses(const Shares& shares, Rates& sites) {
    std::vector<Cause> causes;
    const bool alone = sites.empty();
    for (const auto& [share, name] : telling(shares.of(objects::kTypes))) {
        const auto site =
            std::ranges::find_if(sites, [&, &type = name](const auto& each) { return type.ends_with(each.second); });
        if (alone || site != sites.end())
            causes.push_back({name, "type", 0, share, {alone ? "" : site->second}});
        if (site != sites.end())
            sites.erase(site);
    }
    return causes;
}

/// The parts of a runtime's memory, for growth that nothing more exact explains.
std::vector<Cause> runtimeCauses(const Run& run, const Shares& shares) {
    const std::map<std::string, std::string> names{{runtime_heap::kBuffers, "buffers outside the heap"},
                                                   {runtime_heap::kMetaspace, "metaspace, where classes are loaded"},
                                                   {runtime_heap::kResident, run.runtimeOf(ProcessId::Tree) + " heap"}};
    std::vector<Cause> causes;
    for (const auto& [share, name] : shares.of(runtime_heap::kDimension))
        if (share >= kLeastExplained && names.contains(name) &&
            (name != runtime_heap::kResident || !run.has(runtime_heap::kDimension, runtime_heap::kUsed)))
            causes.push_back({names.at(name), "kind", 0, share});
    return causes;
}

/// Memory that no heap accounts for.
std::vector<Cause> kindCauses(const Run& run, const Shares& shares, std::span<const TrendLine> lines) {
    std::vector<Cause> causes;
    for (const auto& [share, name] : shares.of(kind::kDimension))
        if (share >= kLeastExplained &&
            (name == kind::kStacks || name == kind::kSharedMemory || name == kind::kHugePages))
            causes.push_back({name, "kind", 0, share});
    for (Cause& cause : causes) {
        for (const TrendLine& line : cause.name == kind::kStacks ? lines : lines.first(0)) {
            const Series& threads = run.seriesOf(activity::kDimension, activity::kThreads, line.process);
            if (const auto after = threads.valueAt(line.to.time))
                cause.threads = cause.threads.value_or(0) + *after -
                                threads.valueAt(std::max(line.from.time, threads.start())).value_or(0);
        }
    }
    return causes;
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

Attribution attribute(const Run& run, std::span<const TrendLine> lines, double rate, const StackSource& stacks) {
    const Shares shares(run, lines);
    Attribution result;
    Rates sites = shares.of("site");
    double whole = 0;
    for (const TrendLine& line : lines)
        whole += double(line.to.value - line.from.value);
    if (run.has("site"))
        result.sites = sitesFrom(sites, whole);
    const Places places = placesOf(run, sites, lines, stacks);
    sites = telling(places.shares);

    std::vector<Cause>& causes = result.causes;
    // A tree's total also grows by copy-on-write, which no object keeps alive.
    const bool ofProcesses = std::ranges::count(lines, ProcessId::Tree, &TrendLine::process) == 0;
    causes = ownerCauses(run, shares, places.gained, sites, run.has("site") && ofProcesses);
    if (causes.empty())
        causes = typeCauses(shares, sites);
    double explained = 0;
    for (const Cause& cause : causes)
        explained += cause.share;
    for (Cause& cause : kindCauses(run, shares, lines)) {
        if (cause.name == kind::kStacks && !sites.empty() && !run.runtimeOf(ProcessId::Tree).empty() &&
            areSameBytes(cause.share, sites.front().first)) {
            cause.place.line = sites.front().second;
            sites.erase(sites.begin());
        }
        explained += cause.share;
        causes.push_back(cause);
    }
    // The other dimensions count the same bytes again, so they fill only what is left.
    for (const auto& [dimension, groups] :
         {std::pair(stacks.answer ? "line" : "site", sites), {"reported", telling(shares.of("reported"))}}) {
        const bool alone = explained < kLeastExplained;
        for (const auto& [share, name] : groups) {
            if (alone || (share >= kLeastExplained && explained < kWellExplained && explained + share / 2 < 1)) {
                explained += share;
                causes.push_back({name, dimension, 0, share, {dimension == std::string_view("reported") ? "" : name}});
            }
        }
    }
    if (explained < kLeastExplained)
        std::ranges::move(runtimeCauses(run, shares), std::back_inserter(causes));
    std::ranges::stable_sort(causes, std::greater(),
                             [](const Cause& cause) { return exceedsChange(cause.share) ? 0 : cause.share; });
    for (Cause& cause : causes) {
        if (!cause.place.line.empty())
            cause.place = places.byLine.at(cause.place.line);
        if (!cause.group.empty()) {
            findContainer(run, shares, rate, cause);
            findOpenCalls(shares, rate, cause);
            cause.oneObject = shares.finalSize(objects::kOwnerCounts, cause.group) == 1;
        }
        cause.rate = cause.share * rate;
    }
    return result;
}

Sites sitesBehind(const Run& run, const Finding& jump) {
    Rates shares;
    for (const auto& [key, series] : run.seriesIn("site"))
        if (const Bytes change = key.process == jump.process && !series.empty() ? changeIn(run, series, jump) : 0;
            change > 0)
            shares.emplace_back(double(change) / double(*jump.bytes), printable(key.group));
    std::ranges::sort(shares, std::greater());
    return sitesFrom(std::move(shares), double(*jump.bytes));
}

} // namespace tidemark
