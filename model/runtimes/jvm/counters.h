// The counters that a JVM keeps in its hsperfdata file, which jstat reads too.
#pragma once

#include "model/runtimes/jvm/vm_structs.h"

#include <map>

namespace tidemark::jvm {

inline constexpr Bytes kLargestCounters = 2 * kMiB;

class Counters {
public:
    /// Has none if these are not the bytes of such a file.
    explicit Counters(std::string_view file);

    /// 0 or empty for one that it lacks.
    std::int64_t number(const std::string& name) const;
    std::string text(const std::string& name) const;

    Bytes eden() const { return number("sun.gc.generation.0.space.0.used"); }
    /// Whether eden() follows the allocations, and does not only change at a collection.
    bool countsEden() const;
    /// Shenandoah has one space, and its use is all that it counts.
    bool countsGarbageAsSurvivors() const;
    /// What has survived a collection.
    Bytes survivors() const;
    Bytes largestHeap() const;
    /// Where the generations have fixed sizes and the old one is full: all that the heap can hold. Collections then
    /// leave live objects in eden.
    std::optional<Bytes> roomOnceOldIsFull() const;
    /// Only where there is a classic collector. The others count each of a collection's pauses.
    std::int64_t collections() const;
    std::int64_t pauses() const;
    /// Changes when a collection has ended, and so its figures are in. Their number already changes as one begins.
    std::int64_t lastCollectionEnd() const;
    /// For how long the JVM has stood still so far, for any reason.
    Time stoodStill() const;
    /// G1, Parallel, Serial and CMS. The others do not count their heap between collections.
    bool hasClassicCollector() const;

private:
    std::map<std::string, std::string> m_values;
};

/// From the JVM's memory, where they are even if their file has been deleted or was never made.
Counters countersInMemory(const VmStructs& vm, TargetMemory& memory);

} // namespace tidemark::jvm
