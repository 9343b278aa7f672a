// Writes a run file, a commit at a time.
#pragma once

#include "model/store/run_sink.h"

#include <memory>

namespace tidemark {

class RunWriter : public RunSink {
public:
    /// `path` is an empty file. With `info.live`, viewers can follow it and a crash keeps every commit.
    RunWriter(const std::string& path, const RunInfo& info);
    ~RunWriter() override;

    void commit(const Changes& changes) override;
    std::vector<std::string> takeRequests() override;
    bool heldUp() override;
    /// Leaves a single self-contained file.
    void finish(bool complete, const std::string& endReason) override;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace tidemark
