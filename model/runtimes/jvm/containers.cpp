#include "model/runtimes/jvm/containers.h"

#include <algorithm>

namespace tidemark::jvm {
namespace {

constexpr std::int64_t kLongestCollection = INT32_MAX;

const std::map<std::string_view, std::string_view> kFieldsOfLength{
    {"ArrayList", "size"},
    {"HashMap", "size"},
    {"IdentityHashMap", "size"},
    {"LinkedList", "size"},
    {"PriorityQueue", "size"},
    {"TaskQueue", "size"},
    {"TreeMap", "size"},
    {"WeakHashMap", "size"},
    {"Hashtable", "count"},
    {"Vector", "elementCount"},
    {"concurrent.PriorityBlockingQueue", "size"},
    {"concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", "size"},
};

class Measurer {
public:
    Measurer(CopiedHeap& heap, const Object& object, CensusBudget& budget)
        : m_heap(heap), m_object(object), m_budget(budget) {}

    /// `kind` is the name of one of its classes, within java.util.
    std::optional<Fill> as(std::string_view kind) {
        if (const auto field = kFieldsOfLength.find(kind); field != kFieldsOfLength.end())
            return Fill{.length = number(field->second)};
        if (kind == "ArrayDeque" && slots("elements") > 0)
            return Fill{.length = (number("tail") - number("head") + slots("elements")) % slots("elements")};
        if (kind == "concurrent.ConcurrentHashMap")
            return Fill{.length = stripedSum(m_object, "baseCount", "counterCells")};
        if (kind == "concurrent.ConcurrentSkipListMap")
            return Fill{.length = stripedSum(m_heap.field(m_object, "adder"), "base", "cells")};
        if (kind == "concurrent.CopyOnWriteArrayList")
            return Fill{.length = slots("array")};
        if (kind == "concurrent.ArrayBlockingQueue")
            return Fill{.length = number("count"), .capacity = slots("items")};
        if (kind == "concurrent.LinkedBlockingDeque")
            return Fill{.length = number("count"), .capacity = number("capacity")};
        if (kind == "concurrent.LinkedBlockingQueue")
            return Fill{.length = m_heap.intField(m_heap.field(m_object, "count"), "value"),
                        .capacity = number("capacity")};
        if (kind == "concurrent.ConcurrentLinkedQueue" || kind == "concurrent.ConcurrentLinkedDeque")
            return Fill{.length = itemsInNodes()};
        return {};
    }

private:
    std::int64_t number(std::string_view field) { return m_heap.intField(m_object, field); }
    std::int64_t slots(std::string_view field) {
        const Object array = m_heap.field(m_object, field);
        return array && array.type->isArray() ? m_heap.lengthOf(array) : 0;
    }

    /// Threads that count at once do so in cells of their own.
    std::int64_t stripedSum(const Object& counter, std::string_view base, std::string_view stripes) {
        auto sum = std::uint64_t(m_heap.longField(counter, base));
        const Object cells = m_heap.field(counter, stripes);
        for (std::uint32_t i = 0; cells && cells.type->isArray() && i < m_heap.lengthOf(cells); ++i) {
            m_budget.step();
            sum += std::uint64_t(m_heap.longField(m_heap.element(cells, i), "value"));
        }
        return std::int64_t(sum);
    }

    std::int64_t itemsInNodes() {
        Object node = m_heap.field(m_object, "head");
        const std::uint32_t item = node ? m_heap.classes.offsetOf(*node.type, "item") : 0;
        const std::uint32_t next = node ? m_heap.classes.offsetOf(*node.type, "next") : 0;
        std::int64_t items = 0;
        // It stops at a loop, by meeting a node again that it has passed at a power of two.
        Address passed = 0;
        for (std::uint64_t steps = 1; node && next != 0 && node.address != passed; ++steps) {
            m_budget.step();
            items += m_heap.referenceIn(node, item) != 0;
            passed = (steps & (steps - 1)) == 0 ? node.address : passed;
            node = m_heap.reached(m_heap.referenceIn(node, next));
        }
        return items;
    }

    CopiedHeap& m_heap;
    const Object& m_object;
    CensusBudget& m_budget;
};

} // namespace

std::optional<Fill> fillOfCollection(CopiedHeap& heap, const Object& object, CensusBudget& budget) {
    constexpr std::string_view kPackage = "java.util.";
    for (const Class* type : ancestorsOf(*object.type)) {
        if (type->name == "java.util.Properties") // It no longer uses the Hashtable that it is.
            break;
        auto fill = type->name.starts_with(kPackage)
                        ? Measurer(heap, object, budget).as(std::string_view(type->name).substr(kPackage.size()))
                        : std::nullopt;
        if (!fill || fill->length < 0 || fill->length > kLongestCollection)
            continue;
        if (fill->capacity < fill->length || fill->capacity >= kLongestCollection)
            fill->capacity = 0;
        return fill;
    }
    return {};
}

} // namespace tidemark::jvm
