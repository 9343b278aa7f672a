// Names JIT code from the /tmp/perf-PID.map file that runtimes write on request.
#pragma once

#include "model/system/descriptor.h"

#include <cstdint>
#include <map>
#include <vector>

namespace tidemark {

class PerfMap {
public:
    /// `innerPid` is the PID as the process sees it, which differs inside a container.
    PerfMap(int pid, int innerPid);

    /// Reads what has been added to the file since the last call.
    void refresh();
    /// Empty if the file does not cover the address.
    std::string nameAt(std::uint64_t address) const;

private:
    std::vector<std::string> m_paths;
    Descriptor m_file;
    std::size_t m_read = 0;
    std::map<std::uint64_t, std::pair<std::uint64_t, std::string>> m_code; ///< Start, to end and name.
};

} // namespace tidemark
