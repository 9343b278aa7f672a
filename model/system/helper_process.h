// A second process of the recorder's, for what the recorder cannot do itself.
#pragma once

#include "model/system/descriptor.h"
#include "model/system/proc.h"

#include <functional>

namespace tidemark {

class HelperProcess {
public:
    enum class Messages { None, ToStandardError };

    /// It goes by `name`, so that `pkill tidemark` misses it, and has all signals blocked. `serve` runs in a copy of
    /// this process, so once there are threads it may make only system calls. Its one descriptor is the other end of
    /// line(), unless it has `messages`.
    HelperProcess(const char* name, const std::function<void(int line)>& serve, Messages messages = Messages::None);
    /// Kills it.
    ~HelperProcess();
    HelperProcess(const HelperProcess&) = delete;
    HelperProcess& operator=(const HelperProcess&) = delete;

    /// A socket of packets. Sending fails if the helper could not be started, or has been killed.
    int line() const { return m_line.number(); }

private:
    int m_pid = -1;
    Descriptor m_line;
};

/// It is our child, but no part of the tree.
bool isHelperProcess(const ProcStat& stat);

} // namespace tidemark
