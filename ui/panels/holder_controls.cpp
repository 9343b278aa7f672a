#include "ui/panels/holder_controls.h"

#include "model/core/text.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>

namespace tidemark {
namespace {

using Kind = HeapQuestion::Kind;

QCheckBox* treeSwitch(HolderQueries& queries, const QString& text, const QString& help,
                      bool CallTreeOptions::* option) {
    auto* box = new QCheckBox(text);
    box->setObjectName(text);
    box->setToolTip(help);
    QObject::connect(box, &QCheckBox::clicked, &queries, [&queries, option](bool on) {
        queries.editChoice([&](HolderChoice& choice) { choice.tree.*option = on; });
    });
    QObject::connect(&queries, &HolderQueries::choiceChanged, box,
                     [&queries, box, option] { box->setChecked(queries.choice().tree.*option); });
    return box;
}

QComboBox* questionChoice(HolderQueries& queries) {
    auto* choice = new QComboBox;
    choice->setObjectName("Question");
    choice->setAccessibleName("What to count");
    choice->addItems({"Live, or change in a range", "Allocated in a range, never freed", "All allocations of the run"});
    QObject::connect(choice, &QComboBox::activated, &queries, [&queries](int index) {
        queries.editChoice([&](HolderChoice& chosen) {
            chosen.ofRange = index == 1 ? Kind::Surviving : Kind::Changed;
            chosen.allAllocations = index == 2;
        });
    });
    QObject::connect(&queries, &HolderQueries::choiceChanged, choice, [&queries, choice] {
        choice->setCurrentIndex(queries.choice().allAllocations ? 2 : queries.choice().ofRange == Kind::Surviving);
    });
    return choice;
}

} // namespace

QWidget* withHolderControls(HolderQueries& queries, QWidget* panel, bool ofStacks, QWidget* extra) {
    auto* caption = new ElidedLabel;
    caption->setObjectName("caption");
    caption->setProperty("tone", "muted");
    auto* site = new QPushButton;
    site->setObjectName("site");
    site->hide();
    QComboBox* question = questionChoice(queries);
    auto* peak = new QPushButton("At the peak");
    peak->setObjectName("peak");
    auto* row = new QHBoxLayout;
    row->setContentsMargins(10, 4, 10, 2);
    row->setSpacing(8);
    row->addWidget(caption, 1);
    for (QWidget* control : std::initializer_list<QWidget*>{site, peak, question})
        row->addWidget(control);
    if (ofStacks) {
        row->addWidget(treeSwitch(queries, "Bottom-up",
                                  "Start from the functions that allocate, and go out to their callers",
                                  &CallTreeOptions::inverted));
        row->addWidget(treeSwitch(queries, "Plumbing", "Show the frames of allocators and standard libraries",
                                  &CallTreeOptions::plumbing));
    }
    if (extra)
        row->addWidget(extra);
    auto* whole = new QWidget;
    whole->setProperty("surface", true);
    auto* column = new QVBoxLayout(whole);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(row);
    column->addWidget(panel, 1);

    QObject::connect(peak, &QPushButton::clicked, &queries, &HolderQueries::selectPeak);
    QObject::connect(site, &QPushButton::clicked, &queries,
                     [&queries] { queries.editChoice([](HolderChoice& choice) { choice.tree.site.clear(); }); });
    QObject::connect(&queries, &HolderQueries::answered, whole, [=, &queries] {
        const Holders& holders = *queries.holders();
        caption->setFullText(ofStacks ? holders.stacksCaption : holders.caption);
        question->setVisible(ofStacks ? !holders.stacksCaption.isEmpty()
                                      : holders.dimension && holders.dimension->fromStacks);
        site->setText("Only " + qs(shortened(printable(queries.choice().tree.site), 32)).replace('&', "&&") + "  ✕");
        site->setVisible(ofStacks && !queries.choice().tree.site.empty());
    });
    return whole;
}

QLineEdit* makeSearchField(const QString& accessibleName) {
    auto* search = new QLineEdit;
    search->setObjectName("find");
    search->setPlaceholderText("Search");
    search->setAccessibleName(accessibleName);
    search->setClearButtonEnabled(true);
    search->setMaximumWidth(170);
    return search;
}

QString noStacksText(const HolderQueries& queries) {
    if (!queries.holders()->stacksCaption.isEmpty())
        return "Nothing was sampled for this selection.";
    return queries.session().live() ? "No stacks yet. Choose Record > Start recording stacks."
                                    : "This run has no stacks. " + QString(kNeedsStacks);
}

QString errorText(Bytes error) {
    return error == 0 ? "exact" : "±" + qs(formatSize(error));
}

} // namespace tidemark
