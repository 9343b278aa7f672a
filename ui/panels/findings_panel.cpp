#include "ui/panels/findings_panel.h"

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

Card groupCard(FindingKind kind, const std::vector<const Finding*>& findings) {
    const TimeRange when{findings.front()->when.from, findings.back()->when.to};
    std::string noun = kind == FindingKind::OomKill            ? "OOM kill"
                       : kind == FindingKind::Killed           ? "killed process"
                       : kind == FindingKind::AllocationFailed ? "failed allocation"
                                                               : keyOf(kind);
    std::ranges::replace(noun, '_', ' ');
    if ((kind >= FindingKind::Pressure && kind <= FindingKind::Doubling) || kind == FindingKind::MatchingNotches)
        noun += " finding";
    if (kind == FindingKind::CopyOnWrite)
        noun = "copy-on-write process";
    const auto [least, most] = std::ranges::minmax(findings, {}, &Finding::bytes);
    std::string text = "From " + formatElapsed(when.from) + " to " + formatElapsed(when.to);
    if (kind == FindingKind::Restart)
        text = "About every " + formatDuration(when.length() / (findings.size() - 1));
    if (least->bytes && most->bytes) {
        const std::string from = formatSize(*least->bytes);
        const std::string to = formatSize(*most->bytes);
        text +=
            (kind == FindingKind::Restart ? "; they gave back " : "; ") + from + (from == to ? " each" : " to " + to);
    }
    return {qs(counted(std::ssize(findings), noun)), qs(text + "."), kind};
}

void addCards(std::vector<TreeRow>& rows, FindingKind kind, std::vector<const Finding*> findings) {
    const QString groupKey = findings.size() >= kFewestGrouped && kind != FindingKind::Growth ? keyOf(kind) : QString();
    if (!groupKey.isEmpty())
        rows.push_back(cardRow(groupKey, {}, double(rows.size()), groupCard(kind, findings)));
    if (findings.size() > kMostInGroup) {
        std::ranges::stable_sort(findings, std::greater(), &Finding::bytes);
        findings.resize(kMostInGroup);
        std::ranges::sort(findings);
    }
    int number = 0;
    for (const Finding* finding : findings)
        rows.push_back(cardRow(QString("%1 %2").arg(keyOf(kind)).arg(++number), groupKey, double(rows.size()),
                               {qs(finding->title), qs(finding->summary), kind, finding->when}));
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
    std::map<FindingKind, std::vector<const Finding*>> byKind;
    for (const Finding& finding : snapshot.report->findings)
        if ((!ranged || finding.when.overlaps(*selection)) &&
            (picked == ProcessId::Tree || finding.process == picked ||
             std::ranges::find(finding.lines, picked, &TrendLine::process) != finding.lines.end()))
            byKind[finding.kind].push_back(&finding);

    std::vector<TreeRow> rows;
    for (const auto& [kind, findings] : byKind)
        addCards(rows, kind, findings);
    if (rows.empty())
        rows.push_back(cardRow("none", {}, 0,
                               !snapshot.analysed ? Card{"Reading the run…", "Findings follow in a moment."}
                               : ranged || picked != ProcessId::Tree
                                   ? Card{"None in this selection", "Press Esc to see the whole run again."}
                                   : Card{"No findings", "Nothing stands out from the noise."}));
    for (const std::string& text : snapshot.report->notSeen)
        rows.push_back(cardRow("unseen " + qs(text), {}, double(rows.size()), {"Not seen", qs(text)}));
    setRows(rows);
    scheduleDelayedItemsLayout();
}

void FindingsPanel::showEvidence(QTreeWidgetItem* item) {
    const auto when = item->data(0, kPayloadRole).value<Card>().when;
    if (!when)
        return item->setExpanded(!item->isExpanded());
    const RunInfo& info = m_session.snapshot().run->info;
    const Time margin = std::max(when->length() / 8, std::min(40 * info.interval, info.duration / 8));
    m_ownSelection = when;
    m_session.view().editViewport([&](Viewport& viewport) {
        viewport.zoom = TimeRange{when->from - margin, when->to + margin};
        viewport.selection = when;
    });
}

} // namespace tidemark
