#include "model/formats/log_file.h"

#include "model/formats/clock_times.h"
#include "model/formats/import/line_reader.h"

#include <fmt/format.h>
#include <variant>

namespace tidemark {
namespace {

constexpr std::size_t kMostLogLines = 1'000'000;
constexpr std::size_t kLongestKeptLine = 2000;
/// Many logs have whole seconds, and the first line may come before the first reading.
constexpr Time kLogSlack = 1s;

/// Seconds, or a thousand or more times as many, since 1970. Any other number is too small or too large.
std::optional<Time> epochIn(std::string_view text) {
    const auto number = parseNumber(text.substr(0, text.find_first_not_of("0123456789.")));
    for (const double perSecond : {1.0, 1e3, 1e6, 1e9})
        if (number && *number / perSecond > 1e9 && *number / perSecond < 4e9)
            return fromSeconds(*number / perSecond);
    return {};
}

using LineTime = std::variant<Stamp, Time>;

std::optional<LineTime> timeAtStartOf(std::string_view text) {
    if (std::string_view rest = text; const auto stamp = takeStamp(rest))
        return stamp->hasSeconds ? std::optional<LineTime>(*stamp) : std::nullopt;
    return epochIn(text);
}

/// A structured line names its time, wherever that stands. Any other has it near its beginning.
std::optional<LineTime> timeOfLine(std::string_view line) {
    for (const std::string_view key : {R"("timestamp":)", R"("@timestamp":)", R"("time":)", R"("ts":)", R"("asctime":)",
                                       R"("@t":)", R"("$date":)", "time=", "ts="}) {
        const std::size_t at = line.find(key);
        if (at == std::string_view::npos ||
            (at > 0 && key.ends_with('=') && (line[at - 1] != ' ' || !findStamp(line.substr(0, at)).empty())))
            continue;
        std::string_view value = line.substr(at + key.size());
        value.remove_prefix(std::min(value.size(), value.find_first_not_of(" \"")));
        if (const auto time = line.starts_with('{') || key.ends_with('=') ? timeAtStartOf(value) : std::nullopt)
            return time;
    }
    if (const auto epoch = epochIn(line.substr(line.starts_with('[') ? 1 : 0)))
        return *epoch;
    std::string_view stamp = findStamp(line);
    return takeStamp(stamp);
}

/// The lines within a run, for one way of reading times that have no zone.
struct Laying {
    std::optional<Time> zone{};
    std::vector<LogLine> lines{};
    std::optional<Time> current{}; ///< In the run, of the last line that had a time.
    std::optional<TimeRange> all{};

    void add(const RunInfo& run, const std::optional<LineTime>& time, std::string_view text);
};

void Laying::add(const RunInfo& run, const std::optional<LineTime>& time, std::string_view text) {
    std::optional<Time> moment;
    if (const Stamp* stamp = time ? std::get_if<Stamp>(&*time) : nullptr) {
        Stamp zoned = *stamp;
        zoned.zone = stamp->zone ? stamp->zone : zone;
        moment = nearestMoment(zoned, *run.startedAt + std::clamp(current.value_or(Time{}), Time{}, run.duration), run);
    } else if (time) {
        moment = std::get<Time>(*time);
    }
    if (moment) {
        current = *moment - *run.startedAt;
        all = {std::min(*moment, all ? all->from : *moment), std::max(*moment, all ? all->to : *moment)};
    }
    if (current && *current >= -kLogSlack && *current <= run.duration + kLogSlack && !trimmed(text).empty())
        lines.push_back({std::clamp(*current, Time{}, run.duration), std::string(text)});
    if (lines.size() > kMostLogLines)
        throw std::length_error(
            fmt::format("it has more than {} lines from the time of the run", formatCount(kMostLogLines)));
}

} // namespace

std::vector<LogLine> readLog(const std::string& path, const RunInfo& run, const ImportOptions& options) try {
    if (!run.startedAt || run.axis != Axis::Seconds)
        throw Error("this run does not say at what time of day it began, so no log can be laid along it");
    Laying local;
    Laying universal{.zone = Time{}};
    LineReader file(path);
    while (const auto line = file.next()) {
        const std::string text = withoutTerminalCodes(*line);
        const auto time = timeOfLine(asShown(text));
        local.add(run, time, text);
        if (local.lines.empty())
            universal.add(run, time, text);
    }
    if (!local.all)
        throw Error(quote(path) + " has no lines with times",
                    "For what a launched program prints, record with --capture-output.");
    if (local.lines.empty() && universal.lines.empty())
        throw Error(
            fmt::format("{} has no line from the time of the run: it goes from {} to {}, and the run from {} to {}",
                        quote(path), formatWallClock(local.all->from), formatWallClock(local.all->to),
                        formatWallClock(*run.startedAt), formatWallClock(*run.startedAt + run.duration)),
            "If its times are of another zone, name that, as in TZ=Asia/Tokyo tidemark report.");
    if (local.lines.empty())
        options.warn(quote(baseName(path)) + " fits the run only if its times are in UTC, and is read so.");
    std::vector<LogLine> lines = std::move(local.lines.empty() ? universal.lines : local.lines);
    Masker masker(options.masking);
    for (LogLine& line : lines) {
        masker.mask(line);
        line.text = shortened(line.text, kLongestKeptLine);
    }
    return lines;
} catch (const std::length_error& limit) {
    throw Error(fmt::format("{} is refused: {}", quote(path), limit.what()),
                "Leave out its routine lines, as with grep -v.");
}

void layAlong(Run& run, std::span<const LogLine> lines) {
    std::vector<LogLine> all = *run.log;
    all.insert(all.end(), lines.begin(), lines.end());
    std::ranges::stable_sort(all, {}, &LogLine::time);
    run.log = std::make_shared<const std::vector<LogLine>>(std::move(all));
}

} // namespace tidemark
