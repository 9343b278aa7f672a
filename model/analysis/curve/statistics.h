// The estimators that the rest of the analysis shares.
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

    double at(double time) const { return intercept + slope * time; }
};

/// The Theil-Sen line. It takes quadratic time, so it is given a few hundred points at most.
Line robustLine(std::span<const Observation> points);

/// How many standard errors reach to either end of a 95% interval, by Student's t.
double intervalWidth(double degreesOfFreedom);

} // namespace tidemark
