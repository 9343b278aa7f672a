// Takes the censuses of one isolate: of the main thread, or of a worker.
#pragma once

#include "model/runtimes/graph/second_look.h"
#include "model/runtimes/node/roots.h"

namespace tidemark::node {

class IsolateCensus {
public:
    explicit IsolateCensus(const Isolate& isolate) : m_isolate(isolate) {}

    const Isolate& isolate() const { return m_isolate; }
    /// Its figures are runtime_heap::kReachable, kLive and kBuffers. None if every try was torn.
    std::optional<HeapReading> take(const Layout& layout, const ProcessImage& image, const CensusBudget& budget);
    int failures() const { return m_secondLook.failures(); }

private:
    std::optional<HeapReading> read(const Layout& layout, const ProcessImage& image, CensusBudget& budget);

    Isolate m_isolate;
    SecondLook m_secondLook;
    PassingScopes m_passing;
};

} // namespace tidemark::node
