// Collects what the probes measure and commits it on a thread of its own, so a slow disk never delays a reading.
#pragma once

#include "model/store/run_writer.h"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace tidemark {

/// Any thread may call it.
class Journal {
public:
    /// Writes to the file at `path`, unless it is given a `sink`.
    Journal(const std::string& path, const RunInfo& info, std::unique_ptr<RunSink> sink = {});

    SeriesId announce(SeriesKey key);
    void add(Event event);
    /// Does nothing if an event of this kind and text has been added this way before.
    void addOnce(Event event);
    /// Says, once, that the run cannot show something.
    void addNotSeen(Time now, const std::string& text);
    template <typename Edit>
    void edit(Edit change) {
        const std::scoped_lock lock(m_mutex);
        change(m_pending);
    }

    std::vector<std::string> takeRequests();
    /// Why writing stopped, if it did. What was committed before is safe.
    std::optional<std::string> failure() const;
    void finish(const std::string& endReason);

private:
    void commitUntilStopped(const std::stop_token& stop);
    void commit();
    void fail(const std::string& message);

    std::string m_path;
    std::unique_ptr<RunSink> m_writer;
    mutable std::mutex m_mutex;
    Changes m_pending;
    std::int32_t m_seriesCount = 0;
    std::map<std::string, std::set<std::string>> m_added;
    std::vector<std::string> m_requests;
    std::optional<std::string> m_failure;
    std::jthread m_thread;
};

/// One series being recorded. It enters the run with its first reading, and repeats cost nothing.
class Track {
public:
    /// `makeKey` is called only for the first reading.
    template <typename MakeKey>
    void add(Journal& journal, Point reading, MakeKey makeKey) {
        if (m_id == SeriesId::None)
            m_id = journal.announce(makeKey());
        else if (reading.time <= m_lastTime)
            reading.time = m_lastTime + 1us;
        m_lastTime = reading.time;
        m_filter.add(reading, [&](Point point) { write(journal, point); });
    }
    void add(Journal& journal, Metric metric, ProcessId process, Point reading) {
        add(journal, reading, [&] { return SeriesKey::of(metric, process); });
    }
    bool started() const { return m_id != SeriesId::None; }
    Time lastTime() const { return m_lastTime; }
    /// Writes the last reading even if it repeats the one before.
    void flush(Journal& journal);
    /// Says that nothing is known from just after the last reading.
    void openGap(Journal& journal);

private:
    void write(Journal& journal, Point point) const;

    SeriesId m_id = SeriesId::None;
    Time m_lastTime{};
    ChangeFilter m_filter;
};

} // namespace tidemark
