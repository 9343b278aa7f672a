// The stacks of V8's sampling heap profiler, and those that buffers.cjs has put on buffers. Both are read from outside
// and joined to the objects that they were taken for, so the program is never asked, and never collects for us.
#pragma once

#include "model/runtimes/node/tracer.h"
#include "model/runtimes/runtime.h"

namespace tidemark::node {

class AllocationStacks {
public:
    /// Reads V8's samples, if its profiler is running. Call it soon after the capture, since samples end.
    AllocationStacks(const ProcessImage::Memory& memory, const Isolate& isolate, const RootWords& roots,
                     CensusBudget& budget);

    /// Adds to `trace.graph.samples`. None if there are no samples at all.
    std::optional<std::vector<LiveStack>> join(Objects& objects, Trace& trace, CensusBudget& budget) const;
    bool hasSamplesOfV8() const { return !m_samples.empty(); }

private:
    /// A node of the profiler's tree of calls.
    struct Call {
        Address caller = 0;
        std::int32_t script = 0;
        std::int32_t position = 0;
        std::string function;
    };
    struct Sample {
        Value object = 0;
        Bytes size = 0;
        Bytes rate = 0; ///< The bytes between two samples, on average.
        Address call = 0;
    };

    bool readCalls(Address call, const ProcessImage::Memory& memory);

    std::vector<Sample> m_samples;
    std::unordered_map<Address, Call> m_calls;
};

} // namespace tidemark::node
