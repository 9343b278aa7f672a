// The groups of the current breakdown, with their size, change and trend.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/holder_queries.h"

namespace tidemark {

class GroupTable : public KeyedTree {
    Q_OBJECT

public:
    explicit GroupTable(HolderQueries& queries);

Q_SIGNALS:
    /// A site was activated, and the stack panels now show only its stacks.
    void stacksRequested();

protected:
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    void refresh();
    void fitColumns();
    void markRows();

    HolderQueries& m_queries;
};

} // namespace tidemark
