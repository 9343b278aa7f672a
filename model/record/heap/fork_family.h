// One ring, and the processes that write to it: the one that made it, and its forks until they execute or end.
#pragma once

#include "model/record/heap/heap_stream.h"
#include "model/record/heap/peak_probe.h"
#include "model/record/heap/ring_reader.h"
#include "model/record/heap/sample_pacer.h"

namespace tidemark {

class ForkFamily {
public:
    using Word = protocol::Word;

    struct Member {
        HeapStream stream;
        Time arrived{};
        /// Set once it is known to write no more: where in the ring its records end at the latest.
        std::optional<Word> lastWord;
        bool replaced = false; ///< By an exec or a new attach, rather than by its end.
        ProcessId process{};
        Time allocatedWritten{};
        PeakNotice peaks{};
    };

    ForkFamily(RingListener::Arrival arrival, StackPool& pool, Time now);

    /// Returns the share of the ring that was waiting.
    double drain(Time now);
    /// Says that a member writes no more, so that a record which it left unfinished is stepped over.
    void markEnded(Member& member, Time now);
    bool hasReadAllOf(const Member& member) const { return member.lastWord && m_ring->position() >= *member.lastWord; }

    /// By the number in their records. Erase one when it is done with.
    std::map<std::uint32_t, Member>& members() { return m_members; }
    const RingReader& ring() const { return *m_ring; }
    /// Nothing can be recorded through this ring any more.
    bool lost() const { return m_ring->header().gaveUp || m_ring->corrupt(); }
    bool finished() const { return m_members.empty() && (m_forks.empty() || lost()); }

private:
    bool apply(Time now, Word first, std::span<const Word> words);
    bool isAbandoned(Word first, Time now);
    int findChild(const HeapSource& parent, int innerPid) const;

    std::unique_ptr<RingReader> m_ring;
    StackPool& m_pool;
    std::int64_t m_stackAddress; ///< Which forks keep.
    std::map<std::uint32_t, Member> m_members;
    std::map<std::uint32_t, std::pair<Time, HeapStream::Inheritance>> m_forks; ///< Whose children have yet to write.
    struct {
        Word position = ~Word(0);
        Time since{};
        Time checked{};
    } m_stuck;
    std::optional<Time> m_lastEnd;
    SamplePacer m_pacer;
    std::size_t m_samples = 0; ///< Since the pacer was last told.
};

} // namespace tidemark
