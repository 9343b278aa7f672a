#include "model/record/heap/heap_stream.h"

#include "model/core/text.h"
#include "model/runtimes/python/interpreter.h"
#include "model/symbols/debug_files.h"
#include "model/system/proc.h"

#include <cstring>
#include <fmt/format.h>

namespace tidemark {
namespace {

using protocol::Record;

constexpr const char* kOtherThreads = "other threads";

/// Libraries map such room ahead of need, and may never touch it.
constexpr std::uint64_t kLargeMapping = 8 * kMiB;
constexpr std::size_t kMostMappingStacks = 200;

/// More than user space can address.
constexpr std::uint64_t kImpossibleSize = std::uint64_t(1) << 48;

std::string_view textIn(const void* bytes, std::size_t room) {
    return {static_cast<const char*>(bytes), strnlen(static_cast<const char*>(bytes), room)};
}

} // namespace

ModuleSymbols& StackPool::module(const HeapSource& source, std::uint64_t address, const std::string& path,
                                 const std::string& buildId) {
    if (const auto known = m_modules.find({path, buildId}); known != m_modules.end())
        return known->second;
    // Opened now, before it can be replaced; and checked, in case it has been already.
    const TargetFiles files = source.files.withRightsOf(source.pid);
    Descriptor file = files.open(path);
    if (!file || buildIdOf(file) != buildId)
        file = openMappedFile(source.pid, address);
    if (file && buildIdOf(file) != buildId)
        file = Descriptor();
    return m_modules.try_emplace({path, buildId}, path, std::move(file), files).first->second;
}

RawStack& StackPool::stack(std::vector<RawStack::Frame> frames, int pid) {
    // Generated code is named by its own process's perf map, so such stacks are not shared.
    const bool generated =
        std::ranges::any_of(frames, [](const RawStack::Frame& frame) { return !frame.module && !frame.python; });
    const std::string_view bytes(reinterpret_cast<const char*>(frames.data()), std::span(frames).size_bytes());
    const std::uint64_t key = std::hash<std::string_view>()(bytes) + (generated ? pid : 0);
    return m_stacks.try_emplace(key, RawStack{std::move(frames)}).first->second;
}

const SourceFrame& StackPool::pythonFrame(const HeapSource& source, std::string_view function, std::string_view file,
                                          int line) {
    if (const auto cell = m_cells.find(file); cell != m_cells.end())
        file = cell->second;
    // Code that is compiled on the fly may have a new name each time, such as "<job 41>".
    if (file.starts_with('<') && !file.starts_with("<frozen") && !m_packages.contains(file) &&
        ++m_generatedFiles > kMostGeneratedFiles)
        file = "<other generated code>";
    auto package = m_packages.find(file);
    if (package == m_packages.end())
        package = m_packages.emplace(file, python::packageOf(file, source.files.withRightsOf(source.pid))).first;
    return *m_pythonFrames.insert({std::string(function), std::string(file), line, package->second, false, true}).first;
}

void StackPool::nameCell(std::string_view file, std::string_view name) {
    constexpr std::size_t kMostCells = 100'000;
    if (!file.empty() && m_cells.size() < kMostCells)
        m_cells.emplace(file, name);
}

std::uint32_t StackPool::threadIndex(const std::string& wanted) {
    const std::string name =
        m_threadNames.size() < kMostThreadNames || wanted == "main" || m_threadIndexes.contains(wanted) ? wanted
                                                                                                        : kOtherThreads;
    const auto [entry, isNew] = m_threadIndexes.try_emplace(name, m_threadNames.size());
    if (isNew)
        m_threadNames.push_back(name);
    return entry->second;
}

void HeapStream::inherit(Inheritance inheritance) {
    m_ledger = std::move(inheritance.ledger);
    m_stacks = std::move(inheritance.stacks);
    m_inheritedBytes = m_ledger.peakBytes();
}

std::uint32_t HeapStream::addStack(std::span<const Word> addresses) {
    std::vector<RawStack::Frame> frames;
    frames.reserve(addresses.size());
    for (const Word returnAddress : addresses) {
        if (returnAddress & protocol::kPythonFrame) {
            if (const auto* known = m_pythonFrames.find(returnAddress, returnAddress % protocol::kPythonFrameSlots))
                frames.push_back({nullptr, 0, *known});
            continue;
        }
        const Word address = returnAddress - 1;
        const auto after = m_modules.upper_bound(address);
        const auto loaded = after == m_modules.begin() ? m_modules.end() : std::prev(after);
        const bool found = loaded != m_modules.end() && address < loaded->second.end;
        frames.push_back({found ? loaded->second.module : nullptr, found ? address - loaded->second.bias : address});
    }
    RawStack* stack = &m_pool.stack(std::move(frames), m_source.pid);
    const auto [number, isNew] = m_numberOfStack.emplace(reinterpret_cast<std::uintptr_t>(stack));
    if (isNew) {
        number = m_stacks.size();
        m_stacks.append(stack);
    }
    return number;
}

bool HeapStream::applyAllocation(Record type, std::uint32_t thread, std::span<const Word> words) {
    if (words.size() < 4 || words[3] == 0)
        return false;
    const Word address = words[0];
    const Word size = words[1];
    const Word interval = words[2];
    // A new one is without frames only if the agent was attached again while it was on its way.
    const std::size_t slot = (words[3] >> 1) % protocol::kStackSlots;
    const std::uint32_t* known = m_stackOfHash.find(words[3], slot);
    const std::uint32_t stack = known ? *known : addStack(words.subspan(4));
    if (!known || words.size() > 4)
        m_stackOfHash.add(words[3], slot, stack);
    if (type == Record::Fail) {
        if (m_failureCount++ < event::kMostFailedAllocations)
            m_incidents.push_back({event::kAllocationFailed, size, stack, m_now});
        return true;
    }
    if (address == 0 || address >= kImpossibleSize << 8 || size >= kImpossibleSize || interval >> 40 != 0)
        return false;
    const std::uint32_t* name = m_nameOfThread.find(thread);
    const Origin origin{stack, name ? *name : m_pool.threadIndex(fmt::format("thread {}", thread))};
    const bool replaces = m_ledger.release(thread);
    m_widestInterval = std::max(m_widestInterval, interval);
    if (size >= kMiB && interval == 0)
        noticeGrowth(stack, size);
    if (type == Record::Map && size >= kLargeMapping && m_mappingStacks.size() < kMostMappingStacks &&
        m_mappingStacks.insert(stack).second)
        m_incidents.push_back({event::kMapped, size, stack, m_now});
    if (type == Record::Allocate)
        m_ledger.allocate(address, size, interval, origin);
    else if (type == Record::Map || replaces) // A mapping of a file stays one when it is moved.
        m_ledger.map(address, size, origin);
    return true;
}

/// By realloc, or by a new block and a copy as in std::vector. Sizes that vary at random rise a few times running too,
/// so a chain counts only when it goes well beyond all that its stack has asked for. That also bounds the events.
void HeapStream::noticeGrowth(std::uint32_t stack, Word size) {
    constexpr double kLeastFactor = 1.2;
    LargeBlocks& blocks = m_largeBlocks[stack];
    const double factor = double(size) / double(std::max<Word>(1, std::exchange(blocks.last, size)));
    if (factor < 1 || factor >= 2.6)
        blocks.chain.clear();
    else if (factor > kLeastFactor)
        blocks.chain.push_back({event::kBlockGrew, size, stack, m_now});
    if (blocks.chain.size() >= 3 && double(size) > kLeastFactor * double(blocks.largest)) {
        std::ranges::copy_if(blocks.chain, std::back_inserter(m_incidents),
                             [&](const Incident& step) { return step.size > blocks.reported; });
        blocks.reported = size;
    }
    blocks.largest = std::max(blocks.largest, size);
}

bool HeapStream::applyModule(std::span<const Word> words) {
    const std::size_t room = words.size() < 5 ? 0 : words.subspan(5).size_bytes();
    if (words.size() < 5 || words[3] > room || words[4] > room - words[3] || words[0] >= words[1])
        return false;
    const char* bytes = reinterpret_cast<const char*>(words.data() + 5);
    m_modules.erase(m_modules.lower_bound(words[0]), m_modules.lower_bound(words[1]));
    m_modules[words[0]] = {
        words[1], words[2],
        &m_pool.module(m_source, words[0] ? words[0] : words[1] - 1, {bytes + words[3], words[4]}, {bytes, words[3]})};
    return true;
}

bool HeapStream::applyPythonFrame(std::span<const Word> words) {
    const std::size_t room = words.size() < 4 ? 0 : words.subspan(4).size_bytes();
    if (words.size() < 4 || words[2] > room || words[3] > room - words[2] || !(words[0] & protocol::kPythonFrame))
        return false;
    const char* bytes = reinterpret_cast<const char*>(words.data() + 4);
    m_pythonFrames.add(
        words[0], words[0] % protocol::kPythonFrameSlots,
        &m_pool.pythonFrame(m_source, {bytes, words[2]}, {bytes + words[2], words[3]}, int(words[1] & INT32_MAX)));
    return true;
}

void HeapStream::addEdge(SpanEdge edge) {
    edge.time = m_ledger.cut(!edge.begins);
    edge.heap = takeSizes();
    m_edges.push_back(std::move(edge));
}

/// "begin NAME", "end NAME", or "cell NAME" with the cell's file and its source on further lines.
void HeapStream::applyLine(std::string_view line) {
    const std::string_view verb = takeWord(line);
    const auto takeLine = [&] {
        const std::string_view first = line.substr(0, line.find('\n'));
        line.remove_prefix(std::min(line.size(), first.size() + 1));
        return trimmed(first);
    };
    const std::string name = validUtf8(takeLine());
    if (name.empty())
        return;
    if (verb == "cell") {
        m_pool.nameCell(takeLine(), name);
        addEdge({SpanEdge::Kind::Cell, true, name, std::string(line)});
    } else if (verb == "begin" || verb == "end") {
        addEdge({SpanEdge::Kind::Reported, verb == "begin", name});
    }
}

bool HeapStream::applyText(Record type, std::span<const Word> words) {
    if (words.empty() || words[0] > words.subspan(1).size_bytes())
        return false;
    const std::string_view text(reinterpret_cast<const char*>(words.data() + 1), words[0]);
    if (type == Record::Line) {
        applyLine(text);
        return true;
    }
    const auto [ended, begun] = m_tests.see(text);
    if (ended)
        addEdge({SpanEdge::Kind::Test, false, *ended});
    if (begun)
        addEdge({SpanEdge::Kind::Test, true, *begun});
    return true;
}

/// Threads that were given a name are grouped by it, as the workers of a pool are one thing to their user.
void HeapStream::nameThread(std::uint32_t thread, std::span<const Word> words) {
    const bool main = int(thread) == m_source.innerPid;
    std::string name(textIn(words.data(), words.size_bytes()));
    if (words.empty() && !main && m_source.pid == m_source.innerPid)
        name = trimmed(Proc().read(m_source.pid, fmt::format("task/{}/comm", thread)));
    if (main && !name.empty()) // Threads that start from now on inherit it.
        m_source.name = name;
    if (!main && name.empty())
        return;
    const std::uint32_t index = m_pool.threadIndex(main                    ? "main"
                                                   : name == m_source.name ? fmt::format("thread {}", thread)
                                                                           : name);
    if (std::uint32_t earlier = 0; m_pool.threadNames()[index] == kOtherThreads)
        m_nameOfThread.take(thread, earlier); // It gets that name anyway.
    else
        m_nameOfThread.emplace(thread).first = index;
}

bool HeapStream::apply(Time now, Word first, std::span<const Word> words) {
    m_ledger.setTime(m_now = now);
    const std::uint32_t thread = protocol::writerOf(first).thread;
    const Record type = protocol::typeOf(first);
    const bool range = words.size() == 2 && words[0] < kImpossibleSize << 8 && words[1] < kImpossibleSize << 8;
    if ((type == Record::Free || type == Record::FreeNewest) && words.size() == 1)
        m_ledger.free(words[0], type == Record::FreeNewest);
    else if (type == Record::Allocate || type == Record::Map || type == Record::Remap || type == Record::Fail)
        return applyAllocation(type, thread, words);
    else if (type == Record::Module)
        return applyModule(words);
    else if (type == Record::PythonFrame)
        return applyPythonFrame(words);
    else if (type == Record::TestPhase || type == Record::Line)
        return applyText(type, words);
    else if (type == Record::SuiteEnded && words.empty())
        m_suiteEnd = m_ledger.cut(true);
    else if (type == Record::Hold && range)
        m_ledger.hold(thread, words[0], words[1]);
    else if (type == Record::Unmap && range)
        m_ledger.unmap(words[0], words[1]);
    else if (type == Record::Release)
        m_ledger.release(thread);
    else if (type == Record::Restore)
        m_ledger.restore(thread);
    else if (type == Record::Thread && words.size() <= 2 && thread != 0)
        nameThread(thread, words);
    else if (type == Record::Sandboxed && words.empty())
        m_sandboxed = true;
    else if (type == Record::Exec && words.size() == 1)
        m_executing = words[0] != 0 ? std::optional(now) : std::nullopt;
    else // A call with absurd arguments fails in the target, and changes nothing.
        return words.size() == 2 && (type == Record::Hold || type == Record::Unmap);
    return true;
}

} // namespace tidemark
