#include "model/analysis/curve/edges.h"

#include "model/analysis/curve/statistics.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace tidemark {
namespace {

constexpr double kPage = 4096;
/// Longer than these shares of the series, a change is a slope and not an event.
constexpr double kLongestRise = 0.04;
constexpr double kLongestFall = 0.08;
/// The fewest readings in a block. Noise is estimated from three blocks.
constexpr std::size_t kSmallestBlock = 32;

/// A few pages come and go in any program, and more in a large one: an edge must be 3 pages, and either 32 pages or
/// 0.05% of the level. A source that counts in larger units shows that by its smallest move, which then stands
/// for a page.
double smallestEdge(const Readings& readings) {
    double least = INFINITY;
    double most = 0;
    for (std::size_t i = 1; i < readings.size(); ++i) {
        if (const double move = std::abs(readings.value[i] - readings.value[i - 1]); move > 0) {
            least = std::min(least, move);
            most = std::max(most, move);
        }
    }
    const double unit = most >= 1000 * least ? std::max(least, kPage) : kPage;
    return std::clamp(0.0005 * readings.value[readings.size() / 2], 3 * kPage, 32 * unit);
}

/// Whether a rise is only where a slope begins or ends: the series is half as steep next to it.
bool partOfSlope(const Readings& readings, const Edge& rise) {
    const std::vector<double>& value = readings.value;
    const std::size_t length = std::max<std::size_t>(rise.to - rise.from, 4);
    const double before = value[rise.from] - value[rise.from - std::min(rise.from, length)];
    const double after = value[std::min(value.size() - 1, rise.to + length)] - value[rise.to];
    return std::max(before, after) / double(length) > 0.5 * rise.size() / double(rise.to - rise.from);
}

/// The usual slope and noise of the differences between readings, block by block.
class Background {
public:
    explicit Background(const Readings& readings)
        : m_block(std::max(kSmallestBlock, std::bit_floor(readings.size() / 24))) {
        const Spread overall = spreadOf(readings, 1, readings.size());
        for (std::size_t start = 0; start < readings.size(); start += m_block) {
            const std::size_t last = std::min(readings.size(), std::max(start + 2 * m_block, 3 * m_block));
            Spread local = spreadOf(readings, last > 3 * m_block ? last - 3 * m_block : 1, last);
            local.deviation = std::max(local.deviation, overall.deviation);
            m_blocks.push_back(local);
        }
    }

    double slope(std::size_t index) const { return m_blocks[index / m_block].centre; }
    double differenceNoise(std::size_t index) const { return m_blocks[index / m_block].deviation; }

private:
    static Spread spreadOf(const Readings& readings, std::size_t first, std::size_t last) {
        constexpr std::size_t kEnough = 1500;
        const std::size_t stride = (last - first) / kEnough | 1;
        const double usualPause = (readings.time[last - 1] - readings.time[first - 1]) / double(last - first);
        std::vector<double> rates;
        std::vector<double> falls;

        for (std::size_t i = first; i < last; i += stride) {
            const double change = readings.value[i] - readings.value[i - 1];
            // Two readings at nearly one moment, as around a collection, say nothing of the slope.
            if (const double pause = readings.time[i] - readings.time[i - 1]; pause > usualPause / kEnough)
                rates.push_back(change / pause);

            if (change < 0)
                falls.push_back(-change);
        }
        const double slope = median(rates);
        std::vector<double> residuals;
        for (std::size_t i = first; i < last; i += stride)
            residuals.push_back(readings.value[i] - readings.value[i - 1] -
                                slope * (readings.time[i] - readings.time[i - 1]));
        double deviation = robustSpread(residuals).deviation;
        // A value that flickers between a few levels is unchanged in most readings, which hides it from the median.
        const double fall = median(falls);
        const auto rises = double(std::ranges::count_if(residuals, [&](double change) { return change > fall / 2; }));
        if (falls.size() >= std::max<std::size_t>(4, rates.size() / 25) && rises >= 0.4 * double(falls.size()))
            deviation = std::max(deviation, fall);
        return {slope, deviation};
    }

    std::size_t m_block;
    std::vector<Spread> m_blocks;
};

/// Runs of consecutive differences that noise alone would not produce in a series of this length.
std::vector<Edge> outliers(const Readings& readings, const Background& background, double strictness, double floor) {
    const double z = strictness * (std::sqrt(2 * std::log(std::max(1000.0, double(readings.size())))) + 0.8);
    std::vector<Edge> edges;
    for (std::size_t i = 1; i < readings.size(); ++i) {
        const double change = readings.value[i] - readings.value[i - 1];
        const double expected = background.slope(i) * (readings.time[i] - readings.time[i - 1]);
        const double threshold = std::max(z * background.differenceNoise(i), floor);
        const bool fall = change < -floor && change < std::min(expected, 2 * expected) - threshold;
        const bool rise = change > std::max(2 * expected, 0.0) + threshold;
        if (readings.afterGap[i] || (!fall && !rise))
            continue;
        if (edges.empty() || edges.back().to != i - 1 || edges.back().falls() != fall)
            edges.push_back({.from = i - 1, .before = readings.value[i - 1]});
        edges.back().to = i;
        edges.back().after = readings.value[i];
    }
    return edges;
}

/// Means of `factor` readings each, in which a change that takes many readings becomes abrupt.
Readings coarsened(const Readings& readings, std::span<const Edge> known, std::size_t factor) {
    Readings coarse;
    double removed = 0;
    auto edge = known.begin();
    bool gapBefore = false;
    for (std::size_t start = 0; start + factor <= readings.size(); start += factor) {
        double time = 0;
        double value = 0;
        bool gap = false;
        for (std::size_t i = start; i < start + factor; ++i) {
            while (edge != known.end() && edge->to < i)
                ++edge;
            if (edge != known.end() && edge->from < i)
                removed += readings.value[i] - readings.value[i - 1];
            time += readings.time[i];
            value += readings.value[i] - removed;
            gap |= readings.afterGap[i];
        }
        coarse.add(time / double(factor), value / double(factor), gap || std::exchange(gapBefore, false));
        gapBefore = gap;
    }
    return coarse;
}

/// Narrows an edge that was found between coarse means down to the readings at which the level moves.
Edge sharpened(const Readings& readings, const Edge& coarse, std::size_t factor) {
    const std::size_t first = coarse.from * factor;
    const std::size_t last = (coarse.to + 1) * factor - 1;
    const auto meanFrom = [&](std::size_t start) {
        return median({readings.value.begin() + start, readings.value.begin() + start + factor});
    };
    Edge edge{.from = first, .before = meanFrom(first), .after = meanFrom(last + 1 - factor)};
    if (edge.size() == 0 || edge.falls() != coarse.falls())
        return {};
    const auto progress = [&](std::size_t i) { return (readings.value[i] - edge.before) / edge.change(); };
    double sum = 0;
    double lowest = 1;
    for (std::size_t i = first; i < last; ++i) {
        sum += progress(i) - 0.5;
        if (sum < lowest) {
            lowest = sum;
            edge.from = i;
        }
    }
    edge.to = edge.from + 1;
    while (edge.from > first && progress(edge.from) > 0.1)
        --edge.from;
    while (edge.to < last && progress(edge.to) < 0.9)
        ++edge.to;
    return edge;
}

/// Joins the parts of one change: memory is often taken or given back in several bites.
std::vector<Edge> joined(const Readings& readings, std::vector<Edge> edges) {
    const std::size_t pause = std::clamp<std::size_t>(readings.size() / 100, 1, 10);
    std::ranges::sort(edges, {}, &Edge::from);
    std::vector<Edge> result;
    for (const Edge& edge : edges) {
        if (!result.empty() && edge.from < result.back().to && edge.falls() != result.back().falls())
            continue;
        if (!result.empty() && edge.falls() == result.back().falls()) {
            Edge& last = result.back();
            const double reversal = (readings.value[last.to] - readings.value[edge.from]) * (edge.falls() ? -1 : 1);
            const bool near = edge.from <= last.to + std::max({pause, (last.to - last.from) / 4});
            if (edge.from <= last.to || (near && reversal < 0.25 * std::min(last.size(), edge.size()))) {
                last.after = edge.to > last.to ? edge.after : last.after;
                last.to = std::max(last.to, edge.to);
                continue;
            }
        }
        result.push_back(edge);
    }
    return result;
}

/// A jump is still a jump when a creep follows it. Empty if the rise has no brief start with nearly all of it.
std::optional<std::size_t> endOfJump(const Readings& readings, const Edge& rise, std::size_t longest) {
    const double nearlyAll = std::lerp(readings.value[rise.from], readings.value[rise.to], 0.9);
    for (std::size_t i = rise.from + 1; i <= rise.from + longest / 2; ++i)
        if (readings.value[i] >= nearlyAll)
            return i;
    return {};
}

/// The level at reading `index`, from it and up to four more towards `limit`.
double levelAt(const Readings& readings, const Background& background, std::size_t index, std::size_t limit) {
    std::vector<double> values;
    double lowest = readings.value[index];
    double highest = lowest;
    for (std::size_t i = index; values.size() < 5; limit > index ? ++i : --i) {
        values.push_back(readings.value[i] - background.slope(index) * (readings.time[i] - readings.time[index]));
        lowest = std::min(lowest, readings.value[i]);
        highest = std::max(highest, readings.value[i]);
        if (i == limit)
            break;
    }
    return std::clamp(median(std::move(values)), lowest, highest);
}

} // namespace

std::vector<Edge> findEdges(const Readings& readings, double strictness) {
    if (readings.size() < 3)
        return {};
    const Background background(readings);
    const double floor = strictness * smallestEdge(readings);
    std::vector<Edge> edges = joined(readings, outliers(readings, background, strictness, floor));
    for (std::size_t factor = 4; readings.size() / factor >= kSmallestBlock; factor *= 4) {
        const Readings coarse = coarsened(readings, edges, factor);
        // Fewer points give a rougher estimate of the noise, so they must stand out further.
        for (const Edge& edge : outliers(coarse, Background(coarse), 1.25 * strictness, floor))
            if (const Edge sharp = sharpened(readings, edge, factor); sharp.size() > floor)
                edges.push_back(sharp);
        edges = joined(readings, std::move(edges));
    }

    std::vector<Edge> confirmed;
    for (std::size_t i = 0; i < edges.size(); ++i) {
        Edge edge = edges[i];
        const bool falls = edge.falls();
        const auto longest =
            std::size_t(std::max(5.0, (falls ? kLongestFall : kLongestRise) * double(readings.size())));
        if (!falls && edge.to - edge.from > longest)
            edge.to = endOfJump(readings, edge, longest).value_or(edge.to);
        edge.noise = background.differenceNoise(edge.to) / std::numbers::sqrt2;
        edge.before = readings.value[edge.from];
        edge.after = readings.value[edge.to];
        if (edge.size() < 20 * edge.noise) {
            edge.before = levelAt(readings, background, edge.from, i > 0 ? edges[i - 1].to : 0);
            edge.after =
                levelAt(readings, background, edge.to, i + 1 < edges.size() ? edges[i + 1].from : readings.size() - 1);
        }
        const double drift =
            falls ? 0 : std::max(0.0, background.slope(edge.to)) * (readings.time[edge.to] - readings.time[edge.from]);
        if (edge.falls() == falls && edge.size() > std::max(floor, strictness * 4.5 * edge.noise) + drift &&
            edge.to - edge.from <= longest && (falls || !partOfSlope(readings, edge)))
            confirmed.push_back(edge);
    }
    return confirmed;
}

} // namespace tidemark
