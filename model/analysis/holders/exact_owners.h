// The names of the `owner` dimension, which are more exact than those that a census of Python objects stores.
#pragma once

#include "model/core/run.h"

namespace tidemark {

using NamedSeries = std::vector<std::pair<std::string, Series>>;

/// An owner that has several names goes by the one that it was first given, and one that is shared by all of its
/// sharers.
std::string exactName(const Run& run, const std::string& owner);
/// Whether a container's path leads on from another's, or from an owner's name.
bool liesWithin(const std::string& container, const std::string& owner);
/// One stored owner, divided into the containers within it and what they leave.
NamedSeries exactOwnersOf(const Run& run, const SeriesKey& owner);

} // namespace tidemark
