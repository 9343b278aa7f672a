// What every importer is given.
#pragma once

#include "model/core/run.h"

#include <functional>

namespace tidemark {

struct ImportOptions {
    /// Whether an mprof file's MEM lines count the children too. Inferred when not given.
    std::optional<bool> memIncludesChildren;
    /// Hears of each part of the file that had to be left out. The run carries the same text.
    std::function<void(const std::string&)> warn = [](const std::string&) {};
    /// Hears the share of the file that has been read, and may throw to cancel.
    std::function<void(double)> progress = [](double) {};
};

} // namespace tidemark
