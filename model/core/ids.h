// The numbers by which the parts of a run refer to each other. All count from 1.
#pragma once

#include <cstdint>

namespace tidemark {

/// Not the PID, since those are reused. `Tree` stands for all processes together.
enum class ProcessId : std::int32_t { Tree = 0 };
enum class StackId : std::int32_t { None = 0 };
enum class OwnerId : std::int32_t { Unknown = 0 };
enum class TypeId : std::int32_t { Unknown = 0 };

} // namespace tidemark
