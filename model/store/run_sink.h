// Where a recording's changes go: into a run file, or down a connection to a recorder that writes one.
#pragma once

#include "model/store/changes.h"

namespace tidemark {

/// Any of these may throw an Error, which ends the recording.
class RunSink {
public:
    virtual ~RunSink() = default;

    virtual void commit(Changes changes) = 0;
    /// The requests that viewers have left since the last call.
    virtual std::vector<std::string> takeRequests() = 0;
    /// Whether a reader keeps earlier commits from being tidied away.
    virtual bool heldUp() { return false; }
    /// Where the run is now; empty if it is not on this machine.
    virtual std::string path() const { return {}; }
    virtual void finish(bool complete, const std::string& endReason) = 0;
};

} // namespace tidemark
