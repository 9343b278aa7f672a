// The series that say what a process was doing. They are counts, not sizes.
#pragma once

namespace tidemark::activity {

inline constexpr const char* kCpuTime = "cpu_ms"; ///< Since the process started.
inline constexpr const char* kThreads = "threads";
inline constexpr const char* kDescriptors = "descriptors";
inline constexpr const char* kCollections = "collections";
inline constexpr const char* kGoroutines = "goroutines";
/// So far. Such a block is freed before its thread allocates another.
inline constexpr const char* kTemporaryAllocations = "temporary_allocations";

} // namespace tidemark::activity
