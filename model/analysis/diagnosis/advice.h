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
    Explain,
    SeeGroups,
};

Advice adviceOn(const Run& run, const Report& report);

} // namespace tidemark
