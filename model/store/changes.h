// What a source hands to the store in one commit.
#pragma once

#include "model/core/stacks.h"

namespace tidemark {

/// Numbers a run's series from 1, in the order in which they are announced.
enum class SeriesId : std::int32_t { None = 0 };

struct Sample {
    SeriesId series{};
    Point point;
};

struct ProcessUpdate {
    Process process;
    /// Set while it is being recorded: it then gains a reading with every later tick, without being rewritten.
    std::optional<std::int64_t> asOfTick;
};

struct Changes {
    std::vector<std::pair<SeriesId, SeriesKey>> newSeries;
    std::vector<Sample> samples; ///< In rising time for each series.
    std::map<ProcessId, ProcessUpdate> processes;
    std::vector<Event> events;
    std::vector<LogLine> log;
    std::string passedOn; ///< Output for the terminal at the other end of a remote recording. It is never stored.
    std::optional<Time> startedAt;
    Time duration{};
    std::int64_t ticks = 0;

    std::optional<Bytes> stackInterval;
    // These three take the next ids of their kind, in order.
    std::vector<SourceFrame> frames;
    std::vector<StackNode> stackNodes;
    std::vector<std::string> threadNames;
    std::vector<HeapSnapshot> heapSnapshots;
    std::vector<AllocatedTotal> allocated; ///< Added to the totals so far.

    ObjectNames objectNames; ///< They take the next ids too.
    std::vector<Census> censuses;
    std::vector<std::pair<StackId, std::string>> lines; ///< Of the stacks that censuses name, for SQL.
};

/// What a viewer can ask of a running recorder. Requests travel through the run file, like everything else.
namespace request {
inline constexpr const char* kStop = "stop";            ///< End the recording and leave the target running.
inline constexpr const char* kEndTarget = "end-target"; ///< Send SIGTERM to a launched program.
inline constexpr const char* kStartStacks = "start-stacks";
inline constexpr const char* kCountObjects = "count-objects";
} // namespace request

} // namespace tidemark
