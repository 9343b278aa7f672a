// The symbols and sections of a file that a process has mapped.
#pragma once

#include "model/runtimes/process_image.h"

struct Elf;

namespace tidemark {

/// Anything but a 64-bit ELF file has nothing in it.
class ElfFile {
public:
    struct Symbol {
        std::string_view name; ///< Ends with a NUL, and lasts as long as the file.
        Address address = 0;   ///< In the process.
        std::uint64_t size = 0;
        bool isData = false;
    };

    /// `first` is the mapping of the file's beginning.
    ElfFile(const ProcessImage& image, const Mapping& first);
    /// The separate debug file of `module`.
    ElfFile(Descriptor file, const ElfFile& module);

    /// Those that it defines: the exported ones, and with `all` the others too.
    std::vector<Symbol> symbols(bool all) const;
    /// Its first `most` bytes. Empty if there is no section of that name.
    std::string section(std::string_view name, std::size_t most) const;
    /// What the file has for this address in the process.
    std::string bytesAt(Address address, std::size_t size) const;
    /// Its writable segments in the process, with their zeroed ends.
    std::vector<Mapping> data() const;
    /// What is added to an address in the file to give that in the process.
    Address bias() const { return m_bias; }
    const Descriptor& file() const { return m_file; }

private:
    struct Segment {
        Address start = 0;
        std::uint64_t size = 0;
        std::uint64_t offset = 0;
        std::uint64_t stored = 0; ///< The rest is zeros, which the file does not have.
        bool writable = false;
    };
    void open();

    Descriptor m_file;
    std::shared_ptr<Elf> m_elf;
    std::vector<Segment> m_segments;
    Address m_bias = 0;
};

} // namespace tidemark
