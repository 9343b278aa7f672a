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
    bool despiteSeccomp = false;

    /// False if it is not what protocol::kSettingsVariable describes.
    bool parse(const char* given);
};

/// All zero bytes is a valid, closed writer.
class RingWriter {
public:
    /// Creates a ring with `header`'s identity, and hands it to the recorder. False if either fails.
    bool open(const Settings& settings, const protocol::RingHeader& identity);
    bool isOpen() const {
        const protocol::RingHeader* ring = m_ring.load(std::memory_order_acquire);
        return ring && !ring->stop.load(std::memory_order_relaxed) && !ring->gaveUp.load(std::memory_order_relaxed);
    }
    protocol::RingHeader* ring() const { return m_ring.load(std::memory_order_acquire); }
    static std::size_t mappedBytes(const Settings& settings);

    enum class Need {
        Optional, ///< A sample: dropped and counted if the ring is three quarters full.
        Vital,    ///< Waits for room, for a bounded time. If none comes the writer gives up, as a lost free is a false
                  ///< leak.
    };
    bool write(Record type, std::uint32_t thread, std::span<const Word> words, Need need);
    /// From 0 to 1.
    double fullness() const;
    /// Watches the heartbeat for a moment.
    bool recorderResponds() const;

private:
    bool waitForRoom(protocol::RingHeader& ring, Word neededTail) const;
    void countDrop(protocol::RingHeader& ring);

    std::atomic<protocol::RingHeader*> m_ring;
    std::atomic<Word> m_capacity;
    std::atomic<bool> m_exact;
    std::atomic<Word> m_beatAtDrop;
    std::atomic<std::int64_t> m_timeOfDrop;
};

} // namespace tidemark::agent
