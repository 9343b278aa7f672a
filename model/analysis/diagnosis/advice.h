// What to do after reading a verdict. The command line and the window both follow this.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

enum class Advice {
    RecordSomething,
    CatchItAgain, ///< What happened was not recorded closely enough.
    SeeThePeak,
    RecordLonger,
    Gate,
    InstallSymbols,
    SeeSharing,
    SeeWhatPilesUp,
    RecordStacks,
    RecordObjects,
    StartSampler, ///< The runtime's own, for lines.
    Explain,
    SeeGroups,
    SeeHolders, ///< Of a dump.
    GateOnPeak,
    SeeWhatSpanKept,
    GateOnKept,
};

Advice adviceOn(const Run& run, const Report& report);

/// Whether the run is of tests or of cells, and knows what they kept. That then says more than its curve does.
bool isToldBySpans(const Run& run, const Report& report);
bool hasLines(const Verdict& verdict);
/// Whether it has a runtime whose own sampler was not running, and might.
bool couldSampleRuntime(const Run& run);
/// The script that starts that of Node.js can only be given to a program at its start.
bool samplerNeedsLaunch(const Run& run);

} // namespace tidemark
