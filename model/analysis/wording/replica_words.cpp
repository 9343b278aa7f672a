#include "model/analysis/wording/replica_words.h"

#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostReplicasNamed = 3;

std::vector<const Replica*> thoseThatAre(Replica::Condition standing, std::span<const Replica> replicas) {
    std::vector<const Replica*> found;
    for (const Replica& replica : replicas)
        if (replica.standing == standing)
            found.push_back(&replica);
    return found;
}

std::string namesOfReplicas(const std::vector<const Replica*>& replicas) {
    const std::size_t named = replicas.size() > kMostReplicasNamed ? kMostReplicasNamed - 1 : replicas.size();
    std::vector<std::string> names;
    for (const Replica* replica : std::span(replicas).first(named))
        names.push_back(replica->name);
    if (named < replicas.size())
        names.push_back(fmt::format("{} more", replicas.size() - named));
    return listed(names);
}

} // namespace

std::string replicasSentence(std::span<const Replica> replicas) {
    using Condition = Replica::Condition;
    std::vector<std::string> clauses;
    if (const auto killed = thoseThatAre(Condition::Killed, replicas); !killed.empty())
        clauses.push_back(namesOfReplicas(killed) + " ran out of memory");
    if (const auto growing = thoseThatAre(Condition::Growing, replicas); growing.size() == replicas.size())
        clauses.push_back(fmt::format("all grow, {} fastest", growing.front()->name));
    else if (!growing.empty())
        clauses.push_back(namesOfReplicas(growing) + (growing.size() == 1 ? " grows" : " grow"));
    if (const auto higher = thoseThatAre(Condition::Higher, replicas); higher.size() == 1)
        clauses.push_back(fmt::format("{} is {} higher than its peers", higher.front()->name,
                                      formatSize(double(higher.front()->above))));
    else if (!higher.empty())
        clauses.push_back(fmt::format("{} are up to {} higher than their peers", namesOfReplicas(higher),
                                      formatSize(double(higher.front()->above))));
    const std::size_t undecided = thoseThatAre(Condition::Undecided, replicas).size();
    if (clauses.empty())
        clauses.emplace_back(undecided == 0 ? "none grows or sits higher than its peers"
                                            : "none sits higher than its peers");
    if (undecided > 0)
        clauses.push_back(fmt::format("{} undecided about growth", undecided == replicas.size() ? "all are"
                                                                   : undecided == 1
                                                                       ? "1 is"
                                                                       : fmt::format("{} are", undecided)));
    if (clauses.size() > 1)
        clauses.back() = "and " + clauses.back();
    return fmt::format("Of {} replicas, {}.", formatCount(std::ssize(replicas)), fmt::join(clauses, ", "));
}

std::string surplusSentence(std::span<const Replica> replicas) {
    if (replicas.empty() || replicas.front().surpluses.empty())
        return {};
    const Replica::Surplus& first = replicas.front().surpluses.front();
    return fmt::format(" {} has {} {} {}, where its peers have {}.", replicas.front().name,
                       formatSize(double(first.bytes)), first.dimension == Dimension::Line ? "from" : "in", first.name,
                       first.usual == 0 ? "next to none" : formatSize(double(first.usual)));
}

Banner bannerOf(std::span<const Replica> replicas) {
    using Condition = Replica::Condition;
    constexpr std::array kSigns{Banner::Sign::Dead, Banner::Sign::Rising, Banner::Sign::Stepped, Banner::Sign::Open,
                                Banner::Sign::Calm};
    const auto differing = std::ranges::count_if(replicas, &Replica::differs);
    const Condition first = replicas.front().standing;
    const auto count = [&](Condition standing) { return formatCount(std::ssize(thoseThatAre(standing, replicas))); };
    return {.sign = kSigns.at(std::size_t(first)),
            .badge = differing > 0 ? fmt::format("{} {} out", differing, differing == 1 ? "stands" : "stand")
                     : first == Condition::Usual ? "All alike"
                                                 : "Undecided",
            .figures = {{"Growing", count(Condition::Growing)},
                        {"Higher", count(Condition::Higher)},
                        {"Undecided", count(Condition::Undecided)},
                        {"Usual", count(Condition::Usual)}},
            .sentence = replicasSentence(replicas) + surplusSentence(replicas)};
}

std::string standingWord(const Replica& replica) {
    return replica.standing == Replica::Condition::Killed
               ? "Out of memory"
               : capitalised(kStandingKeys.at(std::size_t(replica.standing)));
}

std::string growthWords(const Replica& replica) {
    if (replica.rate > 0)
        return formatRate(*replica.rate, replica.duration);
    return replica.rate && replica.standing != Replica::Condition::Growing ? "none" : "-";
}

std::string surplusWords(const Replica& replica) {
    std::vector<std::string> parts;
    parts.reserve(replica.surpluses.size());
    for (const Replica::Surplus& surplus : replica.surpluses)
        parts.push_back(surplus.name + " " + formatChange(double(surplus.bytes - surplus.usual)));
    return fmt::to_string(fmt::join(parts, ", "));
}

} // namespace tidemark
