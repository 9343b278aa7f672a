// Lets a handful of shapes compete to explain a few dozen points.
//
// Each is fitted by least squares under noise that may be anything from independent to a random walk, and may take a
// few one-off steps. The score is the deviance plus a penalty for everything that the explanation assumes.
#pragma once

#include "model/analysis/curve/floor.h"
#include <cmath>

namespace tidemark {

enum class Form {
    Flat,
    Line,
    FlatThenLine,
    LineThenFlat,
    RiseBetweenFlats,
    TwoLines,
    Filling,
    FillingThenLine,
    SpeedingUp
};

struct Step {
    double time = 0;
    double size = 0;
};

struct Fit {
    Form form = Form::Flat;
    double from = 0; ///< Of the points, in seconds.
    double to = 0;
    /// Where the form changes; for a filling form, its time constant.
    std::array<double, 2> knots{};
    /// Of its one or two terms: a line's rate, the height of a filling, or the rate gained by the end.
    std::array<double, 2> sizes{};
    std::array<double, 2> errors{}; ///< Half the width of the 95% interval.
    std::vector<Step> steps;
    double level = 0;     ///< At `from`.
    double endOffset = 0; ///< How far the last points lie above it, as they can where the noise wanders.
    double noise = 0;     ///< The deviation of what it leaves over.
    double lineError = 0; ///< Half the interval that a plain line's rate would have under the same noise.
    double score = 0;

    double at(double time) const;
    /// Of a filling's height, after its last point.
    double shareToFill() const { return std::exp((from - to) / knots[0]); }
};

struct Contest {
    Fit best;
    Fit line; ///< The plain line, whether it won or not.
};

/// `resolution` is the smallest change that means anything. `strictness` scales the penalties.
/// With `hasGarbage`, a fall is no one-off step.
Contest explain(const Points& points, double resolution, double strictness, bool hasGarbage);

/// How many of its own errors a line must rise by to beat a flat.
double errorsToBeatFlat(double strictness);

} // namespace tidemark
