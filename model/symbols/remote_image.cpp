#include "model/symbols/remote_image.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/proc.h"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

namespace tidemark {
namespace {

std::string nameOf(Dwfl_Module* module) {
    const char* path =
        module ? dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) : nullptr;
    return path ? std::string(baseName(path)) : std::string();
}

/// Opens a module as the process sees it, which in a container is not the file of that name here.
int findElf(Dwfl_Module* module, void** userData, const char* name, Dwarf_Addr base, char** file, Elf** elf) {
    const bool isFile = name[0] == '/' && !std::string_view(name).ends_with("(deleted)");
    const std::string path = isFile ? *static_cast<const std::string*>(*userData) + name : name;
    return dwfl_linux_proc_find_elf(module, userData, path.c_str(), base, file, elf);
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
    : m_executable(baseName(Proc().link(pid, "exe"))), m_root(Proc().path(pid, "root")), m_session(nullptr, dwfl_end) {
    static const Dwfl_Callbacks callbacks{findElf, findNoDebugInfo, nullptr, nullptr};
    m_session.reset(dwfl_begin(&callbacks));
    const bool read =
        dwfl_linux_proc_report(m_session.get(), pid) == 0 && dwfl_report_end(m_session.get(), nullptr, nullptr) == 0;
    forEachModule(m_session.get(), [&](Dwfl_Module*, void** userData) { *userData = &m_root; });
    if (!read || dwfl_linux_proc_attach(m_session.get(), pid, true) != 0)
        throw Error(fmt::format("the memory map of PID {} cannot be read", pid), "It may have ended.");
}

std::uint64_t RemoteImage::functionIn(std::string_view moduleName, std::string_view name) const {
    std::uint64_t found = 0;
    forEachModule(m_session.get(), [&](Dwfl_Module* module, void**) {
        if (!nameOf(module).starts_with(moduleName))
            return;
        for (int i = 1, count = dwfl_module_getsymtab(module); i < count && found == 0; ++i) {
            GElf_Sym symbol;
            GElf_Addr address = 0;
            const char* candidate = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
            if (candidate && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                split(candidate, '@').front() == name)
                found = address;
        }
    });
    return found;
}

bool RemoteImage::executableDefines(std::string_view name) const {
    return functionIn(m_executable, name) != 0;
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
        Frame frame{nameOf(module)};
        GElf_Off offset = 0;
        GElf_Sym symbol{};
        const char* function = frame.module.starts_with("libc.so")
                                   ? dwfl_module_addrinfo(module, pc, &offset, &symbol, nullptr, nullptr, nullptr)
                                   : nullptr;
        frame.function = function && offset < symbol.st_size ? function : "";
        frames.push_back(std::move(frame));
        return DWARF_CB_OK;
    };
    dwfl_getthread_frames(m_session.get(), tid, take, &stack);
    return stack;
}

} // namespace tidemark
