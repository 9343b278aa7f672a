#include "model/runtimes/jvm/vm_roots.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace tidemark::jvm {
namespace {

constexpr std::uint64_t kMostThreads = 200'000;
constexpr Address kLargestStack = 256 * kMiB;
constexpr std::uint64_t kHandlesOfABlock = 64;
constexpr std::uint64_t kMostHandleBlocks = 1 << 20;

std::vector<Address> listOfThreads(const VmStructs& vm, TargetMemory& memory) {
    std::vector<Address> threads;
    if (vm.has("Threads::_thread_list")) {
        std::set<Address> seen;
        const Address next = vm("JavaThread::_next");
        for (Address thread = memory(vm("Threads::_thread_list"));
             thread != 0 && threads.size() < kMostThreads && seen.insert(thread).second; thread = memory(thread + next))
            threads.push_back(thread);
        return threads;
    }
    const Address list = memory(vm("ThreadsSMRSupport::_java_thread_list"));
    const Address items = memory(list + vm("ThreadsList::_threads"));
    const std::uint64_t count = std::min(memory.part(list + vm("ThreadsList::_length"), 4), kMostThreads);
    for (std::uint64_t i = 0; i < count && memory(items + 8 * i) != 0; ++i)
        threads.push_back(memory(items + 8 * i));
    return threads;
}

class StackReader {
public:
    StackReader(const ProcessImage::Memory& memory, CensusBudget& budget, const Encoding& encoding,
                const Collector& collector)
        : m_memory(memory), m_budget(budget), m_encoding(encoding), m_collector(collector), m_heap(collector.range()) {}

    /// `innermost` is 0 for a thread that is running, whose frames may then end anywhere in the resident part.
    void read(Address low, Address high, Address innermost, JavaThread& thread) {
        m_budget.check();
        m_pages.resize((high - low) / kTargetPage);
        m_memory.readStates(low, m_pages);
        const auto isResident = [](PageState page) { return page == PageState::Own || page == PageState::Shared; };
        thread.stack = low;
        thread.resident = std::ranges::count(m_pages, PageState::Own) * Bytes(kTargetPage);
        const Address from = std::max(low, innermost / 8 * 8);
        for (auto top = m_pages.rbegin(); (top = std::find_if(top, m_pages.rend(), isResident)) != m_pages.rend();) {
            const auto bottom = std::find_if_not(top, m_pages.rend(), isResident);
            const Address end = high - (top - m_pages.rbegin()) * kTargetPage;
            const Address start = std::max(from, high - (bottom - m_pages.rbegin()) * kTargetPage);
            if (start < end)
                scan(start, end, thread.locals);
            top = bottom;
        }
    }

private:
    void scan(Address start, Address end, std::vector<Address>& locals) {
        m_words.resize((end - start) / 8);
        m_words.resize(m_memory.read(start, {reinterpret_cast<char*>(m_words.data()), end - start}) / 8);
        const auto add = [&](std::uint64_t word) {
            if (m_heap.contains(m_collector.uncoloured(word)) && word % m_encoding.alignment == 0)
                locals.push_back(word);
        };
        for (const std::uint64_t word : std::views::reverse(m_words)) {
            m_budget.step();
            add(word);
            if (m_encoding.narrowReferences) { // Compiled code also keeps them in their short form.
                add(m_encoding.widened(std::uint32_t(word >> 32)));
                add(m_encoding.widened(std::uint32_t(word)));
            }
        }
    }

    const ProcessImage::Memory& m_memory;
    CensusBudget& m_budget;
    const Encoding& m_encoding;
    const Collector& m_collector;
    Mapping m_heap;
    std::vector<PageState> m_pages;
    std::vector<std::uint64_t> m_words;
};

/// A table is not described, but each of its blocks points back to it, after its handles and their mask.
bool isBlockOf(TargetMemory& memory, Address block, Address table) {
    return memory(block + 8 * (kHandlesOfABlock + 1)) == table;
}

/// It has its room, its length, a count of its users, and then the blocks.
Address blockListOf(TargetMemory& memory, Address table) {
    constexpr Address kMostWordsBefore = 4;
    for (Address word = 0; word < kMostWordsBefore; ++word)
        if (const Address list = memory(table + 8 * word);
            list % 8 == 0 && memory(list + 8) <= memory(list) && isBlockOf(memory, memory(list + 24), table))
            return list;
    return 0;
}

} // namespace

std::vector<JavaThread> readThreads(const VmStructs& vm, TargetMemory& memory, const ProcessImage::Memory& direct,
                                    const Encoding& encoding, const Collector& collector) {
    const Address object = vm("JavaThread::_threadObj");
    const bool isHandle = vm.isHandle("JavaThread::_threadObj");
    const Address native = vm("JavaThread::_osthread", "Thread::_osthread");
    const Address id = vm("OSThread::_thread_id");
    const Address lastFrame = vm("JavaThread::_anchor") + vm("JavaFrameAnchor::_last_Java_sp");
    const Address state = vm("JavaThread::_thread_state");
    const std::uint64_t inJava = vm("_thread_in_Java");
    const Address base = vm("JavaThread::_stack_base");
    const Address size = vm("JavaThread::_stack_size");
    StackReader stacks(direct, memory.budget(), encoding, collector);
    std::vector<JavaThread> threads;
    for (const Address thread : listOfThreads(vm, memory)) {
        JavaThread& found = threads.emplace_back();
        found.id = int(memory.part(memory(thread + native) + id, 4));
        found.object = isHandle ? memory(memory(thread + object)) : memory(thread + object);
        const Address high = memory(thread + base) / kTargetPage * kTargetPage;
        const Address length = std::min({memory(thread + size) / kTargetPage * kTargetPage, kLargestStack, high});
        const Address innermost = memory(thread + lastFrame);
        if ((innermost != 0 || memory.part(thread + state, 4) == inJava) && memory.mappingAt(high - 8))
            stacks.read(high - length, high, innermost, found);
        memory.budget().take(Bytes(8 * found.locals.size()));
    }
    return threads;
}

std::vector<Mapping> readUnfilled(const VmStructs& vm, TargetMemory& memory) {
    const Address buffer = vm("Thread::_tlab");
    const Address top = buffer + vm("ThreadLocalAllocBuffer::_top");
    const Address end = buffer + vm("ThreadLocalAllocBuffer::_end");
    std::vector<Mapping> unfilled;
    for (const Address thread : listOfThreads(vm, memory))
        if (memory(thread + top) < memory(thread + end))
            unfilled.push_back({memory(thread + top), memory(thread + end)});
    return unfilled;
}

HandleTables HandleTables::of(const VmStructs& vm, TargetMemory& memory, std::span<const Mapping> data) {
    constexpr Address kMostTables = 16;
    constexpr std::string_view kName = "VM Global";
    HandleTables tables{.ofJni = memory(vm("JNIHandles::_global_handles"))};
    // The JVM's own is not exported, but is listed near JNI's, and begins with its name.
    for (const Mapping& range : tables.ofJni == 0 ? std::span<const Mapping>() : data) {
        for (Address place = range.start; place < range.end; place += 8) {
            memory.budget().step();
            if (memory(place) != tables.ofJni)
                continue;
            for (Address near = place - 8 * kMostTables; near < place + 8 * kMostTables; near += 8)
                if (memory(near) % 8 == 0 && memory.text(memory(memory(near)), kName.size() + 1) == kName)
                    tables.ofVm = memory(near);
        }
    }
    return tables;
}

std::vector<std::uint64_t> readHandles(TargetMemory& memory, Address table) {
    std::vector<std::uint64_t> references;
    const Address list = table == 0 ? 0 : blockListOf(memory, table);
    const std::uint64_t blocks = list == 0 ? 0 : std::min(memory(list + 8), kMostHandleBlocks);
    for (std::uint64_t i = 0; i < blocks; ++i) {
        memory.budget().step();
        const Address block = memory(list + 24 + 8 * i);
        const std::uint64_t used = isBlockOf(memory, block, table) ? memory(block + 8 * kHandlesOfABlock) : 0;
        for (std::uint64_t handle = 0; handle < kHandlesOfABlock; ++handle)
            if ((used >> handle & 1) != 0 && memory(block + 8 * handle) != 0)
                references.push_back(memory(block + 8 * handle));
    }
    return references;
}

} // namespace tidemark::jvm
