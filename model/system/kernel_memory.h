// Measures what the kernel holds for processes beside their resident memory.
#pragma once

#include "model/system/proc.h"
#include "model/system/socket_queues.h"

#include <map>
#include <set>

namespace tidemark {

/// One look at a tree. A file or a socket that several processes have open counts for the first that is asked about.
class KernelMemory {
public:
    explicit KernelMemory(const Proc& proc) : m_proc(proc) {}

    /// By the names in core/kernel.h.
    std::map<std::string, Bytes> of(int pid);

private:
    /// The mount points of the process's tmpfs file systems, by device.
    const std::map<dev_t, std::string>& tmpfsMountsOf(int pid);

    const Proc& m_proc;
    SocketQueues m_queues;
    std::map<std::string, std::map<dev_t, std::string>> m_mounts; ///< By mount namespace.
    std::set<std::pair<dev_t, std::uint64_t>> m_counted;
};

} // namespace tidemark
