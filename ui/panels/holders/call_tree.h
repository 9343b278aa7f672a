// The stacks of the selection as a tree, top-down or bottom-up.
#pragma once

#include "ui/panels/keyed_tree.h"
#include "ui/state/holder_queries.h"

namespace tidemark {

class CallTree : public KeyedTree {
    Q_OBJECT

public:
    explicit CallTree(HolderQueries& queries);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    HolderQueries& m_queries;
    QHash<QString, bool> m_opened; ///< What the user opened or closed, by path.
};

} // namespace tidemark
