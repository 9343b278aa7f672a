// What a run is measured along. Massif counts instructions or bytes, and those must never be shown as seconds.
#pragma once

#include "model/core/units.h"

#include <array>

namespace tidemark {

/// Along the last two, a Time's count is the number of instructions or bytes.
enum class Axis { Seconds, Instructions, Allocated };

struct AxisInfo {
    const char* key; ///< In run files and JSON.
    const char* title;
};

inline constexpr auto kAxes = std::to_array<AxisInfo>({
    {"seconds", "Elapsed time"},
    {"instructions", "Instructions executed"},
    {"bytes_allocated", "Bytes allocated and freed"},
});

constexpr const AxisInfo& infoOf(Axis axis) {
    return kAxes.at(std::size_t(axis));
}

/// "0:07", "1.20 G instr" or "3.00 MiB moved".
std::string formatPosition(Time position, Axis axis, Time resolution = 1s);
std::string formatLength(Time length, Axis axis);

} // namespace tidemark
