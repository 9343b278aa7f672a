// The robust estimators that the detectors share.
#pragma once

#include <span>
#include <vector>

namespace tidemark {

/// 0 for no values.
double quantile(std::vector<double> values, double share);
inline double median(std::vector<double> values) {
    return quantile(std::move(values), 0.5);
}

struct Spread {
    double centre = 0;
    /// From the median absolute deviation, so it equals the standard deviation for normal data but ignores outliers.
    double deviation = 0;
};
Spread robustSpread(std::vector<double> values);

struct Observation {
    double time = 0;
    double value = 0;
};

struct Line {
    double slope = 0;
    double intercept = 0;
    double slopeError = 0; ///< One standard error, widened for correlated residuals.

    double at(double time) const { return intercept + slope * time; }
};

/// The Theil-Sen line. It takes quadratic time, so it is given bins, not readings.
Line robustLine(std::span<const Observation> points);

/// Splits points into stretches that are each close to a line, by exact dynamic programming. A split must explain
/// more than `noise` could. Returns the index of each stretch's first point.
std::vector<std::size_t> segmentStarts(std::span<const Observation> points, double noise, std::size_t shortest);

/// The period, in points, of a wave that repeats at least three times: the first strong peak in the
/// autocorrelation of what a line leaves over. 0 if there is none.
std::size_t periodOf(std::span<const Observation> points);

/// Means over each run of `width` consecutive points.
std::vector<Observation> movingMeans(std::span<const Observation> points, std::size_t width);

/// Whether the points rise all along, and not through one jump or by wandering: a one-sided t-test at 0.5% on
/// the increments between eight block means. `strictness` scales the critical value.
bool risesSteadily(std::span<const Observation> points, double strictness);

} // namespace tidemark
