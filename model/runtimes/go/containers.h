// The runtime's maps and channels: how the tracer reads them, and the lengths of containers. Places count in words.
#pragma once

#include "model/runtimes/graph/dominators.h"
#include "model/runtimes/runtime.h"

namespace tidemark::go {

/// Both kinds of map have a header of this size, which begins with their length.
constexpr std::uint64_t kMapHeaderSize = 48;
constexpr std::uint64_t kSmallestChannel = 96;

/// Until Go 1.23.
namespace old_map {
constexpr std::size_t kFlagsAndBits = 1; ///< Its second byte is the logarithm of the number of buckets.
constexpr std::size_t kBuckets = 2;
constexpr std::size_t kOldBuckets = 3;
constexpr std::size_t kExtra = 5;
constexpr std::size_t kOverflowLists = 2; ///< The extra record begins with pointers to them.
} // namespace old_map

namespace swiss {
constexpr std::size_t kDirectory = 2; ///< Without tables, it is a single group.
constexpr std::size_t kTableCount = 3;
constexpr std::size_t kGroupsOfTable = 2;
constexpr std::size_t kLastGroup = 3; ///< Its number, in a table.
} // namespace swiss

namespace channel {
constexpr std::size_t kLength = 0;
constexpr std::size_t kCapacity = 1;
constexpr std::size_t kBuffer = 2;
} // namespace channel

class Tracer;

/// Of a map, a channel, a list or a sync.Map. A slice's length is with its holder.
std::optional<Fill> fillOfContainer(const Tracer& tracer, Node node, TargetMemory& memory);

} // namespace tidemark::go
