#include "model/store/heap_tables.h"

#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/core/varint.h"
#include "model/runtimes/frames.h"
#include "model/store/changes.h"
#include "model/store/database.h"
#include "model/store/name_table.h"

#include <tuple>

namespace tidemark {
namespace {

std::string packed(const HeapSnapshot& snapshot) {
    std::string bytes;
    for (const Batch& batch : snapshot.batches)
        for (const std::int64_t number :
             {std::int64_t(batch.stack), std::int64_t(batch.thread), (snapshot.time - batch.born).count(),
              batch.amount.bytes, batch.amount.blocks, batch.amount.variance})
            putNumber(bytes, number);
    return bytes;
}

/// Adds up the batches with one stack, thread and birth, and drops those that come to nothing.
void consolidate(std::vector<Batch>& batches) {
    const auto key = [](const Batch& h) { return std::tuple(h.stack, h.thread, h.born); };
    std::ranges::sort(batches, {}, key);
    std::size_t kept = 0;
    for (const Batch& batch : batches) {
        if (kept > 0 && key(batches[kept - 1]) == key(batch))
            batches[kept - 1].amount += batch.amount;
        else
            batches[kept++] = batch;
    }
    batches.resize(kept);
    std::erase_if(batches, [](const Batch& batch) { return batch.amount == Amount{}; });
}

std::vector<Batch> liveAt(const ImportedHeap& heap, Time time) {
    std::vector<Batch> batches;
    for (auto snapshot = std::ranges::upper_bound(heap.snapshots, time, {}, &HeapSnapshot::time);
         snapshot-- != heap.snapshots.begin();) {
        batches.insert(batches.end(), snapshot->batches.begin(), snapshot->batches.end());
        if (snapshot->whole)
            break;
    }
    consolidate(batches);
    return batches;
}

/// The last whole snapshot and the changes since, for every process that had a heap at that moment.
std::vector<Batch> liveAt(SQLite::Database& database, const Run& run, ProcessId only, Time time) {
    SQLite::Statement query(
        database, "SELECT time_us, holdings FROM heap WHERE process = ?1 AND time_us <= ?2 AND time_us >= coalesce("
                  "(SELECT max(time_us) FROM heap WHERE process = ?1 AND time_us <= ?2 AND whole), 0)");
    std::vector<Batch> batches;
    for (const Process& process : run.processes) {
        if ((only != ProcessId::Tree && process.id != only) ||
            !(run.seriesOf(Metric::Heap, process.id).valueAt(time) ||
              run.seriesOf(Dimension::Runtime, runtime_heap::kSampled, process.id).valueAt(time)))
            continue;
        for (bound(query, process.storedAs.value_or(process.id), time + run.info.slicedAt); query.executeStep();) {
            Row row(query);
            const Time taken = row.time();
            const std::string blob = row.text();
            for (std::string_view bytes = blob; !bytes.empty();)
                batches.push_back({StackId(takeNumber(bytes)),
                                   std::int32_t(takeNumber(bytes)),
                                   taken - Time(takeNumber(bytes)) - run.info.slicedAt,
                                   {takeNumber(bytes), takeNumber(bytes), takeNumber(bytes)}});
        }
    }
    consolidate(batches);
    return batches;
}

} // namespace

void writeHeapChanges(SQLite::Database& database, NameTable& names, const Changes& changes) {
    if (changes.stackInterval)
        executeSql(database, "UPDATE run SET stack_interval = ?", *changes.stackInterval);
    for (const std::string& name : changes.threadNames)
        executeSql(database, "INSERT INTO thread (name) VALUES (?)", validUtf8(name));
    insertEach(database, "INSERT INTO frame VALUES (NULL,?,?,?,?,?,?)", changes.frames, [&](const SourceFrame& frame) {
        return std::tuple(names.idOf(frame.function), names.idOf(frame.file), frame.line, names.idOf(frame.module),
                          frame.inlined, frame.managed);
    });
    insertEach(database, "INSERT INTO stack VALUES (NULL,?,?)", changes.stackNodes,
               [](const StackNode& node) { return std::tuple(node.caller, node.frame); });
    std::string blob;
    insertEach(database, "INSERT INTO heap VALUES (NULL,?,?,?,?)", changes.heapSnapshots,
               [&](const HeapSnapshot& snapshot) {
                   return std::tuple(snapshot.process, snapshot.time, snapshot.whole,
                                     std::span<const char>(blob = packed(snapshot)));
               });
    insertEach(database,
               "INSERT INTO allocated VALUES (?,?,?,?,?) ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes, "
               "blocks = blocks + excluded.blocks, variance = min(variance + excluded.variance, 1 << 61)",
               changes.allocated, [](const AllocatedTotal& total) {
                   return std::tuple(total.process, total.stack, total.amount.bytes, total.amount.blocks,
                                     total.amount.variance);
               });
}

void thinHeap(SQLite::Database& database, const Tiers& tiers) {
    if (tiers.empty())
        return;
    // All from each process's last whole snapshot in the tiers stays, since later changes build on it.
    std::vector<std::int64_t> dropped;
    std::pair<std::int64_t, Time> lastKept{-1, {}}; // Its process and its bucket's start.
    const auto judge = [&](Row row) {
        const std::int64_t id = row.integer();
        const std::int64_t process = row.integer();
        const Time time = row.time();
        const std::pair bucket(process, time - time % widthAt(tiers, time));
        if (row.integer() != 0 && bucket != lastKept)
            lastKept = bucket;
        else
            dropped.push_back(id);
    };
    forEachRow(
        database,
        "SELECT id, process, time_us, whole FROM heap JOIN (SELECT process, max(time_us) AS last FROM heap WHERE "
        "whole AND time_us < ? GROUP BY process) USING (process) WHERE time_us < last ORDER BY process, time_us",
        judge, tiers.back().until);
    insertEach(database, "DELETE FROM heap WHERE id = ?", dropped, [](std::int64_t id) { return std::tuple(id); });
}

void HeapReader::readStacks(SQLite::Database& database) {
    forEachRow(
        database, "SELECT name FROM thread WHERE id > ? ORDER BY id", [&](Row row) { m_threads.push_back(row.text()); },
        std::ssize(m_threads));
    if (database.execAndGet("SELECT coalesce(max(id), 0) FROM stack").getInt64() <= std::ssize(m_stacks->nodes))
        return;
    auto table = std::make_shared<StackTable>(*m_stacks);
    forEachRow(
        database,
        "SELECT f.text, s.text, line, m.text, inlined, python FROM frame "
        "JOIN name f ON f.id = function JOIN name s ON s.id = file "
        "JOIN name m ON m.id = module WHERE frame.id > ? ORDER BY frame.id",
        [&](Row row) {
            table->frames.push_back(classed(
                {row.text(), row.text(), int(row.integer()), row.text(), row.integer() != 0, row.integer() != 0}));
        },
        std::ssize(table->frames));
    const auto readNode = [&](Row row) {
        const std::int64_t caller = row.integer();
        const std::int64_t frame = row.integer();
        if (caller < 0 || caller > std::ssize(table->nodes) || frame < 1 || frame > std::ssize(table->frames))
            throw std::range_error("a stack calls itself, or names no frame");
        table->nodes.push_back({StackId(caller), FrameId(frame)});
    };
    forEachRow(database, "SELECT caller, frame FROM stack WHERE id > ? ORDER BY id", readNode,
               std::ssize(table->nodes));
    m_stacks = std::move(table);
}

HeapProfile HeapReader::answer(const Run& run, const HeapQuestion& question) try {
    using Kind = HeapQuestion::Kind;
    std::optional<SQLite::Database> database;
    if (run.heap) {
        m_stacks = run.heap->stacks;
        m_threads = {kImportedThread};
    } else {
        database.emplace(openRunFile(m_path, Access::Read)).exec("BEGIN"); // All of the answer is of one moment.
        readStacks(*database);
    }
    const auto heldAt = [&](Time time) {
        return run.heap ? liveAt(*run.heap, time + run.info.slicedAt) : liveAt(*database, run, question.process, time);
    };
    HeapProfile profile{m_stacks, m_threads};
    const auto add = [&](const Batch& batch, const Amount& amount, const Amount& live) {
        if (!m_stacks->contains(batch.stack) || std::size_t(batch.thread) >= m_threads.size())
            throw std::range_error("a heap snapshot names no stack");
        if (profile.entries.empty() || profile.entries.back().stack != batch.stack ||
            profile.entries.back().thread != batch.thread || question.byBirth)
            profile.entries.push_back({.stack = batch.stack, .thread = batch.thread, .born = batch.born});
        profile.entries.back().amount += amount;
        profile.entries.back().liveAtEnd += live;
    };
    if (question.kind == Kind::Allocated && run.heap) {
        for (const AllocatedTotal& total : run.heap->allocated)
            add({total.stack}, total.amount, {});
        return profile;
    }
    if (question.kind == Kind::Allocated) {
        const auto read = [&](Row row) {
            const Batch batch{StackId(row.integer()), 0, {}, {row.integer(), row.integer(), row.integer()}};
            add(batch, batch.amount, {});
        };
        const Process* asked = run.process(question.process);
        forEachRow(*database,
                   "SELECT stack, bytes, blocks, variance FROM allocated WHERE coalesce(process = ?, 1) ORDER BY stack",
                   read, asked ? asked->storedAs.value_or(asked->id) : question.process);
        return profile;
    }
    const std::vector<Batch> live = heldAt(question.kind == Kind::Surviving ? question.endOfRun : question.range.to);
    if (question.kind != Kind::Changed) {
        for (const Batch& batch : live)
            if (question.kind == Kind::Live ||
                ((batch.born > question.range.from || question.range.from == Time::zero()) &&
                 batch.born <= question.range.to))
                add(batch, batch.amount, batch.amount);
        return profile;
    }
    // Blocks that were live at both ends cancel exactly, and add nothing to the error of the change.
    std::vector<Batch> changes = heldAt(question.range.from);
    for (Batch& batch : changes)
        batch.amount = -batch.amount;
    changes.insert(changes.end(), live.begin(), live.end());
    consolidate(changes);
    for (const Batch& change : changes)
        add(change, {change.amount.bytes, change.amount.blocks, std::abs(change.amount.variance)}, {});
    for (const Batch& batch : live)
        add(batch, {}, batch.amount);
    return profile;
} catch (...) {
    rethrowAbout(m_path, Access::Read);
}

} // namespace tidemark
