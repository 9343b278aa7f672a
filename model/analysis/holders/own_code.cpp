#include "model/analysis/holders/own_code.h"

#include "model/core/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

namespace tidemark {
namespace {

bool containsAny(std::string_view text, std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != std::string_view::npos; });
}

bool isInPackage(const SourceFrame& frame) {
    return frame.managed &&
           containsAny(frame.file, {"-packages/", "/node_modules/", "/pkg/mod/", "/vendor/", "julia/packages/"});
}

/// A class does not say where it came from, but libraries keep to their makers' names.
bool isJavaLibrary(const SourceFrame& frame) {
    return frame.file.ends_with(".java") &&
           std::ranges::any_of(std::array{"org/apache/", "org/springframework/", "org/hibernate/", "org/eclipse/",
                                          "io/netty/", "com/fasterxml/", "com/google/", "ch/qos/", "jakarta/",
                                          "kotlin/", "scala/"},
                               [&](const char* maker) { return frame.file.starts_with(maker); });
}

bool isInstalled(const SourceFrame& frame) {
    // A script in bin/ without an ending is a launcher that an installer wrote.
    if (frame.managed)
        return isInPackage(frame) || frame.file.starts_with('<') || containsAny(frame.file, {"/lib/python3"}) ||
               (containsAny(frame.file, {"/bin/"}) && baseName(frame.file).find('.') == std::string::npos) ||
               isJavaLibrary(frame);
    return frame.line == 0 || frame.module.starts_with("/usr/lib") || frame.module.starts_with("/lib") ||
           containsAny(frame.module, {"-packages/"}) ||
           containsAny(frame.file, {"/usr/include/", "/.cargo/registry/", "/pkg/mod/", "/third_party/", "/_deps/"});
}

} // namespace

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
    return known->second =
               m_globs.empty() ? !isInstalled(frame) && !isPlumbing(frame) : std::ranges::any_of(m_globs, matches);
}

bool OwnCode::isOwn(StackId node, StackId line) {
    return line != StackId::None && frameOf(node).managed == frameOf(line).managed &&
           (isOwn(node) || (!isOwn(line) && frameOf(node).module == frameOf(line).module));
}

StackId OwnCode::lineOf(StackId stack) {
    const StackId own = ownLineOf(stack);
    return own == StackId::None ? m_sites.siteOf(stack) : own;
}

StackId OwnCode::ownLineOf(StackId stack) {
    const StackId site = m_sites.siteOf(stack);
    const std::string* entryPackage = nullptr;
    for (StackId node = m_globs.empty() ? site : stack; node != StackId::None; node = m_stacks.node(node).caller) {
        // An interpreter that was built here is still not the user's program.
        if (isOwn(node) && (frameOf(node).managed || !frameOf(site).managed || !m_globs.empty()))
            return node;
        entryPackage = isInPackage(frameOf(node)) ? &frameOf(node).module : entryPackage;
    }
    for (StackId node = site; entryPackage && m_globs.empty() && node != StackId::None;
         node = m_stacks.node(node).caller)
        if (frameOf(node).module == *entryPackage)
            return node;
    return StackId::None;
}

StackId OwnCode::beneathOf(StackId stack, StackId line) {
    const StackId site = m_sites.siteOf(stack);
    if (site != line && frameOf(site).line > 0)
        return site;
    // Deep inside a library without sources, names mean little to its user, if there are any.
    const StackId leaf = m_sites.leafOf(stack);
    StackId entry = site == line ? StackId::None : site;
    for (StackId node = leaf; node != line && node != StackId::None && frameOf(node).module == frameOf(leaf).module;
         node = m_stacks.node(node).caller)
        if (!frameOf(node).function.starts_with(baseName(frameOf(node).module)))
            entry = node;
    return entry;
}

std::string OwnCode::labelOf(StackId node) const {
    SourceFrame frame = frameOf(node);
    frame.module = frame.module.substr(0, frame.module.find(".cpython-"));
    const std::size_t package = frame.managed ? frame.file.rfind("/" + frame.module + "/") : std::string::npos;
    // A script may lie in a folder of its own name, which makes that no package.
    if (package == std::string::npos || frame.line == 0 || baseName(frame.file) == frame.module + ".py")
        return frameLabel(frame);
    return fmt::format("{} {}:{}", frame.function, frame.file.substr(package + 1), frame.line);
}

std::string OwnCode::tellingCaller(StackId node) {
    const auto callerOf = [&](StackId callee) {
        const StackId caller = m_stacks.node(callee).caller;
        return caller == StackId::None || !isOwn(caller) ? std::string() : functionName(frameOf(caller));
    };
    std::string caller = callerOf(node);
    for (std::size_t other = 1; other <= m_stacks.nodes.size() && !caller.empty(); ++other)
        if (m_stacks.node(StackId(other)).frame == m_stacks.node(node).frame && !callerOf(StackId(other)).empty() &&
            callerOf(StackId(other)) != caller)
            return caller;
    return {};
}

} // namespace tidemark
