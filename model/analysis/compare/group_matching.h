// Pairs the groups of two runs by symbol and role, so that shifted lines, new addresses and new ids do not matter.
#pragma once

#include "model/analysis/compare/alignment.h"
#include "model/analysis/holders/groups.h"

namespace tidemark {

/// A side that lacks the group has an empty name and no points.
struct GroupPair {
    Group a;
    Group b;

    const std::string& name() const { return a.name.empty() ? b.name : a.name; }
};

/// Largest peak first. `programs` are the two runs' own names for their program, which stand for each other.
std::vector<GroupPair> matchGroups(Dimension dimension, std::vector<Group> a, std::vector<Group> b,
                                   const std::pair<std::string, std::string>& programs = {});

/// The groups of a dimension that both runs have.
std::vector<GroupPair> matchGroups(Dimension dimension, const Side& a, const Side& b);

} // namespace tidemark
