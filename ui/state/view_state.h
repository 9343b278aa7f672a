// What the user is looking at. Every panel follows this one state.
#pragma once

#include "ui/state/scene.h"

#include <QObject>

namespace tidemark {

class ViewState : public QObject {
    Q_OBJECT

public:
    enum class Regroup { No, Yes };

    using QObject::QObject;

    const SceneOptions& options() const { return m_options; }
    const Viewport& viewport() const { return m_viewport; }

    template <typename Edit>
    void editOptions(Edit edit) {
        SceneOptions options = m_options;
        edit(options);
        if (options.dimension != m_options.dimension || options.change != m_options.change)
            options.followsVerdict = false;
        if (std::exchange(m_options, options) != options)
            Q_EMIT optionsChanged();
    }

    template <typename Edit>
    void editViewport(Edit edit) {
        const Viewport before = m_viewport;
        edit(m_viewport);
        if (m_viewport != before)
            Q_EMIT viewportChanged();
        if (m_viewport.selection != before.selection)
            Q_EMIT selectionChanged();
    }

    /// Takes over what the verdict has chosen, which is already being shown.
    void follow(const SceneOptions& shown) {
        if (!m_options.followsVerdict)
            return;
        m_options.dimension = shown.dimension;
        m_options.change = shown.change;
    }

    const Subject& subject() const { return m_subject; }
    /// Makes the chart show it too: its breakdown, its range or its process.
    void ask(const Subject& subject, Regroup regroup = Regroup::Yes);
    bool canGoBack() const { return !m_earlier.empty(); }
    bool canGoForward() const { return !m_later.empty(); }
    void back() { revisit(m_earlier, m_later); }
    void forward() { revisit(m_later, m_earlier); }

    void groupBy(std::optional<Dimension> dimension);
    /// Zooms to a stretch with some of its surroundings.
    void showEvidence(TimeRange when, const RunInfo& info);
    void hover(const QString& group) {
        editViewport([&](Viewport& viewport) { viewport.hovered = group; });
    }
    /// Only marks its band, its label and its row.
    void choose(const QString& group) {
        editViewport([&](Viewport& viewport) { viewport.chosen = group; });
    }
    void select(std::optional<TimeRange> range);
    void zoomTo(std::optional<TimeRange> range) {
        editViewport([&](Viewport& viewport) { viewport.zoom = range; });
    }
    /// Ends the narrowing to one process or one group.
    void showEverything();

Q_SIGNALS:
    void optionsChanged();
    void viewportChanged();
    void selectionChanged();
    void subjectChanged();

private:
    struct Visit {
        Subject subject;
        std::optional<TimeRange> selection;
        std::optional<Dimension> dimension;
        ProcessId process{};
    };

    Visit current() const { return {m_subject, m_viewport.selection, m_options.dimension, m_options.process}; }
    void go(const Visit& visit);
    void show(const Visit& visit);
    void revisit(std::vector<Visit>& from, std::vector<Visit>& to);

    Subject m_subject;
    std::vector<Visit> m_earlier;
    std::vector<Visit> m_later;
    SceneOptions m_options;
    Viewport m_viewport;
};

} // namespace tidemark
