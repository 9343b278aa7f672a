// Sizes, times and rates: their types, and how they are read and written.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tidemark {

using namespace std::chrono_literals;

using Bytes = std::int64_t;
constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

/// A length of time, or a moment counted from a run's first sample.
using Time = std::chrono::microseconds;

struct TimeRange {
    Time from{};
    Time to{};

    Time length() const { return to - from; }
    bool contains(Time time) const { return from <= time && time <= to; }
    bool overlaps(TimeRange other) const { return from <= other.to && other.from <= to; }
    bool operator==(const TimeRange&) const = default;
};

constexpr double toSeconds(Time time) {
    return static_cast<double>(time.count()) / 1e6;
}
Time fromSeconds(double seconds);

/// The whole of `text` as a finite number, whatever the locale.
std::optional<double> parseNumber(std::string_view text);
std::optional<std::int64_t> parseInteger(std::string_view text, int base = 10);

/// `0.1`, `250ms`, `2m` or `1:30`. These parsers throw an Error that shows the accepted forms.
Time parseTime(std::string_view text);
/// `100MiB` or `2G` (powers of 1024), `5MB` (powers of 1000).
Bytes parseSize(std::string_view text);

/// `5MiB/h`, as bytes a second.
double parseRate(std::string_view text);

struct SizeUnit {
    Bytes size;
    const char* name;
};
/// The largest unit that `bytes` fills at least once.
SizeUnit unitFor(double bytes);

std::string formatSize(double bytes);
/// With a sign, unless zero.
std::string formatChange(double bytes);
/// Per second, minute or hour, whichever suits a run of `length`; with "± error" when one is given.
std::string formatRate(double bytesPerSecond, Time length, std::optional<double> error = {});
/// A length: "250 ms", "12 s", "3 min 20 s".
std::string formatDuration(Time length);
/// A moment: "0:07", "1:02:03", with as many decimals as `resolution` needs.
std::string formatElapsed(Time time, Time resolution = 1s);
/// Local time for microseconds since the Unix epoch, in the notation of strftime.
std::string formatWallClock(Time sinceEpoch, const char* format = "%Y-%m-%d %H:%M:%S");

} // namespace tidemark
