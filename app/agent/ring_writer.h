// The agent's end of the ring.
#pragma once

#include "model/protocol/ring.h"

#include <span>

namespace tidemark::agent {

using protocol::Record;
using protocol::Word;

struct Settings {
    char text[128] = {};
    Word interval = 0;
    Word mostFilters = 0;
    Word halvings = 0;

    /// False if it is not what protocol::kSettingsVariable describes.
    bool parse(const char* given);
};

/// All zero bytes is a valid, closed writer.
class RingWriter {
public:
    /// Creates a ring with `header`'s identity, and hands it to the recorder. False if either fails.
    bool open(const Settings& settings, const protocol::RingHeader& identity);
    /// For a forked child, which writes to its parent's ring under the number that the parent took for it.
    void join(const Settings& settings, protocol::RingHeader& ring, std::uint32_t process);
    bool isOpen() const {
        const protocol::RingHeader* ring = m_ring.load(std::memory_order_acquire);
        return ring && !ring->stop.load(std::memory_order_relaxed) && !ring->gaveUp.load(std::memory_order_relaxed);
    }
    protocol::RingHeader* ring() const { return m_ring.load(std::memory_order_acquire); }
    static std::size_t mappedBytes(const Settings& settings);
    /// From now on the process is known to have several threads, and so to be allowed to wait on a futex.
    void allowSleeping() { m_maySleep.store(true, std::memory_order_relaxed); }

    enum class Need {
        Optional, ///< A sample: dropped and counted if the ring is three quarters full.
        Vital,    ///< Waits for room, for a bounded time. If none comes the writer gives up, as a lost free is a false
                  ///< leak.
    };
    bool write(Record type, std::uint32_t thread, std::span<const Word> words, Need need);
    /// Counts a sample that was not written.
    void countDrop();
    /// From 0 to 1.
    double fullness() const;
    /// The mean bytes between samples that the recorder wants now.
    Word wantedInterval(const Settings& settings) const;
    /// Watches the heartbeat for a moment.
    bool recorderResponds() const;

private:
    bool waitForRoom(protocol::RingHeader& ring, Word neededTail) const;
    void pause() const;

    std::atomic<protocol::RingHeader*> m_ring;
    std::atomic<Word> m_capacity;
    std::atomic<std::uint32_t> m_process;
    std::atomic<bool> m_exact;
    std::atomic<bool> m_maySleep;
    std::atomic<Word> m_beatAtDrop;
    std::atomic<std::int64_t> m_timeOfDrop;
};

} // namespace tidemark::agent
