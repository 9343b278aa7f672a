#include "ui/panels/process_table.h"

#include "model/core/text.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostFoldedRows = 300;
constexpr int kGrowthColumn = 9;

TreeRow generationRow(const Run& run, const Lane& lane, std::size_t index, std::optional<TimeRange> selection) {
    const Generation& generation = lane.generations[index];
    const Process& process = *run.process(generation.process);
    const Series& rss = run.seriesOf(Metric::Rss, process.id);
    const TimeRange range = selection.value_or(generation.shape.judged ? generation.shape.steady : generation.life);
    const auto before = rss.valueAt(std::clamp(range.from, generation.life.from, generation.life.to));
    const auto after = rss.valueAt(std::clamp(range.to, generation.life.from, generation.life.to));
    const Growth* growth = generation.trend.ongoingGrowth();
    const bool replaced = !lane.folded && index + 1 < lane.generations.size();
    const QString ending = generation.life.to < process.life.to ? "restarted"
                           : !process.ended && run.info.live    ? "running"
                                                                : qs(process.ending());
    return {.key = QString("%1 %2").arg(int(process.id)).arg(generation.life.from.count()),
            .parentKey = lane.folded ? "folded" : "",
            .cells = {{qs(lane.folded ? printable(process.name) : lane.name)},
                      {process.pid ? QString::number(*process.pid) : "–", process.pid.value_or(0)},
                      {qs(run.info.moment(generation.life.from)), toSeconds(generation.life.from)},
                      {qs(formatDuration(generation.life.length())), toSeconds(generation.life.length())},
                      sizeCell(after),
                      before && after ? Cell{qs(formatChange(*after - *before)), *after - *before} : Cell{"–", 0},
                      sizeCell(process.peakRss),
                      sizeCell(process.peakPss),
                      sizeCell(generation.shape.judged ? std::optional(generation.shape.baseline) : std::nullopt),
                      growth ? Cell{qs(formatRate(growth->rate, run.info.duration)), growth->rate}
                             : Cell{generation.trend.decided() ? "none" : "–", 0},
                      {ending +
                       (replaced ? ", gave back " + qs(formatSize(givenBack(generation, lane.generations[index + 1])))
                                 : "")}},
            .toolTip = qs(shortened(printable(process.command), 600)),
            .payload = int(process.id)};
}

} // namespace

ProcessTable::ProcessTable(RunSession& session)
    : KeyedTree("Processes", {"Role", ">PID", ">Started", ">Lifetime", ">RSS", ">Change", ">Peak RSS", ">Peak PSS",
                              ">Baseline", ">Growth", "Ending"}),
      m_session(session) {
    sortByColumn(kGrowthColumn, Qt::DescendingOrder);
    setEmptyText("No process was running in this selection.");
    connect(&session, &RunSession::updated, this, &ProcessTable::refresh);
    connect(&session.view(), &ViewState::selectionChanged, this, &ProcessTable::refresh);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        const auto process =
            ProcessId(selectedItems().isEmpty() ? 0 : selectedItems().first()->data(0, kPayloadRole).toInt());
        process == ProcessId::Tree ? m_session.view().showEverything() : m_session.view().ask(about::Worker{process});
    });
}

void ProcessTable::showEvent(QShowEvent*) {
    refresh();
}

void ProcessTable::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    if (!snapshot || !isVisible())
        return;
    const Run& run = *snapshot.run;
    const auto selection = m_session.view().viewport().selection;
    std::vector<TreeRow> rows;
    for (const Lane& lane : snapshot.report->lanes.lanes) {
        std::vector<std::size_t> shown;
        for (std::size_t i = 0; i < lane.generations.size(); ++i)
            if (!selection || lane.generations[i].life.overlaps(*selection))
                shown.push_back(i);
        if (lane.folded && !shown.empty()) {
            rows.push_back({.key = "folded", .cells = {{QString("%1 short-lived").arg(shown.size())}}});
            std::ranges::stable_sort(shown, std::greater(),
                                     [&](std::size_t i) { return run.process(lane.generations[i].process)->peakRss; });
            shown.resize(std::min(shown.size(), kMostFoldedRows));
            setRootIsDecorated(true);
        }
        for (const std::size_t i : shown)
            rows.push_back(generationRow(run, lane, i, selection));
    }
    setRows(rows);
    const QSignalBlocker quiet(this);
    const int picked = int(m_session.view().options().process);
    if (!selectedItems().isEmpty() && selectedItems().first()->data(0, kPayloadRole).toInt() == picked)
        return;
    const auto row = std::ranges::find(rows, QVariant(picked), &TreeRow::payload);
    row == rows.end() ? clearSelection() : setCurrentItem(itemWithKey(row->key));
}

} // namespace tidemark
