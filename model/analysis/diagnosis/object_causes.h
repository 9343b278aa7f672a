// The owners or the types that gained a growth, each with the lines and the types of its own objects.
#pragma once

#include "model/analysis/diagnosis/census_gains.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/holders/object_groups.h"
#include "model/analysis/witnesses/collected_heap.h"

namespace tidemark {

/// The tables of one run, which all of its growths share.
class ObjectCauses {
public:
    ObjectCauses(const Run& run, const Lanes& lanes, const StackSource& stacks);

    /// Those with at least `least` of the growth at `rate` along these lines, largest first. Owners that say nothing of
    /// whose the objects are are left out.
    std::vector<Cause> of(Dimension what, std::span<const TrendLine> lines, double rate, double least) const;
    /// The owner that gained most of the threads' stacks, where a runtime has counted those. Else empty.
    std::string whoseStacks(std::span<const TrendLine> lines) const;

private:
    /// What the owners' containers gained in entries.
    struct Fills {
        CensusGains gains;
        std::map<int, double> entriesPerByte = gains.shares();
    };

    bool isOfKind(TypeId type, TypeKind kind) const;
    static std::map<int, double> sharesOfOwners(const CensusGains& sizes, const Fills& fills);
    void addLinesAndTypes(const ObjectGroups& groups, std::span<const TrendLine> lines,
                          std::map<int, Cause>& causes) const;
    void addFills(const CensusGains& sizes, const Fills& containers, double rate, std::map<int, Cause>& causes) const;

    const Run& m_run;
    ObjectGroups m_owners;
    ObjectGroups m_types;
    CensusTable m_fills;
    std::map<ProcessId, const Interpreter*> m_interpreters;
    std::shared_ptr<const StackTable> m_stacks;
};

} // namespace tidemark
