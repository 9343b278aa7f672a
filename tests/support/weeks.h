// A week of a service, looked at again and again as a recorder that nobody watches would.
#pragma once

#include "model/analysis/diagnosis/growth_alarm.h"
#include "model/analysis/diagnosis/report.h"
#include "tests/support/curve_families.h"

namespace tidemark::test {

/// When the alarm rang. Each look comes `spacing` of the time so far after the last.
inline std::vector<Time> alarmsOver(const Readings& readings, double spacing = 0.04) {
    GrowthAlarm alarm;
    std::vector<Time> alarms;
    for (double share = 0.01; share <= 1;) {
        const Run run = runOf(readings, share);
        if (alarm.ringsFor(run, analyse(run).verdict))
            alarms.push_back(run.info.duration);
        share *= 1 + spacing;
    }
    return alarms;
}

inline Readings weekOf(unsigned seed, void (*make)(CurveMaker&)) {
    CurveMaker maker(seed);
    maker.duration = toSeconds(7 * 24h);
    maker.count = 2000;
    make(maker);
    return maker.readings();
}

// clang-format off
inline constexpr CurveFamily kHealthyWeeks[] = {
    {"steady", [](CurveMaker&) {}},
    {"wandering traffic", [](CurveMaker& c) { c.wander(c.between(0.01, 0.06), c.logBetween(0.005, 0.05)); }},
    {"daily", [](CurveMaker& c) { c.wave(7, c.between(0.05, 0.6)); }},
    {"quiet weekends", [](CurveMaker& c) { c.wave(7, c.between(0.1, 0.6), true); }},
    {"collections", [](CurveMaker& c) { c.repeat(c.logBetween(14, 150), 0.4, [top = c.between(0.1, 1.2)](double x, double size) { return top * size * x; }); }},
    {"jobs", [](CurveMaker& c) { c.jobs(c.between(0.05, 0.6)); }},
    {"warm-up", curves::warmUp},
    {"one step", curves::step},
    {"deploys", [](CurveMaker& c) { c.restartAt(c.deploys(), 0); }},
};
// clang-format on

} // namespace tidemark::test
