// The groups as a chart stacks them and its table lists them.
#pragma once

#include "model/analysis/compare/alignment.h"
#include "model/analysis/diagnosis/explanation.h"

namespace tidemark {

/// As groupsOf(), except that a tree's shares of pages are taken when all were read together, and that the
/// copy-on-write of the verdict is a kind of its own. Lines are known `exactlyAt` these moments.
std::vector<Group> shownGroupsOf(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                                 Metric metric, ProcessId process, const std::vector<Time>& exactlyAt);

/// Has sides compared by those groups. If one has copy-on-write as a kind, all do.
void useShownGroups(std::span<Side> sides);

/// What the groups of a dimension add up to, unless the user chooses.
Metric metricOf(const Report& report, std::optional<Dimension> dimension);

} // namespace tidemark
