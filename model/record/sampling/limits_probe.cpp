#include "model/record/sampling/limits_probe.h"

#include "model/analysis/wording/finding_words.h"
#include "model/core/machine.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// The quick pace is for a young run, and for one whose limit is near.
constexpr Time kQuickPace = 250ms;
constexpr Time kUsualPace = 1s;
constexpr Time kCalmPace = 4s;
constexpr Time kYouth = 10s;
constexpr Time kFirstWarning = 15min;
constexpr std::size_t kMostPastReadings = 1024;
/// A job that loads its data rises fast too, so a rise is carried forward for at most so many times its length.
constexpr int kForecastToRise = 10;
constexpr std::size_t kMembersEachTime = 4;
/// Other programs move the machine's figures all the time, and every change takes room in the file.
constexpr Bytes kMachineGrain = kMiB;
constexpr Bytes kCgroupGrain = 64 * kKiB;
constexpr std::int64_t kStallGrain = 1000;
constexpr std::int64_t kNotableStall = 10'000;

} // namespace

LimitsProbe::LimitsProbe(Journal& journal, Sampler& sampler, const RunClock& clock, std::optional<Cgroup> chosen,
                         Tell tell)
    : m_journal(journal), m_sampler(sampler), m_clock(clock), m_chosen(std::move(chosen)), m_tell(std::move(tell)),
      m_witness(m_proc, openKernelLog(m_proc)) {
    m_witness.look({}, readHostMemory(m_proc).oomKills);
    m_thread = journal.startThread([this](const std::stop_token& stop) { work(stop); });
}

void LimitsProbe::work(const std::stop_token& stop) {
    std::mutex sleeping;
    std::condition_variable_any woken;
    std::unique_lock lock(sleeping);
    Time pause = 20ms;
    for (bool last = false; !last;) {
        woken.wait_for(lock, stop, pause, [] { return false; });
        last = stop.stop_requested();
        const Time now = m_clock.now();
        const std::vector<Process> ended = m_sampler.takeEnded();
        const HostMemory host = readHostMemory(m_proc);
        m_witness.look(now, host.oomKills);
        for (const Process& process : ended)
            m_addressSpace.erase(process.id);
        for (const Process& process : ended)
            if (const auto evidence = m_witness.judge(process))
                m_journal.add({event::kOomKill,
                               {process.life.to, process.life.to},
                               process.id,
                               *evidence,
                               m_latest[machine::kCgroupLimit]});

        const TreeStatus tree = m_sampler.status();
        const auto strainBefore = strain();
        followMembers(tree);
        // The run may end with the latest reading, and nothing may lie beyond it.
        if (const Time time = std::min(now, m_sampler.duration()); tree.rss > 0 || m_tracks.empty()) {
            read(time, tree, host);
            warnOfLimit(time, tree);
        }
        const bool calm = ended.empty() && strain() == strainBefore && hasAmpleRoom();
        pause = now < kYouth || m_warnBelow < kFirstWarning ? kQuickPace : calm ? kCalmPace : kUsualPace;
    }
    for (auto& [group, track] : m_tracks)
        track.flush(m_journal);
}

std::int64_t LimitsProbe::strain() {
    using namespace machine;
    return m_latest[kSwappedOut].value_or(0) / kCgroupGrain + m_latest[kSwappedIn].value_or(0) / kCgroupGrain +
           m_latest[kStalled].value_or(0) / kNotableStall;
}

bool LimitsProbe::hasAmpleRoom() {
    using namespace machine;
    const auto ample = [](Bytes whole, Bytes left) { return left >= std::max(kGiB, whole / 2); };
    const auto limit = m_latest[kCgroupLimit];
    return !m_latest[kAddressLimit] && !m_latest[kCgroupHigh] &&
           ample(m_latest[kTotal].value_or(0), m_latest[kAvailable].value_or(0)) &&
           (!limit || ample(*limit, *limit - m_latest[kCgroupHeld].value_or(*limit)));
}

void LimitsProbe::followMembers(const TreeStatus& tree) {
    m_witness.follow(tree.largestPid);
    const std::vector<int> pids = tree.processes > 1 ? m_sampler.pids() : std::vector<int>();
    for (std::size_t i = 0; i < std::min(pids.size(), kMembersEachTime); ++i)
        m_witness.follow(pids[m_nextMember++ % pids.size()]);
}

void LimitsProbe::put(const char* group, Time now, std::optional<std::int64_t> value, Bytes grain) {
    m_latest[group] = value;
    if (Track& track = m_tracks[group]; value || track.started())
        track.add(m_journal, {now, value ? *value / grain * grain : kUnknown},
                  [&] { return SeriesKey{Dimension::Machine, group}; });
}

void LimitsProbe::putCounter(const char* group, Time now, std::optional<std::int64_t> value, Bytes grain) {
    if (value) // It goes on from where it was when its source changes.
        value = std::max<std::int64_t>(
            0, *value - m_counterOrigins.try_emplace(group, *value - m_latest[group].value_or(0)).first->second);
    put(group, now, value, grain);
}

void LimitsProbe::read(Time now, const TreeStatus& tree, const HostMemory& host) {
    using namespace machine;
    put(kTotal, now, host.total);
    for (const auto& [group, value] : {std::pair(kAvailable, host.available),
                                       {kSwapUsed, host.swapUsed},
                                       {kSwapFree, host.swapFree},
                                       {kZramStored, host.zramStored},
                                       {kZramUsed, host.zramUsed},
                                       {kZswapStored, host.zswapStored},
                                       {kZswapUsed, host.zswapUsed}})
        put(group, now, value, kMachineGrain);
    putCounter(kSwappedIn, now, host.swappedIn, kCgroupGrain);
    putCounter(kSwappedOut, now, host.swappedOut, kCgroupGrain);
    putCounter(kStalled, now, host.stalled, kStallGrain);
    putCounter(kOomKills, now, host.oomKills);

    std::optional<CgroupMemory> ofTheTree;
    // The limit that matters is that of the process which holds the most.
    if (const Cgroup* cgroup = m_chosen ? &*m_chosen : m_witness.cgroupOf(tree.largestPid)) {
        if (std::exchange(m_cgroupFolder, cgroup->folder()) != cgroup->folder())
            std::erase_if(m_counterOrigins, [](const auto& origin) {
                return origin.first == kCgroupStalled || origin.first == kCgroupOomKills;
            });
        const CgroupMemory memory = cgroup->read();
        if (m_chosen)
            ofTheTree = memory;
        put(kCgroupLimit, now, memory.limit);
        put(kCgroupHigh, now, memory.high);
        put(kCgroupUsage, now, memory.usage, memory.limit ? kCgroupGrain : kMachineGrain);
        for (const auto& [group, value] : {std::pair(kCgroupHeld, memory.held),
                                           {kCgroupSwapUsed, memory.swapUsed},
                                           {kCgroupSwapLeft, memory.swapLeft}})
            put(group, now, value, kCgroupGrain);
        for (const auto& [group, value] : {std::pair(kCgroupSharedMemory, memory.sharedMemory),
                                           {kCgroupKernel, memory.kernel},
                                           {kCgroupSockets, memory.sockets}})
            put(group, now, value, kMachineGrain);
        putCounter(kCgroupStalled, now, memory.stalled, kStallGrain);
        putCounter(kCgroupOomKills, now, memory.oomKills);
    }
    m_kernel.readIfDue(now, ofTheTree);
    m_latest[kAddressLimit] = addressSpaceLimit(m_proc, tree.largestPid);
    if (const auto status = m_latest[kAddressLimit] ? m_proc.status(tree.largestPid) : std::nullopt) {
        m_latest[kAddressUsed] = status->virtualSize;
        m_addressSpace.try_emplace(tree.largest, Dimension::Machine, tree.largest)
            .first->second.read(
                m_journal, now,
                {{kAddressLimit, *m_latest[kAddressLimit]}, {kAddressUsed, m_latest[kAddressUsed].value_or(0)}});
    }
}

void LimitsProbe::warnOfLimit(Time now, const TreeStatus& tree) {
    if (std::exchange(m_generation, tree.generation) != tree.generation) {
        m_past.clear();
        m_spacing = {};
        m_warnBelow = kFirstWarning;
    }
    if (m_past.empty() || now - m_past.back().time > m_spacing)
        m_past.push_back({now, tree.pss && tree.processes > 1 ? *tree.pss + tree.swap : tree.rss + tree.swap});
    if (m_past.size() > kMostPastReadings) {
        std::erase_if(m_past, [odd = false](const Point&) mutable { return odd = !odd; });
        m_spacing = (m_past.back().time - m_past.front().time) / kMostPastReadings * 2;
    }
    if (now < m_nextForecast || m_past.size() < kFewestReadingsToJudge)
        return;
    m_nextForecast = now + std::clamp<Time>((now - m_past.front().time) / 10, 1s, 30s);
    Series past;
    for (const Point& point : m_past)
        past.append(point);
    const Shape shape = shapeOf(past, {.spacing = std::max(m_spacing, kQuickPace), .effort = Effort::Quick});
    const Growth* growth = shape.ongoingGrowth();
    const auto forecast = growth ? forecastOf([this](const char* group) { return m_latest[group]; },

                                              growth->rate, growth->rateError)
                                 : std::nullopt;
    if (!forecast || forecast->latest >= std::min(m_warnBelow, kForecastToRise * growth->when.length()))
        return;
    m_warnBelow = forecast->latest / 4;
    m_tell(fmt::format("warning at {}: growing {}, it meets {} {}.", formatElapsed(now, 100ms),
                       formatRate(growth->rate, now), limitName(*forecast), timeLeft(*forecast)));
}

} // namespace tidemark
