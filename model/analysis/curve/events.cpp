#include "model/analysis/curve/events.h"

#include "model/analysis/curve/statistics.h"

#include <cmath>

namespace tidemark {
namespace {

/// A rise below this share of the level is ordinary life, not a step or a spike. Notches have no such floor.
constexpr double kSmallestJump = 0.02;
/// With this many like it, a rise is a stair of a leak and no longer a step.
constexpr std::size_t kFewestStairs = 5;
/// A spike up to this share of the series is one event. The end of a longer one is also a notch.
constexpr double kBriefSpike = 0.02;
/// How many lesser edges may lie between an edge and the one that undoes it.
constexpr std::size_t kPairingReach = 16;
/// While a program starts, pauses up to this share of the series do not end its jumps.
constexpr double kWarmUpPause = 0.03;

enum class Role { Alone, WarmUp, Opens, Closes };

class Classifier {
public:
    Classifier(const Readings& readings, const std::vector<Edge>& edges, double strictness, Shape& shape)
        : m_readings(readings), m_edges(edges), m_strictness(strictness), m_shape(shape), m_roles(edges.size()),
          m_partners(edges.size()) {}

    std::size_t run(bool fromStart) {
        if (std::ranges::any_of(m_edges, &Edge::falls)) {
            m_index.reserve(m_readings.size());
            for (std::size_t i = 0; i < m_readings.size(); ++i)
                m_index.append({Time(i), Bytes(m_readings.value[i])});
        }
        if (fromStart)
            markWarmUp();
        pairOpposites();
        readPairs();
        readFalls();
        readRises();
        findSawtooth();
        return m_warmUpEnd;
    }

private:
    double count() const { return double(m_readings.size()); }
    TimeRange span(std::size_t from, std::size_t to) const { return {m_readings.timeAt(from), m_readings.timeAt(to)}; }
    bool material(const Edge& edge) const { return edge.size() >= m_strictness * kSmallestJump * edge.before; }

    void markWarmUp();
    std::optional<std::size_t> oppositeOf(std::size_t index) const;
    void pairOpposites();
    void readPairs();
    bool besideDeeperFall(std::size_t index) const;
    std::optional<std::size_t> recoveryOf(const Edge& fall) const;
    bool reboundsAndStops(const Edge& fall, std::size_t recovery) const;
    void addNotch(const Edge& fall, std::optional<std::size_t> recovery);
    void readFalls();
    void chooseTeeth(const std::vector<std::size_t>& lasting);
    void readRises();
    void findSawtooth();

    const Readings& m_readings;
    const std::vector<Edge>& m_edges;
    double m_strictness;
    Shape& m_shape;
    std::vector<Role> m_roles;
    std::vector<std::size_t> m_partners;
    Series m_index;            ///< The readings by number, for finding recoveries quickly.
    std::vector<Edge> m_teeth; ///< Falls that keep giving back what was gained since the one before.
    std::size_t m_warmUpEnd = 0;
};

/// The third largest size, so that one or two giants do not set the standard for what counts as deep.
double referenceSize(std::vector<double> sizes) {
    std::ranges::sort(sizes, std::greater());
    return sizes.empty() ? 0 : sizes[std::min<std::size_t>(2, sizes.size() - 1)];
}

void Classifier::markWarmUp() {
    const double pause = std::max(3.0, kWarmUpPause * count());
    for (std::size_t i = 0; i < m_edges.size(); ++i) {
        const Edge& edge = m_edges[i];
        if (double(edge.from) > double(m_warmUpEnd) + pause || double(edge.from) > 2 * pause)
            break;
        if (edge.falls() || !material(edge))
            continue;
        const bool undone =
            i + 1 < m_edges.size() && m_edges[i + 1].falls() && m_edges[i + 1].size() > 0.6 * edge.size();
        if (undone && edge.from > 2)
            continue;
        m_roles[i] = Role::WarmUp;
        m_warmUpEnd = edge.to;
    }
}

/// The next edge of a similar size, if it goes the other way.
std::optional<std::size_t> Classifier::oppositeOf(std::size_t index) const {
    const Edge& edge = m_edges[index];
    for (std::size_t j = index + 1; j < std::min(m_edges.size(), index + kPairingReach); ++j) {
        const double ratio = m_edges[j].size() / edge.size();
        const bool opposite = m_edges[j].falls() != edge.falls();
        if (opposite && ratio > 0.6 && ratio < 1 / 0.6 && m_roles[j] == Role::Alone)
            return j;
        if (ratio >= 0.4 && (opposite || ratio < 1 / 0.6))
            break;
    }
    return {};
}

/// Edges that undo each other form a chain between two levels. The level that holds for longer is the baseline,
/// and each visit to the other is one excursion.
void Classifier::pairOpposites() {
    for (std::size_t i = 0; i < m_edges.size(); ++i) {
        if (m_roles[i] != Role::Alone)
            continue;
        std::vector<std::size_t> chain{i};
        while (const auto next = oppositeOf(chain.back()))
            chain.push_back(*next);
        // With an odd number, one edge is a lasting change: the last, unless the excursions are clearly briefer
        // when it is the first.
        double atFirstLevel = 0;
        for (std::size_t k = 1; k < chain.size(); ++k)
            atFirstLevel +=
                (k % 2 ? -1.0 : 1.0) * std::log(double(m_edges[chain[k]].from - m_edges[chain[k - 1]].to) + 1);
        const bool skipFirst = chain.size() % 2 == 1 && atFirstLevel < -0.5 * double(chain.size() - 1);
        for (std::size_t k = skipFirst; k + 1 < chain.size(); k += 2) {
            m_roles[chain[k]] = Role::Opens;
            m_roles[chain[k + 1]] = Role::Closes;
            m_partners[chain[k]] = chain[k + 1];
        }
    }
}

void Classifier::readPairs() {
    for (std::size_t i = 0; i < m_edges.size(); ++i) {
        if (m_roles[i] != Role::Opens)
            continue;
        const Edge& first = m_edges[i];
        const Edge& second = m_edges[m_partners[i]];
        const bool brief = double(second.to - first.from) <= std::max(6.0, kBriefSpike * count());
        if (first.falls()) {
            if (!besideDeeperFall(i))
                addNotch(first, second.to);
            continue;
        }
        const double top = *std::max_element(&m_readings.value[first.to], &m_readings.value[second.to]);
        // What a slope added in the meantime is no part of a long spike.
        const double base = brief ? first.before : std::max(first.before, second.after);
        if (material(first))
            m_shape.spikes.push_back({span(first.from, second.to), Bytes(first.before), Bytes(top - base)});
        if (!brief)
            addNotch(second, recoveryOf(second));
    }
}

/// A wobble just before or after a much deeper fall is part of that fall.
bool Classifier::besideDeeperFall(std::size_t index) const {
    const Edge& edge = m_edges[index];
    const std::size_t reach = std::clamp<std::size_t>(m_readings.size() / 100, 1, 10);
    for (std::size_t i = index - std::min<std::size_t>(index, 3); i < std::min(m_edges.size(), index + 4); ++i)
        if (m_edges[i].falls() && m_edges[i].size() > 3 * edge.size() && m_edges[i].from <= edge.to + reach &&
            edge.from <= m_edges[i].to + reach)
            return true;
    return false;
}

std::optional<std::size_t> Classifier::recoveryOf(const Edge& fall) const {
    const auto target = Bytes(fall.before - 0.1 * fall.size());
    std::size_t first = fall.to;
    std::size_t last = m_readings.size();
    if (m_index.extremes(first, last).highest < target)
        return {};
    while (last - first > 1) {
        const std::size_t middle = (first + last) / 2;
        (m_index.extremes(first, middle).highest >= target ? last : first) = middle;
    }
    return first;
}

/// Whether the climb after a fall only refilled the hole: once back, the series climbs far more slowly.
bool Classifier::reboundsAndStops(const Edge& fall, std::size_t recovery) const {
    const std::size_t length = std::max<std::size_t>(recovery - fall.to, 2);
    const std::size_t last = std::min(m_readings.size(), recovery + length + 1);
    if (last - recovery < length / 2 + 1)
        return false;
    const Extremes later = m_index.extremes(recovery, last);
    const double level = median({&m_readings.value[(recovery + last) / 2], m_readings.value.data() + last});
    return level < fall.before + 0.3 * fall.size() &&
           double(later.lowest) > fall.before - 0.5 * fall.size() - 2 * fall.noise;
}

void Classifier::addNotch(const Edge& fall, std::optional<std::size_t> recovery) {
    m_shape.notches.push_back({span(fall.from, fall.to), Bytes(fall.before), Bytes(fall.size()), Bytes(fall.noise),
                               recovery ? std::optional(m_readings.timeAt(*recovery)) : std::nullopt});
}

void Classifier::readFalls() {
    std::vector<std::size_t> lasting;
    for (std::size_t i = 0; i < m_edges.size(); ++i) {
        const Edge& edge = m_edges[i];
        if (m_roles[i] != Role::Alone || !edge.falls())
            continue;
        const auto recovery = recoveryOf(edge);
        if (!besideDeeperFall(i))
            addNotch(edge, recovery);
        if (!recovery || !reboundsAndStops(edge, *recovery)) {
            lasting.push_back(i);
            continue;
        }
        for (std::size_t j = i + 1; j < m_edges.size() && m_edges[j].from < *recovery; ++j)
            if (m_roles[j] == Role::Alone && !m_edges[j].falls())
                m_roles[j] = Role::Closes;
    }
    std::ranges::sort(m_shape.notches, {}, [](const Notch& notch) { return notch.when.from; });
    chooseTeeth(lasting);
}

/// Falls that recur and give back much of each climb are teeth.
void Classifier::chooseTeeth(const std::vector<std::size_t>& lasting) {
    std::vector<double> sizes;
    sizes.reserve(lasting.size());
    for (const std::size_t i : lasting)
        sizes.push_back(m_edges[i].size());
    const double reference = referenceSize(sizes);
    std::vector<Edge> deep;
    std::vector<double> refills;
    for (const std::size_t i : lasting) {
        if (m_edges[i].size() < 0.4 * reference)
            continue;
        if (!deep.empty())
            refills.push_back((m_edges[i].before - deep.back().after) / m_edges[i].size());
        deep.push_back(m_edges[i]);
    }
    if (const double refill = median(refills); refill > 0.4 && refill < (deep.size() > 2 ? 4 : 1.5))
        m_teeth = deep;
}

void Classifier::readRises() {
    std::vector<double> sizes;
    for (std::size_t i = 0; i < m_edges.size(); ++i)
        if (m_roles[i] == Role::Alone && !m_edges[i].falls())
            sizes.push_back(m_edges[i].size());
    std::ranges::sort(sizes);
    const std::vector<double>& value = m_readings.value;
    const auto reach = static_cast<std::size_t>(std::max(3.0, 0.03 * count()));
    for (std::size_t i = 0; i < m_edges.size(); ++i) {
        const Edge& edge = m_edges[i];
        if (m_roles[i] != Role::Alone || edge.falls())
            continue;
        if (std::size_t(sizes.end() - std::ranges::lower_bound(sizes, 0.4 * edge.size())) >= kFewestStairs)
            continue;
        // On a steep slope, a slightly steeper moment is no step.
        const double around = edge.before - value[edge.from - std::min(edge.from, reach)] +
                              value[std::min(value.size() - 1, edge.to + reach)] - edge.after;
        const bool withinTooth = !m_teeth.empty() && edge.size() < m_teeth.front().size();
        // A slow leak comes in lumps too, and one of a few times the usual is still part of it.
        if (withinTooth || (edge.size() < (material(edge) ? around : 5 * around) && edge.size() < 0.2 * edge.before))
            continue;
        // A jump in the last readings may yet turn out to be a spike.
        if (material(edge) && edge.to + 3 < value.size() && edge.size() >= around)
            m_shape.steps.push_back({span(edge.from, edge.to), Bytes(edge.before), Bytes(edge.size())});
    }
}

void Classifier::findSawtooth() {
    std::vector<double> depths;
    depths.reserve(m_shape.notches.size());
    for (const Notch& notch : m_shape.notches)
        depths.push_back(notch.depth);
    const double reference = referenceSize(std::exchange(depths, {}));
    std::vector<Observation> troughs;
    std::vector<double> periods;
    for (const Notch& notch : m_shape.notches) {
        if (notch.depth < 0.4 * reference)
            continue;
        if (!troughs.empty())
            periods.push_back(toSeconds(notch.when.to) - troughs.back().time);
        troughs.push_back({toSeconds(notch.when.to), double(notch.before - notch.depth)});
        depths.push_back(notch.depth);
    }
    // Teeth show their kinship by their shape. Mere dips must be more, and more regular.
    const bool teeth = m_teeth.size() >= 3;
    const double period = median(periods);
    const double tolerance = teeth ? 2 : 1.3;
    const auto regular =
        std::ranges::count_if(periods, [&](double p) { return p < period * tolerance && period < p * tolerance; });
    const auto recovered =
        std::ranges::count_if(m_shape.notches, [](const Notch& n) { return n.recovered.has_value(); });
    if (troughs.size() < (teeth ? 3 : 4) || regular < 0.75 * double(periods.size()) || (!teeth && recovered < 3))
        return;
    Sawtooth sawtooth{{fromSeconds(troughs.front().time), fromSeconds(troughs.back().time)},
                      troughs.size(),
                      fromSeconds(period),
                      Bytes(median(depths))};
    std::vector<Observation> few;
    for (std::size_t i = 0; i < troughs.size(); i += troughs.size() / 200 + 1)
        few.push_back(troughs[i]);
    sawtooth.troughRate = robustLine(few).slope;
    m_shape.sawtooth = sawtooth;
}

} // namespace

std::size_t classifyEdges(const Readings& readings, const std::vector<Edge>& edges, bool fromStart, double strictness,
                          Shape& shape) {
    return Classifier(readings, edges, strictness, shape).run(fromStart);
}

} // namespace tidemark
