// The static data of a process's modules, and the names of the variables in it.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::native {

struct ModuleData {
    struct Variable {
        Address start = 0;
        std::uint64_t size = 0;
        std::string symbol;
    };

    std::string name;
    bool installed = false; ///< A library of the system's.
    std::vector<Mapping> ranges;
    std::vector<Variable> variables; ///< In rising order.
    std::string path;
    Address bias = 0;

    /// Our agent knows of blocks that the program has lost.
    bool isAgent() const { return name.starts_with("libtidemark-agent"); }
    bool isProgram() const { return !installed && !isAgent(); }
    /// Null if no symbol covers it.
    const Variable* variableAt(Address address) const;
    /// "history", or "static data of libfoo.so" where there is no symbol.
    std::string nameAt(Address address) const;
};

/// Reads each module's symbols once.
class Globals {
public:
    const std::map<Address, ModuleData>& of(const Target& target);

private:
    std::map<Address, ModuleData> m_modules;
};

} // namespace tidemark::native
