#include "model/analysis/answers/ranked_lanes.h"

#include "model/analysis/curve/statistics.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// A growing role with no more lanes than this shows each. A larger one shows as many outliers.
constexpr std::size_t kMostApart = 4;
/// An outlier grows this many times as fast as the usual lane of its role.
constexpr double kTimesTheMedian = 3;
/// A lane with less than this share of the fastest one's rate does not stand out.
constexpr double kShareOfFastest = 0.2;
constexpr double kAlike = 0.8;

std::vector<RankedLanes> rowsOfRole(const Run& run, const Lanes& all, std::vector<std::size_t> members,
                                    double fastest) {
    std::ranges::stable_sort(members, std::greater(), [&](std::size_t lane) { return rateOf(all.lanes[lane]); });
    const Lane& middle = all.lanes[members[members.size() / 2]];
    std::vector<RankedLanes> rows;
    RankedLanes rest;
    for (const std::size_t index : members) {
        const Lane& lane = all.lanes[index];
        const bool notable = rateOf(lane) > kShareOfFastest * fastest;
        if (lane.folded) {
            rows.push_back({fmt::format("{} short-lived", lane.generations.size()), {index}});
        } else if (members.size() == 1 || (members.size() <= kMostApart && rateOf(all.lanes[members.front()]) > 0) ||
                   (notable && rateOf(lane) > kTimesTheMedian * rateOf(middle) && rows.size() < kMostApart)) {
            rows.push_back({shortNameOf(run, all, lane), {index}, rateOf(lane), notable});
        } else {
            rest.lanes.push_back(index);
            rest.rate += rateOf(lane);
        }
    }
    // Workers that grow alike would change places with each reading of a live run.
    if (rest.lanes.empty() && rows.back().rate > rows.front().rate * kAlike)
        std::ranges::sort(rows, {}, &RankedLanes::lanes);
    rest.name = counted(std::ssize(rest.lanes), rows.empty() ? middle.role : "other");
    rest.standsOut = rows.empty() && rest.rate > kShareOfFastest * fastest;
    if (!rest.lanes.empty())
        rows.push_back(rest);
    return rows;
}

} // namespace

std::string shortNameOf(const Run& run, const Lanes& lanes, const Lane& lane) {
    const std::string program = printable(run.process(lane.generations.front().process)->name) + " ";
    const bool alone = std::ranges::none_of(
        lanes.lanes, [&](const Lane& other) { return other.forked && !other.folded && other.role != lane.role; });
    return lane.forked && alone && lane.name.starts_with(program) ? lane.name.substr(program.size()) : lane.name;
}

double rateOf(const Lane& lane) {
    return !lane.folded && lane.trend.ongoingGrowth() ? lane.trend.rate : 0;
}

std::vector<RankedLanes> rankLanes(const Run& run, const Lanes& lanes, std::size_t most) {
    std::vector<std::vector<std::size_t>> roles;
    std::map<std::string, std::size_t> places;
    double fastest = 0;
    for (std::size_t i = 0; i < lanes.lanes.size(); ++i) {
        const std::size_t place = places.try_emplace(lanes.lanes[i].role, places.size()).first->second;
        roles.resize(places.size());
        roles[place].push_back(i);
        fastest = std::max(fastest, rateOf(lanes.lanes[i]));
    }
    std::vector<std::vector<RankedLanes>> ranked;
    ranked.reserve(roles.size());
    for (const std::vector<std::size_t>& members : roles)
        ranked.push_back(rowsOfRole(run, lanes, members, fastest));
    std::ranges::stable_sort(ranked, std::greater(), [&](const std::vector<RankedLanes>& role) {
        const Lane& first = lanes.lanes[role.front().lanes.front()];
        const Bytes size =
            run.process(first.generations.back().process)->peakRss.value_or(0) * std::ssize(role.front().lanes);
        return std::tuple(role.front().rate, !first.folded, size);
    });
    std::vector<RankedLanes> rows;
    for (const std::vector<RankedLanes>& role : ranked)
        rows.insert(rows.end(), role.begin(), role.end());
    // Beside those that grow, many that do not need only one row.
    if (const std::size_t growing = std::ranges::count_if(rows, [](const RankedLanes& row) { return row.rate > 0; });
        growing > 0 && rows.size() > growing + 2)
        most = std::min(most, growing + 1);
    for (; rows.size() > std::max<std::size_t>(most, 1); rows.pop_back()) {
        RankedLanes& last = rows[rows.size() - 2];
        last.lanes.insert(last.lanes.end(), rows.back().lanes.begin(), rows.back().lanes.end());
        last = {counted(std::ssize(last.lanes), rows.size() > 2 ? "other" : "lane"), last.lanes,
                last.rate + rows.back().rate};
    }
    return rows;
}

} // namespace tidemark
