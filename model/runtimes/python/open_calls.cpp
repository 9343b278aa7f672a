#include "model/runtimes/python/open_calls.h"

#include "model/runtimes/python/frames.h"

#include <algorithm>
#include <set>

namespace tidemark::python {

OpenCalls::OpenCalls(Heap& heap, std::span<const CallStack> stacks, std::span<const Node> tasks,
                     std::function<bool(const Objects::Name&)> isOwn)
    : m_heap(heap), m_isOwn(std::move(isOwn)) {
    addTasks(tasks);
    std::map<Address, std::size_t> ofTasks;
    for (std::size_t i = 0; i < m_calls.size(); ++i)
        ofTasks[m_calls[i].frame] = i;
    for (const CallStack& stack : stacks)
        addRunning(stack, &stack == stacks.data(), ofTasks);

    std::map<const Objects::Name*, std::int64_t> counts;
    for (const OpenCall& call : m_calls)
        ++counts[call.function];
    for (OpenCall& call : m_calls)
        call.calls = counts[call.function];
    std::ranges::stable_sort(m_calls, {}, [](const OpenCall& call) {
        return std::tuple(call.task != 0, call.calls, std::string_view(call.function->qualified));
    });
}

const Objects::Name* OpenCalls::nameOf(Address code, Address globals) {
    const auto [entry, isNew] = m_names.try_emplace(code);
    if (isNew)
        entry->second = m_heap.objects.nameOfFunction(code, globals);
    return &entry->second;
}

int OpenCalls::addWaiting(Address frame, Node task, int depth) {
    TargetMemory& memory = m_heap.objects.memory();
    const Layout& layout = m_heap.objects.layout();
    memory.budget().step();
    const Objects::Name* function =
        nameOf(memory.word(frame + layout.frameCode) & ~kReferenceTags, memory.word(frame + layout.frameGlobals));
    m_calls.push_back({.frame = frame, .function = function, .task = task, .depth = depth});
    return depth + (m_isOwn(*function) ? 1 : 0);
}

void OpenCalls::addTasks(std::span<const Node> tasks) {
    Objects& objects = m_heap.objects;
    const ObjectGraph& graph = m_heap.graph;
    std::map<Node, Address> frames;
    for (const Node task : tasks) {
        if (m_heap.typeOf(task)->form == Form::Greenlet) {
            int depth = 0;
            for (const Address frame : objects.framesOfGreenlet(graph.address(task)))
                depth = addWaiting(frame, task, depth);
        } else if (const Address frame = objects.frameOf(graph.address(task))) {
            frames[task] = frame;
        }
    }
    // A coroutine refers to the one that it awaits. In 3.10 its frame does, which is an object of its own.
    std::multimap<Node, Node> awaited;
    std::set<Node> inner;
    for (const auto& [task, frame] : frames) {
        const Node frameObject = objects.layout().generatorFrame == 0 ? m_heap.index->find(frame) : 0;
        for (const Node held : graph.edges.from(frameObject != 0 ? frameObject : task))
            if (held != task && frames.contains(held) && inner.insert(held).second)
                awaited.emplace(task, held);
    }
    std::vector<std::pair<Node, int>> ahead;
    for (const auto& [task, frame] : frames)
        if (!inner.contains(task))
            ahead.emplace_back(task, 0);
    while (!ahead.empty()) {
        const auto [task, depth] = ahead.back();
        ahead.pop_back();
        const int within = addWaiting(frames[task], task, depth);
        for (auto [entry, end] = awaited.equal_range(task); entry != end; ++entry)
            ahead.emplace_back(entry->second, within);
    }
}

void OpenCalls::addRunning(const CallStack& stack, bool isMain, const std::map<Address, std::size_t>& ofTasks) {
    int depth = 0;
    bool inTask = false;
    const Objects::Name* caller = nullptr;
    for (const Call& call : stack) {
        const Objects::Name* function = nameOf(call.code, call.globals);
        const auto known = ofTasks.find(call.frame);
        const bool isKnown = known != ofTasks.end() && m_calls[known->second].function == function;
        // A task has the same depth as it has while it waits, even if it has ended since its stack was read.
        if (!inTask && (isKnown || call.isCoroutine)) {
            depth = 0;
            inTask = true;
        }
        if (isKnown) {
            m_calls[known->second].depth = depth;
        } else {
            m_calls.push_back({.frame = call.frame,
                               .function = function,
                               .running = &call,
                               .depth = depth,
                               .ofMainThread = isMain && !inTask,
                               .caller = inTask ? nullptr : caller});
        }
        if (Objects& objects = m_heap.objects;
            isUsersFile(objects.text(objects.memory().word(call.code + objects.layout().codeFile))))
            caller = function;
        depth += m_isOwn(*function) ? 1 : 0;
    }
}

} // namespace tidemark::python
