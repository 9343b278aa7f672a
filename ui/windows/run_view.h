// One run on one screen: the verdict, the timeline, the panels below and the inspector.
#pragma once

#include "ui/panels/holders/flame_graph.h"
#include "ui/plot/timeline.h"
#include "ui/windows/screen.h"

namespace tidemark {

enum class NextStep { Stop, NewRecording, FindLine, RecordLonger, RunAgain };
NextStep nextStepFor(const Snapshot& snapshot);

class RunView : public Screen {
    Q_OBJECT

public:
    explicit RunView(RunSession& session);

    void focusTimeline() override { m_timeline->setFocus(); }
    Timeline& timeline() { return *m_timeline; }
    QList<std::pair<QString, Picture>> pictures() const override;
    HeapQuestion stacksQuestion() const { return m_queries->holders()->stacksQuestion; }

Q_SIGNALS:
    void findLineRequested();

protected:
    void escape() override;

private:
    void addPanels();
    QWidget* makeReplicasPanel();
    QWidget* makeEventsPanel();
    void refresh();
    void inspect();
    void adoptInspected();

    RunSession& m_session;
    Timeline* m_timeline;
    HolderQueries* m_queries = new HolderQueries(m_session, this);
    FlameGraph* m_flames = new FlameGraph;
    int m_suggestedTab = 0;
};

} // namespace tidemark
