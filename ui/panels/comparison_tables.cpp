#include "ui/panels/comparison_tables.h"

#include "model/analysis/wording/comparison_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

/// No printable name begins with a line break.
constexpr const char* kWithinNoise = "\nwithin noise";

/// With `named`, the second and third columns are headed by the names of the sides.
KeyedTree* tableOf(CompareSession& session, const QString& name, const QStringList& headings, bool named,
                   const std::function<std::vector<TreeRow>(const Comparison&, KeyedTree&)>& rowsOfComparison) {
    auto* table = new KeyedTree(name, headings);
    QObject::connect(&session, &CompareSession::updated, table,
                     [=, &session, shown = std::shared_ptr<const Comparison>()]() mutable {
                         if (std::exchange(shown, session.compared().comparison) == shown)
                             return;
                         for (int column = 1; column <= 2 && named; ++column)
                             table->headerItem()->setText(column,
                                                          qs(shortened((column == 1 ? shown->a : shown->b).name, 26)));
                         table->setRows(rowsOfComparison(*shown, *table));
                     });
    return table;
}

} // namespace

KeyedTree* makeFiguresTable(CompareSession& session) {
    KeyedTree* figures =
        tableOf(session, "Figures", {"*", ">A", ">B", ">Change"}, true, [](const Comparison& comparison, KeyedTree&) {
            std::vector<TreeRow> rows;
            for (const auto& [what, a, b, change] : figureRows(comparison))
                rows.push_back({.key = qs(what), .cells = {{qs(what)}, {qs(a)}, {qs(b)}, {qs(change)}}});
            return rows;
        });
    figures->setSortingEnabled(false);
    return figures;
}

KeyedTree* makeDifferencesTable(CompareSession& session) {
    KeyedTree* differences = tableOf(
        session, "Differences", {"*Group", ">A", ">B", ">Change", ""}, true,
        [](const Comparison& comparison, KeyedTree& table) {
            constexpr std::size_t kMostDifferences = 500;
            table.headerItem()->setText(0, groupingOf(comparison.dimension).label);
            table.setEmptyText(comparison.alike ? "Neither run has a group at that moment."
                                                : "Unlike metrics are not subtracted.");
            std::vector<TreeRow> rows;
            GroupDifference rest;
            std::int64_t others = 0;
            for (const GroupDifference& group :
                 std::span(comparison.groups).first(std::min(comparison.groups.size(), kMostDifferences))) {
                const QString name = qs(printable(group.name));
                const auto tone = !group.significant ? &Theme::muted : group.b > group.a ? &Theme::alarm : &Theme::good;
                const double largest =
                    std::max<double>(1, std::abs(comparison.groups.front().b - comparison.groups.front().a));
                const bool renamed = !group.nameInB.empty() && group.nameInB != group.name;
                rows.push_back(
                    {.key = name + qs(group.nameInB),
                     .parentKey = group.significant ? "" : kWithinNoise,
                     .cells = {{.text = name, .isName = true},
                               sizeCell(group.a),
                               sizeCell(group.b),
                               {.text = qs(formatChange(group.b - group.a)),
                                .order = std::abs(group.b - group.a),
                                .tone = tone,
                                .bold = group.significant},
                               {.order = std::abs(group.b - group.a),
                                .tone = tone,
                                .bar = double(std::abs(group.b - group.a)) / largest}},
                     .toolTip =
                         name + (renamed ? qs("\nIn " + comparison.b.name + ": " + printable(group.nameInB)) : ""),
                     .payload = QStringList{name, qs(printable(group.nameInB))}});
                if (!group.significant) {
                    rest.a += group.a;
                    rest.b += group.b;
                    ++others;
                }
            }
            if (others > 0)
                rows.insert(rows.begin(), {.key = kWithinNoise,
                                           .cells = {{qs(counted(others, "group")) + " with no significant change"},
                                                     {qs(formatSize(rest.a)), -1},
                                                     {qs(formatSize(rest.b)), -1},
                                                     {"", -1}}});
            return rows;
        });
    differences->setRootIsDecorated(true);
    differences->sortByColumn(3, Qt::DescendingOrder);
    return differences;
}

KeyedTree* makeChangedFindingsTable(CompareSession& session) {
    KeyedTree* changed =
        tableOf(session, "Changed findings", {"", "*Finding"}, false, [](const Comparison& comparison, KeyedTree&) {
            std::vector<TreeRow> rows;
            const auto add = [&](const char* what, const std::string& text) {
                rows.push_back(
                    {.key = QString::number(rows.size()), .cells = {{what}, {qs(text)}}, .toolTip = qs(text)});
            };
            for (const Finding& finding : comparison.appeared)
                add("Appeared", wordsFor(*comparison.b.run, finding).both());
            for (const Finding& finding : comparison.wentAway)
                add("Went away", wordsFor(*comparison.a.run, finding).both());
            for (const std::string& pattern : sharedNotchPatterns(comparison.a, comparison.b))
                add("In both", pattern);
            return rows;
        });
    changed->setEmptyText("No kind of finding appeared or went away.");
    return changed;
}

} // namespace tidemark
