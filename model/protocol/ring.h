// The shared memory through which the agent in one process reports to the recorder.
//
// The agent creates a sealed memfd, sends it to the recorder's socket and closes it, so it keeps no descriptor and
// what it has written survives SIGKILL. Any number of threads write; one recorder thread reads.
#pragma once

#include <atomic>
#include <cstdint>

#include "model/python/layouts.h"

namespace tidemark::protocol {

using Word = std::uint64_t;

constexpr Word kMagic = 0x31474E49524B4D54; // "TMKRING1"
/// Holds "SOCKET:SECRET:INTERVAL:SECCOMP": the recorder's abstract socket, what proves a sender to be ours, the mean
/// bytes between samples (0 for all), and 1 if a seccomp filter is no reason to keep quiet.
constexpr const char* kSettingsVariable = "TIDEMARK_AGENT";
constexpr const char* kAgentFile = "libtidemark-agent.so";
constexpr const char* kAttachFunction = "tidemark_attach";
constexpr std::size_t kMostFrames = 128;
constexpr std::size_t kLongestRecord = 160;
/// Set in a frame that is no return address, but the key of an earlier PythonFrame record.
constexpr Word kPythonFrame = Word(1) << 63;
/// A block of this many sampling intervals is always recorded, at its true size.
constexpr Word kLargeBlock = 8;

enum class AttachResult : int { Connected, AlreadyRecording, CannotConnect, NoAllocator };
enum class Origin : std::uint32_t { Exec, Fork, Attach };

/// The words that follow a record's first.
enum class Record : std::uint8_t {
    Pending = 1, ///< Reserved and being written.
    Allocate,    ///< Address, size, interval (0 if certain), stack hash, and the frames if the hash is new.
    Map,         ///< As Allocate, for anonymous mmap.
    Remap,       ///< As Map, for the new place of what this thread holds.
    Fail,        ///< As Allocate, with no address.
    Free,        ///< Address.
    Unmap,       ///< Address, length.
    Hold,        ///< Address, length (0 for a block). It may be moved, so its address may be reused, but it counts on.
    Release,     ///< What this thread holds is gone. An Allocate or Map says so too.
    Restore,     ///< What this thread holds is where it was.
    Module,      ///< Start, end, load bias, build id length, path length, and the bytes of both.
    Thread,      ///< Two words of name.
    Fork,        ///< A number that the child's ring will quote.
    Exec,        ///< 1 before an exec; 0 when it has failed.
    PythonFrame, ///< Key, line, name length, file length, and the bytes of both.
};

constexpr Word firstWord(Record type, std::size_t words, std::uint32_t thread) {
    return Word(thread) << 32 | Word(type) << 16 | words;
}
constexpr Record typeOf(Word first) {
    return Record(first >> 16 & 0xFF);
}
/// Including the first.
constexpr std::size_t wordsOf(Word first) {
    return first & 0xFFFF;
}
constexpr std::uint32_t threadOf(Word first) {
    return std::uint32_t(first >> 32);
}

/// The first page. The records follow it; their room is a power of two, and is zero wherever nothing is written.
struct alignas(4096) RingHeader {
    Word magic;
    Word id;
    Word parentId;
    Word forkNumber;
    Origin origin;
    std::uint32_t pid;          ///< As the process sees itself.
    std::uint32_t hasOwnMalloc; ///< The executable defines malloc, so the hooks never see it.
    char name[16];
    python::Identity python;

    /// Words reserved so far.
    alignas(64) std::atomic<Word> head;

    /// Words read and zeroed. The recorder's release store pairs with the acquire load in a reservation.
    alignas(64) std::atomic<Word> tail;
    std::atomic<Word> heartbeat;     ///< Rises whenever the recorder looks.
    std::atomic<std::uint32_t> stop; ///< The recorder has finished with this ring.

    alignas(64) std::atomic<Word> droppedSamples;
    std::atomic<std::uint32_t> gaveUp; ///< A record that mattered could not be written, and none will follow.
};
static_assert(sizeof(RingHeader) == 4096 && std::atomic<Word>::is_always_lock_free);

} // namespace tidemark::protocol
