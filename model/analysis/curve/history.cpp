#include "model/analysis/curve/history.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// A rise matters from this share of the level, or from a tenth of that if it is this many times its own error.
constexpr double kMaterialShare = 0.02;
constexpr double kOverwhelming = 5;
/// Stretches whose rates are within this factor are one growth, unless a pause of this share of it lies between them.
constexpr double kSameRate = 2.5;
constexpr double kPauseInAGrowth = 0.2;
/// After a filling, a rise under this share of it is its last creep, until it outlasts it several times over.
constexpr double kCreepShare = 0.05;
constexpr double kCreepLengths = 5;
/// A filling is over after this many time constants.
constexpr double kTimeConstants = 4.5;
constexpr std::size_t kMostStretches = 5;

/// One growth from the start of the first to the end of the second.
Growth joined(const Growth& first, const Growth& second) {
    Growth both = second;
    both.when.from = first.when.from;
    both.startLevel = first.startLevel;
    const double share = toSeconds(first.when.length()) / toSeconds(first.when.length() + second.when.length());
    both.rate = std::lerp(second.rate, first.rate, share);
    both.rateError = std::hypot(share * first.rateError, (1 - share) * second.rateError);
    both.acrossNotches |= first.acrossNotches;
    return both;
}

bool isOneGrowth(const Growth& a, const Growth& b) {
    // A first stretch that is the shorter, and steeper, is a warm-up.
    const double factor = a.rate > b.rate && a.when.length() < b.when.length() ? std::sqrt(kSameRate) : kSameRate;
    return std::max(a.rate, b.rate) < factor * std::min(a.rate, b.rate) &&
           b.when.from - a.when.to < a.when.length() * kPauseInAGrowth;
}

bool isCreep(const Growth& before, const Growth& last) {
    return last.rate < before.rate && last.when.from - before.when.to < before.when.length() &&
           double(last.rise()) < kCreepShare * double(before.rise()) &&
           last.when.length() < kCreepLengths * before.when.length();
}

Growth growthOf(const View& view, double from, double to, double rate, double error) {
    const Fit& fit = view.contest.best;
    Growth growth{{fromSeconds(from), fromSeconds(to)}, rate, error, rate};
    growth.startLevel = boundedBytes(fit.at(std::max(from, fit.from)) - rate * std::max(0.0, fit.from - from));
    growth.throughTroughs = view.throughTroughs;
    growth.acrossNotches = std::ranges::any_of(fit.steps, [&](const Step& step) {
        return step.time > from && step.time < to && -step.size > double(growth.rise()) / 5;
    });
    return growth;
}

/// Its average over these seconds.
Growth fillingOf(const View& view, double from, double to) {
    const Fit& fit = view.contest.best;
    Growth growth = growthOf(view, from, to, (fit.at(to) - fit.at(fit.from)) / (to - fit.from), fit.lineError);
    growth.slowing = true;
    return growth;
}

class Historian {
public:
    Historian(const Readings& readings, const Views& views)
        : m_views(views), m_history{.start = readings.time.front(), .end = readings.time.back()} {}

    History run(const TrendOptions& options);

private:
    bool matters(const Growth& growth) const {
        const bool sure = std::abs(growth.rate) > kOverwhelming * growth.rateError;
        return double(std::abs(growth.rise())) > (sure ? m_history.materialIfSure : m_history.material);
    }
    void add(Growth growth);
    /// Notes what lies before the fit's last stretch, and returns where that starts if it deserves a closer look.
    std::optional<double> peel(const View& view);
    void addLastStretch(const View& view);

    const Views& m_views;
    History m_history;
    std::optional<Growth> m_beforeFall; ///< The line that led up to a fall, after which the last stretch begins.
};

void Historian::add(Growth growth) {
    std::vector<Growth>& growths = m_history.growths;
    if (growth.rate <= 0 || !matters(growth))
        return;
    growth.rateError = std::hypot(growth.rateError, kErrorOfTheForm * growth.rate);
    if (!growths.empty() && isOneGrowth(growths.back(), growth))
        growths.back() = joined(growths.back(), growth);
    else if (growths.empty() || !isCreep(growths.back(), growth))
        growths.push_back(growth);
}

std::optional<double> Historian::peel(const View& view) {
    const Fit& fit = view.contest.best;
    const double start = m_history.lastChange;
    Growth first;
    if (fit.form == Form::Filling || fit.form == Form::FillingThenLine) {
        const double end = fit.from + kTimeConstants * fit.knots[0];
        if (end > std::lerp(fit.from, fit.to, fit.form == Form::Filling ? 0.6 : 0.3))
            return {};
        first = fillingOf(view, start, end);
    } else if (fit.form == Form::RiseBetweenFlats) {
        first = growthOf(view, fit.knots[0], fit.knots[1], fit.sizes[0], fit.errors[0]);
    } else if (fit.form == Form::LineThenFlat ||
               (fit.form == Form::TwoLines && (fit.sizes[0] <= 0 || fit.sizes[1] <= fit.sizes[0]))) {
        first = growthOf(view, start, fit.knots[0], fit.sizes[0], fit.errors[0]);
    } else {
        return {};
    }
    if (fit.form != Form::TwoLines && double(std::abs(first.rise())) <= m_history.materialIfSure)
        return {};
    add(first);
    m_beforeFall.reset();
    const double onset = toSeconds(first.when.from);
    if (const auto before = first.rate < 0 ? m_views.best(start, onset) : std::nullopt;
        before && before->contest.best.form == Form::Line)
        m_beforeFall = growthOf(*before, start, onset, before->contest.best.sizes[0], before->contest.best.errors[0]);
    const double end = toSeconds(first.when.to);
    std::ranges::copy_if(fit.steps, std::back_inserter(m_history.steps), [&](Step step) { return step.time < end; });
    return end;
}

void Historian::addLastStretch(const View& view) {
    const Fit& fit = view.contest.best;
    const double start = m_history.lastChange;
    const double end = m_history.end;
    std::ranges::copy(fit.steps, std::back_inserter(m_history.steps));
    Growth last;
    if (fit.form == Form::Line) {
        last = growthOf(view, start, end, fit.sizes[0], fit.errors[0]);
    } else if (fit.form == Form::FlatThenLine) {
        last = growthOf(view, fit.knots[0], end, fit.sizes[0], fit.errors[0]);
    } else if (fit.form == Form::TwoLines) {
        add(growthOf(view, start, fit.knots[0], fit.sizes[0], fit.errors[0]));
        last = growthOf(view, fit.knots[0], end, fit.sizes[1], fit.errors[1]);
    } else if (fit.form == Form::FillingThenLine) {
        const double filled = std::min(fit.from + 2 * fit.knots[0], fit.to);
        add(fillingOf(view, start, filled));
        last = growthOf(view, filled, end, fit.sizes[1], fit.errors[1]);
    } else if (fit.form == Form::SpeedingUp) {
        last = growthOf(view, start, end, fit.sizes[0] + fit.sizes[1] / 2, fit.lineError);
        last.finalRate = fit.sizes[0] + fit.sizes[1];
    } else if (fit.form == Form::Filling) {
        const double length = fit.to - fit.from;
        last = growthOf(view, start, end, fit.sizes[0] * (1 - fit.shareToFill()) / length, fit.lineError);
        last.finalRate = fit.sizes[0] * fit.shareToFill() / fit.knots[0];
        last.slowing = true;
    }
    if (m_beforeFall && std::max(last.rate, m_beforeFall->rate) < kSameRate * std::min(last.rate, m_beforeFall->rate)) {
        last = joined(*m_beforeFall, last);
        last.acrossNotches = true;
    }
    add(last);
}

History Historian::run(const TrendOptions& options) {
    History& history = m_history;
    View view = m_views.best(history.start, history.end).value();
    history.level = std::abs(view.contest.best.at(history.end));
    history.material = std::max(options.smallestRise, options.strictness * kMaterialShare * history.level);
    history.materialIfSure = std::max(options.smallestRise, options.strictness * kMaterialShare / 10 * history.level);
    history.lastChange = history.start;
    for (std::size_t stretches = 1; stretches < kMostStretches; ++stretches) {
        const auto next = peel(view);
        if (!next)
            break;
        history.lastChange = *next;
        const Fit flat{
            .from = *next, .to = history.end, .level = history.level, .lineError = view.contest.best.lineError};
        view = m_views.best(*next, history.end).value_or(View{{flat, flat}});
    }
    addLastStretch(view);
    std::ranges::sort(history.steps, {}, &Step::time);
    history.last = view.contest;
    const double length = history.end - history.lastChange;
    const double error = view.contest.best.lineError;
    history.resolution =
        std::max(errorsToBeatFlat(options.strictness) * error,
                 std::clamp(kOverwhelming * error, history.materialIfSure / length, history.material / length));
    return std::move(history);
}

} // namespace

History historyOf(const Readings& readings, const Views& views, const TrendOptions& options) {
    return Historian(readings, views).run(options);
}

} // namespace tidemark
