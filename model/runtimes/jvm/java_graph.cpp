#include "model/runtimes/jvm/java_graph.h"

#include "model/core/text.h"

#include <algorithm>
#include <set>

namespace tidemark::jvm {
namespace {

class GraphBuilder {
public:
    GraphBuilder(JavaGraph& java, const Marked& marked, TargetMemory& memory)
        : m_java(java), m_graph(java.graph), m_heap(java.heap), m_marked(marked), m_memory(memory),
          m_budget(memory.budget()) {}

    void run();

private:
    void addTypes();
    void findLoaders();
    void addLocals();

    Node add(Address address, TypeId type, Bytes size);
    Node nodeFor(Address address);
    void addEdge(Node target);
    void link(Address address) { addEdge(address == 0 ? 0 : nodeFor(address)); }
    /// Each of these also adds all that it leads to.
    Node addRoot(Address address);
    Node addGroup(const std::vector<Address>& addresses);
    Node addRemaining(std::initializer_list<std::vector<Address>*> sources);
    void drain();

    void addEdgesOf(const Object& object);
    bool isInGrownTable(Node entry) const;
    void addEdgesOfEntry(const Object& entry);
    void addEdgesOfCleanerLink(const Object& object);
    void addEdgesOfLoader(std::uint32_t index);
    void addDirectMemory(const Object& buffer);
    Address valueOf(const Object& entry) {
        return m_heap.referenceIn(entry, m_heap.classes.offsetOf(*entry.type, "value"));
    }

    JavaGraph& m_java;
    ObjectGraph& m_graph;
    CopiedHeap& m_heap;
    const Marked& m_marked;
    TargetMemory& m_memory;
    CensusBudget& m_budget;
    Node m_holder = 0;
    Node m_lastBootMirror = 0;                      ///< They are the first nodes.
    std::map<Address, std::uint32_t> m_loaders;     ///< By their objects.
    std::multimap<Address, Address> m_threadValues; ///< By their ThreadLocal.
    std::vector<bool> m_hasInstances;               ///< By class.
    std::vector<Address> m_orphans;
    std::vector<Address> m_cleanerLinks;
    std::vector<Address> m_softlyHeld;
    std::vector<Address> m_ofDeadKeys;
    std::set<Address> m_foreignMemory;
};

Node GraphBuilder::add(Address address, TypeId type, Bytes size) {
    m_budget.take(kCostOfANode + Bytes(sizeof(Node)));
    const Node node = m_graph.add(address, type);
    m_graph.setSize(node, size);
    m_java.firstHolders.push_back(m_holder);
    return node;
}

Node GraphBuilder::nodeFor(Address address) {
    LineCopy& copy = m_heap.copyOf(address);
    if (const Node note = CopiedHeap::noteOf(copy, address); note != CopiedHeap::kReached)
        return note < m_graph.end() ? note : 0;
    const Object object = m_heap.objectAt(copy, address);
    if (!object || !m_heap.fits(object))
        return 0;
    const Node node = add(address, TypeId(object.type->index + 1), m_heap.sizeOf(object));
    CopiedHeap::note(object, node);
    return node;
}

void GraphBuilder::addEdge(Node target) {
    m_budget.step();
    // Whoever refers to one of the JDK's classes does not keep it, nor the modules that it leads to.
    if (target > m_lastBootMirror) {
        m_budget.take(kCostOfAnEdge);
        m_graph.edges.targets.push_back(target);
    }
}

/// Views of a buffer have no memory of their own, and a mapped file is no allocation.
void GraphBuilder::addDirectMemory(const Object& buffer) {
    const auto has = [&](std::string_view field) {
        const std::uint32_t offset = m_heap.classes.offsetOf(*buffer.type, field);
        return offset != 0 && m_heap.referenceIn(buffer, offset) != 0;
    };
    const auto address = Address(m_heap.longField(buffer, "address")) % (Address(1) << 47);
    const Bytes size = m_heap.intField(buffer, "capacity");
    if (size <= 0 || has("att") || has("fd") || has("segment"))
        return;
    if (const Object cleaner = m_heap.field(buffer, "cleaner")) {
        if (m_heap.field(cleaner, "prev").address == cleaner.address) // It has been freed by hand.
            return;
    } else {
        // It wraps memory from Unsafe or from native code, as Netty's do.
        const Mapping* mapping = m_memory.mappingAt(address);
        if (!mapping || mapping->path.starts_with('/') || !m_foreignMemory.insert(address).second)
            return;
    }
    addEdge(add(address / 8 * 8, m_java.typeOf(Extra::DirectMemory), size));
    m_java.directMemory += size;
}

void GraphBuilder::addEdgesOfLoader(std::uint32_t index) {
    const Loader& loader = m_heap.classes.loaders()[index];
    for (const Class* type : loader.classes)
        link(m_marked.mirrors[type->index]);
    // A loader that lasts gains classes while the program warms up, which is no growth of what anything holds.
    if (loader.metadata > 0 && !m_java.lasting[index])
        addEdge(add(loader.address / 8 * 8, m_java.typeOf(Extra::Metadata), loader.metadata));
}

/// A table drops its dead entries only as it is used, and one that has never grown may never be used again.
bool GraphBuilder::isInGrownTable(Node entry) const {
    constexpr std::uint32_t kFirstLength = 16;
    const TypeId type = m_graph.type(entry);
    for (std::uint32_t step = 0; m_graph.type(entry) == type && step < kFirstLength; ++step)
        entry = m_java.firstHolders[entry];
    const Object table = m_java.objectOf(entry);
    return !table || table.type->form != Form::References || m_heap.lengthOf(table) > kFirstLength;
}

/// A thread's value belongs to its ThreadLocal. One whose key is garbage will go once the collector has noticed.
void GraphBuilder::addEdgesOfEntry(const Object& entry) {
    const Address value = entry.address + m_heap.classes.offsetOf(*entry.type, "value");
    const Address key = m_heap.referenceIn(entry, m_heap.layout.referent);
    m_heap.forEachPlace(entry, [&](Address place) {
        const Address target = m_heap.referenceAt(*entry.copy, place);
        if (place == value && key != 0 && m_heap.noteOf(key) == 0 && isInGrownTable(m_holder))
            m_ofDeadKeys.push_back(target);
        else if (place == value && entry.type->form == Form::ThreadEntry)
            m_orphans.push_back(target);
        else
            link(target);
    });
}

/// Each link leads to all the others, which would give any open file the actions of the whole program.
void GraphBuilder::addEdgesOfCleanerLink(const Object& object) {
    m_heap.forEachPlace(object, [&](Address place) {
        const Address target = m_heap.referenceAt(*object.copy, place);
        if (const Object next = m_heap.reached(target); next && next.type->form == Form::CleanerLink)
            m_cleanerLinks.push_back(target);
        else
            link(target);
    });
}

void GraphBuilder::addEdgesOf(const Object& object) {
    const Class& type = *object.type;
    const Loader& loader = m_heap.classes.loaders()[type.loader];
    // A loader that lasts is a root, so one edge is enough to keep it.
    if (const bool isFirst = !m_hasInstances[type.index]; m_java.lasting[type.loader] && isFirst)
        link(m_marked.loaders[type.loader]);
    else if (!m_java.lasting[type.loader])
        link(loader.ofOneClass ? m_marked.mirrors[type.index] : m_marked.loaders[type.loader]);
    m_hasInstances[type.index] = true;
    if (type.form == Form::ThreadEntry || type.form == Form::WeakEntry)
        return addEdgesOfEntry(object);
    if (type.form == Form::CleanerLink)
        return addEdgesOfCleanerLink(object);
    m_heap.forEachPlace(object, [&](Address place) { link(m_heap.referenceAt(*object.copy, place)); });
    if (type.form == Form::Soft) {
        m_softlyHeld.push_back(m_heap.referenceIn(object, m_heap.layout.referent));
    } else if (type.form == Form::ThreadLocal) {
        for (auto [entry, end] = m_threadValues.equal_range(object.address); entry != end; ++entry)
            link(entry->second);
    } else if (type.form == Form::DirectBuffer) {
        addDirectMemory(object);
    } else if (type.form == Form::Loader && m_loaders.contains(object.address)) {
        addEdgesOfLoader(m_loaders.at(object.address));
    } else if (const Class* mirrored = m_heap.classOfMirror(object)) {
        link(m_marked.constants[mirrored->index]);
    } else if (type.form == Form::StackChunk) {
        const Encoding& encoding = m_heap.layout.encoding;
        for (auto [place, end] = m_heap.framesOf(object); place < end; place += 8) {
            const auto word = object.copy->get<std::uint64_t>(place);
            link(word);
            for (const std::uint64_t half : {word, word >> 32})
                link(encoding.narrowReferences ? encoding.widened(std::uint32_t(half)) : 0);
        }
    }
}

void GraphBuilder::drain() {
    for (m_holder = Node(m_graph.edges.ends.size()); m_holder < m_graph.end(); ++m_holder) {
        m_budget.step();
        const Address address = m_graph.address(m_holder);
        if (const Class* type = m_java.classOf(m_holder))
            addEdgesOf({address, type, &m_heap.copyOf(address)});
        m_graph.edges.ends.push_back(std::uint32_t(m_graph.edges.targets.size()));
    }
    m_holder = 0;
}

Node GraphBuilder::addRoot(Address address) {
    const Node node = nodeFor(address);
    drain();
    return node;
}

Node GraphBuilder::addGroup(const std::vector<Address>& addresses) {
    const Node group = m_holder = add(0, TypeId::Unknown, 0);
    for (const Address address : addresses)
        link(address);
    m_graph.edges.ends.push_back(std::uint32_t(m_graph.edges.targets.size()));
    if (group == 1)
        m_lastBootMirror = m_graph.end() - 1;
    drain();
    return group;
}

void GraphBuilder::addTypes() {
    for (const Class* type : m_heap.classes.all())
        m_graph.types.push_back(objectTypeOf(*type));
    m_graph.types.insert(m_graph.types.end(), {kDirectMemory, kMetadata, kThreadStacks});
    m_hasInstances.resize(m_heap.classes.all().size());
}

void GraphBuilder::findLoaders() {
    const std::vector<Loader>& loaders = m_heap.classes.loaders();
    std::map<const Class*, std::uint32_t> copies;
    for (std::uint32_t index = 0; index < loaders.size(); ++index) {
        if (const Object object = m_heap.reached(m_marked.loaders[index]); object && !loaders[index].ofOneClass) {
            m_loaders[object.address] = index;
            ++copies[object.type];
        }
    }
    for (std::uint32_t index = 0; index < loaders.size(); ++index)
        m_java.lasting.push_back(!loaders[index].ofOneClass &&
                                 copies[m_heap.reached(m_marked.loaders[index]).type] <= kFewCopies);
}

/// A stack also points into what its other locals lead to. That gets no root of its own, so the outermost come first.
void GraphBuilder::addLocals() {
    for (const bool insides : {false, true}) {
        for (JavaGraph::Thread& thread : m_java.threads) {
            for (const Address address : thread.thread->locals) {
                m_budget.step();
                const Object object =
                    m_heap.noteOf(address) == CopiedHeap::kReached ? m_heap.reached(address) : Object();
                if (!object || insides != (isPlumbing(*object.type) && !object.type->isCollection))
                    continue;
                if (const Node node = addRoot(address))
                    (insides ? thread.insides : thread.locals).push_back(node);
            }
        }
    }
}

/// These lead to more of their kind, so the group gets its node once it is whole.
Node GraphBuilder::addRemaining(std::initializer_list<std::vector<Address>*> sources) {
    const Node first = m_graph.end();
    std::vector<Address> members;
    while (!std::ranges::all_of(sources, [](const auto* source) { return source->empty(); }))
        for (std::vector<Address>* source : sources)
            for (const Address address : std::exchange(*source, {}))
                if (addRoot(address) >= first)
                    members.push_back(address);
    return addGroup(members);
}

void GraphBuilder::run() {
    m_graph.reserve(m_marked.objects + m_marked.objects / 8);
    reserveLarge(m_java.firstHolders, m_marked.objects + m_marked.objects / 8);
    addTypes();
    findLoaders();
    for (const Object& entry : m_marked.threadEntries)
        m_threadValues.emplace(m_heap.referenceIn(entry, m_heap.layout.referent), valueOf(entry));
    std::vector<Address> bootMirrors;
    for (const Class* type : m_heap.classes.all())
        if (m_heap.classes.loaders()[type->loader].isBoot())
            bootMirrors.push_back(m_marked.mirrors[type->index]);
    m_java.bootClasses = addGroup(bootMirrors);
    for (const JavaThread& thread : m_marked.threads) {
        const Node stack = add(thread.stack, m_java.typeOf(Extra::ThreadStack), thread.resident);
        m_java.threads.push_back({&thread, addRoot(thread.object), stack});
    }
    m_java.ofJni = addGroup(m_marked.ofJni);
    m_java.ofVm = addGroup(m_marked.ofVm);
    addLocals();
    m_java.ofCleaners = addRemaining({&m_cleanerLinks});
    while (!m_orphans.empty())
        for (const Address value : std::exchange(m_orphans, {}))
            if (const Node node = m_heap.noteOf(value) == CopiedHeap::kReached ? addRoot(value) : 0)
                m_java.orphans.push_back(node);

    m_java.firstReclaimable = m_graph.end();
    m_java.softlyHeld = addRemaining({&m_softlyHeld, &m_orphans, &m_cleanerLinks});
    m_java.ofDeadKeys = addRemaining({&m_ofDeadKeys, &m_softlyHeld, &m_orphans, &m_cleanerLinks});
}

} // namespace

void buildGraph(JavaGraph& java, const Marked& marked, TargetMemory& memory) {
    GraphBuilder(java, marked, memory).run();
}

ObjectType objectTypeOf(const Class& type) {
    const bool isGeneral = (isPlumbing(type) || type.name.starts_with("jdk.internal.ref.")) &&
                           type.form != Form::Thread && type.form != Form::Loader;
    return {type.name, isGeneral ? TypeKind::General : TypeKind::Class};
}

bool isPlumbing(const Class& type) {
    if (type.isArray() || type.name.ends_with("$$Lambda"))
        return true;
    return type.origin == Origin::Jdk && type.name != "java.lang.ThreadGroup" &&
           (type.isCollection || type.name.find('$') != std::string::npos ||
            startsWithAny(type.name, {"java.lang.", "java.nio.", "java.util.concurrent.atomic.",
                                      "java.util.concurrent.CopyOnWrite", "java.util.Optional"}));
}

} // namespace tidemark::jvm
