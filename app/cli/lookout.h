// Judges a recording again and again while nobody watches it, for --on-growth and --metrics.
#pragma once

#include "model/core/masking.h"
#include "model/system/helper_process.h"
#include "model/system/output_file.h"

namespace tidemark {

struct LookoutOptions {
    std::string onGrowth; ///< A shell command.
    std::string metrics;  ///< A file.

    bool wanted() const { return !onGrowth.empty() || !metrics.empty(); }
};

/// It is a process of its own that only reads the run's file, so nothing that it does can hold up a reading.
class Lookout {
public:
    /// Create it before any thread. Throws if the metrics cannot be written.
    Lookout(const LookoutOptions& options, const std::string& runPath, Masking masking, Overwrite overwrite);
    /// Waits for its last look.
    ~Lookout();
    Lookout(const Lookout&) = delete;
    Lookout& operator=(const Lookout&) = delete;

private:
    std::optional<HelperProcess> m_helper;
};

} // namespace tidemark
