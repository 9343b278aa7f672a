#include "model/record/heap/heap_probe.h"

#include "model/core/activity.h"
#include "model/core/text.h"
#include "model/record/heap/agent_checks.h"
#include "model/runtimes/python/interpreter.h"
#include "model/runtimes/runtimes.h"

#include <cstring>
#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace tidemark {
namespace {

using Ending = HeapUpdate::Ending;

/// Rings are drained sooner the fuller they were. The longest pause is what dates a peak between two readings.
constexpr Time kShortestPause = 500us;
constexpr Time kLongestHeapPause = 20ms;
constexpr Time kShortestSnapshotPeriod = 20ms;
/// If the ring is still there this long after an exec began, that was a vfork child's.
constexpr Time kLongestExec = 1s;
constexpr Time kLongestStart = 500ms;
constexpr Time kAllocatedPeriod = 10s;
/// A process that came and went between two readings gets a row only if it allocated this much.
constexpr Bytes kNotableHeap = kMiB;

python::Identity pythonOf(const protocol::RingHeader& header) {
    return {python::Build(header.interpreterBuild), header.interpreterVersion};
}

} // namespace

bool SnapshotBudget::allows(Time now) {
    m_credit = std::min(kBurst, m_credit + toSeconds(now - std::exchange(m_now, now)) * kBytesPerSecond);
    return m_credit > 0;
}

void SnapshotBudget::spend(const HeapLedger::Snapshot& snapshot) {
    // What a change takes in the file, with the points of its groups, and what a row and a whole entry take.
    m_credit -=
        60 + 30 * double(snapshot.changes.batches.size()) + (snapshot.whole ? 18 * double(snapshot.whole->size()) : 0);
}

HeapProbe::HeapProbe(Journal& journal, Sampler& sampler, StackWriter& writer, SpanBook& spans, const RunClock& clock,
                     Time tick, StackOptions options, Looking looking)
    : m_journal(journal), m_sampler(sampler), m_clock(clock),
      m_tick(tick * ((kShortestSnapshotPeriod + tick - 1us) / tick)), m_options(options),
      m_listener(options.interval, options.adaptive && options.interval > 0 ? SamplePacer::kMostHalvings : 0,
                 options.despiteSeccomp ? protocol::kAnyFilters
                                        : Proc().status(getpid()).value_or(ProcStatus{}).seccompFilters),
      m_writer(writer), m_spans(spans), m_wakeUp(eventfd(0, EFD_CLOEXEC)) {
    if (looking != Looking::No)
        m_peaks.emplace(journal, writer, clock);
    m_thread = journal.startThread([this](const std::stop_token& stop) { work(stop); });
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
        noticePeaks();
        if (const auto asked = m_writer.takeQuestion())
            listBlocks(*asked);
        if (last || now >= due) {
            // Dated by the grid, so that the sampler's reading of the same tick never comes before it.
            snapshotAll(last ? std::min(now, m_sampler.duration()) : now / m_tick * m_tick, last);
            if (m_expectAgents && now / 1s != (now - m_tick) / 1s)
                noteMissingAgents(now);
            due = (now / m_tick + 1) * m_tick;
        }
        pause = fullness > 0.1 ? std::max(kShortestPause, pause / 4)
                               : std::min(kLongestHeapPause, fullness > 0.03 ? pause : 2 * pause);
        const Time longest = m_listener.expectsRing() ? kShortestPause : m_families.empty() ? m_tick : pause;
        const Time sleep = fullness > 0.5 || last ? 0us : std::clamp(m_clock.until(due), 0us, longest);
        const timespec limit{sleep / 1s, sleep % 1s / 1ns};
        pollfd sources[] = {{m_listener.socket().number(), POLLIN}, {m_wakeUp.number(), POLLIN}};
        if (ppoll(sources, std::size(sources), &limit, nullptr) > 0)
            pause = kShortestPause;
    }
}

void HeapProbe::acceptRings(Time now) {
    std::vector<RingListener::Arrival> arrivals = m_listener.accept();
    for (RingListener::Arrival& arrival : arrivals) {
        // What the same process wrote before is complete, and must be stored before anything of its new ring.
        for (ForkFamily& family : m_families) {
            family.drain(now);
            for (auto& [number, member] : family.members()) {
                if (member.stream.pid() == arrival.pid && !member.lastWord) {
                    member.replaced = true;
                    family.markEnded(member, now);
                }
            }
            for (auto next = family.members().begin(); next != family.members().end();) {
                const bool done = next->second.replaced && snapshot(family, next->second, now, false, true);
                next = done ? family.members().erase(next) : std::next(next);
            }
        }
        m_families.remove_if([](const ForkFamily& family) { return family.finished(); });
        ForkFamily& fresh = m_families.emplace_back(std::move(arrival), m_writer.pool(), now);
        if (const python::Identity found = pythonOf(fresh.ring().header()); found.build > python::Build::Supported)
            m_journal.addNotSeen(now, fmt::format("No Python frames for {}: {}",
                                                  quote(fresh.members().at(0).stream.source().name),
                                                  python::whyUnsupported(found)));
    }
}

double HeapProbe::drainAll(Time now) {
    double fullest = 0;
    for (ForkFamily& family : m_families)
        fullest = std::max(fullest, family.drain(now));
    return fullest;
}

void HeapProbe::noticePeaks() {
    for (ForkFamily& family : m_families) {
        for (auto& [number, member] : family.members()) {
            const HeapLedger& ledger = member.stream.ledger();
            const Bytes now = ledger.heapBytes() + ledger.mappedBytes();
            if (m_peaks && member.process != ProcessId::Tree && !member.lastWord &&
                member.peaks.isNew(now, member.stream.inheritedBytes()))
                m_peaks->lookAt(member.process, member.stream.pid());
        }
    }
}

void HeapProbe::listBlocks(ProcessId process) {
    for (ForkFamily& family : m_families)
        for (auto& [number, member] : family.members())
            if (HeapStream& stream = member.stream; member.process == process && !member.replaced)
                return m_writer.add({.process = process,
                                     .source = stream.source(),
                                     .stacks = stream.stacks(),
                                     .liveBlocks = stream.ledger().liveBlocks()});
}

void HeapProbe::snapshotAll(Time time, bool last) {
    const bool inDetail = m_budget.allows(time);
    std::set<int> unfinished; // Their old records are stuck behind another process's, so their new ones must wait.
    for (ForkFamily& family : m_families) {
        auto& members = family.members();
        for (auto next = members.begin(); next != members.end();) {
            Member& member = next->second;
            const bool done =
                !unfinished.contains(member.stream.pid()) && snapshot(family, member, time, last, inDetail);
            if (!done && member.replaced)
                unfinished.insert(member.stream.pid());
            next = done ? members.erase(next) : std::next(next);
        }
    }
    m_families.remove_if([](const ForkFamily& family) { return family.finished(); });
}

bool HeapProbe::snapshot(ForkFamily& family, Member& member, Time time, bool last, bool inDetail) {
    HeapStream& stream = member.stream;
    const Time now = m_clock.now();
    const Sampler::Identity identity = m_sampler.identify(stream.pid(), member.arrived);
    member.process = identity.process;
    // An exec that has not failed by now led to a program without this ring.
    if (stream.executing() && !identity.ended)
        member.replaced |=
            Proc().read(stream.pid(), "maps").find(std::string("memfd:") + protocol::kRingName) == std::string::npos;
    if (stream.executing() < now - kLongestExec)
        stream.executing().reset();
    if (identity.ended || member.replaced) {
        family.markEnded(member, now);
        family.drain(std::min(now, std::max(time, m_sampler.duration())));
    }
    if (!family.hasReadAllOf(member) && !family.lost() && !last) {
        if (member.process != ProcessId::Tree && !member.lastWord)
            report(family, member, time, Ending::None, inDetail);
        return false;
    }
    if (identity.ended && !member.replaced)
        time = std::min(identity.end.value_or(time), std::max(time, m_sampler.duration()));
    close(family, member, time, family.lost() ? Ending::Lost : member.replaced ? Ending::Replaced : Ending::Final);
    return true;
}

void HeapProbe::close(const ForkFamily& family, Member& member, Time time, Ending ending) {
    HeapStream& stream = member.stream;
    // Most forks only lead to an exec, and what they inherited is their parent's story.
    if (member.process == ProcessId::Tree && !member.replaced && stream.pid() != 0 &&
        (family.ring().header().origin != protocol::Origin::Attach ||
         stream.source().innerPid != int(family.ring().header().pid)) &&
        (m_options.interval == 0 || stream.ledger().peakBytes() >= stream.inheritedBytes() + kNotableHeap ||
         stream.hasIncidents() || stream.hasEdges()))
        member.process =
            m_sampler.addUnseen(stream.pid(), stream.source().name, {std::min(member.arrived, time), time});
    if (member.process == ProcessId::Tree)
        return;
    report(family, member, time, ending, true);
    noteLosses(family, member, time);
}

void HeapProbe::report(const ForkFamily& family, Member& member, Time time, Ending ending, bool inDetail) {
    HeapStream& stream = member.stream;
    HeapLedger& ledger = stream.ledger();
    HeapUpdate update{member.process, stream.source(), stream.stacks()};
    update.ending = ending;
    update.incidents = stream.takeIncidents();
    // What a young fork has is its parent's story, until it adds something of its own.
    const bool young = stream.inheritedBytes() > 0 && time - member.arrived < kBriefLife && update.incidents.empty() &&
                       ledger.peakBytes() <= stream.inheritedBytes() + (m_options.interval == 0 ? 0 : kNotableHeap);
    if (!young && (inDetail || !update.incidents.empty()))
        update.snapshots = ledger.takeSnapshots(time);
    reportSpans(member, update, time);
    const bool first = !m_totals.contains(member.process);
    Totals& totals = m_totals[member.process];
    if (ending != Ending::None || time - member.allocatedWritten >= kAllocatedPeriod || member.allocatedWritten < 1s) {
        update.allocated = ledger.takeAllocated();
        if (const std::int64_t temporary = ledger.takeTemporary(); temporary > 0) {
            totals.temporaryBlocks += temporary;
            totals.temporary.add(m_journal, {time, totals.temporaryBlocks / Amount::kOneBlock}, [&] {
                return SeriesKey{Dimension::Activity, activity::kTemporaryAllocations, member.process};
            });
            totals.temporary.flush(m_journal);
        }
        member.allocatedWritten = time;
    }

    const auto addTotals = [&](Time when, Bytes heap, Bytes mapped) {
        totals.heap.add(m_journal, Metric::Heap, member.process, {when, heap});
        totals.mapped.add(m_journal, Metric::Mapped, member.process, {when, mapped});
    };
    for (const HeapLedger::Snapshot& snapshot : update.snapshots) {
        addTotals(snapshot.changes.time, snapshot.heap, snapshot.mapped);
        if (!snapshot.changes.batches.empty() || snapshot.whole)
            m_budget.spend(snapshot);
    }
    if (update.snapshots.empty())
        addTotals(time, ledger.heapBytes(), ledger.mappedBytes());
    if (update.snapshots.empty() && !young) {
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
    if (ending == Ending::Lost)
        m_lost.insert(member.process);
    if (ending == Ending::Final)
        m_totals.erase(member.process);
    if (first && family.ring().header().hasOwnMalloc)
        m_journal.addNotSeen(time,
                             fmt::format("{} has a malloc of its own built in, so only its calls to mmap have stacks.",
                                         quote(stream.source().name)));

    update.newThreadNames.assign(m_writer.pool().threadNames().begin() +
                                     std::exchange(m_threadNamesSent, m_writer.pool().threadNames().size()),
                                 m_writer.pool().threadNames().end());
    m_writer.add(std::move(update));
}

void HeapProbe::reportSpans(Member& member, const HeapUpdate& update, Time time) {
    HeapStream& stream = member.stream;
    for (const SpanEdge& edge : stream.takeEdges())
        m_spans.add(stream.pid(), member.process, edge);
    if (const auto end = stream.takeSuiteEnd())
        m_journal.add({event::kSuiteEnded, {*end, *end}, member.process});
    if (update.ending != Ending::None)
        m_spans.endThoseOf(stream.pid(), update.snapshots.empty() ? time : update.snapshots.back().changes.time,
                           stream.takeSizes());
}

void HeapProbe::noteLosses(const ForkFamily& family, const Member& member, Time time) {
    const RingReader& ring = family.ring();
    const std::string& name = member.stream.source().name;
    const std::string who = fmt::format("{} ({})", printable(name), member.stream.pid());
    if (member.stream.sandboxed() && pythonOf(ring.header()).build == python::Build::Supported)
        m_journal.addNotSeen(time,
                             fmt::format("{} installed a seccomp filter, and its stacks have no Python frames from "
                                         "then on. If the filter allows rt_sigprocmask, pass --despite-seccomp.",
                                         quote(name)));
    if (ring.header().gaveUp || ring.corrupt())
        m_journal.addNotSeen(
            time, fmt::format(
                      "The stacks of {} end at {}: {}.", who, formatElapsed(time),
                      ring.corrupt()
                          ? "the program overwrote the agent's memory"
                          : "the recorder fell too far behind, and the agent stopped rather than hold the program up"));
    else if (const std::uint64_t dropped = ring.header().droppedSamples;
             dropped > 0 && member.stream.source().innerPid == int(ring.header().pid))
        m_journal.addNotSeen(
            time, fmt::format("{} of {} and its forks were dropped because the recorder fell behind, so its heap "
                              "may be understated. No free was lost.",
                              counted(std::int64_t(dropped), "sample"), who));
    if (Bytes(member.stream.widestInterval()) > m_options.interval)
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
    for (ForkFamily& family : m_families)
        for (const auto& [number, member] : family.members())
            checks.erase(member.stream.pid());
    for (const auto& [pid, count] : checks) {
        const auto stat = count <= 2 ? proc.stat(pid) : std::nullopt;
        if (!stat || stat->exiting || stat->hasExited() || m_lost.contains(m_sampler.identify(pid, now).process) ||
            keepsOwnStacks(proc.path(pid, "exe")))
            continue;
        // One whose loader has yet to run looks like one that was given no agent.
        const bool certain = count == 2 || monotonicNow() - startOf(*stat) > kLongestStart;
        const auto obstacle =
            certain ? whyNoAgent(proc, pid, m_options.despiteSeccomp) : preloadObstacle(proc.path(pid, "exe"));
        const Obstacle unknown{"the agent did not start in it",
                               "It may have a glibc older than 2.17 or a file size limit, or have started while the "
                               "recorder was stopped."};
        if (obstacle || count == 2)
            m_journal.addNotSeen(
                now, fmt::format("No stacks for {}: {}", quote(stat->name), obstacle.value_or(unknown).text()));
    }
    m_checksWithoutAgent = std::move(checks);
}

} // namespace tidemark
