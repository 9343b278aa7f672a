#include "model/runtimes/python/object_graph.h"

#include "model/core/error.h"

#include <fmt/format.h>

namespace tidemark::python {
namespace {

/// In the graph and in all that is worked out from it.
constexpr Bytes kCostOfAnObject = 88;
constexpr Bytes kCostOfAReference = 16;
/// A note has no room for a larger number.
constexpr std::size_t kMostObjects = 1 << 27;

class GraphReader {
public:
    explicit GraphReader(Objects& objects) : m_objects(objects), m_memory(objects.memory()) {}

    /// 0 if there is no object there.
    Node discover(Address address) {
        std::uint32_t* note = m_memory.note(address);
        if (!note || *note != 0)
            return note ? nodeIn(*note, address) : 0;
        const auto type = m_objects.typeIndexOf(address);
        // Built-in types are part of the binary, not of the heap.
        if (!type || (m_objects.types()[*type].form == Form::Type &&
                      !Type{.flags = m_memory.word(address + m_objects.layout().typeFlags)}.isClass()))
            return 0;
        if (graph.addresses.size() == kMostObjects)
            throw Error(fmt::format("it has more than the {} objects that a census can count", kMostObjects));
        m_memory.budget().take(kCostOfAnObject);
        graph.addresses.push_back(address);
        graph.types.push_back(*type);
        *note = noteOf(graph.addresses.size() - 1, address);
        return graph.addresses.size() - 1;
    }

    /// An object may have been made after its page was copied. If it heads a chain, all of that would lose its owner.
    /// The copy then shows no references to it, which tells it from a pointer to some buffer.
    Node discoverAfresh(Address address, bool fromContainer) {
        const Node known = discover(address);
        if (known != 0 || !fromContainer || m_rereadsLeft == 0 || address % 16 != 0 || !m_memory.note(address) ||
            m_memory.word(address) != 0)
            return known;
        --m_rereadsLeft;
        m_memory.forget(address, sizeof(Address));
        return discover(address);
    }

    /// Following the collector's links from every object walks all of its lists, the frozen one included, and
    /// picks a list up again wherever a change has torn it. The lists jump about in memory, so they wait until
    /// references lead no further.
    void noteLink(Address link) {
        const Address object = (link & ~Address(3)) + Objects::kCollectorHeader;
        if (link != 0 && m_memory.noteIfAny(object) == 0)
            m_linked.push_back(object);
    }

    void read(Node node) {
        const Address address = graph.addresses[node];
        const Type& type = m_objects.types()[graph.types[node]];
        const bool collected = type.collected();
        m_referents.clear();
        graph.sizes.push_back(m_objects.inspect(address, type, m_referents));
        std::vector<Node>& targets = graph.edges.targets;
        m_memory.budget().take(std::ssize(m_referents) * kCostOfAReference);
        if (m_referents.size() > kBatch) {
            m_memory.budget().sort(m_referents);
            m_putOff.push_back({targets.size(), m_referents});
            targets.resize(targets.size() + m_referents.size());
        } else {
            for (const Address referent : m_referents)
                if (const Node target = discoverAfresh(referent, collected))
                    targets.push_back(target);
        }
        graph.edges.ends.push_back(graph.edges.targets.size());
        if (const Address next = type.collected() ? m_memory.word(address - Objects::kCollectorHeader) : 0) {
            noteLink(next);
            noteLink(m_memory.word(address - 8));
        }
    }

    /// Discovers some of what was put off, and is false when nothing is left. A large container's items come in the
    /// order of their addresses, so that each page is copied once.
    bool catchUp() {
        for (; m_putOff.empty() && !m_linked.empty(); m_linked.pop_back())
            if (m_memory.noteIfAny(m_linked.back()) == 0 && discover(m_linked.back()) != 0)
                return true;
        if (m_putOff.empty())
            return false;
        auto& [firstEdge, items] = m_putOff.back();
        for (std::size_t count = 0; count < kBatch && !items.empty(); ++count, items.pop_back()) {
            m_memory.budget().step();
            const Node known = nodeIn(m_memory.noteIfAny(items.back()), items.back());
            graph.edges.targets[firstEdge + items.size() - 1] = known != 0 ? known : discover(items.back());
        }
        if (items.empty())
            m_putOff.pop_back();
        return true;
    }

    ObjectGraph graph;

private:
    /// The pages of this many objects are still in the processor's cache when their turn comes.
    static constexpr std::size_t kBatch = 256;

    struct Container {
        std::size_t firstEdge = 0;
        std::vector<Address> items;
    };
    Objects& m_objects;
    TargetMemory& m_memory;
    std::vector<Address> m_referents;
    std::vector<Container> m_putOff;
    std::vector<Address> m_linked;
    int m_rereadsLeft = 2000; ///< Each costs a system call, and some buffers begin with 0 too.
};

} // namespace

ObjectGraph readGraph(Objects& objects, const RuntimeState& runtime) {
    CensusBudget& budget = objects.memory().budget();
    // The modules and the heads of the collector's lists lie within this much of an interpreter's state. Where
    // exactly changes between bug-fix releases.
    const Address searched = objects.layout().hasOffsetTable ? 8192 : 1280;
    GraphReader reader(objects);
    // Address space costs nothing until it is touched, and growing would copy.
    const std::size_t expected = std::min<std::size_t>(budget.room() / kCostOfAnObject, kMostObjects);
    reader.graph.addresses.reserve(expected);
    reader.graph.types.reserve(expected);
    reader.graph.sizes.reserve(expected);
    reader.graph.edges.ends.reserve(expected);
    reader.graph.edges.targets.reserve(2 * expected);
    for (const Address interpreter : runtime.interpreters) {
        for (Address field = interpreter; field < interpreter + searched; field += 8) {
            reader.discover(objects.memory().word(field));
            reader.noteLink(objects.memory().word(field));
        }
    }
    for (const Address frame : runtime.frames)
        for (const Attribute& local : objects.localsOf(frame))
            reader.discover(local.value);

    ObjectGraph& graph = reader.graph;
    for (Node node = 1; node < graph.addresses.size() || reader.catchUp();) {
        if (node < graph.addresses.size())
            reader.read(node++);
        budget.step();
    }
    return std::move(graph);
}

} // namespace tidemark::python
