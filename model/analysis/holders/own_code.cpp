#include "model/analysis/holders/own_code.h"

#include <fmt/format.h>
#include <fnmatch.h>

namespace tidemark {

bool OwnCode::isOwn(StackId node) {
    const auto [known, isNew] = m_own.try_emplace(m_stacks.node(node).frame);
    if (!isNew)
        return known->second;
    const SourceFrame& frame = frameOf(node);
    const auto matches = [&](const std::string& glob) {
        return std::ranges::any_of(std::array{frame.file, frame.module}, [&](const std::string& path) {
            return fnmatch(glob.c_str(), path.c_str(), 0) == 0 || fnmatch(("*/" + glob).c_str(), path.c_str(), 0) == 0;
        });
    };
    return known->second = m_globs.empty() ? frame.whose == FrameClass::User : std::ranges::any_of(m_globs, matches);
}

bool OwnCode::isOwn(StackId node, StackId line) {
    return line != StackId::None && frameOf(node).managed == frameOf(line).managed &&
           (isOwn(node) || (!isOwn(line) && frameOf(node).module == frameOf(line).module));
}

StackId OwnCode::lineOf(StackId stack) {
    // Further out, a name is only that of the program's main loop.
    constexpr int kMostUnnamedCallers = 4;
    if (const StackId own = ownLineOf(stack); own != StackId::None)
        return own;
    const StackId site = m_sites.siteOf(stack);
    int skipped = 0;
    for (StackId node = site; node != StackId::None && skipped <= kMostUnnamedCallers && !m_sites.isPlumbing(node);
         node = callerOf(node)) {
        if (!frameOf(node).shortName.empty() && !frameOf(node).helper)
            return node;
        skipped += frameOf(node).helper ? 0 : 1;
    }
    return site;
}

StackId OwnCode::ownLineOf(StackId stack) {
    const StackId site = m_sites.siteOf(stack);
    StackId innermostOfAPackage = StackId::None;
    const std::string* entryPackage = nullptr;
    for (StackId node = m_globs.empty() ? site : stack; node != StackId::None; node = callerOf(node)) {
        const SourceFrame& frame = frameOf(node);
        // An interpreter that was built here is still not the user's program.
        if (isOwn(node) && (frame.managed || !frameOf(site).managed || !m_globs.empty()))
            return node;
        if (frame.whose == FrameClass::Loop && node != site && m_globs.empty())
            return innermostOfAPackage;
        if (frame.managed && frame.whose == FrameClass::Package) {
            innermostOfAPackage = entryPackage ? innermostOfAPackage : node;
            entryPackage = &frame.module;
        }
    }
    for (StackId node = site; entryPackage && m_globs.empty() && node != StackId::None; node = callerOf(node))
        if (frameOf(node).module == *entryPackage)
            return node;
    return StackId::None;
}

StackId OwnCode::nativeCallOf(StackId stack) {
    const StackId site = m_sites.siteOf(stack);
    StackId entry = StackId::None;
    for (StackId node = stack; frameOf(site).managed && !frameOf(node).managed; node = callerOf(node))
        if (!m_sites.isPlumbing(node) && !frameOf(node).shortName.empty())
            entry = node;
    return entry;
}

StackId OwnCode::extensionOf(StackId stack) {
    // A package's extension also keeps what its callbacks return. The standard library's are in every stack, as
    // callers.
    bool inCallback = false;
    for (StackId node = stack; node != StackId::None && frameOf(node).whose != FrameClass::Loop;
         node = callerOf(node)) {
        const SourceFrame& frame = frameOf(node);
        if (frame.extension && (!inCallback || frame.whose != FrameClass::Standard))
            return node;
        inCallback |= frame.managed;
    }
    return StackId::None;
}

StackId OwnCode::beneathOf(StackId stack, StackId line) {
    const StackId site = m_sites.siteOf(stack);
    if (site != line && frameOf(site).line > 0)
        return site;
    if (frameOf(site).managed || !isOwn(line))
        return StackId::None;
    // Deep inside a library without sources, names mean little to its user, if there are any.
    StackId entry = site == line ? StackId::None : site;
    for (StackId node = site; node != line && node != StackId::None && frameOf(node).module == frameOf(site).module;
         node = callerOf(node))
        if (!frameOf(node).shortName.empty())
            entry = node;
    return entry;
}

std::string OwnCode::placeOf(StackId node) const {
    const SourceFrame& frame = frameOf(node);
    return frame.line > 0 ? fmt::format("{}:{}", frame.shortFile, frame.line) : "";
}

std::string OwnCode::labelOf(StackId node) const {
    const SourceFrame& frame = frameOf(node);
    if (frame.line > 0)
        return fmt::format("{} {}", functionName(frame), placeOf(node));
    return frame.shortName.empty() || frame.library.empty() ? functionName(frame)
                                                            : fmt::format("{} ({})", frame.shortName, frame.library);
}

std::string OwnCode::tellingCaller(StackId node) {
    const auto ownCallerOf = [&](StackId callee) {
        const StackId caller = m_stacks.node(callee).caller;
        return caller == StackId::None || !isOwn(caller) ? std::string() : functionName(frameOf(caller));
    };
    std::string caller = ownCallerOf(node);
    for (std::size_t other = 1; other <= m_stacks.nodes.size() && !caller.empty(); ++other)
        if (m_stacks.node(StackId(other)).frame == m_stacks.node(node).frame && !ownCallerOf(StackId(other)).empty() &&
            ownCallerOf(StackId(other)) != caller)
            return caller;
    return {};
}

} // namespace tidemark
