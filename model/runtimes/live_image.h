// The image of a running process, from /proc. Reading it leaves no trace in the process, and stops no thread.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark {

/// It keeps no descriptor, so there can be one for each process of a large tree.
class LiveImage : public ProcessImage {
public:
    explicit LiveImage(int pid) : m_pid(pid) {}

    std::unique_ptr<Memory> openMemory() const override;
    std::vector<Mapping> mappings() const override;
    std::vector<Region> regions() const override;
    std::vector<Thread> threads(CensusBudget& budget) const override;
    Sizes sizes() const override;
    Descriptor fileAt(const std::string& path) const override;
    Descriptor fileOf(const Mapping& mapping) const override;
    Descriptor debugFile(const DebugFileQuery& query) const override;

private:
    int m_pid;
};

/// With its image, and with its program and its mappings as they are now.
Target liveTarget(int pid);

} // namespace tidemark
