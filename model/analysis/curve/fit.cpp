#include "model/analysis/curve/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tidemark {
namespace {

using Vector = std::vector<double>;

// Penalties, in units of deviance. A term's is set for under one false alarm in a hundred wandering curves; a knot's
// and a step's pay for the choice of their place.
constexpr double kTermPenalty = 12;
constexpr double kKnotPenalty = 7;
constexpr double kStepPenalty = 11;
/// How much of each point's noise carries over to the next. At 1 the curve is a random walk.
constexpr std::array kCorrelations{0.0, 0.5, 0.85, 1.0};
/// Memory that wanders off for good is rare, so explaining a rise by it costs this much.
constexpr double kWalkPenalty = 3;
/// More steps than this are a staircase, which is growth.
constexpr std::size_t kMostSteps = 3;
/// A step is this many times any change of the curve's that is no step.
constexpr double kStepProminence = 2.5;
/// No form is expected to follow a real curve more closely than this share of its range.
constexpr double kModelError = 0.002;
constexpr std::size_t kPointsPerParameter = 3;

struct FormInfo {
    Form form;
    std::size_t terms;
    std::size_t knots;
};
constexpr FormInfo kForms[] = {{Form::Flat, 0, 0},
                               {Form::Line, 1, 0},
                               {Form::FlatThenLine, 1, 1},
                               {Form::LineThenFlat, 1, 1},
                               {Form::RiseBetweenFlats, 1, 2},
                               {Form::TwoLines, 2, 1},
                               {Form::Filling, 1, 1},
                               {Form::FillingThenLine, 2, 1},
                               {Form::SpeedingUp, 2, 0}};

/// What a size of 1 in each term adds by this time.
std::array<double, 2> termsAt(const Fit& fit, double time) {
    const double age = time - fit.from;
    const auto between = [&](double start, double end) { return std::clamp(time, start, end) - start; };
    switch (fit.form) {
    case Form::Flat:
        return {};
    case Form::Line:
        return {age};
    case Form::FlatThenLine:
        return {between(fit.knots[0], INFINITY)};
    case Form::LineThenFlat:
        return {between(fit.from, fit.knots[0])};
    case Form::RiseBetweenFlats:
        return {between(fit.knots[0], fit.knots[1])};
    case Form::TwoLines:
        return {between(fit.from, fit.knots[0]), between(fit.knots[0], INFINITY)};
    case Form::Filling:
        return {-std::expm1(-age / fit.knots[0])};
    case Form::FillingThenLine:
        return {-std::expm1(-age / fit.knots[0]), age};
    case Form::SpeedingUp:
        return {age, age * age / (2 * (fit.to - fit.from))};
    }
    return {};
}

double dot(const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The places of changes that stand alone, largest first. Each is the index of the point after it.
std::vector<std::size_t> stepPlaces(const Points& points) {
    Vector rates;
    for (std::size_t i = 1; i < points.size(); ++i)
        rates.push_back((points[i].value - points[i - 1].value) / (points[i].time - points[i - 1].time));
    const double usual = median(rates);
    const auto size = [&](std::size_t i) {
        return std::abs(rates[i - 1] - usual) * (points[i].time - points[i - 1].time);
    };
    std::vector<std::size_t> places(rates.size());
    std::iota(places.begin(), places.end(), 1);
    std::ranges::stable_sort(places, std::greater(), size);
    const std::size_t most = std::min(kMostSteps, points.size() / (2 * kPointsPerParameter));
    const double ordinary = size(places[std::min(most, places.size() - 1)]);
    places.resize(most);
    std::erase_if(places, [&](std::size_t i) { return size(i) <= kStepProminence * ordinary; });
    return places;
}

/// Least squares for one kind of noise and one set of steps, both of which it takes out of whatever it is given.
class Regression {
public:
    Regression(const Points& points, double correlation, std::span<const std::size_t> steps, double leastNoise,
               double strictness)
        : m_points(points), m_correlation(correlation), m_steps(steps), m_leastNoise(leastNoise),
          m_strictness(strictness) {
        addNuisance(0);
        for (const std::size_t place : steps)
            addNuisance(place);
        for (const Observation& point : points)
            m_values.push_back(point.value - points.front().value);
        clean(m_values);
        // A random walk has no level to estimate, so only the other kinds pay for theirs.
        m_noiseScore = std::log1p(double(points.size() - 1) * (1 - correlation) / (1 + correlation)) +
                       kWalkPenalty * std::pow(correlation, 4);
    }

    /// Fills in the sizes and the score of a fit whose form and knots are set.
    void solve(Fit& fit, const FormInfo& info);
    /// Fills in the rest.
    void complete(Fit& fit, const FormInfo& info);

private:
    void addNuisance(std::size_t from) {
        Vector column(m_points.size(), 1);
        std::fill_n(column.begin(), from, 0);
        // The level of a random walk is its first point.
        if (from == 0 && m_correlation == 1)
            return;
        clean(column);
        const double length = std::sqrt(dot(column, column));
        for (double& value : column)
            value /= length;
        m_nuisances.push_back(std::move(column));
    }

    void clean(Vector& column) const {
        for (std::size_t i = column.size() - 1; i > 0; --i)
            column[i] -= m_correlation * column[i - 1];
        column[0] *= std::sqrt(1 - m_correlation * m_correlation);
        for (const Vector& nuisance : m_nuisances) {
            const double share = dot(column, nuisance);
            for (std::size_t i = 0; i < column.size(); ++i)
                column[i] -= share * nuisance[i];
        }
    }

    const Points& m_points;
    double m_correlation;
    std::span<const std::size_t> m_steps;
    double m_leastNoise;
    double m_strictness;
    double m_noiseScore = 0;
    std::vector<Vector> m_nuisances; ///< Orthonormal.
    Vector m_values;
    std::array<Vector, 2> m_terms{Vector(m_points.size()), Vector(m_points.size())};
    std::array<double, 2> m_variances{}; ///< Of the last fit's sizes, for noise of 1.
    double m_squares = 0;
};

void Regression::solve(Fit& fit, const FormInfo& info) {
    for (std::size_t i = 0; i < m_points.size(); ++i)
        std::tie(m_terms[0][i], m_terms[1][i]) = std::tuple_cat(termsAt(fit, m_points[i].time));
    for (Vector& term : std::span(m_terms).first(info.terms))
        clean(term);
    const auto& [first, second] = m_terms;
    const double a = info.terms > 0 ? dot(first, first) : 1;
    const double b = dot(first, second);
    const double c = info.terms > 1 ? dot(second, second) : 1;
    const double determinant = a * c - b * b;
    const std::array products{dot(first, m_values), dot(second, m_values)};
    fit.sizes = {(c * products[0] - b * products[1]) / determinant, (a * products[1] - b * products[0]) / determinant};
    m_variances = {c / determinant, a / determinant};
    const auto count = double(m_points.size());
    m_squares = std::max(0.0, dot(m_values, m_values) - fit.sizes[0] * products[0] - fit.sizes[1] * products[1]) +
                count * m_leastNoise * m_leastNoise;
    // With this much off the count, a term's gain matches Student's t even for a handful of points.
    fit.score = (count - 2.5) * std::log(m_squares) + m_noiseScore +
                m_strictness * (kTermPenalty * double(info.terms) + kKnotPenalty * double(info.knots) +
                                kStepPenalty * double(m_steps.size()));
    const bool fills = fit.form == Form::Filling || fit.form == Form::FillingThenLine;
    if (!(determinant > 1e-9 * a * c) || (fills && fit.sizes[0] <= 0) ||
        (fit.form == Form::SpeedingUp && (fit.sizes[1] <= 0 || fit.sizes[0] < -fit.sizes[1] / 10)))
        fit.score = INFINITY;
}

void Regression::complete(Fit& fit, const FormInfo& info) {
    solve(fit, info);
    const double freedom =
        std::max(1.0, double(m_points.size()) - double(1 + info.terms + info.knots + m_steps.size()));
    const double width = intervalWidth(freedom) * std::sqrt(m_squares / freedom);
    fit.errors = {width * std::sqrt(m_variances[0]), width * std::sqrt(m_variances[1])};
    Vector ages;
    Vector left;
    for (const Observation& point : m_points) {
        ages.push_back(point.time - fit.from);
        left.push_back(point.value - fit.at(point.time));
    }
    clean(ages);
    fit.lineError = width / std::sqrt(dot(ages, ages));
    for (const std::size_t place : m_steps) {
        const double size = left[place] - left[place - 1];
        fit.steps.push_back({(m_points[place - 1].time + m_points[place].time) / 2, size});
        std::for_each(left.begin() + std::ptrdiff_t(place), left.end(), [&](double& value) { value -= size; });
    }
    const Spread spread = robustSpread(left);
    fit.level = spread.centre;
    fit.noise = spread.deviation;
    fit.endOffset = median({left.end() - kFewestPoints, left.end()}) - fit.level;
}

/// Tries knots on a grid, and then closes in on the best.
Fit bestOfForm(Regression& regression, const FormInfo& info, const Points& points) {
    constexpr int kGrid = 12;
    constexpr int kHalvings = 5;
    const double from = points.front().time;
    const double to = points.back().time;
    const bool fills = info.form == Form::Filling || info.form == Form::FillingThenLine;
    // A filling that is slow enough is a line, and with a line after it could mimic any curve.
    const double quickest = (points[1].time - from) / 2;
    const double slowest = (to - from) / (info.form == Form::Filling ? 1 : 6);
    const double earliest = points[info.form == Form::FlatThenLine ? 2 : 1].time;
    const double latest = points[points.size() - 3].time;
    const auto knotAt = [&](double share) {
        return fills ? quickest * std::pow(slowest / quickest, share) : std::lerp(earliest, latest, share);
    };
    Fit best{.form = info.form, .from = from, .to = to, .score = INFINITY};
    std::array<double, 2> bestShares{};
    const auto attempt = [&](std::array<double, 2> shares) {
        if (std::ranges::min(shares) < 0 || std::ranges::max(shares) > 1 || (info.knots == 2 && shares[0] >= shares[1]))
            return;
        Fit fit{info.form, from, to, {knotAt(shares[0]), knotAt(shares[1])}};
        regression.solve(fit, info);
        if (fit.score < best.score)
            std::tie(best, bestShares) = std::tie(fit, shares);
    };
    for (int i = 0; i <= (info.knots > 0 ? kGrid : 0); ++i)
        for (int j = 0; j <= (info.knots > 1 ? kGrid : 0); ++j)
            attempt({double(i) / kGrid, double(j) / kGrid});
    for (int halving = 1; halving <= kHalvings; ++halving) {
        for (std::size_t knot = 0; knot < info.knots; ++knot) {
            const auto centre = bestShares;
            for (const double direction : {-1.0, 1.0}) {
                auto shares = centre;
                shares[knot] += direction / (kGrid << halving);
                attempt(shares);
            }
        }
    }
    return best;
}

/// Falls that keep giving back much of a rise are collections, and the slope between them is only garbage.
bool closesUpTeeth(const Fit& fit) {
    double given = 0;
    int falls = 0;
    double rise = fit.at(fit.to) - fit.at(fit.from);
    for (const Step& step : fit.steps) {
        falls += step.size < 0;
        given -= std::min(0.0, step.size);
        rise -= step.size;
    }
    return falls > 1 && rise > 0 && given > rise / 5 && given < 3 * rise;
}

bool stepsAreTeeth(const Points& points, std::span<const std::size_t> steps, double leastNoise) {
    const FormInfo& info = kForms[std::size_t(Form::Line)];
    Regression regression(points, 0, steps, leastNoise, 1);
    Fit line = bestOfForm(regression, info, points);
    regression.complete(line, info);
    return closesUpTeeth(line);
}

} // namespace

double Fit::at(double time) const {
    const auto terms = termsAt(*this, time);
    double value = level + sizes[0] * terms[0] + sizes[1] * terms[1];
    for (const Step& step : steps)
        value += time > step.time ? step.size : 0;
    return value;
}

double errorsToBeatFlat(double strictness) {
    return std::sqrt(strictness * kTermPenalty) / 2;
}

Contest explain(const Points& points, double resolution, double strictness, bool hasGarbage) {
    const auto [lowest, highest] = std::ranges::minmax(points, {}, &Observation::value);
    const double leastNoise = std::max(resolution / 4, kModelError * (highest.value - lowest.value));
    std::vector<std::size_t> places = stepPlaces(points);
    std::erase_if(places, [&](std::size_t i) { return hasGarbage && points[i].value < points[i - 1].value; });
    Contest contest{{.score = INFINITY}, {.score = INFINITY}};
    for (std::size_t stepCount = 0; stepCount <= places.size(); ++stepCount) {
        if (stepCount > 1 && stepsAreTeeth(points, std::span(places).first(stepCount), leastNoise))
            continue;
        for (const double correlation : kCorrelations) {
            Regression regression(points, correlation, std::span(places).first(stepCount), leastNoise, strictness);
            for (const FormInfo& info : kForms) {
                if (info.form > Form::Line &&
                    points.size() < kPointsPerParameter * (info.terms + info.knots + stepCount) + 2)
                    continue;
                Fit fit = bestOfForm(regression, info, points);
                const bool bestLine = info.form == Form::Line && fit.score < contest.line.score;
                if (!bestLine && !(fit.score < contest.best.score))
                    continue;
                regression.complete(fit, info);
                if (closesUpTeeth(fit))
                    continue;
                if (bestLine)
                    contest.line = fit;
                if (fit.score < contest.best.score)
                    contest.best = std::move(fit);
            }
        }
    }
    return contest;
}

} // namespace tidemark
