#include "model/core/units.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <fmt/format.h>
#include <span>

namespace tidemark {
namespace {

struct Suffix {
    std::string_view name;
    double factor;
};

/// Leaves room to add and subtract values without overflow.
constexpr double kLargestQuantity = 1e18;

std::optional<double> parseQuantity(std::string_view text, std::span<const Suffix> suffixes) {
    const std::size_t split = std::min(text.find_first_not_of("0123456789."), text.size());
    const auto number = parseNumber(text.substr(0, split));
    const std::string name = lowerCase(trimmed(text.substr(split)));
    const auto suffix = std::ranges::find(suffixes, name, &Suffix::name);
    if (!number || suffix == suffixes.end() || *number * suffix->factor > kLargestQuantity)
        return {};
    return *number * suffix->factor;
}

std::optional<double> parseClockNotation(std::string_view text) {
    const auto parts = split(text, ':');
    double seconds = 0;
    for (const auto part : parts) {
        const auto number = parseNumber(part);
        if (!number || part.starts_with('-') || parts.size() > 3 || *number > 1e7)
            return {};
        seconds = seconds * 60 + *number;
    }
    return seconds * 1e6;
}

std::string threeDigits(double value) {
    const double size = std::abs(value);
    return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

} // namespace

Time fromSeconds(double seconds) {
    return Time(std::llround(std::clamp(seconds * 1e6, -kLargestQuantity, kLargestQuantity)));
}

std::optional<double> parseNumber(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
        return {};
    return value;
}

std::optional<std::int64_t> parseInteger(std::string_view text, int base) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc() || end != text.data() + text.size())
        return {};
    return value;
}

Time parseTime(std::string_view text) {
    static constexpr Suffix suffixes[] = {{"", 1e6},  {"us", 1},    {"ms", 1e3},  {"s", 1e6},
                                          {"m", 6e7}, {"min", 6e7}, {"h", 3.6e9}, {"d", 8.64e10}};
    const bool clock = text.find(':') != std::string_view::npos;
    const auto value = clock ? parseClockNotation(text) : parseQuantity(text, suffixes);
    if (!value)
        throw Error(fmt::format("{} is not a time", quote(text)), "Write it like 0.1, 250ms, 2m or 1:30.");
    return Time(std::llround(*value));
}

Bytes parseSize(std::string_view text) {
    static constexpr Suffix suffixes[] = {
        {"", 1},     {"b", 1},      {"k", 0x1p10},   {"kib", 0x1p10}, {"kb", 1e3},   {"m", 0x1p20},   {"mib", 0x1p20},
        {"mb", 1e6}, {"g", 0x1p30}, {"gib", 0x1p30}, {"gb", 1e9},     {"t", 0x1p40}, {"tib", 0x1p40}, {"tb", 1e12}};
    const auto value = parseQuantity(text, suffixes);
    if (!value)
        throw Error(fmt::format("{} is not a size", quote(text)), "Write it like 4096, 100MiB or 2G.");
    return std::llround(*value);
}

double parseRate(std::string_view text) {
    static constexpr Suffix periods[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"day", 86400}};
    const std::size_t slash = text.rfind('/');
    const auto* period = std::ranges::find(periods, text.substr(slash + 1), &Suffix::name);
    if (text != "0" && (slash == std::string_view::npos || period == std::end(periods)))
        throw Error(fmt::format("{} is not a rate", quote(text)), "Write it like 5MiB/h, 100KiB/min or 1M/s.");
    return text == "0" ? 0 : double(parseSize(text.substr(0, slash))) / period->factor;
}

SizeUnit unitFor(double bytes) {
    for (const SizeUnit unit : {SizeUnit{1024 * kGiB, "TiB"}, {kGiB, "GiB"}, {kMiB, "MiB"}, {kKiB, "KiB"}})
        if (std::abs(bytes) >= static_cast<double>(unit.size))
            return unit;
    return {1, "B"};
}

std::string formatSize(double bytes) {
    const SizeUnit unit = unitFor(bytes);
    if (unit.size == 1)
        return fmt::format("{} B", std::llround(bytes));
    return fmt::format("{} {}", threeDigits(bytes / unit.size), unit.name);
}

std::string formatChange(double bytes) {
    return bytes == 0 ? "0" : (bytes > 0 ? "+" : "−") + formatSize(std::abs(bytes));
}

std::string formatRate(double bytesPerSecond, Time length, std::optional<double> error) {
    const Suffix per = length < 20s ? Suffix{"s", 1} : length < 2h ? Suffix{"min", 60} : Suffix{"h", 3600};
    const double amount = bytesPerSecond * per.factor;
    if (!error)
        return fmt::format("{}/{}", formatSize(amount), per.name);
    const SizeUnit unit = unitFor(amount);
    const double margin = *error * per.factor / unit.size;
    const double step = margin >= 10 ? 1 : margin >= 1 ? 0.1 : 0.01;
    return fmt::format("{}/{} (±{:g})", formatSize(amount), per.name, std::max(1.0, std::ceil(margin / step)) * step);
}

std::string formatDuration(Time length) {
    if (length < 1s)
        return fmt::format("{:.3g} ms", std::min(999.0, toSeconds(length) * 1e3));
    if (length < 100s)
        return fmt::format("{:g} s", std::round(toSeconds(length) * 10) / 10);
    const auto twoUnits = [&](Time large, const char* largeName, Time small, const char* smallName) {
        const Time rounded = length + small / 2;
        const auto rest = rounded % large / small;
        return fmt::format("{} {}", rounded / large, largeName) + (rest ? fmt::format(" {} {}", rest, smallName) : "");
    };
    if (length < 1h)
        return twoUnits(1min, "min", 1s, "s");
    return length < 48h ? twoUnits(1h, "h", 1min, "min") : twoUnits(24h, "d", 1h, "h");
}

std::string formatElapsed(Time time, Time resolution) {
    if (time < Time::zero())
        return "−" + formatElapsed(-time, resolution);
    int decimals = 0;
    Time step = 1s;
    for (; step > 1us && resolution < 1s && resolution % step != Time::zero() && decimals < 4; step /= 10)
        ++decimals;
    time += step / 2;
    std::string text = time >= 1h ? fmt::format("{}:{:02}:{:02}", time / 1h, time % 1h / 1min, time % 1min / 1s)
                                  : fmt::format("{}:{:02}", time / 1min, time % 1min / 1s);
    if (decimals > 0)
        text += fmt::format(".{:0{}}", time % 1s / step, decimals);
    return text;
}

std::string formatWallClock(Time sinceEpoch, const char* format) {
    const std::time_t seconds = sinceEpoch / 1s;
    std::tm local{};
    std::array<char, 64> text{};
    if (!localtime_r(&seconds, &local))
        return "?";
    return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

} // namespace tidemark
