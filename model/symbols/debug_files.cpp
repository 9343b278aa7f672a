#include "model/symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <filesystem>
#include <fmt/format.h>

namespace tidemark {

std::string buildIdOf(const Descriptor& file) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ, nullptr), elf_end);
    const void* bytes = nullptr;
    const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf.get(), &bytes) : 0;
    return size > 0 ? std::string(static_cast<const char*>(bytes), size) : std::string();
}

Descriptor findDebugFile(const DebugFileQuery& query, const TargetFiles& files) {
    const std::filesystem::path installed = "/usr/lib/debug";
    const std::filesystem::path folder = std::filesystem::path(query.module).parent_path();
    std::string digits;
    for (const unsigned char byte : query.buildId)
        digits += fmt::format("{:02x}{}", byte, digits.empty() ? "/" : "");
    const std::string byId = installed / ".build-id" / (digits + ".debug");
    for (const std::filesystem::path& path :
         {std::filesystem::path(byId), folder / query.link, folder / ".debug" / query.link,
          installed / folder.relative_path() / query.link})
        if (Descriptor file = path == query.module ? Descriptor() : files.open(path);
            file && buildIdOf(file) == query.buildId)
            return file;
    return Descriptor::openToRead(byId);
}

} // namespace tidemark
