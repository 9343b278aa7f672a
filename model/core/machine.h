// The series that describe a target's surroundings. They belong to the whole tree, except for the last four sizes.
#pragma once

namespace tidemark::machine {

inline constexpr const char* kTotal = "total";
inline constexpr const char* kAvailable = "available";
inline constexpr const char* kSwapUsed = "swap_used";
inline constexpr const char* kSwapFree = "swap_free";
inline constexpr const char* kZramStored = "zram_stored";
inline constexpr const char* kZramUsed = "zram_used";
inline constexpr const char* kZswapStored = "zswap_stored";
inline constexpr const char* kZswapUsed = "zswap_used";
inline constexpr const char* kCgroupUsage = "cgroup_usage";
inline constexpr const char* kCgroupLimit = "cgroup_limit";
inline constexpr const char* kCgroupHeld = "cgroup_held";
// Parts of what the cgroup is charged for. Shared memory includes all of its files in tmpfs.
inline constexpr const char* kCgroupSharedMemory = "cgroup_shmem";
inline constexpr const char* kCgroupKernel = "cgroup_kernel"; ///< Without the caches that it can drop.
inline constexpr const char* kCgroupSockets = "cgroup_sockets";
inline constexpr const char* kCgroupHigh = "cgroup_high";
inline constexpr const char* kCgroupSwapUsed = "cgroup_swap_used";
inline constexpr const char* kCgroupSwapLeft = "cgroup_swap_left";
/// The sum of the kinds in kind::kHeld, for when not every process's own can be read.
inline constexpr const char* kTreeHeld = "tree_held";
inline constexpr const char* kAddressLimit = "address_space_limit";
inline constexpr const char* kAddressUsed = "address_space_used";
inline constexpr const char* kTransparentHugePages = "transparent_huge_pages";
/// The most by which a process's RSS, which the kernel counts loosely on each CPU, differed from its page tables.
inline constexpr const char* kRssError = "rss_error";

// Counters, from 0 at the start of the run.
inline constexpr const char* kSwappedIn = "swapped_in";
inline constexpr const char* kSwappedOut = "swapped_out";
inline constexpr const char* kStalled = "stalled_us";
inline constexpr const char* kCgroupStalled = "cgroup_stalled_us";
inline constexpr const char* kOomKills = "oom_kills";
inline constexpr const char* kCgroupOomKills = "cgroup_oom_kills";

} // namespace tidemark::machine
