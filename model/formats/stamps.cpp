#include "model/formats/stamps.h"

#include "model/core/text.h"

#include <algorithm>
#include <ctime>

namespace tidemark {
namespace {

/// Each step moves on only if it matches.
struct Scanner {
    std::string_view rest;

    bool literal(std::string_view text) {
        const bool found = rest.starts_with(text);
        rest.remove_prefix(found ? text.size() : 0);
        return found;
    }

    std::optional<int> digits(std::size_t fewest, std::size_t most) {
        const std::size_t count = std::min({rest.find_first_not_of("0123456789"), rest.size(), most});
        const auto number = count >= fewest ? parseInteger(rest.substr(0, count)) : std::nullopt;
        rest.remove_prefix(number ? count : 0);
        return number;
    }

    /// Its place among names of three letters, from 1.
    std::optional<int> name(std::string_view names) {
        const std::size_t at =
            rest.size() > 3 && rest[3] == ' ' ? names.find(rest.substr(0, 3)) : std::string_view::npos;
        if (at == std::string_view::npos || at % 3 != 0)
            return {};
        rest = rest.substr(std::min(rest.find_first_not_of(' ', 3), rest.size()));
        return at / 3 + 1;
    }

    template <typename Attempt>
    bool attempt(Attempt steps) {
        const std::string_view before = rest;
        const bool matched = steps();
        rest = matched ? rest : before;
        return matched;
    }
};

bool scanClock(Scanner& in, Stamp& stamp, bool alone) {
    auto hours = in.digits(1, alone ? 4 : 2);
    const auto minutes = in.literal(":") ? in.digits(2, 2) : std::nullopt;
    const auto seconds =
        in.attempt([&] { return in.literal(":") && !in.rest.empty(); }) ? in.digits(2, 2) : std::nullopt;
    if (!hours || !minutes || minutes > 59 || seconds > 60 || (alone && !seconds) || (!alone && hours > 24))
        return false;
    Time fraction{};
    in.attempt([&] {
        if (!seconds || !(in.literal(".") || in.literal(",")))
            return false;
        for (Time unit = 100ms; const auto digit = in.digits(1, 1); unit /= 10)
            fraction += *digit * unit;
        return true;
    });
    for (const char* half : {" AM", " PM", " am", " pm", "\u202FAM", "\u202FPM"})
        if (in.literal(half))
            hours = *hours % 12 + (lowerCase(half).ends_with("pm") ? 12 : 0);
    stamp.ofDay = *hours * 1h + *minutes * 1min + seconds.value_or(0) * 1s + fraction;
    if (in.literal("Z") || in.literal(" UTC") || in.literal(" GMT"))
        stamp.zone = 0s;
    in.attempt([&] {
        in.literal(" ");
        const int sign = in.literal("+") ? 1 : in.literal("-") ? -1 : 0;
        const auto east = sign && !alone ? in.digits(2, 2) : std::nullopt;
        in.literal(":");
        stamp.zone = east ? sign * (*east * 1h + in.digits(2, 2).value_or(0) * 1min) : stamp.zone;
        return east.has_value();
    });
    return true;
}

bool scanDate(Scanner& in, Stamp& stamp) {
    const auto first = in.digits(1, 4);
    const std::string_view separator = in.rest.substr(0, 1);
    const auto second = separator.find_first_of("-/.") == 0 && in.literal(separator) ? in.digits(1, 2) : std::nullopt;
    const std::size_t before = in.rest.size();
    const auto third = second && in.literal(separator) ? in.digits(1, 4) : std::nullopt;
    const std::size_t width = before - in.rest.size() - 1;
    if (!first || !third || (first <= 31 && width != 4 && (width != 2 || separator == "-")) ||
        (first > 31 && (first < 1970 || width > 2)))
        return false;
    const int year = *third < 100 ? 2000 + *third : *third;
    stamp = first > 31         ? Stamp{Stamp::Date, *first, *second, *third}
            : separator == "." ? Stamp{Stamp::Date, year, *second, *first}
                               : Stamp{Stamp::DateEitherWay, year, *first, *second};
    in.attempt([&] {
        return (in.literal("T") || in.literal(", ") || in.literal(" ") || in.literal("_")) &&
               scanClock(in, stamp, false);
    });
    return true;
}

/// "20261225092505", or with a T or a dash after the date.
bool scanCompact(Scanner& in, Stamp& stamp) {
    const auto day = in.rest.starts_with("20") ? in.digits(8, 8) : std::nullopt;
    static_cast<void>(in.literal("T") || in.literal("-") || in.literal("_"));
    const auto time = in.digits(6, 6);
    if (!day || !time || in.digits(1, 1) || *time / 10000 > 23 || *time / 100 % 100 > 59 || *time % 100 > 60)
        return false;
    stamp = {Stamp::Date, *day / 10000, *day / 100 % 100, *day % 100,
             *time / 10000 * 1h + *time / 100 % 100 * 1min + *time % 100 * 1s};
    stamp.zone = in.literal("Z") ? std::optional(Time{}) : std::nullopt;
    return true;
}

/// "Fri Dec 25 09:25:05 UTC 2026".
bool scanDateOutput(Scanner& in, Stamp& stamp) {
    const auto month =
        in.name("MonTueWedThuFriSatSun") ? in.name("JanFebMarAprMayJunJulAugSepOctNovDec") : std::nullopt;
    const auto day = in.digits(1, 2);
    if (!month || !day || !in.literal(" ") || !scanClock(in, stamp, false) || !in.literal(" "))
        return false;
    if (!in.rest.empty() &&
        std::isupper(static_cast<unsigned char>(in.rest[0]))) // A zone's name, which is taken to be ours.
        in.rest = in.rest.substr(std::min(in.rest.find(' '), in.rest.size() - 1) + 1);
    const auto year = in.digits(4, 4);
    stamp = {Stamp::Date, year.value_or(0), *month, *day, stamp.ofDay, stamp.zone};
    return year.has_value();
}

} // namespace

std::optional<Time> Stamp::resolve(DateOrder order) const {
    if (kind == Clock)
        return ofDay;
    const bool swapped = kind == DateEitherWay && order == DateOrder::DayFirst;
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(swapped ? second : first),
                                           std::chrono::day(swapped ? first : second)};
    if (!date.ok() || year < 1970 || year > 2100)
        return {};
    if (zone)
        return std::chrono::sys_days(date).time_since_epoch() + ofDay - *zone;
    // mktime is slow, and its answer holds for the hour.
    thread_local std::tuple<std::chrono::year_month_day, std::int64_t, Time> known;
    if (auto& [day, hour, start] = known; day != date || hour != ofDay / 1h) {
        std::tm local{.tm_hour = int(ofDay / 1h),
                      .tm_mday = int(unsigned(date.day())),
                      .tm_mon = int(unsigned(date.month())) - 1,
                      .tm_year = year - 1900,
                      .tm_isdst = -1};
        known = {date, ofDay / 1h, std::mktime(&local) * 1s};
    }
    return std::get<Time>(known) + ofDay % 1h;
}

std::optional<Stamp> takeStamp(std::string_view& text) {
    Scanner in{text};
    Stamp stamp;
    const auto tries = [&](auto scan) {
        stamp = {};
        return in.attempt([&] { return scan(in, stamp); });
    };
    const auto scanBareClock = [](Scanner& rest, Stamp& clock) { return scanClock(rest, clock, true); };
    if (!tries(scanDate) && !tries(scanBareClock) && !tries(scanCompact) && !tries(scanDateOutput))
        return {};
    text = in.rest;
    return stamp;
}

Time parseMoment(std::string_view text, Time now) {
    if (text == "now" || text.starts_with("now-"))
        return now - (text == "now" ? Time{} : parseTime(text.substr(4)));
    if (const auto seconds = parseNumber(text); seconds >= 0 && seconds < 1e10)
        return fromSeconds(*seconds);
    std::string_view rest = text;
    const auto stamp = takeStamp(rest);
    if (const auto time = stamp && stamp->kind == Stamp::Date && rest.empty() ? stamp->resolve({}) : std::nullopt)
        return *time;
    throw Error(quote(text) + " is not a moment",
                "Write it like now-6h, 2026-09-14T10:00:00Z, or as seconds since 1970.");
}

} // namespace tidemark
