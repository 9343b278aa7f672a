// The quantities that are measured for a whole process.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace tidemark {

enum class Metric { Rss, Pss, Uss, Anonymous, File, SharedMemory, Swap, HugePages, Virtual, Heap, Mapped };

struct MetricInfo {
    Metric metric;
    const char* key; ///< In run files, JSON and flags.
    const char* label;
    const char* meaning;
};

inline constexpr auto kMetrics = std::to_array<MetricInfo>({
    {Metric::Rss, "rss", "RSS", "Resident memory. A shared page counts in full for every process."},
    {Metric::Pss, "pss", "PSS", "Resident memory, with each shared page divided among its users."},
    {Metric::Uss, "uss", "USS", "Resident memory that no other process shares."},
    {Metric::Anonymous, "anon", "Anonymous RSS", "Resident heap, stacks and anonymous mappings."},
    {Metric::File, "file", "File-backed RSS", "Resident code and mapped files."},
    {Metric::SharedMemory, "shmem", "Shared-memory RSS", "Resident shared memory and tmpfs mappings."},
    {Metric::Swap, "swap", "Swap", "Private memory that the kernel has moved to swap."},
    {Metric::HugePages, "hugetlb", "Huge pages", "Explicit huge pages, which RSS and PSS leave out."},
    {Metric::Virtual, "virtual", "Virtual size", "All address space, whether touched or not."},
    {Metric::Heap, "heap", "Live heap", "Bytes asked of malloc or new, and not yet freed."},
    {Metric::Mapped, "mapped", "Mapped by the program", "Anonymous memory asked of mmap, whether touched or not."},
});

constexpr const MetricInfo& infoOf(Metric metric) {
    return kMetrics.at(static_cast<std::size_t>(metric));
}

constexpr std::optional<Metric> metricNamed(std::string_view key) {
    for (const MetricInfo& info : kMetrics)
        if (key == info.key)
            return info.metric;
    return {};
}

} // namespace tidemark
