// Answers "who holds it?" for the selection, in the background, for the groups table, flame graph and call tree.
#pragma once

#include "model/analysis/holders/call_tree.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/store/heap_tables.h"
#include "ui/state/group_rows.h"
#include "ui/state/run_session.h"

namespace tidemark {

struct HolderChoice {
    /// What a selected range asks for. Without one, the question is what is live.
    HeapQuestion::Kind ofRange = HeapQuestion::Kind::Changed;
    bool allAllocations = false;
    CallTreeOptions tree{.fold = true};
    QString search; ///< Only groups whose name holds this.
};

struct Holders {
    std::optional<Dimension> dimension{};
    HeapQuestion question;
    HeapQuestion stacksQuestion;
    QString caption;
    QString stacksCaption; ///< Empty if the run has no stacks.
    QString totals;
    Bytes interval = 0;
    Time duration{};
    std::optional<Time> peak;      ///< Of the heap if the run has stacks, else of the curve.
    std::optional<Bytes> peakSize; ///< If they are of a job's, where the variables say more than trends do.
    std::vector<GroupRow> groups;
    std::vector<CallNode> tree;
};

class HolderQueries : public QObject {
    Q_OBJECT

public:
    explicit HolderQueries(RunSession& session, QObject* parent);

    RunSession& session() const { return m_session; }
    const HolderChoice& choice() const { return m_choice; }
    const std::shared_ptr<const Holders>& holders() const { return m_holders; }

    template <typename Edit>
    void editChoice(Edit edit) {
        edit(m_choice);
        Q_EMIT choiceChanged();
        ask();
    }

    void selectPeak();

Q_SIGNALS:
    void choiceChanged();
    void answered();

private:
    void ask();

    RunSession& m_session;
    HolderChoice m_choice;
    std::shared_ptr<const Holders> m_holders = std::make_shared<Holders>();
    std::shared_ptr<HeapReader> m_reader;
    SceneOptions m_askedWith;
    QTimer m_rest;
    LatestJob m_job;
};

} // namespace tidemark
