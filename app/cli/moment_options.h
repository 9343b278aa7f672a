// The options that choose a process and a moment or a range, shared by `groups` and `export`.
#pragma once

#include "app/cli/options.h"
#include "model/core/stacks.h"
#include "model/formats/import/import.h"

namespace tidemark {

class MomentOptions {
public:
    explicit MomentOptions(Options& options);

    /// Without a `metric` the question is about stacks, and "peak" is the heap's. Throws if the choice does not fit the
    /// run.
    HeapQuestion questionFor(const Run& run, std::optional<Metric> metric) const;

    /// If `run` is an overview, it adds the process and the moments that were chosen. Call it first.
    void readCloser(Run& run, std::optional<Metric> metric, const ImportOptions& import) const;

    bool given() const { return !(m_pid + m_at + m_from + m_to).empty() || m_surviving || m_allocated; }
    /// That of the whole tree.
    bool isPeak() const { return (m_pid + m_from + m_to).empty() && !m_allocated && (m_at.empty() || m_at == "peak"); }

private:
    ProcessId processIn(const Run& run) const;

    std::string m_pid;
    std::string m_at;
    std::string m_from;
    std::string m_to;
    bool m_surviving = false;
    bool m_allocated = false;
};

} // namespace tidemark
