#include "model/core/axis.h"

#include <fmt/format.h>

namespace tidemark {

std::string formatPosition(Time position, Axis axis, Time resolution) {
    const auto count = double(position.count());
    if (axis != Axis::Instructions)
        return axis == Axis::Seconds ? formatElapsed(position, resolution) : formatSize(count) + " moved";
    for (const auto& [size, prefix] : {std::pair(1e12, " T"), {1e9, " G"}, {1e6, " M"}, {1e3, " k"}})
        if (std::abs(count) >= size)
            return fmt::format("{:.4g}{} instr", count / size, prefix);
    return fmt::format("{} instr", position.count());
}

std::string formatLength(Time length, Axis axis) {
    return axis == Axis::Seconds ? formatDuration(length) : formatPosition(length, axis);
}

} // namespace tidemark
