#include "model/runtimes/go/roots.h"

#include "model/core/text.h"
#include "model/runtimes/go/names.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace tidemark::go {
namespace {

/// So many goroutines at one line are the holder themselves. Of fewer, it is their locals.
constexpr std::size_t kCrowd = 16;
constexpr std::uint64_t kMostProcessors = 4096;
constexpr int kMostSpecialsOfASpan = 8192;

constexpr std::string_view kSending = "waiting to send";

const Owner kOtherGoroutines{"Other goroutines", OwnerKind::Untold};
const Owner kOtherGlobals{"Other globals", OwnerKind::Untold};
const Owner kTimers{"the runtime's list of timers", OwnerKind::Global};
const Owner kFinalizers{"the runtime's list of finalizers", OwnerKind::Global};

/// By the standard library's innermost frames, which is the same in every release, as the runtime's numbers are not.
std::string_view activityOf(const Goroutine& goroutine) {
    constexpr std::size_t kDeepest = 4;
    static constexpr std::pair<std::string_view, std::string_view> kWaits[] = {
        {"runtime.chansend", kSending},
        {"runtime.chanrecv", "waiting to receive"},
        {"runtime.selectgo", "waiting in a select"},
        {"runtime.block", "waiting in a select"},
        {"runtime.netpollblock", "waiting for I/O"},
        {"time.Sleep", "asleep"},
        {"sync.(*WaitGroup).Wait", "waiting for a WaitGroup"},
        {"sync.(*Cond).Wait", "waiting for a condition"},
        {"internal/sync.(*Mutex)", "waiting for a lock"},
        {"sync.(*Mutex)", "waiting for a lock"},
        {"sync.(*RWMutex)", "waiting for a lock"},
        {"sync.runtime_SemacquireRW", "waiting for a lock"},
        {"syscall.", "in a system call"},
        {"runtime.cgocall", "in C code"}};
    for (const Goroutine::Frame& frame : goroutine.frames | std::views::take(kDeepest))
        for (const auto& [function, activity] : kWaits)
            if (frame.shape->function.starts_with(function))
                return activity;
    return "waiting";
}

/// Its innermost frame that is the program's own. Failing that, the outermost says what it is for.
const Goroutine::Frame* siteOf(const Goroutine& goroutine) {
    const auto isWrapper = [&](const Goroutine::Frame& frame) {
        // A go statement with arguments makes a small function that only passes them on.
        return &frame == &goroutine.frames.back() && goroutine.frames.size() > 1 &&
               frame.shape->isStandard == (&frame)[-1].shape->isStandard &&
               containsAny(frame.shape->function, {".gowrap", ".func"});
    };
    const Goroutine::Frame* site = nullptr;
    for (const Goroutine::Frame& frame : goroutine.frames) {
        if (!frame.shape->isStandard && goroutine.waits)
            return &frame;
        if (!site || (!isWrapper(frame) && (site->shape->isStandard || !frame.shape->isStandard)))
            site = &frame;
    }
    return site;
}

std::string lineOf(const SourceFrame& frame) {
    return fmt::format("{} {}:{}", withoutPaths(frame.function), baseName(frame.file), frame.line);
}

Path pathOfFunction(std::string_view function) {
    Path path = pathOfPackage(packageOf(function));
    path.owners.push_back({withoutPaths(function) + "()", OwnerKind::Function});
    return path;
}

Roots::Tier tierOf(std::string_view package) {
    if (package == "runtime")
        return Roots::Runtime;
    return package.empty() || isStandard(package) ? Roots::Standard : Roots::Own;
}

} // namespace

Node Roots::addRoot(Tier tier, Address address, const Path& path, const Owner& whenSmall) {
    const Node node = m_tracer.addRoot(address);
    m_memory.budget().take(Bytes(sizeof(Root) + 2 * sizeof(Owner) * path.owners.size()));
    tiers[tier].roots.push_back({.node = node, .owner = path.ownerIn(m_names), .whenSmall = m_names.idOf(whenSmall)});
    m_paths.nameRoot(node, path);
    m_tracer.beginHolder(node);
    return node;
}

Roots::Group& Roots::groupOf(const Goroutine& goroutine) {
    const Goroutine::Frame* site = siteOf(goroutine);
    const std::string_view activity = goroutine.waits ? activityOf(goroutine) : "running";
    Group*& known = m_groupsBySite[{activity, site ? site->returnAddress : 0}];
    if (known)
        return *known;
    Group group{.function = site ? site->shape->function : "runtime.goexit", .name = "goroutine running"};
    if (site && goroutine.waits) {
        const SourceFrame& frame = site->shape->isStandard
                                       ? m_program.functions.frameAt(m_memory, site->returnAddress)
                                       : m_program.functions.ownFrameAt(m_memory, site->returnAddress);
        group.function = frame.function;
        group.name = fmt::format("goroutine {} at {}", activity, lineOf(frame));
    } else if (site) {
        group.name += " in " + withoutPaths(group.function);
    }
    group.isStandard = !site || site->shape->isStandard;
    group.sends = activity == kSending;
    const std::string name = group.name;
    return *(known = &m_groups.try_emplace(name, std::move(group)).first->second);
}

/// A channel leads to the goroutines that wait for it, and the runtime's list to all, so their records are closed.
void Roots::findGoroutines() {
    const RuntimeLayout& layout = m_program.layout;
    const Words list = m_spans.wordsAt(m_program.variables.goroutines, 16);
    // One that has ended during the reading may have passed its stack on.
    std::map<Address, Address> stackEnds; // With their starts.
    const auto hasOwnStack = [&](const Goroutine& goroutine) {
        const auto next = stackEnds.upper_bound(goroutine.stackStart);
        const Address end = goroutine.stackStart + goroutine.stack.size_bytes();
        return (next == stackEnds.end() || next->second >= end) && stackEnds.emplace(end, goroutine.stackStart).second;
    };
    for (const Address record : list.size() == 2 ? m_spans.wordsAt(list[0], 8 * list[1]) : Words()) {
        m_memory.budget().step();
        auto goroutine = goroutineAt(record, m_spans, layout, m_program.functions, m_memory);
        const Node node = goroutine && hasOwnStack(*goroutine) ? m_tracer.close(record, layout.goroutineType) : 0;
        if (node == 0)
            continue;
        m_memory.budget().take(Bytes(2 * sizeof(Goroutine) + sizeof(Goroutine::Frame) * goroutine->frames.capacity()));
        Group& group = groupOf(*goroutine);
        group.records.push_back(node);
        for (Node wait = m_tracer.close(layout.goroutine.waiting.in(goroutine->fields), layout.waitType); wait != 0;
             wait = m_tracer.close(layout.nextWait.in(m_tracer.wordsOf(wait)), layout.waitType))
            group.records.push_back(wait);
        group.members.push_back(std::move(*goroutine));
    }
}

/// Any timer leads to its processor, and that to all the others. They are in a global slice, each at its own number.
void Roots::findProcessors() {
    const auto& layout = m_program.layout.processor;
    const auto isProcessor = [&](Address address, std::uint64_t number) {
        const Span* span = m_spans.at(address);
        const Words fields = m_spans.wordsAt(address, layout.type->size);
        return span && span->hasPointers && span->objectSize - layout.type->size < layout.type->size / 4 &&
               layout.id.in(fields) == number && m_memory.mappingAt(layout.cache.in(fields)) &&
               !m_spans.at(layout.cache.in(fields));
    };
    for (const Mapping& data : m_program.functions.scannedData()) {
        const Words words = m_spans.wordsAt(data.start, data.end - data.start);
        for (std::size_t i = 0; i + 2 < words.size(); ++i) {
            m_memory.budget().step();
            if (words[i + 1] - 1 >= kMostProcessors || words[i + 2] < words[i + 1] || !m_spans.at(words[i]))
                continue;
            const Words list = m_spans.wordsAt(words[i], 8 * words[i + 1]);
            if (std::ranges::all_of(list, [&](const Address& each) { return isProcessor(each, &each - list.data()); }))
                for (const Address processor : list)
                    if (const Node node = m_tracer.close(processor, layout.type))
                        m_processors.push_back(node);
        }
    }
}

Path Roots::pathOf(const Global& global) {
    if (global.package.empty())
        return {{kOtherGlobals}};
    Path path = pathOfPackage(global.package);
    if (tierOf(global.package) == Runtime)
        return path;
    path.isPlain = !isStandard(global.package) && !global.name.empty();
    path.owners.push_back({global.name.empty()
                               ? "a global used at " + lineOf(m_program.functions.frameAt(m_memory, global.user))
                               : global.name,
                           OwnerKind::Global});
    return path;
}

void Roots::addGlobals(Tier tier) {
    const std::vector<Global>& globals = m_program.globals;
    for (std::size_t i = 0; i < globals.size(); ++i) {
        m_memory.budget().step();
        const Global& global = globals[i];
        const Words words = m_spans.wordsAt(
            global.address, i + 1 < globals.size() ? globals[i + 1].address - global.address : UINT64_MAX);
        if (std::ranges::none_of(words, [&](Address word) { return m_spans.at(word); }) ||
            tierOf(global.package) != tier)
            continue;
        const Path path = pathOf(global);
        addRoot(tier, global.address, path, path.owners.front());
        const std::size_t typed = global.type && global.type->size / 8 <= words.size() ? global.type->size / 8 : 0;
        if (typed > 0)
            m_tracer.readVariable(*global.type, Form::Variable, words.first(typed));
        // Without symbols, the two words of an interface may seem to be two variables.
        const Words before = m_spans.wordsAt(global.address - 8, 8);
        for (std::size_t at = typed; at < words.size(); ++at)
            m_tracer.referTo(words[at], at > 0 ? words[at - 1] : before.empty() ? 0 : before[0]);
    }
}

void Roots::readUnnamed(const FrameContents& contents) {
    for (const auto& [pointer, before] : contents.others)
        m_tracer.referTo(pointer, before);
    if (const auto [pointer, type] = contents.receiver; type)
        m_tracer.referToValue(pointer, *type);
}

void Roots::addFrame(FrameContents& contents, bool waits) {
    const Path ofFrame = pathOfFunction(contents.shape->function);
    for (FrameContents::Value& value : contents.values) {
        const Local& local = *value.local;
        Path path = pathOfFunction(local.function);
        const Owner package = path.owners.front();
        path.owners.push_back({path.owners.back().name + "." + local.name, OwnerKind::Local});
        // The variables of main are where a program puts a library's objects. Its own go by their types.
        const Type* target = value.type->kind == Type::Kind::Pointer ? value.type->element : nullptr;
        path.isPlain = packageOf(local.function) == "main" && !(target && target->package == "main");
        addRoot(Own, 0, path, package);
        m_tracer.readVariable(*value.type, value.form, m_values.emplace_back(std::move(value.words)));
    }
    if (!contents.others.empty() || contents.receiver.second)
        addRoot(waits ? Own : Standard, 0, ofFrame, ofFrame.owners.front());
    readUnnamed(contents);
}

void Roots::readRecord(Node record, bool sends) {
    const RuntimeLayout& layout = m_program.layout;
    const Words fields = m_tracer.wordsOf(record);
    const bool isWait = m_tracer.typeOf(record) == layout.waitType;
    m_tracer.addEdge(record);
    // A goroutine's thread leads to the scheduler.
    const Address thread = isWait ? 0 : layout.goroutine.thread.in(fields);
    for (const Type::Slot& slot : (isWait ? layout.waitType : layout.goroutineType)->slots)
        if (slot.word < fields.size() && fields[slot.word] != thread)
            m_tracer.referTo(fields[slot.word]);
    // The value that it waits to send is seldom in a variable any more, but the channel knows its type.
    const Address descriptor =
        isWait && sends ? layout.elementOfChannel.in(m_memory, layout.channelOfWait.in(fields)) : 0;
    if (const Type* type = m_program.types.at(m_memory, descriptor))
        m_tracer.readValue(*type, m_spans.wordsAt(layout.valueOfWait.in(fields), type->size), 0);
}

void Roots::addGroup(Group& group) {
    const bool isCrowd = group.members.size() >= kCrowd;
    Path path = pathOfFunction(group.function);
    if (isCrowd)
        calls[m_names.idOf(path.ownerIn(m_names))] += std::int64_t(group.members.size());
    path.owners.push_back({group.name, OwnerKind::Local});
    // The words of a running goroutine may be stale, and what the standard library is working on is only passing.
    const bool waits = group.members.front().waits;
    const Tier tier = !waits ? Runtime : isCrowd && !group.isStandard ? Own : Standard;
    const Node node = addRoot(tier, 0, path, kOtherGoroutines);
    m_paths.setLength(node, std::int64_t(group.members.size()));
    // What it shares with others goes by the names of them all.
    m_paths.nameRoot(node, {});
    for (const Node record : group.records)
        readRecord(record, group.sends);
    std::vector<FrameContents> named;
    for (const Goroutine& goroutine : group.members) {
        stacks.push_back(
            {m_tracer.addRoot(goroutine.stackStart, Form::Stack), goroutine.stackSize(), goroutine.creator});
        m_tracer.addEdge(stacks.back().node);
        for (FrameContents& contents : m_frames.contentsOf(goroutine)) {
            if (!isCrowd && contents.shape && !contents.shape->isStandard) {
                m_memory.budget().take(2 * sizeof contents);
                named.push_back(std::move(contents));
                continue;
            }
            for (const FrameContents::Value& value : contents.values)
                value.form == Form::Map ? m_tracer.readMap(*value.type, value.words)
                                        : m_tracer.readValue(*value.type, value.words, 0);
            readUnnamed(contents);
        }
    }
    for (FrameContents& contents : named)
        addFrame(contents, waits);
}

void Roots::addTimers() {
    const auto& layout = m_program.layout.processor;
    const Node root = addRoot(Runtime, 0, {{kTimers}}, pathOfPackage("runtime").owners.front());
    std::int64_t count = 0;
    for (const Node processor : m_processors) {
        m_tracer.addEdge(processor);
        m_tracer.readValue(*layout.type, m_tracer.wordsOf(processor), 0);
        count += std::uint32_t(layout.timers.in(m_tracer.wordsOf(processor)));
    }
    m_paths.setLength(root, count);
}

/// The numbers of their kinds change with the release, so they are told apart by what they hold.
void Roots::addSpecials() {
    constexpr Address kTypeOfFinalized = 24;
    const auto& layout = m_program.layout.special;
    addRoot(Runtime, 0, {{kFinalizers}}, pathOfPackage("runtime").owners.front());
    for (const Span& span : m_spans.all()) {
        Address special = span.specials;
        for (int count = 0; special != 0 && special % 8 == 0 && count < kMostSpecialsOfASpan; ++count) {
            m_memory.budget().step();
            const std::uint64_t offset = layout.offset.in(m_memory, special);
            const Address first = m_memory.word(special + layout.size);
            if (offset >= span.size)
                break;
            if (m_program.functions.code().contains(m_memory.word(first))) {
                const Type* pointer =
                    m_program.types.at(m_memory, m_memory.word(special + layout.size + kTypeOfFinalized));
                if (pointer && pointer->kind == Type::Kind::Pointer && pointer->element)
                    m_tracer.referToValue(span.start + offset, *pointer->element);
                m_tracer.referTo(first);
            } else {
                m_memory.budget().take(2 * sizeof(ProfiledObject));
                profiled.push_back({span.start + offset, first});
            }
            special = layout.next.in(m_memory, special);
        }
    }
}

void Roots::trace() {
    findGoroutines();
    findProcessors();
    // An object is named by the first way to it, so the roots that last come first.
    addGlobals(Own);
    m_tracer.traceTyped();
    for (const bool waiting : {true, false}) {
        for (auto& [name, group] : m_groups)
            if (group.members.front().waits == waiting)
                addGroup(group);
        m_tracer.traceTyped();
    }
    addGlobals(Standard);
    m_tracer.traceTyped();
    addTimers();
    addGlobals(Runtime);
    m_tracer.traceAll();
    addSpecials();
    m_tracer.traceAll();
    tiers[Pools].namesSharers = tiers[Runtime].namesSharers = false;
}

} // namespace tidemark::go
