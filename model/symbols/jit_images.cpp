#include "model/symbols/jit_images.h"

#include "model/core/error.h"
#include "model/symbols/remote_image.h"
#include "model/system/proc.h"

#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr const char* kLlvm = "libLLVM";
// The fields of jit_descriptor and jit_code_entry, as GDB's manual declares them.
constexpr std::uint64_t kFirstEntry = 16;
constexpr std::uint64_t kImageAddress = 16;
constexpr std::uint64_t kImageSize = 24;

constexpr std::size_t kMostImages = 200'000;
constexpr std::uint64_t kLargestImage = 64 << 20;
/// Each takes a descriptor, and a copy of its image.
constexpr std::size_t kMostOpen = 64;

} // namespace

std::uint64_t JitImages::wordAt(std::uint64_t address) const {
    std::uint64_t word = 0;
    return pread(m_memory.number(), &word, sizeof word, off_t(address)) == sizeof word ? word : 0;
}

void JitImages::index(Image image) {
    std::string bytes = m_memory.read(image.size, image.address);
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(bytes.data(), bytes.size()), elf_end);
    std::vector<GElf_Shdr> code;
    image.lowestSection = UINT64_MAX;
    for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf.get(), section));) {
        GElf_Shdr header{};
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) || header.sh_addr == 0)
            continue;
        image.lowestSection = std::min(image.lowestSection, header.sh_addr);
        if (header.sh_flags & SHF_EXECINSTR && header.sh_size > 0)
            code.push_back(header);
    }
    for (const GElf_Shdr& header : code) {
        image.codeEnd = header.sh_addr + header.sh_size;
        m_images[header.sh_addr] = image;
    }
}

void JitImages::findNewImages() {
    const Proc proc;
    if (!std::exchange(m_searched, true) && proc.read(m_pid, "maps").find(kLlvm) != std::string::npos) {
        try {
            m_descriptor = RemoteImage(m_pid).variable(kLlvm, "__jit_debug_descriptor");
            m_memory = Descriptor::openToRead(proc.path(m_pid, "mem"));
        } catch (const Error&) {
            return; // It has ended.
        }
    }
    // The newest comes first, and each entry begins with the address of the next.
    std::uint64_t entry = m_descriptor ? wordAt(m_descriptor + kFirstEntry) : 0;
    for (; entry != 0 && m_entries.size() < kMostImages && m_entries.insert(entry).second; entry = wordAt(entry))
        if (const Image image{wordAt(entry + kImageAddress), wordAt(entry + kImageSize)}; image.size <= kLargestImage)
            index(image);
}

const JitImages::Image* JitImages::imageAt(std::uint64_t address) const {
    const auto after = m_images.upper_bound(address);
    return after != m_images.begin() && address < std::prev(after)->second.codeEnd ? &std::prev(after)->second
                                                                                   : nullptr;
}

std::vector<SourceFrame> JitImages::framesAt(std::uint64_t address) {
    if (!imageAt(address))
        findNewImages();
    const Image* image = imageAt(address);
    if (!image)
        return {};
    if (!m_open.contains(image->address)) {
        const std::string bytes = m_memory.read(image->size, image->address);
        Descriptor copy(memfd_create("jit-image", MFD_CLOEXEC));
        if (bytes.size() != image->size || !copy.write(bytes))
            return {};
        if (m_open.size() == kMostOpen)
            m_open.clear();
        m_open.try_emplace(image->address, "[generated code]", std::move(copy), TargetFiles(m_pid),
                           image->lowestSection);
    }
    return m_open.at(image->address).framesAt(address);
}

} // namespace tidemark
