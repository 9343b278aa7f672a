#include "model/record/sampling/sampler.h"

#include "model/core/machine.h"
#include "model/core/text.h"
#include "model/system/clock.h"
#include "model/system/process_list.h"
#include "model/system/services.h"

#include <csignal>
#include <fmt/format.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// In a tree up to this size, a process that has run is read thoroughly, and one that has slept gets a glance.
constexpr std::size_t kSmallTree = 8;
/// In a larger one they get a glance and nothing. Each waits for its turn to be read thoroughly: the larger the tree,
/// the longer.
constexpr Time kShortestWait = 500ms;
constexpr Time kLongestWait = 30s;
/// A tree that sleeps has no new members, however much the rest of the machine forks. It is scanned for this long after
/// a member has run, for a child that was being born, and this often all the same.
constexpr Time kScannedAfterRunning = 300ms;
constexpr Time kLongestWithoutScan = 5s;
/// Listing /proc costs far more than a reading, so fast sampling does not do it on every tick.
constexpr Time kScanPeriod = 20ms;

Time scannedFor(const SamplerOptions& options) {
    return kScannedAfterRunning + options.interval * 3 / 2;
}

Time shortestStall(const SamplerOptions& options) {
    return std::max<Time>(1s, 5 * options.interval);
}

} // namespace

Sampler::Sampler(Journal& journal, const Proc& proc, SamplerOptions options)
    : m_journal(journal), m_proc(proc), m_options(std::move(options)),
      m_finder(proc, m_options.launched ? getpid() : 0) {
    if (m_options.pss)
        m_probe.emplace(journal, proc);
}

WatchedProcess* Sampler::member(int pid) {
    const auto found = m_byPid.find(pid);
    return found == m_byPid.end() ? nullptr : found->second;
}

WatchedProcess* Sampler::adopt(const ProcStat& stat, int parentPid, bool bornInRun, Time notBefore) {
    const Time born = std::max(m_tick.time, notBefore);
    auto handle = ProcessHandle::open(m_proc, stat);
    if (!handle)
        return nullptr;
    const WatchedProcess* parent = member(parentPid);
    m_treeChanged = true;
    return m_byPid[stat.pid] = &m_members.emplace_back(
               m_journal, m_proc, std::move(*handle), stat,
               Process{.id = ProcessId(++m_processCount),
                       .parent = parent ? parent->process().id : ProcessId::Tree,
                       .life = {born, born},
                       .bornInRun = bornInRun,
                       .ageAtStart = bornInRun ? 0us : std::max(0us, monotonicNow() - startOf(stat))});
}

void Sampler::beginGeneration(const ProcStat& root) {
    ++m_status.generation;
    m_rootStarted = startOf(root);
    m_generationFrom = m_tick.time;
    m_status.pss.reset();
    m_status.pssAwaited = m_options.pss;
}

/// Joining a cgroup takes no fork, so nothing tells when it is worth looking.
void Sampler::adoptCgroupMembers() {
    constexpr Time kPeriod = 200ms;
    if (!m_options.cgroup || m_tick.time < m_nextCgroupScan)
        return;
    m_nextCgroupScan = m_tick.time + kPeriod;
    m_cgroupGone = access(m_options.cgroup->folder().c_str(), F_OK) != 0;
    std::vector<ProcStat> joined;
    for (const int pid : m_options.cgroup->pids())
        if (const auto stat = member(pid) || pid == getpid() ? std::nullopt : m_proc.stat(pid);
            stat && !stat->kernelThread && !stat->exiting && !stat->hasExited())
            joined.push_back(*stat);
    std::ranges::stable_sort(joined, {}, &ProcStat::startTicks);
    for (const ProcStat& stat : joined) {
        if (m_members.empty())
            beginGeneration(stat);
        // A member's child is left to the scan of /proc, which knows one that only borrows its parent's memory.
        if (m_tick.number == 1 || !member(stat.parentPid) || !stat.forkedWithoutExec)
            adopt(stat, stat.parentPid, m_tick.number > 1);
    }
}

void Sampler::addRoot(const ProcStat& stat) {
    const std::scoped_lock lock(m_mutex);
    if (m_members.empty() &&
        m_tick.time - m_totalRss.lastTime() > m_options.interval) { // Nothing ran during a back-off.
        openGapInTotals();
    }
    beginGeneration(stat);
    if (const WatchedProcess* root = member(stat.pid) ? nullptr
                                                      : adopt(stat, stat.parentPid, m_options.launched,
                                                              m_tick.number > 0 ? m_duration + 1us : 0us))
        m_roots.push_back({root->process().id, root->process().name, root->process().command});
}

bool Sampler::mayHaveNewMembers() const {
    const bool awaitsOne = m_members.empty() || std::ranges::any_of(m_roots, &Root::vacant) || m_finder.hasPutOff();
    return awaitsOne || m_tick.time <= m_scanUntil || m_tick.time >= m_lastScan + kLongestWithoutScan;
}

void Sampler::discover() {
    for (WatchedProcess& process : m_members)
        if (process.hasRun())
            m_scanUntil = m_tick.time + scannedFor(m_options);
    if (m_tick.time < m_nextScan)
        return;
    m_nextScan = m_tick.time + kScanPeriod;
    adoptCgroupMembers();
    if (mayHaveNewMembers() && m_finder.worthScanning()) {
        m_lastScan = m_tick.time;
        TreeFinder::Members members;
        for (const WatchedProcess& process : m_members)
            members[process.handle().pid()] = &process.stat();
        for (const auto& [stat, parentPid] : m_finder.scan(std::move(members)))
            adopt(stat, parentPid, m_options.launched || m_tick.number > 1);
    }
    fillVacancies();
}

/// The successor of a root is the oldest process with its name and command that started during the recording.
void Sampler::fillVacancies() {
    for (Root& root : m_roots) {
        if (!root.vacant)
            continue;
        std::vector<ProcStat> candidates;
        for (const auto& [pid, seen] : m_finder.strangers())
            if (const auto stat = m_proc.stat(pid); stat && stat->state != 'Z' && !member(pid))
                candidates.push_back(*stat);
        std::ranges::stable_sort(candidates, {}, &ProcStat::startTicks);
        std::vector<int> family;
        for (const ProcStat& stat : candidates) {
            const bool succeeds = root.vacant && programNameOf(root.command, stat.name) == root.name &&
                                  m_proc.command(stat.pid) == root.command;
            if (!succeeds && std::ranges::find(family, stat.parentPid) == family.end())
                continue;
            if (const WatchedProcess* process = adopt(stat, stat.parentPid, true)) {
                family.push_back(stat.pid);
                if (std::exchange(root.vacant, false)) {
                    root.id = process->process().id;
                    beginGeneration(stat);
                }
            }
        }
    }
}

void Sampler::openGapInTotals() {
    for (Track* total : totals())
        total->openGap(m_journal);
}

/// A stopped recorder or a sleeping machine leaves a gap, which must not be drawn or judged as a straight line.
void Sampler::noticeStall(Time now) {
    if (m_tick.number == 0 || now - m_tick.time < shortestStall(m_options))
        return;
    collectSweep(1s);
    m_journal.add({.kind = event::kGap, .when = {m_tick.time, now}, .text = "the recorder was not running"});
    for (WatchedProcess& process : m_members)
        process.openGap();
    openGapInTotals();
    m_treeChanged = true;
}

void Sampler::forget(std::list<WatchedProcess>::iterator process) {
    for (Root& root : m_roots)
        if (root.id == process->process().id)
            root = {root.id, process->process().name, process->process().command, m_options.follow};
    m_largestPeak = std::max(m_largestPeak, process->process().peakRss.value_or(0));
    const int pid = process->handle().pid();
    // They are asked for only while the last records of a process are still on their way.
    constexpr std::size_t kManyOwners = 256;
    if (m_lastOwners.size() % kManyOwners == kManyOwners - 1)
        std::erase_if(m_lastOwners, [&](const auto& owner) {
            return owner.second.second + 2 * m_options.interval + 1min < m_tick.time;
        });
    m_lastOwners[pid] = {process->process().id, process->process().life.to};
    if (member(pid) == &*process)
        m_byPid.erase(pid);
    m_ended.push_back(process->process());
    m_members.erase(process);
    m_treeChanged = true;
    m_finder.forgetLastPid();
    m_scanUntil = m_tick.time + scannedFor(m_options);
}

void Sampler::readAll() {
    const std::size_t size = m_members.size();
    const std::size_t mostTurns =
        size <= kSmallTree ? kShortestWait / m_options.interval : std::max(size, size * size / 32);
    const std::size_t turns =
        std::max<std::size_t>(1, std::min<std::size_t>(kLongestWait / m_options.interval, mostTurns));
    using Look = WatchedProcess::Look;
    const Look ifItRan = size <= kSmallTree ? Look::Thorough : Look::Glance;
    const Look ifItSlept = size <= kSmallTree ? Look::Glance : Look::Repeat;
    m_status.rss = m_status.swap = m_status.hugePages = m_status.largestRss = 0;
    m_status.rootAge = monotonicNow() - m_rootStarted;

    for (auto next = m_members.begin(); next != m_members.end();) {
        const auto process = next++;
        const bool hasItsTurn = (m_tick.number + std::size_t(process->process().id)) % turns == 0;
        if (process->read(m_tick, hasItsTurn ? Look::Thorough : process->ran() ? ifItRan : ifItSlept)) {
            m_status.rss += process->rss();
            m_status.swap += process->swap();
            m_status.hugePages += process->hugePages();
            if (process->rss() > m_status.largestRss) {
                m_status.largestRss = process->rss();
                m_status.largest = process->process().id;
                m_status.largestPid = process->handle().pid();
            }
        } else if (!m_options.launched || !process->isZombieOf(getpid())) { // Else reaped() will tell us more.
            process->end();
            forget(process);
        }
    }
    m_status.processes = m_members.size();
    if (m_status.rss > 0) {
        m_totalRss.add(m_journal, Metric::Rss, ProcessId::Tree, {m_tick.time, m_status.rss});
    } else if (m_options.follow || m_options.cgroup) {
        openGapInTotals();
    }
}

void Sampler::tick(Time now) {
    const std::scoped_lock lock(m_mutex);
    const Time staleAt = monotonicNow() + shortestStall(m_options);
    noticeStall(now);
    m_tick = {now, m_tick.number + 1, staleAt};
    collectSweep();
    discover();
    readAll();
    startSweep();
    if (m_status.rss > 0 || m_options.follow ||
        (m_options.cgroup && !m_cgroupGone)) // Otherwise the run ended with the reading before.
        extendTo(now);
}

void Sampler::extendTo(Time time) {
    m_duration = std::max(m_duration, time);
    m_journal.edit([&](Changes& changes) {
        changes.duration = m_duration;
        changes.ticks = m_tick.number;
    });
}

Time Sampler::duration() const {
    const std::scoped_lock lock(m_mutex);
    return m_duration;
}

Sampler::Identity Sampler::identify(int pid, Time since) {
    const std::scoped_lock lock(m_mutex);
    if (const WatchedProcess* process = member(pid))
        return {process->process().id};
    if (const auto last = m_lastOwners.find(pid);
        last != m_lastOwners.end() && last->second.second + m_options.interval + 1s >= since)
        return {last->second.first, true, last->second.second};
    const auto stat = m_proc.stat(pid);
    return {.ended = !stat || stat->hasExited()};
}

ProcessId Sampler::addUnseen(int pid, const std::string& name, TimeRange life) {
    const std::scoped_lock lock(m_mutex);
    const Process process{.id = ProcessId(++m_processCount), .pid = pid, .name = name, .life = life, .ended = true};
    m_journal.edit([&](Changes& changes) { changes.processes[process.id] = {process}; });
    extendTo(life.to);
    return process.id;
}

void Sampler::startSweep() {
    const Bytes resident = m_status.rss + m_status.hugePages;
    if (!m_probe || m_probe->busy() ||
        !m_pacer.due(m_tick.time, m_members.size(), resident, std::exchange(m_treeChanged, false)))
        return;
    Sweep sweep{.time = m_tick.time};
    for (const WatchedProcess& process : m_members)
        if (process.rss() > 0)
            sweep.entries.push_back({process.process().id, process.handle().memoryPid()});
    m_probe->start(std::move(sweep));
}

void Sampler::collectSweep(Time patience) {
    const auto sweep = m_probe ? m_probe->take(patience) : std::nullopt;
    if (!sweep || !m_pacer.accept(*sweep))
        return;
    auto process = m_members.begin(); // Both lists are in rising order of id.
    for (const Sweep::Entry& entry : sweep->entries) {
        while (process != m_members.end() && process->process().id < entry.process)
            ++process;
        if (process == m_members.end() || process->process().id != entry.process)
            continue;
        if (entry.rollup)
            process->addMemoryMap(sweep->time, entry.map, entry.counterError);
        else if (entry.denied)
            m_journal.addNotSeen(
                sweep->time,
                fmt::format("PSS and USS of {} could not be read (permission denied, as {}), so total PSS leaves it "
                            "out. Record as root.",
                            quote(process->process().name), whyNotInspectable(m_proc, entry.pid, "it")));
    }
    const Bytes total = sweep->total().pss;
    if (total > 0) {
        m_totalPss.add(m_journal, Metric::Pss, ProcessId::Tree, {sweep->time, total});
        m_totalHeld.add(m_journal, {sweep->time, sweep->held()},
                        [] { return SeriesKey{Dimension::Machine, machine::kTreeHeld}; });
    }
    if (sweep->time >= m_generationFrom) {
        m_status.pss = total > 0 ? total : m_status.pss;
        m_status.pssAwaited = false;
    }
}

void Sampler::reaped(Time now, const ReapedChild& child) {
    const std::scoped_lock lock(m_mutex);
    const auto process = std::ranges::find(m_members, child.pid, [](const auto& p) { return p.handle().pid(); });
    if (process == m_members.end())
        return;
    collectSweep();
    for (const WatchedProcess& other : m_members)
        m_largestPeak = std::max(m_largestPeak, other.process().peakRss.value_or(0));
    if (child.highWater > 0 && !child.hadChildren)
        process->addHighWater(now, child.highWater);
    else if (child.highWater > m_largestPeak + m_largestPeak / 50)
        m_journal.add(
            {.kind = event::kHighWater, .when = {process->process().life.from, now}, .bytes = child.highWater});
    process->end(now, child.waitStatus);
    forget(process);
    m_nextScan = {};
    extendTo(now);
}

std::vector<Process> Sampler::takeEnded() {
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_ended, {});
}

void Sampler::signalAll(int signal) {
    const std::scoped_lock lock(m_mutex);
    for (const WatchedProcess& process : m_members)
        process.handle().signal(signal);
}

void Sampler::finish() {
    const std::scoped_lock lock(m_mutex);
    collectSweep(1s);
    for (WatchedProcess& process : m_members) {
        const auto stat = process.handle().stat(); // It may have ended since the last tick.
        (stat ? stat->hasExited() : !process.handle().isHidden()) ? process.end() : process.release();
        if (process.process().ended)
            m_ended.push_back(process.process());
    }
    m_byPid.clear();
    m_members.clear();
    for (Track* total : totals())
        total->flush(m_journal);
}

TreeStatus Sampler::status() const {
    const std::scoped_lock lock(m_mutex);
    return m_status;
}

bool Sampler::done() const {
    const std::scoped_lock lock(m_mutex);
    return m_members.empty() && !m_options.follow && (!m_options.cgroup || m_cgroupGone);
}

int Sampler::rootOf(int pid) {
    const std::scoped_lock lock(m_mutex);
    // Members are in rising order of id, so a parent comes before its children.
    const WatchedProcess* root = member(pid);
    for (auto older = m_members.rbegin(); root && older != m_members.rend(); ++older)
        if (older->process().id == root->process().parent)
            root = &*older;
    return root ? root->handle().pid() : pid;
}

std::vector<int> Sampler::pids() const {
    const std::scoped_lock lock(m_mutex);
    std::vector<int> pids;
    pids.reserve(m_members.size());
    for (const WatchedProcess& process : m_members)
        pids.push_back(process.handle().pid());
    return pids;
}

} // namespace tidemark
