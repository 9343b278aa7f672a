// The tables of a comparison. Each follows its session.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/compare_session.h"

namespace tidemark {

KeyedTree* makeFiguresTable(CompareSession& session);
/// A row's payload is the group's name on either side.
KeyedTree* makeDifferencesTable(CompareSession& session);
/// Findings that appeared or went away, and notches that match.
KeyedTree* makeChangedFindingsTable(CompareSession& session);

} // namespace tidemark
