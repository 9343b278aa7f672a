// Says whose memory a step or a spike was.
#pragma once

#include "model/analysis/diagnosis/detectors.h"

namespace tidemark {

/// By the censuses on either side of each, or else by a look at the variables near its top.
void addOwners(const Evidence& evidence, Findings& jumps);

} // namespace tidemark
