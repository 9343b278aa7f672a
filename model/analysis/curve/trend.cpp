#include "model/analysis/curve/trend.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// The floor is taken over ever longer blocks, until they span whatever comes and goes.
constexpr std::size_t kMostBlocks = 72;
constexpr std::size_t kQuickBlocks = 12;
constexpr std::array<std::size_t, 4> kFewerBlocks{36, 18, 9, 6};
/// A few long teeth fit no blocks, so their troughs are tried too: the lowest points within these shares of the curve.
constexpr std::array<std::size_t, 3> kTroughReaches{48, 24, 10};
/// Longer blocks hide detail, so they must pin a slope down this many times better.
constexpr double kCoarserGain = 2;
/// A slope that is known to within this share needs no second look.
constexpr double kKnownSlope = 0.1;
/// What lies above such a floor must be this many times its noise, or it is straight by chance.
constexpr double kHeightAboveFloor = 3;

/// A rise matters from this share of the level, or from a tenth of that if it is this many times its own error.
constexpr double kMaterialShare = 0.02;
constexpr double kOverwhelming = 5;
/// A line that loses to a flat by less than this leaves the question open.
constexpr double kCloseContest = 5;
/// Noise that could hide a rise of this share of the level leaves it open too.
constexpr double kBlindShare = 0.5;

/// Growth has ended only once the curve has rested for this share of the time that it grew.
constexpr double kLongEnoughRest = 0.2;
/// A rise at the end is growth only once it has lasted for this share of the series. Until then it may be a step or a
/// job.
constexpr double kLongEnoughRise = 0.08;
/// Stretches whose rates are within this factor are one growth.
constexpr double kSameRate = 2.5;
/// Warm-up is over within this share of the series.
constexpr double kLongestWarmUp = 1.0 / 3;
/// After a filling, a rise under this share of it is its last creep, until it outlasts it several times over.
constexpr double kCreepShare = 0.05;
constexpr double kCreepLengths = 5;
/// A filling is over after this many time constants. It still rises materially while this share of it is to come.
constexpr double kTimeConstants = 4.5;
constexpr double kStillFilling = 0.12;

constexpr std::size_t kMostStretches = 5;
constexpr std::size_t kFewestPoints = 3;

Points tilted(Points points, double slope) {
    for (Observation& point : points)
        point.value += slope * point.time;
    return points;
}

/// One growth from the start of the first to the end of the second.
Growth joined(const Growth& first, const Growth& second) {
    Growth both = second;
    both.when.from = first.when.from;
    both.startLevel = first.startLevel;
    const double share = toSeconds(first.when.length()) / toSeconds(first.when.length() + second.when.length());
    both.rate = std::lerp(second.rate, first.rate, share);
    both.rateError = std::hypot(share * first.rateError, (1 - share) * second.rateError);
    both.acrossNotches |= first.acrossNotches;
    return both;
}

struct View {
    Contest contest;
    double finestError = 0; ///< Of a line through the finest floor.
    std::size_t coarsePoints = 0;
    bool throughTroughs = false;
};

class TrendFinder {
public:
    TrendFinder(const Readings& readings, const TrendOptions& options);

    Trend run();

private:
    std::optional<View> bestView(double from, double to) const;
    /// Notes what lies before the fit's last stretch, and returns where that starts if it deserves a closer look.
    std::optional<double> peel(const View& view);
    Growth growthOf(const View& view, double from, double to, double rate, double error) const;
    bool isMaterial(double rise, bool overwhelming = false) const;
    double startOfLateSteps(const Fit& fit) const;
    void judgeLastStretch(const View& view);
    void weighAgainstEarlier();
    void setWarmUpApart();
    void leaveOpen(double seconds);

    std::vector<const Readings*> m_versions; ///< As they are, and without each wave.
    std::array<Readings, 2> m_calmed;
    const TrendOptions& m_options;
    double m_start;
    double m_end;
    double m_level = 0;
    double m_stepped = 0;
    std::optional<Growth> m_beforeFall; ///< The line that led up to a fall, after which the last stretch begins.
    Trend m_trend;
};

TrendFinder::TrendFinder(const Readings& readings, const TrendOptions& options)
    : m_versions{&readings}, m_options(options), m_start(readings.time.front()), m_end(readings.time.back()) {
    for (Readings& calmed : std::span(m_calmed).first(options.quick ? 0 : m_calmed.size())) {
        const auto wave = options.wave && m_versions.size() == 1 ? options.wave : findWave(*m_versions.back());
        if (!wave)
            break;
        // The stairs of a leak repeat too, but never come down.
        const double rise = std::abs(readings.value.back() - readings.value.front());
        if (!m_trend.cycle && wave->height() > rise * wave->period / (m_end - m_start))
            m_trend.cycle = fromSeconds(wave->period);
        calmed = withoutWave(*m_versions.back(), *wave);
        m_versions.push_back(&calmed);
    }
}

std::optional<View> TrendFinder::bestView(double from, double to) const {
    std::optional<View> best;
    const auto consider = [&](const Points& floor, const Points& cells, bool coarse) {
        const double height = floor.size() < kFewestPoints ? 0 : heightAbove(floor, cells);
        if (floor.size() < kFewestPoints ||
            (coarse &&
             (height <= std::min(best->contest.best.noise, best->contest.line.noise) || hidesALateRise(floor, cells))))
            return;
        const double resolution = std::max(m_options.smallestRise / 16, 1e-9 * (std::abs(floor.back().value) + 1));
        const Contest contest = explain(floor, resolution, m_options.strictness);
        const Fit& fit = contest.best;
        const bool underSomething = height > kHeightAboveFloor * fit.noise;
        // Of two coarse floors, the one with more points says more, and is less likely to be straight by chance.
        const bool better = !best || (coarse ? underSomething && kCoarserGain * fit.lineError < best->finestError &&
                                                   fit.lineError * double(best->coarsePoints) <
                                                       best->contest.best.lineError * double(floor.size())
                                             : fit.lineError < best->finestError);
        if (better)
            best = {contest, coarse ? best->finestError : fit.lineError, coarse ? floor.size() : 0,
                    underSomething && height > (fit.at(fit.to) - fit.at(fit.from)) / (coarse ? 20 : 4)};
    };
    std::vector<Points> versions;
    for (const Readings* readings : m_versions) {
        const Points& cells = versions.emplace_back(cellsOf(*readings, from, to));
        consider(floorOf(cells, std::min(m_options.quick ? kQuickBlocks : kMostBlocks, cells.size())), cells, false);
    }
    for (const Points& cells : std::span(versions).first(best && !m_options.quick ? versions.size() : 0)) {
        // On a steep slope the lowest point of a block is its first, whatever rides on it.
        const double slope = robustLine(floorOf(cells, std::min(kFewerBlocks.front(), cells.size()))).slope;
        const Points level = best->finestError > kKnownSlope * std::abs(slope) ? tilted(cells, -slope) : Points();
        for (const std::size_t blocks : kFewerBlocks) {
            if (2 * blocks > cells.size())
                continue;
            consider(floorOf(cells, blocks), cells, true);
            if (!level.empty())
                consider(tilted(floorOf(level, blocks), slope), cells, true);
        }
        for (const std::size_t share : kTroughReaches) {
            consider(troughsOf(cells, cells.size() / share + 1), cells, true);
            consider(tilted(troughsOf(level, cells.size() / share + 1), slope), cells, true);
        }
    }
    return best;
}

Growth TrendFinder::growthOf(const View& view, double from, double to, double rate, double error) const {
    const Fit& fit = view.contest.best;
    Growth growth{{fromSeconds(from), fromSeconds(to)}, rate, error, rate};
    growth.startLevel = boundedBytes(fit.at(std::max(from, fit.from)) - rate * std::max(0.0, fit.from - from));
    growth.throughTroughs = view.throughTroughs;
    growth.acrossNotches = std::ranges::any_of(fit.steps, [&](const Step& step) {
        return step.time > from && step.time < to && -step.size > double(growth.rise()) / 5;
    });
    return growth;
}

bool TrendFinder::isMaterial(double rise, bool overwhelming) const {
    const double share = overwhelming ? kMaterialShare / 10 : kMaterialShare;
    return rise > std::max(m_options.smallestRise, m_options.strictness * share * m_level);
}

std::optional<double> TrendFinder::peel(const View& view) {
    const Fit& fit = view.contest.best;
    const double start = toSeconds(m_trend.stretch.from);
    const bool twoKnots = fit.form == Form::RiseBetweenFlats;
    const double onset = twoKnots ? fit.knots[0] : start;
    double end = fit.knots[twoKnots];
    double rate = fit.sizes[0];
    if (fit.form == Form::Filling || fit.form == Form::FillingThenLine) {
        end = fit.from + kTimeConstants * fit.knots[0];
        rate = (fit.at(end) - fit.at(fit.from)) / (end - fit.from);
        if (end > std::lerp(fit.from, fit.to, fit.form == Form::Filling ? 0.6 : 0.3))
            return {};
    } else if (fit.form == Form::TwoLines ? rate > 0 && fit.sizes[1] > rate
                                          : fit.form != Form::LineThenFlat && !twoKnots) {
        return {};
    }
    if (fit.form != Form::TwoLines && !isMaterial(std::abs(rate) * (end - onset), true))
        return {};
    if (isMaterial(rate * (end - onset))) {
        const bool fills = fit.form == Form::Filling || fit.form == Form::FillingThenLine;
        m_trend.growths.push_back(growthOf(view, onset, end, rate, fit.errors[0] / (fills ? end - onset : 1)));
        m_trend.growths.back().slowing = fills;
    }
    m_beforeFall.reset();
    if (const auto before = twoKnots && rate < 0 ? bestView(start, onset) : std::nullopt) {
        const Fit& rise = before->contest.best;
        if (rise.form == Form::Line)
            m_beforeFall = growthOf(*before, start, onset, rise.sizes[0], rise.errors[0]);
    }
    for (const Step& step : fit.steps)
        m_stepped += step.time < end && step.time > m_start + (m_end - m_start) * kLongEnoughRise ? step.size : 0;
    return end;
}

void TrendFinder::leaveOpen(double seconds) {
    m_trend.course = Course::Undecided;
    m_trend.recordFor = fromSeconds(seconds);
}

/// Steps one after another at the very end may be the start of a leak. Infinite if there are none.
double TrendFinder::startOfLateSteps(const Fit& fit) const {
    double first = INFINITY;
    double rise = 0;
    int count = 0;
    for (const Step& step : fit.steps) {
        if (step.size > 0 && step.time > m_end - kLongEnoughRise * (m_end - m_start)) {
            first = std::min(first, step.time);
            rise += step.size;
            ++count;
        }
    }
    return count > 1 && isMaterial(rise) ? first : INFINITY;
}

void TrendFinder::judgeLastStretch(const View& view) {
    const auto& [fit, line] = view.contest;
    const double start = toSeconds(m_trend.stretch.from);
    const double length = fit.to - fit.from;
    m_trend.form = fit.form;
    m_trend.rate = line.sizes[0];
    m_trend.rateError = line.errors[0];
    m_trend.level = boundedBytes(fit.at(m_end));
    const double material = kMaterialShare * m_level / (m_end - start);
    m_trend.leastDetectable =
        std::max({errorsToBeatFlat(m_options.strictness) * fit.lineError, m_options.smallestRise / (m_end - start),
                  std::clamp(kOverwhelming * fit.lineError, material / 10, material)});
    for (const Step& step : fit.steps)
        m_stepped += step.time > m_start + (m_end - m_start) * kLongEnoughRise ? step.size : 0;

    std::optional<Growth> growth;
    if (fit.form == Form::Line) {
        growth = growthOf(view, start, m_end, fit.sizes[0], fit.errors[0]);
    } else if (fit.form == Form::FlatThenLine) {
        growth = growthOf(view, fit.knots[0], m_end, fit.sizes[0], fit.errors[0]);
    } else if (fit.form == Form::TwoLines) {
        m_trend.growths.push_back(growthOf(view, start, fit.knots[0], fit.sizes[0], fit.errors[0]));
        if (!isMaterial(double(m_trend.growths.back().rise())))
            m_trend.growths.pop_back();
        growth = growthOf(view, fit.knots[0], m_end, fit.sizes[1], fit.errors[1]);
    } else if (fit.form == Form::FillingThenLine) {
        const double end = std::min(fit.from + 2 * fit.knots[0], fit.to);
        m_trend.growths.push_back(growthOf(view, start, end, (fit.at(end) - fit.at(fit.from)) / (end - fit.from), 0));
        m_trend.growths.back().slowing = true;
        growth = growthOf(view, end, m_end, fit.sizes[1], fit.errors[1]);
    } else if (fit.form == Form::SpeedingUp) {
        growth = growthOf(view, start, m_end, fit.sizes[0] + fit.sizes[1] / 2, fit.lineError);
        growth->finalRate = fit.sizes[0] + fit.sizes[1];
    } else if (fit.form == Form::Filling) {
        const double toCome = std::exp(-length / fit.knots[0]);
        growth = growthOf(view, start, m_end, fit.sizes[0] * (1 - toCome) / length, fit.lineError);
        growth->finalRate = fit.sizes[0] * toCome / fit.knots[0];
        growth->slowing = true;
        m_trend.limit = boundedBytes(fit.at(fit.to) + fit.sizes[0] * toCome);
    }

    if (growth && m_beforeFall &&
        std::max(growth->rate, m_beforeFall->rate) < kSameRate * std::min(growth->rate, m_beforeFall->rate)) {
        growth = joined(*m_beforeFall, *growth);
        growth->acrossNotches = true;
    }

    m_trend.course = Course::Steady;
    if (growth && isMaterial(double(growth->rise()), growth->rate > kOverwhelming * growth->rateError)) {
        const bool fills = fit.form == Form::Filling;
        growth->ongoing = !fills || std::exp(-length / fit.knots[0]) > kStillFilling;
        m_trend.course = fills ? Course::Filling : Course::Growing;
        m_trend.stretch.from = growth->when.from;
        m_trend.rate = growth->rate;
        m_trend.rateError = growth->rateError;
        m_trend.growths.push_back(*growth);
    } else if (const double since = startOfLateSteps(fit); since < m_end) {
        m_trend.stretch.from = fromSeconds(since);
        m_trend.moved = boundedBytes(fit.at(m_end) - fit.at(since));
        m_trend.rate = m_trend.rateError = double(m_trend.moved) / (m_end - since);
        leaveOpen(2 * kLongEnoughRise * (m_end - m_start));
    } else if (const double rise = m_trend.rate * length;
               fit.form == Form::Flat && isMaterial(rise) && line.score < fit.score + kCloseContest) {
        leaveOpen(length);
    } else if (m_trend.leastDetectable * length > kBlindShare * m_level && m_level > m_options.smallestRise &&
               -m_stepped < m_level && // What has just given back most of its memory is not piling it up.
               isMaterial((m_trend.rate + m_trend.rateError) * length)) {
        leaveOpen(2 * length);
    }
    if (m_trend.course != Course::Filling)
        m_trend.limit.reset();
}

/// The last stretch was judged alone. What came before decides what it means.
void TrendFinder::weighAgainstEarlier() {
    std::vector<Growth>& growths = m_trend.growths;
    const auto alike = [](const Growth& a, const Growth& b) {
        // A first stretch that is the shorter, and steeper, is a warm-up.
        const double factor = a.rate > b.rate && a.when.length() < b.when.length() ? std::sqrt(kSameRate) : kSameRate;
        return std::max(a.rate, b.rate) < factor * std::min(a.rate, b.rate) &&
               b.when.from - a.when.to < a.when.length() * kLongEnoughRest;
    };
    for (std::size_t i = 1; i < growths.size();) {
        if (alike(growths[i - 1], growths[i])) {
            growths[i] = joined(growths[i - 1], growths[i]);
            growths.erase(growths.begin() + std::ptrdiff_t(i) - 1);
        } else {
            ++i;
        }
    }
    const bool rising = !growths.empty() && growths.back().when.to == fromSeconds(m_end);
    if (rising && growths.size() > 1) {
        const Growth& last = growths.back();
        const Growth& before = growths[growths.size() - 2];
        const bool slower = last.rate < before.rate && last.when.from - before.when.to < before.when.length();
        if (slower && double(last.rise()) < kCreepShare * double(before.rise()) &&
            last.when.length() < kCreepLengths * before.when.length()) {
            growths.pop_back();
            m_trend.course = Course::Steady;
        } else if (slower && last.when.length() < before.when.length() && last.ongoing) {
            leaveOpen(toSeconds(2 * before.when.length() - last.when.length())); // It may still be settling.
            growths.back().ongoing = false;
            growths.back().slowing = true;
            return;
        }
    }
    if (growths.empty())
        return;
    Growth& last = growths.back();
    const double length = toSeconds(last.when.length());
    const double rest = m_end - toSeconds(last.when.to);
    if (last.ongoing && length < kLongEnoughRise * (m_end - m_start)) {
        last.ongoing = false;
        leaveOpen(2 * kLongEnoughRise * (m_end - m_start));
    } else if (rest > 0 && m_trend.course != Course::Growing && m_trend.course != Course::Filling && !last.slowing &&
               length > kLongEnoughRise * (m_end - m_start) &&
               (rest < kLongEnoughRest * length || m_trend.rate + m_trend.rateError > last.rate)) {
        last.ongoing = true; // It has only paused, or the noise hides it.
        m_trend.course = Course::Growing;
    }
    if (last.ongoing) {
        m_trend.rate = last.rate;
        m_trend.rateError = last.rateError;
        m_trend.stretch.from = last.when.from;
    }
}

void TrendFinder::setWarmUpApart() {
    std::vector<Growth>& growths = m_trend.growths;
    const double whole = m_end - m_start;
    for (double reached = m_start; m_options.fromStart && !growths.empty();) {
        const Growth& first = growths.front();
        if (first.ongoing || toSeconds(first.when.from) > reached + whole * kLongEnoughRise / 2 ||
            toSeconds(first.when.to) > m_start + kLongestWarmUp * whole)
            break;
        m_trend.warmUpEnd = first.when.to;
        reached = toSeconds(first.when.to);
        growths.erase(growths.begin());
    }
}

Trend TrendFinder::run() {
    m_trend.stretch = {fromSeconds(m_start), fromSeconds(m_end)};
    std::optional<View> view = bestView(m_start, m_end);
    m_level = std::abs(view->contest.best.at(m_end));
    for (std::size_t stretches = 1; stretches < kMostStretches; ++stretches) {
        const auto next = peel(*view);
        if (!next)
            break;
        m_trend.stretch.from = fromSeconds(*next);
        const auto closer = bestView(*next, m_end);
        if (!closer) {
            view->contest.best = {
                .from = *next, .to = m_end, .level = m_level, .lineError = view->contest.best.lineError};
            break;
        }
        view = closer;
    }
    judgeLastStretch(*view);
    weighAgainstEarlier();
    setWarmUpApart();

    const Points cells =
        cellsOf(*m_versions.back(), toSeconds(m_trend.warmUpEnd.value_or(fromSeconds(m_start))), m_end);
    if (cells.size() >= kFewestPoints && m_trend.moved == 0) {
        const Points floor = floorOf(cells, std::min<std::size_t>(cells.size(), 12));
        m_trend.moved = boundedBytes(floor.back().value - floor.front().value);
    }
    const bool rose = !m_trend.growths.empty() || isMaterial(m_stepped);
    if (m_trend.course == Course::Steady && rose && isMaterial(double(m_trend.moved)))
        m_trend.course = Course::Grew;
    if (m_trend.course == Course::Grew && m_trend.stretch.length() < fromSeconds(kLongEnoughRise * (m_end - m_start)))
        leaveOpen(kLongEnoughRest * (m_end - m_start));
    return std::move(m_trend);
}

} // namespace

Trend trendOf(const Readings& readings, const TrendOptions& options) {
    if (readings.size() < std::max(kFewestPoints, options.fewestReadings))
        return {};
    const TimeRange whole{readings.timeAt(0), readings.timeAt(readings.size() - 1)};
    if (whole.length() == Time::zero())
        return {};
    if (const auto [lowest, highest] = std::ranges::minmax(readings.value);
        highest - lowest <= options.smallestRise / 4)
        return {.course = Course::Steady,
                .stretch = whole,
                .leastDetectable = options.smallestRise / toSeconds(whole.length()),
                .level = boundedBytes(readings.value.back())};
    return TrendFinder(readings, options).run();
}

} // namespace tidemark
