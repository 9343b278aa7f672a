// A report for people to read in a terminal.
#pragma once

#include "model/analysis/diagnosis/report.h"
#include "model/analysis/wording/finding_words.h"
#include "model/formats/export/text_table.h"

namespace tidemark {

struct ListedFindings {
    struct Listed {
        Words words;
        std::vector<std::string> log; ///< From its moment.
    };
    std::vector<Listed> items;
    std::size_t omitted = 0;
};
/// Those that are shown, with the first few restarts; or `all` of them.
ListedFindings listedFindings(const Run& run, const Report& report, bool all);

std::string reportText(const Run& run, const Report& report, bool allFindings = false);
std::string reportMarkdown(const Run& run, const Report& report, const StackSource& stacks = {});

struct ProcessRows {
    static constexpr std::string_view kAlignment = "rlrrrrrrl";

    std::vector<TextRow> rows;        ///< With the headings first.
    std::vector<std::string> remarks; ///< About those that have no row.
};

ProcessRows processRows(const Run& run, const Report& report);

/// "2026-09-14 10:30:00 on web1 · 10 min · 3 processes".
std::string describeRun(const Run& run);

/// With a heading, or empty if the verdict names none.
std::vector<TextRow> holderRows(const Verdict& verdict);
/// "At the peak, 0:16.8".
std::string holdersHeading(const Run& run, const Verdict& verdict);

struct SpanRows {
    static constexpr std::string_view kAlignment = "rrrrll";

    std::vector<TextRow> rows; ///< With the headings first, or empty.
    std::string remark;        ///< About those that have no row.
};
/// Those that kept much and those that rose highest, or else the first of them.
SpanRows spanRows(const Run& run, std::span<const SpanFigures> spans, std::size_t most);
std::string spansText(const Run& run, std::span<const SpanFigures> spans, std::size_t most);
constexpr std::size_t kSpansInAReport = 10;
/// "Tests".
std::string spansHeading(const Run& run);

} // namespace tidemark
