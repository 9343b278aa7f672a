// Columns of text for a terminal.
#pragma once

#include <string>
#include <vector>

namespace tidemark {

using TextRow = std::vector<std::string>;

/// `alignment` has an 'l' or an 'r' for each column.
std::string textTable(const std::vector<TextRow>& rows, std::string_view alignment);

} // namespace tidemark
