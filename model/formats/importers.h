// The formats that can be imported. Each has a file of its own, and a row in open_run.cpp.
#pragma once

#include "model/core/run.h"
#include "model/formats/import.h"
#include "model/formats/line_reader.h"

namespace tidemark {

bool isHeaptrack(std::string_view beginning);
Run importHeaptrack(LineReader& lines, const ImportOptions& options);

bool isMassif(std::string_view beginning);
Run importMassif(LineReader& lines, const ImportOptions& options);

bool isPsrecord(std::string_view beginning);
Run importPsrecord(LineReader& lines, const ImportOptions& options);

bool isPidstat(std::string_view beginning);
Run importPidstat(LineReader& lines, const ImportOptions& options);

bool isCylc(std::string_view beginning);
Run importCylc(LineReader& lines, const ImportOptions& options);

bool isTable(std::string_view beginning);
Run importTable(LineReader& lines, const ImportOptions& options);

/// The lines of a file that had to be left out. The first few are named, and the rest counted.
class SkippedLines {
public:
    explicit SkippedLines(const LineReader& lines) : m_lines(lines) {}

    void add(std::string_view line, std::string_view why, std::size_t number = 0);

    /// The file ends too early, and so the run is incomplete.
    void addCut(std::string_view what);

    /// Adds the warnings and the `notes` to the run. Throws, naming the first bad line, if there is no run.
    Run conclude(std::optional<Run> run, const ImportOptions& options,
                 const std::vector<std::string>& notes = {}) const;

private:
    const LineReader& m_lines;
    std::vector<std::string> m_named;
    std::size_t m_count = 0;
    std::string m_cut;
};

} // namespace tidemark
