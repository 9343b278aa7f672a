#include "model/formats/import/mprof_lines.h"

#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>

namespace tidemark::mprof {
namespace {

constexpr std::size_t kMostProblemsListed = 5;
constexpr std::size_t kLongestCommand = 65536;

/// A size in MiB and a time in seconds, as a point.
std::optional<Point> readingOf(std::string_view size, std::string_view time) {
    constexpr double kLargestSize = 1e10;
    constexpr double kLatestTime = 3e9 * 1.05;
    const auto mebibytes = parseNumber(size);
    const auto seconds = parseNumber(time);
    if (!mebibytes || !seconds || (*mebibytes < 0 && *mebibytes != -1) || *mebibytes > kLargestSize || *seconds < 0 ||
        *seconds > kLatestTime)
        return {};
    // Six decimals of a MiB are a byte or so off the whole KiB that was measured.
    const double bytes = *mebibytes * kMiB;
    const double rounded = std::round(bytes / kKiB) * kKiB;
    return Point{fromSeconds(*seconds), std::llround(std::abs(bytes - rounded) < 1 ? rounded : bytes)};
}

std::optional<Point> takeLastReading(std::string_view rest) {
    const std::string_view size = takeWord(rest);
    const std::string_view time = takeWord(rest);
    return takeWord(rest).empty() ? readingOf(size, time) : std::nullopt;
}

class Parser {
public:
    /// False if the line makes no sense.
    bool read(std::string_view line);
    File file;

private:
    Recording& current() { return file.recordings.empty() ? file.recordings.emplace_back() : file.recordings.back(); }
    bool readTotal(std::string_view rest);
    bool readChild(std::string_view id, std::string_view rest);
    bool readSpan(std::string_view rest);

    bool m_inCommand = false;
    bool m_lostTotal = false;
};

bool Parser::readTotal(std::string_view rest) {
    const auto reading = takeLastReading(rest);
    m_lostTotal = !reading;
    if (reading)
        current().ticks.append({reading->time, reading->value, std::uint32_t(current().children.size())});
    return reading.has_value();
}

bool Parser::readChild(std::string_view id, std::string_view rest) {
    const auto number = parseInteger(id);
    const auto reading = takeLastReading(rest);
    const bool sound = number && *number >= 0 && *number <= INT32_MAX && reading;
    if (current().ticks.empty() || m_lostTotal)
        return sound;
    Tick& tick = current().ticks.back();
    if (!sound || (*number == 0 && reading->value == 0)) {
        tick.cutShort = true;
    } else {
        current().children.append({int(*number), reading->value, reading->time});
        ++tick.children;
    }
    return sound;
}

/// The label may hold blanks, so the numbers are taken from the right. Newer files end with a depth.
bool Parser::readSpan(std::string_view rest) {
    std::vector<std::string_view> words;
    for (std::string_view word; !(word = takeWord(rest)).empty();)
        words.push_back(word);
    if (words.size() > 5 && parseInteger(words.back()))
        words.pop_back();
    const std::size_t count = words.size();
    const auto in = count > 4 ? readingOf(words[count - 4], words[count - 3]) : std::nullopt;
    const auto out = count > 4 ? readingOf(words[count - 2], words[count - 1]) : std::nullopt;
    if (!in || !out || out->time < in->time)
        return false;
    std::string_view label(words.front().begin(), words[count - 5].end());
    label.remove_prefix(label.starts_with('.') ? 1 : 0);
    file.spans.push_back({std::string(label), {in->time, out->time}, out->value - in->value});
    return true;
}

bool Parser::read(std::string_view line) {
    std::string_view rest = line;
    const std::string_view tag = takeWord(rest);
    if (tag == "CMDLINE") {
        file.recordings.push_back({.command = std::string(trimmed(rest))});
        m_inCommand = true;
        return true;
    }
    if (tag != "MEM" && tag != "FUNC" && !tag.starts_with("CHLD")) {
        if (m_inCommand && current().command.size() < kLongestCommand)
            current().command += "\n" + std::string(line); // As in `python -c` with several lines.
        // The earliest files have bare readings.
        const bool bare = !m_inCommand && current().command.empty() && parseNumber(tag);
        return m_inCommand || tag.empty() || (bare && readTotal(line));
    }
    m_inCommand = false;
    if (tag == "MEM")
        return readTotal(rest);
    if (tag == "FUNC")
        return readSpan(rest);
    const std::string_view id = tag == "CHLD" ? takeWord(rest) : tag.substr(4);
    return readChild(id, rest);
}

/// mprof writes times with four decimals, so a reading with fewer at the very end was cut.
bool looksWhole(std::string_view line) {
    line = trimmed(line);
    const std::string_view last = line.substr(line.find_last_of(" \t") + 1);
    const std::size_t dot = last.find('.');
    return line.starts_with("FUNC") ? parseInteger(last) || last.size() - dot > 4
                                    : dot != std::string_view::npos && last.size() - dot > 4;
}

} // namespace

bool recognises(std::string_view beginning) {
    bool first = true;
    for (std::string_view line :
         split(beginning.substr(0, 4096), beginning.find('\n') == std::string_view::npos ? '\r' : '\n')) {
        const std::string_view whole = line;
        const std::string_view tag = takeWord(line);
        const auto bare = first ? takeLastReading(whole) : std::nullopt;
        const bool reading =
            (tag == "MEM" && takeLastReading(line)) || (tag == "FUNC" && line.find('.') != std::string_view::npos);
        if (tag == "CMDLINE" || reading || (bare && bare->time > 24h * 365 * 30 && bare->value < Bytes(1) << 40))
            return true;
        first &= tag.empty();
    }
    return false;
}

File parse(LineReader& lines) {
    Parser parser;
    std::size_t bad = 0;
    while (const auto line = lines.next()) {

        if ((lines.unterminated() && !looksWhole(*line)) || parser.read(*line) || lines.unterminated())
            continue;
        if (++bad <= kMostProblemsListed)
            parser.file.problems.push_back(fmt::format("{}, line {}: {} is not a valid mprof line, and was left out.",
                                                       quote(baseName(lines.path())), lines.lineNumber(),
                                                       quote(shortened(trimmed(*line), 60))));
    }
    if (bad > kMostProblemsListed)
        parser.file.problems.push_back(
            fmt::format("{} more lines were left out for the same reason.", bad - kMostProblemsListed));
    for (Recording& recording : parser.file.recordings)
        recording.command = trimmed(recording.command);
    return std::move(parser.file);
}

} // namespace tidemark::mprof
