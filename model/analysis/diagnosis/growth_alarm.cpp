#include "model/analysis/diagnosis/growth_alarm.h"

namespace tidemark {
namespace {

constexpr int kFewestLooks = 3;
/// Most programs are done with loading by then.
constexpr Time kShortestGrowth = 10s;
/// Growth has to hold for this share of its own length, and its end for the second share of what that was.
constexpr double kHeldShare = 0.33;
constexpr double kEndedShare = 0.25;
/// A day's traffic can lift a healthy service by less than this share of what it then holds.
constexpr double kBeyondTraffic = 0.4;
/// This share is enough once it has outlasted a day's cycle, or if a limit is as near as it is long.
constexpr double kLeastShare = 0.1;
constexpr Time kBeyondADay = 30h;

/// Of what is held by now. Where restarts give it back, within one life.
double shareGained(const Run& run, const Verdict& verdict) {
    const Finding& growth = *verdict.growth();
    if (growth.as<found::Grew>()->restarts == 0) {
        // One process that leaks is no less of a leak for the healthy ones beside it.
        const Bytes own = run.seriesOf(Metric::Rss, growth.process).valueAt(run.info.duration).value_or(0);
        const Bytes whole =
            growth.process != ProcessId::Tree && own > 0 ? std::min(own, verdict.trend.level) : verdict.trend.level;
        return double(verdict.rise()) / double(std::max<Bytes>(1, whole));
    }
    double most = 0;
    for (const TrendLine& line : growth.lines)
        if (const Process* process = run.process(line.process))
            most = std::max(most, double(line.to.value - line.from.value) /
                                      double(std::max({Bytes(1), line.to.value, process->peakRss.value_or(0)})));
    return most;
}

bool isLarge(const Run& run, const Verdict& verdict, Time length) {
    const double share = shareGained(run, verdict);
    const bool limitIsNear = verdict.limit && verdict.limit->as<found::LimitApproach>()->forecast.latest < length;
    return share >= kBeyondTraffic || (share >= kLeastShare && (length >= kBeyondADay || limitIsNear));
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
