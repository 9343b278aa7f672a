// Records what the kernel holds for each process of a tree, at a pace that its cost allows.
#pragma once

#include "model/record/group_tracks.h"
#include "model/record/sampling/sampler.h"
#include "model/system/limits.h"

namespace tidemark {

class KernelProbe {
public:
    KernelProbe(Journal& journal, Sampler& sampler) : m_journal(journal), m_sampler(sampler) {}

    /// `whole` is given if the tree is a cgroup, and so all that the cgroup is charged for is the tree's.
    void readIfDue(Time now, const std::optional<CgroupMemory>& whole);

private:
    void read(Time now, const std::optional<CgroupMemory>& whole);

    Journal& m_journal;
    Sampler& m_sampler;
    std::map<ProcessId, GroupTracks> m_tracks;
    Time m_due{};
};

} // namespace tidemark
