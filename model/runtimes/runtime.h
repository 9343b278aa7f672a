// What every runtime answers, from outside its process: its heap's figures, its groups and its stacks.
#pragma once

#include "model/core/interpreters.h"
#include "model/runtimes/graph/samples.h"
#include "model/runtimes/target_memory.h"
#include "model/system/clock.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>

namespace tidemark {

/// How far the user lets us look inside objects.
enum class Looking {
    No,
    ReadOnly, ///< The default.
    Fully,    ///< Also in ways that load code into the target, change a setting of its, or pause it.
};

class Janitor;

struct Target {
    int pid = 0; ///< For talking to the runtime, and 0 for a core file. Whatever is only read comes from the image.
    std::shared_ptr<const ProcessImage> image;
    std::string program;
    std::vector<Mapping> mappings;
    std::string mailbox; ///< The folder that a launched program was told to report into.
    /// Those that are live now; none if the process has no agent.
    std::function<std::vector<SampledBlock>()> sampledBlocks = [] { return std::vector<SampledBlock>(); };
    /// The runtime's own sampler may be turned on, if that does no harm. What would takes Looking::Fully.
    bool mayStartSampler = false;
    Janitor* janitor = nullptr; ///< There is one wherever a sampler may be started.
    /// "parse config.c:40", for the line of a sampled block. Empty if its function has no name, or is plumbing.
    std::function<std::string(FrameId)> labelOfLine = [](FrameId) { return std::string(); };

    /// The first mapping of the first file whose name begins so.
    const Mapping* module(std::string_view name) const;
    const Mapping* executable() const;
    /// Null unless it runs one whose objects cannot be read.
    const Interpreter* interpreter() const;
};

struct HeapFigures {
    std::map<std::string, Bytes> sizes;         ///< By the names in core/runtime_heap.h.
    std::map<std::string, std::int64_t> counts; ///< By those in core/activity.h.
};

struct LiveStack {
    std::vector<SourceFrame> frames; ///< Innermost first.
    Amount amount;
};

/// What stands for `HeapReading::stacks[index]` in the reading's holdings, and in the samples of its graph.
inline StackId idOfLiveStack(std::size_t index) {
    return StackId(index + 1);
}
/// For `ObjectGraph::samples`: an object that the runtime's own sampler met.
SampledBlock sampleOfLiveStack(std::size_t index, Amount amount);

/// An estimate from `samples` blocks that were chosen at random, and stand for this much.
Amount sampledAmount(double bytes, double blocks, double samples);

/// The owner that stands for a thread's stack. The threads of a pool differ only by a number, and count as one.
std::string stacksOfThreads(std::string_view threadName);

/// What one look into a heap gave.
struct HeapReading {
    NameIndex names; ///< Of the owners and types in `census`.
    Census census;
    std::map<std::string, Bytes> arenas;
    /// From the runtime's own sampler. If there are any, the holdings refer to these, and not to the agent's.
    std::optional<std::vector<LiveStack>> stacks;
    HeapFigures figures;
    std::vector<std::string> notSeen; ///< Sentences.
    Time pause{};                     ///< For how long, at most, the target stood still.
};

/// What a file holds of one moment.
struct Dump {
    HeapReading reading;
    std::string runtime; ///< As in RuntimeKind, if the file tells.
    std::string command; ///< Likewise.
    std::optional<int> pid;
    std::optional<Time> takenAt;        ///< Since the Unix epoch.
    std::optional<Bytes> stackInterval; ///< As in RunInfo.
    std::vector<Amount> allocated;      ///< By each of its stacks since the program began, if the file tells.
    std::vector<std::string> notes;
    bool cut = false; ///< It ends early, or is damaged from some point on.
};

/// Of the blocks that the agent sampled for one stack, those that a variable of the user's code leads to.
struct HeldByVariable {
    std::string name; ///< As plainNameOf() gives it.
    StackId stack{};
    Bytes bytes = 0;
};

enum class Glance {
    Quick,    ///< It passes over the items of large containers.
    Thorough, ///< It takes those too, but not all that they lead to.
};

/// Trouble that lasts as long as the program does. After any other, the runtime is asked again.
struct Unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// One process's. Any call may throw an Error whose cause is a clause about the process.
class Runtime {
public:
    virtual ~Runtime() = default;

    /// Cheap and read-only. It has only what is new.
    virtual HeapFigures figures() { return {}; }
    /// Empty if there is nothing to count now, or nothing without more leave.
    virtual std::optional<HeapReading> census(Looking looking, CensusBudget& budget) = 0;
    /// Read-only, and far quicker than a census.
    virtual std::vector<HeldByVariable> variables(Glance /*glance*/, CensusBudget& /*budget*/) { return {}; }
};

/// Lets a reading that walks page tables take no more than a small share of the time.
class CostPacer {
public:
    template <typename Read>
    void ifDue(Read read) {
        if (monotonicNow() < m_due)
            return;
        const Time used = readClock(CLOCK_THREAD_CPUTIME_ID);
        read();
        m_due = monotonicNow() + (readClock(CLOCK_THREAD_CPUTIME_ID) - used) * kRestPerCost;
    }

private:
    static constexpr int kRestPerCost = 300;
    Time m_due{};
};

} // namespace tidemark
