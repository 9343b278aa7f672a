// The types of a Go program's globals, and the names and types of its locals, from its DWARF.
#pragma once

#include "model/runtimes/go/globals.h"

#include <elfutils/libdw.h>

namespace tidemark::go {

/// A variable of a function, at one call.
struct Local {
    /// Words of the variable that lie together in the frame. The optimiser may have dropped others.
    struct Piece {
        std::uint64_t word = 0;
        std::uint64_t words = 0;
        std::int64_t place = 0; ///< In words from the frame's first argument.
    };

    std::string name;
    std::string function; ///< It may have been inlined.
    const Type* type = nullptr;
    std::vector<Piece> pieces; ///< Only a map may have none.
};

class DebugVariables {
public:
    /// `cost` is the memory that its sections take when they are unpacked. `bias` is that of the program.
    DebugVariables(Descriptor file, Bytes cost, Address bias, TypeTable& types);

    /// Lists the functions, and gives the globals their types. Call it once, before anything else.
    void describe(TargetMemory& memory, std::span<Global> globals);
    /// Those that can hold pointers, outermost first. None while a large file rests.
    std::span<const Local> localsAt(TargetMemory& memory, Address entry, Address returnAddress);
    /// A struct of the variables that the closures of this function have captured. Null before Go 1.23.
    const Type* capturesOf(TargetMemory& memory, Address entry);
    /// For the end of a census. A large file is closed, and not unpacked again for a long time.
    void rest();

private:
    bool open(CensusBudget& budget);
    std::optional<Dwarf_Die> functionAt(Address entry, CensusBudget& budget);
    const Type* typeOf(TargetMemory& memory, Dwarf_Die holder, int depth);
    const Type* describedType(TargetMemory& memory, Dwarf_Die die, int depth);
    void fillIn(TargetMemory& memory, Dwarf_Die die, Type& type, int depth);
    void addLocals(TargetMemory& memory, Dwarf_Die scope, std::string_view function, Address code, int depth,
                   std::vector<Local>& locals);

    Descriptor m_file;
    Bytes m_cost;
    Address m_bias;
    TypeTable& m_types;
    std::unique_ptr<Elf, int (*)(Elf*)> m_elf;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> m_dwarf;
    Time m_unpacking{}; ///< The CPU time that it took.
    Time m_closedUntil{};
    std::vector<std::pair<Address, Dwarf_Off>> m_functions; ///< In rising order.
    std::unordered_map<Dwarf_Off, const Type*> m_described;
    std::unordered_map<Address, const Type*> m_captures;
    std::unordered_map<Address, std::vector<Local>> m_locals;
};

} // namespace tidemark::go
