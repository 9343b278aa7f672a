// When growth will meet a limit. The recorder's warning and the finding are both worked out here.
#pragma once

#include "model/analysis/curve/shape.h"

#include <functional>
#include <optional>
#include <string>

namespace tidemark {

struct Forecast {
    const char* kind = ""; ///< "cgroup", "machine", "address_space" or "heap".
    Bytes limit = 0;
    Bytes room = 0;
    Bytes swapRoom = 0;
    Time soonest{};
    Time latest{};
};

/// A value of the series in core/machine.h, or the live size or the limit of a heap that grows, at the moment of the
/// forecast.
using MachineReading = std::function<std::optional<Bytes>(const char* group)>;

/// For whichever limit comes first.
std::optional<Forecast> forecastOf(const MachineReading& reading, double rate, double rateError);

} // namespace tidemark
