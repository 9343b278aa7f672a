// The owners that keep gaining. They show a leak that fills freed space, or that is too slow to show in the pages yet.
#pragma once

#include "model/analysis/holders/object_groups.h"
#include "model/analysis/witnesses/testimony.h"

namespace tidemark {

class OwnerWitnesses {
public:
    OwnerWitnesses(const Run& run, const Lanes& lanes);

    /// Those of a lane that grow, and those that have kept gaining for too few censuses or too short a time to tell.
    std::vector<Testimony> of(const Lane& lane) const;

private:
    const Run& m_run;
    ObjectGroups m_owners;
    CensusTable m_lengths;
};

} // namespace tidemark
