// The two panels that are only text: the program's output, and the facts about the run.
#pragma once

#include "ui/state/run_session.h"

#include <QPlainTextEdit>

namespace tidemark {

QPlainTextEdit* makeOutputPanel(RunSession& session);
QPlainTextEdit* makeDetailsPanel(RunSession& session);

} // namespace tidemark
