#include "model/store/roll_up.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostRoles = 1000;
constexpr const char* kOtherRoles = "other processes";
/// They say nothing without the process's stacks and series, or its row says it too.
constexpr const char* kEventsOfAWholeProcess =
    "'fork', 'exec', 'reexec', 'runtime', 'span', 'block_grew', 'variable', 'mapped'";

struct Tally {
    std::int64_t count = 0;
    std::int64_t failed = 0;
    Time longest{};
    Time until{};
    Bytes peak = 0;
    ProcessId largest{};

    void add(const Process& process) {
        ++count;
        failed += process.signal || process.exitCode.value_or(0) != 0;
        longest = std::max(longest, process.life.length());
        until = std::max(until, process.life.to);
        if (process.peakRss.value_or(0) >= peak) {
            peak = process.peakRss.value_or(0);
            largest = process.id;
        }
    }
};

std::optional<std::string> unlessSame(const std::string& own, const std::string& usual) {
    return own == usual ? std::nullopt : std::optional(validUtf8(own));
}

} // namespace

const std::pair<const std::pair<std::string, bool>, RollUp::Role>& RollUp::entryOf(const Process& process) {
    std::pair key(process.name, process.life.length() < kBriefLife);
    if (m_roles.size() >= kMostRoles && !m_roles.contains(key))
        key.first = kOtherRoles;
    const auto [entry, isNew] = m_roles.try_emplace(key);
    if (isNew) {
        entry->second = {std::ssize(m_roles), process.command};
        executeSql(m_database, "INSERT INTO role VALUES (?,?,?,?,0,0,0,0,0,0)", entry->second.id, validUtf8(key.first),
                   validUtf8(process.command), key.second);
    }
    return *entry;
}

std::int64_t RollUp::roleOf(const Process& process) {
    return entryOf(process).second.id;
}

void RollUp::add(std::span<const StoredProcess> members) {
    std::map<std::int64_t, Tally> tallies;
    insertEach(m_database, "REPLACE INTO member VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", members,
               [&](const StoredProcess& member) {
                   const Process& p = member.process;
                   const auto& [key, role] = entryOf(p);
                   tallies[role.id].add(p);
                   return std::tuple(p.id, role.id, p.parent, p.pid, p.parentPid, unlessSame(p.name, key.first),
                                     unlessSame(p.command, role.command), p.life.from, p.life.length(), p.bornInRun,
                                     member.forked, p.exitCode, p.signal, p.readings, p.peakRss, p.peakPss, p.peakUss,
                                     stepsFrom(p.life.from, member.rss), stepsFrom(p.life.from, member.pss));
               });
    insertEach(m_database,
               "UPDATE role SET count = count + ?2, failed = failed + ?3, longest_us = max(longest_us, ?4), "
               "until_us = max(until_us, ?5), largest = iif(?6 >= peak_rss, ?7, largest), peak_rss = max(peak_rss, ?6) "
               "WHERE id = ?1",
               tallies, [](const auto& entry) {
                   const Tally& tally = entry.second;
                   return std::tuple(entry.first, tally.count, tally.failed, tally.longest, tally.until, tally.peak,
                                     tally.largest);
               });
}

void RollUp::erase(std::span<const StoredProcess> members) {
    if (members.empty())
        return;
    insertEach(m_database,
               "INSERT INTO allocated SELECT ?, stack, bytes, blocks, variance FROM allocated WHERE process = ? "
               "ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes, blocks = blocks + excluded.blocks, "
               "variance = min(variance + excluded.variance, 1 << 61)",
               members, [&](const StoredProcess& member) {
                   return std::tuple(standInFor(roleOf(member.process)), member.process.id);
               });
    std::vector<int> ids;
    ids.reserve(members.size());
    for (const StoredProcess& member : members)
        ids.push_back(int(member.process.id));
    const std::string list = fmt::format("({})", fmt::join(ids, ","));
    m_series.forgetThoseOf(list);
    for (const char* table : {"holding", "fill", "link"})
        m_database.exec(
            fmt::format("DELETE FROM {} WHERE census IN (SELECT id FROM census WHERE process IN {})", table, list));
    for (const char* table : {"census", "heap", "allocated"})
        m_database.exec(fmt::format("DELETE FROM {} WHERE process IN {}", table, list));
    m_database.exec(fmt::format("DELETE FROM event WHERE process IN {0} AND kind IN ({1}); "
                                "DELETE FROM process WHERE id IN {0}",
                                list, kEventsOfAWholeProcess));
}

/// All of a brief process's, and else the first, the lowest, the highest and the last.
std::vector<Point> RollUp::storedPoints(const Process& process, Metric metric) {
    const bool brief = process.life.length() < kBriefLife;
    std::vector<Point> points;
    SQLite::Statement chunks(m_database, kChunkQuery);
    const auto read = [&](Row row) {
        const std::int64_t id = row.integer();
        std::ranges::copy(brief ? readChunk(chunks, id) : outlineOfChunk(row), std::back_inserter(points));
    };
    const std::string query = fmt::format(
        "SELECT id, {} FROM chunk WHERE series IN (SELECT s.id FROM series s JOIN name d ON d.id = s.dimension JOIN "
        "name n ON n.id = s.name WHERE process = ? AND d.text = 'metric' AND n.text = ?) ORDER BY last_us",
        kChunkOutline);
    forEachRow(m_database, query.c_str(), read, process.id, std::string(infoOf(metric).key));
    if (brief)
        return points;
    std::erase_if(points, [](const Point& point) { return !point.known(); });
    return thinned(points, {{Time::max(), Time::max() / 4}}, Keep::Extremes);
}

std::size_t RollUp::rollUpStored(const std::string& condition) {
    StoredProcesses found;
    readWholeProcesses(m_database, condition, found);
    std::vector<StoredProcess> members;
    for (auto& [id, stored] : found) {
        stored.rss = storedPoints(stored.process, Metric::Rss);
        stored.pss = storedPoints(stored.process, Metric::Pss);
        forEachRow(
            m_database, "SELECT kind = 'fork' FROM event WHERE process = ? AND kind IN ('fork', 'exec') ORDER BY id",
            [&forked = stored.forked](Row row) { forked = row.integer() != 0; }, id);
        members.push_back(std::move(stored));
    }
    add(members);
    erase(members);
    return members.size();
}

} // namespace tidemark
