// Names the code that is responsible for a stack.
#pragma once

#include "model/core/stacks.h"

#include <deque>

namespace tidemark {

/// The short one, or "module+0x1234" where there is no symbol.
const std::string& functionName(const SourceFrame& frame);

/// "Cache::add cache.cpp:31", or "deflate (libz.so.1)" without line information.
std::string frameLabel(const SourceFrame& frame);

/// Finds each stack's site, and remembers what it has worked out.
class SiteFinder {
public:
    /// `stacks` may grow, and must outlive this.
    explicit SiteFinder(const StackTable& stacks) : m_stacks(stacks) {}

    /// The node of the site: the innermost managed frame that is not plumbing, or else the leaf.
    StackId siteOf(StackId stack);
    /// The innermost node that is not plumbing; the innermost of all if there is none.
    StackId leafOf(StackId stack);
    /// An interpreter's own frames are plumbing in a stack that has managed frames.
    bool isPlumbing(StackId node);
    /// Whether a runtime took this for its heap or its own work. It says something only of a collected one.
    bool isRuntimeItself(StackId stack);
    const std::string& siteName(StackId stack);
    std::string libraryName(StackId stack);
    /// Innermost first, from the site outwards.
    std::vector<std::string> labels(StackId stack, std::size_t most);

private:
    const SourceFrame& frameOf(StackId node) const { return m_stacks.frame(m_stacks.node(node).frame); }
    const std::string& labelOf(StackId node);
    bool underManaged(StackId node);

    const StackTable& m_stacks;
    std::deque<std::string> m_labels;        ///< By frame. Empty until it is asked for.
    std::vector<bool> m_underManaged{false}; ///< By node.
};

} // namespace tidemark
