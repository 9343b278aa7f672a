// Whole-file operations on runs, and the few changes that a viewer makes to one.
#pragma once

#include "model/core/run.h"
#include "model/system/output_file.h"

namespace tidemark {

/// A name in `folder` that is not taken, such as "gunicorn-20260914-103000.tidemark".
std::string freshRunPath(const std::string& folder, std::string_view programName);

/// Throws unless a new run may be written at `path`.
void requireFreeForRun(const std::string& path, Overwrite overwrite);

void saveRun(const std::string& path, const Run& run, Overwrite overwrite);

/// Copies a run, even a live one, into a single self-contained file.
void copyRun(const std::string& source, const std::string& path, Overwrite overwrite);

/// Leaves one of the actions in `request` for the recorder.
void sendRequest(const std::string& path, const std::string& action);

void addMark(const std::string& path, Time time, const std::string& text);
void renameMark(const std::string& path, std::int64_t id, const std::string& text);
void deleteMark(const std::string& path, std::int64_t id);

} // namespace tidemark
