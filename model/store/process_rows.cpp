#include "model/store/process_rows.h"

#include "model/store/chunk.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// With the columns that both tables begin with.
StoredProcess& entryFor(Row& row, StoredProcesses& into) {
    const std::int64_t id = row.integer();
    const std::int64_t parent = row.integer();
    if (id < 1 || id > INT32_MAX)
        throw std::range_error("a process is missing");
    if (parent < 0 || parent >= id)
        throw std::range_error("a process is its own ancestor");
    StoredProcess& stored = into[id] = {};
    Process& p = stored.process;
    p.id = ProcessId(id);
    p.parent = ProcessId(parent);
    p.pid = row.optional<int>();
    p.parentPid = row.optional<int>();
    p.name = row.text();
    p.command = row.text();
    p.life.from = row.time();
    p.life.to = std::max(p.life.from, row.time());
    p.bornInRun = row.integer() != 0;
    p.ended = row.integer() != 0;
    p.exitCode = row.optional<int>();
    p.signal = row.optional<int>();
    p.readings = row.size().value_or(0);
    p.peakRss = row.size();
    p.peakPss = row.size();
    p.peakUss = row.size();
    return stored;
}

std::vector<Point> pointsFrom(Time start, const std::string& steps) {
    return steps == "[]" ? std::vector<Point>() : unpackChunk({.first = {start, 0}, .steps = steps});
}

} // namespace

void readWholeProcesses(SQLite::Database& database, const std::string& condition, StoredProcesses& into) {
    const std::string query =
        "SELECT id, parent, pid, parent_pid, name, command, start_us, end_us, born_in_run, ended, "
        "exit_code, signal, readings, peak_rss, peak_pss, peak_uss, age_at_start_us, revision, "
        "as_of_tick FROM process WHERE " +
        condition;
    forEachRow(database, query.c_str(), [&](Row row) {
        StoredProcess& stored = entryFor(row, into);
        stored.process.ageAtStart = row.time();
        stored.revision = row.integer();
        stored.asOfTick = row.size();
    });
}

void readMembers(SQLite::Database& database, const std::string& condition, StoredProcesses& into) {
    const std::string query =
        "SELECT m.id, parent, pid, parent_pid, coalesce(m.name, r.name), coalesce(m.command, r.command), start_us, "
        "start_us + length_us, born_in_run, 1, exit_code, signal, readings, m.peak_rss, peak_pss, peak_uss, brief, "
        "forked, rss, pss FROM member m CROSS JOIN role r ON r.id = m.role WHERE " +
        condition;
    forEachRow(database, query.c_str(), [&](Row row) {
        StoredProcess& stored = entryFor(row, into);
        stored.rolledUp = true;
        stored.process.outlined = row.integer() == 0;
        stored.forked = row.integer() != 0;
        stored.rss = pointsFrom(stored.process.life.from, row.text());
        stored.pss = pointsFrom(stored.process.life.from, row.text());
    });
}

std::string stepsFrom(Time start, std::span<const Point> points) {
    std::string steps = "[";
    Point before{start, 0};
    for (const Point& point : points) {
        fmt::format_to(std::back_inserter(steps), "{}[{},{}]", steps.size() > 1 ? "," : "",
                       (point.time - before.time).count(), point.value - before.value);
        before = point;
    }
    return steps + "]";
}

} // namespace tidemark
