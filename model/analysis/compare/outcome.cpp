#include "model/analysis/compare/outcome.h"

#include <algorithm>

namespace tidemark {
namespace {

/// Two runs of one program differ by this share in their rate of growth, which follows the machine's speed.
constexpr double kRateNoise = 0.2;

} // namespace

bool isFaster(const Standing& faster, const Standing& slower) {
    if (faster.growing != true || faster.keptNoMore)
        return false;
    if (slower.growing != true)
        return faster.showsInOther && (faster.pilesUp ? slower.growing.has_value() : slower.fastest < faster.rate);
    return faster.rate - slower.rate > std::max(kRateNoise * faster.rate, std::hypot(faster.error, slower.error));
}

bool growsAsTheJobDoes(const Standing& a, const Standing& b) {
    return (a.keptNoMore || b.keptNoMore) && (a.keptNoMore || a.growing != true) && (b.keptNoMore || b.growing != true);
}

bool peaksDecide(const Standing& a, const Standing& b) {
    return (a.peaked && (b.peaked || b.finished)) || (b.peaked && a.finished && a.growing != true);
}

Outcome outcomeOfPeaks(const Standing& a, const Standing& b, Bytes peakChange) {
    if (peakChange == 0)
        return a.finished && b.finished ? Outcome::Same : Outcome::Undecided;
    if (peakChange < 0)
        return b.finished ? Outcome::Better : Outcome::Undecided;
    return a.finished ? Outcome::Worse : Outcome::Undecided;
}

Outcome outcomeOf(const Standing& a, const Standing& b, CauseFate cause, Bytes sizeChange) {
    const Outcome bySize = sizeChange == 0 ? Outcome::Same : sizeChange < 0 ? Outcome::Better : Outcome::Worse;
    if (a.isMoment || b.isMoment)
        return a.isMoment && b.isMoment ? bySize : Outcome::Undecided;
    if (growsAsTheJobDoes(a, b) && sizeChange == 0)
        return Outcome::Same;
    if (a.growing == true && b.growing != true) {
        // A cause that is seen to be flat needs no verdict on the rest, unless the growth has only changed its name.
        const bool movedElsewhere = b.rate - b.error > 0 && b.rate > a.rate / 2;
        if (cause == CauseFate::Flat && a.showsInOther && !movedElsewhere)
            return Outcome::Fixed;
        if (!isFaster(a, b) || cause == CauseFate::Rising)
            return Outcome::Undecided;
        return b.growing && cause == CauseFate::NoCause ? Outcome::Fixed : Outcome::Better;
    }
    if (a.growing == true && a.pilesUp != b.pilesUp)
        return Outcome::Undecided; // A count cannot be set against bytes.
    if (isFaster(a, b))
        return Outcome::Better;
    if (isFaster(b, a))
        return a.growing == false ? Outcome::Regressed : Outcome::Worse;
    if (!a.growing || a.growing != b.growing)
        return Outcome::Undecided;
    // A growing program's size depends on how long it ran.
    return *b.growing ? Outcome::Same : bySize;
}

} // namespace tidemark
