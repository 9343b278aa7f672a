#include "ui/state/group_rows.h"

#include "model/analysis/answers/page_parts.h"
#include "model/analysis/curve/polyline.h"
#include "model/analysis/holders/object_groups.h"
#include "model/analysis/holders/own_code.h"
#include "model/analysis/holders/owner_tree.h"
#include "model/analysis/wording/holder_words.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"

#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

constexpr std::size_t kMostGroupRows = 400;
constexpr std::size_t kGroupsInDetail = 30;
constexpr std::size_t kGroupsLookedAtClosely = 6;
constexpr std::size_t kMostPartsOfAnOwner = 6;

/// No printable name has a line break, so these keys are no group's.
QString keyBelow(const QString& key, const QString& part) {
    return key + '\n' + part;
}

QString trendWord(const Shape& shape) {
    const Trend& trend = shape.trend;
    if (!trend.decided())
        return {};
    if (trend.ongoingGrowth())
        return trend.limit ? "Filling" : "Growing";
    if (shape.sawtooth)
        return "Periodic";
    if (!trend.growths.empty() || !shape.plateaus.empty())
        return "Levelled off";
    return std::abs(shape.finalLevel - shape.baseline) <= shape.finalLevel / 10 ? "Steady" : "Changed";
}

/// Between dumps a group is a straight line, in which one step would pass for growth. True of a run that has none.
bool roseFromEachDump(const Run& run, const Series& series) {
    std::vector<Bytes> sizes;
    for (const Event& event : run.events)
        if (event.kind == event::kDump)
            sizes.push_back(series.valueAt(event.when.from).value_or(0));
    return std::ranges::adjacent_find(sizes, std::greater_equal()) == sizes.end();
}

std::vector<Point> sparklineFor(const Snapshot& snapshot, const Series& series) {
    const Time duration = snapshot.run->info.duration;
    return inSteps(polylineOf(series, {{}, duration}, 100), duration / 15);
}

void addCurve(GroupRow& row, const Snapshot& snapshot, const Series& series, Effort effort) {
    const RunInfo& info = snapshot.run->info;
    row.sparkline = sparklineFor(snapshot, series);
    const std::vector<Stage>& stages = snapshot.scene->stages;
    const Stage& last = *std::ranges::find(stages, tellingWork(stages), &Stage::work);
    const Shape shape = shapeOf(series, {.spacing = info.spacing(),
                                         .sensitivity = snapshot.options.sensitivity,
                                         .ended = !info.live,
                                         .range = last.when,
                                         .workEnd = info.live ? info.duration : snapshot.report->workEnd,
                                         .effort = effort,
                                         .mayBeTrimmed = true});
    if (shape.ongoingGrowth() && !roseFromEachDump(*snapshot.run, series)) {
        row.trend = "Changed";
        return;
    }
    row.trend = trendWord(shape);
    if (const Growth* growth = shape.ongoingGrowth())
        row.rate = growth->rate;
}

GroupRow rowOfGroup(const Snapshot& snapshot, Dimension dimension, const GroupFigures& figures,
                    const std::vector<Group>& groups, std::size_t rank) {
    const std::string name = printable(figures.name);
    GroupRow row{.figures = figures, .key = qs(name), .label = qs(name)};
    const auto group = std::ranges::find(groups, figures.name, &Group::name);
    if (figures.name != kNotAttributed)
        row.subject = about::Group{dimension, name};
    if (group != groups.end() && rank < kGroupsInDetail)
        addCurve(row, snapshot, group->series, rank < kGroupsLookedAtClosely ? Effort::Full : Effort::Quick);
    const std::vector<Cause>& causes = snapshot.report->verdict.causes;
    if (const auto cause = std::ranges::find(causes, name, &Cause::name);
        cause != causes.end() && !cause->isRest && snapshot.scene->process == ProcessId::Tree) {
        row.rate = cause->rate;
        row.trend = cause->bound() ? "Filling" : "Growing";
    }
    return row;
}

/// Each owner's holdings by their type and their line.
std::vector<GroupRow> partsOfOwners(const Snapshot& snapshot, std::span<const GroupFigures> owners, TimeRange range,
                                    const StackSource& stacks) {
    const Run& run = *snapshot.run;
    const ObjectGroups objects(run, snapshot.report->lanes, Dimension::Owner);
    std::set<int> wanted;
    for (const GroupFigures& owner : owners)
        wanted.insert(objects.groupNamed(owner.name).value_or(0));
    wanted.erase(0);
    std::vector<HoldingKey> keys;
    const CensusTable holdings = objects.holdingsOf(wanted, keys);
    const auto table = stacks.tableOf(run);
    std::optional<OwnCode> code;
    if (table)
        code.emplace(*table, run.ownCode());

    std::map<std::string, GroupRow> blanks;
    const auto keyOfPart = [&](int index) {
        const HoldingKey& key = keys[index];
        const std::string type = key.type == TypeId::Unknown ? "" : printable(run.objectNames[key.type].name);
        const StackId line = table && table->contains(key.stack) ? code->lineOf(key.stack) : StackId::None;
        const std::string place = line == StackId::None ? "" : printable(code->labelOf(line));
        GroupRow row{.parent = qs(printable(objects.nameOf(*objects.groupOf(key)))),
                     .label = qs(type.empty() ? place : type),
                     .note = qs(type.empty() ? "" : place)};
        row.key = keyBelow(row.parent, row.label + '\n' + row.note);
        row.subject = place.empty() ? about::Group{Dimension::Type, type} : about::Group{Dimension::Line, place};
        return type.empty() && place.empty() ? "" : blanks.try_emplace(row.key.toStdString(), row).first->first;
    };
    const std::vector<Group> parts = groupsIn(run, holdings, keyOfPart, snapshot.scene->process);
    std::map<QString, std::vector<GroupFigures>> byOwner;
    for (const GroupFigures& figures : figuresOf(parts, range))
        byOwner[blanks.at(figures.name).parent].push_back(figures);
    std::vector<GroupRow> rows;
    for (const GroupFigures& owner : owners) {
        std::vector<GroupFigures>& own = byOwner[qs(printable(owner.name))];
        fitInto(owner, own);
        for (const GroupFigures& figures : std::span(own).first(std::min(own.size(), kMostPartsOfAnOwner))) {
            GroupRow& row = rows.emplace_back(blanks.at(figures.name));
            row.figures = figures;
            if (rows.size() <= kGroupsInDetail)
                row.sparkline = sparklineFor(snapshot, std::ranges::find(parts, figures.name, &Group::name)->series);
        }
    }
    return rows;
}

/// A branch counts all that is below it, in its curve too.
std::vector<GroupRow> ownerTree(const Snapshot& snapshot, const std::vector<GroupFigures>& owners,
                                const std::vector<Group>& groups, TimeRange range) {
    const Run& run = *snapshot.run;
    std::map<std::string, Fill> fills;
    for (const auto& [owner, fill] : fillsAt(run, snapshot.report->lanes, snapshot.scene->process, range.to))
        fills[run.objectNames[owner].name] = fill;
    const auto leaf = [&](const std::string& name) {
        const auto figures = std::ranges::find(owners, name, &GroupFigures::name);
        GroupRow row = rowOfGroup(snapshot, Dimension::Owner, *figures, groups, figures - owners.begin());
        row.note = qs(fillWords(fills[name]));
        return row;
    };

    std::vector<GroupRow> rows;
    for (const OwnerNode& node : ownerTreeOf(run.objectNames, owners)) {
        const std::string& name = node.retained.name;
        const bool isBranch = node.members.size() > 1;
        GroupRow row = isBranch ? GroupRow{node.retained, keyBelow(qs(printable(name)), "all")} : leaf(name);
        row.parent = node.parent.empty() ? "" : keyBelow(qs(printable(node.parent)), "all");
        row.label = qs(
            printable(name.starts_with(node.parent) && name != node.parent ? name.substr(node.parent.size()) : name));
        if (isBranch) {
            row.subject = about::Group{Dimension::Owner, printable(name), true};
            std::vector<Series> parts;
            for (const Group& group : rows.size() < kGroupsInDetail ? std::span(groups) : std::span<const Group>())
                if (std::ranges::count(node.members, group.name) > 0)
                    parts.push_back(group.series);
            if (!parts.empty())
                row.sparkline = sparklineFor(snapshot, sumOf(parts));
        }
        rows.push_back(row);
        if (isBranch && std::ranges::count(node.members, name) > 0) {
            rows.push_back(leaf(name));
            rows.back().parent = row.key;
            rows.back().label = "(itself)";
        }
    }
    return rows;
}

/// Only groups are judged, so that rates add up: a branch has the sum of theirs, and a part its share.
void spreadRates(std::vector<GroupRow>& rows, std::size_t firstPart) {
    std::map<QString, GroupRow*> byKey;
    for (GroupRow& row : rows)
        byKey[row.key] = &row;
    for (std::size_t i = rows.size(); i-- > 0;) {
        GroupRow& row = rows[i];
        GroupRow* above = byKey[row.parent];
        if (above && i >= firstPart && above->rate && above->figures.change > 0 &&
            row.figures.change > *above->figures.change / 50) {
            row.rate = *above->rate * double(*row.figures.change) / double(*above->figures.change);
            row.trend = above->trend;
        } else if (above && i < firstPart && row.rate && !above->isRest) {
            above->rate = above->rate.value_or(0) + *row.rate;
            above->trend = above->trend == "Growing" ? above->trend : row.trend;
        }
    }
}

/// Puts siblings whose change is within its error, or next to nothing, under one row. Bands stay in sight.
std::vector<GroupRow> withUnchangedFolded(std::vector<GroupRow> rows, const Scene& scene) {
    Bytes largest = 0;
    for (const GroupRow& row : rows)
        largest = std::max(largest, std::abs(row.figures.change.value_or(0)));
    std::set<QString> inSight;
    for (const Band& band : scene.bands)
        inSight.insert(band.name);
    std::map<QString, std::vector<GroupRow*>> unchanged;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        if (inSight.contains(row->key) ||
            std::abs(row->figures.change.value_or(0)) > std::max(row->figures.error.value_or(0), largest / 50))
            inSight.insert(row->parent);
        else
            unchanged[row->parent].push_back(&*row);
    }
    std::vector<GroupRow> folded;
    for (GroupRow& row : rows) {
        if (const std::vector<GroupRow*>& siblings = unchanged[row.parent];
            siblings.size() > 1 && siblings.back() == &row && inSight.contains(row.parent)) {
            GroupRow rest{.key = keyBelow(row.parent, "unchanged"),
                          .parent = row.parent,
                          .label = qs(counted(std::ssize(siblings), "other")),
                          .note = "little or no change",
                          .isRest = true};
            for (GroupRow* sibling : siblings) {
                rest.figures += sibling->figures;
                sibling->parent = rest.key;
            }
            folded.push_back(rest);
        }
        folded.push_back(row);
    }
    return folded;
}

} // namespace

std::vector<GroupRow> groupRows(const Snapshot& snapshot, Dimension dimension, std::vector<GroupFigures> figures,
                                const std::vector<Group>& groups, TimeRange range, const StackSource& stacks) {
    figures.resize(std::min(figures.size(), kMostGroupRows));
    std::vector<GroupRow> rows;
    // These are estimated from samples, twice for a change.
    if (const auto unnamed = std::ranges::find(figures, owners::kNoName.name, &GroupFigures::name);
        unnamed != figures.end())
        unnamed->error = std::llround(
            1.96 * std::sqrt(2 * double(unnamed->bytes) * double(snapshot.run->info.stackInterval.value_or(0))));
    if (dimension == Dimension::Owner)
        rows = ownerTree(snapshot, figures, groups, range);
    else
        for (const GroupFigures& group : figures)
            rows.push_back(rowOfGroup(snapshot, dimension, group, groups, rows.size()));
    if (std::ranges::any_of(figures, [](const GroupFigures& group) { return group.change.has_value(); }))
        rows = withUnchangedFolded(std::move(rows), *snapshot.scene);
    const std::size_t firstPart = rows.size();
    if (dimension == Dimension::Owner)
        std::ranges::move(
            partsOfOwners(snapshot, std::span(figures).first(std::min(figures.size(), kGroupsInDetail)), range, stacks),
            std::back_inserter(rows));
    spreadRates(rows, firstPart);
    return rows;
}

void addVariablesAndSource(const Snapshot& snapshot, std::vector<GroupRow>& rows, const StackSource& stacks) {
    const Run& run = *snapshot.run;
    const auto table = stacks.tableOf(run);
    for (const Holder& holder : snapshot.report->verdict.holders) {
        const auto row = std::ranges::find(rows, qs(holder.name), &GroupRow::key);
        if (row == rows.end() || holder.dimension != Dimension::Line || !table)
            continue;
        row->heldBy = qs(contentsOf(holder));
        for (const SourceFrame& frame : table->frames)
            if (const auto source =
                    row->note.isEmpty() && holder.line == fmt::format("{}:{}", frame.shortFile, frame.line)
                        ? sourceAt(run, frame.file, frame.line)
                        : std::nullopt)
                row->note = qs(printable(trimmed(source->lines.at(source->line - source->firstLine()))));
    }
}

std::vector<GroupRow> rowsApart(const Snapshot& snapshot, Dimension dimension, const std::vector<GroupFigures>& figures,
                                const std::vector<Group>& groups) {
    std::vector<GroupRow> rows;
    for (const GroupFigures& group : figures) {
        rows.push_back(rowOfGroup(snapshot, dimension, group, groups, rows.size()));
        rows.back().figures.apart = true;
        if (group.bytes < 0)
            rows.back().note = "not resident, or counted twice";
        rows.back().isRest = dimension != Dimension::Kernel;
    }
    return rows;
}

} // namespace tidemark
