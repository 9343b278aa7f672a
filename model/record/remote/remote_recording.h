// Runs the recorder on another machine through ssh, and writes what it sends into a local run.
#pragma once

#include "model/record/recording.h"

namespace tidemark {

struct RemoteOptions {
    std::string host;
    std::vector<std::string> ssh{"ssh"};
    std::string program = "tidemark";
    /// The command's name and its arguments. They travel as data, so no shell sees them.
    std::vector<std::string> arguments;
};

/// Of `local`, only what concerns the file and the messages is used. Throws if the recording could not start.
RecordingResult recordRemotely(const RemoteOptions& remote, const RecordingOptions& local,
                               const RecorderContext& context);

} // namespace tidemark
