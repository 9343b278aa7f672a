#include "model/runtimes/native/globals.h"

#include "model/core/text.h"
#include "model/runtimes/elf_file.h"
#include "model/symbols/debug_files.h"
#include "model/symbols/module_symbols.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::native {
namespace {

ModuleData readModule(const Target& target, const Mapping& first) {
    const ElfFile file(*target.image, first);
    ModuleData module{.name = std::string(baseName(first.path)),
                      .installed = first.path != target.program &&
                                   (first.path.starts_with("/usr/lib") || first.path.starts_with("/lib")),
                      .ranges = file.data(),
                      .path = first.path,
                      .bias = file.bias()};
    const auto take = [&](const ElfFile& source) {
        for (const ElfFile::Symbol& symbol : source.symbols(true))
            if (symbol.isData && std::ranges::any_of(module.ranges, [&](const Mapping& range) {
                    return range.contains(symbol.address) && !symbol.name.starts_with("_ZT"); // Tables of classes.
                }))
                module.variables.push_back({symbol.address, symbol.size, std::string(symbol.name)});
    };
    take(file);
    if (!module.ranges.empty() && file.section(".symtab", 1).empty()) {
        const std::string link = file.section(".gnu_debuglink", 256);
        take(ElfFile(target.image->debugFile({first.path, link.substr(0, link.find('\0')), buildIdOf(file.file())}),
                     file));
    }
    std::ranges::sort(module.variables, {}, &ModuleData::Variable::start);
    return module;
}

} // namespace

const ModuleData::Variable* ModuleData::variableAt(Address address) const {
    const auto next = std::ranges::upper_bound(variables, address, {}, &Variable::start);
    return next != variables.begin() && address - next[-1].start < next[-1].size ? &next[-1] : nullptr;
}

std::string ModuleData::nameAt(Address address) const {
    const Variable* variable = variableAt(address);
    if (!variable)
        return fmt::format("static data of {}", name);
    std::string text = demangled(variable->symbol.c_str());
    for (const std::string_view noise : {"(anonymous namespace)::", "[abi:cxx11]"})
        if (const std::size_t at = text.find(noise); at != std::string::npos)
            text.erase(at, noise.size());
    return installed ? fmt::format("{} ({})", text, name) : text;
}

const std::map<Address, ModuleData>& Globals::of(const Target& target) {
    std::map<Address, ModuleData> present;
    const Mapping* before = nullptr;
    for (const Mapping& mapping : target.mappings) {
        // mold and lld begin several segments of a small file in its first page.
        const bool continues = before && before->end == mapping.start && before->path == mapping.path;
        before = &mapping;
        if (mapping.offset != 0 || continues || !mapping.path.starts_with('/'))
            continue;
        auto known = m_modules.extract(mapping.start);
        present[mapping.start] = known && known.mapped().name == baseName(mapping.path) ? std::move(known.mapped())
                                                                                        : readModule(target, mapping);
    }
    return m_modules = std::move(present);
}

} // namespace tidemark::native
