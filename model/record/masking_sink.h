// Masks the secrets in all that a recording stores or sends to another machine.
#pragma once

#include "model/core/masking.h"
#include "model/store/run_sink.h"

namespace tidemark {

class MaskingSink : public RunSink {
public:
    /// `open` makes the sink behind this one, for a description that has been masked.
    MaskingSink(Masking masking, RunInfo info, const std::function<std::unique_ptr<RunSink>(const RunInfo&)>& open)
        : m_masker(masking), m_info(std::move(info)) {
        m_masker.mask(m_info);
        m_sink = open(m_info);
    }

    void commit(Changes changes) override {
        for (auto& [id, update] : changes.processes)
            m_masker.mask(update.process, m_info);
        for (Owner& owner : changes.objectNames.owners)
            m_masker.mask(owner);
        for (Census& census : changes.censuses)
            for (Chain& chain : census.chains)
                m_masker.mask(chain);
        for (Event& event : changes.events)
            m_masker.mask(event);
        for (LogLine& line : changes.log)
            m_masker.mask(line);
        m_sink->commit(std::move(changes));
    }
    std::vector<std::string> takeRequests() override { return m_sink->takeRequests(); }
    bool heldUp() override { return m_sink->heldUp(); }
    std::string path() const override { return m_sink->path(); }
    void finish(bool complete, const std::string& endReason) override { m_sink->finish(complete, endReason); }

private:
    Masker m_masker;
    RunInfo m_info;
    std::unique_ptr<RunSink> m_sink;
};

} // namespace tidemark
