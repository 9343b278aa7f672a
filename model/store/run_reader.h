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

/// Which series to load. The others appear in the run with no points.
struct SeriesChoice {
    std::set<Metric> metrics{Metric::Rss,  Metric::Pss,  Metric::Uss,    Metric::File,      Metric::SharedMemory,
                             Metric::Swap, Metric::Heap, Metric::Mapped, Metric::Anonymous, Metric::HugePages};
    std::set<Dimension> dimensions{Dimension::Site,     Dimension::Kind,   Dimension::Reported, Dimension::Machine,
                                   Dimension::Activity, Dimension::Thread, Dimension::Kernel};
    bool censuses = true;
    bool everything = false;
    /// Leaves out all but the RSS of brief processes, where there are thousands of them.
    bool sparing = false;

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

    /// The number of points in the file's chunks, loaded or not.
    std::int64_t storedPoints() const { return m_storedPoints; }

private:
    struct Slot {
        std::int64_t id = 0;
        const SeriesKey* key = nullptr; ///< Null for one that is not among the run's.
        Series* series = nullptr;
        bool wanted = false;
    };

    void readInfo(SQLite::Database& database);
    void readProcesses(SQLite::Database& database);
    void readEvents(SQLite::Database& database);
    void readCatalogue(SQLite::Database& database, const SeriesChoice& choice);
    void readPoints(SQLite::Database& database);
    Series* wantedSeries(std::int64_t id);
    /// Empty for one that thinning has dropped.
    std::optional<ProcessId> processStoredAs(std::int64_t id) const;
    /// Only thinning leaves holes among the ids.
    void requireUnlessThinned(bool present, const char* problem) const;

    std::string m_path;
    Detail m_detail;
    Masker m_masker;
    Run m_run;
    CensusReader m_censuses;
    LogReader m_log;
    std::optional<OlderObjects> m_older; ///< For a file of format 1 or 2.
    bool m_thinned = false;
    std::unordered_map<std::int64_t, ProcessId> m_processes; ///< By their ids in the file, as are the names.
    std::unordered_map<std::int64_t, std::string> m_names;
    std::vector<Slot> m_slots;                               ///< In order of their ids.
    std::map<ProcessId, std::int64_t> m_readingsBeforeTicks; ///< For processes still being recorded.
    std::int64_t m_ticks = 0;
    std::int64_t m_storedPoints = 0;
    struct {
        std::int64_t revision = 0, name = 0, event = 0, chunk = 0, recent = 0;
    } m_last;
};

} // namespace tidemark
