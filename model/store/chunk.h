// Packs consecutive points of a series into text that is small and that plain SQL can unpack.
#pragma once

#include "model/core/series.h"

namespace tidemark {

/// `steps` is a JSON array with one element for each point: `[time, bytes]` since the point before, in the
/// chunk's units, or the bytes alone when the time is `usualStep`.
struct Chunk {
    Point first;
    std::int64_t timeUnit = 1;
    std::int64_t byteUnit = 1;
    std::int64_t usualStep = 0;
    std::string steps;
};

/// `points` is not empty.
Chunk packChunk(std::span<const Point> points);
/// Throws if the text is malformed or yields an impossible point.
std::vector<Point> unpackChunk(const Chunk& chunk);

/// Throws unless a real recording could hold this point. The bounds keep all later sums from overflowing.
Point plausible(Point point);

} // namespace tidemark
