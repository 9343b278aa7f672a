// Explains one group in the background, for the inspector.
#pragma once

#include "ui/state/run_session.h"

namespace tidemark {

struct Inspected {
    std::shared_ptr<const Run> run;
    std::shared_ptr<const Report> report;
    std::optional<Explanation> explanation;
    bool sourceIsHere = false; ///< This machine has a file by the name of its line's.
    QString side{};            ///< In a comparison, the name of the run.
    /// From that file, if it is unchanged. It is only for the screen; whatever is copied or exported stays masked.
    std::optional<SourceExcerpt> realSource{};
};

class Inspection : public QObject {
    Q_OBJECT

public:
    struct Question {
        std::shared_ptr<const Run> run;
        std::shared_ptr<const Report> report;
        std::optional<Dimension> dimension{};
        QString name; ///< Printable. Empty for the verdict's first cause, or else the group that gained the most.
        std::shared_ptr<const std::vector<Group>> groups{}; ///< Of `dimension`, if they are at hand.
        QString side{};
    };

    void ask(Question question);
    const Inspected& inspected() const { return m_inspected; }

Q_SIGNALS:
    void answered();

private:
    Inspected m_inspected;
    LatestJob m_job;
};

} // namespace tidemark
