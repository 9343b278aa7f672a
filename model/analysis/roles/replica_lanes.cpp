#include "model/analysis/roles/replica_lanes.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/roles/headline.h"

#include <cmath>

namespace tidemark {
namespace {

/// With fewer, nothing says which of them is the usual one.
constexpr std::size_t kFewestReplicas = 3;
/// Without names to go by, it takes more of them, and three in four within this share of the usual size.
constexpr std::size_t kFewestUnlikeNames = 5;
constexpr double kAlikeInSize = 0.25;

/// "api" of "api-07", "api7" and "api-6d4cf56db6-xkzpq".
std::string familyOf(const std::string& name) {
    const std::size_t digit = name.find_first_of("0123456789");
    if (digit == std::string::npos)
        return name;
    const std::size_t separator = name.find_last_of("-_. ", digit);
    return name.substr(0, separator == std::string::npos ? digit : separator);
}

bool areAlikeInSize(const Lanes& lanes, const std::vector<std::size_t>& members) {
    std::vector<double> sizes;
    sizes.reserve(members.size());
    for (const std::size_t index : members)
        sizes.push_back(double(lanes.lanes[index].generations.back().shape.finalLevel));
    const double usual = median(sizes);
    return 4 * std::ranges::count_if(sizes,
                                     [&](double size) { return std::abs(size - usual) < kAlikeInSize * usual; }) >=
           3 * std::ssize(sizes);
}

std::vector<std::size_t> largestOfFamilies(const std::map<std::string, std::vector<std::size_t>>& families) {
    const auto largest =
        std::ranges::max_element(families, {}, [](const auto& family) { return family.second.size(); });
    return largest == families.end() ? std::vector<std::size_t>() : largest->second;
}

} // namespace

bool ReplicaLanes::includes(std::size_t lane) const {
    return std::ranges::any_of(families, [&](const auto& family) { return std::ranges::binary_search(family, lane); });
}

std::vector<Bytes> outlineOf(const Run& run, const Lane& lane, int steps) {
    std::vector<Bytes> outline(steps + 1, kUnknown);
    for (const Generation& life : lane.generations) {
        const Series held = heldOf(run, Metric::Rss, life.process);
        for (int step = 0; step <= steps; ++step)
            if (const Time time = run.info.duration * step / steps; life.life.contains(time))
                outline[step] = held.valueAt(time).value_or(kUnknown);
    }
    return outline;
}

ReplicaLanes replicaLanesOf(const Run& run, const Lanes& lanes) {
    std::map<std::string, std::vector<std::size_t>> families;
    std::map<std::string, std::vector<std::size_t>> workers;
    std::vector<std::size_t> withoutParent;
    for (std::size_t index = 0; index < lanes.lanes.size(); ++index) {
        const Lane& lane = lanes.lanes[index];
        const Process& process = *run.process(lane.generations.back().process);
        if (lane.folded || !lane.generations.back().shape.judged)
            continue;
        if (process.parent == ProcessId::Tree) {
            families[familyOf(lane.role)].push_back(index);
            withoutParent.push_back(index);
        } else if (lane.forked && 2 * process.life.to > run.info.duration) {
            workers[lane.role].push_back(index);
        }
    }
    ReplicaLanes found;
    if (largestOfFamilies(families).size() >= kFewestReplicas) {
        for (const auto& [name, members] : families)
            if (members.size() > 1)
                found.families.push_back(members);
    } else if (run.info.imported() && withoutParent.size() >= kFewestUnlikeNames &&
               areAlikeInSize(lanes, withoutParent)) {
        found.families = {withoutParent};
    } else if (largestOfFamilies(workers).size() >= kFewestReplicas) {
        found = {{largestOfFamilies(workers)}, true};
    }
    return found;
}

} // namespace tidemark
