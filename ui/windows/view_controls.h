// The row of choices above the timeline.
#pragma once

#include "ui/state/run_session.h"

#include <QComboBox>
#include <QPushButton>

namespace tidemark {

class ViewControls : public QWidget {
    Q_OBJECT

public:
    explicit ViewControls(RunSession& session);

private:
    void refresh();

    RunSession& m_session;
    QComboBox* m_dimension;
    QComboBox* m_metric;
    QComboBox* m_time;
    QComboBox* m_stacking;
    QPushButton* m_picked = new QPushButton;
};

} // namespace tidemark
