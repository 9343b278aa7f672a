// Tries a restart policy on the open run. Its baseline and threshold are drawn on the timeline.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/panels/labels.h"
#include "ui/state/run_session.h"

#include <QLineEdit>
#include <QSpinBox>

namespace tidemark {

class PolicyPanel : public QWidget {
    Q_OBJECT

public:
    explicit PolicyPanel(RunSession& session);

private:
    void takeFields();
    void refresh();
    void say(const QString& text, bool alarming);

    RunSession& m_session;
    QLineEdit* m_growth = new QLineEdit;
    QSpinBox* m_readings = new QSpinBox;
    QLineEdit* m_size = new QLineEdit;
    QLineEdit* m_age = new QLineEdit;
    QLabel* m_summary = plainLabel();
    KeyedTree* m_table = new KeyedTree(
        "Generations", {"Role", ">Started", ">Lifetime", ">Warm-up", ">Baseline", ">Threshold", "*Fires"});
    LatestJob m_job;
};

} // namespace tidemark
