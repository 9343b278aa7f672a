// A report for people to read in a terminal.
#pragma once

#include "model/analysis/report.h"
#include "model/formats/text_table.h"

namespace tidemark {

std::string reportText(const Run& run, const Report& report);
std::string reportMarkdown(const Run& run, const Report& report);

struct ProcessRows {
    static constexpr std::string_view kAlignment = "rlrrrrrrl";

    std::vector<TextRow> rows;        ///< With the headings first.
    std::vector<std::string> remarks; ///< About those that have no row.
};

ProcessRows processRows(const Run& run, const Report& report);

/// "2026-09-14 10:30:00 on web1 · 10 min · 3 processes".
std::string describeRun(const Run& run);

} // namespace tidemark
