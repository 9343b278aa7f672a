// Decides which frame of a stack is the user's own, in every language.
#pragma once

#include "model/analysis/holders/sites.h"

namespace tidemark {

class OwnCode {
public:
    /// If there are `globs`, the user's code is that whose source path or library matches one. `stacks` must outlive
    /// this.
    OwnCode(const StackTable& stacks, std::vector<std::string> globs)
        : m_stacks(stacks), m_sites(stacks), m_globs(std::move(globs)) {}

    /// The innermost node of code that is not installed, or else of the package that the program starts in. None if
    /// there is neither. What only started an event loop is not the line of the tasks that it runs.
    StackId ownLineOf(StackId stack);
    /// The same, or failing that the site, or its nearest caller with a name.
    StackId lineOf(StackId stack);
    /// The library's code that allocates for the stack's `line`: its own line, or the function by which it was entered.
    StackId beneathOf(StackId stack, StackId line);
    /// The function by which a stack's innermost managed frame called native code that is not its runtime's, or None.
    StackId nativeCallOf(StackId stack);
    /// The innermost node of an extension that was calling, or None.
    StackId extensionOf(StackId stack);
    /// Whether a node of this stack is the user's. `line` is the stack's own line.
    bool isOwn(StackId node, StackId line);
    /// "order shop/views.py:44": a file goes by its path in its package.
    std::string labelOf(StackId node) const;
    /// "shop/views.py:44", or empty without line information.
    std::string placeOf(StackId node) const;
    /// The function that called a node's, if other code calls it too. Else empty.
    std::string tellingCaller(StackId node);

    SiteFinder& sites() { return m_sites; }
    const SourceFrame& frameOf(StackId node) const { return m_stacks.frame(m_stacks.node(node).frame); }
    StackId callerOf(StackId node) const { return m_stacks.node(node).caller; }

private:
    bool isOwn(StackId node);

    const StackTable& m_stacks;
    SiteFinder m_sites;
    std::vector<std::string> m_globs;
    std::map<FrameId, bool> m_own;
};

} // namespace tidemark
