#include "ui/windows/choices.h"

#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QShortcut>

namespace tidemark {
namespace {

constexpr std::array<std::pair<std::string_view, const char*>, 4> kSegments{
    {{"owner", "Owner"}, {"type", "Type"}, {"line", "Line"}, {"process", "Process"}}};

int positionOf(std::string_view dimension) {
    const auto* found = std::ranges::find(kDimensions, dimension, &Dimension::key);
    return found == kDimensions.end() ? 0 : int(found - kDimensions.begin()) + 1;
}

} // namespace

QActionGroup* makeChoice(QWidget* owner, const QStringList& texts, const std::function<void(int)>& chosen) {
    auto* choice = new QActionGroup(owner);
    for (const QString& text : texts) {
        QAction* action = choice->addAction(text);
        action->setObjectName(text);
        action->setCheckable(true);
        action->setData(int(choice->actions().size()) - 1);
    }
    check(*choice, 0);
    QObject::connect(choice, &QActionGroup::triggered, owner,
                     [chosen](const QAction* action) { chosen(action->data().toInt()); });
    return choice;
}

void check(QActionGroup& choice, int position) {
    choice.actions().at(position)->setChecked(true);
}

QWidget* makeSegments(const QString& name, const QList<QAction*>& actions) {
    auto* segments = new QWidget;
    segments->setAccessibleName(name);
    segments->setProperty("segments", true);
    auto* row = new QHBoxLayout(segments);
    row->setContentsMargins(2, 2, 2, 2);
    row->setSpacing(0);
    for (QAction* action : actions) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setFocusPolicy(Qt::TabFocus);
        row->addWidget(button);
    }
    return segments;
}

QMenu* addMenuButton(QBoxLayout& row, const QString& text) {
    auto* button = new QToolButton;
    button->setText(text + " ▾");
    button->setAccessibleName(text);
    button->setProperty("quiet", true);
    button->setFocusPolicy(Qt::TabFocus);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    button->menu()->setToolTipsVisible(true);
    row.addWidget(button);
    return button->menu();
}

DimensionChoice::DimensionChoice() {
    QStringList texts{"No breakdown"};
    for (const Dimension& dimension : kDimensions)
        texts << dimension.label;
    m_choice = makeChoice(
        this, texts, [this](int position) { Q_EMIT chosen(position == 0 ? "" : kDimensions.at(position - 1).key); });
    QList<QAction*> usual;
    for (const auto& [key, word] : kSegments) {
        usual << m_choice->actions().at(positionOf(key));
        usual.last()->setIconText(word);
    }
    QWidget* segments = makeSegments("Group by", usual);
    QMenu* more = addMenuButton(*static_cast<QBoxLayout*>(segments->layout()), "More");
    more->addActions(m_choice->actions());
    m_more = static_cast<QToolButton*>(more->parentWidget());
    m_more->setToolTip("All breakdowns (Alt+B)");
    m_more->setFixedWidth(fontMetrics().horizontalAdvance("Mapping ▾") + 24);
    connect(new QShortcut(QKeySequence("Alt+B"), this), &QShortcut::activated, m_more, &QToolButton::showMenu);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(8, 0, 0, 0);
    row->addWidget(plainLabel("Group by", "muted"));
    row->addWidget(segments);
}

void DimensionChoice::show(const std::string& dimension, std::initializer_list<const Run*> runs) {
    for (const Dimension& each : kDimensions) {
        QAction* action = m_choice->actions().at(positionOf(each.key));
        action->setEnabled(std::ranges::all_of(runs, [&](const Run* run) { return hasDimension(*run, each); }));
        action->setToolTip(action->isEnabled() ? each.label : each.missing);
    }
    check(*m_choice, positionOf(dimension));
    const bool inMenu = !dimension.empty() &&
                        std::ranges::none_of(kSegments, [&](const auto& usual) { return usual.first == dimension; });
    m_more->setText((inMenu ? asSentence(qs(dimension)) : "More") + " ▾");
    m_more->setCheckable(inMenu);
    m_more->setChecked(inMenu);
}

} // namespace tidemark
