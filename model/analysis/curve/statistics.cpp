#include "model/analysis/curve/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace tidemark {

double quantile(std::vector<double> values, double share) {
    if (values.empty())
        return 0;
    const double place = share * double(values.size() - 1);
    const auto below = values.begin() + std::ptrdiff_t(place);
    std::nth_element(values.begin(), below, values.end());
    const double fraction = place - std::floor(place);
    return fraction == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), fraction);
}

Spread robustSpread(std::vector<double> values) {
    constexpr double kNormalDeviationsPerMedian = 1.4826;
    const double centre = median(values);
    for (double& value : values)
        value = std::abs(value - centre);
    return {centre, kNormalDeviationsPerMedian * median(std::move(values))};
}

Line robustLine(std::span<const Observation> points) {
    std::vector<double> slopes;
    for (std::size_t i = 0; i < points.size(); ++i)
        for (std::size_t j = i + 1; j < points.size(); ++j)
            if (points[j].time > points[i].time)
                slopes.push_back((points[j].value - points[i].value) / (points[j].time - points[i].time));
    Line line{median(std::move(slopes))};
    std::vector<double> intercepts;
    for (const Observation& point : points)
        intercepts.push_back(point.value - line.slope * point.time);
    line.intercept = median(std::move(intercepts));
    return line;
}

double intervalWidth(double degreesOfFreedom) {
    return boost::math::quantile(boost::math::students_t(std::max(1.0, degreesOfFreedom)), 0.975);
}

} // namespace tidemark
