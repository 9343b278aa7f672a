#include "model/record/sampling/kernel_probe.h"

#include "model/core/kernel.h"
#include "model/system/clock.h"
#include "model/system/kernel_memory.h"

namespace tidemark {
namespace {

/// The pause after a reading is a share of the run so far, but between so many times its cost.
constexpr int kLongestRest = 3000;
constexpr int kPausesInARun = 10;
constexpr int kShortestRest = 200;
/// Every process has some page tables, and every change takes room in the file.
constexpr Bytes kSmallestKept = 512 * kKiB;
constexpr Bytes kKernelGrain = 16 * kKiB;

} // namespace

void KernelProbe::readIfDue(Time now, const std::optional<CgroupMemory>& whole) {
    if (now < m_due)
        return;
    const Time began = readClock(CLOCK_THREAD_CPUTIME_ID);
    read(now, whole);
    const Time cost = readClock(CLOCK_THREAD_CPUTIME_ID) - began;
    m_due = now + std::clamp(now / kPausesInARun, cost * kShortestRest, cost * kLongestRest);
}

void KernelProbe::read(Time now, const std::optional<CgroupMemory>& whole) {
    std::map<ProcessId, GroupTracks> living;
    const auto write = [&](ProcessId process, std::map<std::string, Bytes> sizes) {
        for (auto& [group, bytes] : sizes)
            bytes -= bytes % kKernelGrain;
        living.insert(m_tracks.extract(process));
        living.try_emplace(process, Dimension::Kernel, process)
            .first->second.read(m_journal, now, sizes, kSmallestKept);
    };
    const Proc proc;
    KernelMemory memory(proc);
    Bytes ofProcesses = 0;
    for (const int pid : m_sampler.pids()) {
        const std::map<std::string, Bytes> sizes = memory.of(pid);
        // One that is exiting has closed its files, which is no news.
        const auto status = proc.status(pid);
        const ProcessId process = m_sampler.identify(pid, now).process;
        if (!status || !status->rss || process == ProcessId::Tree)
            continue;
        write(process, sizes);
        ofProcesses += status->sharedMemory.value_or(0);
        for (const auto& [group, bytes] : sizes)
            ofProcesses += bytes;
    }
    if (whole) {
        const Bytes charged = whole->sharedMemory.value_or(0) + whole->kernel.value_or(0) + whole->sockets.value_or(0);
        write(ProcessId::Tree, {{kernel::kRestOfCgroup, std::max<Bytes>(0, charged - ofProcesses)}});
    }
    m_tracks = std::move(living);
}

} // namespace tidemark
