// The few lines of the user's source that a run keeps around its heaviest lines.
#pragma once

#include "model/core/run.h"

namespace tidemark {

struct SourceExcerpt {
    static constexpr int kLinesAround = 5;

    std::string file;
    int line = 0;
    std::vector<std::string> lines;

    int firstLine() const { return std::max(1, line - kLinesAround); }
    bool operator==(const SourceExcerpt&) const = default;
};

constexpr Bytes kLargestSourceFile = 4 * kMiB;

/// The text of an event of kind `source`. Empty if `content` has no such line, or is not text.
std::string excerptText(const std::string& file, int line, std::string_view content);
std::optional<SourceExcerpt> sourceAt(const Run& run, const std::string& file, int line);
/// The same lines of `content`, if they are what was masked to give `stored`.
std::optional<SourceExcerpt> unmaskedFrom(const SourceExcerpt& stored, std::string_view content);

} // namespace tidemark
