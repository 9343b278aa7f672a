#include "model/python/census.h"

#include "model/core/python_groups.h"
#include "model/python/owners.h"
#include "model/system/limits.h"

#include <algorithm>
#include <fmt/format.h>
#include <unistd.h>

namespace tidemark::python {
namespace {

/// The census may take a quarter of the memory that is free for us, at about this much for each object.
constexpr Bytes kCostOfAnObject = 100;

} // namespace

std::optional<Census> takeCensus(int pid, const Interpreter& interpreter, const std::stop_token& stop) {
    TargetMemory memory(pid);
    const RuntimeState runtime = readRuntime(interpreter, memory);
    if (runtime.interpreters.empty())
        return {};
    Objects objects(interpreter, memory);
    const Bytes room = memoryLeftFor(Proc(), getpid()).value_or(4 * kGiB) / 4;
    const ObjectGraph graph = readGraph(objects, runtime, std::min<Bytes>(room / kCostOfAnObject, 1 << 27), stop);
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
        const auto [place, isNew] = places.emplace(std::uint64_t(graph.types[node] + 1) << 32 | ownership.owners[node]);
        if (isNew) {
            place = sums.size();
            sums.push_back({graph.types[node], ownership.owners[node]});
        }
        sums[place].bytes += graph.sizes[node];
        sums[place].count += graph.sizes[node] > 0;
    }

    Census census{.fullCaches = ownership.fullCaches, .partlyInSwap = memory.pagesInSwap() > 0};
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
        census.types.bytes[type] += sum.bytes;
        census.types.counts[type] += sum.count;
        census.owners.bytes[owner] += sum.bytes;
        census.owners.counts[owner] += sum.count;
        census.holdings[holdingName(type, owner)] += sum.bytes;
    }
    // What a program frees on its way out would look like a fall in every group.
    if (sums.empty() || !memory.alive() || readRuntime(interpreter, memory).interpreters.empty())
        return {};
    return census;
}

} // namespace tidemark::python
