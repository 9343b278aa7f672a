#include "model/runtimes/python/census.h"

#include "model/core/objects.h"
#include "model/runtimes/python/owners.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::python {
namespace {

/// A census that finds less than this share of the one before may have been torn, and is taken again.
constexpr double kSuspiciousFall = 0.9;

Bytes namedBytes(const Census& census) {
    Bytes sum = 0;
    for (const auto& [name, bytes] : census.owners.bytes)
        sum += name == objects::owner::kUnowned ? 0 : bytes;
    return sum;
}

class CPython : public Runtime {
public:
    CPython(int pid, const Interpreter& interpreter) : m_pid(pid), m_interpreter(interpreter) {}

    std::optional<Census> census(Looking looking, CensusBudget& budget) override {
        if (looking == Looking::No)
            return {};
        if (m_interpreter.identity.build != Build::Supported)
            throw Unsupported(whyUnsupported(m_interpreter.identity));
        auto census = takeCensus(m_pid, m_interpreter, budget);
        if (census && double(namedBytes(*census)) < kSuspiciousFall * double(m_named))
            census = takeCensus(m_pid, m_interpreter, budget);
        m_named = census ? namedBytes(*census) : 0;
        return census;
    }

private:
    int m_pid;
    Interpreter m_interpreter;
    Bytes m_named = 0;
};

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    const Interpreter interpreter = findInterpreter(target.pid);
    return interpreter.identity.build == Build::None ? nullptr : std::make_unique<CPython>(target.pid, interpreter);
}

std::optional<Census> takeCensus(int pid, const Interpreter& interpreter, CensusBudget budget) {
    TargetMemory memory(pid, budget);
    const RuntimeState runtime = readRuntime(interpreter, memory);
    if (runtime.interpreters.empty())
        return {};
    Objects objects(interpreter, memory);
    const ObjectGraph graph = readGraph(objects, runtime);
    const Ownership ownership = ownersOf(objects, graph, runtime);

    struct Sum {
        std::uint32_t type = 0;
        std::uint32_t owner = 0;
        Bytes bytes = 0;
        std::int64_t count = 0;
    };
    std::vector<Sum> sums;
    AddressMap<std::size_t> places;
    for (Node node = 1; node < graph.sizes.size(); ++node) {
        budget.step();
        const auto [place, isNew] = places.emplace(std::uint64_t(graph.types[node] + 1) << 32 | ownership.owners[node]);
        if (isNew) {
            place = sums.size();
            sums.push_back({graph.types[node], ownership.owners[node]});
        }
        sums[place].bytes += graph.sizes[node];
        sums[place].count += graph.sizes[node] > 0;
    }

    Census census{
        .containers = ownership.containers, .originals = ownership.originals, .fullCaches = ownership.fullCaches};
    if (memory.missedSwap())
        census.notSeen.emplace_back(
            "Python objects that were in swap were not counted, since reading them would have brought them back.");
    std::vector<std::string> typeNames(objects.types().size());
    for (const Sum& sum : sums) {
        std::string& type = typeNames[sum.type];
        if (type.empty()) {
            const auto [module, name] = objects.nameOfType(objects.types()[sum.type].address);
            type = module.empty() || module == "builtins" || module == "__main__" || module == "__mp_main__"
                       ? name
                       : fmt::format("{}.{}", module, name);
        }
        const std::string& owner = ownership.names[sum.owner];
        census.types.add(type, sum.bytes, sum.count);
        census.owners.add(owner, sum.bytes, sum.count);
        census.holdings[tidemark::objects::holdingName(type, owner)] += sum.bytes;
    }
    // What a program frees on its way out would look like a fall in every group.
    if (sums.empty() || !memory.alive() || readRuntime(interpreter, memory).interpreters.empty())
        return {};
    return census;
}

} // namespace tidemark::python
