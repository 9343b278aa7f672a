// Takes censuses of a HotSpot heap from outside, and stops nothing.
#pragma once

#include "model/runtimes/graph/second_look.h"
#include "model/runtimes/jvm/marking.h"

namespace tidemark::jvm {

inline constexpr int kOldestJava = 11;
inline constexpr int kNewestJava = 25;

/// What the JVM's own sampler knows, for the holdings to be divided by.
struct Sampled {
    struct Object {
        Address address = 0;
        std::string type;
        SampledBlock block;
    };

    std::vector<Object> objects;
    std::map<int, SampledBlock> threads; ///< By their ids. Each gets the size of the thread's stack.
};

class HeapReader {
public:
    /// `data` is that of the JVM's library. `vm` must outlive this. Throws Unsupported for a JVM that cannot be read.
    HeapReader(std::shared_ptr<const ProcessImage> image, const VmStructs& vm, std::span<const Mapping> data,
               CensusBudget budget, Time patience = 1s);

    /// None if the collector tore every reading.
    std::optional<HeapReading> census(const Sampled& sampled, const CensusBudget& budget);

private:
    std::optional<HeapReading> readOwners(const Sampled& sampled, CensusBudget& budget);
    std::optional<HeapReading> readTypes(CensusBudget budget);

    std::shared_ptr<const ProcessImage> m_image;
    const VmStructs& m_vm;
    Time m_patience;
    Encoding m_encoding;
    HandleTables m_handles;
    std::optional<Classes> m_classes;
    SecondLook m_secondLook;
    int m_untilNextGraph = 0; ///< Censuses, after one that could not have its graph.
    const char* m_whyNoGraph = "";
};

} // namespace tidemark::jvm
