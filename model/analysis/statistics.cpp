#include "model/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace tidemark {
namespace {

double quantileInPlace(std::vector<double>& values, double share) {
    if (values.empty())
        return 0;
    const double position = share * double(values.size() - 1);
    const auto below = values.begin() + std::ptrdiff_t(position);
    std::ranges::nth_element(values, below);
    const double fraction = position - std::floor(position);
    return fraction == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), fraction);
}

/// Running sums from which the least-squares misfit of a stretch follows at once.
struct Moments {
    double count = 0, t = 0, v = 0, tt = 0, tv = 0, vv = 0;

    void add(double time, double value) {
        count += 1;
        t += time;
        v += value;
        tt += time * time;
        tv += time * value;
        vv += value * value;
    }
    double timeSpread() const { return tt - t * t / count; }
    double misfit() const {
        const double together = tv - t * v / count;
        return std::max(0.0, vv - v * v / count - (timeSpread() > 0 ? together * together / timeSpread() : 0));
    }
};

} // namespace

double quantile(std::vector<double> values, double share) {
    return quantileInPlace(values, share);
}

Spread robustSpread(std::vector<double> values) {
    constexpr double kMadToDeviation = 1.4826;
    const double centre = quantileInPlace(values, 0.5);
    for (double& value : values)
        value = std::abs(value - centre);
    return {centre, kMadToDeviation * quantileInPlace(values, 0.5)};
}

Line robustLine(std::span<const Observation> points) {
    // Only pairs far apart: in a staircase most close pairs lie on one stair and would vote for no slope.
    const std::size_t count = points.size();
    std::vector<double> slopes;
    for (std::size_t i = 0; i < count; ++i)
        for (std::size_t j = i + std::max<std::size_t>(1, count / 4); j < count; ++j)
            if (points[j].time > points[i].time)
                slopes.push_back((points[j].value - points[i].value) / (points[j].time - points[i].time));
    Line line{.slope = median(std::move(slopes))};
    std::vector<double> residuals;
    Moments moments;
    for (const Observation& point : points) {
        residuals.push_back(point.value - line.slope * point.time);
        moments.add(point.time - points.front().time, 0);
    }
    line.intercept = median(residuals);
    if (count < 3 || moments.timeSpread() <= 0)
        return line;
    double squares = 0;
    double products = 0;
    for (std::size_t i = 0; i < count; ++i) {
        squares += std::pow(residuals[i] - line.intercept, 2);
        products += i > 0 ? (residuals[i] - line.intercept) * (residuals[i - 1] - line.intercept) : 0;
    }
    // Correlated residuals carry less information than their number suggests.
    const double correlation = squares > 0 ? std::clamp(products / squares, 0.0, 0.95) : 0;
    line.slopeError =
        std::sqrt(squares / double(count - 2) / moments.timeSpread() * (1 + correlation) / (1 - correlation));
    return line;
}

std::vector<std::size_t> segmentStarts(std::span<const Observation> points, double noise, std::size_t shortest) {
    const std::size_t count = points.size();
    // Schwarz's penalty for the three parameters that a split adds, doubled because false splits cost more than
    // late ones.
    const double penalty = 6 * noise * noise * std::log(double(std::max<std::size_t>(count, 3)));
    std::vector<double> cost(count + 1, std::numeric_limits<double>::infinity());
    std::vector<std::size_t> lastStart(count + 1, 0);
    cost[0] = 0;
    for (std::size_t end = shortest; end <= count; ++end) {
        Moments moments;
        for (std::size_t start = end; start-- > 0;) {
            moments.add(points[start].time - points[end - 1].time, points[start].value - points[end - 1].value);
            const double candidate = cost[start] + moments.misfit() + penalty;
            if (end - start >= shortest && candidate <= cost[end]) {
                cost[end] = candidate;
                lastStart[end] = start;
            }
        }
    }
    std::vector<std::size_t> starts;
    for (std::size_t end = count; end > 0; end = lastStart[end])
        starts.insert(starts.begin(), lastStart[end]);
    return starts;
}

std::size_t periodOf(std::span<const Observation> points) {
    const Line line = robustLine(points);
    std::vector<double> rest;
    rest.reserve(points.size());
    for (const Observation& point : points)
        rest.push_back(point.value - line.at(point.time));
    const auto correlation = [&](std::size_t lag) {
        const auto product = [&](std::size_t a, std::size_t b) {
            return std::inner_product(rest.begin() + a, rest.end() - (lag - a), rest.begin() + b, 0.0);
        };
        return product(0, lag) / std::max(1.0, std::sqrt(product(0, 0) * product(lag, lag)));
    };
    bool opposed = false;
    for (std::size_t lag = 2; lag <= points.size() / 3; ++lag) {
        opposed |= correlation(lag - 1) < -0.5;
        if (opposed && correlation(lag) > 0.75 && correlation(lag) >= correlation(lag + 1))
            return lag;
    }
    return 0;
}

std::vector<Observation> movingMeans(std::span<const Observation> points, std::size_t width) {
    std::vector<Observation> means;
    for (std::size_t first = 0; first + width <= points.size(); ++first) {
        Moments moments;
        for (const Observation& point : points.subspan(first, width))
            moments.add(point.time, point.value);
        means.push_back({moments.t / moments.count, moments.v / moments.count});
    }
    return means;
}

bool risesSteadily(std::span<const Observation> points, double strictness) {
    // Student's t for 1 to 6 degrees of freedom. The first is capped: 63.7 would reject all real data.
    constexpr double kCritical[] = {20, 9.92, 5.84, 4.60, 4.03, 3.71};
    const std::size_t blocks = std::min<std::size_t>(points.size(), 8);
    if (blocks < 3)
        return false;
    std::vector<double> rates;
    Observation previous;
    for (std::size_t block = 0; block < blocks; ++block) {
        Moments moments;
        for (std::size_t i = block * points.size() / blocks; i < (block + 1) * points.size() / blocks; ++i)
            moments.add(points[i].time, points[i].value);
        const Observation mean{moments.t / moments.count, moments.v / moments.count};
        if (block > 0)
            rates.push_back((mean.value - previous.value) / (mean.time - previous.time));
        previous = mean;
    }
    const double count = double(rates.size());
    const double mean = std::accumulate(rates.begin(), rates.end(), 0.0) / count;
    double squares = 0;
    for (const double rate : rates)
        squares += (rate - mean) * (rate - mean);
    return mean > strictness * kCritical[blocks - 3] * std::sqrt(squares / (count - 1) / count);
}

} // namespace tidemark
