// Collects what the probes measure and commits it on a thread of its own, so a slow disk never delays a reading.
#pragma once

#include "model/store/run_writer.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

namespace tidemark {

/// Any thread may call it.
class Journal {
public:
    explicit Journal(std::unique_ptr<RunSink> sink) : m_writer(std::move(sink)) {}

    void startCommitting();
    /// A thread of the recording. If it throws, as when memory runs out, the recording fails and the process lives on.
    std::jthread startThread(std::function<void(const std::stop_token&)> work);
    /// Ends the recording, for the reason of the exception that is being handled.
    void failWithCurrentException();

    SeriesId announce(SeriesKey key);
    void add(Event event);
    /// Does nothing if an event of this kind and text has been added this way before.
    void addOnce(Event event);
    /// Says, once, that the run cannot show something.
    void addNotSeen(Time now, const std::string& text, std::optional<Missing> missing = {});
    template <typename Edit>
    void edit(Edit change) {
        const std::scoped_lock lock(m_mutex);
        change(m_pending);
    }

    std::vector<std::string> takeRequests();
    bool failed() const;
    /// Why the recording stopped, if it did. What was committed before is safe.
    std::optional<std::string> failure() const;
    /// Returns where the run is, which may have been renamed.
    std::string finish(const std::string& endReason);

private:
    void commitUntilStopped(const std::stop_token& stop);
    void commit();

    std::unique_ptr<RunSink> m_writer;
    mutable std::mutex m_mutex;
    Changes m_pending;
    std::int32_t m_seriesCount = 0;
    std::map<std::string, std::set<std::string>> m_added;
    std::vector<std::string> m_requests;
    std::exception_ptr m_failure; ///< Keeping it takes no memory, which may be what ran out.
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
