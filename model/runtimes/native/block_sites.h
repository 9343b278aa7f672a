// Divides blocks that have no class among the sites that allocated them.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::native {

/// The blocks of one size class and one owner, all of which the walk has counted, and some the agent has sampled.
struct SizeClass {
    Bytes bytes = 0;
    std::int64_t count = 0;
    std::map<std::string, Amount> samples; ///< By site.
};

struct SitePart {
    std::string site; ///< Empty for the blocks that no sample speaks for, such as those from before an attach.
    Bytes bytes = 0;
    std::int64_t count = 0;
};

/// The parts add up to the whole.
std::vector<SitePart> divideAmongSites(const SizeClass& whole);

} // namespace tidemark::native
