#include "model/record/sampling/watched_process.h"

#include "model/core/activity.h"
#include "model/core/machine.h"
#include "model/core/text.h"
#include "model/system/clock.h"
#include "model/system/services.h"

#include <fmt/format.h>
#include <sys/wait.h>

namespace tidemark {
namespace {

/// The kernel's counters are kept for each CPU and merged late, so they disagree by this much at least.
constexpr Bytes kCounterSlack = 512 * kKiB;
/// Programs set their title as they start. Later, reading it is not worth taking the target's memory lock.
constexpr Time kTitleSettles = 10s;

bool raise(std::optional<Bytes>& peak, Bytes value) {
    const bool higher = !peak || value > *peak;
    if (higher)
        peak = value;
    return higher;
}

} // namespace

WatchedProcess::WatchedProcess(Journal& journal, const Proc& proc, ProcessHandle handle, const ProcStat& stat,
                               Process process)
    : m_journal(journal), m_proc(proc), m_handle(std::move(handle)), m_process(std::move(process)), m_stat(stat),
      m_program(proc.link(stat.pid, "exe")), m_detailsRead(m_process.life.from), m_commandRead(m_process.life.from) {
    m_process.pid = stat.pid;
    m_process.parentPid = stat.parentPid;
    m_process.command = proc.command(stat.pid);
    m_process.name = programNameOf(m_process.command, stat.name);
    publish({});
    if (stat.forkedWithoutExec && m_process.parent != ProcessId::Tree)
        journal.add({event::kFork, m_process.life, m_process.id});
}

bool WatchedProcess::hasRun() {
    m_ran = !m_handle.hasSlept() || !m_status || m_exiting;
    return m_ran;
}

bool WatchedProcess::read(Tick tick, Look look) {
    const bool thorough = look == Look::Thorough;
    const auto pulse = look == Look::Repeat ? ProcessHandle::Pulse::Unchanged : m_handle.pulse();
    if (pulse == ProcessHandle::Pulse::Gone || pulse == ProcessHandle::Pulse::NoMemory)
        return stillExists();
    const bool repeats = !thorough && pulse == ProcessHandle::Pulse::Unchanged && m_status && !m_afterGap;
    if (!repeats)
        catchUp();
    if (!repeats && !readDetails(tick) && !readHidden(tick))
        return stillExists();
    if (m_process.readings++ == 0)
        m_process.life.from = std::min(m_process.life.from, tick.time);
    m_process.life.to = tick.time;
    m_unwritten = tick.time;
    if (!repeats)
        catchUp();
    m_exiting = m_afterGap = false;
    if (m_changed)
        publish(tick.number);
    return true;
}

void WatchedProcess::catchUp() {
    const auto time = std::exchange(m_unwritten, std::nullopt);
    if (!time)
        return;
    add(Metric::Rss, *time, m_status->rss);
    add(Metric::Anonymous, *time, m_status->anonymous);
    add(Metric::File, *time, m_status->file);
    add(Metric::SharedMemory, *time, m_status->sharedMemory);
    add(Metric::Swap, *time, m_status->swap);
    add(Metric::Virtual, *time, m_status->virtualSize);
    if (m_status->hugePages > 0 || m_tracks[std::size_t(Metric::HugePages)].started())
        add(Metric::HugePages, *time, m_status->hugePages);
}

bool WatchedProcess::readHidden(Tick tick) {
    const auto status = m_handle.isHidden() ? m_handle.hiddenStatus() : std::nullopt;
    if (!status)
        return false;
    m_journal.addNotSeen(tick.time,
                         fmt::format("{} became invisible in /proc, as under the mount option hidepid. Only its RSS is "
                                     "known from then on, and none of its new children. Record as root.",
                                     quote(m_process.name)));
    m_changed |= raise(m_process.peakRss, *status->rss);
    m_status = status;
    return true;
}

/// These change with nearly every reading of a busy process, so they are kept ever more rarely as it ages.
void WatchedProcess::readActivity(Time now) {
    constexpr Time kLongestPause = 10s;
    constexpr int kPausesInItsLife = 40;
    if (m_activityRead &&
        now - *m_activityRead < std::min(kLongestPause, (now - m_process.life.from) / kPausesInItsLife))
        return;
    m_activityRead = now;
    const std::pair<const char*, std::optional<std::int64_t>> counts[] = {
        {activity::kCpuTime, m_stat.cpuTime / 1ms},
        {activity::kThreads, m_stat.threads},
        {activity::kDescriptors, m_proc.openDescriptors(m_handle.memoryPid())}};
    for (std::size_t i = 0; i < m_activity.size(); ++i)
        if (counts[i].second || m_activity[i].started())
            m_activity[i].add(m_journal, {now, counts[i].second.value_or(kUnknown)},
                              [&] { return SeriesKey{Dimension::Activity, counts[i].first, m_process.id}; });
}

bool WatchedProcess::readDetails(Tick tick) {
    const auto status = m_handle.status();
    const auto stat = m_handle.stat();
    // Where every tick is that slow, a late reading is better than none.
    const bool isStale = m_status && !m_afterGap && monotonicNow() > tick.staleAt;
    if (!status || !status->rss || !stat || isStale)
        return false;
    const bool sameImage = m_status && (stat->stackAddress == m_stat.stackAddress || stat->stackAddress == 0);
    noticeExec(tick, *stat);
    m_changed |= raise(m_process.peakRss, *status->rss);
    // The mark of a process that we joined late may date from before the recording, so only a rise counts.
    if (status->highWater &&
        (m_process.bornInRun || (m_status && (!sameImage || status->highWater > m_status->highWater))))
        addHighWater(tick.time, *status->highWater);
    readActivity(tick.time);
    m_status = status;
    m_detailsRead = tick.time;
    return true;
}

void WatchedProcess::noticeExec(Tick tick, const ProcStat& stat) {
    if (stat.stackAddress == 0 && m_stat.stackAddress != 0 && stat.name == m_stat.name)
        return; // In the middle of an exec or an exit.
    const bool executed =
        (m_stat.stackAddress != 0 && stat.stackAddress != 0 && stat.stackAddress != m_stat.stackAddress) ||
        (m_stat.forkedWithoutExec && !stat.forkedWithoutExec);
    const bool titleMayChange =
        m_commandRead - m_process.life.from < kTitleSettles && tick.time - m_commandRead >= 500ms;
    if (executed) {
        const std::string program = m_proc.link(stat.pid, "exe");
        // A program that was upgraded on disk shows as "path (deleted)" until it executes the new file.
        const bool same = !m_stat.forkedWithoutExec && !program.empty() && stat.name == m_stat.name &&
                          (m_program == program || m_program == program + " (deleted)");
        m_program = program;
        m_journal.add(
            {same ? event::kReexec : event::kExec, {m_detailsRead, tick.time}, m_process.id, m_process.command});
    }
    if (executed || titleMayChange || stat.name != m_stat.name || m_process.command.empty()) {
        const std::string shown = m_proc.command(stat.pid);
        const std::string command = shown.empty() ? m_process.command : shown;
        const std::string name = programNameOf(command, stat.name);
        m_changed |= name != m_process.name || command != m_process.command;
        m_process.name = name;
        m_process.command = command;
        m_program = m_program.empty() ? m_proc.link(stat.pid, "exe") : m_program;
        m_commandRead = tick.time;
    }
    m_stat = stat;
}

/// Called when the process shows no memory. It is exiting, has ended, or has only lost its main thread.
bool WatchedProcess::stillExists() {
    const auto stat = m_handle.stat();
    if (stat ? stat->hasExited() : !m_handle.isHidden())
        return false;
    m_exiting = !m_handle.followSurvivingThread();
    publish({});
    return true;
}

bool WatchedProcess::isZombieOf(int parentPid) const {
    const auto stat = m_handle.stat();
    return stat && stat->parentPid == parentPid;
}

void WatchedProcess::end() {
    const auto stat = m_handle.stat();
    // A zombie shows its status only to those who could inspect it; to others it shows a false 0.
    const bool shown = stat && (stat->waitStatus != 0 || m_stat.stackAddress != 0);
    end(m_process.life.to, shown ? std::optional(stat->waitStatus) : m_handle.reapedStatus());
}

void WatchedProcess::addHighWater(Time now, Bytes bytes) {
    if (m_process.peakRss && bytes > *m_process.peakRss + std::max(kCounterSlack, 2 * m_counterError))
        m_journal.add(
            {.kind = event::kHighWater, .when = {m_detailsRead, now}, .process = m_process.id, .bytes = bytes});
    else if (m_process.peakRss)
        return;
    m_changed |= raise(m_process.peakRss, bytes);
}

void WatchedProcess::addMemoryMap(Time time, const MemoryMap& map, Bytes counterError) {
    // A process maps dozens of libraries of which it holds next to nothing.
    constexpr Bytes kSmallestMapping = 64 * kKiB;
    const ProcRollup& rollup = map.totals;
    m_kinds.read(m_journal, time, map.byKind);
    // A new fork's mappings are its parent's, and most forks never get old.
    if (!m_stat.forkedWithoutExec || !m_process.bornInRun || time - m_process.life.from >= kBriefLife)
        m_mappings.read(m_journal, time, map.byMapping, kSmallestMapping);
    add(Metric::Pss, time, rollup.pss);
    add(Metric::Uss, time, rollup.uss);
    if (map.transparentHugePages > 0 || m_transparentHugePages.started())
        m_transparentHugePages.add(m_journal, {time, map.transparentHugePages}, [&] {
            return SeriesKey{Dimension::Machine, machine::kTransparentHugePages, m_process.id};
        });
    if (counterError > std::max(m_counterError, kCounterSlack / 2))
        m_counterErrors.add(m_journal, {time, m_counterError = counterError},
                            [&] { return SeriesKey{Dimension::Machine, machine::kRssError, m_process.id}; });
    m_changed |= raise(m_process.peakPss, rollup.pss);
    m_changed |= raise(m_process.peakUss, rollup.uss);
}

void WatchedProcess::add(Metric metric, Time time, std::optional<Bytes> value) {
    if (Track& track = m_tracks.at(std::size_t(metric)); value || track.started())
        track.add(m_journal, metric, m_process.id, {time, value.value_or(kUnknown)});
}

void WatchedProcess::openGap() {
    catchUp();
    m_afterGap = true;
    m_kinds.openGap(m_journal);
    m_mappings.openGap(m_journal);
    for (Track& track : m_tracks)
        track.openGap(m_journal);
}

void WatchedProcess::end(Time time, std::optional<int> waitStatus) {
    m_process.ended = true;
    m_process.life.to = std::max(m_process.life.to, time);
    if (waitStatus && WIFSIGNALED(*waitStatus))
        m_process.signal = WTERMSIG(*waitStatus);
    else if (waitStatus)
        m_process.exitCode = WEXITSTATUS(*waitStatus);
    release();
}

void WatchedProcess::release() {
    catchUp();
    for (Track& track : m_tracks)
        track.flush(m_journal);
    for (Track& track : m_activity)
        track.flush(m_journal);
    publish({});
}

void WatchedProcess::publish(std::optional<std::int64_t> asOfTick) {
    m_journal.edit([&](Changes& changes) { changes.processes[m_process.id] = {m_process, asOfTick}; });
    m_changed = !asOfTick;
}

} // namespace tidemark
