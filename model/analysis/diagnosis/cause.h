// A group that gains memory while the program grows, and what is known of it.
#pragma once

#include "model/analysis/curve/trend.h"
#include "model/core/census.h"
#include "model/core/dimension.h"

namespace tidemark {

/// A line at which memory is allocated.
struct Place {
    std::string name; ///< The user's own, where the stacks have one; else the site: "order shop/views.py:44".
    std::string line; ///< "shop/views.py:44". Empty without line information.
    double share = 0;
    bool lacksSymbol = false; ///< Its name is only a module and an offset.
    // Each of these is named only if most of the line's gain came that way.
    std::string beneath;   ///< The library's line, or else its native function, that allocates for it.
    std::string native;    ///< The native function that an interpreted line called.
    std::string extension; ///< The one that was calling.
    std::string caller;    ///< The one whose blocks grow, if the line serves several.
};

struct TypeShare {
    ObjectType type;
    double share = 0;
    /// Of the objects that were gained. It is 0 for a container that only gets larger.
    double shareOfObjects = 0;
};

/// A bound or a limit is in reach within this many lengths of the run.
constexpr int kRunsInReach = 10;

/// A list, dict, set, deque or cache that gains entries.
struct Container {
    std::int64_t length = 0;
    double rate = 0; ///< Entries a second.
    std::optional<std::int64_t> capacity;
    Bytes bytes = 0;
    Time reach{}; ///< A capacity that would take longer than this to fill is no bound.
    Time age{};   ///< How long before the end of the growth it was counted.
};

/// Calls of one function that have not returned: tasks, threads or generators.
struct OpenCalls {
    std::string function;
    std::int64_t count = 0;
    double rate = 0; ///< A second.
};

inline constexpr const char* kTransparentHugePagesCause = "transparent huge pages";

struct Cause {
    std::string name;
    Dimension dimension{};
    double rate = 0;
    double share = 0; ///< Of the growth. Above 1 if some of it is never touched.
    std::optional<OwnerKind> ownerKind;
    std::optional<TypeKind> typeKind;
    /// These two are of its own objects, largest first, with shares of its gain that add up to 1.
    std::vector<Place> lines;
    std::vector<TypeShare> types;
    /// An owner's objects are small themselves, but keep coming while memory that no census sees grows.
    bool onlyMeanwhile = false;
    std::optional<Time> lastMeasured;    ///< If its last census is well before the end of the growth.
    std::optional<std::int64_t> threads; ///< How many were gained, if the cause is their stacks.
    std::string whoseStacks;             ///< Then the owner that gained most of them: "stacks of Timer threads".
    std::optional<Container> container;
    std::optional<OpenCalls> calls; ///< If the owner is a local of ever more of them.
    bool oneObject = false;         ///< The owner has only one, which gets larger.
    bool linesStartTasks = false;   ///< Only the stacks of its goroutines have lines.
    bool isRest = false;            ///< Of a line's growth, after what another cause has of it.
    bool isRuntimeHeap = false;     ///< The pages of a collected heap, whatever is in them.

    bool isLine() const { return dimension == Dimension::Line || dimension == Dimension::Site; }

    /// Seconds until a container is full, if it has a bound within reach.
    std::optional<double> secondsToFill() const {
        if (!container || !container->capacity || container->rate <= 0 ||
            secondsFromCountToFull() > toSeconds(container->reach))
            return {};
        return std::max(0.0, secondsFromCountToFull() - toSeconds(container->age));
    }
    /// The bytes that it will gain until then.
    double room() const { return rate * secondsToFill().value_or(0); }
    std::optional<Bytes> bound() const {
        return secondsToFill() ? std::optional(container->bytes + boundedBytes(rate * secondsFromCountToFull()))
                               : std::nullopt;
    }
    double secondsFromCountToFull() const { return double(*container->capacity - container->length) / container->rate; }

    /// Adds what the same group gains in another role.
    void merge(const Cause& other);
};

/// Then most of it was never touched, and nothing measured says how much of the change is its own.
inline bool exceedsChange(double share) {
    return share > 2;
}

/// Causes and the total are measured apart, so together the causes can pass it. They are then taken for all of it.
void fitIntoWhole(std::vector<Cause>& causes);

} // namespace tidemark
