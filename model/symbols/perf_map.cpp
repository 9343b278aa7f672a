#include "model/symbols/perf_map.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <fmt/format.h>

namespace tidemark {

void PerfMap::refresh() {
    constexpr std::size_t kMostRead = 64 * kMiB;
    if (!m_file)
        m_file = m_files.open(fmt::format("/tmp/perf-{}.map", m_innerPid));
    std::string text = m_file.read(kMostRead - m_read, m_read);
    const bool atLimit = m_read + text.size() == kMostRead;
    text.resize(text.rfind('\n') + 1);
    m_read = atLimit ? kMostRead : m_read + text.size();
    for (std::string_view line : split(text, '\n')) {
        const auto takeHex = [&] {
            const std::string_view word = takeWord(line);
            return std::uint64_t(parseInteger(word.starts_with("0x") ? word.substr(2) : word, 16).value_or(0));
        };
        const std::uint64_t start = takeHex();
        const std::uint64_t end = start + takeHex();
        if (end <= start)
            continue;
        m_code.erase(m_code.lower_bound(start), m_code.lower_bound(end)); // Code that it replaced.
        m_code[start] = {end, std::string(trimmed(line))};
    }
}

std::string PerfMap::nameAt(std::uint64_t address) const {
    const auto after = m_code.upper_bound(address);
    return after != m_code.begin() && address < std::prev(after)->second.first ? std::prev(after)->second.second : "";
}

} // namespace tidemark
