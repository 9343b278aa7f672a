#include "model/runtimes/native/block_types.h"

#include "model/core/block_names.h"
#include "model/core/text.h"
#include "model/symbols/module_symbols.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace tidemark::native {
namespace {

constexpr std::size_t kLongestTypeName = 160;

/// The block that make_shared gives is named for what it holds.
std::string withoutControlBlock(const std::string& name) {
    if (!name.starts_with("std::_Sp_counted_ptr_inplace<") && !name.starts_with("std::__1::__shared_ptr_emplace<"))
        return name;
    const std::size_t start = name.find('<') + 1;
    int depth = 0;
    for (std::size_t i = start; i < name.size(); ++i) {
        depth += (name[i] == '<' || name[i] == '(') - (name[i] == '>' || name[i] == ')');
        if (depth == 0 && name[i] == ',')
            return name.substr(start, i - start);
    }
    return name;
}

} // namespace

BlockTypes::BlockTypes(TargetMemory& memory, std::span<const Mapping> mappings) : m_memory(memory) {
    std::ranges::copy_if(mappings, std::back_inserter(m_images),
                         [](const Mapping& mapping) { return mapping.path.starts_with('/'); });
}

bool BlockTypes::inImage(Address address) const {
    const auto found = std::ranges::upper_bound(m_images, address, {}, &Mapping::end);
    return found != m_images.end() && found->contains(address);
}

/// Before a vtable lie the object's offset in the whole, and its type_info, whose second word is its mangled name.
std::string BlockTypes::classAt(Address table) {
    const Address information = m_memory.word(table - 8);
    if (m_memory.word(table - 16) != 0 || information % 8 != 0 || !inImage(information) ||
        !inImage(m_memory.word(information)) || !inImage(m_memory.word(information + 8)))
        return {};
    constexpr std::string_view kDemangled = "typeinfo name for ";
    std::string mangled = m_memory.text(m_memory.word(information + 8), 1000);
    mangled.replace(0, mangled.starts_with('*') ? 1 : 0, "_ZTS");
    std::string name = demangled(mangled.c_str());
    if (!name.starts_with(kDemangled))
        return {};
    name = withoutControlBlock(name.substr(kDemangled.size()));
    if (constexpr std::string_view kAnonymous = "(anonymous namespace)::"; name.starts_with(kAnonymous))
        name.erase(0, kAnonymous.size());
    return shortened(name, kLongestTypeName);
}

std::uint32_t BlockTypes::indexOf(const std::string& name, bool isClass) {
    const auto [entry, isNew] = m_indexes.try_emplace(name, m_names.size());
    if (isNew) {
        m_names.push_back(name);
        m_isClass.push_back(isClass);
    }
    return entry->second;
}

std::uint32_t BlockTypes::of(const Block& block) {
    if (const Address table = m_memory.word(block.start); table % 8 == 0 && inImage(table)) {
        const auto [type, isNew] = m_ofTable.emplace(table);
        if (const std::string name = isNew ? classAt(table) : ""; isNew)
            type = name.empty() ? kNoClass : indexOf(name, true);
        if (type != kNoClass)
            return type;
    }
    const auto [type, isNew] = m_ofSize.emplace(block.size);
    return isNew ? type = indexOf(sizeClassName(block.size - 8), false) : type;
}

} // namespace tidemark::native
