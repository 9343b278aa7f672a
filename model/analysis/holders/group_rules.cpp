#include "model/analysis/holders/group_rules.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <fnmatch.h>

namespace tidemark {
namespace {

std::vector<std::string> globsOf(const GroupRules& rules) {
    std::vector<std::string> globs;
    for (const GroupRule& rule : rules) {
        // Names are full of brackets, so those stand for themselves.
        globs.emplace_back("*");
        for (const char c : rule.pattern)
            globs.back() += c == '[' || c == '\\' ? std::string{'\\', c} : std::string(1, c);
        globs.back() += '*';
    }
    return globs;
}

std::string renamed(const std::string& name, const GroupRules& rules, const std::vector<std::string>& globs) {
    for (std::size_t i = 0; i < rules.size(); ++i)
        if (fnmatch(globs[i].c_str(), name.c_str(), 0) == 0)
            return rules[i].group;
    return name;
}

} // namespace

GroupRules parseGroupRules(std::string_view text) {
    GroupRules rules;
    std::string lines(text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text);
    if (lines.find('\n') == std::string::npos)
        std::ranges::replace(lines, '\r', '\n');
    int number = 0;
    for (std::string_view line : split(lines, '\n')) {
        ++number;
        line = trimmed(line);
        if (line.empty() || line.starts_with('#'))
            continue;
        const std::size_t equals = std::min(line.find('='), line.size());
        const GroupRule rule{std::string(trimmed(line.substr(0, equals))),
                             std::string(trimmed(line.substr(std::min(equals + 1, line.size()))))};
        if (rule.group.empty() || rule.pattern.empty() || validUtf8(line) != line)
            throw Error(
                fmt::format("line {} of the group rules, {}, is not a rule", number, quote(shortened(line, 60))),
                "Write it in UTF-8, like: caches = *Cache::*");
        rules.push_back(rule);
    }
    return rules;
}

std::vector<Group> regrouped(std::vector<Group> groups, const GroupRules& rules) {
    if (rules.empty())
        return groups;
    const auto globs = globsOf(rules);
    GroupParts parts;
    std::multimap<std::string, Series> counts;
    std::erase_if(groups, [&](const Group& group) {
        for (const Series& part : group.counts)
            counts.emplace(renamed(group.name, rules, globs), part);
        if (!group.apart)
            parts[renamed(group.name, rules, globs)].push_back(group.series);
        return !group.apart;
    });
    std::vector<Group> merged = groupsFrom(parts);
    for (Group& group : merged)
        for (auto [part, end] = counts.equal_range(group.name); part != end; ++part)
            group.counts.push_back(part->second);
    merged.insert(merged.end(), groups.begin(), groups.end());
    return merged;
}

std::vector<GroupFigures> regrouped(std::vector<GroupFigures> figures, const GroupRules& rules) {
    const auto globs = globsOf(rules);
    std::map<std::string, GroupFigures> merged;
    for (GroupFigures& part : figures) {
        part.name = renamed(part.name, rules, globs);
        const auto [entry, isNew] = merged.try_emplace(part.name, part);
        if (!isNew)
            entry->second += part;
    }
    figures.clear();
    for (auto& [name, whole] : merged)
        figures.push_back(std::move(whole));
    rankGroups(figures);
    return figures;
}

} // namespace tidemark
