// Whether the agent can be preloaded into a program. The agent asks between vfork and exec, so nothing here
// allocates, and system calls are made directly because libc's wrappers are cancellation points. They are only those
// that the loader is about to make anyway, which any sandbox that lets the program start must allow.
#pragma once

#include "model/protocol/cpu.h"

#include <cstring>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark::protocol {

enum class ProgramKind { Hookable, Unreadable, Static, OtherArchitecture, OtherLibc, Sanitised };

/// Whether a preload would make the program fail or print a warning. The others merely ignore one.
constexpr bool preloadHarms(ProgramKind kind) {
    return kind == ProgramKind::OtherArchitecture || kind == ProgramKind::OtherLibc || kind == ProgramKind::Sanitised;
}

class ProgramFile {
public:
    static constexpr std::size_t kLongestPath = 1024;

    /// Of the program, or of a script's interpreter.
    static ProgramKind kindOf(const char* path, int scriptDepth = 0) {
        const ProgramFile program(path);
        char start[256] = {};
        if (program.read(start, sizeof start - 1, 0) < 4)
            return ProgramKind::Unreadable;
        if (start[0] == '#' && start[1] == '!' && scriptDepth < 4) {
            char* interpreter = start + 2 + std::strspn(start + 2, " \t");
            interpreter[std::strcspn(interpreter, " \t\n")] = '\0';
            return kindOf(interpreter, scriptDepth + 1);
        }
        return program.elfKind();
    }

    /// The program that execvp would run, which may be written to `room`. Empty if there is none.
    static const char* findOnPath(const char* name, const char* searchPath, std::span<char, kLongestPath> room) {
        if (std::strchr(name, '/'))
            return name;
        const std::size_t nameLength = std::strlen(name);
        for (const char* folder = searchPath ? searchPath : "/bin:/usr/bin";; ++folder) {
            const std::size_t length = std::strcspn(folder, ":");
            if (length + nameLength + 2 <= room.size()) {
                std::memcpy(room.data(), folder, length);
                room[length] = '/';
                std::memcpy(room.data() + length + (length > 0), name, nameLength + 1);
                if (access(room.data(), X_OK) == 0)
                    return room.data();
            }
            folder += length;
            if (*folder == '\0')
                return "";
        }
    }

    ProgramFile(const ProgramFile&) = delete;
    ProgramFile& operator=(const ProgramFile&) = delete;
    ~ProgramFile() {
        if (m_file >= 0)
            syscall(SYS_close, m_file);
    }

private:
    /// Opening a pipe or a device could have effects, but those are not executable.
    explicit ProgramFile(const char* path)
        : m_file(access(path, X_OK) == 0
                     ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                     : -1) {}

    long read(void* target, std::size_t size, std::uint64_t offset) const {
        return syscall(SYS_pread64, m_file, target, size, offset);
    }

    ProgramKind elfKind() const {
        Elf64_Ehdr header{};
        if (read(&header, sizeof header, 0) < EI_NIDENT || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
            return ProgramKind::Unreadable;
        if (header.e_ident[EI_CLASS] != ELFCLASS64 || (cpu::kSupported && header.e_machine != cpu::kMachine))
            return ProgramKind::OtherArchitecture;
        Elf64_Phdr segments[24] = {};
        const std::span<const Elf64_Phdr> used(segments, header.e_phnum < std::size(segments) ? header.e_phnum
                                                                                              : std::size(segments));
        read(segments, used.size_bytes(), header.e_phoff);
        ProgramKind kind = ProgramKind::Static;
        for (const Elf64_Phdr& segment : used) {
            char loader[256] = {};
            if (segment.p_type == PT_INTERP && read(loader, sizeof loader - 1, segment.p_offset) > 0)
                kind = std::strstr(loader, "ld-linux") || std::strstr(loader, "/ld.so") ? ProgramKind::Hookable
                                                                                        : ProgramKind::OtherLibc;
        }
        for (const Elf64_Phdr& segment : used) {
            char name[32] = {};
            if (segment.p_type == PT_DYNAMIC)
                readName(used, segment, kind == ProgramKind::Static ? DT_SONAME : DT_NEEDED, name);
            // The loader itself, given a program as its argument, takes a preload like any other.
            if (kind == ProgramKind::Static && std::strstr(name, "ld-linux"))
                return ProgramKind::Hookable;
            // A sanitiser's runtime insists on being the first library, and so the linker names it first.
            if (kind == ProgramKind::Hookable && (std::strstr(name, "san.so") || std::strstr(name, "libclang_rt.")))
                return ProgramKind::Sanitised;
        }
        return kind;
    }

    /// The text of the first dynamic entry with this tag.
    void readName(std::span<const Elf64_Phdr> segments, const Elf64_Phdr& dynamic, Elf64_Sxword tag,
                  std::span<char> name) const {
        Elf64_Dyn entries[96] = {};
        read(entries, dynamic.p_filesz < sizeof entries ? dynamic.p_filesz : sizeof entries, dynamic.p_offset);
        std::uint64_t strings = 0;
        for (const Elf64_Dyn& entry : entries)
            for (const Elf64_Phdr& segment : segments)
                if (entry.d_tag == DT_STRTAB && segment.p_type == PT_LOAD &&
                    entry.d_un.d_ptr - segment.p_vaddr < segment.p_filesz)
                    strings = entry.d_un.d_ptr - segment.p_vaddr + segment.p_offset;
        for (const Elf64_Dyn& entry : entries)
            if (entry.d_tag == tag && read(name.data(), name.size() - 1, strings + entry.d_un.d_val) > 0)
                return;
    }

    long m_file;
};

} // namespace tidemark::protocol
