// Lets each runtime say whose code its frames are, and how they are named.
#pragma once

#include "model/core/stacks.h"

#include <initializer_list>

namespace tidemark {

/// Every frame goes through this once, on its way into a StackTable.
SourceFrame classed(SourceFrame frame);

} // namespace tidemark
