// Chooses the columns that are a table's memory in use. They are added up only if they are one measure of several
// subjects, or name no measure at all.
#include "model/formats/table/table_layout.h"

#include <cmath>
#include <map>
#include <set>

namespace tidemark {
namespace {

using Column = TableLayout::SizeColumn;
using Role = Column::Role;

bool hasUnit(const TableLayout& table, const TableRows& rows, const Column& column) {
    return column.meaning.unit || std::ranges::any_of(rows, [&](const auto& row) {
               return table.quantityOf(row[column.index]).value_or(TableLayout::Quantity{}).unit != 0;
           });
}

double sizeIn(const TableLayout& table, const std::vector<std::string>& row, const Column& column) {
    const auto size = table.quantityOf(row[column.index]).value_or(TableLayout::Quantity{});
    return size.number * double(size.unit ? size.unit : std::max<Bytes>(1, column.meaning.unit));
}

/// Some names can be ranked only beside the others.
void rankInContext(const TableLayout& table, const TableRows& rows, std::vector<Column>& columns) {
    const bool hasUsedOrFree = std::ranges::any_of(columns, [](const Column& column) {
        return nameHasAny(column.name, {"used", "usage", "free", "available"}) && !column.meaning.total;
    });
    for (Column& column : columns) {
        ColumnName& own = column.meaning;
        const auto isServiceBesideIt = [&](const Column& other) {
            return other.meaning.measure == own.measure && !other.meaning.subject.empty() &&
                   !other.meaning.kindOrService;
        };
        const bool constant = rows.size() > 2 && std::ranges::all_of(rows, [&](const auto& row) {
                                  return sizeIn(table, row, column) == sizeIn(table, rows.front(), column);
                              });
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
    std::erase_if(columns, [&](const Column& column) { return merit(column) != best; });
    const auto differs = [&](const Column& column) {
        return column.meaning.measure != columns.front().meaning.measure;
    };
    if (best.first <= ColumnName::OneKind || std::ranges::any_of(columns, differs))
        return {};
    // Beside "rss", "rss of the cache" is a part of it.
    const auto isWhole = [](const Column& column) { return column.meaning.subject.empty() && !column.meaning.total; };
    if (std::ranges::any_of(columns, isWhole))
        std::erase_if(columns, std::not_fn(isWhole));
    return columns;
}

std::vector<Column> withoutMeasure(const TableLayout& table, const TableRows& rows, std::vector<Column> columns) {
    const bool headed = std::ranges::count(table.header, "") < std::ssize(table.header);
    std::erase_if(columns, [&](const Column& column) {
        return column.meaning.rank != ColumnName::NoMeasure || (headed && column.name.empty());
    });
    const auto isStatistic = [](const Column& column) {
        return column.meaning.subject.empty() && !column.meaning.measure.empty();
    };
    if (!std::ranges::all_of(columns, isStatistic))
        std::erase_if(columns, isStatistic);
    const auto begins = [&](const Column& column) {
        return std::ranges::any_of(rows, [&](const auto& row) { return !isBlankCell(row[column.index]); });
    };
    if (std::ranges::any_of(columns, [&](const Column& column) { return hasUnit(table, rows, column); }))
        std::erase_if(columns, [&](const Column& column) { return !hasUnit(table, rows, column) && begins(column); });
    return headed || columns.size() == 1 ? columns : std::vector<Column>();
}

/// Drops what says one thing twice, as "rss_kb" and "rss_mb" do, and finds a total by its name or by its numbers.
void findTotal(const TableLayout& table, const TableRows& rows, std::vector<Column>& parts) {
    std::map<std::pair<std::string, bool>, std::string> names;
    std::ranges::stable_partition(parts, [&](const Column& column) { return hasUnit(table, rows, column); });
    std::erase_if(parts, [&](const Column& column) {
        return names.try_emplace({column.meaning.subject, column.meaning.total}, column.name).first->second !=
               column.name;
    });
    std::vector<double> sums;
    for (const auto& row : rows) {
        double& sum = sums.emplace_back();
        for (const Column& column : parts)
            sum += sizeIn(table, row, column);
    }
    for (Column& column : parts) {
        const auto isHalfOfAll = [&](const auto& row) {
            const double sum = sums[std::size_t(&row - rows.data())];
            return std::abs(2 * sizeIn(table, row, column) - sum) <= sum / 500;
        };
        if (parts.size() > 1 &&
            (column.meaning.total || (parts.size() > 2 && rows.size() > 2 && sums.front() != sums.back() &&
                                      std::ranges::all_of(rows, isHalfOfAll)))) {
            column.role = Role::Total;
            return;
        }
    }
}

} // namespace

void chooseSizes(TableLayout& table, const TableRows& rows, std::vector<Column> candidates) {
    rankInContext(table, rows, candidates);
    const bool measured = std::ranges::any_of(
        candidates, [](const Column& column) { return column.meaning.rank > ColumnName::NoMeasure; });
    if (table.sizes.empty()) {
        table.sizes = measured ? ofBestMeasure(candidates) : withoutMeasure(table, rows, candidates);
        findTotal(table, rows, table.sizes);
    }
    std::set<std::size_t> chosen;
    std::set<std::string> subjects;
    std::set<std::pair<std::string, Metric>> metrics;
    for (Column& part : table.sizes) {
        // Whatever is the memory in use is drawn and judged, so it cannot go by a metric that never is.
        if (part.meaning.metric != Metric::Pss)
            part.meaning.metric = Metric::Rss;
        chosen.insert(part.index);
        subjects.insert(part.meaning.subject);
        metrics.emplace(part.meaning.subject, *part.meaning.metric);
    }
    for (Column& column : candidates) {
        const ColumnName& meaning = column.meaning;
        if (chosen.contains(column.index))
            continue;
        if (chosen.empty() ||
            (meaning.rank <= ColumnName::NoMeasure && !(meaning.kindOrService && hasUnit(table, rows, column)))) {
            if (!column.name.empty() || chosen.empty())
                table.leftOut.push_back(table.nameOf(column.index));
            continue;
        }
        const bool isMetric = meaning.metric && meaning.metric != Metric::Rss && subjects.contains(meaning.subject) &&
                              !meaning.total && !nameHasAny(column.name, {"free"}) &&
                              metrics.emplace(meaning.subject, *meaning.metric).second;
        column.role = isMetric ? Role::Metric : Role::Other;
        table.sizes.push_back(column);
    }
}

} // namespace tidemark
