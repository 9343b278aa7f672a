// The findings in order of time. Choosing one asks about it, and activating it zooms to its evidence.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/run_session.h"

namespace tidemark {

class EventTable : public KeyedTree {
    Q_OBJECT

public:
    explicit EventTable(RunSession& session);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    RunSession& m_session;
};

} // namespace tidemark
