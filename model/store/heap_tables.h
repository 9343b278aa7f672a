// Stores stacks and heap snapshots, and answers questions about any moment without replaying the run.
#pragma once

#include "model/core/stacks.h"

namespace SQLite {
class Database;
}

namespace tidemark {

struct Changes;
class NameTable;

/// Other tools do not say which thread allocated.
inline constexpr const char* kImportedThread = "all threads";

/// Belongs inside a transaction.
void writeHeapChanges(SQLite::Database& database, NameTable& names, const Changes& changes);

/// Keeps one whole snapshot of a process in each bucket, so that questions about the rest get an earlier answer.
/// Belongs inside a transaction.
void thinHeap(SQLite::Database& database, const Tiers& tiers);

/// Keeps the stack table between questions, and reads only what has been added to it.
class HeapReader {
public:
    explicit HeapReader(std::string path) : m_path(std::move(path)) {}

    /// `run` tells which processes had a heap when.
    HeapProfile answer(const Run& run, const HeapQuestion& question);

private:
    void readStacks(SQLite::Database& database);

    std::string m_path;
    std::shared_ptr<const StackTable> m_stacks = std::make_shared<StackTable>();
    std::vector<std::string> m_threads;
};

} // namespace tidemark
