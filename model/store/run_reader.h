// Reads a run file, and keeps up with it while it is being recorded.
#pragma once

#include "model/core/activity.h"
#include "model/core/machine.h"
#include "model/core/masking.h"
#include "model/store/census_tables.h"
#include "model/store/changes.h"
#include "model/store/log_table.h"
#include "model/store/older_formats.h"

#include <functional>
#include <set>

namespace SQLite {
class Database;
}

namespace tidemark {

struct StoredProcess;

/// Which series to load. The others appear in the run with no points.
struct SeriesChoice {
    std::set<Metric> metrics{Metric::Rss,  Metric::Pss,  Metric::Uss,    Metric::File,      Metric::SharedMemory,
                             Metric::Swap, Metric::Heap, Metric::Mapped, Metric::Anonymous, Metric::HugePages};
    std::set<Dimension> dimensions{Dimension::Site,     Dimension::Kind,   Dimension::Reported, Dimension::Machine,
                                   Dimension::Activity, Dimension::Thread, Dimension::Kernel};
    bool censuses = true;
    bool everything = false;
    /// Every process and every reading, however large the run is. Otherwise a large one is read as an overview.
    bool inFull = false;
    std::int64_t mostProcesses = 20'000; ///< A run with more is a large one.

    bool includes(const SeriesKey& key) const;
    bool operator==(const SeriesChoice&) const = default;
};

class RunReader {
public:
    enum class Detail {
        Summaries, ///< Four points for each chunk: the same outline, at a cost that hardly depends on the length.
        Full,
    };

    explicit RunReader(std::string path, Detail detail = Detail::Full, Masking masking = Masking::On)
        : m_path(std::move(path)), m_detail(detail), m_masker(masking) {}

    /// Reads what is new since the last call. Series that were loaded before stay loaded.
    const Run& refresh(const SeriesChoice& choice = {});
    /// Hands over what has been read, after which this reader is of no use.
    Run take() && { return std::move(m_run); }

    /// The number of points in the file's chunks, loaded or not. Not counted for an overview.
    std::int64_t storedPoints() const { return m_storedPoints; }
    /// Whether following a live run has given it so much that a new reader would do with far less.
    bool isOutgrown() const { return m_outgrown; }

    /// How much of the run a copy has.
    struct Progress {
        std::int64_t refreshes = 0;
        std::size_t events = 0;
    };
    /// Makes a copy the same as the run, at the cost of the processes that have changed since.
    void bringUpToDate(Run& copy, Progress& progress) const;

    /// An overview, with a range read more closely: finer points, and the processes that lived then, which come after
    /// its own. Only that range of it can be judged, and only if `finer` is everything. Any other run is returned as it
    /// is.
    static Run closeUp(Run overview, TimeRange range, const SeriesChoice& finer, Masking masking = Masking::On);

private:
    struct Slot {
        std::int64_t id = 0;
        const SeriesKey* key = nullptr; ///< Null for one that is not among the run's.
        Series* series = nullptr;
        bool wanted = false;
    };
    /// Of the tree or of a process.
    struct Parts {
        std::vector<std::pair<const SeriesKey*, Series*>> series;
        std::int64_t changedAt = 0; ///< The number of a refresh.
    };

    void readInfo(SQLite::Database& database);
    void readRoles(SQLite::Database& database);
    void readProcesses(SQLite::Database& database);
    void adopt(const std::map<std::int64_t, StoredProcess>& found);
    void adopt(const StoredProcess& stored);
    void readEvents(SQLite::Database& database, const std::string& condition);
    void readNames(SQLite::Database& database);
    void readCatalogue(SQLite::Database& database, const SeriesChoice& choice, const std::string& condition);
    void widenChoice(SQLite::Database& database, const SeriesChoice& choice);
    void readPoints(SQLite::Database& database);
    void holdChangedSeries();
    Series& seriesFor(const SeriesKey& key);
    Series* wantedSeries(std::int64_t id);
    /// Empty for one that was dropped, or is left out of an overview.
    std::optional<ProcessId> processStoredAs(std::int64_t id) const;
    void requireUnlessHoles(bool present, const char* problem) const;

    // run_overview.cpp
    void beginOverview(SQLite::Database& database, const SeriesChoice& choice);
    void readPast(SQLite::Database& database, std::span<const Slot> slots);
    void readCloser(SQLite::Database& database, TimeRange range, const SeriesChoice& finer,
                    std::size_t processesBefore);
    /// The ids in the file of the processes from this index on, as an SQL list.
    std::string storedIdsFrom(std::size_t index) const;

    std::string m_path;
    Detail m_detail;
    Masker m_masker;
    Run m_run;
    CensusReader m_censuses;
    LogReader m_log;
    std::optional<OlderObjects> m_older; ///< For a file of format 1 or 2.
    bool m_hasHoles = false;             ///< Among its ids, as thinning, rolling up and an overview leave.
    bool m_hasCensuses = false;
    bool m_outgrown = false;
    std::unordered_map<std::int64_t, ProcessId> m_processes; ///< By their ids in the file, as are the names.
    std::unordered_map<std::int64_t, std::string> m_names;
    std::vector<Slot> m_slots;                               ///< In order of their ids.
    std::vector<Parts> m_parts{1};                           ///< By ProcessId.
    std::map<ProcessId, std::int64_t> m_readingsBeforeTicks; ///< For processes still being recorded.
    std::optional<SeriesChoice> m_choice;
    std::int64_t m_refreshes = 0;
    std::int64_t m_ticks = 0;
    std::int64_t m_storedPoints = 0;
    std::int64_t m_weightAdded = 0; ///< Since the first refresh, in points.
    struct {
        std::int64_t revision = 0, process = 0, name = 0, series = 0, event = 0, chunk = 0, recent = 0;
    } m_last;
};

} // namespace tidemark
