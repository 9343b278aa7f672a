#include "model/runtimes/native/block_types.h"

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
    if (constexpr std::string_view kApart = "std::_Sp_counted_ptr<"; name.starts_with(kApart))
        return "std::shared_ptr<" + name.substr(kApart.size(), name.rfind("*, ") - kApart.size()) + ">";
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

ObjectType sizeClassOf(std::uint64_t usable) {
    constexpr std::uint64_t kLargestExactSize = 1024;
    if (usable <= kLargestExactSize)
        return {fmt::format("{}-byte blocks", usable), TypeKind::Blocks};
    const auto least = double(std::bit_floor(usable - 1));
    const SizeUnit unit = unitFor(least);
    return {
        fmt::format("blocks of {:g} to {:g} {}", least / double(unit.size), 2 * least / double(unit.size), unit.name),
        TypeKind::Blocks};
}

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

std::string BlockTypes::classOfObject(Address object) {
    const Address table = m_memory.word(object);
    return table % 8 == 0 && inImage(table) ? classAt(table) : "";
}

TypeId BlockTypes::of(const Block& block) {
    if (const Address table = m_memory.word(block.start); table % 8 == 0 && inImage(table)) {
        const auto [type, isNew] = m_ofTable.emplace(table);
        if (const std::string name = isNew ? classAt(table) : ""; !name.empty())
            type = m_names.idOf(ObjectType{name});
        if (type != TypeId::Unknown)
            return type;
    }
    const auto [type, isNew] = m_ofSize.emplace(block.size);
    return isNew ? type = m_names.idOf(sizeClassOf(block.size - 8)) : type;
}

} // namespace tidemark::native
