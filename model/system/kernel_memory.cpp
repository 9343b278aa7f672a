#include "model/system/kernel_memory.h"

#include "model/core/kernel.h"
#include "model/core/text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace tidemark {

const std::map<dev_t, std::string>& KernelMemory::tmpfsMountsOf(int pid) {
    const auto [known, isNew] = m_mounts.try_emplace(m_proc.link(pid, "ns/mnt"));
    const std::string table = isNew ? m_proc.read(pid, "mountinfo") : "";
    for (const std::string_view line : split(table, '\n')) {
        const auto fields = split(line, ' ');
        if (line.find(" - tmpfs ") == std::string_view::npos || fields.size() < 5)
            continue;
        const auto device = split(fields[2], ':');
        known->second.emplace(
            makedev(parseInteger(device.front()).value_or(0), parseInteger(device.back()).value_or(0)), fields[4]);
    }
    return known->second;
}

std::map<std::string, Bytes> KernelMemory::of(int pid) {
    constexpr Bytes kBlock = 512;
    std::map<std::string, Bytes> held{
        {kernel::kPageTables, m_proc.status(pid).value_or(ProcStatus{}).pageTables.value_or(0)}};
    const std::map<dev_t, std::string>* mounts = nullptr;
    std::optional<std::string> mappings;
    for (const ProcEntry& descriptor : m_proc.descriptors(pid)) {
        const std::string link = fmt::format("fd/{}", descriptor.pid);
        struct statx file{};
        // A file server that does not answer must not hold us up.
        if (statx(AT_FDCWD, m_proc.path(pid, link).c_str(), AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) != 0)
            continue;
        if (S_ISSOCK(file.stx_mode))
            held[kernel::kSocketQueues] += m_queues.take(file.stx_ino);
        const dev_t device = makedev(file.stx_dev_major, file.stx_dev_minor);
        const bool mayBeInMemory = S_ISREG(file.stx_mode) && file.stx_dev_major == 0 && file.stx_blocks > 0;
        if (!mayBeInMemory || !m_counted.emplace(device, file.stx_ino).second)
            continue;
        mounts = mounts ? mounts : &tmpfsMountsOf(pid);
        const auto mount = mounts->find(device);
        if (mount == mounts->end() && !m_proc.link(pid, link).starts_with("/memfd:"))
            continue;
        if (!mappings)
            mappings = m_proc.read(pid, "maps");
        // A file that is mapped shows in RSS, as shared memory.
        if (mappings->find(fmt::format(" 00:{:02x} {} ", file.stx_dev_minor, file.stx_ino)) == std::string::npos)
            held[mount == mounts->end() ? kernel::kMemoryFiles : kernel::kFilesInTmpfs + mount->second] +=
                Bytes(file.stx_blocks) * kBlock;
    }
    return held;
}

} // namespace tidemark
