#include "model/analysis/curve/trend.h"

#include "model/analysis/curve/history.h"
#include "model/analysis/curve/teeth.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// A stretch under this share of the series is too brief to show anything. A rise that long may be a step or a job.
constexpr double kBrief = 0.08;
/// Growth has ended only once the curve has rested for this share of the time that it grew.
constexpr double kLongEnoughRest = 0.2;
/// A flat that beats a line leaves the question open if the line rises by this many times its error.
constexpr double kDoubtfulFlat = 2;
/// So does one that wins by taking the curve for a random walk, which has gone this share of the level beyond it.
constexpr double kWanderedOff = 0.25;
/// Warm-up is over within this share of the series.
constexpr double kLongestWarmUp = 1.0 / 3;
/// A filling still rises materially while this share of it is to come.
constexpr double kStillFilling = 0.12;
/// A starved leak keeps this share of its mean pace.
constexpr double kLeastStarvedPace = 0.05;

double lengthOf(const Growth& growth) {
    return toSeconds(growth.when.length());
}

/// What is concluded from a history. It is `Steady` whether or not the curve rose earlier.
struct Ruling {
    Course course = Course::Steady;
    double since = 0;     ///< The start of the stretch that it rests on.
    double recordFor = 0; ///< If it is undecided.
    double stepRate = 0;  ///< If steps leave it so: the growth that they may be.
    std::optional<Time> trimmedAt;
};

/// A leak follows the work done, so against CPU time it stays straight when the program is starved.
bool isStraightInCpuTime(const Readings& readings, TrendOptions options) {
    const Series cpuTime = std::exchange(options.cpuTime, {});
    Readings retimed;
    for (std::size_t i = 0; i < readings.size() && !cpuTime.empty(); ++i)
        if (const auto used = cpuTime.valueAt(readings.timeAt(i));
            used && (retimed.size() == 0 || double(*used) / 1e3 > retimed.time.back()))
            retimed.add(double(*used) / 1e3, readings.value[i], false);
    const Trend trend = trendOf(retimed, options);
    return trend.course == Course::Growing && trend.growths.size() == 1;
}

Ruling rulingOnRise(const History& history, const std::function<bool()>& isStarved) {
    const double brief = kBrief * (history.end - history.start);
    const Growth& last = history.growths.back();
    const double since = toSeconds(last.when.from);
    if (lengthOf(last) < brief)
        return {Course::Undecided, since, 2 * brief};
    return {history.last.best.form == Form::Filling && !isStarved() ? Course::Filling : Course::Growing, since};
}

double highestBefore(const Readings& readings, double time) {
    const auto count = std::ranges::upper_bound(readings.time, time) - readings.time.begin();
    return *std::max_element(readings.value.begin(), readings.value.begin() + std::max<std::ptrdiff_t>(1, count));
}

Points floorSince(const Readings& readings, double from) {
    constexpr std::size_t kBlocks = 12;
    const Points cells = cellsOf(readings, from, readings.time.back());
    return cells.size() < kFewestPoints ? cells : floorOf(cells, std::min(cells.size(), kBlocks));
}

Bytes movedSince(const Readings& readings, double from) {
    const Points floor = floorSince(readings, from);
    return floor.empty() ? 0 : boundedBytes(floor.back().value - floor.front().value);
}

/// How far beyond its flat the last stretch has gone, if its scatter is a random walk. The flat lies half way up such a
/// climb. Steps are no part of it, and nor is a brief start. A fall from its top counts against it.
double wanderOf(const History& history, const Views& views) {
    const Fit& flat = history.last.best;
    const double from = std::lerp(history.lastChange, history.end, kBrief);
    const Points floor = floorSince(views.withoutWaves(), from);
    if (floor.empty())
        return flat.endOffset;
    const double stepped = std::max(0.0, flat.at(flat.to) - flat.at(from));
    const double fallen = std::ranges::max(floor, {}, &Observation::value).value - floor.back().value;
    const double climb = floor.back().value - floor.front().value - stepped - fallen;
    return std::max(flat.endOffset, climb / 2);
}

Ruling rulingOnRest(const History& history, const Readings& readings, const Views& views) {
    const double brief = kBrief * (history.end - history.start);
    const auto& [fit, line] = history.last;
    const double rest = history.end - history.lastChange;
    // It has only paused.
    if (const Growth* last = history.growths.empty() ? nullptr : &history.growths.back();
        last && !last->slowing && lengthOf(*last) > brief &&
        history.end - toSeconds(last->when.to) < kLongEnoughRest * lengthOf(*last))
        return {Course::Growing, toSeconds(last->when.from)};
    if (rest < brief && !history.growths.empty())
        return {Course::Undecided, history.lastChange, 2 * brief};
    // Steps to a new height at the very end may be the start of a leak. After three stairs a rest must outlast the last
    // pause.
    std::vector<Step> stairs;
    std::optional<Step> late;
    for (const Step& step : history.steps) {
        if (step.size > history.material)
            stairs.push_back(step);
        if (step.size > 0 && history.end - step.time < brief / 2)
            late = {late.value_or(step).time, late.value_or(Step{}).size + step.size};
    }
    if (late && late->size > history.material && history.level > highestBefore(readings, late->time - brief / 2))
        return {Course::Undecided, late->time, 2 * brief, late->size / (history.end - late->time)};
    if (stairs.size() > 2)
        if (const double pause = stairs.back().time - stairs.end()[-2].time; history.end - stairs.back().time < pause)
            return {Course::Undecided, stairs.back().time, 2 * pause, stairs.back().size / pause};
    const bool lineRises = line.sizes[0] > kDoubtfulFlat * line.errors[0] && line.sizes[0] * rest > history.material;
    if (fit.form == Form::Flat &&
        (lineRises || wanderOf(history, views) > std::max(history.material, kWanderedOff * history.level)))
        return {Course::Undecided, history.lastChange, 2 * rest};
    return {Course::Steady, history.lastChange};
}

/// A floor too coarse for a spike, of the readings without a lone dip, such as a census that missed something.
std::vector<Point> outlineOf(const Readings& readings) {
    constexpr std::size_t kBlocks = 32;
    const Points cells = cellsOf(readings, readings.time.front(), readings.time.back());
    Points filled = cells;
    for (std::size_t i = 1; i + 1 < cells.size(); ++i)
        filled[i].value = median({cells[i - 1].value, cells[i].value, cells[i + 1].value});
    std::vector<Point> outline;
    for (const Observation& low : floorOf(filled, std::min(filled.size(), kBlocks)))
        outline.push_back({fromSeconds(low.time), boundedBytes(low.value)});
    return outline;
}

/// A program that gets little CPU time still rises. One that has stopped has done its work.
bool isStarved(const History& history, const Readings& readings, const TrendOptions& options) {
    const Bytes lately = movedSince(readings, std::lerp(history.end, history.start, kLongEnoughRest));
    const double evenShare = kLongEnoughRest * double(history.growths.back().rise());
    return double(lately) > kLeastStarvedPace * evenShare && isStraightInCpuTime(readings, options);
}

Ruling rulingOn(const History& history, const Readings& readings, const Views& views, const TrendOptions& options) {
    if (options.endsAtLimit && !history.growths.empty())
        return {Course::Growing, toSeconds(history.growths.back().when.from)};
    Ruling ruling = history.risesAtEnd() ? rulingOnRise(history, [&] { return isStarved(history, readings, options); })
                                         : rulingOnRest(history, readings, views);
    const auto teeth = options.mayBeTrimmed ? teethOf(outlineOf(readings), history.material) : std::vector<Tooth>();
    const auto tooth = toothToOutlast(teeth, fromSeconds(history.end));
    if (!tooth)
        return ruling;
    ruling.trimmedAt = tooth->trough.time;
    // With enough teeth the fit runs through their troughs. With fewer it follows the last one up.
    if (ruling.course == Course::Growing && teeth.size() < kFewestMomentsToJudge) {
        ruling.course = Course::Undecided;
        ruling.recordFor = (kFewestMomentsToJudge - 1) * toSeconds(tooth->trough.time - tooth->start.time);
    }
    return ruling;
}

/// Takes the rises that follow each other from the start out of `growths`, and gives their end.
std::optional<Time> takeWarmUp(const History& history, std::vector<Growth>& growths) {
    const double whole = history.end - history.start;
    std::optional<Time> reached;
    while (!growths.empty() && !growths.front().ongoing &&
           growths.front().when.from <=
               reached.value_or(fromSeconds(history.start)) + fromSeconds(whole * kBrief / 2) &&
           toSeconds(growths.front().when.to) <= history.start + kLongestWarmUp * whole) {
        reached = growths.front().when.to;
        growths.erase(growths.begin());
    }
    return reached;
}

/// A line through a rise that bends, or across a long pause, can overshoot all that the readings did.
void keepWithin(const Readings& readings, std::vector<Growth>& growths) {
    const auto [lowest, highest] = std::ranges::minmax(readings.value);
    double deepestFall = 0;
    for (double top = lowest; const double value : readings.value) {
        top = std::max(top, value);
        deepestFall = std::max(deepestFall, top - value);
    }
    for (Growth& growth : growths) {
        const double givenBack = growth.acrossNotches ? deepestFall : 0;
        if (double(growth.rise()) >
            std::min(highest, highest - lowest + growth.rateError * lengthOf(growth)) + givenBack)
            growth.finalRate = growth.rate = (highest - lowest + givenBack) / lengthOf(growth);
    }
}

/// For a series that reached its limit by jumps: the straight way there.
Growth chordOf(const Readings& readings) {
    const TimeRange when{readings.timeAt(0), readings.timeAt(readings.size() - 1)};
    const double rate = (readings.value.back() - readings.value.front()) / toSeconds(when.length());
    return {.when = when, .rate = rate, .rateError = rate, .finalRate = rate, .startLevel = Bytes(readings.value[0])};
}

/// Whether it gained from each reading to the next, materially in all, and without having died down.
bool roseEachTime(const Readings& readings, double smallestRise) {
    constexpr double kLeastOfUsualGain = 0.25;
    const std::vector<double>& value = readings.value;
    const double rise = value.back() - value.front();
    return std::ranges::adjacent_find(value, std::greater_equal()) == value.end() && rise > smallestRise &&
           value.back() - value.end()[-2] > kLeastOfUsualGain * rise / double(value.size() - 1);
}

Trend trendAlongChord(const Readings& readings) {
    Growth growth = chordOf(readings);
    growth.rateError /= std::sqrt(double(readings.size() - 1));
    growth.ongoing = true;
    return {.course = Course::Growing,
            .stretch = growth.when,
            .rate = growth.rate,
            .rateError = growth.rateError,
            .resolution = growth.rateError,
            .growths = {growth},
            .level = boundedBytes(readings.value.back()),
            .moved = growth.rise()};
}

} // namespace

Trend trendOf(const Readings& readings, const TrendOptions& options) {
    if (readings.size() < std::max(kFewestMomentsToJudge, options.fewestReadings) ||
        cellsOf(readings, readings.time.front(), readings.time.back()).size() < kFewestMomentsToJudge)
        return {};
    const TimeRange whole{readings.timeAt(0), readings.timeAt(readings.size() - 1)};
    const auto [lowest, highest] = std::ranges::minmax(readings.value);
    if (highest - lowest <= options.smallestRise / 2)
        return {.course = Course::Steady,
                .stretch = whole,
                .rateError = 2 * (highest - lowest) / toSeconds(whole.length()),
                .resolution = options.smallestRise / toSeconds(whole.length()),
                .level = boundedBytes(readings.value.back())};

    const Views views(readings, options);
    History history = historyOf(readings, views, options);
    keepWithin(readings, history.growths);
    if (options.endsAtLimit && history.growths.empty() && readings.value.back() > readings.value.front())
        history.growths.push_back(chordOf(readings));
    const Ruling ruling = rulingOn(history, readings, views, options);
    if (options.takenByHand && !history.risesAtEnd() && roseEachTime(readings, options.smallestRise))
        return trendAlongChord(readings);

    const auto& [fit, line] = history.last;
    const bool rests = ruling.course != Course::Growing && !history.risesAtEnd();
    Trend trend{.stretch = {fromSeconds(ruling.since), whole.to},
                .rate = rests ? line.sizes[0] : history.growths.back().rate,
                .rateError = rests ? std::max(line.errors[0], ruling.stepRate) : history.growths.back().rateError,
                .resolution = history.resolution,
                .growths = history.growths,
                .cycle = views.cycle(),
                .level = Bytes(std::clamp(fit.at(history.end) + fit.endOffset, lowest, highest)),
                .recordFor = fromSeconds(ruling.recordFor),
                .trimmedAt = ruling.trimmedAt};
    if (ruling.course == Course::Filling)
        trend.limit = std::max(trend.level, boundedBytes(fit.at(fit.to) + fit.sizes[0] * fit.shareToFill()));
    if (!rests) {
        Growth& last = trend.growths.back();
        last.ongoing = ruling.course == Course::Growing || (trend.limit && fit.shareToFill() > kStillFilling);
        last.slowing &= ruling.course != Course::Growing;
    }
    // A small rise is news only while it goes on.
    std::erase_if(trend.growths,
                  [&](const Growth& growth) { return !growth.ongoing && double(growth.rise()) <= history.material; });
    if (options.fromStart)
        trend.warmUpEnd = takeWarmUp(history, trend.growths);
    trend.moved = movedSince(views.withoutWaves(), toSeconds(trend.warmUpEnd.value_or(whole.from)));
    // The two are estimated apart, and must agree. Where no form fits, the floor itself is the better guide.
    if (ruling.course == Course::Undecided)
        trend.level = std::max(trend.level, Bytes(std::min(highest, lowest + double(trend.moved))));
    trend.moved = std::min(trend.moved, trend.level - Bytes(lowest));

    double stepped = 0;
    for (const Step& step : history.steps)
        stepped += step.time > std::lerp(history.start, history.end, kBrief) ? step.size : 0;
    const bool keptARise =
        (!trend.growths.empty() || stepped > history.material) && double(trend.moved) > history.material;
    trend.course = ruling.course == Course::Steady && keptARise ? Course::Grew : ruling.course;
    return trend;
}

} // namespace tidemark
