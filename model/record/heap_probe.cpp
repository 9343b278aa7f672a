#include "model/record/heap_probe.h"

#include "model/core/text.h"
#include "model/python/interpreter.h"
#include "model/record/agent_checks.h"

#include <cstring>
#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace tidemark {
namespace {

using Ending = HeapNews::Ending;

/// Rings are drained sooner the fuller they were. The longest pause is what dates a peak between two readings.
constexpr Time kShortestPause = 500us;
constexpr Time kLongestPause = 20ms;
constexpr Time kShortestSnapshotPeriod = 20ms;
/// How long a forked child and its parent's record of the fork wait for each other.
constexpr Time kForkPatience = 3s;
constexpr Time kAllocatedPeriod = 10s;
/// A process that came and went between two readings gets a row only if it allocated this much.
constexpr Bytes kNotableHeap = kMiB;

} // namespace

bool SnapshotBudget::allows(Time now) {
    m_credit = std::min(kBurst, m_credit + toSeconds(now - std::exchange(m_now, now)) * kBytesPerSecond);
    return m_credit > 0;
}

void SnapshotBudget::spend(const HeapLedger::Snapshot& snapshot) {
    // What a change takes in the file, with the points of its groups, and what a row and a whole entry take.
    m_credit -=
        60 + 30 * double(snapshot.changes.holdings.size()) + (snapshot.whole ? 18 * double(snapshot.whole->size()) : 0);
}

HeapProbe::HeapProbe(Journal& journal, Sampler& sampler, const RunClock& clock, Time tick, StackOptions options)
    : m_journal(journal), m_sampler(sampler), m_clock(clock),
      m_tick(tick * ((kShortestSnapshotPeriod + tick - 1us) / tick)), m_options(options),
      m_listener(options.interval,
                 options.despiteSeccomp || Proc().status(getpid()).value_or(ProcStatus{}).seccompMode != 0),
      m_scribe(journal), m_wakeUp(eventfd(0, EFD_CLOEXEC)),
      m_thread([this](const std::stop_token& stop) { work(stop); }) {
    journal.edit([&](Changes& changes) { changes.stackInterval = options.interval; });
}

HeapProbe::~HeapProbe() {
    m_thread.request_stop();
    eventfd_write(m_wakeUp.number(), 1);
    m_thread = {};
}

void HeapProbe::work(const std::stop_token& stop) {
    Time due{};
    Time pause = kShortestPause;
    for (bool last = false; !last;) {
        last = stop.stop_requested();
        const Time now = m_clock.now();
        acceptRings(now);
        const double fullness = drainAll(now);
        if (last || now >= due) {
            // Dated by the grid, so that the sampler's reading of the same tick never comes before it.
            snapshotAll(last ? std::min(now, m_sampler.duration()) : now / m_tick * m_tick, last);
            if (m_expectAgents && now / 1s != (now - m_tick) / 1s)
                noteMissingAgents(now);
            due = (now / m_tick + 1) * m_tick;
        }
        pause = fullness > 0.1 ? std::max(kShortestPause, pause / 4)
                               : std::min(kLongestPause, fullness > 0.03 ? pause : 2 * pause);
        const Time sleep =
            fullness > 0.5 || last ? 0us : std::clamp(m_clock.until(due), 0us, m_watched.empty() ? m_tick : pause);
        const timespec limit{sleep / 1s, sleep % 1s / 1ns};
        pollfd sources[] = {{m_listener.socket().number(), POLLIN}, {m_wakeUp.number(), POLLIN}};
        if (ppoll(sources, std::size(sources), &limit, nullptr) > 0)
            pause = kShortestPause;
    }
}

void HeapProbe::acceptRings(Time now) {
    // Bounded, so that a flood of datagrams cannot starve the rings.
    for (int count = 0; count < 256; ++count) {
        RingListener::Arrival arrival = m_listener.accept();
        if (arrival.pid == 0)
            return;
        if (!arrival.ring)
            continue;
        const protocol::RingHeader& header = arrival.ring->header();
        Watched fresh{.arrived = now,
                      .awaitsParent = header.origin == protocol::Origin::Fork,
                      .name = {header.name, strnlen(header.name, sizeof header.name)}};
        if (const python::Identity found = header.python; found.build > python::Build::Supported)
            m_journal.addNotSeen(
                now, fmt::format("No Python frames for {}: {}", quote(fresh.name), python::whyUnsupported(found)));
        fresh.stream = std::make_unique<HeapStream>(arrival.pid, std::move(arrival.ring), m_pool);
        if (const auto old =
                std::ranges::find(m_watched, arrival.pid, [](const Watched& w) { return w.stream->pid(); });
            old != m_watched.end()) {
            drainAll(now); // It may be a child whose parent has yet to tell of the fork.
            close(*old, now, Ending::Replaced, true);
            m_watched.erase(old);
        }
        m_watched.push_back(std::move(fresh));
    }
}

void HeapProbe::tryToInherit(Watched& watched) {
    const protocol::RingHeader& header = watched.stream->ring().header();
    if (auto fork = watched.awaitsParent ? m_forks.find({header.parentId, header.forkNumber}) : m_forks.end();
        fork != m_forks.end()) {
        watched.stream->inherit(std::move(fork->second.second));
        watched.awaitsParent = false;
        m_forks.erase(fork);
    }
}

void HeapProbe::keepForks(HeapStream& stream, Time now) {
    for (auto& [number, inheritance] : stream.takeForks())
        m_forks[{stream.ring().header().id, number}] = {now, std::move(inheritance)};
}

double HeapProbe::drainAll(Time now) {
    double fullest = 0;
    for (Watched& watched : m_watched) { // In order of arrival, so parents come first.
        tryToInherit(watched);
        watched.awaitsParent &= now - watched.arrived < kForkPatience / 3;
        if (!watched.awaitsParent)
            fullest = std::max(fullest, watched.stream->drain(now, false));
        keepForks(*watched.stream, now);
    }
    std::erase_if(m_forks, [&](const auto& fork) { return now - fork.second.first > kForkPatience; });
    return fullest;
}

void HeapProbe::snapshotAll(Time time, bool last) {
    const bool inDetail = m_budget.allows(time);
    m_watched.remove_if([&](Watched& watched) {
        // The parent's record of the fork can be stuck behind another thread's, even after the child has ended.
        if (watched.awaitsParent && !last)
            return false;
        HeapStream& stream = *watched.stream;
        const Sampler::Identity identity = m_sampler.identify(stream.pid(), watched.arrived);
        watched.process = identity.process;
        const bool lost = stream.ring().header().gaveUp || stream.ring().corrupt();
        // An exec that has not failed by now led to a program without the agent.
        const bool executed =
            stream.executing() && Proc().read(stream.pid(), "maps").find(protocol::kAgentFile) == std::string::npos;
        if (identity.ended)
            close(watched, std::min(identity.end.value_or(time), std::max(time, m_sampler.duration())), Ending::Final,
                  true);
        else if (last || lost || executed)
            close(watched, time, lost ? Ending::Lost : executed ? Ending::Replaced : Ending::Final, false);
        else if (watched.process != ProcessId::Tree && !watched.awaitsParent)
            report(watched, time, Ending::None, inDetail);
        return identity.ended || last || lost || executed;
    });
}

void HeapProbe::close(Watched& watched, Time time, Ending ending, bool writersAreDead) {
    HeapStream& stream = *watched.stream;
    tryToInherit(watched);
    stream.drain(time, writersAreDead);
    keepForks(stream, m_clock.now());
    if (ending == Ending::Final && (stream.ring().header().gaveUp || stream.ring().corrupt()))
        ending = Ending::Lost;
    if (watched.process == ProcessId::Tree)
        watched.process = m_sampler.identify(stream.pid(), watched.arrived).process;
    // Most forks only lead to an exec, and what they inherited is their parent's story.
    if (watched.process == ProcessId::Tree && ending != Ending::Replaced &&
        stream.ring().header().origin != protocol::Origin::Attach &&
        (m_options.interval == 0 || stream.ledger().peakBytes() >= stream.inheritedBytes() + kNotableHeap ||
         stream.hasIncidents()))
        watched.process = m_sampler.addUnseen(stream.pid(), watched.name, {std::min(watched.arrived, time), time});
    if (watched.process == ProcessId::Tree)
        return;
    report(watched, time, ending, true);
    noteLosses(watched, time);
}

void HeapProbe::report(Watched& watched, Time time, Ending ending, bool inDetail) {
    HeapStream& stream = *watched.stream;
    HeapLedger& ledger = stream.ledger();
    HeapNews news{watched.process, stream.pid(), int(stream.ring().header().pid), stream.stacks()};
    news.ending = ending;
    news.incidents = stream.takeIncidents();
    if (inDetail || !news.incidents.empty())
        news.snapshots = ledger.takeSnapshots(time);
    if (ending != Ending::None || time - watched.allocatedWritten >= kAllocatedPeriod ||
        watched.allocatedWritten < 1s) {
        news.allocated = ledger.takeAllocated();
        watched.allocatedWritten = time;
    }

    const bool first = !m_totals.contains(watched.process);
    Totals& totals = m_totals[watched.process];
    const auto addTotals = [&](Time when, Bytes heap, Bytes mapped) {
        totals.heap.add(m_journal, Metric::Heap, watched.process, {when, heap});
        totals.mapped.add(m_journal, Metric::Mapped, watched.process, {when, mapped});
    };
    for (const HeapLedger::Snapshot& snapshot : news.snapshots) {
        addTotals(snapshot.changes.time, snapshot.heap, snapshot.mapped);
        if (!snapshot.changes.holdings.empty() || snapshot.whole)
            m_budget.spend(snapshot);
    }
    if (news.snapshots.empty()) {
        addTotals(time, ledger.heapBytes(), ledger.mappedBytes());
        m_journal.addOnce({.kind = event::kNote,
                           .when = {time, time},
                           .text = "The heap changed so much that its stacks were stored less often than its total, to "
                                   "keep the file small."});
    }
    if (ending == Ending::Replaced)
        addTotals(time, 0, 0);
    for (Track* track : {&totals.heap, &totals.mapped})
        if (ending != Ending::None)
            ending == Ending::Lost ? track->openGap(m_journal) : track->flush(m_journal);
    if (ending == Ending::Final)
        m_totals.erase(watched.process);
    if (first && stream.ring().header().hasOwnMalloc)
        m_journal.addNotSeen(time,
                             fmt::format("{} has a malloc of its own built in, so only its calls to mmap have stacks.",
                                         quote(watched.name)));

    news.newThreadNames.assign(m_pool.threadNames().begin() +
                                   std::exchange(m_threadNamesSent, m_pool.threadNames().size()),
                               m_pool.threadNames().end());
    m_scribe.add(std::move(news));
}

void HeapProbe::noteLosses(const Watched& watched, Time time) {
    const RingReader& ring = watched.stream->ring();
    const std::string who = fmt::format("{} ({})", printable(watched.name), watched.stream->pid());
    if (ring.header().gaveUp || ring.corrupt())
        m_journal.addNotSeen(
            time, fmt::format(
                      "The stacks of {} end at {}: {}.", who, formatElapsed(time),
                      ring.corrupt()
                          ? "the program overwrote the agent's memory"
                          : "the recorder fell too far behind, and the agent stopped rather than hold the program up"));
    else if (const std::uint64_t dropped = ring.header().droppedSamples)
        m_journal.addNotSeen(time, fmt::format("{} of {} were dropped because the recorder fell behind, so its heap "
                                               "may be understated. No free was lost.",
                                               counted(std::int64_t(dropped), "sample"), who));
    if (Bytes(watched.stream->widestInterval()) > m_options.interval)
        m_journal.addOnce({.kind = event::kNote,
                           .when = {time, time},
                           .text = "At times the sampling interval was widened to keep up. The estimates and their "
                                   "errors allow for that."});
}

void HeapProbe::noteMissingAgents(Time now) {
    const Proc proc;
    std::map<int, int> checks;
    for (const int pid : m_sampler.pids())
        checks[pid] = m_checksWithoutAgent[pid] + 1;
    for (const Watched& watched : m_watched)
        checks.erase(watched.stream->pid());
    for (const auto& [pid, count] : checks) {
        const auto stat = count <= 2 ? proc.stat(pid) : std::nullopt;
        if (!stat || stat->exiting || stat->hasExited() || m_totals.contains(m_sampler.identify(pid, now).process))
            continue;
        const auto obstacle = obstacleOf(protocol::ProgramFile::kindOf(proc.path(pid, "exe").c_str()));
        if (obstacle || count == 2) // Otherwise it may only be starting.
            m_journal.addNotSeen(
                now,
                fmt::format("No stacks for {}: {}", quote(stat->name),
                            obstacle
                                .value_or(Obstacle{
                                    "the agent did not start in it",
                                    "It may have been given a cleared environment, a sandbox or a file size limit."})
                                .text()));
    }
    m_checksWithoutAgent = std::move(checks);
}

} // namespace tidemark
