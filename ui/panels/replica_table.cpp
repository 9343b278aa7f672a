#include "ui/panels/replica_table.h"

#include "model/analysis/wording/replica_words.h"
#include "ui/state/qt_text.h"

#include <QFile>

namespace tidemark {
namespace {

constexpr int kStandingColumn = 1;
constexpr int kSurplusColumn = 6;

QPolygonF curveOfReplica(const Replica& replica, Extremes scale) {
    const auto height = double(std::max<Bytes>(1, scale.highest - scale.lowest));
    QPolygonF curve;
    for (std::size_t i = 0; i < replica.outline.size(); ++i)
        if (replica.outline[i] != kUnknown)
            curve << QPointF(double(i) / double(replica.outline.size() - 1),
                             double(replica.outline[i] - scale.lowest) / height);
    return curve;
}

TreeRow rowOfReplica(const Replica& replica, int rank, Extremes scale) {
    const auto tone = !replica.differs()                               ? &Theme::muted
                      : replica.standing == Replica::Condition::Higher ? &Theme::warning
                                                                       : &Theme::alarm;
    const auto toneOfFigures = replica.differs() ? &Theme::text : &Theme::muted;
    return {.key = qs(replica.name),
            .cells = {{.text = qs(replica.name), .bold = replica.differs()},
                      {.text = qs(standingWord(replica)), .order = rank, .tone = tone, .bold = replica.differs()},
                      {.order = rank, .tone = tone, .curve = curveOfReplica(replica, scale)},
                      {.text = qs(growthWords(replica)), .order = replica.rate.value_or(-1), .tone = toneOfFigures},
                      sizeCell(replica.level),
                      {.text = qs(formatChange(double(replica.above))), .order = replica.above, .tone = toneOfFigures},
                      {.text = qs(surplusWords(replica))}},
            .toolTip = qs(replica.path.empty() ? replica.name : replica.path),
            .payload = replica.path.empty() ? QVariant(int(replica.process))
                                            : QVariant(QFile::decodeName(replica.path.c_str()))};
}

} // namespace

ReplicaTable::ReplicaTable()
    : KeyedTree("Replicas", {"Replica", "", "*Over time", ">Growth", ">Size", ">Against peers", "*Holds more of"}) {
    sortByColumn(kStandingColumn, Qt::AscendingOrder);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        Q_EMIT selected(
            ProcessId(selectedItems().isEmpty() ? 0 : selectedItems().first()->data(0, kPayloadRole).toInt()));
    });
    connect(this, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* item) { Q_EMIT opened(item->data(0, kPayloadRole).toString()); });
}

void ReplicaTable::setReplicas(const std::vector<Replica>& replicas) {
    const Extremes scale = scaleOf(replicas);
    std::vector<TreeRow> rows;
    rows.reserve(replicas.size());
    for (const Replica& replica : replicas)
        rows.push_back(rowOfReplica(replica, int(rows.size()), scale));
    setRows(rows);
    setColumnHidden(kSurplusColumn,
                    std::ranges::all_of(replicas, [](const Replica& each) { return each.surpluses.empty(); }));
}

} // namespace tidemark
