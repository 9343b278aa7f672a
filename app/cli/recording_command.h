// What `run` and `attach` share: their common options, and the summary at the end.
#pragma once

#include "app/cli/lookout.h"
#include "app/cli/options.h"
#include "model/record/recording.h"
#include "model/record/remote/remote_recording.h"

namespace tidemark {

class RecordingCommand {
public:
    /// `arguments` go to the other machine as they are, should they name one.
    RecordingCommand(Options& options, const char* name, const Arguments& arguments);

    /// The target is on another machine, and so nothing about it can be checked here.
    bool remote() const { return !m_remote.host.empty() && !m_settings.served; }

    RecordingOptions& settings() { return m_settings; }
    /// `programName` goes into the default file name.
    RecordingResult record(std::string_view programName);

private:
    void printSummary() const;

    void declareObjects(Options& options);
    void declareRemote(Options& options);

    RecordingOptions m_settings;
    RemoteOptions m_remote;
    LookoutOptions m_lookout;
    std::optional<Time> m_interval;
    bool m_noPss = false;
    bool m_noMasking = false;
    bool m_noSource = false;
    bool m_noObjects = false;
    bool m_readOnly = false;
    bool m_force = false;
    bool m_gui = false;
    bool m_quiet = false;
    bool m_debuginfod = false;
};

} // namespace tidemark
