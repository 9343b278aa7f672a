// Formats 1 and 2 kept objects as series and events, with fields packed into their names. This turns those into
// censuses as they are read, and nothing else knows of their names.
#pragma once

#include "model/core/masking.h"

namespace SQLite {
class Database;
}

namespace tidemark {

bool isOfOlderFormat(SQLite::Database& database);
/// In the file itself.
void maskOlderNames(SQLite::Database& database, Masker& masker);

class OlderObjects {
public:
    /// Where the points of this series go, or null if it is not about objects.
    Series* take(std::string_view storedDimension, const std::string& group, ProcessId id, Masker& masker);
    /// Whether this event is about objects. If it is not, it is brought up to date.
    bool take(Event& stored, Masker& masker);
    /// Replaces the run's censuses with those of all that has been taken.
    void convert(Run& run) const;

    /// By dimension and then by group.
    using Groups = std::map<std::string, std::map<std::string, Series>>;
    struct Process {
        Groups groups;
        bool python = false;
    };

private:
    struct FullCache {
        ProcessId process{};
        Time since{};
        std::string name;
    };

    std::vector<FullCache> m_fullCaches;
    std::map<ProcessId, Process> m_processes;
    std::map<bool, Series> m_rounds; ///< Python's censuses were counted apart from the others.
    std::map<std::string, std::vector<std::string>> m_chains;
    std::map<std::string, std::string> m_originals; ///< For an owner with several names, the first of them.
};

} // namespace tidemark
