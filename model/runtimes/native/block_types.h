// Names a block by the class whose vtable it begins with, or else by its size.
#pragma once

#include "model/runtimes/native/glibc_heap.h"

namespace tidemark::native {

/// "488-byte blocks", or "blocks of 8 to 16 KiB". The size that was asked for is not kept.
ObjectType sizeClassOf(std::uint64_t usable);

class BlockTypes {
public:
    BlockTypes(TargetMemory& memory, std::span<const Mapping> mappings);

    TypeId of(const Block& block);
    /// The class that the object at this address has by its vtable. Empty if it has none.
    std::string classOfObject(Address object);
    /// From id 1.
    const std::vector<ObjectType>& all() const { return m_names.all().types; }

private:
    bool inImage(Address address) const;
    std::string classAt(Address table);

    TargetMemory& m_memory;
    std::vector<Mapping> m_images; ///< The mappings of files.
    AddressMap<TypeId> m_ofTable;
    AddressMap<TypeId> m_ofSize;
    NameIndex m_names;
};

} // namespace tidemark::native
