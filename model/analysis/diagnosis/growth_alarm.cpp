#include "model/analysis/diagnosis/growth_alarm.h"

#include "model/analysis/roles/headline.h"

namespace tidemark {
namespace {

constexpr int kFewestLooks = 3;
/// Most programs are done with loading by then.
constexpr Time kShortestGrowth = 10s;
/// Growth has to hold for this share of its own length, and its end for the second share of what that was.
constexpr double kHeldShare = 0.33;
constexpr double kEndedShare = 0.25;
// How much of what is held the growth must make up. Traffic, a nightly job or garbage can climb for hours, and only
// something that is far larger or lasts beyond a day is none of those.
constexpr double kShareWithinAnHour = 0.4;
constexpr double kShareWithinADay = 0.75;
constexpr double kLeastShare = 0.1; ///< Enough too if a limit is as near as the growth is long.
constexpr Time kBeyondADay = 30h;

/// As shares of what is held by now.
struct Gained {
    double all = 0;
    double unseen = 0; ///< Above the highest that it had been before.
};

/// Where restarts give it back, within one life.
Gained gainedIn(const Run& run, const Verdict& verdict) {
    const Finding& growth = *verdict.growth();
    if (growth.as<found::Grew>()->restarts > 0) {
        double most = 0;
        for (const TrendLine& line : growth.lines)
            if (const Process* process = run.process(line.process))
                most = std::max(most, double(line.to.value - line.from.value) /
                                          double(std::max({Bytes(1), line.to.value, process->peakRss.value_or(0)})));
        return {most, most};
    }
    // One process that leaks is no less of a leak for the healthy ones beside it.
    const Series pages =
        heldOf(run, growth.process == ProcessId::Tree ? headlineMetric(run) : Metric::Rss, growth.process);
    const Bytes now = pages.valueAt(run.info.duration).value_or(verdict.trend.level);
    const auto whole = double(std::max<Bytes>(1, std::min(now, verdict.trend.level)));
    // Another witness can rise within pages that do not.
    const Bytes before =
        verdict.judgedOn == Witness::Held ? pages.extremes(TimeRange{{}, growth.when.from}).highest : 0;
    return {double(verdict.rise()) / whole, double(std::min(verdict.rise(), now - before)) / whole};
}

bool isLarge(const Run& run, const Verdict& verdict, Time length) {
    const Gained gained = gainedIn(run, verdict);
    const bool limitIsNear = verdict.limit && verdict.limit->as<found::LimitApproach>()->forecast.latest < length;
    return gained.unseen >= (length <= 1h ? kShareWithinAnHour : kShareWithinADay) ||
           (gained.all >= kLeastShare && (length >= kBeyondADay || limitIsNear));
}

Time shareOf(Time length, double share) {
    return fromSeconds(toSeconds(length) * share);
}

} // namespace

void GrowthAlarm::Streak::note(bool holds, Time now) {
    since = looks == 0 ? now : since;
    looks = holds ? looks + 1 : 0;
}

bool GrowthAlarm::Streak::hasLasted(Time length, Time now) const {
    return looks >= kFewestLooks && now - since >= length;
}

bool GrowthAlarm::ringsFor(const Run& run, const Verdict& verdict) {
    const Time now = run.info.duration;
    const Growth* growth = verdict.as<state::Growing>() ? verdict.trend.ongoingGrowth() : nullptr;
    m_growing.note(growth != nullptr, now);
    m_calm.note(verdict.growing() == false, now);
    m_doubled.note(growth && m_rung && growth->rate - growth->rateError >= 2 * m_rung->rate, now);
    if (m_rung && m_calm.hasLasted(shareOf(m_rung->length, kEndedShare), now))
        m_rung.reset();
    if (!growth)
        return false;
    const Time length = growth->when.length();
    const bool rings = m_rung
                           ? m_doubled.hasLasted(kShortestGrowth, now)
                           : length >= kShortestGrowth && !growth->slowing &&
                                 m_growing.hasLasted(shareOf(length, kHeldShare), now) && isLarge(run, verdict, length);
    if (rings) {
        m_rung = {growth->rate, length};
        m_doubled = {};
    }
    return rings;
}

} // namespace tidemark
