#include "model/record/journal.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/descriptor.h"
#include "model/system/output_file.h"

#include <cmath>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>

namespace tidemark {
namespace {

/// Well under the second that a killed recorder may lose, and often enough for a live plot.
constexpr Time kCommitPeriod = 500ms;
constexpr double kUsualWal = 6 * kMiB;
/// Ten minutes' worth.
constexpr double kMostSkipped = 1200;
/// A tree with thousands of unreadable processes must not bury the report in notes.
constexpr std::size_t kMostNotes = 20;

} // namespace

void Journal::startCommitting() {
    m_thread = startThread([this](const std::stop_token& stop) { commitUntilStopped(stop); });
}

std::jthread Journal::startThread(std::function<void(const std::stop_token&)> work) {
    return std::jthread([this, work = std::move(work)](const std::stop_token& stop) {
        try {
            work(stop);
        } catch (const std::exception&) {
            failWithCurrentException();
        }
    });
}

void Journal::failWithCurrentException() {
    const std::scoped_lock lock(m_mutex);
    if (!m_failure)
        m_failure = std::current_exception();
}

SeriesId Journal::announce(SeriesKey key) {
    const std::scoped_lock lock(m_mutex);
    return m_pending.newSeries.emplace_back(SeriesId(++m_seriesCount), std::move(key)).first;
}

void Journal::add(Event event) {
    edit([&](Changes& changes) { changes.events.push_back(std::move(event)); });
}

void Journal::addOnce(Event event) {
    const std::scoped_lock lock(m_mutex);
    std::set<std::string>& texts = m_added[event.kind];
    if (texts.size() < kMostNotes && texts.insert(event.text).second)
        m_pending.events.push_back(std::move(event));
}

void Journal::addNotSeen(Time now, const std::string& text, std::optional<Missing> missing) {
    addOnce({.kind = event::kNotSeen, .when = {now, now}, .text = text, .missing = missing});
}

std::vector<std::string> Journal::takeRequests() {
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_requests, {});
}

bool Journal::failed() const {
    const std::scoped_lock lock(m_mutex);
    return bool(m_failure);
}

std::optional<std::string> Journal::failure() const try {
    const std::scoped_lock lock(m_mutex);
    if (m_failure)
        std::rethrow_exception(m_failure);
    return {};
} catch (const std::exception& problem) {
    return messageOf(problem);
}

void Journal::commit() {
    Changes changes;
    edit([&](Changes& pending) {
        changes = std::exchange(pending, {.duration = pending.duration, .ticks = pending.ticks});
    });
    if (!m_writer)
        return;
    try {
        m_writer->commit(std::move(changes));
        const auto requests = m_writer->takeRequests();
        const std::scoped_lock lock(m_mutex);
        m_requests.insert(m_requests.end(), requests.begin(), requests.end());
    } catch (const std::exception&) {
        m_writer.reset();
        failWithCurrentException();
    }
}

void Journal::commitUntilStopped(const std::stop_token& stop) {
    const AsInvokingUser user;
    std::mutex sleeping;
    std::condition_variable_any woken;
    // The first commit comes early, so that a viewer has something to show.
    std::int64_t skipped = 0;
    for (Time pause = 50ms; !stop.stop_requested(); pause = kCommitPeriod) {
        std::unique_lock lock(sleeping);
        woken.wait_for(lock, stop, pause, [] { return false; });
        struct stat file{};
        // While someone holds a read open the WAL cannot be reused, and each commit adds whole pages to it. Ever rarer
        // commits leave only the data itself to grow. SQLite says when the reader has let go.
        const double overgrown =
            m_writer && ::stat((m_writer->path() + "-wal").c_str(), &file) == 0 ? double(file.st_size) / kUsualWal : 0;
        if (m_writer && overgrown > 1 && ++skipped < std::min(std::pow(overgrown, 8), kMostSkipped) &&
            m_writer->heldUp()) {
            addOnce({.kind = event::kNote,
                     .text = "A reader kept the file open, so at times it was committed less often."});
            continue;
        }
        skipped = 0;
        commit();
    }
}

std::string Journal::finish(const std::string& endReason) {
    m_thread = {};
    const AsInvokingUser user;
    commit();
    std::string path;
    try {
        if (m_writer) {
            m_writer->finish(!failed(), endReason);
            path = m_writer->path();
        }
        m_writer.reset();
    } catch (const std::exception&) {
        m_writer.reset();
        failWithCurrentException();
    }
    return path;
}

void Track::write(Journal& journal, Point point) const {
    journal.edit([&](Changes& changes) { changes.samples.push_back({m_id, point}); });
}

void Track::flush(Journal& journal) {
    m_filter.flush([&](Point point) { write(journal, point); });
}

void Track::openGap(Journal& journal) {
    if (m_id != SeriesId::None)
        add(journal, {m_lastTime, kUnknown}, [] { return SeriesKey{}; });
}

} // namespace tidemark
