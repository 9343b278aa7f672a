#include "model/record/sampling/pss_probe.h"

#include "model/core/kinds.h"
#include "model/system/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// Errors in the total below this share are not worth another sweep.
constexpr double kTolerance = 0.01;

/// The head of a thread's list of robust mutexes, which glibc keeps at the top of its stack. The stack pointer would
/// not do: that of a goroutine or a coroutine lies in the heap.
/// A few threads are enough, as stacks that cannot be told apart have merged.
std::vector<std::uint64_t> stackAddressesOf(const Proc& proc, int pid) {
    constexpr std::size_t kMostThreads = 256;
    const std::vector<ProcEntry> threads = proc.threads(pid);
    std::vector<std::uint64_t> addresses;
    for (std::size_t i = 0; i < threads.size(); i += 1 + threads.size() / kMostThreads) {
        std::uint64_t head = 0;
        std::size_t length = 0;
        if (syscall(SYS_get_robust_list, threads[i].pid, &head, &length) == 0)
            addresses.push_back(head);
    }
    return addresses;
}

/// Each CPU keeps back up to a batch of pages from each of the three counters. More than that is a real change.
Bytes counterErrorOf(std::optional<Bytes> before, Bytes exact, std::optional<Bytes> after) {
    static const Bytes cpus = sysconf(_SC_NPROCESSORS_ONLN);
    const Bytes error = before && before == after ? std::abs(*before - exact) : 0;
    return error <= 3 * cpus * std::max<Bytes>(32, 2 * cpus) * getpagesize() ? error : 0;
}

void measure(const Proc& proc, Sweep& sweep, const std::stop_token& stop) {
    const Time began = readClock(CLOCK_THREAD_CPUTIME_ID);
    std::vector<std::optional<ProcStat>> before;
    for (Sweep::Entry& entry : sweep.entries) {
        before.push_back(proc.stat(entry.pid));
        const auto countedRss = [&] { return proc.status(entry.pid).value_or(ProcStatus{}).rss; };
        const auto counted = countedRss();
        errno = 0;
        const std::string smaps = stop.stop_requested() ? "" : proc.read(entry.pid, "smaps");
        entry.denied = smaps.empty() && (errno == EACCES || errno == EPERM) && before.back() && !before.back()->exiting;
        if (auto map = parseMemoryMap(smaps, [&] { return stackAddressesOf(proc, entry.pid); })) {
            entry.rollup = map->totals;
            entry.map = std::move(*map);
            entry.counterError = counterErrorOf(counted, entry.rollup->rss, countedRss());
        }
    }
    // When a process lets go of shared pages, those read after it count them in full once more.
    Bytes countedTwice = 0;
    for (std::size_t i = 0; i < before.size() && before.size() > 1; ++i) {
        const Sweep::Entry& entry = sweep.entries[i];
        const auto after = proc.stat(entry.pid);
        if (entry.rollup && (!before[i] || !after || after->exiting || after->stackAddress != before[i]->stackAddress))
            countedTwice += entry.rollup->pss - entry.rollup->uss;
    }
    divideSharedHugePages(sweep);
    sweep.torn = countedTwice > kTolerance * sweep.total().pss;
    sweep.cost = readClock(CLOCK_THREAD_CPUTIME_ID) - began;
}

} // namespace

void divideSharedHugePages(Sweep& sweep) {
    // A process shows only the pages that it has touched, so the file has at least as many as the most that one shows.
    std::map<std::string, std::pair<Bytes, Bytes>> mostAndSum;
    for (const Sweep::Entry& entry : sweep.entries) {
        for (const auto& [file, bytes] : entry.map.sharedHugePages) {
            auto& [most, sum] = mostAndSum[file];
            most = std::max(most, bytes);
            sum += bytes;
        }
    }
    for (Sweep::Entry& entry : sweep.entries)
        for (const auto& [file, bytes] : entry.map.sharedHugePages)
            entry.map.byKind[kind::kHugePages] +=
                Bytes(double(bytes) * double(mostAndSum[file].first) / double(mostAndSum[file].second));
}

ProcRollup Sweep::total() const {
    ProcRollup sum;
    for (const Entry& entry : entries) {
        if (entry.rollup) {
            sum.rss += entry.rollup->rss;
            sum.pss += entry.rollup->pss;
            sum.uss += entry.rollup->uss;
        }
    }
    return sum;
}

Bytes Sweep::held() const {
    Bytes sum = 0;
    for (const Entry& entry : entries)
        for (const char* name : kind::kHeld)
            if (const auto part = entry.map.byKind.find(name); part != entry.map.byKind.end())
                sum += part->second;
    return sum;
}

bool SweepPacer::due(Time now, std::size_t processes, Bytes resident, bool treeChanged) {
    m_credit = std::min(kBurst, m_credit + fromSeconds(toSeconds(now - std::exchange(m_now, now)) * m_budget));
    m_urgent |= treeChanged || std::abs(resident - m_lastResident) > 2 * kTolerance * m_lastResident;
    // Routine sweeps leave part of the budget to be saved up. A lone process is judged by RSS and needs few.
    const Time routine =
        processes > 1 ? fromSeconds(toSeconds(m_lastCost) / (0.8 * m_budget)) : std::max<Time>(2s, m_lastCost * 2000);
    if (processes == 0 || m_credit < Time::zero() || (!m_urgent && now - m_lastStart < routine))
        return false;
    m_urgent = false;
    m_lastStart = now;
    m_lastResident = resident;
    return true;
}

bool SweepPacer::accept(const Sweep& sweep) {
    m_credit -= sweep.cost;
    m_lastCost = sweep.cost;
    // A child that is not yet, or no longer, on the list takes its share with it. That looks like a fall in PSS,
    // so a fall that the private memory does not show is believed only when it is seen again.
    const ProcRollup total = sweep.total();
    const Bytes sharedFall = (m_accepted.pss - m_accepted.uss) - (total.pss - total.uss);
    const bool unreadable = std::ranges::any_of(sweep.entries, [](const auto& e) { return !e.rollup && !e.denied; });
    const bool dips = m_accepted.pss - total.pss > kTolerance * total.pss &&
                      (unreadable || std::abs(sharedFall) > kTolerance * total.pss);
    if (sweep.torn || (dips && m_doubts++ < 1 + unreadable)) {
        m_urgent = true;
        return false;
    }
    m_doubts = 0;
    m_accepted = total;
    return true;
}

PssProbe::PssProbe(Journal& journal, const Proc& proc)
    : m_proc(proc), m_thread(journal.startThread([this](const std::stop_token& stop) { work(stop); })) {}

void PssProbe::start(Sweep sweep) {
    m_busy = true;
    const std::scoped_lock lock(m_mutex);
    m_wanted = std::move(sweep);
    m_changed.notify_all();
}

std::optional<Sweep> PssProbe::take(Time patience) {
    if (!m_busy)
        return {};
    std::unique_lock lock(m_mutex);
    if (patience > Time::zero())
        m_changed.wait_for(lock, patience, [this] { return m_done.has_value(); });
    m_busy = !m_done;
    return std::exchange(m_done, std::nullopt);
}

void PssProbe::work(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    while (m_changed.wait(lock, stop, [this] { return m_wanted.has_value(); })) {
        Sweep sweep = *std::exchange(m_wanted, std::nullopt);
        lock.unlock();
        measure(m_proc, sweep, stop);
        lock.lock();
        m_done = std::move(sweep);
        m_changed.notify_all();
    }
}

} // namespace tidemark
