#include "model/analysis/witnesses/witnesses.h"

#include "model/analysis/witnesses/garbage.h"
#include "model/analysis/witnesses/per_unit.h"
#include "model/core/activity.h"
#include "model/core/kernel.h"
#include "model/core/runtime_heap.h"

namespace tidemark {
namespace {

/// Samples of the heap, and buffers of the kernel, come and go by this much.
constexpr double kSmallestSideRise = 2 * kMiB;
/// Pools of connections and threads grow by this many as the load does.
constexpr double kSmallestPileUp = 32;
constexpr Bytes kPagesToKernel = 10;
/// The latest lives say what a lane does now.
constexpr std::size_t kMostLivesHeard = 8;

template <typename AccountOf>
Testimony hear(const Lane& lane, const std::string& group, AccountOf accountFor) {
    std::vector<Account> lives;
    for (const Generation& life : std::span(lane.generations).last(std::min(lane.generations.size(), kMostLivesHeard)))
        if (life.shape.judged)
            lives.push_back(accountFor(life));
    return testimonyOf(std::move(lives), group);
}

/// A series that changes seldom is read seldom too, so its silence at the end counts only once it is long.
JudgedSeries sideCurveOf(const JudgedSeries& pages, const Series& series, double smallestRise) {
    return {series,
            hasFallenSilent(series, pages.range) ? pages.range : partRead(series, pages.range),
            pages.spacing,
            {.fromStart = pages.options.fromStart,
             .strictness = pages.options.strictness,
             .smallestRise = pages.options.strictness * smallestRise,
             .fewestReadings = kFewestMomentsToJudge,
             .quick = pages.options.quick,
             .hasGarbage = true}};
}

} // namespace

const Interpreter* Witnesses::interpreterOf(ProcessId process) const {
    const auto found = m_interpreters.find(process);
    return found == m_interpreters.end() || m_collected.contains(process) ? nullptr : found->second;
}

bool Witnesses::isCollected(const Lane& lane) const {
    const ProcessId process = lane.generations.back().process;
    const Interpreter* interpreter = interpreterOf(process);
    return interpreter ? interpreter->garbage > 0 : m_collected.contains(process);
}

Account Witnesses::mainAccountOf(const Generation& life) const {
    const std::pair key(life.process, life.life.from);
    if (m_known && m_known->contains(key))
        return m_known->at(key);
    const Interpreter* interpreter = interpreterOf(life.process);
    Account account = alongCounter(m_run, life.shape.judged && (interpreter || m_collected.contains(life.process))
                                              ? heapAccountOf(m_run, life, interpreter)
                                              : Account{life.process, life.shape.curve, life.shape.trend});
    if (m_known && isSettled(m_run, life))
        m_known->emplace(key, account);
    return account;
}

Testimony Witnesses::mainOf(const Lane& lane) const {
    if (m_run.dumps() > 0)
        return testimonyOf({accountOfDumps(m_run, lane.generations.back())});
    std::vector<Account> lives;
    lives.reserve(lane.generations.size());
    for (const Generation& life : lane.generations)
        lives.push_back(mainAccountOf(life));
    return testimonyOf(std::move(lives));
}

std::vector<Testimony> Witnesses::ownersIn(const Lane& lane) {
    if (!m_owners && m_run.hasOwners())
        m_owners.emplace(m_run, m_lanes);
    return m_owners ? m_owners->of(lane) : std::vector<Testimony>();
}

std::vector<Testimony> Witnesses::withinPages(const Lane& lane) {
    std::vector<Testimony> found = ownersIn(lane);
    // After an attach, the heap that the agent knows rises until all old blocks have been replaced.
    if (std::ranges::any_of(found, &Testimony::grows) || *m_run.sinceAttach() || !m_run.has(Metric::Rss))
        return found;
    Testimony allocated = hear(lane, {}, [&](const Generation& life) {
        JudgedSeries pages = life.shape.curve;
        pages.range = life.shape.calm();
        return accountOf(life.process, Witness::Allocated,
                         sideCurveOf(pages, m_run.seriesOf(Metric::Heap, life.process), kSmallestSideRise));
    });
    if (!allocated.grows())
        return found;
    JudgedSeries whole = allocated.lives.back().curve;
    whole.range.from = {};
    if (!timeToOutlastGarbage(whole))
        return {std::move(allocated)};
    return found;
}

std::vector<Testimony> Witnesses::outsideHeap(const Testimony& main, const Lane& lane) const {
    const ProcessId process = lane.generations.back().process;
    const bool hasCountedBuffers = main.grows() && hasReachableHeap(m_run, process);
    std::vector<Testimony> calm;
    for (const char* part : {runtime_heap::kOutside, runtime_heap::kBuffers, runtime_heap::kMetaspace}) {
        Testimony outside =
            hear(lane, part, [&](const Generation& life) { return outsideAccountOf(m_run, life, part); });
        if (hasCountedBuffers && outside.grows() && isMostlyBuffers(m_run, process, *outside.trend.ongoingGrowth()))
            continue;
        // A heap that grows takes its tables, and the buffers that its objects hold, along.
        if (outside.trend.course == Course::Growing && !(main.grows() && main.trend.rate > 2 * outside.trend.rate))
            return {std::move(outside)};
        if (calm.empty() && outside.trend.decided() && !outside.grows())
            calm.push_back(std::move(outside));
    }
    return calm;
}

std::vector<Testimony> Witnesses::besides(const Testimony& main, const Lane& lane) {
    const ProcessId process = lane.generations.back().process;
    if (!m_collected.contains(process))
        return main.grows() || interpreterOf(process) ? std::vector<Testimony>() : withinPages(lane);
    if (main.grows() && main.witness == Witness::Held)
        return {};
    std::vector<Testimony> found = outsideHeap(main, lane);
    // Older formats have owners that were estimated from samples, and those are no witness.
    if (!main.grows() && hasReachableHeap(m_run, process) && std::ranges::none_of(found, &Testimony::grows))
        std::ranges::move(ownersIn(lane), std::back_inserter(found));
    return found;
}

std::vector<Testimony> Witnesses::inKernel(const Lane* lane) const {
    const ProcessId process = lane ? lane->generations.back().process : ProcessId::Tree;
    std::vector<Testimony> growing;
    for (const auto& [key, series] : m_run.seriesIn(Dimension::Kernel)) {
        if (key.process != process)
            continue;
        const auto accountIn = [&, &group = key.group](ProcessId id, const JudgedSeries& pages) {
            return accountOf(id, Witness::Kernel,
                             sideCurveOf(pages, m_run.seriesOf(Dimension::Kernel, group, id), kSmallestSideRise));
        };
        const JudgedSeries whole{.range = {{}, m_run.info.duration}, .spacing = m_run.info.spacing()};
        growing.push_back(lane ? hear(*lane, key.group,
                                      [&](const Generation& life) { return accountIn(life.process, life.shape.curve); })
                               : testimonyOf({accountIn(process, whole)}, key.group));
    }
    // Page tables follow any rise in the pages, even one in garbage or in file pages.
    const Series& rss = m_run.seriesOf(Metric::Rss, process);
    std::erase_if(growing, [&](const Testimony& each) {
        const Extremes pages = rss.extremes(each.trend.stretch);
        return !each.grows() ||
               (pages.known() && pages.highest - pages.lowest > kPagesToKernel * each.trend.ongoingGrowth()->rise() &&
                each.group == kernel::kPageTables);
    });
    return growing;
}

std::vector<Testimony> Witnesses::pileUpsIn(const Lane& lane) const {
    std::vector<Testimony> rising;
    for (const char* name : {activity::kGoroutines, activity::kThreads, activity::kDescriptors}) {
        Testimony count = hear(lane, name, [&](const Generation& life) {
            const Series& series = m_run.seriesOf(Dimension::Activity, name, life.process);
            return accountOf(life.process, Witness::Count, sideCurveOf(life.shape.curve, series, kSmallestPileUp));
        });
        if (count.trend.course == Course::Growing)
            rising.push_back(std::move(count));
    }
    return rising;
}

} // namespace tidemark
