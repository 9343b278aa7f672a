#include "model/analysis/holders/owner_tree.h"

#include "model/core/objects.h"

#include <algorithm>
#include <map>

namespace tidemark {
namespace {

/// The owners above this one, outermost first, and then itself.
std::vector<std::string> pathOfOwner(const std::string& name) {
    std::vector<std::string> path;
    std::size_t from = 0;
    if (name.starts_with(std::string(objects::owner::kShared) + ": ")) {
        path.emplace_back(objects::owner::kShared);
        const std::size_t alias = name.rfind(" = ");
        from = alias == std::string::npos ? name.size() : name.find('.', alias) + 1;
    }
    for (std::size_t dot = name.find('.', from); dot != std::string::npos; dot = name.find('.', dot + 1))
        path.push_back(name.substr(0, dot));
    path.push_back(name);
    return path;
}

} // namespace

std::vector<OwnerNode> ownerTreeOf(const std::vector<GroupFigures>& owners) {
    std::map<std::string, OwnerNode> nodes;
    for (const GroupFigures& owner : owners) {
        for (const std::string& step : pathOfOwner(owner.name)) {
            OwnerNode& node = nodes.try_emplace(step, OwnerNode{{step}}).first->second;
            node.retained += owner;
            node.members.push_back(owner.name);
        }
    }
    std::vector<OwnerNode> tree;
    std::map<std::string, bool> placed;
    for (const GroupFigures& owner : owners) {
        const std::vector<std::string> path = pathOfOwner(owner.name);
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
