// What a run is called, and when it was.
#pragma once

#include "model/core/run.h"

namespace tidemark {

/// What the user called it, or else its program or its file.
std::string nameOf(const Run& run);

/// "14:02" for today, and else with its date. With `exactly`, to the second. Empty if it is not known.
std::string startOf(const Run& run, bool exactly = false);

/// The runs' names, with their times where two are alike.
std::vector<std::string> namesApart(std::span<const Run* const> runs);

} // namespace tidemark
