// Joins the blocks that the agent sampled to the objects that a census counted, by their addresses.
#pragma once

#include "model/core/stacks.h"
#include "model/runtimes/mappings.h"

namespace tidemark {

/// A live block whose allocation the agent recorded.
struct SampledBlock {
    Address address = 0;
    Amount amount; ///< What it stands for.
    StackId stack{};
    FrameId line{};             ///< The user's, in that stack.
    std::uint32_t function = 0; ///< The same for all lines of that line's function.
    /// Its runtime may have used it again without allocating, so its stack may be that of an earlier object.
    bool recycled = false;
};

/// The samples that were live before a heap was read, and still were afterwards. The address of any other may have
/// belonged to another object when it was read.
class LastingSamples {
public:
    explicit LastingSamples(std::vector<SampledBlock> after);
    bool contains(const SampledBlock& before) const;

private:
    std::vector<SampledBlock> m_after;
};

/// Divides what was counted of one type under one owner among the stacks of the `samples` that lie in those objects.
/// The parts add up to the whole. One without a stack is what no sample speaks for, such as blocks from before an
/// attach.
std::vector<Holding> divideAmongStacks(const Holding& whole, std::span<const SampledBlock> samples);

} // namespace tidemark
