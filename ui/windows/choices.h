// The controls above a timeline: rows of segments, and menus of choices.
#pragma once

#include "model/analysis/holders/groups.h"

#include <QActionGroup>
#include <QBoxLayout>
#include <QMenu>
#include <QToolButton>

namespace tidemark {

/// Actions of which one is checked. Each is named by its text, and has its position as its data.
QActionGroup* makeChoice(QWidget* owner, const QStringList& texts, const std::function<void(int)>& chosen);
void check(QActionGroup& choice, int position);

/// Shows a choice as buttons side by side.
QWidget* makeSegments(const QString& name, const QList<QAction*>& actions);

/// Adds a button to `row`, and returns the menu that it opens.
QMenu* addMenuButton(QBoxLayout& row, const QString& text);

/// "Group by": the usual dimensions as segments, and all of them in a menu.
class DimensionChoice : public QWidget {
    Q_OBJECT

public:
    DimensionChoice();

    /// Only what all the runs have can be chosen.
    void show(std::optional<Dimension> dimension, std::initializer_list<const Run*> runs);

Q_SIGNALS:
    /// Empty for no breakdown.
    void chosen(std::optional<Dimension> dimension);

private:
    QActionGroup* m_choice = nullptr;
    QToolButton* m_more = nullptr;
};

} // namespace tidemark
