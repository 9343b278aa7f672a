#include "model/formats/clock_times.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// With the date that `moment` has in the stamp's zone.
Stamp onDayOf(Stamp stamp, Time moment) {
    const std::time_t seconds = (moment + stamp.zone.value_or(Time{})) / 1s;
    std::tm day{};
    if (stamp.zone)
        gmtime_r(&seconds, &day);
    else
        localtime_r(&seconds, &day);
    stamp.kind = Stamp::Date;
    stamp.year = day.tm_year + 1900;
    stamp.first = day.tm_mon + 1;
    stamp.second = day.tm_mday;
    return stamp;
}

std::vector<std::optional<Time>> momentsThatFit(Stamp stamp, Time near) {
    if (stamp.kind == Stamp::Clock) {
        const auto today = stamp.ofDay < 24h ? onDayOf(stamp, near).resolve({}) : std::nullopt;
        return {today, today ? onDayOf(stamp, near + (*today > near ? -24h : 24h)).resolve({}) : std::nullopt};
    }
    std::vector<std::optional<Time>> moments;
    const int year = stamp.hasYear ? stamp.year : onDayOf(stamp, near).year;
    for (stamp.year = year - !stamp.hasYear; stamp.year <= year + !stamp.hasYear; ++stamp.year) {
        moments.push_back(stamp.resolve(DateOrder::MonthFirst));
        if (stamp.kind == Stamp::DateEitherWay)
            moments.push_back(stamp.resolve(DateOrder::DayFirst));
    }
    return moments;
}

std::optional<Stamp> stampTyped(std::string_view text) {
    return stampIn(text.starts_with('T') && text.find(':') <= 3 ? text.substr(1) : text);
}

bool isOnlyFigures(std::string_view text) {
    return text.find_first_not_of("0123456789:.") == std::string_view::npos;
}

} // namespace

std::optional<Time> nearestMoment(Stamp stamp, Time near, const RunInfo& run) {
    const TimeRange whole{*run.startedAt, *run.startedAt + run.duration};
    const auto distance = [&](Time moment) {
        return std::pair(!whole.contains(moment), std::chrono::abs(moment - near));
    };
    std::optional<Time> nearest;
    for (const std::optional<Time> moment : momentsThatFit(stamp, near))
        if (moment && (!nearest || distance(*moment) < distance(*nearest)))
            nearest = moment;
    return nearest;
}

GivenMoment momentIn(const RunInfo& run, std::string_view text, bool afterClock) {
    const bool mayBeElapsed = isOnlyFigures(text);
    const auto stamp = mayBeElapsed && text.find(':') == std::string_view::npos ? std::nullopt : stampTyped(text);
    if (stamp && !mayBeElapsed && (!run.startedAt || run.axis != Axis::Seconds))
        throw Error("this run does not say at what time of day it began", "Give the time since its start, such as 2m.");
    const auto moment =
        stamp && run.startedAt && run.axis == Axis::Seconds ? nearestMoment(*stamp, *run.startedAt, run) : std::nullopt;
    if (!moment)
        return {parseTime(text)};
    // A clock's time stands for all of its last digit, within which the run may begin.
    Time byClock = *moment - *run.startedAt;
    if (byClock < Time::zero() && -byClock < (stamp->hasSeconds ? Time(1s) : Time(1min)))
        byClock = {};
    const bool fits = byClock >= Time::zero() && byClock <= run.duration;
    if (!mayBeElapsed || (afterClock && byClock >= Time::zero()) ||
        (fits && (run.dated() || parseTime(text) > run.duration)))
        return {byClock, true};
    return {parseTime(text)};
}

GivenMoment momentWithin(const RunInfo& run, std::string_view text) {
    const GivenMoment moment = momentIn(run, text);
    if (moment.time >= Time::zero() && moment.time <= run.duration)
        return moment;
    const std::string clock = !run.startedAt ? ""
                                             : fmt::format(", from {} to {}", formatWallClock(*run.startedAt),
                                                           formatWallClock(*run.startedAt + run.duration));
    throw Error(printable(text) + " is outside the run",
                fmt::format("The run lasts {}{}.", formatDuration(run.duration), clock));
}

Time timeSince(std::string_view text, Time now) {
    const auto stamp = stampTyped(text);
    std::optional<Time> latest;
    for (const std::optional<Time> moment : stamp ? momentsThatFit(*stamp, now) : std::vector<std::optional<Time>>())
        latest = moment <= now ? std::max(latest, moment) : latest;
    if (!latest)
        throw Error(quote(text) + " is not a time of day that has passed",
                    "Write it like 14:32:05 or 2026-09-14T14:32.");
    return now - *latest;
}

} // namespace tidemark
