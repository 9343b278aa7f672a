#include "model/runtimes/elf_file.h"

#include <gelf.h>

namespace tidemark {

ElfFile::ElfFile(const ProcessImage& image, const Mapping& first) : m_file(image.fileOf(first)) {
    open();
    m_bias = m_segments.empty() ? 0 : first.start - (m_segments.front().start - m_segments.front().offset);
}

ElfFile::ElfFile(Descriptor file, const ElfFile& module) : m_file(std::move(file)), m_bias(module.m_bias) {
    open();
}

void ElfFile::open() {
    elf_version(EV_CURRENT);
    m_elf.reset(elf_begin(m_file.number(), ELF_C_READ, nullptr), elf_end);
    if (gelf_getclass(m_elf.get()) != ELFCLASS64)
        m_elf.reset();
    GElf_Phdr header{};
    for (int i = 0; m_elf && gelf_getphdr(m_elf.get(), i, &header); ++i)
        if (header.p_type == PT_LOAD)
            m_segments.push_back(
                {header.p_vaddr, header.p_memsz, header.p_offset, header.p_filesz, (header.p_flags & PF_W) != 0});
}

std::vector<ElfFile::Symbol> ElfFile::symbols(bool all) const {
    std::vector<Symbol> symbols;
    for (Elf_Scn* section = nullptr; m_elf && (section = elf_nextscn(m_elf.get(), section));) {
        GElf_Shdr table{};
        if (!gelf_getshdr(section, &table) || !(table.sh_type == SHT_DYNSYM || (all && table.sh_type == SHT_SYMTAB)))
            continue;
        GElf_Sym symbol{};
        for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol); ++i)
            if (const char* name = elf_strptr(m_elf.get(), table.sh_link, symbol.st_name);
                name && symbol.st_shndx != SHN_UNDEF)
                symbols.push_back(
                    {name, symbol.st_value + m_bias, symbol.st_size, GELF_ST_TYPE(symbol.st_info) == STT_OBJECT});
    }
    return symbols;
}

std::string ElfFile::section(std::string_view name, std::size_t most) const {
    std::size_t names = 0;
    if (!m_elf || elf_getshdrstrndx(m_elf.get(), &names) != 0)
        return {};
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(m_elf.get(), section));) {
        GElf_Shdr header{};
        const char* own = gelf_getshdr(section, &header) ? elf_strptr(m_elf.get(), names, header.sh_name) : nullptr;
        if (own && own == name)
            return m_file.read(std::min<std::size_t>(most, header.sh_size), header.sh_offset);
    }
    return {};
}

std::string ElfFile::bytesAt(Address address, std::size_t size) const {
    for (const Segment& segment : m_segments)
        if (const Address within = address - m_bias - segment.start; within < segment.stored)
            return m_file.read(size, segment.offset + within);
    return {};
}

std::vector<Mapping> ElfFile::data() const {
    std::vector<Mapping> ranges;
    for (const Segment& segment : m_segments)
        if (segment.writable && segment.size < 16 * kGiB)
            ranges.push_back({(segment.start + m_bias) / 8 * 8, segment.start + m_bias + segment.size});
    return ranges;
}

} // namespace tidemark
