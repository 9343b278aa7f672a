// What each span kept, and how high it rose: tests, cells, and the spans that a program reports.
#pragma once

#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

/// All the spans of one name.
struct SpanFigures {
    std::string name;
    std::int64_t count = 0;
    /// Allocated within them and still live later, but for the modules that they imported. Only stacks can tell.
    std::optional<Bytes> kept;
    Bytes error = 0;           ///< Of `kept`, at 95%.
    std::optional<Bytes> peak; ///< The most that one of them rose above the level at its start.
    std::string line;          ///< The user's, if most of what they kept is from it.
    Series keptSoFar;          ///< Only of those that kept much.
    ProcessId process{};       ///< Of the first.
    TimeRange when;            ///< From the first to the last.

    /// Whether it kept enough to be named.
    bool keptMuch() const;
};

/// Those that kept the most first, and then those with the highest peak.
std::vector<SpanFigures> spansOf(const Run& run, const Lanes& lanes, const StackSource& stacks);
/// What the spans of one name kept, by its stacks.
std::map<StackId, Bytes> stacksKeptBy(const Run& run, const Lanes& lanes, const StackSource& stacks,
                                      const std::string& name);

/// The groups of the `span` dimension.
std::vector<Group> groupsOfSpans(std::span<const SpanFigures> spans);
/// None if that was not measured of any.
std::optional<Bytes> keptByAll(std::span<const SpanFigures> spans);

} // namespace tidemark
