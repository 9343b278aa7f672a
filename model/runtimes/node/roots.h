// Names the places from which a programmer would say that objects are held.
//
// V8's own roots are handles and tables that mean nothing to them. So the roots of the graph are the variables of
// modules, of functions that ran only once, and of the global object; then timers, open handles and running calls.
#pragma once

#include "model/runtimes/node/tracer.h"

namespace tidemark::node {

/// The scopes that have been seen with several calls at once. Their variables come and go, and name nothing even at a
/// moment when there is only one.
using PassingScopes = std::set<std::string>;

/// Adds the tiers of `trace.graph`. Returns the numbers of timers and of handles.
std::vector<Fill> addRoots(Trace& trace, Capture& capture, PassingScopes& passing, CensusBudget& budget);

} // namespace tidemark::node
