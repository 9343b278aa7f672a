// Whether a change helped, from plain figures of two runs.
#pragma once

#include "model/core/units.h"

#include <array>
#include <cmath>

namespace tidemark {

enum class Outcome { Fixed, Better, Same, Worse, Regressed, Undecided };
inline constexpr std::array kOutcomeKeys{"fixed", "better", "same", "worse", "regressed", "undecided"};

/// What one run says of its growth.
struct Standing {
    std::optional<bool> growing;
    double rate =
        0; ///< In bytes a second. If a count piles up in both runs, and is all that grows in one, in that count.
    double error = 0;
    double fastest = INFINITY; ///< That it leaves possible.
    /// If it grows: cut to the length of the other run, it would still have been called growing.
    bool showsInOther = false;
    bool pilesUp = false; ///< What grows is a count.
    /// It did the same job as the other run, and its growth left it with no more than that kept.
    bool keptNoMore = false;
    bool isMoment = false; ///< It is one dump, which has only a size.
    bool peaked = false;
    bool finished = false; ///< It ended by itself and well, so its peak is all that it needs.
};

/// What B's own measurements say of the first cause of A's growth.
enum class CauseFate { NoCause, NotMeasured, Rising, Slower, Flat };

/// Beyond both intervals, and beyond what two runs of one program differ by.
bool isFaster(const Standing& faster, const Standing& slower);

/// Whether at least one grows, and only as part of a job that both did. How fast a job runs decides its rate, and even
/// whether that shows.
bool growsAsTheJobDoes(const Standing& a, const Standing& b);

/// One is a job that peaked, and the other has ended too. Even growth is then only a way to reach a peak.
bool peaksDecide(const Standing& a, const Standing& b);
/// A job that was cut short never showed its peak. `peakChange` is 0 unless it is significant.
Outcome outcomeOfPeaks(const Standing& a, const Standing& b, Bytes peakChange);

/// By growth, and where neither grows by size. `sizeChange` is 0 unless it is significant.
Outcome outcomeOf(const Standing& a, const Standing& b, CauseFate cause, Bytes sizeChange);

} // namespace tidemark
