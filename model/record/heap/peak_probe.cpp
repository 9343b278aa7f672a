#include "model/record/heap/peak_probe.h"

#include "model/runtimes/live_image.h"
#include "model/runtimes/runtimes.h"

namespace tidemark {
namespace {

constexpr Bytes kSmallestPeak = 48 * kMiB;
constexpr double kHigherPeak = 1.08;
constexpr double kOtherPeak = 1.005;
constexpr Time kSecondLook = 300ms;
constexpr Time kLongestLook = 1s;
/// Of a core, in the long run.
constexpr double kShareForPeaks = 0.002;
constexpr Bytes kLeastHeld = 256 * kKiB;
constexpr std::size_t kMostStoredOfALook = 40;

} // namespace

PeakProbe::PeakProbe(Journal& journal, StackWriter& stacks, const RunClock& clock)
    : m_journal(journal), m_stacks(stacks), m_clock(clock), m_credit(kShareForPeaks),
      m_thread(journal.startThread([this](const std::stop_token& stop) { work(stop); })) {}

bool PeakNotice::isNew(Bytes heap, Bytes inherited) {
    m_fellSince |= kHigherPeak * double(heap) < double(m_noticed);
    // After a fall, other variables may hold the same amount.
    const double least = (m_fellSince ? kOtherPeak : kHigherPeak) * double(m_noticed);
    if (heap < kSmallestPeak || double(heap) < std::max(least, kHigherPeak * double(inherited)))
        return false;
    m_noticed = heap;
    m_fellSince = false;
    return true;
}

void PeakProbe::lookAt(ProcessId process, int pid) {
    const std::scoped_lock lock(m_mutex);
    m_wanted[process] = {pid, m_clock.now()};
    m_changed = true;
    m_wakeUp.notify_one();
}

void PeakProbe::work(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    while (!stop.stop_requested()) {
        const auto next = std::ranges::min_element(m_wanted, {}, [](const auto& each) { return each.second.due; });
        if (const Time wait = next == m_wanted.end() ? 1h : m_clock.until(next->second.due); wait > Time::zero()) {
            m_wakeUp.wait_for(lock, stop, wait, [this] { return std::exchange(m_changed, false); });
            continue;
        }
        const auto [process, wanted] = *next;
        if (wanted.again)
            next->second = {wanted.pid, m_clock.now() + kSecondLook, false};
        else
            m_wanted.erase(next);
        lock.unlock();
        m_credit.earnUntil(m_clock.now());
        const Time used = readClock(CLOCK_THREAD_CPUTIME_ID);
        if (m_credit.left() > Time::zero())
            look(process, wanted.pid,
                 wanted.again || 3 * m_credit.left() < 2 * CensusCredit::kSavedUp ? Glance::Quick : Glance::Thorough,
                 stop);
        m_credit.spend(readClock(CLOCK_THREAD_CPUTIME_ID) - used);
        lock.lock();
    }
}

void PeakProbe::look(ProcessId process, int pid, Glance glance, const std::stop_token& stop) try {
    if (std::exchange(m_opened, process) != process) {
        m_runtime.reset();
        Target target = liveTarget(pid);
        target.sampledBlocks = [this, process] { return m_stacks.sampledBlocks(process); };
        for (const RuntimeKind& kind : runtimeKinds())
            if (kind.namesVariables && !m_runtime)
                m_runtime = kind.open(target);
    }
    const Time time = m_clock.now();
    CensusBudget budget(stop, monotonicNow() + kLongestLook);
    std::vector<HeldByVariable> held = m_runtime ? m_runtime->variables(glance, budget) : std::vector<HeldByVariable>();
    std::ranges::stable_sort(held, std::greater(), &HeldByVariable::bytes);
    for (const auto& [name, stack, bytes] : std::span(held).first(std::min(held.size(), kMostStoredOfALook)))
        if (bytes >= kLeastHeld)
            m_journal.add({event::kVariable, {time, time}, process, name, bytes, stack});
} catch (const std::exception&) {
    // It has ended, or cannot be read, which the censuses say.
    m_runtime.reset();
    m_opened = ProcessId::Tree;
}

} // namespace tidemark
