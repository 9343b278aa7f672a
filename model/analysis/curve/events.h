// Reads a series' edges as notches, spikes and steps.
#pragma once

#include "model/analysis/curve/edges.h"
#include "model/analysis/curve/shape.h"

namespace tidemark {

/// Fills in the notches, spikes, steps and sawtooth of `shape`. Returns the reading at which the jumps of the
/// program's start are over.
std::size_t classifyEdges(const Readings& readings, const std::vector<Edge>& edges, bool fromStart, double strictness,
                          Shape& shape);

} // namespace tidemark
