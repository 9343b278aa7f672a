// Writes a run file, a commit at a time.
#pragma once

#include "model/store/changes.h"

#include <memory>

namespace tidemark {

class RunWriter {
public:
    /// `path` is an empty file. With `info.live`, viewers can follow it and a crash keeps every commit.
    RunWriter(const std::string& path, const RunInfo& info);
    ~RunWriter();

    void commit(const Changes& changes);
    /// The requests that viewers have left since the last call.
    std::vector<std::string> takeRequests();
    /// Leaves a single self-contained file.
    void finish(bool complete, const std::string& endReason);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace tidemark
