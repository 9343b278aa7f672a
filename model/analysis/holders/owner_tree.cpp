#include "model/analysis/holders/owner_tree.h"

#include <algorithm>
#include <map>

namespace tidemark {
namespace {

/// The owners above this one, outermost first, and then itself.
std::vector<std::string> pathOf(const ObjectNames& names, const std::string& name) {
    std::vector<std::string> path{name};
    const auto owner = std::ranges::find(names.owners, name, &Owner::name);
    for (OwnerId id = owner == names.owners.end() ? OwnerId::Unknown : owner->parent; id != OwnerId::Unknown;
         id = names[id].parent)
        path.insert(path.begin(), names[id].name);
    return path;
}

} // namespace

std::vector<OwnerNode> ownerTreeOf(const ObjectNames& names, const std::vector<GroupFigures>& owners) {
    std::map<std::string, OwnerNode> nodes;
    for (const GroupFigures& owner : owners) {
        for (const std::string& step : pathOf(names, owner.name)) {
            OwnerNode& node = nodes.try_emplace(step, OwnerNode{{step}}).first->second;
            node.retained += owner;
            node.members.push_back(owner.name);
        }
    }
    std::vector<OwnerNode> tree;
    std::map<std::string, bool> placed;
    for (const GroupFigures& owner : owners) {
        const std::vector<std::string> path = pathOf(names, owner.name);
        std::string parent;
        for (std::size_t i = 0; i < path.size(); ++i) {
            OwnerNode& node = nodes[path[i]];
            if (i + 1 < path.size() && nodes[path[i + 1]].members.size() == node.members.size())
                continue;
            node.parent = std::exchange(parent, path[i]);
            if (!std::exchange(placed[path[i]], true))
                tree.push_back(node);
        }
    }
    return tree;
}

} // namespace tidemark
