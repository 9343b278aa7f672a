// One run on one screen: the verdict, the timeline, the findings and the panels below.
#pragma once

#include "ui/panels/flame_graph.h"
#include "ui/panels/labels.h"
#include "ui/plot/picture.h"
#include "ui/plot/timeline.h"
#include "ui/state/run_session.h"

#include <QSplitter>
#include <QTabWidget>

namespace tidemark {

class RunView : public QWidget {
    Q_OBJECT

public:
    explicit RunView(RunSession& session);
    ~RunView() override;

    Timeline& timeline() { return *m_timeline; }
    /// What can be exported now, by name.
    QList<std::pair<QString, Picture>> pictures() const;
    HeapQuestion stacksQuestion() const { return m_queries->holders()->stacksQuestion; }

private:
    QWidget* makeTimelineSide();
    QWidget* makeFindingsSide();
    void refresh();
    void describeSelection();

    RunSession& m_session;
    ElidedLabel* m_title = new ElidedLabel;
    QLabel* m_verdict = plainLabel();
    QLabel* m_selection = plainLabel({}, "muted");
    Timeline* m_timeline;
    HolderQueries* m_queries = new HolderQueries(m_session, this);
    FlameGraph* m_flames = new FlameGraph;
    QTabWidget* m_tabs = new QTabWidget;
    QSplitter* m_sides = new QSplitter(Qt::Horizontal);
    QSplitter* m_rows = new QSplitter(Qt::Vertical);
};

} // namespace tidemark
