// Writes a run file, a commit at a time.
#pragma once

#include "model/store/run_sink.h"

#include <memory>

namespace tidemark {

class RunWriter : public RunSink {
public:
    /// `path` is an empty file. With `info.live`, viewers can follow it and a crash keeps every commit. The file may
    /// be renamed at any time. Messages call it `name`, if that is given. It is thinned to stay within
    /// `maxSize`, unless that is 0. A live one rolls up its brief processes, and never takes the last of its disk.
    RunWriter(const std::string& path, const RunInfo& info, const std::string& name = {}, Bytes maxSize = 0);
    ~RunWriter() override;

    void commit(Changes changes) override;
    std::vector<std::string> takeRequests() override;
    bool heldUp() override;
    std::string path() const override;
    /// Leaves a single self-contained file.
    void finish(bool complete, const std::string& endReason) override;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace tidemark
