// The loaded ELF modules, read straight from the loader's list. dlsym is no use here: it may allocate, it clears
// dlerror, and for a program that is not PIE it answers with a PLT stub.
#pragma once

#include <cstdint>
#include <link.h>
#include <span>

namespace tidemark::agent {

struct Definition {
    const link_map* module = nullptr;
    Elf64_Sym* symbol = nullptr;

    void* address() const { return symbol ? reinterpret_cast<void*>(module->l_addr + symbol->st_value) : nullptr; }
};

const link_map* ownModule();
const link_map* mainModule();
/// The first module from `first` on, other than the agent, that defines this function or variable.
Definition findDefinition(const char* name, const link_map* first);

struct AddressRange {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;

    bool contains(std::uintptr_t address) const { return address - start < end - start; }
};

struct LoadedModule {
    AddressRange range;
    const link_map* map = nullptr;
    const void* frameIndex = nullptr; ///< Its .eh_frame_hdr.

    std::span<const Elf64_Phdr> segments() const;
    std::span<const unsigned char> buildId() const;
};

/// Takes no lock. `map` is null for an address in no module, such as JIT code.
LoadedModule moduleAt(std::uintptr_t address);

struct Redirection {
    Definition original;
    void* real = nullptr;
    void* hook = nullptr;
};

/// Makes calls to each original reach its hook: in modules that are loaded, by rewriting the slots that hold its
/// address; in later ones and for lazy binding, by rewriting the symbol that the loader will look up.
void redirect(std::span<const Redirection> redirections);

} // namespace tidemark::agent
