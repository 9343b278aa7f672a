#include "model/store/schema.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

namespace tidemark {
namespace {

// docs/run-file.md explains these. Only the views are a promise to users.
constexpr const char* kFormat1 = R"sql(
CREATE TABLE run (
    command TEXT NOT NULL, source TEXT NOT NULL, host TEXT NOT NULL, written_by TEXT NOT NULL,
    started_at_us INTEGER, interval_us INTEGER NOT NULL, duration_us INTEGER NOT NULL DEFAULT 0,
    ticks INTEGER NOT NULL DEFAULT 0, complete INTEGER NOT NULL DEFAULT 0, end_reason TEXT NOT NULL DEFAULT '',
    recorder TEXT, stack_interval INTEGER, axis TEXT NOT NULL);
CREATE TABLE process (
    id INTEGER PRIMARY KEY, revision INTEGER NOT NULL, parent INTEGER, pid INTEGER, parent_pid INTEGER,
    name TEXT NOT NULL, command TEXT NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER,
    born_in_run INTEGER NOT NULL, ended INTEGER NOT NULL, exit_code INTEGER, signal INTEGER,
    readings INTEGER NOT NULL, as_of_tick INTEGER, peak_rss INTEGER, peak_pss INTEGER, peak_uss INTEGER,
    age_at_start_us INTEGER NOT NULL);
CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE series (id INTEGER PRIMARY KEY, process INTEGER, dimension INTEGER NOT NULL, name INTEGER NOT NULL);
CREATE TABLE chunk (
    id INTEGER PRIMARY KEY, series INTEGER NOT NULL, count INTEGER NOT NULL,
    first_us INTEGER NOT NULL, first INTEGER NOT NULL, last_us INTEGER NOT NULL, last INTEGER NOT NULL,
    lowest_us INTEGER NOT NULL, lowest INTEGER NOT NULL, highest_us INTEGER NOT NULL, highest INTEGER NOT NULL,
    time_unit INTEGER NOT NULL, byte_unit INTEGER NOT NULL, usual_step INTEGER NOT NULL);
CREATE TABLE chunk_steps (id INTEGER PRIMARY KEY, steps TEXT NOT NULL);
CREATE TABLE recent (id INTEGER PRIMARY KEY, series INTEGER NOT NULL, time_us INTEGER NOT NULL, bytes INTEGER NOT NULL);
CREATE TABLE event (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, start_us INTEGER NOT NULL, end_us INTEGER NOT NULL,
    process INTEGER, text TEXT NOT NULL, bytes INTEGER, stack INTEGER);
CREATE INDEX event_mark ON event (id) WHERE kind = 'mark';
CREATE TABLE output (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE request (id INTEGER PRIMARY KEY, action TEXT NOT NULL);
CREATE TABLE frame (
    id INTEGER PRIMARY KEY, function INTEGER NOT NULL, file INTEGER NOT NULL, line INTEGER NOT NULL,
    module INTEGER NOT NULL, inlined INTEGER NOT NULL, python INTEGER NOT NULL);
CREATE TABLE stack (id INTEGER PRIMARY KEY, caller INTEGER, frame INTEGER NOT NULL);
CREATE TABLE thread (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE heap (
    id INTEGER PRIMARY KEY, process INTEGER NOT NULL, time_us INTEGER NOT NULL, whole INTEGER NOT NULL,
    holdings BLOB NOT NULL);
CREATE INDEX heap_moment ON heap (process, time_us, whole);
CREATE TABLE allocated (
    process INTEGER NOT NULL, stack INTEGER NOT NULL, bytes INTEGER NOT NULL, blocks INTEGER NOT NULL,
    variance INTEGER NOT NULL, PRIMARY KEY (process, stack)) WITHOUT ROWID;

CREATE VIEW processes AS
SELECT p.id AS process_id, p.parent AS parent_process_id, p.pid, p.parent_pid, p.name, p.command,
       p.start_us / 1e6 AS start_s, coalesce(p.end_us, r.duration_us) / 1e6 AS end_s, p.ended, p.exit_code, p.signal,
       p.readings + coalesce(r.ticks - p.as_of_tick, 0) AS readings,
       p.peak_rss AS peak_rss_bytes, p.peak_pss AS peak_pss_bytes, p.peak_uss AS peak_uss_bytes
FROM process p, run r;

CREATE VIEW samples AS
SELECT s.process AS process_id, p.pid, d.text AS dimension, n.text AS name,
       x.time_us / 1e6 AS time_s, nullif(x.bytes, -1) AS bytes
FROM (SELECT c.series,
             c.first_us + c.time_unit * sum(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[0]')
                                            ELSE c.usual_step END) OVER so_far AS time_us,
             c.first + c.byte_unit * sum(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[1]')
                                         ELSE j.value END) OVER so_far AS bytes
      FROM chunk c JOIN chunk_steps USING (id), json_each(steps) j
      WINDOW so_far AS (PARTITION BY c.id ORDER BY j.key)
      UNION ALL SELECT series, time_us, bytes FROM recent) x
JOIN series s ON s.id = x.series JOIN name d ON d.id = s.dimension JOIN name n ON n.id = s.name
LEFT JOIN process p ON p.id = s.process;

CREATE VIEW events AS
SELECT e.kind, e.start_us / 1e6 AS time_s, e.end_us / 1e6 AS end_s, e.process AS process_id, p.pid, e.text, e.bytes
FROM event e LEFT JOIN process p ON p.id = e.process
UNION ALL
SELECT 'start', start_us / 1e6, start_us / 1e6, id, pid, command, NULL FROM process WHERE born_in_run
UNION ALL
SELECT 'exit', end_us / 1e6, end_us / 1e6, id, pid,
       coalesce('signal ' || signal, 'status ' || exit_code, 'status unknown'), NULL FROM process WHERE ended;
)sql";

// The tables are those of format 1, so one reader serves both. Counts that are not bytes get a view of their own.
constexpr const char* kFormat2 = R"sql(
DROP VIEW samples;

CREATE VIEW points AS
SELECT s.process AS process_id, p.pid, d.text AS dimension, n.text AS name,
       x.time_us / 1e6 AS time_s, nullif(x.value, -1) AS value
FROM (SELECT c.series,
             c.first_us + c.time_unit * sum(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[0]')
                                            ELSE c.usual_step END) OVER so_far AS time_us,
             c.first + c.byte_unit * sum(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[1]')
                                         ELSE j.value END) OVER so_far AS value
      FROM chunk c JOIN chunk_steps USING (id), json_each(steps) j
      WINDOW so_far AS (PARTITION BY c.id ORDER BY j.key)
      UNION ALL SELECT series, time_us, bytes FROM recent) x
JOIN series s ON s.id = x.series JOIN name d ON d.id = s.dimension JOIN name n ON n.id = s.name
LEFT JOIN process p ON p.id = s.process;

CREATE VIEW samples AS
SELECT process_id, pid, dimension, name, time_s, value AS bytes FROM points WHERE dimension != 'activity';

CREATE VIEW activity AS
SELECT process_id, pid, name, time_s, value FROM points WHERE dimension = 'activity';
)sql";

// In a run that has been thinned or rolled up, the ids of processes, series and names may have holes.
constexpr const char* kFormat3 = R"sql(
ALTER TABLE event ADD COLUMN missing INTEGER;
CREATE TABLE log (id INTEGER PRIMARY KEY, time_us INTEGER, text TEXT NOT NULL);
CREATE TABLE tier (until_us INTEGER PRIMARY KEY, width_us INTEGER NOT NULL);
CREATE TABLE owner (id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind INTEGER NOT NULL, parent INTEGER);
CREATE TABLE type (id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind INTEGER NOT NULL);
CREATE TABLE line (stack INTEGER PRIMARY KEY, name INTEGER NOT NULL);
CREATE TABLE census (
    id INTEGER PRIMARY KEY AUTOINCREMENT, process INTEGER NOT NULL, time_us INTEGER NOT NULL,
    has_owners INTEGER NOT NULL, has_types INTEGER NOT NULL);
CREATE TABLE holding (
    census INTEGER NOT NULL, owner INTEGER NOT NULL, type INTEGER NOT NULL, stack INTEGER NOT NULL,
    bytes INTEGER NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (census, owner, type, stack)) WITHOUT ROWID;
CREATE TABLE fill (
    census INTEGER NOT NULL, owner INTEGER NOT NULL, length INTEGER NOT NULL, capacity INTEGER NOT NULL,
    PRIMARY KEY (census, owner)) WITHOUT ROWID;
CREATE TABLE link (
    census INTEGER NOT NULL, owner INTEGER NOT NULL, place INTEGER NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (census, owner, place)) WITHOUT ROWID;

CREATE TABLE role (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, command TEXT NOT NULL, brief INTEGER NOT NULL, count INTEGER NOT NULL,
    failed INTEGER NOT NULL, longest_us INTEGER NOT NULL, until_us INTEGER NOT NULL, peak_rss INTEGER NOT NULL,
    largest INTEGER NOT NULL);
CREATE TABLE member (
    id INTEGER PRIMARY KEY, role INTEGER NOT NULL, parent INTEGER, pid INTEGER, parent_pid INTEGER, name TEXT,
    command TEXT, start_us INTEGER NOT NULL, length_us INTEGER NOT NULL, born_in_run INTEGER NOT NULL,
    forked INTEGER NOT NULL, exit_code INTEGER, signal INTEGER, readings INTEGER NOT NULL, peak_rss INTEGER,
    peak_pss INTEGER, peak_uss INTEGER, rss TEXT NOT NULL, pss TEXT NOT NULL);

DROP VIEW processes;
DROP VIEW events;
DROP VIEW samples;
DROP VIEW activity;
DROP VIEW points;

ALTER TABLE chunk RENAME TO older_chunk;
CREATE TABLE chunk (
    id INTEGER NOT NULL, series INTEGER NOT NULL, count INTEGER NOT NULL,
    first_us INTEGER NOT NULL, first INTEGER NOT NULL, last_us INTEGER NOT NULL, last INTEGER NOT NULL,
    lowest_us INTEGER NOT NULL, lowest INTEGER NOT NULL, highest_us INTEGER NOT NULL, highest INTEGER NOT NULL,
    time_unit INTEGER NOT NULL, byte_unit INTEGER NOT NULL, usual_step INTEGER NOT NULL,
    PRIMARY KEY (series, last_us, id)) WITHOUT ROWID;
INSERT INTO chunk SELECT * FROM older_chunk;
DROP TABLE older_chunk;
CREATE UNIQUE INDEX chunk_id ON chunk (id);
CREATE INDEX process_revision ON process (revision);
CREATE INDEX member_start ON member (start_us);
CREATE INDEX series_process ON series (process);
CREATE INDEX event_process ON event (process);
CREATE INDEX census_process ON census (process);

CREATE VIEW processes AS
SELECT p.id AS process_id, p.parent AS parent_process_id, p.pid, p.parent_pid, p.name, p.command,
       p.start_us / 1e6 AS start_s, coalesce(p.end_us, r.duration_us) / 1e6 AS end_s, p.ended, p.exit_code, p.signal,
       p.readings + coalesce(r.ticks - p.as_of_tick, 0) AS readings,
       p.peak_rss AS peak_rss_bytes, p.peak_pss AS peak_pss_bytes, p.peak_uss AS peak_uss_bytes
FROM process p, run r
UNION ALL
SELECT m.id, m.parent, m.pid, m.parent_pid, coalesce(m.name, r.name), coalesce(m.command, r.command), m.start_us / 1e6,
       (m.start_us + m.length_us) / 1e6, 1, m.exit_code, m.signal, m.readings, m.peak_rss, m.peak_pss, m.peak_uss
FROM member m JOIN role r ON r.id = m.role;

CREATE VIEW rolled_up AS
SELECT name, brief, count, failed, longest_us / 1e6 AS longest_s, peak_rss AS peak_rss_bytes FROM role;

CREATE VIEW events AS
SELECT e.kind, e.start_us / 1e6 AS time_s, e.end_us / 1e6 AS end_s, e.process AS process_id,
       coalesce(p.pid, m.pid) AS pid, e.text, e.bytes
FROM event e LEFT JOIN process p ON p.id = e.process LEFT JOIN member m ON m.id = e.process
UNION ALL
SELECT 'fork', start_us / 1e6, start_us / 1e6, id, pid, '', NULL FROM member WHERE forked
UNION ALL
SELECT 'start', start_s, start_s, process_id, pid, command, NULL FROM processes
WHERE process_id NOT IN (SELECT id FROM process WHERE NOT born_in_run UNION SELECT id FROM member WHERE NOT born_in_run)
UNION ALL
SELECT 'exit', end_s, end_s, process_id, pid, coalesce('signal ' || signal, 'status ' || exit_code, 'status unknown'),
       NULL FROM processes WHERE ended;

CREATE VIEW holdings AS
SELECT c.process AS process_id, p.pid, c.time_us / 1e6 AS time_s, o.name AS owner, t.name AS type, n.text AS line,
       sum(h.bytes) AS bytes, sum(h.count) AS count
FROM (SELECT holding.*, process,
             lead(census, 1, 1 << 62) OVER (PARTITION BY process, owner, type, stack ORDER BY census) AS until
      FROM holding JOIN census ON id = census) h
CROSS JOIN census c ON c.id >= h.census AND c.id < h.until AND c.process = h.process
LEFT JOIN process p ON p.id = c.process LEFT JOIN owner o ON o.id = h.owner LEFT JOIN type t ON t.id = h.type
LEFT JOIN line l ON l.stack = h.stack LEFT JOIN name n ON n.id = l.name
WHERE h.bytes > 0 OR h.count > 0
GROUP BY c.id, h.owner, h.type, l.name;

CREATE VIEW containers AS
SELECT c.process AS process_id, p.pid, c.time_us / 1e6 AS time_s, o.name AS owner, f.length,
       nullif(f.capacity, 0) AS capacity
FROM fill f JOIN census c ON c.id = f.census JOIN owner o ON o.id = f.owner LEFT JOIN process p ON p.id = c.process;

-- SQLite applies a condition before a window only if the window is partitioned by its columns.
CREATE VIEW points AS
SELECT process_id, pid, dimension, name, time_us / 1e6 AS time_s, nullif(value, -1) AS value
FROM (SELECT s.process AS process_id, p.pid, d.text AS dimension, n.text AS name,
             c.first_us + c.time_unit * sum(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[0]')
                                            ELSE c.usual_step END) OVER so_far AS time_us,
             c.first + c.byte_unit * sum(CASE j.type WHEN 'array' THEN json_extract(j.value, '$[1]')
                                         ELSE j.value END) OVER so_far AS value
      FROM chunk c CROSS JOIN series s ON s.id = c.series CROSS JOIN name d ON d.id = s.dimension
      CROSS JOIN name n ON n.id = s.name LEFT JOIN process p ON p.id = s.process
      CROSS JOIN chunk_steps k ON k.id = c.id CROSS JOIN json_each(k.steps) j
      WINDOW so_far AS (PARTITION BY c.id, s.process, p.pid, d.text, n.text ORDER BY j.key))
UNION ALL
SELECT s.process, p.pid, d.text, n.text, r.time_us / 1e6, nullif(r.bytes, -1)
FROM recent r JOIN series s ON s.id = r.series JOIN name d ON d.id = s.dimension JOIN name n ON n.id = s.name
LEFT JOIN process p ON p.id = s.process
UNION ALL
SELECT id, pid, 'metric', name, time_us / 1e6, nullif(value, -1)
FROM (SELECT m.id, m.pid, m.name, m.start_us + sum(json_extract(j.value, '$[0]')) OVER so_far AS time_us,
             sum(json_extract(j.value, '$[1]')) OVER so_far AS value
      FROM (SELECT id, pid, start_us, 'rss' AS name, rss AS steps FROM member
            UNION ALL SELECT id, pid, start_us, 'pss', pss FROM member) m CROSS JOIN json_each(m.steps) j
      WINDOW so_far AS (PARTITION BY m.id, m.pid, m.name ORDER BY j.key));

CREATE VIEW activity AS
SELECT process_id, pid, name, time_s, value FROM points
WHERE dimension IN ('activity', 'counter')
   OR dimension = 'machine' AND name IN ('stalled_us', 'cgroup_stalled_us', 'oom_kills', 'cgroup_oom_kills');

CREATE VIEW samples AS
SELECT process_id, pid, dimension, name, time_s, value AS bytes FROM points
WHERE dimension NOT IN ('activity', 'counter')
  AND NOT (dimension = 'machine' AND name IN ('stalled_us', 'cgroup_stalled_us', 'oom_kills', 'cgroup_oom_kills'))
UNION ALL
SELECT process_id, pid, 'owner', owner, time_s, bytes
FROM (SELECT process_id, pid, owner, time_s, sum(bytes) AS bytes FROM holdings WHERE owner NOT NULL GROUP BY 1, 3, 4)
UNION ALL
SELECT process_id, pid, 'type', type, time_s, bytes
FROM (SELECT process_id, pid, type, time_s, sum(bytes) AS bytes FROM holdings WHERE type NOT NULL GROUP BY 1, 3, 4);
)sql";

} // namespace

bool isIndexed(SQLite::Database& database) {
    return database.tableExists("member");
}

std::span<const char* const> formatSteps() {
    static constexpr const char* steps[] = {kFormat1, kFormat2, kFormat3};
    return steps;
}

void migrate(SQLite::Database& database, std::span<const char* const> steps) {
    SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
    std::size_t format = database.execAndGet("PRAGMA user_version").getInt();
    for (; format < steps.size(); ++format)
        database.exec(steps[format]);
    database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, format));
    transaction.commit();
}

} // namespace tidemark
