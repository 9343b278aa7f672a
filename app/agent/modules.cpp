#include "app/agent/modules.h"

#include "model/protocol/cpu.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace tidemark::agent {
namespace {

/// glibc's struct dl_find_object, with room to spare, since older headers lack it.
struct FoundObject {
    std::uint64_t flags;
    AddressRange range;
    const link_map* map;
    const void* frameIndex;
    std::uint64_t reserved[16];
};
/// From glibc 2.35.
int (*findObject)(std::uintptr_t, FoundObject*) = nullptr;
std::atomic<unsigned> listChanges;

std::uintptr_t dynamicValue(const Elf64_Dyn* dynamic, Elf64_Sxword tag) {
    for (; dynamic && dynamic->d_tag != DT_NULL; ++dynamic)
        if (dynamic->d_tag == tag)
            return dynamic->d_un.d_val;
    return 0;
}

/// The loader relocates these entries in place, except where they are read-only, as in a vDSO, which may have been
/// linked for any address. A table lies in its own module, so the reading that is nearer to that is the right one.
template <typename T>
T* dynamicTable(const Elf64_Dyn* dynamic, std::uintptr_t bias, Elf64_Sxword tag) {
    const auto distance = [home = reinterpret_cast<std::uintptr_t>(dynamic)](std::uintptr_t address) {
        return std::min(address - home, home - address);
    };
    const std::uintptr_t value = dynamicValue(dynamic, tag);
    return reinterpret_cast<T*>(value != 0 && distance(value + bias) < distance(value) ? value + bias : value);
}

Elf64_Sym* definedIn(const link_map& module, const char* name) {
    auto* symbols = dynamicTable<Elf64_Sym>(module.l_ld, module.l_addr, DT_SYMTAB);
    const auto* strings = dynamicTable<const char>(module.l_ld, module.l_addr, DT_STRTAB);
    const auto* versions = dynamicTable<const Elf64_Versym>(module.l_ld, module.l_addr, DT_VERSYM);
    const auto matches = [&](std::uint32_t index) {
        constexpr Elf64_Versym kOldVersion = 0x8000;
        return symbols[index].st_shndx != SHN_UNDEF &&
               (ELF64_ST_TYPE(symbols[index].st_info) == STT_FUNC ||
                ELF64_ST_TYPE(symbols[index].st_info) == STT_OBJECT) &&
               !(versions && versions[index] & kOldVersion) && std::strcmp(strings + symbols[index].st_name, name) == 0;
    };
    if (const auto* table = dynamicTable<const std::uint32_t>(module.l_ld, module.l_addr, DT_GNU_HASH)) {
        std::uint32_t hash = 5381;
        for (const char* c = name; *c; ++c)
            hash = hash * 33 + static_cast<unsigned char>(*c);
        const std::uint32_t* buckets = table + 4 + 2 * std::size_t(table[2]);
        const std::uint32_t* chain = buckets + table[0] - table[1];
        for (std::uint32_t index = table[0] ? buckets[hash % table[0]] : 0; index != 0;
             index = chain[index] & 1 ? 0 : index + 1)
            if (matches(index))
                return &symbols[index];
    } else if (const auto* old = dynamicTable<const std::uint32_t>(module.l_ld, module.l_addr, DT_HASH)) {
        for (std::uint32_t index = 1; index < old[1]; ++index)
            if (matches(index))
                return &symbols[index];
    }
    return nullptr;
}

/// Writes a word that may be read-only, and leaves its page as it was.
void overwrite(std::uintptr_t* word, std::uintptr_t value, std::uintptr_t bias, std::span<const Elf64_Phdr> segments) {
    const auto address = reinterpret_cast<std::uintptr_t>(word);
    const std::uintptr_t pageMask = ~(getauxval(AT_PAGESZ) - 1);
    int protection = -1;
    bool sealed = false;
    for (const Elf64_Phdr& segment : segments) {
        const std::uintptr_t start = bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && address - start < segment.p_memsz)
            protection =
                PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) | (segment.p_flags & PF_X ? PROT_EXEC : 0);
        sealed |= segment.p_type == PT_GNU_RELRO && address >= (start & pageMask) &&
                  address < ((start + segment.p_memsz) & pageMask);
    }
    if (protection < 0 || address % sizeof *word != 0)
        return;
    protection &= sealed ? ~PROT_WRITE : ~0;
    void* page = reinterpret_cast<void*>(address & pageMask);
    if (!(protection & PROT_WRITE) && mprotect(page, 1, protection | PROT_WRITE) != 0)
        return;
    std::atomic_ref(*word).store(value, std::memory_order_relaxed);
    if (!(protection & PROT_WRITE))
        mprotect(page, 1, protection);
}

int redirectSlotsOf(dl_phdr_info* module, std::size_t, void* wanted) {
    const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
    const Elf64_Dyn* dynamic = nullptr;
    for (const Elf64_Phdr& segment : segments)
        if (segment.p_type == PT_DYNAMIC)
            dynamic = reinterpret_cast<const Elf64_Dyn*>(module->dlpi_addr + segment.p_vaddr);
    if (!dynamic || dynamic == ownModule()->l_ld || module->dlpi_addr == _r_debug.r_ldbase)
        return 0;
    for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
        const std::span relocations(dynamicTable<const Elf64_Rela>(dynamic, module->dlpi_addr, table),
                                    dynamicValue(dynamic, size) / sizeof(Elf64_Rela));
        for (const Elf64_Rela& relocation : relocations) {
            if (!cpu::holdsAnAddress(ELF64_R_TYPE(relocation.r_info)))
                continue;
            auto* slot = reinterpret_cast<std::uintptr_t*>(module->dlpi_addr + relocation.r_offset);
            const auto* symbols = dynamicTable<const Elf64_Sym>(dynamic, module->dlpi_addr, DT_SYMTAB);
            for (const Redirection& redirection : *static_cast<std::span<const Redirection>*>(wanted)) {
                if (*slot != reinterpret_cast<std::uintptr_t>(redirection.real))
                    continue;
                // Allocators give several functions one address, so the name decides.
                const link_map& home = *redirection.original.module;
                const char* name =
                    dynamicTable<const char>(home.l_ld, home.l_addr, DT_STRTAB) + redirection.original.symbol->st_name;
                if (std::strcmp(name, dynamicTable<const char>(dynamic, module->dlpi_addr, DT_STRTAB) +
                                          symbols[ELF64_R_SYM(relocation.r_info)].st_name) == 0)
                    overwrite(slot, reinterpret_cast<std::uintptr_t>(redirection.hook), module->dlpi_addr, segments);
            }
        }
    }
    return 0;
}

/// For a glibc without _dl_find_object. dl_iterate_phdr takes a lock that can deadlock against an allocator's, and
/// that a fork leaves held. So this walks the list itself, and gives up if a module is unloaded meanwhile.
LoadedModule searchModuleList(std::uintptr_t address) {
    const unsigned changes = listChanges;
    for (const link_map* map = mainModule(); map;) {
        const link_map seen = *map;
        std::atomic_thread_fence(std::memory_order_acquire);
        if (_r_debug.r_state == r_debug::RT_DELETE || listChanges != changes)
            return {};
        // Code lies between a module's start and its dynamic section, but so may another module, in a hole.
        LoadedModule module{{seen.l_addr, reinterpret_cast<std::uintptr_t>(seen.l_ld)}, map};
        if (module.range.start < module.range.end && module.range.contains(address) &&
            (seen.l_addr != 0 || map == mainModule())) {
            for (const Elf64_Phdr& segment : module.segments()) {
                if (segment.p_type == PT_GNU_EH_FRAME)
                    module.frameIndex = reinterpret_cast<const void*>(seen.l_addr + segment.p_vaddr);
                if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
                    module.range.end = seen.l_addr + segment.p_vaddr + segment.p_memsz;
            }
            if (module.range.contains(address))
                return module;
        }
        map = seen.l_next;
    }
    return {};
}

} // namespace

const link_map* mainModule() {
    return _r_debug.r_map;
}

const link_map* ownModule() {
    const link_map* module = mainModule();
    while (module && module->l_ld != _DYNAMIC)
        module = module->l_next;
    return module;
}

const link_map* libcModule() {
    return findDefinition("gnu_get_libc_version", mainModule()).module;
}

Definition findDefinition(const char* name, const link_map* first) {
    for (const link_map* module = first; module; module = module->l_next)
        if (Elf64_Sym* symbol = module->l_ld == _DYNAMIC ? nullptr : definedIn(*module, name))
            return {module, symbol};
    return {};
}

void prepareModuleLookup() {
    findObject = reinterpret_cast<decltype(findObject)>(findDefinition("_dl_find_object", libcModule()).address());
}

void noteModuleListChanging() {
    ++listChanges;
}

LoadedModule moduleAt(std::uintptr_t address) {
    if (!findObject)
        return searchModuleList(address);
    FoundObject found;
    return findObject(address, &found) == 0 ? LoadedModule{found.range, found.map, found.frameIndex} : LoadedModule{};
}

std::span<const Elf64_Phdr> LoadedModule::segments() const {
    // The executable's range can be that of one segment, which need not begin with the ELF header.
    if (map == mainModule())
        return {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(range.start);
    if (!map || !header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > 4096)
        return {};
    return {reinterpret_cast<const Elf64_Phdr*>(range.start + header->e_phoff), header->e_phnum};
}

std::span<const unsigned char> LoadedModule::buildId() const {
    const auto padded = [](std::size_t size) { return (size + 3) & ~std::size_t(3); };
    for (const Elf64_Phdr& segment : segments()) {
        const std::uintptr_t start = map->l_addr + segment.p_vaddr;
        if (segment.p_type != PT_NOTE || moduleAt(start).map != map)
            continue;
        for (std::size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= segment.p_memsz;) {
            const auto* note = reinterpret_cast<const Elf64_Nhdr*>(start + offset);
            const std::size_t content = offset + sizeof *note + padded(note->n_namesz);
            offset = content + padded(note->n_descsz);
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && note->n_descsz <= 64 &&
                offset <= segment.p_memsz)
                return {reinterpret_cast<const unsigned char*>(start + content), note->n_descsz};
        }
    }
    return {};
}

void redirectSymbols(std::span<const Redirection> redirections) {
    for (const auto& [original, real, hook] : redirections) {
        const std::uintptr_t bias = original.module->l_addr;
        overwrite(&original.symbol->st_value, reinterpret_cast<std::uintptr_t>(hook) - bias, bias,
                  moduleAt(reinterpret_cast<std::uintptr_t>(real)).segments());
    }
}

void redirectSlots(std::span<const Redirection> redirections) {
    dl_iterate_phdr(redirectSlotsOf, &redirections);
}

} // namespace tidemark::agent
