#include "model/formats/rules_file.h"

#include "model/formats/import/line_reader.h"

#include <filesystem>
#include <fmt/format.h>

namespace tidemark {

std::string usualRulesPath() {
    const char* settings = std::getenv("XDG_CONFIG_HOME");
    const char* home = std::getenv("HOME");
    return settings && *settings ? fmt::format("{}/tidemark/groups.rules", settings)
                                 : fmt::format("{}/.config/tidemark/groups.rules", home ? home : "");
}

std::string readRulesText(const std::string& path) {
    std::string text;
    if (std::error_code missing; std::filesystem::file_size(path, missing) == 0)
        return text;
    LineReader lines(path);
    while (const auto line = lines.next())
        text.append(*line) += '\n';
    return text;
}

} // namespace tidemark
