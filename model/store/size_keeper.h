// Keeps a run file within its limit, by making whichever part of it is largest coarser.
#pragma once

#include "model/store/roll_up.h"

#include <functional>

namespace tidemark {

class SizeKeeper {
public:
    SizeKeeper(SQLite::Database& database, NameTable& names, SeriesWriter& series, RollUp& rollUp, Time interval);

    static bool isFull(Bytes size, Bytes limit);
    /// For a file that is full. Belongs at the end of a transaction. Throws if what is left cannot be made to fit.
    void shrinkBelow(Bytes limit, Time duration);
    /// False once they have been dropped.
    bool keepsStacks() const { return m_keepsStacks; }
    bool keepsCensuses() const { return m_keepsCensuses; }

private:
    struct Part {
        Bytes weight = 0; ///< 0 once it can give no more.
        std::function<void()> shrink;
    };
    /// Growth is judged on the series that move most, so those keep finer buckets.
    enum class Rank { Judged, Other };
    struct Stored {
        SeriesId id{};
        std::vector<std::int64_t> chunks;
        Bytes bytes = 0;
        Extremes extremes;
        bool total = false; ///< Of a process, a heap or the tree, and not of a group.
        Rank rank = Rank::Other;
    };

    Bytes number(const char* sql) const { return m_database.execAndGet(sql).getInt64(); }
    Bytes size() const;
    std::map<SeriesId, Stored> storedSeries() const;
    Tiers tiersOf(Time width) const { return tiersFor(m_duration, m_interval, width); }
    void thinSeries(Rank rank);
    void thinSeries();
    std::vector<Part> parts();
    void dropSmallGroups();
    bool isTooLarge() const;
    void retireOldestProcesses();
    void rollUpBriefest();
    void dropMembers(std::int64_t count);
    void dropEvents();
    void dropStacks();
    void dropCensuses();
    void sayOnce(const std::string& text);
    void describe();

    SQLite::Database& m_database;
    NameTable& m_names;
    SeriesWriter& m_series;
    RollUp& m_rollUp;
    Bytes m_limit = 0;
    Time m_interval;
    Time m_duration{};
    // The widths of the oldest buckets: of the series that growth is judged on, of the others, of the snapshots and of
    // the censuses.
    Time m_judgedWidth;
    Time m_otherWidth;
    Time m_heapWidth;
    Time m_censusWidth;
    bool m_keepsStacks = true;
    bool m_keepsCensuses = true;
};

} // namespace tidemark
