// Scores the verdict, and plain Mann-Kendall beside it, on generated curves that were not tuned on.
// Prints one line of counts for the known families with fresh seeds, and one for the held-out families. With an
// argument, it scores the alarm of --on-growth instead.
#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/report.h"
#include "tests/support/weeks.h"

#include <fmt/format.h>

namespace {

using namespace tidemark;
using namespace tidemark::test;

constexpr unsigned kSeedsOfAFamily = 30;

/// One-sided at 1%, on 300 readings, and only for a rise of 2% by the Theil-Sen line.
bool mannKendallSaysGrowing(const Readings& readings) {
    std::vector<Observation> points;
    for (std::size_t i = 0; i < readings.size(); i += readings.size() / 300 + 1)
        points.push_back({readings.time[i], readings.value[i]});
    double sum = 0;
    for (std::size_t i = 0; i < points.size(); ++i)
        for (std::size_t j = i + 1; j < points.size(); ++j)
            sum += int(points[j].value > points[i].value) - int(points[j].value < points[i].value);
    const auto count = double(points.size());
    return sum > 2.326 * std::sqrt(count * (count - 1) * (2 * count + 5) / 18) &&
           robustLine(points).slope * readings.time.back() > 0.02 * median(readings.value);
}

void score(std::span<const CurveFamily> families) {
    std::map<std::string, int> counts;
    unsigned seed = kFirstHeldOutSeed;
    for (const CurveFamily& family : families) {
        for (unsigned i = 0; i < kSeedsOfAFamily; ++i) {
            CurveMaker maker(seed++);
            family.make(maker);
            const Readings readings = maker.readings();
            const Verdict verdict = analyse(runOf(readings)).verdict;
            const bool growing = verdict.growing() == true;
            const std::string truth = maker.slope > 0 ? "leaks" : "healthy";
            ++counts[truth];
            counts[truth + "_called_growing"] += growing;
            counts[truth + "_undecided"] += !verdict.growing();
            counts[truth + "_by_mann_kendall"] += mannKendallSaysGrowing(readings);
            counts["rate_right"] += growing && std::abs(verdict.trend.rate - maker.rate()) <= maker.rate() / 4;
            counts["rate_in_interval"] +=
                growing && std::abs(verdict.trend.rate - maker.rate()) <= verdict.trend.rateError;
            if (verdict.growing() == false) {
                Readings tilted = readings;
                for (std::size_t at = 0; at < tilted.size(); ++at)
                    tilted.value[at] += verdict.leastDetectable.value_or(0) * tilted.time[at];
                ++counts["calm"];
                counts["least_detected"] += analyse(runOf(tilted)).verdict.growing() == true;
            }
            counts["restarted"] += maker.restarts > 0;
            counts["restarts_right"] += maker.restarts > 0 && std::size_t(verdict.restarts) == maker.restarts;
            counts["changed_by_cut"] += (analyse(runOf(readings, 0.96)).verdict.growing() == true) != growing;
        }
    }
    for (const auto& [name, count] : counts)
        fmt::print("{}={} ", name, count);
    fmt::print("\n");
}

/// Prints how many weeks there were, and in how many the alarm rang, and rang more than once.
void scoreAlarms(std::span<const CurveFamily> families) {
    constexpr unsigned kWeeksOfAFamily = 8;
    unsigned seed = kFirstHeldOutSeed;
    int rang = 0;
    int rangAgain = 0;
    for (const CurveFamily& family : families) {
        for (unsigned i = 0; i < kWeeksOfAFamily; ++i) {
            const std::size_t alarms = alarmsOver(weekOf(seed++, family.make)).size();
            rang += alarms > 0;
            rangAgain += alarms > 1;
        }
    }
    fmt::print("{} {} {}\n", families.size() * kWeeksOfAFamily, rang, rangAgain);
}

// clang-format off
constexpr CurveFamily kLeakingWeeks[] = {
    {"leak", [](CurveMaker& c) { c.leak(c.logBetween(0.2, 2)); }},
    {"leak, daily", [](CurveMaker& c) { c.leak(c.logBetween(0.2, 2)); c.wave(7, c.between(0.05, 0.6)); }},
    {"leak, collections", [](CurveMaker& c) { c.leak(c.logBetween(0.3, 2)); c.collections(); }},
    {"kills at a limit", curves::kills},
};
/// Until it stops, nothing in the curve tells it from a leak.
constexpr CurveFamily kFillingWeeks[] = {
    {"cache that is full", [](CurveMaker& c) { curves::ramp(c, 0, c.between(0.1, 0.75), c.between(0.2, 2)); }},
    {"collected every other day", [](CurveMaker& c) { c.repeat(3.5, 0.4, [top = c.between(0.1, 1.2)](double x, double size) { return top * size * x; }); }},
};
// clang-format on

} // namespace

int main(int argc, char**) try {
    if (argc > 1) {
        scoreAlarms(kHealthyWeeks);
        scoreAlarms(kLeakingWeeks);
        scoreAlarms(kFillingWeeks);
        return 0;
    }
    score(kFamilies);
    score(kHeldOutFamilies);
    return 0;
} catch (const std::exception& problem) {
    std::puts(problem.what());
    return 1;
}
