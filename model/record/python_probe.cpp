#include "model/record/python_probe.h"

#include "model/core/error.h"
#include "model/core/python_groups.h"
#include "model/core/text.h"
#include "model/system/clock.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// CPU time that censuses may use up before the budget slows them, so that a short run gets a curve.
constexpr Time kSavedUp = 3s;
/// An interpreter takes a moment to load and to start.
constexpr Time kFirstLook = 200ms;
/// Hundreds of modules and pairs hold next to nothing. They are part of the remainder.
constexpr Bytes kSmallestOwnerKept = 16 * kKiB;
constexpr Bytes kSmallestHoldingKept = 256 * kKiB;

} // namespace

PythonProbe::Counted::Counted(ProcessId process)
    : tracks{{{python::kTypes, process},
              {python::kTypeCounts, process},
              {python::kOwners, process},
              {python::kOwnerCounts, process},
              {python::kHoldings, process}}} {}

PythonProbe::PythonProbe(Journal& journal, Sampler& sampler, const RunClock& clock, std::optional<CensusPace> pace)
    : m_journal(journal), m_sampler(sampler), m_clock(clock), m_pace(pace),
      m_thread([this](const std::stop_token& stop) { work(stop); }) {}

void PythonProbe::countNow() {
    const std::scoped_lock lock(m_mutex);
    m_asked = true;
    m_wakeUp.notify_one();
}

void PythonProbe::work(const std::stop_token& stop) {
    Time credit = kSavedUp;
    for (Time pause = m_pace ? kFirstLook / 4 : 24h; !stop.stop_requested();) {
        std::unique_lock lock(m_mutex);
        const Time restedFrom = m_clock.now();
        m_wakeUp.wait_for(lock, stop, pause, [this] { return m_asked; });
        const bool asked = std::exchange(m_asked, false);
        lock.unlock();
        if (!m_pace) {
            if (asked)
                countAll(stop, true);
            continue;
        }

        const Time started = m_clock.now();
        const Time used = readClock(CLOCK_THREAD_CPUTIME_ID);
        const bool counted = countAll(stop, asked);
        credit = std::min(kSavedUp, credit + fromSeconds(toSeconds(m_clock.now() - restedFrom) * m_pace->budget)) -
                 (readClock(CLOCK_THREAD_CPUTIME_ID) - used);
        // More often at first, for the sake of short scripts.
        const Time early = counted || started > 5s ? std::max(kFirstLook, started / 2) : kFirstLook;
        const Time wanted = std::min(m_pace->interval, early) - (m_clock.now() - started);
        pause = std::max(wanted, fromSeconds(-toSeconds(credit) / m_pace->budget));
        if (credit < Time::zero() && pause > 2 * m_pace->interval)
            m_journal.addOnce({.kind = event::kNote,
                               .when = {started, started},
                               .text = fmt::format("Python objects were counted less often than every {}, to stay "
                                                   "within {:g}% of a core. The program was never paused.",
                                                   formatDuration(m_pace->interval), 100 * m_pace->budget)});
    }
    if (!m_foundPython)
        m_journal.addNotSeen(m_sampler.duration(),
                             m_sampler.duration() < 2 * kFirstLook
                                 ? "No Python objects were counted: the run ended before the first census."
                                 : "No Python objects were counted: no running CPython was found.");
}

bool PythonProbe::countAll(const std::stop_token& stop, bool asked) {
    const Proc proc;
    bool any = false;
    std::map<ProcessId, Counted> living;
    for (const int pid : m_sampler.pids()) {
        const ProcessId process = m_sampler.identify(pid, m_clock.now()).process;
        auto known = m_counted.extract(process);
        Counted& counted = known ? living.insert(std::move(known)).position->second
                                 : living.try_emplace(process, process).first->second;
        const std::string program = proc.link(pid, "exe");
        const bool executed = std::exchange(counted.program, program) != program;
        // A library may be loaded late, so any other program is looked at again, ever more rarely.
        if (executed || asked || counted.interpreter.identity.build != python::Build::None ||
            std::has_single_bit(unsigned(++counted.looks)))
            counted.interpreter = python::findInterpreter(pid);
        const bool isPython = counted.interpreter.identity.build != python::Build::None;
        try {
            if (program.empty() && !proc.mayInspect(pid) && proc.status(pid).value_or(ProcStatus{}).rss)
                throw Error("it is another user's process", "Run tidemark as that user, or with sudo.");
            if (isPython && !counted.refused && !stop.stop_requested())
                any |= count(pid, process, counted, stop);
            else if (executed && !program.empty())
                for (GroupTracks& tracks : counted.tracks)
                    tracks.read(m_journal, m_clock.now(), {});
        } catch (const std::exception& problem) {
            const auto stat = proc.stat(pid);
            if (stop.stop_requested() || !stat || stat->exiting || stat->hasExited())
                continue;
            m_foundPython = counted.refused = true;
            for (GroupTracks& tracks : counted.tracks)
                tracks.openGap(m_journal);
            m_journal.addNotSeen(m_clock.now(),
                                 fmt::format("No Python objects for {}: {}", quote(stat->name), problem.what()));
        }
    }
    m_counted = std::move(living);
    if (any)
        m_rounds.add(m_journal, {m_lastCensus, ++m_roundCount}, [] { return SeriesKey{python::kCensuses, "rounds"}; });
    return any;
}

bool PythonProbe::count(int pid, ProcessId process, Counted& counted, const std::stop_token& stop) {
    if (counted.interpreter.identity.build != python::Build::Supported)
        throw std::runtime_error(python::whyUnsupported(counted.interpreter.identity));
    const Time time = std::min(m_clock.now(), m_sampler.duration());
    auto census = python::takeCensus(pid, counted.interpreter, stop);
    if (!census)
        return false;
    m_foundPython = true;
    m_lastCensus = time;
    auto& [types, typeCounts, owners, ownerCounts, holdings] = counted.tracks;
    owners.read(m_journal, time, census->owners.bytes, kSmallestOwnerKept);
    std::erase_if(census->owners.counts, [&, &kept = owners](const auto& count) { return !kept.has(count.first); });
    ownerCounts.read(m_journal, time, census->owners.counts);
    types.read(m_journal, time, census->types.bytes);
    typeCounts.read(m_journal, time, census->types.counts);
    holdings.read(m_journal, time, census->holdings, kSmallestHoldingKept);
    for (const std::string& cache : census->fullCaches)
        if (owners.has(cache) && counted.fullCaches.insert(cache).second)
            m_journal.add({event::kCacheFull, {time, time}, process, cache, census->owners.bytes[cache]});
    if (census->partlyInSwap)
        m_journal.addNotSeen(time, "Python objects that were in swap were not counted, since reading them would have "
                                   "brought them back.");
    return true;
}

} // namespace tidemark
