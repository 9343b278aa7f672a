#include "model/analysis/curve/waves.h"

#include "model/analysis/curve/statistics.h"

#include <numbers>

namespace tidemark {
namespace {

using Complex = std::complex<double>;

constexpr double kTurn = 2 * std::numbers::pi;
constexpr std::size_t kMostBins = 1024;
constexpr std::size_t kFewestBinsInACycle = 8;
constexpr double kFewestCycles = 1.9;
/// Frequencies that are tried between one whole number of cycles and the next.
constexpr int kTriesPerCycle = 4;
/// A wave has this many times the median power of the frequencies around it. Noise does once in thousands of curves.
constexpr double kProminence = 22;
constexpr int kNeighbourCycles = 12;
/// A change this many times the largest usual ones is a job, a step or a restart.
constexpr double kSudden = 3;

struct Change {
    double time = 0;
    double length = 0;
    double size = 0; ///< Beyond what the mean slope explains.
    bool falls = false;
};

/// Takes out a slope, and a steady change of slope.
void levelOut(std::vector<Change>& changes) {
    double length = 0;
    double middle = 0;
    for (const Change& change : changes) {
        length += change.length;
        middle += change.time * change.length;
    }
    middle /= length;
    double rise = 0;
    double tilt = 0;
    double spread = 0;
    for (const Change& change : changes) {
        rise += change.size;
        tilt += change.size * (change.time - middle);
        spread += change.length * (change.time - middle) * (change.time - middle);
    }
    for (Change& change : changes)
        change.size -= (rise / length + tilt / spread * (change.time - middle)) * change.length;
}

std::vector<Change> smoothChangesOf(const Readings& readings) {
    const std::size_t bins = std::min(readings.size(), kMostBins);
    std::vector<Change> changes;
    std::vector<double> sizes;
    const double usualLength = (readings.time.back() - readings.time.front()) / double(bins);
    Observation before;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const std::size_t first = bin * readings.size() / bins;
        const std::size_t end = (bin + 1) * readings.size() / bins;
        const Observation now{(readings.time[first] + readings.time[end - 1]) / 2,
                              median({&readings.value[first], readings.value.data() + end})};
        if (const double length = now.time - before.time; bin > 0 && length < 4 * usualLength) {
            changes.push_back({before.time + length / 2, length, now.value - before.value, now.value < before.value});
            sizes.push_back(std::abs(changes.back().size));
        }
        before = now;
    }
    const double limit = kSudden * quantile(std::move(sizes), 0.8);
    std::erase_if(changes, [&](const Change& change) { return std::abs(change.size) > limit; });
    levelOut(changes);
    return changes;
}

/// The changes' Fourier sums at `count` evenly spaced frequencies.
std::vector<Complex> spectrumOf(const std::vector<Change>& changes, double lowest, double spacing, std::size_t count) {
    std::vector<Complex> sums(count);
    for (const Change& change : changes) {
        Complex term = change.size * std::polar(1.0, -kTurn * lowest * change.time);
        const Complex turn = std::polar(1.0, -kTurn * spacing * change.time);
        for (Complex& sum : sums) {
            sum += term;
            term = {term.real() * turn.real() - term.imag() * turn.imag(),
                    term.real() * turn.imag() + term.imag() * turn.real()};
        }
    }
    return sums;
}

/// The wave of this frequency that fits the changes best, found by fitting what is left over a few times. Returns the
/// sum of squares that it leaves.
double fitWave(std::vector<Change> changes, double frequency, Wave& wave) {
    wave = {1 / frequency};
    double length = 0;
    for (const Change& change : changes)
        length += change.length;
    for (int round = 0; round < 3; ++round) {
        const auto sums = spectrumOf(changes, frequency, frequency, wave.harmonics.size());
        Wave more{wave.period};
        for (std::size_t i = 0; i < sums.size(); ++i) {
            const double angularSpeed = kTurn * frequency * double(i + 1);
            const bool resolved = angularSpeed * length / double(changes.size()) < kTurn / 4;
            more.harmonics[i] = resolved ? 2.0 * sums[i] / Complex(0, angularSpeed * length) : 0;
            wave.harmonics[i] += more.harmonics[i];
        }
        for (Change& change : changes)
            change.size -= more.at(change.time + change.length / 2) - more.at(change.time - change.length / 2);
        levelOut(changes);
    }
    double squares = 0;
    for (const Change& change : changes)
        squares += change.size * change.size;
    return squares;
}

/// A single hump has its power at some frequency too, but a wave is there all along.
bool repeats(const std::vector<Change>& changes, const Wave& wave) {
    constexpr double kLeastShare = 0.45;
    const double cycles = (changes.back().time - changes.front().time) / wave.period;
    // Two stairs are no pattern yet, so a wave that is seen only twice must come down.
    if (cycles < 3 && std::size_t(std::ranges::count_if(changes, &Change::falls)) < changes.size() / 10)
        return false;
    const std::size_t parts = cycles < 2.5 ? 2 : 3;
    for (std::size_t part = 0; part < parts; ++part) {
        double shared = 0;
        double expected = 0;
        for (std::size_t i = part * changes.size() / parts; i < (part + 1) * changes.size() / parts; ++i) {
            const auto& [time, length, size, falls] = changes[i];
            const double ofWave = wave.at(time + length / 2) - wave.at(time - length / 2);
            shared += size * ofWave;
            expected += ofWave * ofWave;
        }
        if (shared < kLeastShare * expected)
            return false;
    }
    return true;
}

} // namespace

double Wave::at(double time) const {
    const Complex turn = std::polar(1.0, kTurn * time / period);
    Complex phase = 1;
    double value = 0;
    for (const Complex& harmonic : harmonics)
        value += (harmonic * (phase *= turn)).real();
    return value;
}

std::optional<Wave> findWave(const Readings& readings) {
    if (readings.size() < 2 * kNeighbourCycles * kFewestBinsInACycle)
        return {};
    const std::vector<Change> changes = smoothChangesOf(readings);
    const double spacing = 1 / (readings.time.back() - readings.time.front()) / kTriesPerCycle;
    const auto sums = spectrumOf(changes, 0, spacing, changes.size() / kFewestBinsInACycle * kTriesPerCycle);
    std::vector<double> powers;
    powers.reserve(sums.size());
    for (const Complex& sum : sums)
        powers.push_back(std::norm(sum));

    constexpr std::size_t kReach = kNeighbourCycles * kTriesPerCycle;
    std::size_t best = 0;
    const auto squaredHeight = [&](std::size_t i) { return i == 0 ? 0 : powers[i] / double(i * i); };
    for (auto i = std::size_t(std::ceil(kFewestCycles * kTriesPerCycle)); i + 1 < powers.size(); ++i)
        if (powers[i] >= std::max(powers[i - 1], powers[i + 1]) && squaredHeight(i) > squaredHeight(best) &&
            powers[i] > kProminence * median({&powers[i - std::min(i, kReach)],
                                              &powers[std::min(i + kReach, powers.size() - 1)]}))
            best = i;
    if (best == 0)
        return {};
    Wave wave;
    double frequency = double(best) * spacing;
    double squares = fitWave(changes, frequency, wave);
    for (int halvings = 1; halvings <= 5; ++halvings) {
        for (const double nearby : {frequency - spacing / (1 << halvings), frequency + spacing / (1 << halvings)}) {
            Wave other;
            if (const double left = fitWave(changes, nearby, other); left < squares)
                std::tie(frequency, squares, wave) = std::tuple(nearby, left, other);
        }
    }
    return repeats(changes, wave) ? std::optional(wave) : std::nullopt;
}

Readings withoutWave(Readings readings, const Wave& wave) {
    // Between so many steps of a cycle, a straight line is off by a few millionths of the wave.
    constexpr std::size_t kSteps = 4096;
    if (readings.size() < 4 * kSteps) {
        for (std::size_t i = 0; i < readings.size(); ++i)
            readings.value[i] -= wave.at(readings.time[i]);
        return readings;
    }
    std::vector<double> cycle(kSteps + 2);
    for (std::size_t step = 0; step < cycle.size(); ++step)
        cycle[step] = wave.at(wave.period * double(step) / kSteps);
    for (std::size_t i = 0; i < readings.size(); ++i) {
        const double cycles = readings.time[i] / wave.period;
        const double place = (cycles - std::floor(cycles)) * kSteps;
        const auto step = std::size_t(place);
        readings.value[i] -= cycle[step] + (place - double(step)) * (cycle[step + 1] - cycle[step]);
    }
    return readings;
}

} // namespace tidemark
