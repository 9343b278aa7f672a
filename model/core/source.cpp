#include "model/core/source.h"

#include "model/core/masking.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kLongestSourceLine = 200;

std::string headingOf(const std::string& file, int line) {
    return fmt::format("{}:{}\n", printable(file), line);
}

SourceExcerpt excerptIn(std::string_view text, const std::string& file, int line) {
    SourceExcerpt excerpt{file, line};
    for (const std::string_view each : split(text.substr(text.find('\n') + 1), '\n'))
        excerpt.lines.push_back(printable(each));
    excerpt.lines.pop_back();
    return excerpt;
}

} // namespace

std::string excerptText(const std::string& file, int line, std::string_view content) {
    if (content.ends_with('\n'))
        content.remove_suffix(1);
    const auto lines = split(content, '\n');
    if (line < 1 || line > std::ssize(lines) || content.find('\0') != std::string_view::npos)
        return {};
    std::string text = headingOf(file, line);
    const int last = std::min(int(lines.size()), line + SourceExcerpt::kLinesAround);
    for (int number = SourceExcerpt{.line = line}.firstLine(); number <= last; ++number) {
        std::string spaced;
        for (const char c : lines[number - 1].substr(0, 4 * kLongestSourceLine))
            spaced += c == '\t' ? std::string(4, ' ') : std::string(c == '\r' ? 0 : 1, c);
        text += shortened(printable(spaced), kLongestSourceLine) + '\n';
    }
    return text;
}

std::optional<SourceExcerpt> sourceAt(const Run& run, const std::string& file, int line) {
    const std::string heading = headingOf(file, line);
    for (const Event& stored : run.events)
        if (stored.kind == event::kSource && stored.text.starts_with(heading))
            return excerptIn(stored.text, file, line);
    return {};
}

std::optional<SourceExcerpt> unmaskedFrom(const SourceExcerpt& stored, std::string_view content) {
    Masker masker;
    // A recorder masks the whole file first. An older one did not.
    for (const std::string& recorded : {masker.masked(content, Masker::Text::Source), std::string(content)}) {
        Event read{.kind = event::kSource, .text = excerptText(stored.file, stored.line, recorded)};
        masker.mask(read);
        if (excerptIn(read.text, stored.file, stored.line) == stored)
            return excerptIn(excerptText(stored.file, stored.line, content), stored.file, stored.line);
    }
    return {};
}

} // namespace tidemark
