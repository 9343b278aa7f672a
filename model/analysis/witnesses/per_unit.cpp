#include "model/analysis/witnesses/per_unit.h"

#include <algorithm>

namespace tidemark {
namespace {

Series advanceOf(const Series& counter, Time end) {
    Series advance;
    std::optional<Bytes> before;
    Bytes sum = 0;
    for (const Point& point : counter.points()) {
        if (!point.known())
            continue;
        sum += !before ? 0 : point.value >= *before ? point.value - *before : point.value;
        before = point.value;
        advance.append({point.time, sum});
    }
    advance.holdUntil(end);
    return advance;
}

double doneBy(const Series& work, Time time) {
    return double(work.valueAt(std::min(time, work.end())).value_or(0));
}

/// Between the clock and a time that passes only as work is done. Both begin and end together.
class WorkClock {
public:
    WorkClock(const Series& work, TimeRange range)
        : m_work(work), m_range(range), m_first(doneBy(work, range.from)), m_units(doneBy(work, range.to) - m_first) {}

    bool runs() const { return m_units >= double(kFewestReadingsToJudge); }
    Time workTimeOf(Time time) const {
        return m_range.from + fromSeconds(toSeconds(m_range.length()) * (doneBy(m_work, time) - m_first) / m_units);
    }
    Time clockTimeOf(Time workTime) const {
        const auto points = m_work.points();
        const auto reached =
            std::ranges::lower_bound(points, workTime, {}, [&](const Point& point) { return workTimeOf(point.time); });
        return reached == points.end() ? m_range.to : std::clamp(reached->time, m_range.from, m_range.to);
    }
    TimeRange clockTimesOf(TimeRange when, Time lastReading) const {
        return {clockTimeOf(when.from), when.to >= lastReading ? m_range.to : clockTimeOf(when.to)};
    }

private:
    const Series& m_work;
    TimeRange m_range;
    double m_first;
    double m_units;
};

/// Of those that fall on one step of the work, the last.
Readings alongWork(const Readings& readings, const WorkClock& clock, TimeRange range) {
    const double step = toSeconds(range.length()) / double(readings.size());
    Readings along;
    for (std::size_t i = 0; i < readings.size(); ++i) {
        const double time = toSeconds(clock.workTimeOf(fromSeconds(readings.time[i])));
        if (along.size() == 0 || time >= along.time.back() + step / 2)
            along.add(time, readings.value[i], readings.afterGap[i]);
    }
    return along;
}

} // namespace

Series workDoneIn(const Run& run, const std::string& counter, ProcessId process) {
    std::vector<Series> parts;
    for (const auto& [key, series] : run.seriesIn(Dimension::Counter))
        if (key.group == counter && (process == ProcessId::Tree || key.process == process))
            parts.push_back(advanceOf(series, run.info.duration));
    return sumOf(parts);
}

Account alongCounter(const Run& run, Account account) {
    const std::string counter = run.per();
    const JudgedSeries& curve = account.curve;
    if (counter.empty() || curve.series.empty() || account.trend.course == Course::TooShort ||
        account.sight > Sight::OnlyPages)
        return account;
    const Series own = workDoneIn(run, counter, account.process);
    const Series work = own.empty() ? workDoneIn(run, counter) : own;
    const WorkClock clock(work, curve.range);
    if (!clock.runs())
        return account;
    TrendOptions options = curve.options;
    options.wave.reset();
    options.cpuTime = {};
    const Readings readings = alongWork(readingsOf(curve.series, curve.range, curve.spacing), clock, curve.range);
    Trend trend = trendOf(readings, options);
    if (!trend.decided() || (!trend.ongoingGrowth() && account.trend.ongoingGrowth()))
        return account;

    // Its rates become averages by the clock.
    const Time last = fromSeconds(readings.time.back()) - 1ms;
    const auto pace = [&](TimeRange ofWork) {
        return toSeconds(ofWork.length()) / toSeconds(std::max<Time>(1us, clock.clockTimesOf(ofWork, last).length()));
    };
    for (Growth& growth : trend.growths) {
        for (double* rate : {&growth.rate, &growth.rateError, &growth.finalRate})
            *rate *= pace(growth.when);
        growth.when = clock.clockTimesOf(growth.when, last);
    }
    for (double* rate : {&trend.rate, &trend.rateError, &trend.resolution})
        *rate *= pace(trend.stretch);
    trend.stretch = clock.clockTimesOf(trend.stretch, last);
    trend.warmUpEnd = trend.warmUpEnd ? std::optional(clock.clockTimeOf(*trend.warmUpEnd)) : std::nullopt;
    trend.cycle.reset();
    // Its levels are those of the whole, of which the curve may be a part.
    trend.limit = trend.limit ? std::optional(*trend.limit - trend.level + account.trend.level) : std::nullopt;
    for (Growth& growth : trend.growths)
        growth.startLevel += account.trend.level - trend.level;
    trend.level = account.trend.level;
    account.trend = std::move(trend);
    return account;
}

std::optional<double> perUnitOf(const Run& run, double rate, TimeRange when) {
    const Series work = workDoneIn(run, run.per());
    const double units = work.empty() ? 0 : doneBy(work, when.to) - doneBy(work, when.from);
    return units > 0 ? std::optional(rate * toSeconds(when.length()) / units) : std::nullopt;
}

} // namespace tidemark
