// Whole-file operations on runs, and the few changes that a viewer makes to one.
#pragma once

#include "model/core/run.h"
#include "model/system/output_file.h"
#include "model/system/spool.h"

namespace tidemark {

/// A name in `folder` that is not taken, such as "gunicorn-20260914-103000.tidemark".
std::string freshRunPath(const std::string& folder, std::string_view programName);

/// Throws unless an output may take this name: it is free or may be replaced, and is no run that is being recorded.
void requireFreeForOutput(const std::string& path, Overwrite overwrite);

/// The one way in which any output comes to be.
Draft draftOutput(const std::string& path, Overwrite overwrite, unsigned mode);

/// Writes the whole file or nothing. A path of "-" means standard output.
void writeOutput(const std::string& path, std::string_view bytes, Overwrite overwrite);

/// The same for what `produce` hands to its argument piece by piece, none of which is held for long.
void streamOutput(const std::string& path, Overwrite overwrite,
                  const std::function<void(const std::function<void(std::string_view)>&)>& produce);

/// Series of a run that were left out of it, so as not to have them in memory.
using SpooledSeries = std::map<SeriesKey, Spool<Point>>;
void saveRun(const std::string& path, const Run& run, Overwrite overwrite, const SpooledSeries& spooled = {});

/// Copies a run, even a live one, into a single self-contained file in which its secrets are masked.
void copyRun(const std::string& source, const std::string& path, Overwrite overwrite);

/// Leaves one of the actions in `request` for the recorder.
void sendRequest(const std::string& path, const std::string& action);

/// For a process that has ended, and that an overview has left out.
std::optional<TimeRange> lifeOfLastWithPid(const std::string& path, int pid);

/// Whether it is an ordinary file that begins as an SQLite database does.
bool hasDatabaseHeader(const std::string& path);
bool isBeingRecorded(const std::string& path);

/// Gives the run a name to go by in the window. The file keeps its own.
void renameRun(const std::string& path, const std::string& name);

void addMark(const std::string& path, Time time, const std::string& text);
void renameMark(const std::string& path, std::int64_t id, const std::string& text);
void deleteMark(const std::string& path, std::int64_t id);

} // namespace tidemark
