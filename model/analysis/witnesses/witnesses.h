// Hears every witness of a lane.
#pragma once

#include "model/analysis/witnesses/collected_heap.h"
#include "model/analysis/witnesses/owner_witnesses.h"

namespace tidemark {

class Witnesses {
public:
    Witnesses(const Run& run, const Lanes& lanes, OfEndedLives<Account>* known = nullptr)
        : m_run(run), m_lanes(lanes), m_known(known), m_interpreters(interpretersOf(run)),
          m_collected(collectedProcessesOf(run)) {}

    /// Whether a collector, and not the program, decides when its pages are given back.
    bool isCollected(const Lane& lane) const;
    /// The live heap where a runtime shows that, and else the pages. It has an account for each generation.
    Testimony mainOf(const Lane& lane) const;
    /// The others that grow, that leave the question open, or that alone bound a part of its memory.
    /// None tells of the same bytes as another that grows.
    std::vector<Testimony> besides(const Testimony& main, const Lane& lane);
    /// The groups of the kernel's memory that grow, of a lane or, without one, of the whole tree.
    std::vector<Testimony> inKernel(const Lane* lane) const;
    /// The counts that keep rising.
    std::vector<Testimony> pileUpsIn(const Lane& lane) const;

private:
    const Interpreter* interpreterOf(ProcessId process) const;
    Account mainAccountOf(const Generation& life) const;
    std::vector<Testimony> ownersIn(const Lane& lane);
    std::vector<Testimony> outsideHeap(const Testimony& main, const Lane& lane) const;
    std::vector<Testimony> withinPages(const Lane& lane);

    const Run& m_run;
    const Lanes& m_lanes;
    OfEndedLives<Account>* m_known;
    std::map<ProcessId, const Interpreter*> m_interpreters;
    std::set<ProcessId> m_collected;
    std::optional<OwnerWitnesses> m_owners; ///< Made when first needed.
};

} // namespace tidemark
