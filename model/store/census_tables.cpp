#include "model/store/census_tables.h"

#include "model/store/changes.h"
#include "model/store/name_table.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

void requireSoundCensus(bool sound) {
    if (!sound)
        throw std::range_error("a census names an owner or a type that there is not");
}

void readObjectNames(SQLite::Database& database, Masker& masker, ObjectNames& names) {
    const auto readOwner = [&](Row row) {
        requireSoundCensus(row.integer() == std::ssize(names.owners) + 1);
        const std::string name = row.text();
        const std::uint64_t kind = row.integer();
        const std::uint64_t parent = row.integer();
        requireSoundCensus(kind <= std::uint64_t(OwnerKind::Untold) && parent <= names.owners.size());
        masker.mask(names.owners.emplace_back(Owner{name, OwnerKind(kind), OwnerId(parent)}));
    };
    forEachRow(database, "SELECT id, name, kind, parent FROM owner WHERE id > ? ORDER BY id", readOwner,
               std::ssize(names.owners));
    const auto readType = [&](Row row) {
        requireSoundCensus(row.integer() == std::ssize(names.types) + 1);
        const std::string name = row.text();
        const std::uint64_t kind = row.integer();
        requireSoundCensus(kind <= std::uint64_t(TypeKind::Closures));
        names.types.push_back({name, TypeKind(kind)});
    };
    forEachRow(database, "SELECT id, name, kind FROM type WHERE id > ? ORDER BY id", readType, std::ssize(names.types));
}

/// What changed in the first, and not again in the second, now changes in the second.
void mergeCensuses(SQLite::Database& database, const std::vector<std::pair<std::int64_t, std::int64_t>>& merges) {
    const auto both = [](const auto& merge) { return std::tuple(merge.first, merge.second); };
    insertEach(database, "UPDATE OR IGNORE holding SET census = ?2 WHERE census = ?1", merges, both);
    insertEach(database, "UPDATE OR IGNORE fill SET census = ?2 WHERE census = ?1", merges, both);
    insertEach(
        database,
        "UPDATE link SET census = ?2 WHERE census = ?1 AND owner NOT IN (SELECT owner FROM link WHERE census = ?2)",
        merges, both);
    insertEach(database, "DELETE FROM census WHERE id = ?", merges,
               [](const auto& merge) { return std::tuple(merge.first); });
    dropOrphansOfCensuses(database);
    // These came and went between the censuses that are left.
    database.exec("DELETE FROM holding WHERE (census, owner, type, stack) IN (SELECT census, owner, type, stack FROM ("
                  "SELECT *, lag(bytes + count, 1, 0) OVER (PARTITION BY process, owner, type, stack ORDER BY census) "
                  "AS before FROM holding JOIN census ON id = census) WHERE bytes + count = 0 AND before = 0)");
}

} // namespace

void writeCensuses(SQLite::Database& database, NameTable& names, const Changes& changes) {
    insertEach(database, "INSERT INTO owner VALUES (NULL,?,?,?)", changes.objectNames.owners, [](const Owner& owner) {
        return std::tuple(validUtf8(owner.name), std::int64_t(owner.kind), owner.parent);
    });
    insertEach(database, "INSERT INTO type VALUES (NULL,?,?)", changes.objectNames.types,
               [](const ObjectType& type) { return std::tuple(validUtf8(type.name), std::int64_t(type.kind)); });
    insertEach(database, "REPLACE INTO line VALUES (?,?)", changes.lines,
               [&](const auto& line) { return std::tuple(line.first, names.idOf(line.second)); });
    for (const Census& census : changes.censuses) {
        executeSql(database, "INSERT INTO census VALUES (NULL,?,?,?,?)", census.process, census.time, census.hasOwners,
                   census.hasTypes);
        const std::int64_t id = database.getLastInsertRowid();
        insertEach(database, "REPLACE INTO holding VALUES (?,?,?,?,?,?)", census.holdings, [&](const Holding& holding) {
            return std::tuple(id, std::int64_t(holding.key.owner), std::int64_t(holding.key.type),
                              std::int64_t(holding.key.stack), holding.count.bytes, holding.count.objects);
        });
        insertEach(database, "REPLACE INTO fill VALUES (?,?,?,?)", census.fills,
                   [&](const Fill& fill) { return std::tuple(id, fill.owner, fill.length, fill.capacity); });
        for (const Chain& chain : census.chains)
            insertEach(database, "REPLACE INTO link VALUES (?,?,?,?)", chain.links, [&](const std::string& link) {
                return std::tuple(id, chain.owner, &link - chain.links.data(), validUtf8(link));
            });
    }
}

void dropOrphansOfCensuses(SQLite::Database& database) {
    for (const char* table : {"holding", "fill", "link"})
        database.exec(fmt::format("DELETE FROM {} WHERE census NOT IN (SELECT id FROM census)", table));
}

void thinCensuses(SQLite::Database& database, const Tiers& tiers) {
    if (tiers.empty())
        return;
    // Going backwards, so that the newer of two changes is the one that stays.
    std::vector<std::pair<std::int64_t, std::int64_t>> merges;
    std::int64_t kept = 0;
    std::pair<std::int64_t, Time> keptBucket{-1, {}}; // Its process and its start.
    const auto judge = [&](Row row) {
        const std::int64_t id = row.integer();
        const std::int64_t process = row.integer();
        const Time time = row.time();
        const std::pair bucket(process, time - time % widthAt(tiers, time));
        if (bucket == keptBucket) {
            merges.emplace_back(id, kept);
        } else {
            kept = id;
            keptBucket = bucket;
        }
    };
    forEachRow(database,
               "SELECT id, process, time_us FROM census WHERE time_us < ? AND id NOT IN (SELECT min(id) FROM census "
               "GROUP BY process) ORDER BY process, id DESC",
               judge, tiers.back().until);
    if (!merges.empty())
        mergeCensuses(database, merges);
}

void CensusReader::read(SQLite::Database& database, Masker& masker, const ProcessStoredAs& processStoredAs, Run& run) {
    readWhere(fmt::format("id > {}", m_lastCensus), database, masker, processStoredAs, run);
}

void CensusReader::readThoseOf(const std::string& processes, SQLite::Database& database, Masker& masker,
                               const ProcessStoredAs& processStoredAs, Run& run) {
    readWhere("process IN " + processes, database, masker, processStoredAs, run);
    m_lastCensus = database.execAndGet("SELECT coalesce(max(id), 0) FROM census").getInt64();
}

void CensusReader::readWhere(const std::string& condition, SQLite::Database& database, Masker& masker,
                             const ProcessStoredAs& processStoredAs, Run& run) {
    readObjectNames(database, masker, run.objectNames);
    std::map<std::int64_t, Census> fresh;
    const auto readCensus = [&](Row row) {
        m_lastCensus = row.integer();
        const auto process = processStoredAs(row.integer());
        if (!process || !run.process(*process))
            return;
        Time& last = m_lastTimes.try_emplace(*process, -1us).first->second;
        last = std::max(last + 1us, row.time());
        fresh[m_lastCensus] = {*process, last, row.integer() != 0, row.integer() != 0};
    };
    forEachRow(
        database,
        fmt::format("SELECT id, process, time_us, has_owners, has_types FROM census WHERE {} ORDER BY id", condition)
            .c_str(),
        readCensus);
    const std::string theirs = fmt::format("census IN (SELECT id FROM census WHERE {})", condition);
    // Each query begins with the census and the owner.
    const auto readRows = [&](const char* sql, bool needsOwner,
                              const std::function<void(Census&, OwnerId, Row&)>& add) {
        const auto readRow = [&](Row row) {
            const auto census = fresh.find(row.integer());
            const std::uint64_t owner = row.integer();
            requireSoundCensus(owner <= run.objectNames.owners.size() && (owner != 0 || !needsOwner));
            if (census != fresh.end())
                add(census->second, OwnerId(owner), row);
        };
        forEachRow(database, fmt::format(fmt::runtime(sql), theirs).c_str(), readRow);
    };
    readRows("SELECT census, owner, type, stack, bytes, count FROM holding WHERE {}", false,
             [&](Census& census, OwnerId owner, Row& row) {
                 const std::uint64_t type = row.integer();
                 requireSoundCensus(type <= run.objectNames.types.size());
                 census.holdings.push_back(
                     {{owner, TypeId(type), StackId(row.integer())}, {row.size().value_or(0), row.size().value_or(0)}});
             });
    readRows("SELECT census, owner, length, capacity FROM fill WHERE {}", true,
             [](Census& census, OwnerId owner, Row& row) {
                 census.fills.push_back({owner, row.size().value_or(0), row.size().value_or(0)});
             });
    readRows("SELECT census, owner, text FROM link WHERE {} ORDER BY census, owner, place", true,
             [&](Census& census, OwnerId owner, Row& row) {
                 if (census.chains.empty() || census.chains.back().owner != owner)
                     census.chains.push_back({owner});
                 census.chains.back().links.push_back(masker.masked(row.text(), Masker::Text::Path));
             });
    for (auto& [id, census] : fresh)
        run.censuses.push_back(std::make_shared<Census>(std::move(census)));
}

} // namespace tidemark
