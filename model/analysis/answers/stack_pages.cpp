// The pages on a function and on one box of the flame graph.
#include "model/analysis/answers/page_parts.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

using Row = Page::Row;
constexpr std::size_t kMostCallees = 6;

/// The innermost node of a stack that is in this function, or None.
StackId nodeIn(const StackTable& table, StackId stack, const std::string& function) {
    while (stack != StackId::None && printable(functionName(table.frame(table.node(stack).frame))) != function)
        stack = table.node(stack).caller;
    return stack;
}

/// The function's own source, with what each of its lines leads to.
Page::Section sourceOf(const Run& run, const StackTable& table, const std::map<StackId, Bytes>& sizes,
                       const std::string& function) {
    std::map<std::pair<std::string, int>, Bytes> lines;
    for (const auto& [stack, bytes] : sizes)
        if (const StackId node = nodeIn(table, stack, function); node != StackId::None)
            if (const SourceFrame& frame = table.frame(table.node(node).frame); frame.line > 0)
                lines[{frame.file, frame.line}] += bytes;
    if (lines.empty())
        return {};
    const auto& [file, line] = std::ranges::max_element(lines, {}, [](const auto& each) { return each.second; })->first;
    Page::Source source{{.file = file, .line = line}, sourceAt(run, file, line)};
    Page::Section section{printable(baseName(file))};
    for (const auto& [place, bytes] : lines) {
        if (place.first != file)
            continue;
        source.sizes[place.second] = bytes;
        if (!source.excerpt)
            source.excerpt = sourceAt(run, file, place.second);
    }
    if (!source.excerpt)
        section.remark = fmt::format("Mostly at line {}. The run holds no source for it.", line);
    section.source = source;
    return section;
}

void addBeneath(Page& page, const Run& run, const StackTable& table, const std::map<StackId, Bytes>& sizes, Time time) {
    page.add(sourceOf(run, table, sizes, page.title));
    Explanation stacks = explainStacks(run, table, sizes);
    if (stacks.line && stacks.line->function == page.title)
        stacks.line.reset();
    addStacks(page, run, stacks, time);
}

} // namespace

Page pageOn(const Inquiry& inquiry, const about::Function& subject) {
    const Run& run = inquiry.run;
    Page page{subject.name, "function, with all that it calls"};
    if (!inquiry.stacks.answer)
        return page;
    const Time time = std::min(subject.time, heapEndOf(run, inquiry.process));
    const HeapProfile profile = inquiry.stacks.answer({HeapQuestion::Kind::Live, {time, time}, inquiry.process});
    std::map<StackId, Bytes> sizes;
    Amount amount;
    Bytes whole = 1;
    for (const HeapProfile::Entry& entry : profile.entries) {
        whole += entry.amount.bytes;
        if (entry.amount.bytes > 0 && nodeIn(*profile.stacks, entry.stack, subject.name) != StackId::None) {
            sizes[entry.stack] += entry.amount.bytes;
            amount += entry.amount;
        }
    }
    page.figures = {{"Live at " + run.info.moment(time), formatSize(amount.bytes)},
                    {"Of all stacks", fmt::format("{:.0f}%", 100 * double(amount.bytes) / double(whole))},
                    {"Blocks", formatCount(amount.blocks / Amount::kOneBlock)}};
    addBeneath(page, run, *profile.stacks, sizes, time);
    return page;
}

Page pageOn(const Inquiry& inquiry, const about::Frame& subject) {
    const Run& run = inquiry.run;
    if (!inquiry.stacks.answer)
        return {};
    HeapProfile profile = inquiry.stacks.answer(inquiry.flames);
    const bool freed = turnFallOver(profile);
    std::vector<std::size_t> ends;
    const std::vector<CallNode> tree = callTreeOf(profile, inquiry.tree, &ends);
    const std::size_t index = nodeAt(tree, subject.path);
    const CallNode& node = tree[index];
    const auto shareOf = [](const CallNode& part, const CallNode& whole) {
        return std::clamp(double(part.amount.bytes) / double(std::max<Bytes>(1, whole.amount.bytes)), 0.0, 1.0);
    };
    Page page{printable(node.label->name), describeQuestion(run, inquiry.flames, {})};
    page.figures = {{freed ? "Freed" : "Size", formatSize(node.amount.bytes)},
                    {"Of all stacks", fmt::format("{:.0f}%", 100 * shareOf(node, tree.front()))},
                    {"Blocks", formatCount(node.amount.blocks / Amount::kOneBlock)}};

    Page::Section callees{inquiry.tree.inverted ? "Called by" : "Calls"};
    for (const std::size_t child : std::span(node.children).first(std::min(node.children.size(), kMostCallees)))
        callees.rows.push_back({printable(tree[child].label->name), formatSize(tree[child].amount.bytes),
                                about::Frame{pathTo(tree, child)}, shareOf(tree[child], node)});
    page.add(callees);

    std::vector<bool> beneath(tree.size());
    for (std::size_t i = index; i < tree.size(); ++i) // Parents come first.
        beneath[i] = i == index || beneath[tree[i].parent];
    std::map<StackId, Bytes> sizes;
    for (std::size_t i = 0; i < ends.size(); ++i)
        if (ends[i] != 0 && beneath[ends[i]] && profile.entries[i].amount.bytes > 0)
            sizes[profile.entries[i].stack] += profile.entries[i].amount.bytes;
    addBeneath(page, run, *profile.stacks, sizes, freed ? inquiry.flames.range.from : inquiry.flames.range.to);
    return page;
}

} // namespace tidemark
