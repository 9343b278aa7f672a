// For suites that judge a made run of one process.
#pragma once

#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/wording/report_words.h"
#include "tests/model/made_run.h"

#include <QString>

namespace tidemark::test {

struct MadeVerdicts {
    static double flat(double) { return 100; }
    static double leak(double t) { return 100 + t; }

    static Findings found(Findings (*detect)(const Evidence&), const MadeRun& made) {
        const Trends trends = trendsOf(made.run, Sensitivity::Normal);
        return detect({made.run, trends});
    }
    static Verdict verdictOn(const MadeRun& made) { return analyse(made.run).verdict; }
    static QString summary(const MadeRun& made) {
        return QString::fromStdString(summaryOf(made.run, analyse(made.run)));
    }
    static MadeRun alone(const MadeRun::Values& anonymous) {
        MadeRun made;
        made.process("service", anonymous);
        return made;
    }
    static constexpr ProcessId kFirst{1};
};

} // namespace tidemark::test
