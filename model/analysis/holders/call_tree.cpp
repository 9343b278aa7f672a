#include "model/analysis/holders/call_tree.h"

#include "model/analysis/holders/own_code.h"
#include "model/analysis/holders/sites.h"
#include "model/core/address_map.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <unordered_map>

namespace tidemark {
namespace {

class CallTreeBuilder {
public:
    CallTreeBuilder(const StackTable& stacks, const CallTreeOptions& options) : m_stacks(stacks), m_options(options) {
        m_tree.reserve(stacks.nodes.size() + 1);
        m_tree.push_back({std::make_shared<CallLabel>(CallLabel{"all"})});
    }

    /// Returns the node at which it ends.
    std::size_t add(const HeapProfile::Entry& entry);
    std::vector<CallNode> finish();

private:
    struct Call {
        std::uint32_t function = 0; ///< 0 until worked out.
        std::shared_ptr<const CallLabel> atLine;
        std::shared_ptr<const CallLabel> inFile;
    };

    const Call& callOf(FrameId id);
    const Call& libraryOf(FrameId id);
    std::uint32_t childOf(std::uint32_t parent, const Call& call);
    std::uint32_t addFolded(StackId line);

    const StackTable& m_stacks;
    const CallTreeOptions& m_options;
    OwnCode m_code{m_stacks, m_options.own};
    SiteFinder& m_sites = m_code.sites();
    std::map<std::string, Call> m_libraries;
    std::vector<Call> m_calls = std::vector<Call>(m_stacks.frames.size() + 1);
    std::unordered_map<std::string, std::uint32_t> m_functions;
    AddressMap<std::uint32_t> m_children;
    /// Where each stack ends in a tree that is not inverted, so that shared callers are walked once.
    std::vector<std::uint32_t> m_ends = std::vector<std::uint32_t>(m_stacks.nodes.size() + 1);
    std::vector<bool> m_severalPlaces{false};
    std::vector<StackId> m_path;
    std::vector<CallNode> m_tree;
};

const CallTreeBuilder::Call& CallTreeBuilder::callOf(FrameId id) {
    Call& call = m_calls[std::size_t(id)];
    if (call.function != 0)
        return call;
    const SourceFrame& frame = m_stacks.frame(id);
    CallLabel label{functionName(frame), std::string(baseName(frame.file)), std::string(baseName(frame.module))};
    if (m_options.differential) // Without a symbol, only the module is the same in another build.
        label.name.resize(std::min(label.name.size(), label.name.rfind("+0x")));
    const std::string identity = label.name + '\0' + (m_options.differential && !frame.managed ? "" : frame.module);
    call.function = m_functions.try_emplace(identity, m_functions.size() + 1).first->second;
    call.inFile = std::make_shared<CallLabel>(label);
    label.place = frame.line > 0 ? fmt::format("{}:{}", label.place, frame.line) : "";
    call.atLine = std::make_shared<CallLabel>(std::move(label));
    return call;
}

const CallTreeBuilder::Call& CallTreeBuilder::libraryOf(FrameId id) {
    const std::string module(baseName(m_stacks.frame(id).module));
    Call& call = m_libraries[module];
    if (call.function == 0) {
        call.function = m_functions.try_emplace('\0' + module, m_functions.size() + 1).first->second;
        call.atLine = call.inFile =
            std::make_shared<CallLabel>(CallLabel{"… in " + (module.empty() ? "generated code" : module), "", module});
    }
    return call;
}

/// Adds `m_path`, and returns where it ends.
std::uint32_t CallTreeBuilder::addFolded(StackId line) {
    const StackId innermost = m_options.inverted ? m_path.front() : m_path.back();
    std::uint32_t end = 0;
    const Call* previous = nullptr;
    for (const StackId node : m_path) {
        const FrameId frame = m_stacks.node(node).frame;
        const bool own = m_code.isOwn(node, line);
        const bool folded = !own && line != StackId::None && node != innermost;
        const Call& call = folded ? libraryOf(frame) : callOf(frame);
        if (std::exchange(previous, &call) != &call || !folded)
            end = childOf(end, call);
        m_tree[end].own = own;
    }
    return end;
}

std::uint32_t CallTreeBuilder::childOf(std::uint32_t parent, const Call& call) {
    const auto [child, isNew] = m_children.emplace(std::uint64_t(parent) << 32 | call.function);
    if (isNew) {
        child = m_tree.size();
        m_tree.push_back({call.atLine, {}, parent});
        m_severalPlaces.push_back(false);
    } else if (auto& label = m_tree[child].label;
               label != call.atLine && !m_severalPlaces[child] && label->place != call.atLine->place) {
        label = call.inFile;
        m_severalPlaces[child] = true;
    }
    return child;
}

std::size_t CallTreeBuilder::add(const HeapProfile::Entry& entry) {
    if (entry.amount.bytes == 0 || (!m_options.site.empty() && m_sites.siteName(entry.stack) != m_options.site))
        return 0;
    m_path.clear();
    std::uint32_t end = 0;
    for (StackId node = m_options.plumbing ? entry.stack : m_sites.leafOf(entry.stack);
         node != StackId::None && end == 0; node = m_stacks.node(node).caller) {
        if (!m_options.plumbing && !m_path.empty() && m_sites.isPlumbing(node))
            continue;
        end = m_ends[std::size_t(node)];
        if (end == 0)
            m_path.push_back(node);
    }
    if (!m_options.inverted)
        std::ranges::reverse(m_path);
    const StackId line = m_code.ownLineOf(entry.stack);
    if (m_options.fold && !m_path.empty()) {
        end = addFolded(line);
    } else {
        for (const StackId node : m_path) {
            end = childOf(end, callOf(m_stacks.node(node).frame));
            m_tree[end].own = m_code.isOwn(node, line);
            if (!m_options.inverted)
                m_ends[std::size_t(node)] = end;
        }
    }
    m_tree[end].amount += entry.amount;
    m_tree[end].change += m_options.differential ? entry.liveAtEnd.bytes : 0;
    return end;
}

std::vector<CallNode> CallTreeBuilder::finish() {
    std::vector<std::uint32_t> childCounts(m_tree.size());
    for (std::size_t node = m_tree.size() - 1; node > 0; --node) { // Parents come first.
        CallNode& parent = m_tree[m_tree[node].parent];
        parent.amount += m_tree[node].amount;
        parent.change += m_tree[node].change;
        ++childCounts[m_tree[node].parent];
    }
    for (std::size_t node = 1; node < m_tree.size(); ++node) {
        std::vector<std::size_t>& siblings = m_tree[m_tree[node].parent].children;
        siblings.reserve(childCounts[m_tree[node].parent]);
        siblings.push_back(node);
    }
    for (CallNode& node : m_tree)
        std::ranges::sort(node.children, {},
                          [&](std::size_t child) { return std::pair(-m_tree[child].amount.bytes, child); });
    return std::move(m_tree);
}

} // namespace

std::vector<CallNode> callTreeOf(const HeapProfile& profile, const CallTreeOptions& options,
                                 std::vector<std::size_t>* ends) {
    CallTreeBuilder builder(*profile.stacks, options);
    for (const HeapProfile::Entry& entry : profile.entries) {
        const std::size_t end = builder.add(entry);
        if (ends)
            ends->push_back(end);
    }
    return builder.finish();
}

std::vector<std::string> pathTo(const std::vector<CallNode>& tree, std::size_t node) {
    std::vector<std::string> path;
    for (; node != 0; node = tree[node].parent)
        path.insert(path.begin(), tree[node].label->name);
    return path;
}

std::size_t nodeAt(const std::vector<CallNode>& tree, const std::vector<std::string>& path) {
    std::size_t node = 0;
    for (const std::string& name : tree.empty() ? std::span<const std::string>() : path) {
        const auto child = std::ranges::find_if(tree[node].children,
                                                [&](std::size_t index) { return tree[index].label->name == name; });
        if (child == tree[node].children.end() || tree[*child].amount.bytes <= 0)
            break;
        node = *child;
    }
    return node;
}

} // namespace tidemark
