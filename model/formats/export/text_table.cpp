#include "model/formats/export/text_table.h"

#include <algorithm>

namespace tidemark {

std::string textTable(const std::vector<TextRow>& rows, std::string_view alignment) {
    const auto widthOf = [](const std::string& cell) -> std::size_t {
        return std::ranges::count_if(cell, [](char c) { return (c & 0xC0) != 0x80; });
    };
    std::vector<std::size_t> widths(alignment.size());
    for (const TextRow& row : rows)
        for (std::size_t i = 0; i < row.size(); ++i)
            widths.at(i) = std::max(widths.at(i), widthOf(row[i]));
    std::string text;
    for (const TextRow& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - widthOf(row[i]), ' ');
            text += "  " + (alignment[i] == 'r' ? padding + row[i] : row[i] + padding);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

} // namespace tidemark
