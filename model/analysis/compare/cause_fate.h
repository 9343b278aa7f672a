// Looks in one run for the cause of another's growth.
#pragma once

#include "model/analysis/compare/alignment.h"
#include "model/analysis/compare/outcome.h"

namespace tidemark {

CauseFate fateOfCause(const Side& a, const Side& b);

} // namespace tidemark
