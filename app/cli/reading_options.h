// The options of every command that reads a run or another tool's file.
#pragma once

#include "app/cli/options.h"
#include "model/analysis/diagnosis/finding.h"
#include "model/formats/open_run.h"

namespace tidemark {

struct ReadingOptions {
    ImportOptions import;
    Sensitivity sensitivity = Sensitivity::Normal;
    bool noMasking = false;

    void declareImport(Options& options);
    void declareSensitivity(Options& options);
    /// With a `warn` that tells of anything that had to be left out.
    ImportOptions importing() const;
    Run open(const std::string& path, const SeriesChoice& choice = {}) const;
};

} // namespace tidemark
