// Names JIT code from the object files that LLVM leaves in the process for debuggers, by GDB's JIT interface.
#pragma once

#include "model/symbols/module_symbols.h"

#include <map>
#include <set>

namespace tidemark {

class JitImages {
public:
    explicit JitImages(int pid) : m_pid(pid) {}

    /// Innermost first. Empty if no image covers the address, or the process is gone before its image was read.
    std::vector<SourceFrame> framesAt(std::uint64_t address);

private:
    struct Image {
        std::uint64_t address = 0;
        std::uint64_t size = 0;
        std::uint64_t lowestSection = 0;
        std::uint64_t codeEnd = 0;
    };

    std::uint64_t wordAt(std::uint64_t address) const;
    void findNewImages();
    void index(Image image);
    const Image* imageAt(std::uint64_t address) const;

    int m_pid;
    bool m_searched = false;
    std::uint64_t m_descriptor = 0;
    Descriptor m_memory;
    std::set<std::uint64_t> m_entries;
    std::map<std::uint64_t, Image> m_images;       ///< By the start of each section of code.
    std::map<std::uint64_t, ModuleSymbols> m_open; ///< By the image's address.
};

} // namespace tidemark
