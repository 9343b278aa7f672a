// The rows of the table of groups, with their trends, and for owners as a tree.
#pragma once

#include "ui/state/run_session.h"

namespace tidemark {

struct GroupRow {
    GroupFigures figures;
    QString key;      ///< For a group, its name.
    QString parent{}; ///< The key of the row above it in the tree.
    QString label{};
    QString note{};
    std::optional<Subject> subject{};
    std::vector<Point> sparkline{}; ///< Only for the first rows.
    std::optional<double> rate{};
    QString trend{};
    QString heldBy{};
    bool isRest = false; ///< It sums rows of little interest, and so stays below the others.
};

/// `figures` are those of `groups` over `range`, the most important first. Parents come before their children.
std::vector<GroupRow> groupRows(const Snapshot& snapshot, Dimension dimension, std::vector<GroupFigures> figures,
                                const std::vector<Group>& groups, TimeRange range, const StackSource& stacks);

/// For the lines of a job's peak.
void addVariablesAndSource(const Snapshot& snapshot, std::vector<GroupRow>& rows, const StackSource& stacks);

/// For what is no part of the total, or no group.
std::vector<GroupRow> rowsApart(const Snapshot& snapshot, Dimension dimension, const std::vector<GroupFigures>& figures,
                                const std::vector<Group>& groups);

} // namespace tidemark
