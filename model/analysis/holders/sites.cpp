#include "model/analysis/holders/sites.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

const std::string& functionName(const SourceFrame& frame) {
    return frame.shortName.empty() ? frame.function : frame.shortName;
}

std::string frameLabel(const SourceFrame& frame) {
    const std::string& name = functionName(frame);
    if (frame.line > 0)
        return fmt::format("{} {}:{}", name, baseName(frame.file), frame.line);
    return frame.module.empty() || name.starts_with(baseName(frame.module))
               ? name
               : fmt::format("{} ({})", name, baseName(frame.module));
}

const std::string& SiteFinder::labelOf(StackId node) {
    m_labels.resize(m_stacks.frames.size());
    std::string& label = m_labels[std::size_t(m_stacks.node(node).frame) - 1];
    if (label.empty())
        label = frameLabel(frameOf(node));
    return label;
}

bool SiteFinder::isPlumbing(StackId node) {
    const FrameClass whose = frameOf(node).whose;
    return whose == FrameClass::Plumbing || (whose == FrameClass::Runtime && underManaged(node));
}

bool SiteFinder::underManaged(StackId node) {
    while (m_underManaged.size() <= std::size_t(node)) {
        const StackNode& next = m_stacks.node(StackId(m_underManaged.size()));
        m_underManaged.push_back(m_stacks.frame(next.frame).managed || m_underManaged[std::size_t(next.caller)]);
    }
    return m_underManaged[std::size_t(node)];
}

StackId SiteFinder::leafOf(StackId stack) {
    for (StackId node = stack; node != StackId::None; node = m_stacks.node(node).caller)
        if (!isPlumbing(node))
            return node;
    return stack;
}

StackId SiteFinder::siteOf(StackId stack) {
    for (StackId node = stack; underManaged(node); node = m_stacks.node(node).caller)
        if (frameOf(node).managed && frameOf(node).whose != FrameClass::Plumbing)
            return node;
    return leafOf(stack);
}

bool SiteFinder::isRuntimeItself(StackId stack) {
    const SourceFrame& site = frameOf(siteOf(stack));
    return !site.managed && (site.module.empty() || site.whose == FrameClass::Runtime);
}

const std::string& SiteFinder::siteName(StackId stack) {
    return labelOf(siteOf(stack));
}

std::string SiteFinder::libraryName(StackId stack) {
    const std::string& module = frameOf(siteOf(stack)).module;
    return module.empty() ? "[generated code]" : std::string(baseName(module));
}

std::vector<std::string> SiteFinder::labels(StackId stack, std::size_t most) {
    std::vector<std::string> result;
    for (StackId node = siteOf(stack); node != StackId::None && result.size() < most; node = m_stacks.node(node).caller)
        result.push_back(labelOf(node));
    return result;
}

} // namespace tidemark
