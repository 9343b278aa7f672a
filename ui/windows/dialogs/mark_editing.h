// Adding, renaming and deleting the user's own marks.
#pragma once

#include "ui/state/run_session.h"

class QMenu;
class QWidget;

namespace tidemark {

/// Asks for the text. The session is of a run file.
void askForMark(QWidget* parent, RunSession& session, Time time);

/// The rename and delete entries for one mark.
void addMarkActions(QMenu& menu, QWidget* parent, RunSession& session, const Marker& mark);

} // namespace tidemark
