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

private:
    SceneOptions m_options;
    Viewport m_viewport;
};

} // namespace tidemark
