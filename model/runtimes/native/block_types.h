// Names a block by the class whose vtable it begins with, or else by its size.
#pragma once

#include "model/runtimes/native/glibc_heap.h"

namespace tidemark::native {

class BlockTypes {
public:
    BlockTypes(TargetMemory& memory, std::span<const Mapping> mappings);

    /// An index into names().
    std::uint32_t of(const Block& block);
    const std::vector<std::string>& names() const { return m_names; }
    bool isClass(std::uint32_t type) const { return m_isClass[type]; }

private:
    bool inImage(Address address) const;
    std::string classAt(Address table);
    std::uint32_t indexOf(const std::string& name, bool isClass);

    static constexpr std::uint32_t kNoClass = UINT32_MAX;
    TargetMemory& m_memory;
    std::vector<Mapping> m_images; ///< The mappings of files.
    AddressMap<std::uint32_t> m_ofTable;
    AddressMap<std::uint32_t> m_ofSize;
    std::map<std::string, std::uint32_t> m_indexes;
    std::vector<std::string> m_names;
    std::vector<bool> m_isClass;
};

} // namespace tidemark::native
