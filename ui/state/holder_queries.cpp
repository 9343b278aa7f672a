#include "ui/state/holder_queries.h"

#include "model/analysis/curve/polyline.h"
#include "model/analysis/holders/heap_totals.h"
#include "model/analysis/holders/owner_tree.h"
#include "model/analysis/roles/phases.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

using Kind = HeapQuestion::Kind;

constexpr std::size_t kMostRows = 500;
constexpr std::size_t kRowsWithTrends = 30;
constexpr std::size_t kRowsLookedAtClosely = 6;

QString trendWord(const Shape& shape) {
    const Trend& trend = shape.trend;
    if (!trend.decided())
        return {};
    if (trend.ongoingGrowth())
        return trend.limit ? "filling" : "growing";
    if (shape.sawtooth)
        return "sawtooth";
    if (!trend.growths.empty() || !shape.plateaus.empty())
        return "levelled off";
    return std::abs(shape.finalLevel - shape.baseline) <= shape.finalLevel / 10 ? "steady" : "changed";
}

HeapQuestion questionFor(const Snapshot& snapshot, ProcessId process, std::optional<TimeRange> selection,
                         const HolderChoice& choice, bool ofStacks) {
    const Run& run = *snapshot.run;
    const Time end = ofStacks ? heapEndOf(run, process) : lastReadingOf(run, process);
    const Time workEnd =
        run.info.live || !snapshot.analysed ? end : std::min(end, workEndOf(run, snapshot.report->lanes, process));
    const TimeRange range =
        selection
            ? TimeRange{std::min(selection->from, end), std::min(selection->to, end)}
            : TimeRange{snapshot.options.change ? std::min(workOf(*snapshot.report).from, workEnd) : workEnd, workEnd};
    const Kind kind = ofStacks && choice.allAllocations ? Kind::Allocated
                      : range.from == range.to          ? Kind::Live
                      : ofStacks                        ? choice.ofRange
                                                        : Kind::Changed;
    return {kind, selection && kind == Kind::Live ? *selection : range, process, end};
}

std::vector<GroupRow> rowsOf(const Snapshot& snapshot, std::vector<GroupFigures> figures,
                             const std::vector<Group>& groups) {
    figures.resize(std::min(figures.size(), kMostRows));
    std::vector<GroupRow> rows;
    for (GroupFigures& figure : figures) {
        GroupRow& row = rows.emplace_back(GroupRow{std::move(figure)});
        const auto group =
            rows.size() <= kRowsWithTrends ? std::ranges::find(groups, row.figures.name, &Group::name) : groups.end();
        if (group == groups.end())
            continue;
        const RunInfo& info = snapshot.run->info;
        row.sparkline = inSteps(polylineOf(group->series, {{}, info.duration}, 100), info.duration / 25);
        const Shape shape =
            shapeOf(group->series, {.spacing = info.spacing(),
                                    .sensitivity = snapshot.options.sensitivity,
                                    .ended = !info.live,
                                    .workEnd = info.live ? info.duration : snapshot.report->workEnd,
                                    .effort = rows.size() > kRowsLookedAtClosely ? Effort::Quick : Effort::Full});
        row.trend = trendWord(shape);
        if (const Growth* growth = shape.ongoingGrowth())
            row.rate = growth->rate;
        const std::vector<Cause>& causes = snapshot.report->verdict.causes;
        if (const auto cause = std::ranges::find(causes, printable(group->name), &Cause::name); cause != causes.end()) {
            row.rate = cause->rate;
            row.trend = cause->bound() ? "filling" : "growing";
        }
    }
    return rows;
}

/// Each row counts all that is below it, in its curve too.
std::vector<GroupRow> ownerRows(const Snapshot& snapshot, std::vector<GroupFigures> figures,
                                const std::vector<Group>& groups) {
    figures.resize(std::min(figures.size(), kMostRows / 2));
    const std::vector<OwnerNode> tree = ownerTreeOf(snapshot.run->objectNames, figures);
    figures.clear();
    GroupParts parts;
    for (const OwnerNode& node : tree) {
        figures.push_back(node.retained);
        for (const std::string& member : node.members)
            if (const auto group = std::ranges::find(groups, member, &Group::name);
                group != groups.end() && figures.size() <= kRowsWithTrends)
                parts[node.retained.name].push_back(group->series);
    }
    std::vector<GroupRow> rows = rowsOf(snapshot, figures, groupsFrom(parts));
    for (std::size_t i = 0; i < rows.size(); ++i)
        rows[i].parent = tree[i].parent;
    return rows;
}

QString totalsText(const Run& run, const HeapTotals& totals) {
    const auto number = [](std::int64_t count) { return QLocale().toString(qlonglong(count)); };
    QStringList parts{"Peak heap " + qs(formatSize(totals.peak))};
    if (totals.allocated.blocks > 0)
        parts << QString("%1 calls for %2")
                     .arg(number(totals.allocated.blocks / Amount::kOneBlock), qs(formatSize(totals.allocated.bytes)));
    if (totals.temporary)
        parts << number(*totals.temporary) + " temporary";
    parts << qs(formatSize(totals.left.bytes)) + (run.info.live ? " live now" : " left at the end");
    return (run.info.stackInterval == 0 ? "" : "Estimated: ") + parts.join("  ·  ");
}

Holders findHolders(const Snapshot& snapshot, std::optional<TimeRange> selection, const HolderChoice& choice,
                    HeapReader& reader) {
    const Run& run = *snapshot.run;
    const ProcessId process = snapshot.scene->process;
    const bool hasStacks = run.has(Dimension::Site);
    const bool chosen = snapshot.options.dimension.has_value();
    const StackSource stacks{[&](const HeapQuestion& question) { return reader.answer(run, question); }};
    SceneOptions options = snapshot.options;
    if (!chosen)
        options.dimension = explainingDimension(run, *snapshot.report);
    const Dimension dimension = *options.dimension;
    const std::vector<Group> groups = chosen ? *snapshot.groups : groupsShown(run, *snapshot.report, stacks, options);
    HeapQuestion asked = questionFor(snapshot, process, selection, choice, isFromStacks(dimension));
    if (!selection)
        asked.range = fromNextCensus(run, dimension, asked.range);
    Holders holders{.dimension = dimension,
                    .question = asMeasured(run, dimension, asked),
                    .interval = run.info.stackInterval.value_or(0),
                    .duration = run.info.duration};
    holders.caption = qs(describeQuestion(
        run, holders.question, isFromStacks(dimension) ? std::nullopt : std::optional(snapshot.scene->metric)));
    if (snapshot.scene->peak)
        holders.peak = snapshot.scene->peak->at.time;
    std::vector<GroupFigures> figures;
    if (hasStacks) {
        holders.peak = heapPeakOf(run, process);
        const HeapQuestion question = questionFor(snapshot, process, selection, choice, true);
        holders.stacksQuestion = question;
        const HeapProfile profile = reader.answer(run, question);
        holders.stacksCaption = qs(describeQuestion(run, question, {}));
        CallTreeOptions tree = choice.tree;
        tree.own = run.ownCode();
        holders.tree = callTreeOf(profile, tree);
        holders.totals = totalsText(run, heapTotalsOf(run, stacks, process));
        // Totals of all allocations are not kept for each thread.
        if (isFromStacks(dimension) && !(question.kind == Kind::Allocated && dimension == Dimension::Thread))
            figures =
                regrouped(figuresOf(run, profile, dimension, question.kind == Kind::Changed), snapshot.options.rules);
    }
    const bool hasTotal = holders.question.kind == Kind::Live || holders.question.kind == Kind::Changed;
    Breakdown breakdown =
        breakdownOf(isFromStacks(dimension) ? figures : figuresOf(groups, holders.question.range),
                    hasTotal ? totalOf(run, snapshot.scene->metric, process) : Series(), holders.question.range);
    std::erase_if(breakdown.groups, [&](const GroupFigures& group) {
        return !qs(group.name).contains(choice.search, Qt::CaseInsensitive);
    });
    // A change is listed as the chart draws it, by the owners that gained.
    const bool asTree = dimension == Dimension::Owner && holders.question.kind == Kind::Live;
    holders.groups = (asTree ? ownerRows : rowsOf)(snapshot, breakdown.groups, groups);
    if (std::ranges::any_of(breakdown.groups, &GroupFigures::estimated))
        holders.caption += QString(". ") + kWhatIsEstimated;
    if (breakdown.remainder)
        breakdown.apart.insert(breakdown.apart.begin(), *breakdown.remainder);
    for (GroupRow& row :
         choice.search.isEmpty() ? rowsOf(snapshot, breakdown.apart, groups) : std::vector<GroupRow>()) {
        row.figures.apart = true;
        holders.groups.push_back(std::move(row));
    }
    return holders;
}

} // namespace

HolderQueries::HolderQueries(RunSession& session, QObject* parent)
    : QObject(parent), m_session(session), m_reader(std::make_shared<HeapReader>(pathOf(session.path()))) {
    m_rest.setSingleShot(true);
    connect(&m_rest, &QTimer::timeout, this, &HolderQueries::ask);
    connect(&session.view(), &ViewState::selectionChanged, this, &HolderQueries::ask);
    // A live run changes several times a second, and a table that did so could not be read.
    connect(&session, &RunSession::updated, this, [this] {
        if (!m_session.live() || !m_holders->dimension || m_session.snapshot().options != m_askedWith)
            ask();
        else if (!m_rest.isActive())
            m_rest.start(1s);
    });
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) {
        m_holders = std::make_shared<Holders>(Holders{.caption = message, .stacksCaption = message});
        Q_EMIT answered();
    });
}

void HolderQueries::ask() {
    const Snapshot& snapshot = m_session.snapshot();
    if (!snapshot.analysed)
        return;
    m_askedWith = snapshot.options;
    m_job.request([this, snapshot, selection = m_session.view().viewport().selection, choice = m_choice,
                   reader = m_reader](const std::stop_token&) {
        return [this, holders = std::make_shared<Holders>(findHolders(snapshot, selection, choice, *reader))] {
            m_holders = holders;
            Q_EMIT answered();
        };
    });
}

void HolderQueries::selectPeak() {
    if (const auto peak = m_holders->peak)
        m_session.view().select(TimeRange{*peak, *peak});
}

} // namespace tidemark
