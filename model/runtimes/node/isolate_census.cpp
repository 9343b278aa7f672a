#include "model/runtimes/node/isolate_census.h"

#include "model/core/runtime_heap.h"
#include "model/runtimes/node/allocation_stacks.h"
#include "model/runtimes/node/speller.h"

namespace tidemark::node {
namespace {

/// A few pointers always lead to objects that were made while the copy was taken.
bool isTorn(const Trace& trace) {
    constexpr std::size_t kAlways = 50;
    constexpr std::size_t kObjectsForEach = 1000;
    return trace.graph.end() == 1 || trace.dangling > kAlways + trace.graph.end() / kObjectsForEach;
}

} // namespace

std::optional<HeapReading> IsolateCensus::read(const Layout& layout, const ProcessImage& image, CensusBudget& budget) {
    const auto memory = image.openMemory();
    Capture capture(layout, image, *memory, m_isolate, budget);
    const bool isWhole = capture.take();
    if (capture.sawSwap() && image.sizes().swapped > 0)
        throw Error("a part of its heap is in swap, which is not read");
    // A page that the kernel is just moving looks as if it were in swap.
    if (!isWhole || capture.sawSwap())
        return {};
    const AllocationStacks stacks(*memory, m_isolate, capture.roots(), budget);
    Trace trace = traceOf(capture, image.mappings(), budget);
    if (isTorn(trace))
        return {};
    const std::vector<Fill> numbers = addRoots(trace, capture, m_passing, budget);
    HeapReading reading{.stacks = stacks.join(capture.objects(), trace, budget)};
    PathSpeller speller(capture.objects(), trace);
    reading.census = censusOf(trace.graph, speller, budget);
    std::ranges::copy(numbers, std::back_inserter(reading.census.fills));
    reading.names = std::move(trace.graph.names);
    reading.figures.sizes = {{runtime_heap::kLive, trace.inHeap}, {runtime_heap::kBuffers, trace.outside}};
    if (stacks.hasSamplesOfV8())
        reading.notSeen.emplace_back("V8 gives only the line at which a function begins. Where it has inlined a "
                                     "function, that is its caller's. The lines of buffers are exact.");
    return reading;
}

std::optional<HeapReading> IsolateCensus::take(const Layout& layout, const ProcessImage& image,
                                               const CensusBudget& budget) {
    return m_secondLook.believed([&](CensusBudget& own) { return read(layout, image, own); }, budget);
}

} // namespace tidemark::node
