// The counters that a JVM keeps in its hsperfdata file, which jstat reads too.
#pragma once

#include "model/core/units.h"

#include <map>

namespace tidemark::jvm {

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
    /// Eden can hold no more than this now, whatever the last reading of it.
    Bytes edenAtMost() const;
    /// What has survived a collection.
    Bytes survivors() const;
    Bytes largestHeap() const;
    /// Where the generations have fixed sizes and the old one is full: all that the heap can hold. Collections then
    /// leave live objects in eden.
    std::optional<Bytes> roomOnceOldIsFull() const;
    std::int64_t collections() const;
    /// Changes when a collection has ended, and so its figures are in. Their number already changes as one begins.
    std::int64_t lastCollectionEnd() const;
    /// For how long the JVM has stood still so far, for any reason.
    Time stoodStill() const;
    /// G1, Parallel, Serial and CMS. The others neither count their heap between collections nor can walk it quickly.
    bool hasClassicCollector() const;

private:
    std::map<std::string, std::string> m_values;
};

} // namespace tidemark::jvm
