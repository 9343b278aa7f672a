// Series whose truth is known because they are made from it, at random scales, rates, spacing and noise.
#pragma once

#include "model/analysis/curve/shape.h"

#include <random>

namespace tidemark::test {

class Generator {
public:
    enum class Noise { White, Correlated, Flicker, Wandering };

    explicit Generator(unsigned seed)
        : m_random(seed), level(std::exp(between(std::log(5.0 * kMiB), std::log(500.0 * kGiB)))),
          interval(std::exp(between(std::log(0.01), std::log(60.0)))),
          readings(int(std::exp(between(std::log(300), std::log(4000))))),
          noise(seed % 5 == 0 ? 0 : level * std::exp(between(std::log(0.001), std::log(0.01)))), kind(Noise(seed % 3)),
          m_uneven(seed % 4 == 1), m_gap(seed % 7 == 3 ? between(0.1, 0.9) : 2) {}

    double between(double low, double high) { return std::uniform_real_distribution(low, high)(m_random); }
    double duration() const { return interval * readings; }
    /// Whether this share of the run is in or next to the gap.
    bool nearGap(double share) const { return share > m_gap - 0.02 && share < m_gap + 0.05; }

    /// `truth` gives the size, in levels, at each share of the run.
    Shape shape(const std::function<double(double)>& truth) {
        Series series;
        ChangeFilter filter;
        const auto keep = [&](Point point) { series.append(point); };
        std::normal_distribution<double> normal;
        double error = 0;
        for (int i = 0; i <= readings; ++i) {
            const double share = (i + (m_uneven && i > 0 ? between(-0.4, 0.4) : 0)) / readings;
            error = kind == Noise::White        ? normal(m_random)
                    : kind == Noise::Correlated ? 0.7 * error + 0.71 * normal(m_random)
                    : kind == Noise::Flicker    ? std::round(0.5 * normal(m_random)) * 1.5
                                                : error + 0.2 * normal(m_random);
            const auto pages = Bytes(std::max(1.0, (level * truth(share) + noise * error) / 4096));
            filter.add(
                {fromSeconds(share * duration()), share > m_gap && share < m_gap + 0.03 ? kUnknown : pages * 4096},
                keep);
        }
        filter.flush(keep);
        return shapeOf(series, {.spacing = fromSeconds(interval)});
    }

private:
    std::mt19937 m_random;

public:
    double level;
    double interval;
    int readings;
    double noise;
    Noise kind;

private:
    bool m_uneven;
    double m_gap;
};

} // namespace tidemark::test
