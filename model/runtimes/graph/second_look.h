// A collector that runs while its heap is read tears the reading, and objects then seem to have gone. A tear does not
// repeat itself, so none counts as gone until two readings in a row agree.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark {

class SecondLook {
public:
    /// Gives a reading of all that is reachable, or none if it saw that it was torn.
    using Read = std::function<std::optional<HeapReading>(CensusBudget&)>;

    /// Calls `read` a few times at most, each with all the room of `budget`. Adds the figure runtime_heap::kReachable
    /// to the reading that it believes, which is the sum of its holdings. None if it believes none.
    std::optional<HeapReading> believed(const Read& read, const CensusBudget& budget);
    /// How many calls in a row have given none.
    int failures() const { return m_failures; }

private:
    Bytes m_reachable = 0; ///< By the last one that was believed.
    int m_failures = 0;
};

} // namespace tidemark
