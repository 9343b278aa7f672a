// The series in which a process's runtime speaks of its own heap. Each runtime has only some of them.
#pragma once

namespace tidemark::runtime_heap {

inline constexpr const char* kLive = "live"; ///< After a collection, with a point for each one that was seen.
/// What a census reached from the roots, with the buffers and the stacks that those objects keep. It has no garbage.
inline constexpr const char* kReachable = "reachable";
inline constexpr const char* kUsed = "used"; ///< With its garbage.
inline constexpr const char* kLimit = "limit";
inline constexpr const char* kResident = "resident"; ///< The heap's pages, used or not.
inline constexpr const char* kOutside = "outside";   ///< Anonymous memory that the heap cannot account for.
inline constexpr const char* kMetaspace = "metaspace";
inline constexpr const char* kBuffers = "buffers"; ///< Held by objects, but outside the heap.
inline constexpr const char* kSampled = "sampled"; ///< The sum of the stacks that the runtime gave.
// From a walk of malloc's heap.
inline constexpr const char* kMallocUsed = "malloc_used";
inline constexpr const char* kMallocFree = "malloc_free";

} // namespace tidemark::runtime_heap
