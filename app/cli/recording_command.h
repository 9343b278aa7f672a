// What `run` and `attach` share: their common options, and the summary at the end.
#pragma once

#include "app/cli/options.h"
#include "model/record/recording.h"

namespace tidemark {

class RecordingCommand {
public:
    explicit RecordingCommand(Options& options);

    RecordingOptions& settings() { return m_settings; }
    /// `programName` goes into the default file name.
    RecordingResult record(std::string_view programName);

private:
    void printSummary() const;

    RecordingOptions m_settings;
    std::optional<Time> m_interval;
    bool m_noPss = false;
    bool m_force = false;
    bool m_gui = false;
    bool m_quiet = false;
    bool m_debuginfod = false;
};

} // namespace tidemark
