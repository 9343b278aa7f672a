#include "model/runtimes/python/graph_reader.h"

#include "model/runtimes/python/extension_memory.h"

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <fmt/format.h>

namespace tidemark::python {
namespace {

constexpr Bytes kCostOfAnObject = kCostOfANode + 1;
/// References are followed at once for as long as each page that is copied for them gives this many objects. Others
/// wait, and are followed together in the order of their addresses, so that each page is copied once for them all.
constexpr std::int64_t kObjectsThatPayForAPage = 24;
constexpr std::int64_t kMostCredit = 64 * kObjectsThatPayForAPage;
constexpr std::size_t kMostReferencesFollowedAtOnce = 256;
constexpr std::size_t kReferencesInABatch = 1 << 17;
/// An object's neighbour in the collector's list is usually found within this many more.
constexpr std::size_t kRecentLinks = 1024;
/// A tuple of twenty.
constexpr Bytes kLargestRecycled = 216;
/// A class that no name reaches lives for as long as its instances do. Such a class has few.
constexpr int kInstancesThatHoldTheirClass = 4;

/// A reference that has not been followed yet.
struct Reference {
    enum Source : std::uint32_t { Container, Field, BufferField, OpaqueField, Block };

    Address address = 0;
    std::uint32_t edge = 0;
    Source source = Container;

    bool operator<(const Reference& other) const { return address < other.address; }
};

class GraphReader {
public:
    GraphReader(Heap& heap, std::span<const SampledBlock> samples);

    void readAll(const Seeds& seeds);
    std::vector<SampledBlock> joinSamples();

private:
    Node add(Address address, TypeId type);
    Node newObjectAt(Address address, bool fromContainer);
    Node blockAt(const Reference& pointer);
    void readObject(Node node, const Type& type);
    void addEdges(Reference::Source source);
    void noteLink(Address link);
    void pruneLinks();
    void putOff(const Reference& reference);
    void follow(const Reference& reference);
    void followNear();
    void followReferences();
    void followLinks();
    void followPointers();
    void dropBorrowedPointers();
    void claim(Address allocation, Node node);

    Heap& m_heap;
    Objects& m_objects = m_heap.objects;
    TargetMemory& m_memory = m_objects.memory();
    CensusBudget& m_budget = m_memory.budget();
    ObjectGraph& m_graph = m_heap.graph;
    ExtensionMemory m_extensionMemory{m_memory};
    std::span<const SampledBlock> m_samples;
    AddressMap<Node> m_sampled;      ///< By address: the node that has the sampled block, or 0.
    AddressMap<bool> m_largeBuffers; ///< They are counted with their objects, whoever else points to them.
    std::vector<Address> m_referents;
    std::vector<Reference> m_near;
    std::int64_t m_credit = kMostCredit;
    std::vector<std::vector<Reference>> m_waiting;
    std::vector<Address> m_recentLinks;
    std::vector<Address> m_linked;
    std::size_t m_linkedAfterPruning = kReferencesInABatch;
    std::vector<Reference> m_pointers; ///< Those that lead to no object, and may lead to an extension's block.
    std::vector<std::uint32_t> m_edgesFromBlocks; ///< To objects.
    std::vector<int> m_instances;                 ///< By type.
    /// None, small numbers and the keys of records are referred to all the time.
    std::vector<std::pair<Address, Node>> m_recent = std::vector<std::pair<Address, Node>>(4096);
    int m_rereadsLeft = 2000; ///< Each costs a system call, and some buffers begin with 0 too.
};

GraphReader::GraphReader(Heap& heap, std::span<const SampledBlock> samples) : m_heap(heap), m_samples(samples) {
    m_budget.take(std::ssize(samples) * Bytes(4 * sizeof(SampledBlock)));
    for (const SampledBlock& sample : samples)
        m_sampled.emplace(sample.address);
    const std::size_t expected = std::min<std::size_t>(m_budget.room() / kCostOfAnObject, NodeIndex::kMostNodes);
    m_graph.reserve(expected);
    m_heap.references.reserve(expected);
}

Node GraphReader::add(Address address, TypeId type) {
    if (m_graph.end() == NodeIndex::kMostNodes)
        throw NoRoom(fmt::format("it has more than the {} objects that a graph can hold", NodeIndex::kMostNodes));
    m_budget.take(kCostOfAnObject);
    const Node node = m_graph.add(address, type);
    m_heap.index->add(node);
    m_heap.references.push_back(std::min<std::uint32_t>(std::uint32_t(m_memory.word(address)), UINT8_MAX));
    return node;
}

void GraphReader::claim(Address allocation, Node node) {
    if (Node* holder = allocation == 0 || m_samples.empty() ? nullptr : m_sampled.find(allocation))
        *holder = node;
}

/// 0 if there is none. It is read at once, while its page is at hand.
Node GraphReader::newObjectAt(Address address, bool fromContainer) {
    // An object may have been made after its page was copied. If it heads a chain, all of that would lose its owner.
    if (fromContainer && m_rereadsLeft > 0 && address % 16 == 0 && m_memory.word(address) == 0 &&
        m_memory.mappingAt(address)) {
        --m_rereadsLeft;
        m_memory.forget(address, sizeof(Address));
    }
    const Type* type = m_objects.typeInHeapAt(address);
    if (!type)
        return 0;
    const Node node = add(address, TypeId(type->index + 2));
    readObject(node, *type);
    return node;
}

void GraphReader::readObject(Node node, const Type& type) {
    const Address address = m_graph.address(node);
    m_referents.clear();
    const Bytes size = m_objects.inspect(address, type, m_referents);
    m_graph.setSize(node, size);
    for (const Address buffer : m_objects.buffers()) {
        if (buffer - address < Address(type.basicSize))
            continue; // It is part of the object itself.
        claim(buffer, node);
        if (size > Bytes(kLargestSmallObject) && buffer != 0 && type.form != Form::OrderedDict)
            m_largeBuffers.emplace(buffer);
    }
    if (type.index >= m_instances.size())
        m_instances.resize(type.index + 1);
    if (type.isClass() && m_instances[type.index] < kInstancesThatHoldTheirClass) {
        ++m_instances[type.index];
        m_referents.push_back(type.address);
    }
    if (type.form == Form::Type || type.form == Form::Code) // The interpreter's own tables.
        for (const Address field : m_referents)
            claim(field, node);
    if (type.form == Form::Module || (type.form == Form::Plain && type.ofExtension))
        addEdges(Reference::OpaqueField);
    else if (type.form == Form::Plain)
        addEdges(Reference::BufferField);
    else
        addEdges(type.collected() ? Reference::Container : Reference::Field);
    if (type.collected())
        noteLink(m_memory.word(address - Objects::kCollectorHeader));
}

/// Of the newest node. They lead nowhere until they have been followed.
void GraphReader::addEdges(Reference::Source source) {
    std::vector<Node>& targets = m_graph.edges.targets;
    m_budget.take(std::ssize(m_referents) * kCostOfAnEdge);
    if (targets.size() + m_referents.size() > UINT32_MAX)
        throw NoRoom("it has more references than a graph can hold");
    for (const Address referent : m_referents) {
        if (!mayBePointer(referent))
            continue;
        const auto& [address, node] = m_recent[referent / 16 % m_recent.size()];
        if (address == referent && source != Reference::Block) {
            targets.push_back(node);
            continue;
        }
        if (m_referents.size() <= kMostReferencesFollowedAtOnce)
            m_near.emplace_back(referent, std::uint32_t(targets.size()), source);
        else
            putOff({referent, std::uint32_t(targets.size()), source});
        targets.push_back(0);
    }
    m_graph.edges.ends.push_back(targets.size());
}

/// Following the collector's links from every object walks all of its lists, the frozen one included, and picks a list
/// up again wherever a change has torn it. The lists jump about in memory, so they wait until references lead no
/// further.
void GraphReader::noteLink(Address link) {
    if (link == 0)
        return;
    m_recentLinks.push_back(linkedObject(link));
    if (m_recentLinks.size() == kRecentLinks)
        pruneLinks();
}

void GraphReader::pruneLinks() {
    const auto isKnown = [&](Address object) { return m_heap.index->find(object) != 0; };
    std::ranges::remove_copy_if(m_recentLinks, std::back_inserter(m_linked), isKnown);
    m_recentLinks.clear();
    if (m_linked.size() < 2 * m_linkedAfterPruning)
        return;
    std::erase_if(m_linked, isKnown);
    m_linkedAfterPruning = std::max(m_linked.size(), kReferencesInABatch);
}

void GraphReader::putOff(const Reference& reference) {
    if (m_waiting.empty() || m_waiting.back().size() == kReferencesInABatch)
        m_waiting.emplace_back();
    m_waiting.back().push_back(reference);
}

void GraphReader::follow(const Reference& reference) {
    m_budget.step();
    const auto [address, edge, source] = reference;
    Node node = m_heap.index->find(address);
    if (node != 0)
        m_recent[address / 16 % m_recent.size()] = {address, node};
    else
        node = newObjectAt(address, source != Reference::Field && source != Reference::Block);
    m_graph.edges.targets[edge] = node;
    if (node == 0 && source >= Reference::BufferField && ExtensionMemory::mayHave(m_memory, address))
        m_pointers.push_back(reference);
    else if (node != 0 && source == Reference::Block && m_heap.typeOf(node))
        m_edgesFromBlocks.push_back(edge);
}

void GraphReader::followNear() {
    while (!m_near.empty()) {
        const Reference reference = m_near.back();
        m_near.pop_back();
        if (m_memory.isAtHand(reference.address)) {
            m_credit = std::min(m_credit + 1, kMostCredit);
            follow(reference);
        } else if (m_credit >= kObjectsThatPayForAPage) {
            m_credit -= kObjectsThatPayForAPage;
            follow(reference);
        } else {
            putOff(reference);
        }
    }
}

void GraphReader::followReferences() {
    for (followNear(); !m_waiting.empty();) {
        std::vector<Reference> batch = std::move(m_waiting.back());
        m_waiting.pop_back();
        boost::sort::spreadsort::integer_sort(
            batch.begin(), batch.end(), [](const Reference& each, unsigned bits) { return each.address >> bits; });
        for (const Reference& reference : batch) {
            follow(reference);
            followNear();
        }
    }
}

void GraphReader::followLinks() {
    for (pruneLinks(); !m_linked.empty(); pruneLinks()) {
        m_budget.step();
        const Address object = m_linked.back();
        m_linked.pop_back();
        if (m_heap.index->find(object) == 0 && newObjectAt(object, false) != 0)
            noteLink(m_memory.word(object - 8)); // The link before it, in case the way here was torn.
        followReferences();
    }
}

Node GraphReader::blockAt(const Reference& pointer) {
    const auto [start, size] = m_extensionMemory.blockAt(pointer.address);
    if (size == 0 || m_largeBuffers.find(start))
        return 0;
    // An object's allocation begins with the headers before it.
    for (const Address header : {0, 16, 32}) {
        const Node known = m_heap.index->find(start + header);
        if (const Type* type = known == 0 ? nullptr : m_heap.typeOf(known); type && m_objects.headerOf(*type) == header)
            return 0;
    }
    if (const Node known = m_heap.index->find(start))
        return pointer.address - start < 16 ? known : 0;
    if (pointer.source == Reference::BufferField && pointer.address != start)
        return 0;
    const Node node = add(start, kExtensionMemory);
    m_graph.setSize(node, Bytes(size));
    m_referents.clear();
    if (pointer.source != Reference::BufferField)
        addPointersIn(m_memory, start, size, m_referents);
    addEdges(Reference::Block);
    return node;
}

void GraphReader::followPointers() {
    for (const Reference& pointer : std::exchange(m_pointers, {})) {
        m_budget.step();
        const Node node = blockAt(pointer);
        m_graph.edges.targets[pointer.edge] = node;
    }
    followReferences();
}

/// A block may point back to its object, or still have a stale word. It holds an object only if other objects do not
/// account for all of that object's references.
void GraphReader::dropBorrowedPointers() {
    std::vector<Node>& targets = m_graph.edges.targets;
    std::vector<Node> held;
    held.reserve(m_edgesFromBlocks.size());
    for (const std::uint32_t edge : m_edgesFromBlocks)
        held.push_back(std::exchange(targets[edge], 0));
    std::vector<std::uint8_t> unexplained = held.empty() ? std::vector<std::uint8_t>() : m_heap.references;
    for (const Node target : held.empty() ? std::span<Node>() : targets)
        unexplained[target] -= unexplained[target] > 0;
    for (std::size_t i = 0; i < held.size(); ++i)
        targets[m_edgesFromBlocks[i]] = unexplained[held[i]] > 0 ? held[i] : 0;
}

void GraphReader::readAll(const Seeds& seeds) {
    for (const Address address : seeds.objects)
        if (mayBePointer(address) && m_heap.index->find(address) == 0)
            newObjectAt(address, false);
    for (const Address link : seeds.links)
        noteLink(link);
    followReferences();
    // Blocks come last, so that none is taken for one that is an object's.
    for (followLinks(); !m_pointers.empty(); followLinks())
        followPointers();
    dropBorrowedPointers();
}

std::vector<SampledBlock> GraphReader::joinSamples() {
    std::vector<SampledBlock> left;
    for (const SampledBlock& sample : m_samples) {
        m_budget.step();
        Node node = *m_sampled.find(sample.address);
        for (const Address header : {0, 16, 32}) {
            const Node object = m_heap.index->find(sample.address + header);
            const Type* type = object == 0 ? nullptr : m_heap.typeOf(object);
            if (object != 0 && header == (type ? m_objects.headerOf(*type) : 0))
                node = object;
        }
        if (node == 0) {
            left.push_back(sample);
            continue;
        }
        // A dict's smallest tables are recycled too, but a list's items never are.
        const Type* type = m_heap.typeOf(node);
        const bool small = sample.amount.bytes * Amount::kOneBlock <= kLargestRecycled * sample.amount.blocks;
        const bool isItems = type && type->form == Form::List && *m_sampled.find(sample.address) == node;
        m_graph.samples.emplace_back(node, sample).second.recycled = type && type->recycled && small && !isItems;
    }
    return left;
}

} // namespace

Seeds seedsOf(Objects& objects, const RuntimeState& runtime, std::span<const CallStack> stacks) {
    // The modules and the heads of the collector's lists lie within this much of an interpreter's state. Where
    // exactly changes between bug-fix releases.
    const Address searched = objects.layout().hasOffsetTable ? 8192 : 1280;
    Seeds seeds;
    for (const Address interpreter : runtime.interpreters)
        for (Address field = interpreter; field < interpreter + searched; field += 8)
            seeds.links.push_back(objects.memory().word(field));
    seeds.objects = seeds.links;
    for (const CallStack& stack : stacks)
        for (const Call& call : stack)
            for (const Attribute& local : call.locals)
                seeds.objects.push_back(local.value);
    return seeds;
}

std::vector<SampledBlock> readGraph(Heap& heap, const Seeds& seeds, std::span<const SampledBlock> samples) {
    GraphReader reader(heap, samples);
    reader.readAll(seeds);
    return reader.joinSamples();
}

} // namespace tidemark::python
