// The findings as cards. Activating one zooms to its evidence.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/run_session.h"

namespace tidemark {

class FindingsPanel : public KeyedTree {
    Q_OBJECT

public:
    explicit FindingsPanel(RunSession& session);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void showEvidence(QTreeWidgetItem* item);

    RunSession& m_session;
    std::optional<TimeRange> m_ownSelection; ///< Made by a card, so it must not hide the other cards.
};

} // namespace tidemark
