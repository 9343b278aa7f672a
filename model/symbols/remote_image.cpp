#include "model/symbols/remote_image.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/symbols/loaded_files.h"
#include "model/system/proc.h"

#include <algorithm>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>

namespace tidemark {
namespace {

std::string nameOf(Dwfl_Module* module) {
    const char* path =
        module ? dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) : nullptr;
    return path ? std::string(baseName(path)) : std::string();
}

bool isLibc(std::string_view module) {
    return std::ranges::any_of(
        std::array{"libc.so", "libc-2.", "libpthread.so", "libpthread-2.", "libdl.so", "libdl-2."},
        [&](const char* start) { return module.starts_with(start); });
}

/// Unwinding needs only .eh_frame, and the thread is stopped meanwhile.
int findNoDebugInfo(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) {
    return -1;
}

template <typename Visit>
void forEachModule(Dwfl* session, Visit visit) {
    dwfl_getmodules(
        session,
        [](Dwfl_Module* module, void** userData, const char*, Dwarf_Addr, void* visitor) -> int {
            (*static_cast<Visit*>(visitor))(module, userData);
            return DWARF_CB_OK;
        },
        &visit, 0);
}

} // namespace

RemoteImage::RemoteImage(int pid)
    : m_pid(pid), m_executable(baseName(Proc().link(pid, "exe"))), m_files(pid), m_session(nullptr, dwfl_end) {
    // The vDSO, and a file that has been replaced, are read from the process's memory.
    const auto findElf = [](Dwfl_Module* module, void** userData, const char* name, Dwarf_Addr base, char** path,
                            Elf** elf) {
        if (name[0] != '/')
            return dwfl_linux_proc_find_elf(module, userData, name, base, path, elf);
        const auto& image = *static_cast<const RemoteImage*>(*userData);
        Descriptor file = image.m_files.open(name);
        if (!file)
            file = openMappedFile(image.m_pid, base);
        return file ? fcntl(file.number(), F_DUPFD_CLOEXEC, 3)
                    : dwfl_linux_proc_find_elf(module, userData, "/proc/self/none (deleted)", base, path, elf);
    };
    static const Dwfl_Callbacks callbacks{findElf, findNoDebugInfo, nullptr, nullptr};
    m_session.reset(dwfl_begin(&callbacks));
    const std::vector<LoadedFile> files = loadedFilesIn(Proc().read(pid, "maps"));
    for (const auto& [path, start, end] : files) // libdw knows the vDSO by this name.
        dwfl_report_module(m_session.get(), (path == "[vdso]" ? fmt::format("[vdso: {}]", pid) : path).c_str(), start,
                           end);
    const bool read = !files.empty() && dwfl_report_end(m_session.get(), nullptr, nullptr) == 0;
    forEachModule(m_session.get(), [&](Dwfl_Module*, void** userData) { *userData = this; });
    if (!read || dwfl_linux_proc_attach(m_session.get(), pid, true) != 0)
        throw Error(fmt::format("the memory map of PID {} cannot be read", pid), "It may have ended.");
}

template <typename Matches>
std::uint64_t RemoteImage::symbolIn(Matches matches, std::string_view name, int type) const {
    std::uint64_t found = 0;
    forEachModule(m_session.get(), [&](Dwfl_Module* module, void**) {
        if (!matches(nameOf(module)))
            return;
        for (int i = 1, count = dwfl_module_getsymtab(module); i < count && found == 0; ++i) {
            GElf_Sym symbol;
            GElf_Addr address = 0;
            const char* candidate = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
            if (candidate && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == type &&
                split(candidate, '@').front() == name)
                found = address;
        }
    });
    return found;
}

std::uint64_t RemoteImage::libcFunction(std::string_view name) const {
    return symbolIn(isLibc, name, STT_FUNC);
}

std::uint64_t RemoteImage::variable(std::string_view module, std::string_view name) const {
    return symbolIn([&](const std::string& each) { return each.starts_with(module); }, name, STT_OBJECT);
}

bool RemoteImage::executableDefines(std::string_view name) const {
    return symbolIn([this](const std::string& module) { return module == m_executable; }, name, STT_FUNC) != 0;
}

std::uint64_t RemoteImage::spareCode(std::size_t bytes) const {
    constexpr std::uint64_t kPage = 4096;
    std::uint64_t found = 0;
    // These are never unloaded, and one of them has the room in all but one build in ten thousand.
    forEachModule(m_session.get(), [&](Dwfl_Module* module, void**) {
        const std::string name = nameOf(module);
        GElf_Addr bias = 0;
        Elf* elf = name.starts_with("libc.so") || name.starts_with("libc-2.") || name.starts_with("ld-")
                       ? dwfl_module_getelf(module, &bias)
                       : nullptr;
        GElf_Phdr segment{};
        for (int i = 0; elf && gelf_getphdr(elf, i, &segment); ++i) {
            const std::uint64_t end = (bias + segment.p_vaddr + segment.p_memsz + 7) & ~std::uint64_t(7);
            if (found == 0 && segment.p_type == PT_LOAD && segment.p_flags & PF_X && -end % kPage >= bytes)
                found = end;
        }
    });
    return found;
}

std::vector<RemoteImage::Frame> RemoteImage::stackOf(int tid) const {
    std::vector<Frame> stack;
    const auto take = [](Dwfl_Frame* state, void* result) -> int {
        auto& frames = *static_cast<std::vector<Frame>*>(result);
        Dwarf_Addr pc = 0;
        bool interrupted = false;
        if (!dwfl_frame_pc(state, &pc, &interrupted) || frames.size() > 1000)
            return DWARF_CB_ABORT;
        pc -= !interrupted;
        Dwfl_Module* module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(state)), pc);
        // Only libc's names matter, and looking one up in a large program takes long.
        Frame frame{.module = nameOf(module), .pc = pc, .interrupted = interrupted};
        frame.inLibc = isLibc(frame.module);
        GElf_Off offset = 0;
        GElf_Sym symbol{};
        const char* function =
            frame.inLibc ? dwfl_module_addrinfo(module, pc, &offset, &symbol, nullptr, nullptr, nullptr) : nullptr;
        frame.function = function && offset < symbol.st_size ? function : "";
        frames.push_back(std::move(frame));
        return DWARF_CB_OK;
    };
    dwfl_getthread_frames(m_session.get(), tid, take, &stack);
    return stack;
}

} // namespace tidemark
