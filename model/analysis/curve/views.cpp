#include "model/analysis/curve/views.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// The floor is taken over ever longer blocks, until they span whatever comes and goes.
constexpr std::size_t kMostBlocks = 72;
constexpr std::size_t kQuickBlocks = 12;
constexpr std::array<std::size_t, 4> kFewerBlocks{36, 18, 9, 6};
/// A few long teeth fit no blocks, so their troughs are tried too: the lowest points within these shares of the curve.
constexpr std::array<std::size_t, 3> kTroughReaches{48, 24, 10};
/// Longer blocks hide detail, so they must pin a slope down this many times better.
constexpr double kCoarserGain = 2;
/// What lies above such a floor must be this many times its noise, or it is straight by chance.
constexpr double kHeightAboveFloor = 3;

} // namespace

Views::Views(const Readings& readings, const TrendOptions& options) : m_options(options), m_versions{&readings} {
    for (Readings& calmed : std::span(m_calmed).first(options.quick ? 0 : m_calmed.size())) {
        const auto wave = options.wave && m_versions.size() == 1 ? options.wave : findWave(*m_versions.back());
        if (!wave)
            break;
        // The stairs of a leak repeat too, but never come down.
        const double rise = std::abs(readings.value.back() - readings.value.front());
        if (!m_cycle && wave->height() > rise * wave->period / (readings.time.back() - readings.time.front()))
            m_cycle = fromSeconds(wave->period);
        calmed = withoutWave(*m_versions.back(), *wave);
        m_versions.push_back(&calmed);
    }
}

std::optional<View> Views::best(double from, double to) const {
    std::optional<View> best;
    const auto consider = [&](const Points& floor, const Points& cells, bool coarse) {
        const double height = floor.size() < kFewestPoints ? 0 : heightAbove(floor, cells);
        if (floor.size() < kFewestPoints ||
            (coarse && height <= std::min(best->contest.best.noise, best->contest.line.noise)))
            return;
        const double resolution = std::max(m_options.smallestRise / 16, 1e-9 * (std::abs(floor.back().value) + 1));
        const Contest contest = explain(floor, resolution, m_options.strictness, m_options.hasGarbage);
        const Fit& fit = contest.best;
        const bool underSomething = height > kHeightAboveFloor * fit.noise;
        // Of two coarse floors, the one with more points says more, and is less likely to be straight by chance.
        const bool better = !best || (coarse ? underSomething && kCoarserGain * fit.lineError < best->finestError &&
                                                   fit.lineError * double(best->coarsePoints) <
                                                       best->contest.best.lineError * double(floor.size())
                                             : fit.lineError < best->finestError);
        if (better)
            best = {contest, coarse ? best->finestError : fit.lineError, coarse ? floor.size() : 0,
                    underSomething && height > (fit.at(fit.to) - fit.at(fit.from)) / (coarse ? 20 : 4)};
    };
    std::vector<Points> versions;
    for (const Readings* readings : m_versions) {
        const Points& cells = versions.emplace_back(cellsOf(*readings, from, to));
        consider(floorOf(cells, std::min(m_options.quick ? kQuickBlocks : kMostBlocks, cells.size())), cells, false);
    }
    for (const Points& cells : std::span(versions).first(best && !m_options.quick ? versions.size() : 0)) {
        for (const std::size_t blocks : kFewerBlocks)
            if (2 * blocks <= cells.size())
                consider(floorOf(cells, blocks), cells, true);
        for (const std::size_t share : kTroughReaches)
            consider(troughsOf(cells, cells.size() / share + 1), cells, true);
    }
    return best;
}

} // namespace tidemark
