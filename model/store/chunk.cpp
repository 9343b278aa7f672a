#include "model/store/chunk.h"

#include <charconv>
#include <fmt/format.h>
#include <numeric>
#include <stdexcept>

namespace tidemark {

Point plausible(Point point) {
    constexpr Time kLongestRun = 24h * 365 * 100;
    constexpr Bytes kLargestSize = Bytes(1) << 56;
    if (point.time < Time::zero() || point.time > kLongestRun || point.value < kUnknown || point.value > kLargestSize)
        throw std::range_error("it holds an impossible time or size");
    return point;
}

Chunk packChunk(std::span<const Point> points) {
    Chunk chunk{.first = points.front(), .timeUnit = 0, .byteUnit = 0};
    std::vector<std::int64_t> pauses;
    for (std::size_t i = 1; i < points.size(); ++i) {
        pauses.push_back((points[i].time - points[i - 1].time).count());
        chunk.timeUnit = std::gcd(chunk.timeUnit, pauses.back());
        chunk.byteUnit = std::gcd(chunk.byteUnit, points[i].value - points[i - 1].value);
    }
    chunk.timeUnit = std::max<std::int64_t>(chunk.timeUnit, 1);
    chunk.byteUnit = std::max<std::int64_t>(chunk.byteUnit, 1);
    if (!pauses.empty()) {
        std::ranges::nth_element(pauses, pauses.begin() + pauses.size() / 2);
        chunk.usualStep = pauses[pauses.size() / 2] / chunk.timeUnit;
    }
    chunk.steps = "[[0,0]";
    for (std::size_t i = 1; i < points.size(); ++i) {
        const std::int64_t time = (points[i].time - points[i - 1].time).count() / chunk.timeUnit;
        const std::int64_t bytes = (points[i].value - points[i - 1].value) / chunk.byteUnit;
        if (time == chunk.usualStep)
            fmt::format_to(std::back_inserter(chunk.steps), ",{}", bytes);
        else
            fmt::format_to(std::back_inserter(chunk.steps), ",[{},{}]", time, bytes);
    }
    chunk.steps += ']';
    return chunk;
}

std::vector<Point> unpackChunk(const Chunk& chunk) {
    const char* next = chunk.steps.data();
    const char* const end = next + chunk.steps.size();
    const auto require = [](bool sound) {
        if (!sound)
            throw std::range_error("a block of samples cannot be decoded");
    };
    const auto skip = [&](char expected) {
        const bool found = next < end && *next == expected;
        next += found;
        return found;
    };
    const auto number = [&] {
        std::int64_t value = 0;
        const auto result = std::from_chars(next, end, value);
        require(result.ec == std::errc());
        next = result.ptr;
        return value;
    };
    const auto advanced = [&](std::int64_t from, std::int64_t step, std::int64_t unit) {
        require(!__builtin_mul_overflow(step, unit, &step) && !__builtin_add_overflow(from, step, &from));
        return from;
    };
    std::vector<Point> points;
    points.reserve(chunk.steps.size() / 2);
    Point point = chunk.first;
    require(skip('['));
    do {
        const bool pair = skip('[');
        const std::int64_t time = pair ? number() : chunk.usualStep;
        require(!pair || skip(','));
        point = plausible({Time(advanced(point.time.count(), time, chunk.timeUnit)),
                           advanced(point.value, number(), chunk.byteUnit)});
        require(!pair || skip(']'));
        points.push_back(point);
    } while (skip(','));
    require(skip(']') && next == end);
    return points;
}

} // namespace tidemark
