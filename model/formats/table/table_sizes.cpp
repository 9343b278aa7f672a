// Chooses the columns that are a table's memory in use. They are added up only if they are one measure of several
// subjects, or name no measure at all.
#include "model/core/text.h"
#include "model/formats/table/table_layout.h"

#include <cmath>
#include <map>
#include <set>

namespace tidemark {
namespace {

using Column = TableLayout::SizeColumn;
using Role = Column::Role;

double sizeIn(const TableLayout& table, const Column& column, std::size_t row) {
    const auto size =
        table.quantityOf(row < column.cells.size() ? column.cells[row] : "").value_or(TableLayout::Quantity{});
    return size.number * double(size.unit ? size.unit : std::max<Bytes>(1, column.meaning.unit));
}

/// Some names can be ranked only beside the others.
void rankInContext(std::vector<Column>& columns) {
    const bool hasUsedOrFree = std::ranges::any_of(columns, [](const Column& column) {
        return nameHasAny(column.name, {"used", "usage", "free", "available"}) && !column.meaning.total;
    });
    for (Column& column : columns) {
        ColumnName& own = column.meaning;
        const auto isServiceBesideIt = [&](const Column& other) {
            return other.meaning.measure == own.measure && !other.meaning.subject.empty() &&
                   !other.meaning.kindOrService;
        };
        const bool constant = column.cells.size() > 2 &&
                              std::ranges::count(column.cells, column.cells.front()) == std::ssize(column.cells);
        // "Total" is the machine's memory or a heap's capacity, unless it is the total of a measure of use.
        if (own.total && own.rank >= ColumnName::NoMeasure && !own.metric &&
            !nameHasAny(column.name, {"used", "usage", "working", "private"}) && columns.size() > 1 &&
            (hasUsedOrFree || constant))
            own.rank = ColumnName::NotInUse;
        else if (own.kindOrService && own.rank > ColumnName::OneKind &&
                 std::ranges::none_of(columns, isServiceBesideIt))
            own.rank = ColumnName::OneKind;
    }
}

/// Empty if two measures are equally good.
std::vector<Column> ofBestMeasure(std::vector<Column> columns) {
    const auto merit = [](const Column& column) {
        return std::pair(column.meaning.rank, -std::ranges::count(column.meaning.measure, ' '));
    };
    const auto best = merit(std::ranges::max(columns, {}, merit));
    std::set<std::string> subjects; // Whose memory in use the table has, by any measure.
    for (const Column& column : columns)
        if (column.meaning.rank >= ColumnName::JustMemory && !column.meaning.subject.empty())
            subjects.insert(column.meaning.subject);
    std::erase_if(columns, [&](const Column& column) { return merit(column) != best; });
    const auto differs = [&](const Column& column) {
        return column.meaning.measure != columns.front().meaning.measure;
    };
    const auto isNamedTwice = [&](const Column& column) {
        return column.meaning.subject.empty() && std::ranges::count(columns, column.name, &Column::name) > 1;
    };
    if (best.first <= ColumnName::OneKind || std::ranges::any_of(columns, isNamedTwice) ||
        std::ranges::any_of(columns, differs))
        return {};
    // Beside "rss", "rss of the cache" is a part of it.
    const auto isWhole = [](const Column& column) { return column.meaning.subject.empty() && !column.meaning.total; };
    if (std::ranges::any_of(columns, isWhole))
        std::erase_if(columns, std::not_fn(isWhole));
    // A sum that leaves some of them out is the sum of nothing.
    for (const Column& column : columns)
        subjects.erase(column.meaning.subject);
    return columns.size() > 1 && !subjects.empty() ? std::vector<Column>() : columns;
}

std::vector<Column> withoutMeasure(const TableLayout& table, std::vector<Column> columns) {
    const bool headed = std::ranges::count(table.header, "") < std::ssize(table.header);
    std::erase_if(columns, [&](const Column& column) {
        return column.meaning.rank != ColumnName::NoMeasure || (headed && column.name.empty());
    });
    // docker's later pairs are I/O, in decimal units.
    const auto isPair = [](const Column& column) {
        return column.name.empty() && containsAny(column.cells.front(), {" / "});
    };
    if (const auto usage = std::ranges::find_if(columns, isPair); usage != columns.end())
        std::erase_if(columns, [&, first = usage->index](const Column& column) {
            return column.index != first && (!isPair(column) || !containsAny(column.cells.front(), {"iB"}));
        });
    const auto isStatistic = [](const Column& column) {
        return column.meaning.subject.empty() && !column.meaning.measure.empty();
    };
    if (!std::ranges::all_of(columns, isStatistic))
        std::erase_if(columns, isStatistic);
    const auto begins = [&](const Column& column) { return !std::ranges::all_of(column.cells, isBlankCell); };
    if (std::ranges::any_of(columns, [&](const Column& column) { return hasUnit(table, column); }))
        std::erase_if(columns, [&](const Column& column) { return !hasUnit(table, column) && begins(column); });
    // Rows that are different measures are never parts of one.
    if (headed && !table.measureColumn)
        return columns;
    // A bare number is the size only in a row that has no more than a time and a name besides.
    const bool isAllThereIs = table.width <= (table.dateColumn ? 4 : 3);
    return columns.size() == 1 && (headed || isAllThereIs || hasUnit(table, columns.front())) ? columns
                                                                                              : std::vector<Column>();
}

/// Drops what says one thing twice, as "rss_kb" and "rss_mb" do, and finds a total by its name or by its numbers.
void findTotal(const TableLayout& table, std::vector<Column>& parts) {
    std::map<std::pair<std::string, bool>, std::string> names;
    std::ranges::stable_sort(parts, std::greater(), [&](const Column& column) {
        return std::pair(hasUnit(table, column), column.cells.size());
    });
    std::erase_if(parts, [&](const Column& column) {
        return names.try_emplace({column.meaning.subject, column.meaning.total}, column.name).first->second !=
               column.name;
    });
    std::vector<double> sums(parts.empty() ? 0 : parts.back().cells.size());
    for (std::size_t row = 0; row < sums.size(); ++row)
        for (const Column& column : parts)
            sums[row] += sizeIn(table, column, row);
    for (Column& column : parts) {
        const auto isHalfOfAll = [&](std::size_t row) {
            return std::abs(2 * sizeIn(table, column, row) - sums[row]) <= sums[row] / 500;
        };
        if (parts.size() > 1 && (column.meaning.total ||
                                 (parts.size() > 2 && sums.size() > 2 && sums.front() != sums.back() &&
                                  std::ranges::all_of(std::views::iota(std::size_t(), sums.size()), isHalfOfAll)))) {
            column.role = Role::Total;
            return;
        }
    }
}

std::vector<Column> inUseAmong(const TableLayout& table, const std::vector<Column>& columns) {
    const bool measured =
        std::ranges::any_of(columns, [](const Column& column) { return column.meaning.rank > ColumnName::NoMeasure; });
    std::vector<Column> parts = measured ? ofBestMeasure(columns) : withoutMeasure(table, columns);
    findTotal(table, parts);
    return parts;
}

/// By its name in any case, or by its number. Where rows are measures, a name may fit several, and the best is meant.
std::vector<Column> called(const TableLayout& table, const std::vector<Column>& columns, std::string wanted) {
    const auto number = std::size_t(parseInteger(wanted).value_or(0));
    const bool isNumber = number > 0 && number <= table.choices.size() && std::ranges::count(table.header, wanted) == 0;
    if (isNumber && number > table.width)
        wanted = table.choices[number - 1];
    std::vector<Column> found;
    for (const bool exactly : {true, false}) {
        const auto is = [&](const std::string& name) {
            return exactly ? name == wanted : lowerCase(name) == lowerCase(wanted);
        };
        std::ranges::copy_if(columns, std::back_inserter(found), [&](const Column& column) {
            return isNumber && number <= table.width
                       ? column.index + 1 == number
                       : is(column.name) || is(column.label) || is(table.header[column.index]);
        });
        if (!found.empty())
            break;
    }
    return found.size() > 1 ? inUseAmong(table, found) : found;
}

} // namespace

bool hasUnit(const TableLayout& table, const Column& column) {
    return column.meaning.unit || std::ranges::any_of(column.cells, [&](const std::string& cell) {
               return table.quantityOf(cell).value_or(TableLayout::Quantity{}).unit != 0;
           });
}

void chooseSizes(TableLayout& table, std::vector<Column> candidates, const ImportOptions& options) {
    const std::span wanted = options.columns;
    std::vector<Column> counters = options.per.empty() ? std::vector<Column>() : called(table, candidates, options.per);
    counters.resize(std::min<std::size_t>(1, counters.size()));
    for (Column& counter : counters) {
        counter.role = Role::Counter;
        std::erase_if(candidates,
                      [&](const Column& each) { return each.index == counter.index && each.label == counter.label; });
    }
    rankInContext(candidates);
    if (wanted.empty())
        table.sizes = inUseAmong(table, candidates);
    for (const std::string& name : wanted) {
        const std::vector<Column> found = called(table, candidates, name);
        if (found.empty()) {
            table.sizes.clear();
            break;
        }
        table.sizes.insert(table.sizes.end(), found.begin(), found.end());
    }
    for (const Column& column : table.sizes.empty() ? candidates : table.sizes)
        if (column.meaning.percentage)
            table.percentages = column.name;
    std::set<std::pair<std::size_t, std::string>> chosen;
    std::set<std::string> subjects;
    std::set<std::pair<std::string, Metric>> metrics;
    for (Column& part : table.sizes) {
        // Whatever is the memory in use is drawn and judged, so it cannot go by a metric that never is.
        if (part.meaning.metric != Metric::Pss)
            part.meaning.metric = Metric::Rss;
        chosen.emplace(part.index, part.label);
        subjects.insert(part.meaning.subject);
        metrics.emplace(part.meaning.subject, *part.meaning.metric);
    }
    for (Column& column : candidates) {
        const ColumnName& meaning = column.meaning;
        if (chosen.contains({column.index, column.label}))
            continue;
        if (chosen.empty() || std::ranges::count(table.sizes, column.name, &Column::name) > 0 ||
            (meaning.rank <= ColumnName::NoMeasure && !(meaning.kindOrService && hasUnit(table, column)))) {
            if (!(chosen.empty() ? meaning.percentage : column.name.empty()))
                table.leftOut.push_back(table.nameOf(column));
            continue;
        }
        const bool isMetric = meaning.metric && meaning.metric != Metric::Rss && subjects.contains(meaning.subject) &&
                              !meaning.total && !nameHasAny(column.name, {"free"}) &&
                              metrics.emplace(meaning.subject, *meaning.metric).second;
        column.role = isMetric ? Role::Metric : Role::Other;
        table.sizes.push_back(column);
    }
    if (!table.sizes.empty())
        table.sizes.insert(table.sizes.end(), counters.begin(), counters.end());
}

} // namespace tidemark
