// Curves shaped like production's, whose truth is known because they are made from it.
//
// The families in kHeldOutFamilies, and seeds from kFirstHeldOutSeed on, give the figures in the manual. Do not tune on
// them.
#pragma once

#include "model/analysis/curve/readings.h"
#include "model/core/run.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

namespace tidemark::test {

constexpr unsigned kFirstHeldOutSeed = 1'000'000;

/// Sizes are in units of the program's usual level, and times are shares of the run.
class CurveMaker {
public:
    using Part = std::function<double(double)>;

    explicit CurveMaker(unsigned seed) : m_random(seed) {
        level = logBetween(30.0 * kMiB, 40.0 * kGiB);
        duration = logBetween(20, 90 * 86400.0);
        count = std::size_t(logBetween(200, 12'000));
        noise = logBetween(0.0005, 0.015);
    }

    double between(double low, double high) { return std::uniform_real_distribution(low, high)(m_random); }
    double logBetween(double low, double high) { return std::exp(between(std::log(low), std::log(high))); }
    void add(Part part) { m_parts.push_back(std::move(part)); }
    /// At least this many readings.
    void needs(double readings) { count = std::max(count, std::size_t(readings)); }

    void leak(double rise, double from = 0) {
        slope = rise / (1 - from);
        add([from, rate = slope](double x) { return rate * std::max(0.0, x - from); });
    }
    void leak() { leak(logBetween(0.1, 1)); }

    void wave(double cycles, double height, bool quietWeekends = false) {
        needs(24 * cycles);
        const double phase = between(0, 7);
        const double sharpness = between(1, 2.5);
        std::vector<double> days(std::size_t(std::ceil(cycles + 9)));
        for (std::size_t day = 0; day < days.size(); ++day)
            days[day] = (quietWeekends && day % 7 > 4 ? 0.3 : 1) * between(0.85, 1.15);
        add([=](double x) {
            const double day = x * cycles + phase;
            return height * days[std::size_t(day)] *
                   std::pow(std::sin(std::numbers::pi * std::fmod(day, 1)), 2 * sharpness);
        });
    }

    /// About `number` stretches of uneven length. `shape` is given how far into one it is, and its own random size.
    void repeat(double number, double unevenness, const std::function<double(double, double)>& shape) {
        std::vector<double> starts{-between(0, 1) / number};
        std::vector<double> sizes;
        while (starts.back() <= 1) {
            starts.push_back(starts.back() + between(1 - unevenness, 1 + unevenness) / number);
            sizes.push_back(between(0.6, 1.4));
        }
        add([=](double x) {
            const std::size_t i = std::ranges::upper_bound(starts, x) - starts.begin() - 1;
            return shape((x - starts[i]) / (starts[i + 1] - starts[i]), sizes[i]);
        });
    }

    void collections() {
        const double teeth = logBetween(7, 150);
        needs(12 * teeth);
        repeat(teeth, between(0, 0.4),
               [height = between(0.1, 1.2)](double x, double size) { return height * size * x; });
    }

    void jobs(double busy) {
        const double number = logBetween(6, 60);
        needs(25 * number);
        repeat(number, between(0, 0.4), [busy, height = between(0.3, 2)](double x, double size) {
            return x < busy ? height * size * std::min(1.0, 3 * x / busy) : 0;
        });
    }

    /// Mean-reverting, with a memory of this share of the run.
    void wander(double deviation, double memory) {
        constexpr std::size_t kSteps = 2000;
        const double kept = std::exp(-1 / (memory * kSteps));
        std::vector<double> path{deviation * m_normal(m_random)};
        while (path.size() <= kSteps)
            path.push_back(kept * path.back() + deviation * std::sqrt(1 - kept * kept) * m_normal(m_random));
        add([=](double x) { return path[std::size_t(x * kSteps)]; });
    }

    /// Restarts at these times. Each life starts cold, and leaks `rate` if it starts before `fixedAt`.
    void restartAt(std::vector<double> times, double rate, double fixedAt = 2) {
        restarts = times.size();
        slope = fixedAt < 1 ? 0 : rate;
        needs(70.0 * double(restarts + 1));
        times.insert(times.begin(), -between(0.02, 0.1));
        std::vector<std::pair<double, double>> colds;
        while (colds.size() < times.size())
            colds.emplace_back(between(0.35, 0.65), between(-0.05, 0.05));
        const double warmUp = std::min(between(1, 6), double(count) / double(restarts + 1) / 50) / double(count);
        add([=, spacing = 1.0 / double(count)](double x) {
            const std::size_t life = std::ranges::upper_bound(times, x) - times.begin() - 1;
            const double age = std::floor((x - times[life]) / spacing) * spacing;
            const auto [cold, offset] = colds[life];
            return offset - (1 - cold) * std::exp(-age / warmUp) + (times[life] < fixedAt ? rate * age : 0);
        });
    }

    std::vector<double> deploys() {
        std::vector<double> times;
        const double number = between(3, 8);
        double at = between(0.5, 1.4) / number;
        while (at < 0.97) {
            times.push_back(at);
            at += between(0.5, 1.5) / number;
        }
        return times;
    }

    /// With noise that is correlated, heavy-tailed or quantised, at uneven times, and sometimes with a long gap.
    Readings readings() {
        const double kept = between(0, 1) < 0.5 ? 0 : between(0.3, 0.9);
        const bool heavy = between(0, 1) < 0.3;
        const double unit = between(0, 1) < 0.3 ? level * between(0.001, 0.01) : 4096;
        const double jitter = between(0, 1) < 0.3 && restarts == 0 ? 0.4 : 0;
        const double gap = between(0, 1) < 0.25 && restarts == 0 ? between(0.1, 0.8) : 2;
        const double gapLength = between(0.01, 0.08);
        std::student_t_distribution<double> student(3);
        Readings made;
        double error = 0;
        bool afterGap = false;
        for (std::size_t i = 0; i < count; ++i) {
            const double x = (double(i) + 0.5 + between(-jitter, jitter)) / double(count);
            error = kept * error + std::sqrt(1 - kept * kept) * (heavy ? student(m_random) * 0.6 : m_normal(m_random));
            double size = 1 + noise * error;
            for (const Part& part : m_parts)
                size += part(x);
            const bool missing = x > gap && x < gap + gapLength;
            if (!missing)
                made.add(x * duration, std::round(std::max(0.01, size) * level / unit) * unit, afterGap);
            afterGap = missing;
        }
        return made;
    }

    double level = 0;
    double duration = 0;
    std::size_t count = 0;
    double noise = 0;
    double slope = 0; ///< The truth: levels gained over a whole run at the leak's rate; 0 if it is healthy.
    std::size_t restarts = 0;

    double rate() const { return slope * level / duration; }

private:
    std::mt19937 m_random;
    std::normal_distribution<double> m_normal;
    std::vector<Part> m_parts;
};

/// As a dashboard's export would be imported: one process that nothing is known of. Its first `share` only.
inline Run runOf(const Readings& readings, double share = 1) {
    Run run{.info = {.source = "table", .complete = true}};
    Process& process = run.addProcess();
    Series& series = run.series[SeriesKey::of(Metric::Rss, process.id)];
    for (std::size_t i = 0; i < readings.size() && readings.time[i] <= share * readings.time.back();
         ++i, ++process.readings) {
        if (readings.afterGap[i] && i > 0)
            series.append({readings.timeAt(i - 1) + 1us, kUnknown});
        series.append({readings.timeAt(i), Bytes(readings.value[i])});
    }
    process.life = {series.start(), series.end()};
    run.info.duration = series.end();
    run.info.interval = fromSeconds(readings.time.back() / double(readings.size()));
    return run;
}

struct CurveFamily {
    const char* name;
    void (*make)(CurveMaker&);
};

namespace curves {

inline void warmUp(CurveMaker& c) {
    c.add([size = c.between(0.3, 0.8), time = c.logBetween(0.005, 0.07)](double x) {
        return -size * std::exp(-x / time);
    });
}
inline void step(CurveMaker& c) {
    c.add([size = c.between(0.1, 0.6), at = c.between(0.1, 0.95)](double x) { return x > at ? size : 0; });
}
inline void ramp(CurveMaker& c, double from, double to, double size) {
    c.add([=](double x) { return size * std::clamp((x - from) / (to - from), 0.0, 1.0); });
}
inline void backlog(CurveMaker& c) {
    const double from = c.between(0.05, 0.4);
    const double top = from + c.between(0.1, 0.3);
    const double size = c.between(0.3, 2);
    ramp(c, from, top, size);
    ramp(c, top, top + c.between(0.03, 0.2), -size);
}
inline void stairs(CurveMaker& c, bool even) {
    const double number = c.logBetween(even ? 8 : 25, 80);
    std::vector<double> times;
    while (double(times.size()) < number)
        times.push_back(even ? (double(times.size()) + 0.5) / number : c.between(0, 1));
    std::ranges::sort(times);
    c.slope = c.logBetween(0.1, 1);
    c.add([=, size = c.slope / number](double x) {
        return size * double(std::ranges::upper_bound(times, x) - times.begin());
    });
}
inline void kills(CurveMaker& c) {
    const double number = c.between(3, 16);
    std::vector<double> times;
    for (int i = 0; i + 0.6 < number * 0.99; ++i)
        times.push_back((i + 0.6) / number);
    c.restartAt(times, number * c.between(0.5, 3));
}
inline void fixedByDeploy(CurveMaker& c) {
    const double fix = c.between(0.45, 0.7);
    c.restartAt({fix * c.between(0.25, 0.4), fix * c.between(0.6, 0.75), fix}, c.between(1, 4), fix);
}

} // namespace curves

// clang-format off
inline constexpr CurveFamily kFamilies[] = {
    {"steady", [](CurveMaker&) {}},
    {"wandering traffic", [](CurveMaker& c) { c.wander(c.between(0.01, 0.06), c.logBetween(0.005, 0.05)); }},
    {"random walk", [](CurveMaker& c) { c.wander(c.between(0.01, 0.06), 3); }},
    {"daily", [](CurveMaker& c) { c.wave(c.logBetween(3, 60), c.between(0.05, 0.6)); }},
    {"weekly", [](CurveMaker& c) { c.wave(c.between(14, 90), c.between(0.1, 0.6), true); }},
    {"collections", [](CurveMaker& c) { c.collections(); }},
    {"jobs", [](CurveMaker& c) { c.jobs(c.between(0.05, 0.6)); }},
    {"warm-up", curves::warmUp},
    {"cache", [](CurveMaker& c) { c.add([t = c.between(0.06, 0.3), s = c.between(0.3, 2)](double x) { return -s * std::expm1(-x / t); }); }},
    {"cache that is full", [](CurveMaker& c) { curves::ramp(c, 0, c.between(0.1, 0.75), c.between(0.2, 2)); }},
    {"leak that ended", [](CurveMaker& c) { curves::ramp(c, c.between(0.05, 0.3), c.between(0.45, 0.75), c.between(0.15, 1)); }},
    {"one step", curves::step},
    {"backlog", curves::backlog},
    {"deploys", [](CurveMaker& c) { c.restartAt(c.deploys(), 0); }},
    {"fixed by a deploy", curves::fixedByDeploy},
    {"leak", [](CurveMaker& c) { c.leak(); }},
    {"leak, wandering", [](CurveMaker& c) { c.leak(); c.wander(c.slope * c.between(0.03, 0.1), c.logBetween(0.005, 0.03)); }},
    {"leak, daily", [](CurveMaker& c) { c.leak(); c.wave(c.logBetween(3, 60), c.between(0.05, 0.6)); }},
    {"leak, weekly", [](CurveMaker& c) { c.leak(); c.wave(c.between(14, 90), c.between(0.1, 0.6), true); }},
    {"leak, collections", [](CurveMaker& c) { c.leak(); c.collections(); }},
    {"leak, jobs", [](CurveMaker& c) { c.leak(); c.jobs(c.between(0.05, 0.6)); }},
    {"leak after warm-up", [](CurveMaker& c) { c.leak(); curves::warmUp(c); }},
    {"late leak", [](CurveMaker& c) { c.leak(c.logBetween(0.1, 1), c.between(0.3, 0.82)); }},
    {"staircase", [](CurveMaker& c) { curves::stairs(c, true); }},
    {"leak, one step", [](CurveMaker& c) { c.leak(); curves::step(c); }},
    {"leak that speeds up", [](CurveMaker& c) { c.slope = c.logBetween(0.2, 2); c.add([s = c.slope](double x) { return s * x * x; }); }},
    {"leak, deploys", [](CurveMaker& c) { c.restartAt(c.deploys(), c.between(0.8, 4)); }},
    {"kills at a limit", curves::kills},
};

inline constexpr CurveFamily kHeldOutFamilies[] = {
    {"daily, jobs", [](CurveMaker& c) { c.wave(c.logBetween(4, 30), c.between(0.05, 0.3)); c.jobs(0.1); }},
    {"warm-up, collections", [](CurveMaker& c) { curves::warmUp(c); c.collections(); }},
    {"two steps, daily", [](CurveMaker& c) { curves::step(c); curves::step(c); c.wave(c.logBetween(6, 30), c.between(0.05, 0.2)); }},
    {"S-shaped cache", [](CurveMaker& c) { c.add([m = c.between(0.15, 0.45), w = c.between(0.02, 0.07)](double x) { return 1 / (1 + std::exp((m - x) / w)); }); }},
    {"shrinking", [](CurveMaker& c) { curves::ramp(c, 0, 1, -c.between(0.05, 0.4)); }},
    {"deploys, daily", [](CurveMaker& c) { c.wave(c.between(10, 30), c.between(0.03, 0.15)); c.restartAt(c.deploys(), 0); }},
    {"uneven staircase", [](CurveMaker& c) { curves::stairs(c, false); }},
    {"leak, daily, jobs", [](CurveMaker& c) { c.leak(); c.wave(c.logBetween(4, 30), c.between(0.05, 0.3)); c.jobs(0.1); }},
    {"late leak, collections", [](CurveMaker& c) { c.leak(c.logBetween(0.2, 1), c.between(0.3, 0.6)); c.collections(); }},
    {"leak, warm-up, daily", [](CurveMaker& c) { c.leak(); curves::warmUp(c); c.wave(c.logBetween(6, 30), c.between(0.05, 0.3)); }},
    {"leak that follows traffic", [](CurveMaker& c) { c.leak(); c.add([s = c.slope, w = 6.283 * c.between(4, 30)](double x) { return s * std::sin(w * x) / w; }); }},
    {"leak, deploys, daily", [](CurveMaker& c) { c.wave(c.between(10, 30), c.between(0.03, 0.15)); c.restartAt(c.deploys(), c.between(0.8, 4)); }},
};
// clang-format on

} // namespace tidemark::test
