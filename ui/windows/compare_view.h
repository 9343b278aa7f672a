// Two runs on one screen: the conclusion, linked timelines, and what differs.
#pragma once

#include "ui/panels/flame_graph.h"
#include "ui/panels/labels.h"
#include "ui/plot/picture.h"
#include "ui/plot/timeline.h"
#include "ui/state/compare_session.h"

#include <QComboBox>
#include <QLineEdit>

namespace tidemark {

class CompareView : public QWidget {
    Q_OBJECT

public:
    explicit CompareView(std::vector<SideRequest> sides);

    CompareSession& session() { return m_session; }
    /// What can be exported now, by name.
    QList<std::pair<QString, Picture>> pictures() const;

private:
    struct Pane {
        QWidget* widget = nullptr;
        QLineEdit* name = nullptr;
        ElidedLabel* verdict = nullptr;
        ViewState* view = nullptr;
        Timeline* timeline = nullptr;
    };

    QLayout* makeControls();
    QWidget* makePane(std::size_t index);
    QWidget* makeTables();
    void refresh();
    void offerAlignments();
    /// Gives the common viewport to every pane but `except`.
    void spread(std::optional<std::size_t> except = {});

    CompareSession m_session;
    Viewport m_common;
    bool m_spreading = false;
    std::array<Pane, 2> m_panes;
    QLabel* m_conclusion = headingLabel({}, 1.15);
    QLabel* m_warnings = plainLabel({}, "alarm");
    QComboBox* m_mode = nullptr;
    QComboBox* m_alignment = nullptr;
    QComboBox* m_dimension = nullptr;
    FlameGraph* m_flames = new FlameGraph;
};

} // namespace tidemark
