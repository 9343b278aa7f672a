#include "model/analysis/diagnosis/job_stages.h"

#include "model/analysis/holders/touched_mappings.h"
#include "model/analysis/roles/headline.h"

#include <csignal>

namespace tidemark {
namespace {

constexpr int kStepsOfAJob = 40;
/// A stage has this share of the peak, and is no smaller than this.
constexpr double kLeastStageShare = 0.05;
constexpr Bytes kSmallestStage = 16 * kMiB;
/// A holder gains again and again if it reaches so many new highs, over this share of the job.
constexpr int kManyGains = 4;
constexpr double kLongRise = 0.2;
/// One call that makes a few large blocks rises in lumps of over this share. So does a buffer that doubles.
constexpr double kLump = 0.3;
constexpr double kLeastDoubling = 1.2;
/// An owner rose evenly if the total meanwhile did, by over this share of that owner.
constexpr double kLeastEvenShare = 0.25;
/// One that has come and gone this often belongs to a loop.
constexpr int kManyRounds = 3;
/// A later stage ends a holder's growth if it has this share of that holder, and of the peak.
constexpr double kSuccessorToHolder = 0.25;
constexpr double kSuccessorToPeak = 0.1;
constexpr double kWellBelowPeak = 1.5;

/// What one holder did.
struct Climb {
    Bytes size = 0;
    TimeRange rise; ///< From before it had a tenth of that, until it had nine tenths.
    bool isGradual = false;
    bool recurs = false;
    Bytes gainedLate = 0; ///< Since the total began to rise.
};

/// How often it rose by `size`, and fell by as much again.
int roundsOf(std::span<const Bytes> values, Bytes size) {
    int rounds = 0;
    bool isUp = false;
    Bytes turn = 0; // The lowest while it is down, and the highest while it is up.
    for (const Bytes value : values) {
        if (isUp ? value <= turn - size : value >= turn + size) {
            rounds += isUp;
            isUp = !isUp;
            turn = value;
        }
        turn = isUp ? std::max(turn, value) : std::min(turn, value);
    }
    return rounds;
}

/// Whether these are many gains alike, or the ever larger ones of a buffer.
bool areRepeated(std::span<const Bytes> gains, Bytes size) {
    if (std::ssize(gains) < kManyGains)
        return false;
    const auto falters = [](Bytes before, Bytes after) { return double(after) < kLeastDoubling * double(before); };
    const std::span latest = gains.last(kManyGains);
    return double(std::ranges::max(gains)) <= kLump * double(size) ||
           std::ranges::adjacent_find(latest, falters) == latest.end();
}

/// By how much each new high passed the one before, from `highest` on. Those up to `least` are left out.
std::vector<Bytes> gainsOf(std::span<const Bytes> values, Bytes highest, Bytes least) {
    std::vector<Bytes> gains;
    for (const Bytes value : values) {
        if (value > highest + least)
            gains.push_back(value - highest);
        highest = std::max(highest, value);
    }
    return gains;
}

bool isLong(TimeRange rise, const JobCurves& job) {
    return rise.length() >= job.shortestGrowth &&
           toSeconds(rise.length()) >= kLongRise * toSeconds(job.moments.back() - job.moments.front());
}

/// What the total gained in this range after the start-up, if that came in many gains alike. Else 0.
Bytes evenGainIn(TimeRange range, const JobCurves& job) {
    const auto first = std::ranges::upper_bound(job.moments, std::max(range.from, job.rise.time));
    const auto last = std::ranges::upper_bound(job.moments, range.to);
    if (first >= last)
        return 0;
    const std::vector<Bytes> values = job.total.valuesAt({first, last});
    const Bytes gain = std::max<Bytes>(0, values.back() - values.front());
    return areRepeated(gainsOf(values, values.front(), gain / 100), gain) ? gain : 0;
}

Climb climbOf(const Series& holder, const JobCurves& job, std::span<const Bytes> total) {
    const std::vector<Bytes> values = holder.valuesAt(job.moments);
    Climb climb{std::ranges::max(values)};
    const auto firstWith = [&](Bytes size) {
        return std::size_t(std::ranges::find_if(values, [&](Bytes value) { return value >= size; }) - values.begin());
    };
    climb.rise = {job.moments[std::max<std::size_t>(1, firstWith(climb.size / 10)) - 1],
                  job.moments[firstWith(climb.size / 10 * 9)]};
    Bytes highestLate = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
        highestLate = job.moments[i] > job.rise.time ? std::max(highestLate, values[i]) : highestLate;
    const bool roseEvenly =
        areRepeated(gainsOf(values, 0, climb.size / 100), climb.size) ||
        (job.holdersAreOwners() && double(evenGainIn(climb.rise, job)) > kLeastEvenShare * double(climb.size));
    climb.isGradual = roseEvenly && isLong(climb.rise, job);
    climb.gainedLate = std::max<Bytes>(0, highestLate - holder.valueAt(job.rise.time).value_or(0));
    // The moments can miss all but one round of a brief holder, which the total does not.
    const bool isBrief =
        std::ranges::count_if(values, [&](Bytes value) { return 2 * value > climb.size; }) <= kManyRounds;
    climb.recurs = roundsOf(values, climb.size / 2) >= kManyRounds ||
                   (isBrief && roundsOf(total, climb.size / 4 * 3) > kManyRounds);
    return climb;
}

/// Unless other stages took longer to rise than it did, or it was there for the peak and one came after it.
bool isGrowth(const Climb& climb, std::span<const Climb> stages, const JobCurves& job) {
    Bytes later = 0;
    for (const Climb& other : stages)
        later += &other != &climb && other.rise.from >= climb.rise.to ? other.size : 0;
    Time others{};
    for (std::size_t i = 1; i < job.moments.size(); ++i) {
        const auto risesThen = [&](const Climb& each) {
            return each.rise.from < job.moments[i] && job.moments[i] <= each.rise.to;
        };
        if (!risesThen(climb) && std::ranges::any_of(stages, risesThen))
            others += job.moments[i] - job.moments[i - 1];
    }
    const bool wasFollowed =
        climb.rise.from < job.total.peak().value_or(Point{}).time &&
        double(later) >= std::max(kSuccessorToHolder * double(climb.size), kSuccessorToPeak * double(job.peak));
    return climb.isGradual && !wasFollowed && climb.rise.length() > others;
}

bool hasEndedAsAJob(const Run& run, const Trends& trends) {
    if (run.processes.empty() || run.info.live || !trends.lanes.restarts.empty() || trends.collected)
        return false;
    if (!run.textsOf(event::kSpansAre).empty()) // Tests and cells are no stages of one job.
        return false;
    const Process& root = run.processes.front();
    const int signal = root.signal.value_or(root.exitCode.value_or(0) - 128); // A shell passes it on in its status.
    return root.ended && signal != SIGTERM && signal != SIGINT && signal != SIGHUP;
}

} // namespace

JobStages stagesIn(const JobCurves& job) {
    std::vector<Bytes> total;
    for (const Point& point : job.total.points())
        if (point.known())
            total.push_back(point.value);
    const Bytes leastStage = std::max(kSmallestStage, Bytes(kLeastStageShare * double(job.peak)));
    // A leak may be small beside the peak, and still be what rose.
    const Bytes leastHolder =
        job.rise.value > 0 ? std::min(leastStage, std::max(kMiB, job.rise.value / 4)) : leastStage;
    std::vector<Climb> stages;
    std::vector<Climb> others;
    for (const Series& holder : job.holders) {
        const Climb climb = holder.highest() >= leastHolder ? climbOf(holder, job, total) : Climb();
        if (climb.size > 0)
            (climb.size >= leastStage && !climb.recurs ? stages : others).push_back(climb);
    }
    const auto grows = [&](const Climb& climb) { return isGrowth(climb, stages, job); };
    JobStages found{.count = int(stages.size()),
                    .keepsGaining = std::ranges::any_of(stages, grows) || std::ranges::any_of(others, grows)};
    // No census saw what went on gaining after the last, so none can say that it had stopped.
    if (const TimeRange uncounted{job.lastCensus.value_or(job.moments.back()), job.moments.back()};
        isLong(uncounted, job) && evenGainIn(uncounted, job) >= leastStage)
        found.keepsGaining = true;
    Bytes gained = 0;
    for (const Climb& stage : stages)
        gained += stage.gainedLate;
    found.makeTheRise = 2 * gained >= job.rise.value && double(gained) >= kSuccessorToPeak * double(job.peak);
    return found;
}

std::optional<JobStages> stagesOfJob(const Run& run, const Trends& trends, const StackSource& stacks, Bytes peak) {
    if (!hasEndedAsAJob(run, trends) || peak < 2 * kSmallestStage)
        return {};
    const Growth* growth = trends.overall.ongoingGrowth();
    JobCurves job{.peak = peak,
                  .rise = growth ? Point{growth->when.from, growth->rise()}
                                 : Point{trends.total.steady.from, std::max<Bytes>(0, trends.overall.moved)},
                  .shortestGrowth = run.info.interval * int(kFewestReadingsToJudge) / 2};
    std::vector<Group> holders;
    if (stacks.answer && run.has(Dimension::Site) && !*run.sinceAttach()) {
        job.total = touchedOf(run);
        // Blocks that were never touched make no peak.
        if (job.total.highest() > 2 * peak)
            return {};
        holders = lineGroupsOf(run, touchedOnly(run, stacks), ProcessId::Tree,
                               {job.total.peak().value_or(Point{}).time}, kStepsOfAJob);
    } else if (run.hasOwners()) {
        job.total = totalOf(run, trends.metric);
        for (const auto& census : run.censuses)
            if (census->hasOwners)
                job.lastCensus = census->time;
        holders = groupsOf(run, trends.lanes, Dimension::Owner, trends.metric, ProcessId::Tree);
    }
    if (holders.empty() || job.total.empty())
        return {};
    const TimeRange life{job.total.start(), std::max(job.total.start(), heapEndOf(run, ProcessId::Tree))};
    for (int step = 0; step <= kStepsOfAJob; ++step)
        job.moments.push_back(life.from + life.length() * step / kStepsOfAJob);
    const Time top = std::min(life.to, job.total.peak().value_or(Point{}).time);
    job.moments.insert(std::ranges::upper_bound(job.moments, top), top);
    std::ranges::transform(holders, std::back_inserter(job.holders), &Group::series);
    JobStages stages = stagesIn(job);
    stages.wereFreed = double(peak) >= kWellBelowPeak * double(trends.level);
    return stages;
}

Time momentOfPeak(const Run& run, Point peak) {
    constexpr double kNearPeak = 0.9;
    const Series tracked = touchedOf(run);
    const Series resident = totalOf(run, headlineMetric(run));
    if (tracked.empty())
        return resident.peak().value_or(peak).time;
    // A block is allocated before its pages are touched, and a tree's total is read seldom.
    const auto isHigh = [&](const Point& point) { return double(point.value) >= kNearPeak * double(peak.value); };
    const auto earlier = std::views::reverse(resident.points().first(resident.countUntil(peak.time - 1us)));
    const auto low = std::ranges::find_if_not(earlier, isHigh);
    const Time highest = tracked.peak().value_or(peak).time;
    const Time slack = std::max<Time>(2 * run.info.interval, run.info.duration / 20);
    if (highest >= (low == earlier.end() ? Time{} : low->time) - slack &&
        (highest <= peak.time + slack ||
         double(resident.valueAt(highest).value_or(0)) >= kNearPeak * double(peak.value)))
        return highest;
    const auto near = pointsWithin(tracked, {peak.time - 2 * run.info.interval, peak.time + run.info.interval});
    return near.empty() ? peak.time : std::ranges::max(near, {}, &Point::value).time;
}

} // namespace tidemark
