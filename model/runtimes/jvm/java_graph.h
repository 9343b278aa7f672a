// The graph of the objects that marking has copied.
#pragma once

#include "model/runtimes/graph/object_graph.h"
#include "model/runtimes/jvm/marking.h"

namespace tidemark::jvm {

/// A class or a loader of which there are no more than this is a part of the program, and not its data.
inline constexpr std::uint32_t kFewCopies = 4;

/// Its types are the classes in their order, and then these.
enum class Extra { DirectMemory, Metadata, ThreadStack };
inline const ObjectType kDirectMemory{"direct buffer memory", TypeKind::Blocks};
inline const ObjectType kMetadata{"class metadata", TypeKind::Blocks};
inline const ObjectType kThreadStacks{"thread stacks", TypeKind::ThreadStack};

struct JavaGraph {
    /// A thread's node, and the nodes of what only its stack leads to.
    struct Thread {
        const JavaThread* thread = nullptr;
        Node object = 0;
        Node stack = 0;
        std::vector<Node> locals;
        std::vector<Node> insides; ///< Parts of collections, which may be old copies of those that are in use.
    };

    CopiedHeap& heap;
    ObjectGraph graph;
    std::vector<Node> firstHolders{0};
    std::vector<bool> lasting; ///< By loader: it is one of few of its class, and so a root.
    Bytes directMemory = 0;

    // The nodes that the roots are chosen from. Those that stand for several are no objects.
    Node bootClasses = 0;
    Node ofJni = 0;
    Node ofVm = 0;
    Node ofCleaners = 0;
    std::vector<Thread> threads;
    std::vector<Node> orphans; ///< The values of ThreadLocals that nothing else refers to.
    Node firstReclaimable = 0; ///< From here on, the collector can free them whenever it needs to.
    Node softlyHeld = 0;
    Node ofDeadKeys = 0;

    TypeId typeOf(Extra extra) const { return TypeId(heap.classes.all().size() + 1 + std::size_t(extra)); }
    /// Null unless it is an object of the heap.
    const Class* classOf(Node node) const {
        const std::size_t index = std::size_t(graph.type(node)) - 1;
        return index < heap.classes.all().size() ? heap.classes.all()[index] : nullptr;
    }
    Object objectOf(Node node) const { return classOf(node) ? heap.reached(graph.address(node)) : Object(); }
    /// 0 if it has none.
    Node nodeAt(Address address) const {
        const Node node = heap.noteOf(address);
        return node < graph.end() && graph.address(node) == address ? node : 0;
    }
};

/// Fills in all but the tiers. It reads no more of the heap.
void buildGraph(JavaGraph& java, const Marked& marked, TargetMemory& memory);

/// One of the JDK's collections, wrappers or nested classes, or an array. A programmer does not name their insides.
bool isPlumbing(const Class& type);
ObjectType objectTypeOf(const Class& type);

} // namespace tidemark::jvm
