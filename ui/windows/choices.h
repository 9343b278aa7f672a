// The drop-down lists above a timeline.
#pragma once

#include "model/analysis/groups.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QShortcut>
#include <QStandardItemModel>

namespace tidemark {

inline QComboBox* addChoice(QHBoxLayout& row, const QString& name, const QStringList& items = {}) {
    auto* choice = new QComboBox;
    choice->setObjectName(name);
    choice->setAccessibleName(name);
    choice->setToolTip(name);
    choice->addItems(items);
    choice->setMinimumWidth(90);
    row.addWidget(choice);
    return choice;
}

inline void offer(QComboBox& choice, int index, bool available, const QString& explanation) {
    QStandardItem* item = static_cast<QStandardItemModel*>(choice.model())->item(index);
    item->setEnabled(available);
    item->setToolTip(explanation);
}

/// Each entry's data is the dimension's key.
inline QComboBox* addDimensionChoice(QHBoxLayout& row) {
    QComboBox* choice = addChoice(row, "Break down by", {"No breakdown"});
    choice->setToolTip("Break down by (Alt+B)");
    QObject::connect(new QShortcut(QKeySequence("Alt+B"), choice), &QShortcut::activated, choice,
                     [choice] { choice->setFocus(); });
    for (const Dimension& dimension : kDimensions)
        choice->addItem("By " + qs(dimension.counts ? dimension.label : lowerCase(dimension.label)), dimension.key);
    return choice;
}

inline void offerDimensions(QComboBox& choice, std::initializer_list<const Run*> runs) {
    for (int i = 0; i < int(kDimensions.size()); ++i) {
        const bool available =
            std::ranges::all_of(runs, [&](const Run* run) { return hasDimension(*run, kDimensions[i]); });
        offer(choice, i + 1, available, available ? "" : kDimensions[i].missing);
    }
}

} // namespace tidemark
