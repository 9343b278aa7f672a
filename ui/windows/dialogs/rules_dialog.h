// Edits the user's group rules, and applies them to the open run.
#pragma once

#include "ui/state/run_session.h"

class QWidget;

namespace tidemark {

void editGroupRules(QWidget* parent, RunSession& session);

/// Applies the rules that are kept, or none.
void useGroupRules(RunSession& session, bool use);

} // namespace tidemark
