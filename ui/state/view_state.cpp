#include "ui/state/view_state.h"

#include "ui/state/qt_text.h"

namespace tidemark {

void ViewState::ask(const Subject& subject, Regroup regroup) {
    Visit next = current();
    next.subject = subject;
    const auto* leftEvent = std::get_if<about::Event>(&m_subject);
    if (const auto* group = std::get_if<about::Group>(&subject)) {
        if (regroup == Regroup::Yes)
            next.dimension = group->dimension;
        if (leftEvent) // What fell is still there just before.
            next.selection = leftEvent->kind == FindingKind::Notch
                                 ? std::optional(TimeRange{leftEvent->when.from, leftEvent->when.from})
                                 : std::nullopt;
    } else if (const auto* happening = std::get_if<about::Event>(&subject)) {
        next.selection = happening->when;
    } else if (const auto* range = std::get_if<about::Range>(&subject)) {
        next.selection = range->when;
    } else if (const auto* worker = std::get_if<about::Worker>(&subject)) {
        next.process = worker->process;
        next.selection.reset();
    }
    go(next);
}

void ViewState::groupBy(std::optional<Dimension> dimension) {
    editOptions([&](SceneOptions& options) {
        options.dimension = dimension;
        options.followsVerdict = false;
        options.isolated.clear();
    });
    if (std::holds_alternative<about::Group>(m_subject))
        ask(about::Overview{});
}

void ViewState::showEvidence(TimeRange when, const RunInfo& info) {
    const Time margin = std::max(when.length() / 8, std::min(40 * info.interval, info.duration / 8));
    zoomTo(TimeRange{when.from - margin, when.to + margin});
}

void ViewState::select(std::optional<TimeRange> range) {
    if (range)
        return ask(about::Range{*range});
    const bool wasOfIt =
        std::holds_alternative<about::Range>(m_subject) || std::holds_alternative<about::Event>(m_subject);
    go({wasOfIt ? Subject() : m_subject, {}, m_options.dimension, m_options.process});
}

void ViewState::showEverything() {
    editOptions([](SceneOptions& options) { options.isolated.clear(); });
    go({{}, m_viewport.selection, m_options.dimension, ProcessId::Tree});
}

void ViewState::go(const Visit& visit) {
    // Each step of a drag, and each letter of a search, would otherwise be a stop on the way back.
    const bool refines =
        visit.subject.index() == m_subject.index() &&
        (std::holds_alternative<about::Range>(m_subject) || std::holds_alternative<about::Search>(m_subject));
    if (visit.subject != m_subject && !refines) {
        m_earlier.push_back(current());
        m_later.clear();
    }
    show(visit);
}

void ViewState::revisit(std::vector<Visit>& from, std::vector<Visit>& to) {
    if (from.empty())
        return;
    const Visit visit = from.back();
    from.pop_back();
    to.push_back(current());
    show(visit);
}

void ViewState::show(const Visit& visit) {
    m_subject = visit.subject;
    editOptions([&](SceneOptions& options) {
        if (std::exchange(options.dimension, visit.dimension) != visit.dimension)
            options.isolated.clear();
        options.process = visit.process;
    });
    editViewport([&](Viewport& viewport) {
        const auto* group = std::get_if<about::Group>(&m_subject);
        viewport.selection = visit.selection;
        viewport.chosen = group && !group->withParts ? qs(group->name) : QString();
        viewport.event = std::holds_alternative<about::Event>(m_subject) ? std::optional(m_subject) : std::nullopt;
    });
    Q_EMIT subjectChanged();
}

} // namespace tidemark
