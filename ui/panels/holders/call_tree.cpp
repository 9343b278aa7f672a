#include "ui/panels/holders/call_tree.h"

#include "model/core/text.h"
#include "ui/panels/holders/holder_controls.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostChildren = 200;

} // namespace

CallTree::CallTree(HolderQueries& queries)
    : KeyedTree("Call tree", {"*Function", ">Size", ">Share", ">Error", ">Blocks", "Where"}), m_queries(queries) {
    setRootIsDecorated(true);
    sortByColumn(1, Qt::DescendingOrder);
    connect(&queries, &HolderQueries::answered, this, &CallTree::refresh);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().isEmpty())
            m_queries.session().view().ask(selectedItems().first()->data(0, kPayloadRole).value<about::Frame>());
    });
    connect(this, &QTreeWidget::itemCollapsed, this,
            [this](const QTreeWidgetItem* item) { m_opened[keyOf(item)] = false; });
    connect(this, &QTreeWidget::itemExpanded, this, [this](const QTreeWidgetItem* item) {
        m_opened[keyOf(item)] = true;
        QTimer::singleShot(0, this, &CallTree::refresh);
    });
}

void CallTree::showEvent(QShowEvent*) {
    refresh();
}

void CallTree::refresh() {
    if (!isVisible())
        return;
    const Holders& holders = *m_queries.holders();
    const std::vector<CallNode>& tree = holders.tree;
    // Only rows that can be seen are made, and one level more so that they can be opened.
    struct Visit {
        std::size_t node;
        QString key;
        bool open;
    };
    std::vector<Visit> visits;
    if (!tree.empty())
        visits.push_back({0, {}, true});
    std::vector<TreeRow> rows;
    QStringList open;
    for (std::size_t next = 0; next < visits.size(); ++next) {
        const Visit visit = visits[next];
        const double whole = double(tree[0].amount.bytes);
        for (const std::size_t child :
             std::span(tree[visit.node].children).first(std::min(tree[visit.node].children.size(), kMostChildren))) {
            const CallNode& node = tree[child];
            const QString name = qs(printable(node.label->name));
            const QString key = QString::number(qHashMulti(0, visit.key, name, qs(node.label->module)));
            const Bytes error = errorOf(node.amount, holders.interval);
            const auto blocks = node.amount.blocks / Amount::kOneBlock;
            const double share = whole > 0 ? double(node.amount.bytes) / whole : 0;
            rows.push_back(
                {.key = key,
                 .parentKey = visit.key,
                 .cells = {{name},
                           sizeCell(node.amount.bytes),
                           {QString("%1%").arg(share * 100, 0, 'f', 1), share},
                           {errorText(error), error},
                           {qs(formatCount(blocks)), blocks},
                           {qs(printable(node.label->place.empty() ? node.label->module : node.label->place))}},
                 .toolTip = name + "\n" + qs(printable(node.label->module)),
                 .payload = QVariant::fromValue(about::Frame{pathTo(tree, child)})});
            if (visit.open) // The path that holds most of the memory starts out open.
                visits.push_back({child, key, m_opened.value(key, share > 0.5 && !m_queries.choice().tree.inverted)});
        }
        if (visit.open && next > 0)
            open.append(visit.key);
    }
    setEmptyText(noStacksText(m_queries));
    setRows(rows);
    const QSignalBlocker quiet(this);
    for (const QString& key : std::as_const(open))
        itemWithKey(key)->setExpanded(true);
}

} // namespace tidemark
