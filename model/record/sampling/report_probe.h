// Records what programs say about themselves. A sender can waste only this probe's own thread, and little of that.
#pragma once

#include "model/record/run_clock.h"
#include "model/record/sampling/sampler.h"
#include "model/record/span_book.h"
#include "model/system/report_socket.h"

namespace tidemark {

class ReportProbe {
public:
    /// Throws if there can be no socket.
    ReportProbe(Journal& journal, Sampler& sampler, SpanBook& spans, const RunClock& clock, Time tick);
    /// Takes the last messages.
    ~ReportProbe();

    const std::string& socketPath() const { return m_socket.path(); }

private:
    struct Report {
        int pid = 0;
        Time time{};
        std::string line;
    };
    struct ReportedGroup {
        Track track;
        Bytes bytes = 0;
    };

    void work(const std::stop_token& stop);
    void settle(Time now, bool last);
    /// False if it is malformed.
    bool apply(std::string_view line, ProcessId process, int pid, Time time);
    void addMark(ProcessId process, Time time, const std::string& text);
    void complain(const char* text);

    Journal& m_journal;
    Sampler& m_sampler;
    SpanBook& m_spans;
    const RunClock& m_clock;
    Time m_tick;
    ReportSocket m_socket;
    std::vector<Report> m_unsettled;
    std::map<SeriesKey, ReportedGroup> m_groups;
    std::map<SeriesKey, Point> m_latest;
    std::int64_t m_marks = 0;
    Descriptor m_wakeUp;
    std::jthread m_thread;
};

} // namespace tidemark
