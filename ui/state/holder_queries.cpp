#include "ui/state/holder_queries.h"

#include "model/analysis/owner_tree.h"
#include "model/analysis/thinning.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

using Kind = HeapQuestion::Kind;

constexpr std::size_t kMostRows = 500;
constexpr std::size_t kRowsWithTrends = 30;

QString trendOf(const Shape& shape) {
    if (!shape.judged)
        return {};
    if (shape.ongoingGrowth())
        return "still growing";
    if (shape.sawtooth)
        return "sawtooth";
    if (!shape.growths.empty() || !shape.plateaus.empty())
        return "levelled off";
    return std::abs(shape.finalLevel - shape.baseline) <= shape.finalLevel / 10 ? "steady" : "changed";
}

HeapQuestion questionFor(const Run& run, ProcessId process, std::optional<TimeRange> selection,
                         const HolderChoice& choice, bool ofStacks) {
    const Time end = ofStacks ? heapEndOf(run, process) : lastReadingOf(run, process);
    const TimeRange range =
        selection ? TimeRange{std::min(selection->from, end), std::min(selection->to, end)} : TimeRange{end, end};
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
        row.sparkline = inSteps(thinned(group->series, {{}, info.duration}, 100), info.duration / 25);
        const Shape shape = shapeOf(group->series, {info.interval, snapshot.options.sensitivity, true, !info.live});
        row.trend = trendOf(shape);
        if (const Growth* growth = shape.ongoingGrowth())
            row.rate = growth->rate;
    }
    return rows;
}

/// Each row counts all that is below it, in its curve too.
std::vector<GroupRow> ownerRows(const Snapshot& snapshot, std::vector<GroupFigures> figures,
                                const std::vector<Group>& groups) {
    figures.resize(std::min(figures.size(), kMostRows / 2));
    const std::vector<OwnerNode> tree = ownerTreeOf(figures);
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

Holders findHolders(const Snapshot& snapshot, std::optional<TimeRange> selection, const HolderChoice& choice,
                    HeapReader& reader) {
    const Run& run = *snapshot.run;
    const ProcessId process = snapshot.scene->process;
    const bool hasStacks = run.has("site");
    const bool chosen = !snapshot.options.dimension.empty();
    const Dimension& dimension = dimensionNamed(chosen                     ? snapshot.options.dimension
                                                : hasStacks                ? "site"
                                                : run.has(python::kOwners) ? python::kOwners
                                                                           : "process");
    const std::vector<Group> groups =
        chosen ? *snapshot.groups
               : regrouped(groupsOf(run, snapshot.report->lanes, dimension, snapshot.scene->metric, process),
                           snapshot.options.rules);
    Holders holders{.dimension = &dimension,
                    .question =
                        asMeasured(run, dimension, questionFor(run, process, selection, choice, dimension.fromStacks)),
                    .interval = run.info.stackInterval.value_or(0),
                    .duration = run.info.duration};
    holders.caption = qs(describeQuestion(run, holders.question,
                                          dimension.fromStacks ? std::nullopt : std::optional(snapshot.scene->metric)));
    if (snapshot.scene->peak)
        holders.peak = snapshot.scene->peak->at.time;
    std::vector<GroupFigures> figures;
    if (hasStacks) {
        holders.peak = heapPeakOf(run, process);
        const HeapQuestion question = questionFor(run, process, selection, choice, true);
        holders.stacksQuestion = question;
        const HeapProfile profile = reader.answer(run, question);
        holders.stacksCaption = qs(describeQuestion(run, question, {}));
        holders.tree = callTreeOf(profile, choice.tree);
        // Totals of all allocations are not kept for each thread.
        if (dimension.fromStacks && !(question.kind == Kind::Allocated && dimension.key == std::string_view("thread")))
            figures = regrouped(figuresOf(profile, dimension, holders.interval, question.kind == Kind::Changed),
                                snapshot.options.rules);
    }
    const bool hasTotal = holders.question.kind == Kind::Live || holders.question.kind == Kind::Changed;
    Breakdown breakdown =
        breakdownOf(dimension.fromStacks ? figures : figuresOf(groups, holders.question.range),
                    hasTotal ? totalOf(run, snapshot.scene->metric, process) : Series(), holders.question.range);
    std::erase_if(breakdown.groups, [&](const GroupFigures& group) {
        return !qs(group.name).contains(choice.search, Qt::CaseInsensitive);
    });
    holders.groups =
        (dimension.key == std::string_view(python::kOwners) ? ownerRows : rowsOf)(snapshot, breakdown.groups, groups);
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
