#include "ui/panels/verdict/event_table.h"

#include "model/analysis/answers/event_names.h"
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"

#include <QHeaderView>

namespace tidemark {
namespace {

constexpr std::size_t kMostEventRows = 300;
constexpr int kLogColumn = 5;
constexpr std::size_t kLongestLogCell = 56;
constexpr const char* kMinorKey = "minor";

struct Listed {
    const Finding* finding = nullptr;
    int number = 0; ///< Among those of its name.
};

TreeRow rowOfEvent(const Run& run, const Listed& listed, int ofAll, Bytes largest, bool minor) {
    const Finding& finding = *listed.finding;
    const auto change = changeBy(finding);
    const QString summary = qs(wordsFor(run, finding, false).summary);
    const std::vector<LogLine> log = logAt(run, finding, 1);
    const QColor colour = Theme::current().of(finding.kind());
    return {.key = QString("%1 %2").arg(isBareBreach(finding) ? "breach" : keyOf(finding.kind())).arg(listed.number),
            .parentKey = minor ? kMinorKey : "",
            .cells = {{qs(run.info.moment(finding.when.from)), toSeconds(finding.when.from)},
                      {.text = qs(eventName(finding)),
                       .note = ofAll > 1 ? QString("%1 of %2").arg(listed.number).arg(ofAll) : ""},
                      {.text = change ? qs(formatChange(*change)) : "",
                       .order = std::abs(change.value_or(0)),
                       .bold = true},
                      {.order = std::abs(change.value_or(0)),
                       .bar = double(std::abs(change.value_or(0))) / double(largest),
                       .ink = faded(colour, 0.6)},
                      {.text = summary, .tone = &Theme::muted},
                      {.text = log.empty() ? "" : qs(shortened(logTextOf(log.front()), kLongestLogCell)),
                       .tone = &Theme::muted}},
            .toolTip = summary,
            .payload = QVariant::fromValue(about::Event::of(finding))};
}

} // namespace

EventTable::EventTable(RunSession& session)
    : KeyedTree("Findings", {"Time", "Event", ">Change", "", "*What happened", "Log at that moment"}),
      m_session(session) {
    setRootIsDecorated(true);
    sortByColumn(0, Qt::AscendingOrder);
    connect(&session, &RunSession::updated, this, &EventTable::refresh);
    connect(&session.view(), &ViewState::subjectChanged, this, &EventTable::refresh);
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().isEmpty() && keyOf(selectedItems().first()) != kMinorKey)
            m_session.view().ask(selectedItems().first()->data(0, kPayloadRole).value<about::Event>());
    });
    connect(this, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        if (keyOf(item) != kMinorKey)
            m_session.view().showEvidence(item->data(0, kPayloadRole).value<about::Event>().when,
                                          m_session.snapshot().run->info);
    });
}

void EventTable::showEvent(QShowEvent*) {
    refresh();
}

void EventTable::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    if (!snapshot || !isVisible())
        return;
    const Findings& findings = snapshot.report->findings;
    const Subject& subject = m_session.view().subject();
    const auto* range = std::get_if<about::Range>(&subject);
    const bool ranged = range && range->when.from < range->when.to;
    const ProcessId picked = snapshot.options.process;
    const auto isMinor = [&](const Finding& finding) {
        return (finding.partOf ? findings[*finding.partOf] : finding).minor;
    };

    std::map<std::string, int> counts;
    std::vector<Listed> listed;
    Bytes largest = 1;
    for (const Finding& finding : findings) {
        const int number = ++counts[eventName(finding)];
        largest = std::max(largest, std::abs(changeBy(finding).value_or(0)));
        if ((!ranged || finding.when.overlaps(range->when)) &&
            (picked == ProcessId::Tree || finding.process == picked ||
             std::ranges::count(finding.lines, picked, &TrendLine::process) > 0))
            listed.push_back({&finding, number});
    }
    std::ranges::stable_sort(listed, std::greater(), [&](const Listed& each) {
        return std::tuple(each.finding->shown(), !isMinor(*each.finding), each.finding->bytes);
    });
    const std::int64_t leftOut = std::max<std::int64_t>(0, std::ssize(listed) - kMostEventRows);
    listed.resize(listed.size() - leftOut);

    std::vector<TreeRow> rows;
    if (const auto minor = std::ranges::count_if(listed, [&](const Listed& each) { return isMinor(*each.finding); });
        minor + leftOut > 0)
        rows.push_back({.key = kMinorKey,
                        .cells = {{"", INFINITY},
                                  {.text = qs(counted(minor + leftOut, "minor event")), .tone = &Theme::muted},
                                  {"", -1},
                                  {"", -1},
                                  {.text = leftOut > 0 ? "Only the largest are listed. Select a range for the rest."
                                                       : "Small, or not the program's doing.",
                                   .tone = &Theme::muted}}});
    for (const Listed& each : listed)
        rows.push_back(
            rowOfEvent(*snapshot.run, each, counts[eventName(*each.finding)], largest, isMinor(*each.finding)));
    setEmptyText(!snapshot.analysed                    ? "Events follow in a moment."
                 : ranged || picked != ProcessId::Tree ? "None in this selection. Press Esc to see the whole run again."
                                                       : "Nothing stands out from the noise.");
    setRows(rows);
    setColumnHidden(kLogColumn, snapshot.run->log->empty() || !snapshot.run->log->back().time);

    const QSignalBlocker quiet(this);
    const auto asked = std::ranges::find_if(rows, [&](const TreeRow& row) {
        return row.payload.isValid() && Subject(row.payload.value<about::Event>()) == subject;
    });
    asked == rows.end() ? clearSelection() : setCurrentItem(itemWithKey(asked->key));
}

} // namespace tidemark
