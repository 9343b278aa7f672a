// Two runs on one screen: the conclusion, linked timelines, and what differs.
#pragma once

#include "ui/panels/holders/flame_graph.h"
#include "ui/plot/timeline.h"
#include "ui/state/compare_session.h"
#include "ui/windows/choices.h"
#include "ui/windows/screen.h"

#include <QLineEdit>

namespace tidemark {

class CompareView : public Screen {
    Q_OBJECT

public:
    CompareView(std::vector<SideRequest> sides, std::string awaited);

    void focusTimeline() override { m_panes[0].timeline->setFocus(); }
    CompareSession& session() { return m_session; }
    QList<std::pair<QString, Picture>> pictures() const override;

protected:
    void escape() override;

private:
    struct Pane {
        QWidget* widget = nullptr;
        QLabel* role = nullptr;
        QLineEdit* name = nullptr;
        ElidedLabel* verdict = nullptr;
        ViewState* view = nullptr;
        Timeline* timeline = nullptr;
    };

    QWidget* makeControls();
    QWidget* makePane(std::size_t index);
    void addTables();
    void inspect();
    void align(Alignment::By by, const std::string& mark = {});
    void refresh();
    void offerAlignments();
    /// Gives the common viewport to every pane but `except`.
    void spread(std::optional<std::size_t> except = {});

    CompareSession m_session;
    Viewport m_common;
    ViewState m_asking;      ///< Only its subject counts.
    std::size_t m_asked = 0; ///< The side that was clicked last.
    bool m_spreading = false;
    std::array<Pane, 2> m_panes;
    ElidedLabel* m_warnings = new ElidedLabel;
    QActionGroup* m_mode = nullptr;
    QActionGroup* m_level = nullptr;
    QActionGroup* m_moment = nullptr;
    QActionGroup* m_alignment = nullptr;
    QMenu* m_alignMenu = nullptr;
    DimensionChoice* m_dimension = new DimensionChoice;
    std::shared_ptr<const Comparison> m_inspected;
    FlameGraph* m_flames = new FlameGraph;
};

} // namespace tidemark
