// Follows a run that may be recorded for months, and hands out snapshots of it at the cost of what is new.
#pragma once

#include "model/store/run_reader.h"

#include <atomic>

namespace tidemark {

class LiveRun {
public:
    explicit LiveRun(std::string path, Masking masking = Masking::On) : m_path(std::move(path)), m_masking(masking) {}

    struct Look {
        std::shared_ptr<const Run> run; ///< It never changes. Once it is let go of, a later look uses it again.
        bool renumbered = false;        ///< It was read afresh, so the ids of earlier looks mean nothing in it.
    };
    Look look(const SeriesChoice& choice = {});

private:
    struct Copy {
        Run run;
        RunReader::Progress progress;
        std::atomic<bool> lent = false;
    };

    std::string m_path;
    Masking m_masking;
    std::unique_ptr<RunReader> m_reader;
    std::vector<std::shared_ptr<Copy>> m_copies;
};

} // namespace tidemark
