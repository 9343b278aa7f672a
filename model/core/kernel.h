// The groups of the `kernel` dimension: memory that the kernel holds for a process, and that is in no figure of RSS.
#pragma once

namespace tidemark::kernel {

inline constexpr const char* kPageTables = "Page tables";
inline constexpr const char* kSocketQueues = "Socket queues";
inline constexpr const char* kMemoryFiles = "Open memfd files";
/// Its mount point follows.
inline constexpr const char* kFilesInTmpfs = "Open files in the tmpfs ";
/// Of the whole tree, if that is a cgroup: what it is charged for beyond its processes' memory and the groups above.
inline constexpr const char* kRestOfCgroup = "Other tmpfs files and kernel memory of the cgroup";

} // namespace tidemark::kernel
