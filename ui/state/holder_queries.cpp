#include "ui/state/holder_queries.h"

#include "model/analysis/holders/heap_totals.h"
#include "model/analysis/holders/touched_mappings.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

using Kind = HeapQuestion::Kind;

HeapQuestion questionFor(const Snapshot& snapshot, ProcessId process, std::optional<TimeRange> selection,
                         const HolderChoice& choice, bool ofStacks) {
    const Run& run = *snapshot.run;
    const Time end = ofStacks ? heapEndOf(run, process) : lastReadingOf(run, process);
    const TimeRange work =
        tellingWorkOfGroups(*snapshot.run, *snapshot.report, snapshot.scene->process, snapshot.scene->stages);
    const bool isAtPeak = snapshot.report->verdict.as<state::Peaked>() && process == ProcessId::Tree && ofStacks;
    const Time workEnd = !snapshot.analysed ? end : isAtPeak ? work.to : std::min(end, work.to);
    const TimeRange range = selection
                                ? TimeRange{std::min(selection->from, end), std::min(selection->to, end)}
                                : TimeRange{snapshot.options.change ? std::min(work.from, workEnd) : workEnd, workEnd};
    const Kind kind = ofStacks && choice.allAllocations ? Kind::Allocated
                      : range.from == range.to          ? Kind::Live
                      : ofStacks                        ? choice.ofRange
                                                        : Kind::Changed;
    return {kind, selection && kind == Kind::Live ? *selection : range, process, end};
}

QString totalsText(const Run& run, const HeapTotals& totals) {
    const auto number = [](std::int64_t count) { return qs(formatCount(count)); };
    QStringList parts{"Peak heap " + qs(formatSize(totals.peak))};
    if (totals.allocated.blocks > 0)
        parts << QString("%1 calls for %2")
                     .arg(number(totals.allocated.blocks / Amount::kOneBlock), qs(formatSize(totals.allocated.bytes)));
    if (totals.temporary)
        parts << number(*totals.temporary) + " temporary";
    parts << qs(formatSize(totals.left.bytes)) + (run.info.live ? " live now" : " left at the end");
    return (run.info.stackInterval == 0 ? "" : "Estimated: ") + parts.join("  ·  ");
}

std::string captionOf(const Run& run, TimeRange range, const Scene& scene) {
    return (range.from == range.to ? "At " : "Change from " + run.info.moment(range.from) + " to ") +
           run.info.moment(range.to) + " · " + scene.whole.name;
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
    if (selection)
        asked.range = betweenCensuses(run, dimension, asked.range);
    Holders holders{.dimension = dimension,
                    .question = asMeasured(run, dimension, asked),
                    .interval = run.info.stackInterval.value_or(0),
                    .duration = run.info.duration};
    holders.caption = qs(isFromStacks(dimension) ? describeQuestion(run, holders.question, {})
                                                 : captionOf(run, holders.question.range, *snapshot.scene));
    if (snapshot.scene->peak)
        holders.peak = snapshot.scene->peak->at.time;
    std::vector<GroupFigures> figures;
    if (hasStacks) {
        holders.peak = heapPeakOf(run, process);
        const HeapQuestion question = questionFor(snapshot, process, selection, choice, true);
        holders.stacksQuestion = question;
        const HeapProfile profile =
            (snapshot.report->verdict.as<state::Peaked>() ? touchedOnly(run, stacks) : stacks).answer(question);
        holders.stacksCaption = qs(describeQuestion(run, question, {}));
        CallTreeOptions tree = choice.tree;
        tree.own = run.ownCode();
        HeapProfile drawn = profile;
        if (turnFallOver(drawn))
            holders.stacksCaption.prepend("What was freed. ");
        holders.tree = callTreeOf(drawn, tree);
        holders.totals = totalsText(run, heapTotalsOf(run, stacks, process));
        // Totals of all allocations are not kept for each thread.
        if (isFromStacks(dimension) && !(question.kind == Kind::Allocated && dimension == Dimension::Thread))
            figures =
                regrouped(figuresOf(run, profile, dimension, question.kind == Kind::Changed), snapshot.options.rules);
    }
    const bool hasTotal = holders.question.kind == Kind::Live || holders.question.kind == Kind::Changed;
    Breakdown breakdown = breakdownOf(isFromStacks(dimension) ? figures : figuresOf(groups, holders.question.range),
                                      hasTotal ? snapshot.scene->whole.series : Series(), holders.question.range);
    std::erase_if(breakdown.groups, [&](const GroupFigures& group) {
        return !qs(group.name).contains(choice.search, Qt::CaseInsensitive);
    });
    holders.groups = groupRows(snapshot, dimension, breakdown.groups, groups, holders.question.range, stacks);
    if (const auto* peaked = snapshot.report->verdict.as<state::Peaked>();
        peaked && holders.question.kind == Kind::Live && holders.question.range.to == peaked->moment) {
        holders.peakSize = std::max<Bytes>(1, peaked->peak.value);
        addVariablesAndSource(snapshot, holders.groups, stacks);
    }
    if (std::ranges::any_of(breakdown.groups, &GroupFigures::estimated))
        holders.caption += QString(". ") + kWhatIsEstimated;
    if (breakdown.remainder)
        breakdown.apart.insert(breakdown.apart.begin(), *breakdown.remainder);
    if (choice.search.isEmpty())
        std::ranges::move(rowsApart(snapshot, dimension, breakdown.apart, groups), std::back_inserter(holders.groups));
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
