#include "model/record/heap/fork_family.h"

#include <cstring>

namespace tidemark {
namespace {

using protocol::Record;

/// How long what a child would inherit is kept for it. The fork may have failed.
constexpr Time kForkPatience = 3s;
/// A writer that has not finished its record by now may be dead, and is looked for.
constexpr Time kSuspicion = 50ms;
/// A record that names no known writer is given up after this long, if a member has died about then.
constexpr Time kNamelessPatience = 250ms;

} // namespace

ForkFamily::ForkFamily(RingListener::Arrival arrival, StackPool& pool, Time now)
    : m_ring(std::move(arrival.ring)), m_pool(pool),
      m_stackAddress(Proc().stat(arrival.pid).value_or(ProcStat{}).stackAddress) {
    const protocol::RingHeader& header = m_ring->header();
    HeapSource source{arrival.pid, int(header.pid), std::string(header.name, strnlen(header.name, sizeof header.name)),
                      TargetFiles(arrival.pid, std::move(arrival.rights))};
    m_members.emplace(0, Member{HeapStream(std::move(source), pool), now});
}

double ForkFamily::drain(Time now) {
    const Word words = m_ring->drain([&](Word first) { return isAbandoned(first, now); },
                                     [&](Word first, std::span<const Word> rest) { return apply(now, first, rest); });
    std::erase_if(m_forks, [&](const auto& fork) { return now - fork.second.first > kForkPatience; });
    Bytes largest = 0;
    for (auto& [number, member] : m_members)
        largest = std::max(largest, member.stream.ledger().heapBytes());
    m_ring->withholdHalvings(m_pacer.withheld(now, std::exchange(m_samples, 0), largest));
    return double(words) / double(m_ring->capacity());
}

void ForkFamily::markEnded(Member& member, Time now) {
    if (member.lastWord)
        return;
    member.lastWord = m_ring->header().head;
    m_lastEnd = now;
}

bool ForkFamily::isAbandoned(Word first, Time now) {
    if (m_stuck.position != m_ring->position())
        m_stuck = {m_ring->position(), now, now};
    if (now - m_stuck.checked >= kSuspicion) {
        m_stuck.checked = now;
        for (auto& [number, member] : m_members)
            if (const auto stat = Proc().stat(member.stream.pid()); !stat || stat->hasExited())
                markEnded(member, now);
    }
    const auto hasEnded = [](const auto& member) { return member.second.lastWord.has_value(); };
    if (const auto writer = first ? m_members.find(protocol::writerOf(first).process) : m_members.end();
        writer != m_members.end())
        return hasEnded(*writer);
    const bool unborn = !m_forks.empty();
    if (!unborn && std::ranges::all_of(m_members, hasEnded))
        return true;
    if (now - m_stuck.since < kNamelessPatience || (!unborn && m_lastEnd < m_stuck.since - kSuspicion))
        return false;
    ++m_stuck.position; // The rest of the same record is given up too.
    return true;
}

/// A child knows its PID only as it sees it, which is another in a container.
int ForkFamily::findChild(const HeapSource& parent, int innerPid) const {
    const Proc proc;
    const auto isRelated = [&](const ProcStat& stat) {
        return stat.parentPid == parent.pid || (m_stackAddress != 0 && stat.stackAddress == m_stackAddress);
    };
    // One that has begun to exit no longer shows its stack, and may no longer show its parent.
    if (const auto stat = proc.stat(innerPid);
        parent.pid == parent.innerPid && (!stat || stat->exiting || isRelated(*stat)))
        return innerPid;
    for (const ProcEntry& entry : proc.processes())
        if (const auto stat = proc.stat(entry.pid);
            stat && isRelated(*stat) && proc.status(entry.pid).value_or(ProcStatus{}).innerPid == innerPid)
            return entry.pid;
    return 0;
}

bool ForkFamily::apply(Time now, Word first, std::span<const Word> words) {
    const protocol::Writer writer = protocol::writerOf(first);
    const Record type = protocol::typeOf(first);
    if (auto fork = type == Record::Born ? m_forks.extract(writer.process) : decltype(m_forks)::node_type()) {
        HeapStream::Inheritance& inheritance = fork.mapped().second;
        const int pid = findChild(inheritance.parent, int(writer.thread));
        HeapStream stream({pid, int(writer.thread), inheritance.parent.name, inheritance.parent.files}, m_pool);
        stream.inherit(std::move(inheritance));
        m_members.emplace(writer.process, Member{std::move(stream), now});
        return true;
    }
    const auto member = m_members.find(writer.process);
    if (member == m_members.end()) // It has been given up, or its parent had been.
        return writer.process <= m_ring->header().forks;
    m_samples += type == Record::Allocate;
    if (type != Record::Fork)
        return member->second.stream.apply(now, first, words);
    if (words.size() == 1)
        m_forks.insert_or_assign(std::uint32_t(words[0]), std::pair(now, member->second.stream.bequeath()));
    return words.size() == 1;
}

} // namespace tidemark
