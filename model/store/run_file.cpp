#include "model/store/run_file.h"

#include "model/core/text.h"
#include "model/store/database.h"

#include "model/store/heap_tables.h"
#include "model/store/run_writer.h"
#include "model/system/clock.h"

#include <filesystem>
#include <fmt/format.h>

namespace tidemark {
namespace {

template <typename... Values>
void changeRunFile(const std::string& path, const char* sql, const Values&... values) try {
    SQLite::Database database = openRunFile(path, Access::Write);
    executeSql(database, sql, values...);
} catch (...) {
    rethrowAbout(path, Access::Write);
}

bool isBeingRecorded(const std::string& path) try {
    if (!std::filesystem::is_regular_file(path))
        return false;
    SQLite::Database database = openRunFile(path, Access::Read);
    return recorderIsRunning(path, database.execAndGet("SELECT recorder FROM run").getString());
} catch (const std::exception&) {
    return false;
}

} // namespace

std::string freshRunPath(const std::string& folder, std::string_view programName) {
    std::string name(programName.substr(0, 40));
    std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || !std::isalnum(c); }, '_');
    name += formatWallClock(readClock(CLOCK_REALTIME), "-%Y%m%d-%H%M%S");
    for (int copy = 1;; ++copy) {
        const auto path =
            std::filesystem::path(folder) / (name + (copy > 1 ? fmt::format("-{}", copy) : "") + ".tidemark");
        if (std::error_code unreadable; !std::filesystem::exists(path, unreadable))
            return path;
    }
}

void requireFreeForRun(const std::string& path, Overwrite overwrite) {
    const AsInvokingUser user;
    requireReplaceable(path, overwrite);
    if (isBeingRecorded(path))
        throw Error(quote(path) + " is being recorded right now", "Stop that recording, or choose another name.");
}

void saveRun(const std::string& path, const Run& run, Overwrite overwrite) {
    requireFreeForRun(path, overwrite);
    OutputClaim claim(path, overwrite);
    RunInfo info = run.info;
    info.live = false;
    RunWriter writer(path, info);
    Changes changes{.events = run.events, .output = run.output, .duration = info.duration};
    for (const Process& process : run.processes)
        changes.processes[process.id] = {process};
    for (const auto& [key, series] : run.series) {
        const auto id = SeriesId(changes.newSeries.size() + 1);
        changes.newSeries.emplace_back(id, key);
        for (const Point& point : series.points())
            changes.samples.push_back({id, point});
    }
    if (run.heap) {
        changes.stackInterval = info.stackInterval;
        changes.frames = run.heap->stacks->frames;
        changes.stackNodes = run.heap->stacks->nodes;
        changes.threadNames = {kImportedThread};
        changes.heapSnapshots = run.heap->snapshots;
        changes.allocated = run.heap->allocated;
    }
    writer.commit(changes);
    writer.finish(info.complete, info.endReason);
    claim.keep();
}

void copyRun(const std::string& source, const std::string& path, Overwrite overwrite) try {
    requireFreeForRun(path, overwrite);
    OutputClaim claim(path, overwrite);
    SQLite::Database original = openRunFile(source, Access::Read);
    executeSql(original, "VACUUM INTO ?", std::filesystem::absolute(path).string());
    claim.keep();
} catch (...) {
    rethrowAbout(path, Access::Write);
}

void sendRequest(const std::string& path, const std::string& action) {
    changeRunFile(path, "INSERT INTO request (action) VALUES (?)", action);
}

void addMark(const std::string& path, Time time, const std::string& text) {
    changeRunFile(path, "INSERT INTO event (kind, start_us, end_us, text) VALUES ('mark', ?1, ?1, ?2)",
                  std::max(time, Time::zero()), validUtf8(text));
}

void renameMark(const std::string& path, std::int64_t id, const std::string& text) {
    changeRunFile(path, "UPDATE event SET text = ? WHERE id = ? AND kind = 'mark'", validUtf8(text), id);
}

void deleteMark(const std::string& path, std::int64_t id) {
    changeRunFile(path, "DELETE FROM event WHERE id = ? AND kind = 'mark'", id);
}

} // namespace tidemark
