// What one series did, in figures. It knows nothing of processes, so it serves any series.
#pragma once

#include "model/analysis/curve/judged_series.h"

namespace tidemark {

enum class Sensitivity { Low, Normal, High };
inline constexpr std::array<std::string_view, 3> kSensitivityNames = {"low", "normal", "high"};

struct Notch {
    TimeRange when;
    Bytes before = 0;
    Bytes depth = 0;
    Bytes noise = 0;
    std::optional<Time> recovered; ///< When nine tenths of the depth were back.
};

/// A step, or a spike from its rise to its fall.
struct Jump {
    TimeRange when;
    Bytes before = 0;
    Bytes size = 0;
};

struct Sawtooth {
    TimeRange when;
    std::size_t teeth = 0;
    Time period{};
    Bytes depth = 0;
    double troughRate = 0;
};

struct Plateau {
    TimeRange when;
    Bytes level = 0;
    std::optional<double> creep; ///< A rate far below that of the growth before it.
};

struct Shape {
    bool judged = false; ///< False when there were too few readings to judge growth.
    std::size_t readings = 0;
    TimeRange steady;     ///< The work: between warm-up and shutdown.
    Bytes baseline = 0;   ///< The level when warm-up ended.
    Bytes finalLevel = 0; ///< The level before shutdown.
    std::vector<Notch> notches;
    std::vector<Jump> steps;
    std::vector<Jump> spikes;
    std::optional<Sawtooth> sawtooth;
    JudgedSeries curve; ///< What was judged.
    Trend trend;
    std::vector<Plateau> plateaus;

    /// Where the series itself shows no growth, so that only another witness can: its last rest if that is long, and
    /// else all of its work.
    TimeRange calm() const {
        return trend.decided() && trend.stretch.length() > steady.length() / 4
                   ? TimeRange{std::max(steady.from, trend.stretch.from), steady.to}
                   : steady;
    }
    const Growth* ongoingGrowth() const { return trend.ongoingGrowth(); }
};

/// By how much its thresholds are multiplied.
double strictnessOf(Sensitivity sensitivity);

/// How closely the trend is looked at.
enum class Effort { Full, Quick, EventsOnly };

struct ShapeOptions {
    Spacing spacing;
    Sensitivity sensitivity = Sensitivity::Normal;
    bool fromStart = true; ///< The series begins with its program, so an early rise is warm-up.
    bool ended = false;    ///< It ends because its process did.
    TimeRange range{Time::min() / 2, Time::max() / 2};
    Time workEnd = Time::max() / 2; ///< Where something other than this series shows it.
    /// The part of the series that says whether it grows, if not all of it. The trend's levels are still the series'.
    Series witness;
    Series cpuTime;  ///< Tells growth that levels off from a program that gets less done.
    Bytes error = 0; ///< By how much the series is known to be off.
    std::optional<Wave> wave;
    Effort effort = Effort::Full;
    std::size_t fewestReadings = kFewestReadingsToJudge;
    bool mayBeTrimmed = false; ///< As in TrendOptions.
};

Shape shapeOf(const Series& series, const ShapeOptions& options);

} // namespace tidemark
