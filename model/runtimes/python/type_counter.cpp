#include "model/runtimes/python/type_counter.h"

#include "model/runtimes/python/extension_memory.h"
#include "model/runtimes/python/graph_reader.h"

#include <bitset>

namespace tidemark::python {
namespace {

class SeenAddresses {
public:
    explicit SeenAddresses(TargetMemory& memory) : m_memory(memory) {}

    /// Whether it is mapped, and has not been given before.
    bool isNew(Address address) {
        Marks* marks = m_regions.find(address / kRegionBytes);
        if (!marks) {
            if (!m_memory.mappingAt(address))
                return false;
            m_memory.budget().take(4 * sizeof(Marks)); // The table doubles when it is half full.
            marks = &m_regions.emplace(address / kRegionBytes).first;
        }
        const std::size_t bit = address % kRegionBytes / kSmallestObject;
        const bool seen = (*marks)[bit];
        (*marks)[bit] = true;
        return !seen;
    }

private:
    static constexpr Address kRegionBytes = 16384;
    static constexpr Address kSmallestObject = 16;
    using Marks = std::bitset<kRegionBytes / kSmallestObject>;

    TargetMemory& m_memory;
    AddressMap<Marks> m_regions;
};

} // namespace

std::vector<Count> countTypes(Objects& objects, const Seeds& seeds) {
    TargetMemory& memory = objects.memory();
    SeenAddresses seen(memory);
    std::vector<Address> ahead;
    const auto note = [&](Address address) {
        if (!mayBePointer(address) || !seen.isNew(address))
            return;
        if (ahead.size() == ahead.capacity())
            memory.budget().take(Bytes(ahead.size() * sizeof address));
        ahead.push_back(address);
    };
    std::ranges::for_each(seeds.objects, note);
    std::ranges::for_each(seeds.links, note, linkedObject);

    std::vector<Count> counts;
    std::vector<Address> referents;
    while (!ahead.empty()) {
        memory.budget().step();
        const Address object = ahead.back();
        ahead.pop_back();
        const Type* found = objects.typeInHeapAt(object);
        if (!found)
            continue;
        const Type& type = *found;
        if (const Address next = type.collected() ? memory.word(object - Objects::kCollectorHeader) : 0) {
            note(linkedObject(next));
            note(linkedObject(memory.word(object - 8)));
        }
        referents.clear();
        const Bytes size = objects.inspect(object, type, referents);
        counts.resize(objects.types().size());
        counts[type.index] += {size, size > 0 ? 1 : 0};
        std::ranges::for_each(referents, note);
    }
    return counts;
}

} // namespace tidemark::python
