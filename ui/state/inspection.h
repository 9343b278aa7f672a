// Answers for one subject in the background, for the inspector.
#pragma once

#include "model/analysis/answers/page.h"
#include "ui/state/latest_job.h"
#include "ui/state/scene.h"

#include <set>

namespace tidemark {

struct Inspected {
    std::shared_ptr<const Run> run; ///< Null before the first answer.
    std::shared_ptr<const Scene> scene;
    Subject subject;
    /// Source whose file is here and unchanged is not masked in it. That is only for the screen.
    Page page;
    std::set<std::string> filesHere;
    QString side{}; ///< In a comparison, the name of the run.
};

class Inspection : public QObject {
    Q_OBJECT

public:
    struct Question {
        Subject subject;
        std::shared_ptr<const Run> run;
        std::shared_ptr<const Report> report;
        std::shared_ptr<const Scene> scene; ///< Of that run.
        std::optional<Dimension> dimension{};
        std::shared_ptr<const std::vector<Group>> groups{}; ///< Of `dimension`, if they are at hand.
        std::optional<TimeRange> selection{};
        HeapQuestion flames{};
        CallTreeOptions tree{};
        QString side{};
        decltype(Side::groups) groupsOfSide{}; ///< In a comparison, in the place of `groups`.
    };

    Inspection();
    void ask(Question question);
    const Inspected& inspected() const { return m_inspected; }

Q_SIGNALS:
    void answered();

private:
    Inspected m_inspected;
    LatestJob m_job;
};

} // namespace tidemark
