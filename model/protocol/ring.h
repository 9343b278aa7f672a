// The shared memory through which the agent in one program, and in all its forks, reports to the recorder.
//
// The agent creates a sealed memfd, sends it to the recorder's socket and closes it, so it keeps no descriptor and
// what it has written survives SIGKILL. A forked child writes on in the ring that it inherits, since a sandbox might
// kill it for making one. Any number of threads write; one recorder thread reads.
#pragma once

#include <atomic>
#include <cstdint>

namespace tidemark::protocol {

using Word = std::uint64_t;

constexpr Word kMagic = 0x32474E49524B4D54; // "TMKRING2"
/// Holds "SOCKET:SECRET:INTERVAL:FILTERS:HALVINGS": the recorder's abstract socket, what proves a sender to be ours,
/// the mean bytes between samples (0 for all), how many seccomp filters are no reason to keep quiet, and how often the
/// interval is halved while samples are few.
constexpr const char* kSettingsVariable = "TIDEMARK_AGENT";
constexpr Word kAnyFilters = 1 << 20;
constexpr const char* kAgentFile = "libtidemark-agent.so";
constexpr const char* kRingName = "tidemark-agent"; ///< Of its memfd.
constexpr const char* kAttachFunction = "tidemark_attach";
/// A span must begin and end in order with the allocations, which a socket cannot give. So a program calls unsetenv
/// with this and its line. No variable can have such a name, and the call fails harmlessly where no agent listens.
constexpr const char* kLinePrefix = "TIDEMARK=";
constexpr const char* kCurrentTestVariable = "PYTEST_CURRENT_TEST";
constexpr std::size_t kMostFrames = 128;
constexpr std::size_t kLongestRecord = 160;
/// Set in a frame that is no return address, but the key of an earlier PythonFrame record.
constexpr Word kPythonFrame = Word(1) << 63;

/// The agent remembers what it has sent in this many slots. A collision only means that something is sent again.
constexpr Word kStackSlots = 1 << 14;
constexpr Word kPythonFrameSlots = 1 << 13;
/// A block of this many sampling intervals is always recorded, at its true size.
constexpr Word kLargeBlock = 8;

enum class AttachResult : int { Connected, AlreadyRecording, CannotConnect, NoAllocator };
enum class Origin : std::uint32_t { Exec, Attach };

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
    Thread,      ///< Two words of name; or none, if the recorder is to look it up.
    Fork,        ///< The number that the child's records will carry.
    Born,        ///< A forked child's first record. Its thread is its PID.
    Sandboxed,   ///< A seccomp filter is about to take effect.
    Exec,        ///< 1 before an exec; 0 when it has failed.
    PythonFrame, ///< Key, line, name length, file length, and the bytes of both.
    FreeNewest,  ///< As Free, for a block after which its thread has allocated nothing.
    TestPhase,   ///< A length, and the bytes of what pytest says that it is at. There are none between two tests.
    SuiteEnded,  ///< The interpreter that ran tests is about to free all that it has.
    Line,        ///< A length, and the bytes of a line that the program gave to kLinePrefix.
};

/// Who wrote a record.
struct Writer {
    std::uint32_t thread = 0;
    std::uint32_t process = 0; ///< 0 for the one that made the ring. Forks count on from there, and wrap around.
};
constexpr std::uint32_t kProcessNumbers = 1 << 24;
constexpr std::uint32_t kThreadIds = 1 << 24;
static_assert(kLongestRecord < 256);

constexpr Word firstWord(Record type, std::size_t words, Writer writer) {
    return Word(writer.process) << 40 | Word(writer.thread % kThreadIds) << 16 | Word(type) << 8 | words;
}
constexpr Record typeOf(Word first) {
    return Record(first >> 8 & 0xFF);
}
/// Including the first.
constexpr std::size_t wordsOf(Word first) {
    return first & 0xFF;
}
constexpr Writer writerOf(Word first) {
    return {std::uint32_t(first >> 16) % kThreadIds, std::uint32_t(first >> 40)};
}

/// The first page. The records follow it; their room is a power of two, and is zero wherever nothing is written.
struct alignas(4096) RingHeader {
    Word magic;
    Origin origin;
    std::uint32_t pid;          ///< As the process sees itself.
    std::uint32_t hasOwnMalloc; ///< The executable defines malloc, so the hooks never see it.
    char name[16];
    // What the agent found of an interpreter, in the numbers of that runtime.
    std::uint32_t interpreterBuild;
    std::uint32_t interpreterVersion;

    /// Words reserved so far.
    alignas(64) std::atomic<Word> head;
    std::atomic<std::uint32_t> forks;

    /// Words read and zeroed. The recorder's release store pairs with the acquire load in a reservation.
    alignas(64) std::atomic<Word> tail;
    std::atomic<Word> heartbeat;     ///< Rises whenever the recorder looks.
    std::atomic<std::uint32_t> stop; ///< The recorder has finished with this ring.

    std::atomic<std::uint32_t> halvingsWithheld;

    alignas(64) std::atomic<Word> droppedSamples;
    std::atomic<std::uint32_t> gaveUp; ///< A record that mattered could not be written, and none will follow.
};
static_assert(sizeof(RingHeader) == 4096 && std::atomic<Word>::is_always_lock_free);

} // namespace tidemark::protocol
