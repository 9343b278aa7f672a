// The run's processes, with each generation's figures. Choosing a row picks that process everywhere.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/run_session.h"

namespace tidemark {

class ProcessTable : public KeyedTree {
    Q_OBJECT

public:
    explicit ProcessTable(RunSession& session);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    RunSession& m_session;
};

} // namespace tidemark
