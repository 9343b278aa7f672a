// Keeps the report of a run that is still being recorded current and calm.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

/// The findings of `earlier` with the lanes and the peak of `run` as it is now. Far cheaper than analysing again.
Report extended(const Report& earlier, const Run& run);

/// For one look at a live run: makes its verdict say that it is checking, unless it was the same a while ago.
void holdBackIfNew(const Run& run, Verdict& verdict, const std::function<Verdict(Time)>& verdictAsOf);

/// Near a threshold, one more reading can tip a conclusion and the next tip it back. This lets a change of mind
/// through only once it has held for a while. Until the first answer has, the verdict says that it is checking.
class ReportSteadier {
public:
    /// `shown` is what the user sees now; `report` is changed into what they should see next.
    void steady(const Run& run, Report& report, const Report& shown);

private:
    struct Change {
        Time since{};
        std::optional<bool> growing;
    };

    std::optional<Change> m_change;
    std::vector<std::pair<Finding, Time>> m_missingSince;
};

} // namespace tidemark
