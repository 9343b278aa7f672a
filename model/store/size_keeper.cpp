#include "model/store/size_keeper.h"

#include "model/core/runtime_heap.h"
#include "model/store/census_tables.h"
#include "model/store/heap_tables.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Thinning goes down to this share of the limit, so that it is seldom needed.
constexpr double kTargetShare = 0.75;
/// For the end of the recording, and for marks that are added later.
constexpr Bytes kKeptFree = 32 * kKiB;
/// The finest buckets go to the series that move most: to this many groups, which can hold a cause, and to as many of
/// the processes' totals and live heaps as would have this much room each.
constexpr std::int64_t kMostJudgedGroups = 24;
constexpr Bytes kRoomOfAJudgedTotal = 6 * kKiB;
/// With fewer buckets than this, growth could not be judged.
constexpr int kFewestJudgedBuckets = 48;
constexpr int kFewestBuckets = 2;
/// What is dropped, and not only made coarser, must be this many times as large as any other part first.
constexpr Bytes kReluctance = 2;
constexpr Bytes kReluctanceForStacks = 4;
/// Processes that come and go have their share of the file before anything is thinned, since thinning has to go through
/// every series: one series of theirs for so much of it, and one member's row for so much.
constexpr Bytes kRoomOfASeries = 4 * kKiB;
constexpr Bytes kRoomOfAMember = kKiB;
/// Those are the ones that lived for less than this share of the run. The latest of them stay whole.
constexpr int kPassingLivesInARun = 100;
constexpr std::int64_t kLatestKeptWhole = 128;
constexpr std::int64_t kRolledUpAtOnce = 256;

// The sizes of rows are rough: they only rank the parts.
constexpr Bytes kBytesOfAChunk = 85;
constexpr const char* kMemberBytes =
    "SELECT total(length(rss) + length(pss) + coalesce(length(command), 0) + 70) FROM member";
constexpr const char* kHeapBytes = "SELECT total(length(holdings) + 40) FROM heap";
constexpr const char* kCensusBytes = "SELECT 20 * (SELECT count(*) FROM holding) + 16 * (SELECT count(*) FROM fill) + "
                                     "20 * (SELECT count(*) FROM census)";
constexpr const char* kObjectNameBytes =
    "SELECT (SELECT total(length(name) + 12) FROM owner) + (SELECT total(length(name) + 12) FROM type) + "
    "(SELECT total(length(text) + 12) FROM link) + 12 * (SELECT count(*) FROM line)";
constexpr const char* kLogBytes = "SELECT total(length(text) + 12) FROM log";
constexpr const char* kStackBytes =
    "SELECT 14 * (SELECT count(*) FROM stack) + 24 * (SELECT count(*) FROM frame) + "
    "24 * (SELECT count(*) FROM allocated) + "
    "(SELECT total(length(text)) FROM name WHERE id IN (SELECT function FROM frame UNION SELECT file FROM frame))";
/// The first process stands for the run, and a parent stays for as long as its children run.
constexpr const char* kDroppableProcesses =
    "ended AND id > 1 AND id NOT IN (SELECT parent FROM process WHERE parent NOT NULL AND NOT ended)";
/// Those that can come without end.
constexpr const char* kDroppableEvents =
    "FROM event WHERE kind IN ('span', 'high_water', 'fork', 'exec', 'block_grew', 'variable', 'mapped')";

} // namespace

SizeKeeper::SizeKeeper(SQLite::Database& database, NameTable& names, SeriesWriter& series, RollUp& rollUp,
                       Time interval)
    : m_database(database), m_names(names), m_series(series), m_rollUp(rollUp),
      m_interval(std::max<Time>(interval, 1ms)), m_judgedWidth(2 * m_interval), m_otherWidth(m_judgedWidth),
      m_heapWidth(m_judgedWidth), m_censusWidth(m_judgedWidth) {}

Bytes SizeKeeper::size() const {
    return number("SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
                  "pragma_page_size");
}

std::map<SeriesId, SizeKeeper::Stored> SizeKeeper::storedSeries() const {
    std::map<SeriesId, Stored> all;
    const auto read = [&](Row row) {
        const auto id = SeriesId(row.integer());
        Stored& stored = all[id];
        stored.id = id;
        stored.chunks.push_back(row.integer());
        stored.bytes += row.integer();
        const auto dimension = dimensionWithKey(row.text());
        stored.total = dimension == Dimension::Metric || dimension == Dimension::Runtime;
        stored.extremes.include(std::max<Bytes>(0, row.integer()));
        stored.extremes.include(row.integer());
    };
    forEachRow(m_database,
               "SELECT c.series, c.id, length(steps), coalesce(n.text, ''), lowest, highest FROM chunk c JOIN "
               "chunk_steps USING (id) "
               "LEFT JOIN series s ON s.id = c.series LEFT JOIN name n ON n.id = s.dimension ORDER BY c.id",
               read);
    std::vector<Stored*> bySwing;
    bySwing.reserve(all.size());
    for (auto& [id, stored] : all)
        bySwing.push_back(&stored);
    std::ranges::stable_sort(bySwing, std::greater(),
                             [](const Stored* each) { return each->extremes.highest - each->extremes.lowest; });
    std::int64_t totalsLeft = m_limit / kRoomOfAJudgedTotal;
    std::int64_t groupsLeft = kMostJudgedGroups;
    for (Stored* stored : bySwing) {
        std::int64_t& left = stored->total ? totalsLeft : groupsLeft;
        stored->rank = left > 0 ? Rank::Judged : Rank::Other;
        --left;
    }
    return all;
}

void SizeKeeper::thinSeries(Rank rank) {
    ChunksBySeries chosen;
    for (const auto& [id, stored] : storedSeries())
        if (stored.rank == rank)
            chosen[id] = stored.chunks;
    m_series.thin(chosen, tiersOf(rank == Rank::Judged ? m_judgedWidth : std::max(m_otherWidth, m_judgedWidth)));
}

void SizeKeeper::thinSeries() {
    thinSeries(Rank::Judged);
    thinSeries(Rank::Other);
}

void SizeKeeper::sayOnce(const std::string& text) {
    executeSql(m_database,
               "INSERT INTO event (kind, start_us, end_us, text) SELECT ?1, ?2, ?2, ?3 WHERE NOT EXISTS "
               "(SELECT 1 FROM event WHERE kind = ?1 AND text = ?3)",
               std::string(event::kNotSeen), m_duration, text);
}

void SizeKeeper::rollUpBriefest() {
    m_rollUp.rollUpStored(
        fmt::format("{0} ORDER BY end_us - start_us, id LIMIT (SELECT count(*) / 2 + 1 FROM process WHERE {0})",
                    kDroppableProcesses));
    m_names.dropUnused();
    thinSeries(); // It packs what is left.
}

/// The oldest of whichever are more, the brief or the others. Those that were killed go last.
void SizeKeeper::dropMembers(std::int64_t count) {
    const std::int64_t all = number("SELECT count(*) FROM member");
    const std::string isBrief = fmt::format("length_us < {}", kBriefLife.count());
    const bool mostAreBrief = 2 * number(("SELECT count(*) FROM member WHERE " + isBrief).c_str()) > all;
    const auto drop = [&](const std::string& condition) {
        return m_database.exec(fmt::format(
            "DELETE FROM member WHERE id IN (SELECT id FROM member WHERE {} ORDER BY id LIMIT {})", condition, count));
    };
    if (drop(fmt::format("({}) = {} AND coalesce(signal, 15) IN (13, 15)", isBrief, int(mostAreBrief))) == 0)
        drop("TRUE");
    m_database.exec("DELETE FROM event WHERE process NOT NULL AND process NOT IN (SELECT id FROM process) AND "
                    "process NOT IN (SELECT id FROM member) AND kind != 'source'");
    sayOnce("To keep the file within its limit, the oldest of the processes that were rolled up are only counted. The "
            "totals still include them.");
}

/// What went wrong in a process is the evidence that a long recording is for, so those are left to the general rule.
void SizeKeeper::retireOldestProcesses() {
    const std::string oldest = fmt::format(
        "{0} AND end_us - start_us < {1} AND id NOT IN (SELECT process FROM event WHERE process NOT NULL AND kind IN "
        "('oom_kill', 'allocation_failed')) AND id < (SELECT id FROM process WHERE ended ORDER BY id DESC LIMIT 1 "
        "OFFSET {2}) ORDER BY id LIMIT {3}",
        kDroppableProcesses, (m_duration / kPassingLivesInARun).count(), kLatestKeptWhole, kRolledUpAtOnce);
    const auto excess = [this](const char* count, Bytes room) { return number(count) - m_limit / room; };
    // Half of their share, so that it is long until the next time.
    if (const auto members = excess("SELECT count(*) FROM member", 2 * kRoomOfAMember);
        members > m_limit / kRoomOfAMember / 2)
        dropMembers(members);
    while (isTooLarge() && excess("SELECT count(*) FROM series", kRoomOfASeries) > 0)
        if (m_rollUp.rollUpStored(oldest) == 0)
            break;
}

/// The series themselves stay, in case one of them grows later.
void SizeKeeper::dropSmallGroups() {
    std::vector<Stored> groups;
    for (const auto& [id, stored] : storedSeries())
        if (stored.rank == Rank::Other)
            groups.push_back(stored);
    std::ranges::stable_sort(groups, {}, [](const Stored& group) { return group.extremes.highest; });
    ChunksBySeries smallest;
    for (const Stored& group : std::span(groups).first((groups.size() + 1) / 2))
        smallest[group.id] = group.chunks;
    m_series.drop(smallest);
    thinSeries(Rank::Other); // It packs what is left.
    sayOnce("To keep the file within its limit, the history of the smallest groups was dropped.");
}

void SizeKeeper::dropEvents() {
    m_database.exec(
        fmt::format("DELETE FROM event WHERE id IN (SELECT id {0} ORDER BY id LIMIT (SELECT count(*) / 2 + 1 {0}))",
                    kDroppableEvents));
    sayOnce("To keep the file within its limit, the oldest spans and other routine events were dropped.");
}

void SizeKeeper::dropStacks() {
    m_database.exec(
        "DELETE FROM heap; DELETE FROM allocated; DELETE FROM stack; DELETE FROM frame; UPDATE event SET stack = NULL");
    m_names.dropUnused();
    m_keepsStacks = false;
    sayOnce("No stacks are kept, since their names alone would have filled the file. --by site still has the largest "
            "sites.");
}

void SizeKeeper::dropCensuses() {
    m_database.exec("DELETE FROM census; DELETE FROM owner; DELETE FROM type; DELETE FROM line");
    dropOrphansOfCensuses(m_database);
    m_names.dropUnused();
    m_keepsCensuses = false;
    sayOnce("No types or owners are kept, since even a few censuses would have filled the file.");
}

std::vector<SizeKeeper::Part> SizeKeeper::parts() {
    Bytes judged = 0;
    Bytes others = 0;
    Bytes otherRows = 0;
    for (const auto& [id, stored] : storedSeries()) {
        (stored.rank == Rank::Judged ? judged : others) += stored.bytes;
        otherRows += stored.rank == Rank::Judged ? 0 : kBytesOfAChunk;
    }
    const auto coarser = [this](Time& width, Bytes bytes, int fewestBuckets, const std::function<void()>& thin) {
        return Part{2 * width * fewestBuckets <= m_duration ? bytes : 0, [&width, thin] {
                        width *= 2;
                        thin();
                    }};
    };
    const Bytes processes = number(
        fmt::format("SELECT (SELECT total(length(command) + 60) FROM process WHERE {0}) + 120 * (SELECT count(*) FROM "
                    "series WHERE process IN (SELECT id FROM process WHERE {0})) + 20 * (SELECT count(*) FROM holding "
                    "WHERE census IN (SELECT id FROM census WHERE process IN (SELECT id FROM process WHERE {0})))",
                    kDroppableProcesses)
            .c_str());
    const Bytes events = number(fmt::format("SELECT total(length(text) + 40) {}", kDroppableEvents).c_str());
    return {
        coarser(m_otherWidth, others, kFewestBuckets, [this] { thinSeries(Rank::Other); }),
        coarser(m_judgedWidth, judged, kFewestJudgedBuckets, [this] { thinSeries(); }),
        coarser(m_heapWidth, number(kHeapBytes), kFewestBuckets,
                [this] { thinHeap(m_database, tiersOf(m_heapWidth)); }),
        coarser(m_censusWidth, number(kCensusBytes), kFewestBuckets,
                [this] { thinCensuses(m_database, tiersOf(m_censusWidth)); }),
        {number(kLogBytes),
         [this] { m_database.exec("DELETE FROM log WHERE id <= (SELECT (min(id) + max(id)) / 2 FROM log)"); }},
        {otherRows / kReluctance, [this] { dropSmallGroups(); }},
        {processes / kReluctance, [this] { rollUpBriefest(); }},
        {number(kMemberBytes) / kReluctance, [this] { dropMembers(number("SELECT count(*) / 2 + 1 FROM member")); }},
        {events / kReluctance, [this] { dropEvents(); }},
        {number(kStackBytes) / kReluctanceForStacks, [this] { dropStacks(); }},
        {(number(kCensusBytes) + number(kObjectNameBytes)) / kReluctanceForStacks, [this] { dropCensuses(); }},
    };
}

void SizeKeeper::describe() {
    Tiers tiers = tiersOf(m_judgedWidth);
    m_database.exec("DELETE FROM tier");
    insertEach(m_database, "INSERT INTO tier VALUES (?, ?)", tiers,
               [](const Tier& tier) { return std::tuple(tier.until, tier.width); });
    tiers = tiersOf(std::max({m_judgedWidth, m_otherWidth, m_heapWidth, m_censusWidth}));
    const std::string kind = event::kThinned;
    executeSql(m_database, "DELETE FROM event WHERE kind = ?", kind);
    executeSql(m_database, "INSERT INTO event (kind, start_us, end_us, text, bytes) VALUES (?, 0, ?, '', ?)", kind,
               tiers.empty() ? Time{} : tiers.back().until, m_limit);
}

bool SizeKeeper::isFull(Bytes size, Bytes limit) {
    return size > limit - kKeptFree;
}

bool SizeKeeper::isTooLarge() const {
    return double(size()) > kTargetShare * double(m_limit);
}

void SizeKeeper::shrinkBelow(Bytes limit, Time duration) {
    m_limit = limit;
    m_duration = duration;
    m_series.fold();
    if (isTooLarge())
        retireOldestProcesses();
    if (isTooLarge()) {
        // What has aged since the last time moves into the tiers that there are.
        thinSeries();
        thinHeap(m_database, tiersOf(m_heapWidth));
        thinCensuses(m_database, tiersOf(m_censusWidth));
        while (isTooLarge()) {
            const Part largest = std::ranges::max(parts(), {}, &Part::weight);
            if (largest.weight == 0)
                break;
            largest.shrink();
        }
        describe();
    }
    m_database.exec("PRAGMA incremental_vacuum");
    if (isFull(size(), m_limit))
        throw Error(
            fmt::format("the run has filled its {} with what cannot be thinned, such as running processes and marks",
                        formatSize(m_limit)),
            "Give a larger --max-file-size.");
}

} // namespace tidemark
