#include "model/record/heap_scribe.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr const char* kSite = "site";
constexpr const char* kLibrary = "library";
constexpr const char* kThread = "thread";

template <typename T>
void moveTo(std::vector<T>& target, std::vector<T>& source) {
    std::ranges::move(source, std::back_inserter(target));
    source.clear();
}

} // namespace

HeapScribe::HeapScribe(Journal& journal)
    : m_journal(journal), m_thread([this](const std::stop_token& stop) { work(stop); }) {}

HeapScribe::~HeapScribe() = default;

void HeapScribe::add(HeapNews news) {
    const std::scoped_lock lock(m_mutex);
    m_queue.push_back(std::move(news));
    m_arrived.notify_one();
}

void HeapScribe::work(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    while (m_arrived.wait(lock, stop, [this] { return !m_queue.empty(); })) {
        HeapNews news = std::move(m_queue.front());
        m_queue.pop_front();
        lock.unlock();
        write(news);
        lock.lock();
    }
}

StackId HeapScribe::nodeOf(StackId caller, const SourceFrame& frame) {
    const auto [frameEntry, newFrame] = m_frameIds.try_emplace(frame, FrameId(m_table.frames.size() + 1));
    if (newFrame) {
        m_table.frames.push_back(frame);
        m_unsent.frames.push_back(frame);
    }
    const auto [node, newNode] = m_nodeIds.emplace(std::uint64_t(caller) << 32 | std::uint64_t(frameEntry->second));
    if (newNode) {
        m_unsent.stackNodes.push_back(m_table.nodes.emplace_back(StackNode{caller, frameEntry->second}));
        node = StackId(m_table.nodes.size());
    }
    return node;
}

StackId HeapScribe::resolve(const HeapNews& news, ProcessState& state, std::uint32_t index) {
    RawStack& stack = *news.stacks.items()[index];
    if (stack.resolved != StackId::None)
        return stack.resolved;
    StackId node = stack.frames.empty() ? nodeOf({}, {.function = "[unknown]"}) : StackId::None;
    bool refreshed = false;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
        if (frame->python) {
            node = nodeOf(node, *frame->python);
            continue;
        }
        if (frame->module) {
            const std::vector<SourceFrame>& frames = frame->module->framesAt(frame->address);
            for (auto source = frames.rbegin(); source != frames.rend(); ++source)
                node = nodeOf(node, *source);
            continue;
        }
        if (!state.perfMap)
            state.perfMap.emplace(news.pid, news.innerPid);
        if (!std::exchange(refreshed, true))
            state.perfMap->refresh();
        const std::string name = state.perfMap->nameAt(frame->address);
        node = nodeOf(node, {.function = name.empty() ? "[generated code]" : name});
    }
    return stack.resolved = node;
}

void HeapScribe::writeGroups(ProcessId process, ProcessState& state, Time time) {
    for (auto& [key, group] : state.groups) {
        if (group.bytes == group.written)
            continue;
        const auto makeKey = [&, &name = key] { return SeriesKey{name.first, name.second, process}; };
        // The old size held until the snapshot before, and the curve must say so.
        if (state.lastTime >= Time::zero() && (!group.track.started() || group.track.lastTime() < state.lastTime))
            group.track.add(m_journal, {state.lastTime, group.written}, makeKey);
        group.track.add(m_journal, {time, group.written = group.bytes}, makeKey);
    }
    state.lastTime = time;
}

void HeapScribe::writeSnapshot(const HeapNews& news, ProcessState& state, HeapLedger::Snapshot& snapshot) {
    HeapSnapshot& stored = snapshot.changes;
    stored.process = news.process;
    stored.time = std::max(stored.time, state.lastTime + 1us);
    if (state.startsAfresh)
        for (auto& [key, group] : state.groups)
            group.bytes = 0;
    for (Holding& holding : stored.holdings) {
        holding.stack = resolve(news, state, std::uint32_t(holding.stack));
        const auto [entry, isNew] = state.siteAndLibrary.try_emplace(holding.stack);
        if (isNew)
            entry->second = {&state.groups[{kSite, m_sites.siteName(holding.stack)}],
                             &state.groups[{kLibrary, m_sites.libraryName(holding.stack)}]};
        for (GroupTrack* group :
             {entry->second.first, entry->second.second, &state.groups[{kThread, m_threadNames[holding.thread]}]})
            group->bytes += holding.amount.bytes;
    }
    // A new program's first changes are all that it has.
    stored.whole = std::exchange(state.startsAfresh, false) || snapshot.whole;
    if (snapshot.whole) {
        stored.holdings = std::move(*snapshot.whole);
        for (Holding& holding : stored.holdings)
            holding.stack = resolve(news, state, std::uint32_t(holding.stack));
    }
    writeGroups(news.process, state, stored.time);
    if (stored.whole || !stored.holdings.empty())
        m_unsent.heapSnapshots.push_back(std::move(stored));
}

void HeapScribe::write(HeapNews& news) {
    ProcessState& state = m_processes[news.process];
    m_threadNames.insert(m_threadNames.end(), news.newThreadNames.begin(), news.newThreadNames.end());
    for (HeapLedger::Snapshot& snapshot : news.snapshots)
        writeSnapshot(news, state, snapshot);
    for (const auto& [stack, amount] : news.allocated)
        m_unsent.allocated.push_back({news.process, resolve(news, state, stack), amount});
    for (const HeapStream::Incident& incident : news.incidents) {
        const StackId stack = resolve(news, state, incident.stack);
        // No program has 64 PiB, and sizes beyond that are how an overflow in the program shows.
        m_unsent.events.push_back({incident.kind,
                                   {incident.time, incident.time},
                                   news.process,
                                   fmt::to_string(fmt::join(m_sites.labels(stack, 32), "\n")),
                                   incident.size >> 56 ? std::nullopt : std::optional(Bytes(incident.size)),
                                   stack});
    }
    m_journal.edit([&](Changes& changes) {
        moveTo(changes.frames, m_unsent.frames);
        moveTo(changes.stackNodes, m_unsent.stackNodes);
        moveTo(changes.threadNames, news.newThreadNames);
        moveTo(changes.heapSnapshots, m_unsent.heapSnapshots);
        moveTo(changes.allocated, m_unsent.allocated);
        moveTo(changes.events, m_unsent.events);
    });

    if (news.ending == HeapNews::Ending::Replaced) {
        state.startsAfresh = true;
        HeapLedger::Snapshot nothing{.changes = {.time = state.lastTime}};
        news = {.process = news.process, .snapshots = {nothing}};
        write(news);
    } else if (news.ending == HeapNews::Ending::Lost) {
        for (auto& [key, group] : state.groups) {
            group.track.openGap(m_journal);
            group.written = group.bytes = kUnknown;
        }
        state.startsAfresh = true;
    } else if (news.ending == HeapNews::Ending::Final) {
        m_processes.erase(news.process);
    }
}

} // namespace tidemark
