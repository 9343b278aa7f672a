// The row of choices above the timeline.
#pragma once

#include "ui/state/run_session.h"
#include "ui/windows/choices.h"

#include <QPushButton>

namespace tidemark {

class ViewControls : public QWidget {
    Q_OBJECT

public:
    explicit ViewControls(RunSession& session);

private:
    void refresh();

    RunSession& m_session;
    DimensionChoice* m_dimension = new DimensionChoice;
    QActionGroup* m_level = nullptr;
    QActionGroup* m_metric = nullptr;
    QActionGroup* m_time = nullptr;
    QPushButton* m_picked = new QPushButton;
};

} // namespace tidemark
