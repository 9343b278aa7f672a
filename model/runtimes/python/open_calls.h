// Every call that has not returned, in a thread or in a task, and how deep it lies.
#pragma once

#include "model/runtimes/python/graph_reader.h"

#include <functional>

namespace tidemark::python {

struct OpenCall {
    Address frame = 0;
    const Objects::Name* function = nullptr;
    const Call* running = nullptr; ///< Null for a task's, whose frame can be read at any time.
    Node task = 0;                 ///< The coroutine or the greenlet that has its frame, if any.
    int depth = 0;                 ///< How many of the program's own functions it lies within, in its thread or task.
    bool ofMainThread = false;     ///< And within no task.
    std::int64_t calls = 0;        ///< Of its function.
    const Objects::Name* caller = nullptr; ///< The innermost of the user's own functions that it runs within.
};

class OpenCalls {
public:
    /// `tasks` are the coroutines and the greenlets.
    OpenCalls(Heap& heap, std::span<const CallStack> stacks, std::span<const Node> tasks,
              std::function<bool(const Objects::Name&)> isOwn);

    /// In an order that does not depend on which task was running.
    const std::vector<OpenCall>& all() const { return m_calls; }

private:
    const Objects::Name* nameOf(Address code, Address globals);
    /// Returns the depth of what it calls.
    int addWaiting(Address frame, Node task, int depth);
    void addTasks(std::span<const Node> tasks);
    void addRunning(const CallStack& stack, bool isMain, const std::map<Address, std::size_t>& ofTasks);

    Heap& m_heap;
    std::function<bool(const Objects::Name&)> m_isOwn;
    std::map<Address, Objects::Name> m_names; ///< By code object.
    std::vector<OpenCall> m_calls;
};

} // namespace tidemark::python
