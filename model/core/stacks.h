// Allocation stacks, and the memory that each of them holds.
#pragma once

#include "model/core/run.h"

#include <vector>

namespace tidemark {

enum class FrameId : std::int32_t { None = 0 };

/// A runtime puts this before the file names of its own library, where they do not show that by themselves.
inline constexpr std::string_view kStandardLibrary = "<std>/";

/// Whose code a frame is.
enum class FrameClass {
    User,
    Package,
    Standard, ///< Of the language's own library.
    Loop,     ///< It runs whatever task is due, so its callers say nothing about its callees.
    Runtime,  ///< The native code of an interpreter or a virtual machine.
    Plumbing, ///< It allocates for someone else: allocators, containers, imports and generated methods.
};

struct SourceFrame {
    std::string function; ///< Demangled, or "module+0x1234" where there is no symbol.
    std::string file;
    int line = 0;
    std::string module;
    bool inlined = false;
    bool managed = false; ///< Of Python, Java, JavaScript or Go. Then `module` is its package.

    // Its runtime works these out from the rest, in classed(). They are not stored.
    FrameClass whose = FrameClass::User;
    std::string shortName;  ///< Of the function. Empty where there is no symbol.
    std::string shortFile;  ///< Its path within its package, or else the file's name.
    std::string library;    ///< The name by which a programmer knows `module`.
    bool helper = false;    ///< By its name, it only allocates or copies for its caller.
    bool extension = false; ///< Native code that a runtime has loaded as a module of its language.
    bool imports = false;   ///< It loads a module, which happens once, for whoever needs that first.

    auto operator<=>(const SourceFrame&) const = default;
};

struct StackNode {
    StackId caller = StackId::None; ///< Always a lower id.
    FrameId frame{};
};

/// Stacks as a tree linked from callee to caller. Ids count from 1.
struct StackTable {
    std::vector<SourceFrame> frames;
    std::vector<StackNode> nodes;

    const StackNode& node(StackId id) const { return nodes[std::size_t(id) - 1]; }
    const SourceFrame& frame(FrameId id) const { return frames[std::size_t(id) - 1]; }
    bool contains(StackId id) const { return std::size_t(id) - 1 < nodes.size(); }
};

/// An estimate of live memory, or of a change in it. Every part is a sum over blocks, so amounts can be added.
struct Amount {
    /// A sampled block stands for a fractional number of blocks.
    static constexpr std::int64_t kOneBlock = 256;

    Bytes bytes = 0;
    std::int64_t blocks = 0;   ///< In units of 1 / kOneBlock.
    std::int64_t variance = 0; ///< Of `bytes`, in units of 1024 square bytes. 0 if every block was recorded.

    Amount& operator+=(const Amount& other) {
        bytes += other.bytes;
        blocks += other.blocks;
        variance += other.variance;
        return *this;
    }
    Amount operator-() const { return {-bytes, -blocks, -variance}; }
    bool operator==(const Amount&) const = default;
};

/// The blocks that one stack allocated on one thread between two snapshots, or ends of spans.
struct Batch {
    StackId stack{};
    std::int32_t thread = 0; ///< An index into the run's thread names.
    Time born{};             ///< The later of those two.
    Amount amount;
};

struct HeapSnapshot {
    ProcessId process{};
    Time time{};
    bool whole = false; ///< All that is live. Otherwise, the changes since the snapshot before.
    std::vector<Batch> batches;
};

/// What a stack has allocated, whether or not it was freed again.
struct AllocatedTotal {
    ProcessId process{};
    StackId stack{};
    Amount amount;
};

/// All the stacks of a run that is only in memory, as a run file would hold them.
struct ImportedHeap {
    std::shared_ptr<StackTable> stacks = std::make_shared<StackTable>();
    std::vector<HeapSnapshot> snapshots; ///< Of one process and one thread, in order of time.
    std::vector<AllocatedTotal> allocated;
};

/// The answer to a question about stacks, with all that is needed to name them.
struct HeapProfile {
    std::shared_ptr<const StackTable> stacks;
    std::vector<std::string> threads;

    struct Entry {
        StackId stack{};
        std::int32_t thread = 0;
        Amount amount; ///< What was asked for: live, changed, surviving or allocated.
        Amount liveAtEnd;
        Time born{}; ///< Only in the answer to a question by birth.
    };
    std::vector<Entry> entries;
};

struct HeapQuestion {
    enum class Kind {
        Live,      ///< At the end of the range.
        Changed,   ///< Between its start and its end.
        Surviving, ///< Allocated within it, and still live at the end of the run.
        Allocated, ///< In the whole run, freed or not.
    };

    Kind kind = Kind::Live;
    TimeRange range;
    ProcessId process = ProcessId::Tree;
    Time endOfRun{};
    bool byBirth = false; ///< Gives what is live an entry for each batch.
};

} // namespace tidemark
