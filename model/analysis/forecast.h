// When growth will meet a limit. The recorder's warning and the finding are both worked out here.
#pragma once

#include "model/analysis/shape.h"

#include <functional>
#include <optional>
#include <string>

namespace tidemark {

struct Forecast {
    const char* kind = ""; ///< "cgroup", "machine" or "address_space".
    Bytes limit = 0;
    Bytes room = 0;
    Bytes swapRoom = 0;
    Time soonest{};
    Time latest{};

    /// "the cgroup's limit of 64.0 MiB".
    std::string limitName() const;
    /// "in 12 s to 20 s".
    std::string when() const;
};

/// A value of the series in core/machine.h, at the moment of the forecast.
using MachineReading = std::function<std::optional<Bytes>(const char* group)>;

/// For whichever limit comes first.
std::optional<Forecast> forecastOf(const MachineReading& reading, double rate, double rateError);

} // namespace tidemark
