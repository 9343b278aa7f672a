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
const link_map* libcModule();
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
/// Call once before moduleAt().
void prepareModuleLookup();
/// Call before and after each dlclose.
void noteModuleListChanging();

struct Redirection {
    Definition original;
    void* real = nullptr;
    void* hook = nullptr;
};

/// Makes later lookups of each original find its hook: those of lazy binding, of dlsym, and of modules yet to be
/// loaded, even with RTLD_DEEPBIND.
void redirectSymbols(std::span<const Redirection> redirections);
/// Rewrites the slots of loaded modules that already hold an original's address. No other thread may be loading one.
void redirectSlots(std::span<const Redirection> redirections);

} // namespace tidemark::agent
