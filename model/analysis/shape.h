// What one series did, in figures. It knows nothing of processes, so it serves any series.
#pragma once

#include "model/analysis/finding.h"

namespace tidemark {

/// A line through readings with wild times can lead beyond any size.
inline Bytes boundedBytes(double bytes) {
    return Bytes(bytes > -0x1p55 ? std::min(bytes, 0x1p55) : -0x1p55);
}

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

struct Growth {
    TimeRange when;
    double rate = 0;      ///< Bytes a second.
    double rateError = 0; ///< Half the width of the 95% confidence interval.
    Bytes startLevel = 0;
    bool throughTroughs = false;
    bool acrossNotches = false; ///< It is the rate on either side of a fall that did not come back.
    bool slowing = false;       ///< The rate keeps falling, as when a cache fills.
    bool ongoing = false;       ///< Sustained until the end.

    Bytes rise() const { return boundedBytes(rate * toSeconds(when.length())); }
};

struct Plateau {
    TimeRange when;
    Bytes level = 0;
    std::optional<double> creep; ///< A rate far below that of the growth before it.
};

struct Shape {
    /// False when there were too few readings, or too few teeth of a sawtooth, to judge growth.
    bool judged = false;
    std::size_t readings = 0;
    std::optional<Time> cycle; ///< The period of a smooth wave, which the trend was averaged over.
    TimeRange steady;          ///< Between warm-up and shutdown.
    Bytes baseline = 0;        ///< The level when warm-up ended.
    Bytes finalLevel = 0;      ///< The level before shutdown.
    std::vector<Notch> notches;
    std::vector<Jump> steps;
    std::vector<Jump> spikes;
    std::optional<Sawtooth> sawtooth;
    std::vector<Growth> growths;
    std::vector<Plateau> plateaus;

    const Growth* ongoingGrowth() const {
        return !growths.empty() && growths.back().ongoing ? &growths.back() : nullptr;
    }
};

struct ShapeOptions {
    Time interval{};
    Sensitivity sensitivity = Sensitivity::Normal;
    bool fromStart = true; ///< The series begins with its program, so an early rise is warm-up.
    bool ended = false;    ///< It ends because its process did.
    TimeRange range{Time::min() / 2, Time::max() / 2};
};

constexpr std::size_t kFewestReadingsToJudge = 20;

Shape shapeOf(const Series& series, const ShapeOptions& options);

} // namespace tidemark
