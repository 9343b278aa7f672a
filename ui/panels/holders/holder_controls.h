// The row above each panel that shows who holds memory: what is being shown, and the choices about it.
#pragma once

#include "ui/state/holder_queries.h"

#include <QWidget>

namespace tidemark {

/// `panel` under its controls. With `ofStacks` these include the direction and the plumbing.
QWidget* withHolderControls(HolderQueries& queries, QWidget* panel, bool ofStacks);

/// What the stack panels say in place of their content.
QString noStacksText(const HolderQueries& queries);

/// "±1.20 MiB", or "exact".
QString errorText(Bytes error);

} // namespace tidemark
