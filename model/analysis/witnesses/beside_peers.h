// Replicas share their traffic, and its ups and downs can hide a leak in one of them. What is left when their usual
// size at each moment is taken away does not have those.
#pragma once

#include "model/analysis/roles/lanes.h"
#include "model/analysis/witnesses/testimony.h"

namespace tidemark {

/// By lane, those of one family whose own trend misleads: they keep gaining on the others, or only rise with them.
std::map<std::size_t, Testimony> judgeBesidePeers(const Run& run, const Lanes& lanes,
                                                  std::span<const std::size_t> family);

} // namespace tidemark
