// What a series measures, and the ways in which memory is broken down.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace tidemark {

/// In the order of their keys.
enum class Dimension {
    Activity, ///< See activity.h.
    Arena,    ///< The used and the free bytes of each of malloc's arenas.
    Column,
    Counter, ///< Running totals of the program's own, such as its requests.
    Kernel,  ///< See kernel.h.
    Kind,    ///< See kinds.h.
    Library,
    Line,
    Machine, ///< See machine.h.
    Mapping,
    Metric, ///< Figures of a whole process. Its groups are the metrics' keys.
    Owner,
    Process,
    Reported,
    Runtime, ///< See runtime_heap.h.
    Site,
    Span,
    Thread,
    Type,
};

/// In run files, JSON and flags.
inline constexpr std::array kDimensionKeys{"activity", "arena",   "column",  "counter", "kernel", "kind",    "library",
                                           "line",     "machine", "mapping", "metric",  "owner",  "process", "reported",
                                           "runtime",  "site",    "span",    "thread",  "type"};

constexpr const char* keyOf(Dimension dimension) {
    return kDimensionKeys.at(static_cast<std::size_t>(dimension));
}

constexpr std::optional<Dimension> dimensionWithKey(std::string_view key) {
    for (std::size_t i = 0; i < kDimensionKeys.size(); ++i)
        if (key == kDimensionKeys[i])
            return static_cast<Dimension>(i);
    return {};
}

/// Its groups are live allocations, so their counts and errors come from the stacks.
constexpr bool isFromStacks(Dimension dimension) {
    return dimension == Dimension::Site || dimension == Dimension::Line || dimension == Dimension::Library ||
           dimension == Dimension::Thread;
}

/// Its groups come from censuses, not from series.
constexpr bool isCounted(Dimension dimension) {
    return dimension == Dimension::Owner || dimension == Dimension::Type;
}

} // namespace tidemark
