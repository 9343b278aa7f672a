// The groups of the `kind` dimension.
#pragma once

namespace tidemark::kind {

inline constexpr const char* kPrivate = "Private anonymous";
inline constexpr const char* kSharedAfterFork = "Anonymous, still shared after fork";
inline constexpr const char* kLazilyFreed = "Freed, until the kernel needs it"; ///< MADV_FREE.
inline constexpr const char* kStaticData = "Static data";
inline constexpr const char* kFile = "File-backed";
inline constexpr const char* kSharedMemory = "Shared memory";
inline constexpr const char* kStacks = "Stacks";
inline constexpr const char* kAgent = "Tidemark's agent";

// With the agent, analysis puts these in the place of kPrivate.
inline constexpr const char* kLiveHeap = "Heap, live";
inline constexpr const char* kMapped = "Mapped by the program";
inline constexpr const char* kSlack = "Heap, freed but held";
inline constexpr const char* kUnexplained = "Anonymous, not explained by stacks";

/// A group of the `mapping` dimension: glibc's arenas.
inline constexpr const char* kHeapMapping = "[heap]";

// These are in no figure of RSS, and are shown apart.
inline constexpr const char* kHugePages = "Huge pages";
inline constexpr const char* kSwap = "Swap";
inline constexpr const char* kReserved = "Reserved, not resident";

/// What a program holds, and the kernel cannot simply take back.
inline constexpr const char* kHeld[] = {kPrivate, kSharedAfterFork, kStaticData, kSharedMemory,
                                        kStacks,  kHugePages,       kSwap};

} // namespace tidemark::kind
