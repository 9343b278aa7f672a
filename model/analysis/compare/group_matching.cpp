#include "model/analysis/compare/group_matching.h"

#include "model/analysis/diagnosis/explanation.h"
#include "model/core/text.h"

#include <algorithm>
#include <functional>

namespace tidemark {
namespace {

Bytes peakOfGroup(const Group& group) {
    return std::max<Bytes>(0, group.series.extremes(0, group.series.points().size()).highest);
}

/// A name without the line, offset or thread id at its end.
struct Stem {
    std::string text;
    std::int64_t number = 0;
};

Stem stemOf(std::string_view name, bool withFile) {
    const std::size_t offset = name.rfind("+0x");
    const std::size_t cut = offset != std::string_view::npos ? offset + 2 : name.find_last_of(": ");
    const auto number = parseInteger(name.substr(cut + 1), offset != std::string_view::npos ? 16 : 10);
    name = number ? name.substr(0, cut) : name;
    return {std::string(withFile ? name : name.substr(0, name.rfind(' '))), number.value_or(0)};
}

/// Every runtime puts a word in angle brackets for code that has no name of its own.
bool isOfUnnamedCode(std::string_view label) {
    return label.starts_with('<');
}

/// An edit keeps the order of a function's lines, so this pairs them in order, and like sizes where there is a choice.
void pairInOrder(const std::vector<Group*>& a, const std::vector<Group*>& b, std::vector<GroupPair>& pairs) {
    const auto likeness = [&](std::size_t i, std::size_t j) {
        const auto [less, more] = std::minmax({peakOfGroup(*a[i]), peakOfGroup(*b[j])});
        return 0.01 + double(less + 1) / double(more + 1) + (a[i]->name == b[j]->name ? 0.5 : 0);
    };
    constexpr std::size_t kLargestTable = 4'000'000;
    if (a.size() * b.size() > kLargestTable)
        return;
    std::vector best(a.size() + 1, std::vector<double>(b.size() + 1));
    for (std::size_t i = a.size(); i-- > 0;)
        for (std::size_t j = b.size(); j-- > 0;)
            best[i][j] = std::max({best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + likeness(i, j)});
    for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
        if (best[i][j] == best[i + 1][j])
            ++i;
        else if (best[i][j] == best[i][j + 1])
            ++j;
        else
            pairs.push_back({std::exchange(*a[i++], {}), std::exchange(*b[j++], {})});
    }
}

/// Moves what it pairs out of `a` and `b`.
void pairByStem(std::vector<Group>& a, std::vector<Group>& b, std::vector<GroupPair>& pairs,
                const std::function<Stem(const std::string&, bool ofB)>& stem) {
    std::map<std::string, std::array<std::multimap<std::int64_t, Group*>, 2>> families;
    for (const bool ofB : {false, true}) {
        for (Group& group : ofB ? b : a) {
            const Stem found = stem(group.name, ofB);
            families[found.text][ofB].emplace(found.number, &group);
        }
    }
    for (const auto& [text, sides] : families) {
        std::array<std::vector<Group*>, 2> ordered;
        for (const bool ofB : {false, true})
            for (const auto& [number, group] : sides[ofB])
                ordered[ofB].push_back(group);
        pairInOrder(ordered[0], ordered[1], pairs);
    }
    for (std::vector<Group>* side : {&a, &b})
        std::erase_if(*side, [](const Group& group) { return group.name.empty(); });
}

} // namespace

std::vector<GroupPair> matchGroups(Dimension dimension, std::vector<Group> a, std::vector<Group> b,
                                   const std::pair<std::string, std::string>& programs) {
    const bool ofCode = dimension == Dimension::Site || dimension == Dimension::Line;
    std::vector<GroupPair> pairs;
    if (ofCode || dimension == Dimension::Thread)
        pairByStem(a, b, pairs, [](const std::string& name, bool) { return stemOf(name, true); });
    pairByStem(a, b, pairs, [](const std::string& name, bool) { return Stem{name}; });
    // The source file or the program may have been given a new name.
    pairByStem(a, b, pairs, [&](std::string name, bool ofB) {
        if (const std::size_t at = name.rfind(programs.second);
            ofB && !programs.second.empty() && at != std::string::npos)
            name.replace(at, programs.second.size(), programs.first);
        return ofCode ? stemOf(name, isOfUnnamedCode(name)) : Stem{std::string(baseName(name))};
    });
    // Any file may have unnamed code, so there it takes the line as well.
    if (ofCode)
        pairByStem(a, b, pairs, [](const std::string& name, bool) {
            const Stem stem = stemOf(name, false);
            return Stem{stem.text + ":" + std::to_string(stem.number)};
        });
    for (Group& group : a)
        pairs.push_back({std::move(group), {}});
    for (Group& group : b)
        pairs.push_back({{}, std::move(group)});
    std::ranges::stable_sort(pairs, std::greater(),
                             [](const GroupPair& pair) { return std::max(peakOfGroup(pair.a), peakOfGroup(pair.b)); });
    return pairs;
}

std::vector<GroupPair> matchGroups(Dimension dimension, const Side& a, const Side& b) {
    const auto groups = [&](const Side& side) {
        return side.groups ? side.groups(dimension, side.stacks)
                           : groupsOf(*side.run, *side.report, side.stacks, dimension);
    };
    const auto program = [](const Run& run) {
        const auto largest = std::ranges::max_element(run.processes, {}, &Process::peakRss);
        return largest == run.processes.end() ? "" : largest->name;
    };
    return matchGroups(dimension, groups(a), groups(b), {program(*a.run), program(*b.run)});
}

} // namespace tidemark
