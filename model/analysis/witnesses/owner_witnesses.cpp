#include "model/analysis/witnesses/owner_witnesses.h"

#include "model/analysis/curve/floor.h"
#include "model/analysis/witnesses/collected_heap.h"

#include <algorithm>

namespace tidemark {
namespace {

/// Any program's objects come to a little more as it goes. A container that gains entries is a surer sign.
constexpr double kSmallestOwnerRise = 256 * kKiB;
constexpr double kSmallestContainerRise = 64 * kKiB;
constexpr std::size_t kMostOwnersFitted = 6;
/// A service's small caches and tables fill for minutes, and look like leaks until then.
constexpr Bytes kLargerThanASmallCache = kMiB;
constexpr Time kTimeForSmallCaches = 5min;

const ProcessCounts* countsOf(const CensusTable& table, ProcessId process) {
    const auto found = std::ranges::find(table, process, &ProcessCounts::process);
    return found == table.end() ? nullptr : &*found;
}

/// The censuses of a part of one life. Estimates are no witness.
class Counted {
public:
    /// Only the whole of the work tells how high and how long a rise was that has been given back.
    Counted(const CensusTable& sizes, const CensusTable& lengths, const Generation& life, TimeRange range, bool isWhole)
        : m_life(life), m_range(range), m_isWhole(isWhole), m_sizes(countsOf(sizes, life.process)),
          m_lengths(countsOf(lengths, life.process)) {
        if (m_sizes && m_sizes->measured)
            std::ranges::copy_if(m_sizes->times, std::back_inserter(m_times),
                                 [&](Time time) { return m_sizes->measured->contains(time) && range.contains(time); });
    }

    /// Those that have gained bytes in all, and bytes or entries in the later half of the censuses. The most in that
    /// half comes first.
    std::vector<int> gainers() const {
        std::vector<std::pair<Bytes, int>> ranked;
        if (m_times.size() < kFewestPoints || hasFallenSilent(seriesOf([](Time) { return 0; }), m_range))
            return {};
        for (const auto& [owner, counts] : m_sizes->groups) {
            const Bytes last = counts.at(m_times.back()).bytes;
            const Bytes inAll = gainOf(owner);
            const Bytes lately =
                std::max(last - counts.at(m_times[m_times.size() / 2]).bytes, lengthensLately(owner) ? inAll / 2 : 0);
            if (double(inAll) > smallestRiseOf(owner) && lately > 0)
                ranked.emplace_back(lately, owner);
        }
        std::ranges::sort(ranked, std::greater());
        std::vector<int> owners;
        owners.reserve(ranked.size());
        for (const auto& [gain, owner] : ranked)
            owners.push_back(owner);
        return owners;
    }

    Bytes gainOf(int owner) const {
        return sizeIn(m_sizes, owner, m_times.back()) - sizeIn(m_sizes, owner, m_times.front());
    }

    bool lengthensAtEachCensus(int owner) const {
        return std::ranges::adjacent_find(m_times, [&](Time before, Time after) {
                   return sizeIn(m_lengths, owner, after) <= sizeIn(m_lengths, owner, before);
               }) == m_times.end();
    }

    /// A container takes its memory in ever rarer steps, and gains little or nothing in between. So its entries are
    /// also charged with what they cost on average, up to what it was seen to gain.
    Account accountFor(int owner) const {
        constexpr double kClearlyFaster = 1.25;
        const auto accountBy = [&](const std::function<Bytes(Time)>& size) {
            return accountOf(m_life.process, Witness::Owner, curveOf(seriesOf(size), smallestRiseOf(owner)));
        };
        const auto size = [&](Time time) { return sizeIn(m_sizes, owner, time); };
        const auto length = [&](Time time) { return sizeIn(m_lengths, owner, time); };
        Account bySize = accountBy(size);
        if (!lengthensLately(owner))
            return bySize;
        const Time first = m_times.front();
        const Time last = m_times.back();
        const double perEntry =
            std::min(double(size(last)) / double(length(last)),
                     double(gainOf(owner)) / double(std::max<Bytes>(1, length(last) - length(first))));
        Account byLength = accountBy(
            [&](Time time) { return size(first) + boundedBytes(perEntry * double(length(time) - length(first))); });
        const bool tellsMore =
            !bySize.trend.ongoingGrowth() || byLength.trend.rate > kClearlyFaster * bySize.trend.rate;
        return byLength.trend.ongoingGrowth() && tellsMore ? byLength : bySize;
    }

    /// Whether the other owners keep losing what this one gains, as a queue does to its results.
    bool onlyTakesOver(int owner, const Growth& growth) const {
        const auto others = [&](Time time) {
            Bytes sum = 0;
            for (const auto& [other, counts] : m_sizes->groups)
                sum += other == owner ? 0 : counts.at(time).bytes;
            return sum;
        };
        const Series held = seriesOf(others);
        const Bytes most = held.peak()->value;
        const Trend lost =
            trendOf(curveOf(seriesOf([&](Time time) { return most - *held.valueAt(time); }), kSmallestContainerRise));
        return lost.ongoingGrowth() && lost.rate > growth.rate / 2 && lost.stretch.length() > growth.when.length() / 2;
    }

private:
    static Bytes sizeIn(const ProcessCounts* counts, int owner, Time time) {
        return counts && counts->groups.contains(owner) ? counts->groups.at(owner).at(time).bytes : 0;
    }

    bool lengthensLately(int owner) const {
        return !m_times.empty() &&
               sizeIn(m_lengths, owner, m_times.back()) > sizeIn(m_lengths, owner, m_times[m_times.size() / 2]);
    }

    double smallestRiseOf(int owner) const {
        return m_life.shape.curve.options.strictness *
               (lengthensLately(owner) ? kSmallestContainerRise : kSmallestOwnerRise);
    }

    Series seriesOf(const std::function<Bytes(Time)>& valueAt) const {
        Series series;
        for (const Time time : m_times)
            series.append({time, valueAt(time)});
        return series;
    }

    JudgedSeries curveOf(const Series& series, double smallestRise) const {
        TrendOptions options = m_life.shape.curve.options;
        options.smallestRise = smallestRise;
        options.fewestReadings = kFewestMomentsToJudge;
        options.mayBeTrimmed = m_isWhole;
        options.wave.reset();
        const Time usualPause = (series.end() - series.start()) / std::max<std::int64_t>(1, std::ssize(m_times));
        return {series, {series.start(), series.end()}, {usualPause}, options};
    }

    const Generation& m_life;
    TimeRange m_range;
    bool m_isWhole;
    const ProcessCounts* m_sizes;
    const ProcessCounts* m_lengths;
    std::vector<Time> m_times;
};

Trend unjudgedRiseOf(const JudgedSeries& curve, Time recordFor) {
    const Bytes size = curve.series.points().back().value;
    const Bytes gain = size - curve.series.points().front().value;
    const double rate = double(gain) / toSeconds(curve.range.length());
    return {.course = Course::Undecided,
            .stretch = curve.range,
            .rate = rate,
            .rateError = rate,
            .resolution = rate,
            .level = size,
            .moved = gain,
            .recordFor = recordFor};
}

/// Garbage comes and goes with its collections, and the others are only what is left over.
bool canTestify(OwnerKind kind) {
    return kind != OwnerKind::Garbage && kind != OwnerKind::NoName && kind != OwnerKind::Untold;
}

} // namespace

OwnerWitnesses::OwnerWitnesses(const Run& run, const Lanes& lanes)
    : m_run(run), m_owners(run, lanes, Dimension::Owner), m_lengths(tabulateFills(run)) {}

std::vector<Testimony> OwnerWitnesses::of(const Lane& lane) const {
    // A life that has only just begun is still warming up.
    const auto latest =
        std::ranges::find_if(lane.generations.rbegin(), lane.generations.rend(), [&](const Generation& life) {
            return life.life.length() * 2 * std::ssize(lane.generations) >=
                   lane.generations.back().life.to - lane.generations.front().life.from;
        });
    if (latest == lane.generations.rend())
        return {};
    // The pages of a collected heap do not tell when it has warmed up.
    const bool isCollected = hasReachableHeap(m_run, latest->process);
    const Counted counted(m_owners.table(), m_lengths, *latest,
                          isCollected ? afterStartUp(workOf(*latest)) : latest->shape.calm(), false);
    const Counted allAlong(m_owners.table(), m_lengths, *latest, isCollected ? workOf(*latest) : latest->shape.steady,
                           true);
    std::vector<int> owners = counted.gainers();
    std::erase_if(owners, [&](int owner) { return !canTestify(m_run.objectNames[OwnerId(owner)].kind); });
    owners.resize(std::min(owners.size(), kMostOwnersFitted));
    std::vector<Testimony> testimonies;
    for (const int owner : owners) {
        Account account = counted.accountFor(owner);
        const Growth* growth = account.trend.ongoingGrowth();
        Account longer = growth ? allAlong.accountFor(owner) : Account();
        // One that gives its rises back is judged on all of them.
        if (longer.trend.trimmedAt && !longer.trend.ongoingGrowth()) {
            if (!longer.trend.decided())
                testimonies.push_back(testimonyOf({longer}, m_owners.nameOf(owner)));
            continue;
        }
        if (growth ? counted.onlyTakesOver(owner, *growth)
                   : account.trend.course == Course::Filling || !counted.lengthensAtEachCensus(owner))
            continue;
        if (!growth)
            account.trend = unjudgedRiseOf(account.curve, 2 * latest->life.length());
        // It may have begun before the pages came to rest.
        else if (longer.trend.ongoingGrowth() && std::abs(longer.trend.rate - growth->rate) < growth->rate / 2)
            account = std::move(longer);
        if (const Time left = kTimeForSmallCaches - workOf(*latest).length();
            isCollected && left > Time::zero() && allAlong.gainOf(owner) < kLargerThanASmallCache)
            account.trend = unjudgedRiseOf(account.curve, left + kTimeForSmallCaches / 10);
        testimonies.push_back(testimonyOf({account}, m_owners.nameOf(owner)));
    }
    return testimonies;
}

} // namespace tidemark
