// The words for ranked replicas.
#pragma once

#include "model/analysis/diagnosis/replicas.h"
#include "model/analysis/wording/banner.h"

namespace tidemark {

/// "Of 20 replicas, api-13 and api-07 grow, and api-03 is 150 MiB higher than its peers."
std::string replicasSentence(std::span<const Replica> replicas);
/// What the first that differs holds, as a sentence that begins with a space. Empty if that is not known.
std::string surplusSentence(std::span<const Replica> replicas);

Banner bannerOf(std::span<const Replica> replicas);

/// "Growing", "Higher" and so on.
std::string standingWord(const Replica& replica);
/// "3.45 MiB/h", "none" or a dash.
std::string growthWords(const Replica& replica);
/// "app.CACHE +148 MiB, app.JOBS +12.0 MiB".
std::string surplusWords(const Replica& replica);

} // namespace tidemark
