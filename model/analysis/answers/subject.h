// Whatever can be selected and asked about. A subject stays the same while a live run grows.
#pragma once

#include "model/analysis/diagnosis/finding.h"

#include <variant>

namespace tidemark {

namespace about {

/// The first cause, or whatever else the verdict rests on.
struct Overview {
    bool operator==(const Overview&) const = default;
};
struct Group {
    Dimension dimension{};
    std::string name;       ///< Printable.
    bool withParts = false; ///< An owner with all the owners below it.
    bool operator==(const Group&) const = default;
};
struct Event {
    FindingKind kind{};
    ProcessId process{};
    TimeRange when;

    static Event of(const Finding& finding) { return {finding.kind(), finding.process, finding.when}; }
    bool operator==(const Event&) const = default;
};
/// One moment, if it has no length.
struct Range {
    TimeRange when;
    bool operator==(const Range&) const = default;
};
struct Worker {
    ProcessId process{};
    bool operator==(const Worker&) const = default;
};
/// Those that share a row.
struct Workers {
    std::vector<std::size_t> lanes;
    bool operator==(const Workers&) const = default;
};
/// All stacks that pass through it, at a moment.
struct Function {
    std::string name;
    Time time{};
    bool operator==(const Function&) const = default;
};
/// One box of the flame graph.
struct Frame {
    std::vector<std::string> path;
    bool operator==(const Frame&) const = default;
};
struct Search {
    std::string text;
    bool operator==(const Search&) const = default;
};

} // namespace about

using Subject = std::variant<about::Overview, about::Group, about::Event, about::Range, about::Worker, about::Workers,
                             about::Function, about::Frame, about::Search>;

} // namespace tidemark
