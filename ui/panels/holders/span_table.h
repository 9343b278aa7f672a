// The run's tests, cells or other spans, with what each kept and its own peak.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/run_session.h"

namespace tidemark {

class SpanTable : public KeyedTree {
    Q_OBJECT

public:
    explicit SpanTable(RunSession& session);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    RunSession& m_session;
};

} // namespace tidemark
