// What the user is looking at. Every panel follows this one state.
#pragma once

#include "ui/state/scene.h"

#include <QObject>

namespace tidemark {

class ViewState : public QObject {
    Q_OBJECT

public:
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
        if (m_viewport.chosen != before.chosen)
            Q_EMIT groupChosen();
    }

    /// Takes over what the verdict has chosen, which is already being shown.
    void follow(const SceneOptions& shown) {
        if (!m_options.followsVerdict)
            return;
        m_options.dimension = shown.dimension;
        m_options.change = shown.change;
    }

    void groupBy(std::optional<Dimension> dimension, const QString& chosen = {}) {
        editOptions([&](SceneOptions& options) {
            options.dimension = dimension;
            options.followsVerdict = false;
            options.isolated.clear();
        });
        choose(chosen);
    }
    /// Selects a stretch, and zooms to it with some of its surroundings.
    void showEvidence(TimeRange when, const RunInfo& info) {
        const Time margin = std::max(when.length() / 8, std::min(40 * info.interval, info.duration / 8));
        editViewport([&](Viewport& viewport) {
            viewport.zoom = TimeRange{when.from - margin, when.to + margin};
            viewport.selection = when;
        });
    }

    void hover(const QString& group) {
        editViewport([&](Viewport& viewport) { viewport.hovered = group; });
    }
    void choose(const QString& group) {
        editViewport([&](Viewport& viewport) { viewport.chosen = group; });
    }
    void select(std::optional<TimeRange> range) {
        editViewport([&](Viewport& viewport) { viewport.selection = range; });
    }
    void zoomTo(std::optional<TimeRange> range) {
        editViewport([&](Viewport& viewport) { viewport.zoom = range; });
    }
    void pick(ProcessId process) {
        editOptions([&](SceneOptions& options) { options.process = process; });
    }

    /// Ends the narrowing to one process or one group.
    void showEverything() {
        editOptions([](SceneOptions& options) {
            options.process = ProcessId::Tree;
            options.isolated.clear();
        });
    }

Q_SIGNALS:
    void optionsChanged();
    void viewportChanged();
    void selectionChanged();
    void groupChosen();

private:
    SceneOptions m_options;
    Viewport m_viewport;
};

} // namespace tidemark
