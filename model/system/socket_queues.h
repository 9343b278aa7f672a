// Asks the kernel how much is queued in sockets, as `ss -m` does. No socket is touched.
#pragma once

#include "model/core/units.h"

#include <unordered_map>

namespace tidemark {

/// One look at the Unix, TCP and UDP sockets of our own network namespace. What waits in a Unix socket is charged to
/// the one that sent it.
class SocketQueues {
public:
    /// 0 for a socket that is unknown, or was asked about before.
    Bytes take(std::uint64_t inode);

private:
    std::unordered_map<std::uint64_t, Bytes> m_queues;
    /// Listing a table of Internet sockets takes milliseconds even if it is empty, so each is read only when needed.
    std::size_t m_tablesRead = 0;
};

} // namespace tidemark
