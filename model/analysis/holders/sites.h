// Names the code that is responsible for a stack.
#pragma once

#include "model/core/stacks.h"

namespace tidemark {

/// Without return type, template arguments and parameters: "ns::Cache::add".
std::string shortFunctionName(std::string_view demangled);

/// Short, unless it is Python's, which has nothing to leave out.
std::string functionName(const SourceFrame& frame);

/// Allocators, the standard libraries and well-known wrappers: code that allocates for someone else.
bool isPlumbing(const SourceFrame& frame);

/// "Cache::add cache.cpp:31", or "deflate (libz.so.1)" without line information.
std::string frameLabel(const SourceFrame& frame);

/// Finds each stack's site, and remembers what it has worked out.
class SiteFinder {
public:
    /// `stacks` may grow, and must outlive this.
    explicit SiteFinder(const StackTable& stacks) : m_stacks(stacks) {}

    /// The node of the site: the innermost Python frame that is not plumbing, or else the leaf.
    StackId siteOf(StackId stack);
    /// The innermost node that is not plumbing; the innermost of all if there is none.
    StackId leafOf(StackId stack);
    /// An interpreter's own frames are plumbing in a stack that has Python frames.
    bool isPlumbing(StackId node) {
        return factsOf(node).plumbing || (factsOf(node).interpreter && underManaged(node));
    }
    /// Whether a collected runtime took this for its heap or its own work. `runtimes` are the run's events that name
    /// them.
    bool isRuntimeItself(StackId stack, const std::vector<std::string>& runtimes);
    const std::string& siteName(StackId stack);
    std::string libraryName(StackId stack);
    /// Innermost first, from the site outwards.
    std::vector<std::string> labels(StackId stack, std::size_t most);

private:
    struct Facts {
        bool plumbing = false;
        bool interpreter = false;
        std::string label;
    };
    const Facts& factsOf(StackId stack);
    bool underManaged(StackId node);

    const StackTable& m_stacks;
    std::vector<std::optional<Facts>> m_frames;
    std::vector<bool> m_underManaged{false}; ///< By node.
};

} // namespace tidemark
