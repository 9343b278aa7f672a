// The clocks that a recording reads.
#pragma once

#include "model/core/units.h"

#include <ctime>

namespace tidemark {

inline Time readClock(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return std::chrono::seconds(now.tv_sec) + Time(now.tv_nsec / 1000);
}

/// Never jumps, and keeps counting while the machine sleeps, so one wall-clock anchor serves a whole run.
inline Time monotonicNow() {
    return readClock(CLOCK_BOOTTIME);
}

} // namespace tidemark
