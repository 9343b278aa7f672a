// A log's lines as a table's: whole records, with the dates that a loop printed above them, and in one dialect.
#pragma once

#include "model/formats/import/line_reader.h"
#include "model/formats/table/dialects.h"

namespace tidemark {

class TableLines {
public:
    /// `columns` are those that the user asked for.
    TableLines(LineReader& lines, std::span<const std::string> columns);

    /// An empty string for a line that is no row and no heading.
    std::optional<std::string> next();
    const std::optional<Dialect>& dialect() const { return m_dialect; }
    /// The first few, as the file has them.
    const std::string& firstLines() const { return m_firstLines; }

private:
    std::optional<std::string> nextRecord();
    std::string rewritten(std::string_view line);

    LineReader& m_lines;
    std::optional<Dialect> m_dialect;
    bool m_headed = false;
    std::string m_date;
    std::string m_firstLines;
};

} // namespace tidemark
