#include "model/analysis/compare/outcome.h"

#include <algorithm>

namespace tidemark {
namespace {

/// Two runs of one program differ by this share in their rate of growth, which follows the machine's speed.
constexpr double kRateNoise = 0.2;

} // namespace

bool isFaster(const Standing& faster, const Standing& slower) {
    if (faster.growing != true)
        return false;
    if (slower.growing != true)
        return faster.showsInOther && slower.fastest < faster.rate;
    return faster.rate - slower.rate > std::max(kRateNoise * faster.rate, std::hypot(faster.error, slower.error));
}

Outcome outcomeOf(const Standing& a, const Standing& b, CauseFate cause, Bytes sizeChange) {
    if (a.growing == true && b.growing != true) {
        // A cause that is seen to be flat needs no verdict on the rest, unless the growth has only changed its name.
        const bool movedElsewhere = b.rate - b.error > 0 && b.rate > a.rate / 2;
        if (cause == CauseFate::Flat && a.showsInOther && !movedElsewhere)
            return Outcome::Fixed;
        if (!isFaster(a, b) || cause == CauseFate::Rising)
            return Outcome::Undecided;
        return b.growing && cause == CauseFate::NoCause ? Outcome::Fixed : Outcome::Better;
    }
    if (isFaster(a, b))
        return Outcome::Better;
    // A count that piles up has no rate in bytes to be compared.
    if (a.growing == false && b.growing == true && b.pilesUp && b.showsInOther)
        return Outcome::Regressed;
    if (isFaster(b, a))
        return a.growing == false ? Outcome::Regressed : Outcome::Worse;
    if (!a.growing || a.growing != b.growing)
        return Outcome::Undecided;
    // A growing program's size depends on how long it ran.
    return sizeChange == 0 || *b.growing ? Outcome::Same : sizeChange < 0 ? Outcome::Better : Outcome::Worse;
}

} // namespace tidemark
