// The recorder's end of a ring. The target can write anything there, so nothing in it is trusted.
#pragma once

#include "model/protocol/ring.h"
#include "model/system/descriptor.h"
#include "model/system/proc.h"

#include <memory>
#include <span>

namespace tidemark {

class RingReader {
public:
    using Word = protocol::Word;

    /// Null unless `file` is a ring that cannot shrink under us.
    static std::unique_ptr<RingReader> open(const Descriptor& file);
    /// Tells the agent to go quiet, and gives the ring's pages back.
    ~RingReader();

    const protocol::RingHeader& header() const { return *m_ring; }
    /// The ring held something that no agent writes, and is read no further.
    bool corrupt() const { return m_corrupt; }
    void withholdHalvings(unsigned count) { m_ring->halvingsWithheld.store(count, std::memory_order_relaxed); }
    Word capacity() const { return m_capacity; }
    /// Words read so far.
    Word position() const { return m_position; }

    /// Calls visit(first word, other words) for each record so far, and returns how many words they took.
    /// It stops at an unfinished record, unless abandoned(first word) says that its writer is dead. That word is 0 if
    /// the writer had only just taken the room.
    template <typename Abandoned, typename Visit>
    Word drain(Abandoned abandoned, Visit visit) {
        m_ring->heartbeat.store(++m_beats, std::memory_order_relaxed);
        const Word start = m_position;
        const Word head = m_ring->head.load(std::memory_order_relaxed);
        m_corrupt |= head - m_position > m_capacity;
        Word words[protocol::kLongestRecord];
        while (m_position != head && !m_corrupt) {
            // Pairs with the release store that ends RingWriter::write.
            const Word first = slot(0).load(std::memory_order_acquire);
            const bool finished = first != 0 && protocol::typeOf(first) != protocol::Record::Pending;
            if (!finished && !abandoned(first))
                break;
            const std::size_t size = first == 0 ? 1 : protocol::wordsOf(first);
            m_corrupt = size == 0 || size > protocol::kLongestRecord || size > head - m_position;
            if (m_corrupt)
                break;
            for (std::size_t i = 0; i < size; ++i) {
                words[i] = slot(i).load(std::memory_order_relaxed);
                slot(i).store(0, std::memory_order_relaxed);
            }
            m_position += size;
            m_corrupt = finished && !visit(first, std::span<const Word>(words + 1, size - 1));
            if (m_position - m_published > m_capacity / 16)
                publish();
        }
        publish();
        return m_position - start;
    }

private:
    RingReader(protocol::RingHeader* ring, Word capacity) : m_ring(ring), m_capacity(capacity) {}

    std::atomic<Word>& slot(std::size_t offset) const {
        return reinterpret_cast<std::atomic<Word>*>(m_ring + 1)[(m_position + offset) & (m_capacity - 1)];
    }
    void publish() {
        m_ring->tail.store(m_published = m_position, std::memory_order_release);
        m_ring->heartbeat.store(++m_beats, std::memory_order_relaxed);
    }

    protocol::RingHeader* m_ring;
    Word m_capacity;
    Word m_position = 0;
    Word m_published = 0;
    Word m_beats = 0;
    bool m_corrupt = false;
};

/// The socket on which agents hand over their rings.
class RingListener {
public:
    /// `interval` is the mean number of bytes between samples, or 0 to record every block. It may be halved `halvings`
    /// times. An agent keeps quiet under more than `mostFilters` seccomp filters.
    RingListener(std::uint64_t interval, unsigned halvings, std::uint64_t mostFilters);

    /// The value for protocol::kSettingsVariable.
    const std::string& settings() const { return m_settings; }
    const Descriptor& socket() const { return m_socket; }

    struct Arrival {
        int pid = 0;
        FileRights rights;
        std::unique_ptr<RingReader> ring;
    };
    /// Does not wait.
    std::vector<Arrival> accept();
    /// An agent has connected, and its ring is on the way.
    bool expectsRing() const { return !m_connections.empty(); }

private:
    /// False if the agent has yet to send.
    bool receive(const Descriptor& connection, std::vector<Arrival>& arrivals) const;

    Descriptor m_socket;
    std::string m_settings;
    std::vector<std::pair<Descriptor, Time>> m_connections;
};

} // namespace tidemark
