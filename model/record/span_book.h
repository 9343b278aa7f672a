// Pairs the beginnings and the ends of spans, whether an agent or the report socket told of them.
#pragma once

#include "model/core/masking.h"
#include "model/record/journal.h"

namespace tidemark {

/// Where a span begins or ends.
struct SpanEdge {
    enum class Kind { Reported, Test, Cell };
    /// Of the heap, if the agent told of it.
    struct Sizes {
        Bytes now = 0;
        Bytes highest = 0; ///< Since the process's edge before this one.
    };

    Kind kind = Kind::Reported;
    bool begins = false;
    std::string name;
    std::string source{}; ///< Of a cell.
    Time time{};
    std::optional<Sizes> heap{};
};

/// Any thread may call it.
class SpanBook {
public:
    SpanBook(Journal& journal, bool keepsSource, Masking masking)
        : m_journal(journal), m_keepsSource(keepsSource), m_masker(masking) {}

    /// An end without a beginning is passed over, as that may date from before the recording.
    void add(int pid, ProcessId process, const SpanEdge& edge);
    /// For a process whose agent will tell of no more.
    void endThoseOf(int pid, Time time, SpanEdge::Sizes heap);
    /// `endOf` says when the process ended that began a span at some time.
    void endAll(const std::function<Time(int pid, Time since)>& endOf);

private:
    struct Open {
        Event span;
        SpanEdge::Kind kind{};
        std::optional<SpanEdge::Sizes> heap; ///< At its beginning, and the highest since.
    };

    std::string labelOf(const SpanEdge& beginning);
    void noteHighest(int pid, Bytes highest);
    void end(Open open, Time time, bool isMeasured);

    Journal& m_journal;
    bool m_keepsSource;
    std::mutex m_mutex;
    Masker m_masker;
    std::map<int, std::multimap<std::string, Open>> m_open; ///< By PID and by name.
    std::size_t m_openCount = 0;
    std::int64_t m_stored = 0;
};

/// How many marks, or spans, a run keeps by now: `atOnce`, and ten more for each second.
inline std::int64_t allowanceOfEvents(std::int64_t atOnce, Time now) {
    return atOnce + 10 * (now / 1s);
}
constexpr std::int64_t kReportedEventsAtOnce = 10'000;
inline constexpr const char* kTooMuchReported =
    "Some of what the program reported was dropped: there were too many groups, counters, marks or spans.";

} // namespace tidemark
