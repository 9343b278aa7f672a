#include "model/core/text.h"
#include "model/formats/import/importers.h"

#include <fmt/format.h>

namespace tidemark {

void SkippedLines::add(std::string_view line, std::string_view why, std::size_t number) {
    constexpr std::size_t kMostNamed = 5;
    if (++m_count <= kMostNamed)
        m_named.push_back(fmt::format("{}, line {}: {} {}, and was left out.", quote(baseName(m_lines.path())),
                                      number ? number : m_lines.lineNumber(), quote(shortened(trimmed(line), 60)),
                                      why));
}

void SkippedLines::addCut(std::string_view what) {
    m_cut = fmt::format("{} is cut short: {}.", quote(baseName(m_lines.path())), what);
}

Run SkippedLines::conclude(std::optional<Run> run, const ImportOptions& options,
                           const std::vector<std::string>& notes) const {
    if (!run)
        throw Error(quote(m_lines.path()) + " holds no memory readings", m_named.empty() ? "" : m_named.front());
    std::vector<std::string> problems = m_named;
    if (m_count > m_named.size())
        problems.push_back(fmt::format("{} more lines were left out.", m_count - m_named.size()));
    run->info.complete = m_cut.empty();
    if (!m_cut.empty())
        problems.push_back(m_cut);
    for (const std::string& problem : problems) {
        options.warn(problem);
        run->events.push_back({.kind = event::kNotSeen, .text = problem});
    }
    for (const std::string& note : notes)
        run->events.push_back({.kind = event::kNote, .text = note});
    return std::move(*run);
}

} // namespace tidemark
