#include "ui/panels/holders/span_table.h"

#include "model/core/text.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostSpanRows = 500;
constexpr int kKeptColumn = 1;
constexpr int kTimesColumn = 5;

TreeRow rowOfSpan(const Run& run, const SpanFigures& span, Bytes largest, const QColor& colour) {
    const std::string name = printable(span.name);
    Cell kept = sizeCell(span.kept);
    kept.bold = span.keptMuch();
    return {.key = qs(name),
            .cells = {{.text = qs(name), .note = qs(span.line)},
                      kept,
                      {.text = span.error > 0 ? "±" + qs(formatSize(span.error)) : "",
                       .order = span.error,
                       .tone = &Theme::muted},
                      {.order = span.kept.value_or(0),
                       .bar = double(span.kept.value_or(0)) / double(largest),
                       .ink = colour},
                      sizeCell(span.peak),
                      {qs(formatCount(span.count)), span.count},
                      {qs(run.info.moment(span.when.from)), toSeconds(span.when.from)}},
            .toolTip = qs(name),
            .payload = QVariant::fromValue(about::Group{Dimension::Span, name})};
}

} // namespace

SpanTable::SpanTable(RunSession& session)
    : KeyedTree("Spans", {"*Span", ">Kept", ">Error", "", ">Own peak", ">Times", ">From"}), m_session(session) {
    sortByColumn(kKeptColumn, Qt::DescendingOrder);
    setEmptyText("None in this selection.");
    connect(&session, &RunSession::updated, this, &SpanTable::refresh);
    connect(&session.view(), &ViewState::selectionChanged, this, &SpanTable::refresh);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().isEmpty())
            m_session.view().ask(selectedItems().first()->data(0, kPayloadRole).value<about::Group>(),
                                 ViewState::Regroup::No);
    });
    connect(this, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        const Snapshot& snapshot = m_session.snapshot();
        for (const SpanFigures& span : snapshot.report->spans)
            if (qs(printable(span.name)) == keyOf(item))
                m_session.view().showEvidence(span.when, snapshot.run->info);
    });
}

void SpanTable::showEvent(QShowEvent*) {
    refresh();
}

void SpanTable::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    if (!snapshot || !isVisible())
        return;
    const Theme& theme = Theme::current();
    QHash<QString, QColor> colours;
    for (const Band& band : snapshot.scene->bands)
        colours[band.name] = theme.series(band.colour);
    Bytes largest = kMiB;
    bool repeat = false;
    for (const SpanFigures& span : snapshot.report->spans) {
        largest = std::max(largest, span.kept.value_or(0));
        repeat |= span.count > 1;
    }
    const auto selection = m_session.view().viewport().selection;
    std::vector<TreeRow> rows;
    for (const SpanFigures& span : snapshot.report->spans) {
        if (rows.size() == kMostSpanRows || (selection && !span.when.overlaps(*selection)))
            continue;
        const QColor colour = colours.value(qs(printable(span.name)));
        rows.push_back(
            rowOfSpan(*snapshot.run, span, largest, colour.isValid() ? colour : theme.series(Theme::kOther)));
        rows.back().swatch = colour;
    }
    setRows(rows);
    setColumnHidden(kTimesColumn, !repeat);
    headerItem()->setText(0, qs(capitalised(snapshot.run->spanNoun())));
}

} // namespace tidemark
