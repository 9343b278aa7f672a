// The user's own groups: ordered patterns that rename and so merge the groups of any dimension.
#pragma once

#include "model/analysis/holders/groups.h"

namespace tidemark {

struct GroupRule {
    std::string group;
    std::string pattern; ///< Found anywhere in a name; `*` and `?` are wildcards.

    bool operator==(const GroupRule&) const = default;
};
using GroupRules = std::vector<GroupRule>;

/// One "group = pattern" to a line; `#` starts a comment line. Throws, with the line's number, if one is neither.
GroupRules parseGroupRules(std::string_view text);

/// The first rule that matches decides. A name that none matches stays as it is.
std::vector<Group> regrouped(std::vector<Group> groups, const GroupRules& rules);
std::vector<GroupFigures> regrouped(std::vector<GroupFigures> figures, const GroupRules& rules);

} // namespace tidemark
