#include "ui/panels/verdict/findings_panel.h"

#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

#include <QPainter>
#include <QStyledItemDelegate>

namespace tidemark {
namespace {

/// From this many of a kind on, they share one card that opens.
constexpr std::size_t kFewestGrouped = 3;
constexpr std::size_t kMostInGroup = 100;

struct Card {
    QString title;
    QString text;
    std::optional<FindingKind> kind;
    std::optional<TimeRange> when;
};

class CardDelegate : public QStyledItemDelegate {
public:
    explicit CardDelegate(QTreeView* view) : QStyledItemDelegate(view), m_view(view) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const Card card = index.data(KeyedTree::kPayloadRole).value<Card>();
        const QRect text = textArea(QRect(0, 0, m_view->viewport()->width(), 10000), index);
        return {100, option.fontMetrics.boundingRect(text, Qt::TextWordWrap, card.text).height() +
                         option.fontMetrics.height() + 27};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const Card card = index.data(KeyedTree::kPayloadRole).value<Card>();
        const Theme& theme = Theme::current();
        const QRectF box = QRectF(cardArea(option.rect, index)).translated(0.5, 0.5);
        painter->save();
        painter->fillRect(option.rect, theme.panel);
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(option.state & (QStyle::State_Selected | QStyle::State_HasFocus) ? theme.accent : theme.border);
        painter->setBrush(theme.background);
        painter->drawRoundedRect(box, 6, 6);
        painter->setPen(Qt::NoPen);
        painter->setBrush(card.kind ? theme.of(*card.kind) : theme.muted);
        painter->drawRoundedRect(QRectF(box.left() + 1, box.top() + 7, 3.5, box.height() - 14), 1.5, 1.5);

        const QRect text = textArea(option.rect, index);
        painter->setPen(theme.muted);
        painter->drawText(text.adjusted(0, option.fontMetrics.height() + 3, 0, 0), Qt::TextWordWrap, card.text);
        if (index.model()->hasChildren(index))
            painter->drawText(text, Qt::AlignRight, m_view->isExpanded(index) ? "▾" : "▸");
        QFont bold = option.font;
        bold.setBold(true);
        painter->setFont(bold);
        painter->setPen(theme.text);
        painter->drawText(text, Qt::TextSingleLine,
                          QFontMetrics(bold).elidedText(card.title, Qt::ElideRight, text.width()));
        painter->restore();
    }

private:
    static QRect cardArea(const QRect& row, const QModelIndex& index) {
        return row.adjusted(index.parent().isValid() ? 24 : 10, 3, -10, -4);
    }
    static QRect textArea(const QRect& row, const QModelIndex& index) {
        return cardArea(row, index).adjusted(13, 8, -8, -2);
    }

    QTreeView* m_view;
};

TreeRow cardRow(const QString& key, const QString& parentKey, double order, const Card& card) {
    return {.key = key,
            .parentKey = parentKey,
            .cells = {{card.title + ". " + card.text, order}},
            .payload = QVariant::fromValue(card)};
}

/// A card that opens into one for each finding, or for the largest if there are very many.
void addGroup(std::vector<TreeRow>& rows, const Run& run, const QString& key, const Card& card,
              std::vector<const Finding*> findings) {
    rows.push_back(cardRow(key, {}, double(rows.size()), card));
    std::ranges::stable_sort(findings, std::greater(), &Finding::bytes);
    findings.resize(std::min(findings.size(), kMostInGroup));
    std::ranges::sort(findings);
    int number = 0;
    for (const Finding* finding : findings) {
        const Words words = wordsFor(run, *finding, false);
        rows.push_back(cardRow(QString("%1 %2").arg(key).arg(++number), key, double(rows.size()),
                               {qs(words.title), qs(words.summary), finding->kind(), finding->when}));
    }
}

Card restartsCard(const std::vector<const Finding*>& restarts) {
    const Time period = (restarts.back()->when.to - restarts.front()->when.from) / (restarts.size() - 1);
    const auto [least, most] = std::ranges::minmax(restarts, {}, &Finding::bytes);
    const std::string from = formatSize(least->bytes.value_or(0));
    const std::string to = formatSize(most->bytes.value_or(0));
    return {qs(counted(std::ssize(restarts), "restart")),
            qs("About every " + formatDuration(period) +
               (most->bytes ? "; they gave back " + from + (from == to ? " each." : " to " + to + ".") : ".")),
            FindingKind::Restart};
}

std::vector<TreeRow> cardsOf(const Run& run, const Findings& findings,
                             const std::function<bool(const Finding&)>& wanted) {
    std::map<const Finding*, std::vector<const Finding*>> members;
    std::vector<const Finding*> restarts;
    std::vector<const Finding*> minor;
    for (const Finding& finding : findings) {
        const Finding& speaker = finding.partOf ? findings[*finding.partOf] : finding;
        if (wanted(finding))
            (speaker.minor                            ? minor
             : finding.kind() == FindingKind::Restart ? restarts
                                                      : members[&speaker])
                .push_back(&finding);
    }
    std::vector<TreeRow> rows;
    std::map<FindingKind, int> numbers;
    for (const Finding* speaker : shownOf(findings)) {
        const bool loneRestart = restarts.size() < kFewestGrouped && std::ranges::count(restarts, speaker) > 0;
        const std::vector<const Finding*> own = loneRestart ? std::vector{speaker} : members[speaker];
        if (own.empty())
            continue;
        const QString key = QString("%1 %2").arg(keyOf(speaker->kind())).arg(++numbers[speaker->kind()]);
        const Words words = wordsFor(run, own.size() > 1 ? *speaker : *own.front(), own.size() > 1);
        if (own.size() > 1)
            addGroup(rows, run, key, {qs(words.title), qs(words.summary), speaker->kind()}, own);
        else
            rows.push_back(cardRow(key, {}, double(rows.size()),
                                   {qs(words.title), qs(words.summary), own.front()->kind(), own.front()->when}));
    }
    if (restarts.size() >= kFewestGrouped)
        addGroup(rows, run, "restart", restartsCard(restarts), restarts);
    if (!minor.empty())
        addGroup(rows, run, "minor",
                 {qs(counted(std::ssize(minor), "minor finding")), "Small, or not the program's doing."}, minor);
    return rows;
}

} // namespace

FindingsPanel::FindingsPanel(RunSession& session) : KeyedTree("Findings", {"*Finding"}), m_session(session) {
    setHeaderHidden(true);
    setIndentation(0);
    setUniformRowHeights(false);
    setExpandsOnDoubleClick(false);
    setVerticalScrollMode(ScrollPerPixel);
    setStyleSheet("QTreeView { background: transparent; }");
    setItemDelegate(new CardDelegate(this));
    sortByColumn(0, Qt::AscendingOrder);
    connect(&session, &RunSession::updated, this, &FindingsPanel::refresh);
    connect(&session.view(), &ViewState::selectionChanged, this, &FindingsPanel::refresh);
    connect(this, &QTreeWidget::itemClicked, this, &FindingsPanel::showEvidence);
    connect(this, &QTreeWidget::itemActivated, this, &FindingsPanel::showEvidence);
}

void FindingsPanel::resizeEvent(QResizeEvent* event) {
    KeyedTree::resizeEvent(event);
    scheduleDelayedItemsLayout();
}

void FindingsPanel::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    if (!snapshot)
        return;
    const auto& selection = m_session.view().viewport().selection;
    const bool ranged = selection && selection->from < selection->to && selection != m_ownSelection;
    const ProcessId picked = snapshot.options.process;
    std::vector<TreeRow> rows = cardsOf(*snapshot.run, snapshot.report->findings, [&](const Finding& finding) {
        return (!ranged || finding.when.overlaps(*selection)) &&
               (picked == ProcessId::Tree || finding.process == picked ||
                std::ranges::find(finding.lines, picked, &TrendLine::process) != finding.lines.end());
    });
    if (rows.empty())
        rows.push_back(cardRow("none", {}, 0,
                               !snapshot.analysed ? Card{"Reading the run…", "Findings follow in a moment."}
                               : ranged || picked != ProcessId::Tree
                                   ? Card{"None in this selection", "Press Esc to see the whole run again."}
                                   : Card{"No findings", "Nothing stands out from the noise."}));
    if (snapshot.analysed && !snapshot.run->info.live && !ranged && picked == ProcessId::Tree)
        rows.push_back(
            cardRow("next", {}, double(rows.size()), {"Next", qs(nextStepOf(*snapshot.run, *snapshot.report))}));
    for (const std::string& text : blindSpots(*snapshot.run, *snapshot.report))
        rows.push_back(cardRow("unseen " + qs(text), {}, double(rows.size()), {"Not seen", qs(text)}));
    setRows(rows);
    scheduleDelayedItemsLayout();
}

void FindingsPanel::showEvidence(QTreeWidgetItem* item) {
    const auto when = item->data(0, kPayloadRole).value<Card>().when;
    if (!when)
        return item->setExpanded(!item->isExpanded());
    m_ownSelection = when;
    m_session.view().showEvidence(*when, m_session.snapshot().run->info);
}

} // namespace tidemark
