// The types and the variables of one ELF file, from its DWARF. Addresses are as the file has them.
#pragma once

#include "model/core/units.h"
#include "model/symbols/layout.h"
#include "model/system/descriptor.h"

#include <elfutils/libdw.h>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

namespace tidemark {

class DebugInfo {
public:
    /// The memory that reading this file's DWARF would take, from its headers. 0 if it has none that can be used.
    static Bytes costOf(const Descriptor& file);

    /// Lists its globals and its classes. `step` is called throughout, and may throw.
    DebugInfo(Descriptor file, const std::function<void()>& step);
    DebugInfo(const DebugInfo&) = delete;

    /// These give null for what the file does not describe. A layout lasts as long as this does.
    const Layout* globalAt(std::uint64_t address);
    const Layout* classNamed(std::string_view qualifiedName);

    struct Function {
        std::uint64_t entry = 0;           ///< 0 if there is no function.
        std::vector<LocalVariable> locals; ///< With those of the functions that were inlined here, outermost first.
    };
    const Function& functionAt(std::uint64_t address);

private:
    struct Code {
        std::uint64_t end = 0;
        Dwarf_Die die{};
    };
    using CodeIndex = std::map<std::uint64_t, Code>;

    void index(Dwarf_Die parent, const std::string& scope, int depth, const std::function<void()>& step);
    void indexGlobal(Dwarf_Die variable);
    bool isLibrarys(Dwarf_Die die) const;
    const Layout* typeOf(Dwarf_Die die, int depth = 0);
    const Layout* layoutOf(Dwarf_Die type, int depth);
    void addFields(Dwarf_Die record, std::uint64_t size, Layout& layout, int depth);
    static void indexFunctions(Dwarf_Die parent, CodeIndex& functions, int depth);
    void addLocals(Dwarf_Die scope, Dwarf_Die function, Dwarf_Die outermost, std::uint64_t address,
                   std::vector<LocalVariable>& locals, int depth);

    Descriptor m_file;
    std::unique_ptr<Elf, int (*)(Elf*)> m_elf;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> m_dwarf;
    std::unordered_map<std::uint64_t, Dwarf_Off> m_globals;
    /// A class goes by the hash of its qualified name.
    std::unordered_map<std::size_t, Dwarf_Off> m_definitions;
    std::vector<std::pair<Dwarf_Off, std::size_t>> m_declarations; ///< In rising order.
    std::vector<std::pair<Dwarf_Off, Dwarf_Off>> m_libraries;      ///< Where their namespaces begin and end.
    CodeIndex m_units;
    std::map<const void*, CodeIndex> m_functionsOfUnits;
    std::unordered_map<const void*, Layout> m_layouts;
    std::unordered_map<std::uint64_t, Function> m_functions;
};

} // namespace tidemark
