// Colours a line of source, in any of the languages whose stacks Tidemark records.
#pragma once

#include "ui/state/theme.h"

namespace tidemark {

/// As HTML. `file` tells whether a comment begins with # or with //.
QString colouredSource(const QString& line, const QString& file, const Theme& theme);

} // namespace tidemark
