#include "model/formats/export/export.h"

#include "model/analysis/holders/sites.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {

std::string foldedStacks(const HeapProfile& profile) {
    const StackTable& stacks = *profile.stacks;
    std::vector<std::string> labels(stacks.frames.size() + 1);
    std::map<std::string, Bytes> lines;
    for (const HeapProfile::Entry& entry : profile.entries) {
        std::vector<std::string_view> frames;
        for (StackId node = entry.stack; node != StackId::None; node = stacks.node(node).caller) {
            std::string& label = labels[std::size_t(stacks.node(node).frame)];
            if (label.empty()) {
                label = printable(frameLabel(stacks.frame(stacks.node(node).frame)));
                std::ranges::replace(label, ';', ',');
            }
            frames.push_back(label);
        }
        lines[fmt::to_string(fmt::join(frames.rbegin(), frames.rend(), ";"))] += entry.amount.bytes;
    }
    std::string text;
    for (const auto& [stack, bytes] : lines)
        if (bytes > 0)
            text += fmt::format("{} {}\n", stack, bytes);
    return text;
}

} // namespace tidemark
