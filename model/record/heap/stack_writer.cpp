#include "model/record/heap/stack_writer.h"

#include "model/runtimes/frames.h"
#include "model/runtimes/runtimes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

/// Keeps the replay of a question short.
constexpr std::size_t kChangesPerWhole = 16;
/// How long a census waits for this thread.
constexpr Time kPatienceOfACensus = 5s;

template <typename T>
void moveTo(std::vector<T>& target, std::vector<T>& source) {
    std::ranges::move(source, std::back_inserter(target));
    source.clear();
}

SourceFrame adopted(SourceFrame frame) {
    for (const RuntimeKind& kind : runtimeKinds())
        if (kind.adoptFrame)
            kind.adoptFrame(frame);
    return frame;
}

} // namespace

StackWriter::StackWriter(Journal& journal, SourceOptions sources)
    : m_journal(journal), m_code(m_table, sources.own), m_sources(m_table, std::move(sources)),
      m_thread(journal.startThread([this](const std::stop_token& stop) { work(stop); })) {}

StackWriter::~StackWriter() = default;

void StackWriter::add(HeapUpdate update) {
    const std::scoped_lock lock(m_mutex);
    if (update.ending != HeapUpdate::Ending::None)
        m_withAgent.erase(update.process);
    else if (!update.runtimeStacks && !update.liveBlocks)
        m_withAgent.insert(update.process);
    m_queue.push_back(std::move(update));
    m_arrived.notify_one();
}

std::vector<SampledBlock> StackWriter::sampledBlocks(ProcessId process) {
    const std::scoped_lock oneAtATime(m_asking);
    std::unique_lock lock(m_mutex);
    if (!m_withAgent.contains(process))
        return {};
    m_question = process;
    m_answer.reset();
    if (!m_answered.wait_for(lock, kPatienceOfACensus, [&] { return m_answer && m_answer->first == process; }))
        return {};
    return std::exchange(m_answer, {})->second;
}

std::string StackWriter::labelOfLine(FrameId line) {
    const std::scoped_lock lock(m_mutex);
    return m_labels[line];
}

std::optional<ProcessId> StackWriter::takeQuestion() {
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_question, {});
}

std::vector<StackId> StackWriter::addRuntimeStacks(ProcessId process, HeapSource source, Time time,
                                                   std::vector<LiveStack> stacks) {
    const std::size_t count = stacks.size();
    const auto promise = std::make_shared<std::promise<std::vector<StackId>>>();
    auto ids = promise->get_future();
    add({.process = process,
         .source = std::move(source),
         .runtimeStacks = HeapUpdate::RuntimeStacks{time, std::move(stacks), promise}});
    return ids.wait_for(kPatienceOfACensus) == std::future_status::ready ? ids.get() : std::vector<StackId>(count);
}

FrameId StackWriter::lineOf(StackId stack) {
    const auto [known, isNew] = m_lines.try_emplace(stack);
    if (isNew) {
        const StackId line = m_code.lineOf(stack);
        known->second = m_table.node(line).frame;
        const std::string place = m_code.placeOf(line);
        m_unsent.lines.emplace_back(stack, place.empty() ? m_code.labelOf(line) : place);
        const SourceFrame& frame = m_code.frameOf(line);
        const std::scoped_lock lock(m_mutex);
        if (!frame.shortName.empty() && frame.whose != FrameClass::Plumbing)
            m_labels.try_emplace(known->second, m_code.labelOf(line));
    }
    return known->second;
}

void StackWriter::send() {
    m_journal.edit([&](Changes& changes) {
        moveTo(changes.frames, m_unsent.frames);
        moveTo(changes.stackNodes, m_unsent.stackNodes);
        moveTo(changes.threadNames, m_unsent.threadNames);
        moveTo(changes.heapSnapshots, m_unsent.heapSnapshots);
        moveTo(changes.allocated, m_unsent.allocated);
        moveTo(changes.events, m_unsent.events);
        moveTo(changes.lines, m_unsent.lines);
    });
}

void StackWriter::answer(const HeapUpdate& update) {
    std::vector<SampledBlock> blocks;
    ProcessState& state = m_processes[update.process];
    for (const auto& [address, amount, raw] : *update.liveBlocks) {
        const StackId stack = resolve(update, state, raw);
        const FrameId line = lineOf(stack);
        const SourceFrame& frame = m_table.frame(line);
        const std::hash<std::string_view> hash;
        const std::size_t function = hash(frame.file) ^ hash(frame.function);
        blocks.push_back({address, amount, stack, line, std::uint32_t(function)});
    }
    send();
    const std::scoped_lock lock(m_mutex);
    m_answer.emplace(update.process, std::move(blocks));
    m_answered.notify_one();
}

void StackWriter::work(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    while (m_arrived.wait(lock, stop, [this] { return !m_queue.empty(); })) {
        HeapUpdate update = std::move(m_queue.front());
        m_queue.pop_front();
        lock.unlock();
        if (update.liveBlocks)
            answer(update);
        else
            write(update);
        lock.lock();
    }
}

StackId StackWriter::nodeOf(StackId caller, const SourceFrame& frame) {
    const auto [frameEntry, newFrame] = m_frameIds.try_emplace(frame, FrameId(m_table.frames.size() + 1));
    if (newFrame) {
        m_table.frames.push_back(classed(frame));
        m_unsent.frames.push_back(frame);
    }
    const auto [node, newNode] = m_nodeIds.emplace(std::uint64_t(caller) << 32 | std::uint64_t(frameEntry->second));
    if (newNode) {
        m_unsent.stackNodes.push_back(m_table.nodes.emplace_back(StackNode{caller, frameEntry->second}));
        node = StackId(m_table.nodes.size());
    }
    return node;
}

StackId StackWriter::resolve(const HeapUpdate& update, ProcessState& state, std::uint32_t index) {
    RawStack& stack = *update.stacks.items()[index];
    if (stack.resolved != StackId::None)
        return stack.resolved;
    StackId node = stack.frames.empty() ? nodeOf({}, {.function = "[unknown]"}) : StackId::None;
    bool refreshed = false;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
        if (frame->python) {
            node = nodeOf(node, *frame->python);
            continue;
        }
        if (!frame->module && !state.jitImages)
            state.jitImages.emplace(update.source.pid);
        if (const std::vector<SourceFrame> frames =
                frame->module ? frame->module->framesAt(frame->address) : state.jitImages->framesAt(frame->address);
            !frames.empty()) {
            for (auto source = frames.rbegin(); source != frames.rend(); ++source)
                node = nodeOf(node, adopted(*source));
            continue;
        }
        if (!state.perfMap)
            state.perfMap.emplace(update.source.files.withRightsOf(update.source.pid), update.source.innerPid);
        if (!std::exchange(refreshed, true))
            state.perfMap->refresh();
        const std::string name = state.perfMap->nameAt(frame->address);
        node = nodeOf(node, {.function = name.empty() ? "[generated code]" : name});
    }
    stack.frames = std::vector<RawStack::Frame>();
    return stack.resolved = node;
}

void StackWriter::writeGroups(ProcessId process, ProcessState& state, Time time) {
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

std::int32_t StackWriter::threadIndex(const std::string& name) {
    const auto known = std::ranges::find(m_threadNames, name);
    if (known != m_threadNames.end())
        return std::int32_t(known - m_threadNames.begin());
    m_threadNames.push_back(name);
    m_unsent.threadNames.push_back(name);
    return std::int32_t(m_threadNames.size() - 1);
}

void StackWriter::count(const HeapUpdate& update, ProcessState& state, const Batch& change) {
    const auto [entry, isNew] = state.siteAndLibrary.try_emplace(change.stack);
    if (isNew)
        entry->second = {&state.groups[{Dimension::Site, m_sites.siteName(change.stack)}],
                         &state.groups[{Dimension::Library, m_sites.libraryName(change.stack)}]};
    for (GroupTrack* group :
         {entry->second.first, entry->second.second, &state.groups[{Dimension::Thread, m_threadNames[change.thread]}]})
        group->bytes += change.amount.bytes;
    if (auto source = m_sources.add(change.stack, change.amount.bytes, update.source))
        m_unsent.events.push_back(std::move(*source));
}

void StackWriter::writeSnapshot(const HeapUpdate& update, ProcessState& state, HeapLedger::Snapshot& snapshot) {
    const auto translate = [&](Batch& batch) {
        batch.stack = resolve(update, state, std::uint32_t(batch.stack));
        batch.thread = m_agentThreads[batch.thread];
    };
    HeapSnapshot& stored = snapshot.changes;
    stored.process = update.process;
    stored.time = std::max(stored.time, state.lastTime + 1us);
    state.hasAgent = true;
    if (state.startsAfresh) {
        state.ofRuntime.clear();
        for (auto& [key, group] : state.groups)
            group.bytes = 0;
    }
    for (Batch& batch : stored.batches) {
        translate(batch);
        count(update, state, batch);
    }
    // A new program's first changes are all that it has.
    stored.whole = std::exchange(state.startsAfresh, false) || snapshot.whole;
    if (snapshot.whole) {
        stored.batches = std::move(*snapshot.whole);
        std::ranges::for_each(stored.batches, translate);
        for (const auto& [stack, batch] : state.ofRuntime)
            stored.batches.push_back(batch);
    }
    writeGroups(update.process, state, stored.time);
    if (stored.whole || !stored.batches.empty())
        m_unsent.heapSnapshots.push_back(std::move(stored));
}

/// A runtime does not say when a block was made, so all of a stack's count as old as the stack.
void StackWriter::writeRuntimeStacks(const HeapUpdate& update, ProcessState& state) {
    HeapSnapshot stored{update.process, std::max(update.runtimeStacks->time, state.lastTime + 1us)};
    const std::int32_t thread = threadIndex(update.source.name + " heap");
    std::map<StackId, Amount> changes;
    std::vector<StackId> ids;
    for (const LiveStack& live : update.runtimeStacks->stacks) {
        StackId node = live.frames.empty() ? nodeOf({}, {.function = "[unknown]"}) : StackId::None;
        for (const SourceFrame& frame : std::views::reverse(live.frames))
            node = nodeOf(node, frame);
        changes[node] += live.amount;
        ids.push_back(node);
        lineOf(node); // A holding may refer to it.
    }
    update.runtimeStacks->ids->set_value(std::move(ids));
    if (state.startsAfresh)
        return;
    for (const auto& [stack, batch] : state.ofRuntime)
        changes[stack] += -batch.amount;
    for (const auto& [stack, change] : changes) {
        if (change == Amount{})
            continue;
        Batch& batch = state.ofRuntime.try_emplace(stack, Batch{stack, thread, stored.time}).first->second;
        batch.amount += change;
        count(update, state, stored.batches.emplace_back(Batch{stack, thread, batch.born, change}));
    }
    std::erase_if(state.ofRuntime, [](const auto& entry) { return entry.second.amount == Amount{}; });

    // With an agent, its ledger says when to write them whole.
    state.changesOfRuntime += stored.batches.size();
    stored.whole = !state.hasAgent && state.changesOfRuntime > kChangesPerWhole * (state.ofRuntime.size() + 1);
    if (stored.whole) {
        state.changesOfRuntime = 0;
        stored.batches.clear();
        for (const auto& [stack, batch] : state.ofRuntime)
            stored.batches.push_back(batch);
    }
    writeGroups(update.process, state, stored.time);
    if (stored.whole || !stored.batches.empty())
        m_unsent.heapSnapshots.push_back(std::move(stored));
}

void StackWriter::write(HeapUpdate& update) {
    ProcessState& state = m_processes[update.process];
    for (const std::string& name : update.newThreadNames)
        m_agentThreads.push_back(threadIndex(name));
    for (HeapLedger::Snapshot& snapshot : update.snapshots)
        writeSnapshot(update, state, snapshot);
    if (update.runtimeStacks)
        writeRuntimeStacks(update, state);
    for (const auto& [stack, amount] : update.allocated)
        m_unsent.allocated.push_back({update.process, resolve(update, state, stack), amount});
    for (const HeapStream::Incident& incident : update.incidents) {
        const StackId stack = resolve(update, state, incident.stack);
        // No program has 64 PiB, and sizes beyond that are how an overflow in the program shows.
        m_unsent.events.push_back({incident.kind,
                                   {incident.time, incident.time},
                                   update.process,
                                   fmt::to_string(fmt::join(m_sites.labels(stack, 32), "\n")),
                                   incident.size >> 56 ? std::nullopt : std::optional(Bytes(incident.size)),
                                   stack});
    }
    send();

    if (update.ending == HeapUpdate::Ending::Replaced) {
        state.startsAfresh = true;
        state.jitImages.reset();
        HeapLedger::Snapshot nothing{.changes = {.time = state.lastTime}};
        update = {.process = update.process, .source = update.source, .snapshots = {nothing}};
        write(update);
    } else if (update.ending == HeapUpdate::Ending::Lost) {
        for (auto& [key, group] : state.groups) {
            group.track.openGap(m_journal);
            group.written = group.bytes = kUnknown;
        }
        state.startsAfresh = true;
    } else if (update.ending == HeapUpdate::Ending::Final) {
        m_processes.erase(update.process);
    }
}

} // namespace tidemark
