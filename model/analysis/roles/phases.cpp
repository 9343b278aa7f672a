#include "model/analysis/roles/phases.h"

#include "model/core/activity.h"

namespace tidemark {
namespace {

/// A tail is looked for in this many steps. One that is longer than its share of the life is a phase of the work.
constexpr int kSteps = 200;
constexpr int kLongestTeardown = kSteps / 4;
constexpr int kLongestIdleness = kSteps / 3;
/// An idle process uses under this share of the CPU that it did at work, and its memory stays within this share.
constexpr double kIdleShare = 0.05;
constexpr double kIdleChange = 0.02;
constexpr int kPausesInIdleness = 3;
/// A few sampled blocks that come and go move the live heap by this much.
constexpr Bytes kSamplingNoise = 512 * kKiB;
/// A lane lasts if it spans this share of the run and reaches its last stretch.
constexpr double kLastingShare = 0.25;
constexpr double kLastStretch = 0.15;

Time stepsBack(TimeRange life, int steps) {
    return life.to - life.length() * steps / kSteps;
}

/// The start of a last, unbroken fall of the live heap to under half.
Time beforeTeardown(const Series& heap, TimeRange life) {
    const Bytes left = heap.points().empty() ? 0 : heap.valueAt(std::min(life.to, heap.end())).value_or(0);
    Point top{life.to, left};
    Point steep = top; // Before this, it fell by no more than sampling can explain.
    for (int steps = 1; steps <= kLongestTeardown; ++steps) {
        const Point point{stepsBack(life, steps), heap.valueAt(stepsBack(life, steps)).value_or(0)};
        if (2 * point.value < top.value) // It was a passing spike.
            return life.to;
        if (point.value < top.value)
            break;
        top = point.value > top.value ? point : top;
        steep = point.value > steep.value + kSamplingNoise ? point : steep;
    }
    if (steep.value <= 2 * left || steep.time <= stepsBack(life, kLongestTeardown * 9 / 10))
        return life.to;
    // A slow teardown starts gently, but a sudden one does not.
    return std::max(top.time, steep.time - (life.to - steep.time));
}

Time beforeIdleness(const Series& cpuTime, const Series& rss, TimeRange life) {
    const auto used = [&](int from, int to) {
        return double(cpuTime.valueAt(stepsBack(life, to)).value_or(0) -
                      cpuTime.valueAt(stepsBack(life, from)).value_or(0)) /
               (from - to);
    };
    const double atWork = used(2 * kLongestIdleness, kLongestIdleness);
    int idle = 0;
    while (idle < kLongestIdleness && used(idle + 1, 0) < kIdleShare * atWork)
        ++idle;
    const Extremes meanwhile = rss.extremes(TimeRange{stepsBack(life, idle), life.to});
    // CPU time comes in ticks and work in bursts, so a tail must outlast the pauses of the work by far.
    int longestPause = 0;
    for (int step = idle + 1, pause = 0; step < 2 * kLongestIdleness; ++step) {
        pause = used(step + 1, step) <= kIdleShare * atWork ? pause + 1 : 0;
        longestPause = std::max(longestPause, pause);
    }
    const bool seen = idle > kPausesInIdleness * (longestPause + 1) && idle < kLongestIdleness;
    return seen && double(meanwhile.highest - meanwhile.lowest) < kIdleChange * double(meanwhile.highest)
               ? stepsBack(life, idle)
               : life.to;
}

} // namespace

Time workEndWithin(const Run& run, ProcessId process, TimeRange life, bool ended) {
    if (ended)
        life.to = beforeTeardown(run.seriesOf(Metric::Heap, process), life);
    return beforeIdleness(run.seriesOf(Dimension::Activity, activity::kCpuTime, process),
                          run.seriesOf(Metric::Rss, process), life);
}

bool lastsToTheEnd(const Run& run, const Lane& lane) {
    const TimeRange span{lane.generations.front().life.from, lane.generations.back().life.to};
    return !lane.folded && span.to + 3 * run.info.interval >= run.info.duration * (1 - kLastStretch) &&
           span.length() >= run.info.duration * kLastingShare;
}

Time workStartOf(const Run& run, const Lanes& lanes) {
    std::map<std::string, Time> starts;
    for (const Lane& lane : lanes.lanes)
        if (const Time born = lane.generations.front().life.from; lastsToTheEnd(run, lane))
            starts[lane.role] = std::min(born, starts.try_emplace(lane.role, born).first->second);
    Time last{};
    for (const auto& [role, start] : starts)
        last = std::max(last, start);
    return last;
}

Time workEndOf(const Run& run, const Lanes& lanes, ProcessId process) {
    std::vector<Point> ends;
    Bytes held = 0;
    for (const Lane& lane : lanes.lanes) {
        for (auto life = lane.generations.rbegin(); life != lane.generations.rend(); ++life)
            if (life->process == process)
                return life->work().to;
        if (lastsToTheEnd(run, lane)) {
            ends.push_back({lane.generations.back().work().to, lane.generations.back().shape.finalLevel});
            held += ends.back().value;
        }
    }
    std::ranges::sort(ends, {}, &Point::time);
    Bytes stopped = 0;
    for (const Point& end : ends)
        if (stopped += end.value; stopped >= held / 3) // Those that stop together stop with the first of them.
            return std::ranges::lower_bound(ends, end.time - run.info.duration / 20, {}, &Point::time)->time;
    return run.info.duration;
}

} // namespace tidemark
