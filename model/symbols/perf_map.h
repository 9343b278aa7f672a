// Names JIT code from the /tmp/perf-PID.map file that runtimes write on request.
#pragma once

#include "model/system/target_files.h"

#include <cstdint>
#include <map>

namespace tidemark {

class PerfMap {
public:
    /// `innerPid` is the PID as the process sees it, which differs inside a container.
    PerfMap(TargetFiles files, int innerPid) : m_files(std::move(files)), m_innerPid(innerPid) {}

    /// Reads what has been added to the file since the last call.
    void refresh();
    /// Empty if the file does not cover the address.
    std::string nameAt(std::uint64_t address) const;

private:
    TargetFiles m_files;
    int m_innerPid;
    Descriptor m_file;
    std::size_t m_read = 0;
    std::map<std::uint64_t, std::pair<std::uint64_t, std::string>> m_code; ///< Start, to end and name.
};

} // namespace tidemark
