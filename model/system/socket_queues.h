// Asks the kernel how much is queued in sockets, as `ss -m` does. No socket is touched.
#pragma once

#include "model/core/units.h"

#include <unordered_map>

namespace tidemark {

/// By inode, for the Unix, TCP and UDP sockets of our own network namespace that have anything queued. What waits in
/// a Unix socket is charged to the one that sent it.
std::unordered_map<std::uint64_t, Bytes> readSocketQueues();

} // namespace tidemark
