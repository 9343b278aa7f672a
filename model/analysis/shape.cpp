#include "model/analysis/shape.h"

#include "model/analysis/trend.h"

namespace tidemark {
namespace {

double strictnessOf(Sensitivity sensitivity) {
    return sensitivity == Sensitivity::Low ? 2 : sensitivity == Sensitivity::High ? 0.7 : 1;
}

/// Drops the falls with which the series ends. In a live run, that also holds a fall back until it has lasted.
void trimShutdown(Readings& readings, std::vector<Edge>& edges, bool ended) {
    const double whole = readings.time.back() - readings.time.front();
    // A process lingers for up to a second between freeing its memory and exiting.
    const double linger = std::max(0.005 * whole, ended ? std::min(1.0, 0.05 * whole) : 0);
    std::size_t kept = edges.size();
    for (std::size_t i = edges.size(); i-- > 0;) {
        const Edge& edge = edges[i];
        if (edge.to + 3 < readings.size() && readings.time.back() - readings.time[edge.to] > linger)
            break;
        if (edge.falls() && readings.value.back() < edge.before - edge.size() / 2) {
            readings.truncate(edge.from + 1);
            kept = i;
        }
    }
    edges.resize(kept);
    // In a restless series no edge stands out, but a last reading far below all the recent ones does.
    if (const std::size_t recent = readings.size() / 10; ended && recent >= 5) {
        const double lowest = std::ranges::min(std::span(readings.value).last(recent + 1).first(recent));
        if (readings.value.back() < 0.75 * lowest) {
            readings.truncate(readings.size() - 1);
            std::erase_if(edges, [&](const Edge& edge) { return edge.to >= readings.size(); });
        }
    }
    // A lone change in the very last reading of a quiet process is the work of its exit.
    const std::size_t count = readings.size();
    const std::vector<double>& value = readings.value;
    if (ended && count > 4 && value[count - 1] != value[count - 2] && value[count - 2] == value[count - 4] &&
        (edges.empty() || edges.back().to + 1 < count || edges.back().size() < 0.02 * edges.back().before)) {
        readings.truncate(count - 1);
        std::erase_if(edges, [&](const Edge& edge) { return edge.to + 1 == count; });
    }
}

} // namespace

Shape shapeOf(const Series& series, const ShapeOptions& options) {
    Readings readings = readingsOf(series, options.range, options.interval);
    Shape shape{.readings = readings.size()};
    if (readings.size() == 0)
        return shape;
    const double strictness = strictnessOf(options.sensitivity);
    std::vector<Edge> edges = findEdges(readings, strictness);
    trimShutdown(readings, edges, options.ended);
    shape.steady.to = readings.timeAt(readings.size() - 1);
    shape.finalLevel = Bytes(readings.value.back());
    const Residue residue = classifyEdges(readings, edges, options.fromStart, strictness, shape);
    findTrends(readings, residue, options.fromStart, strictness, shape);
    std::erase_if(shape.steps, [&](const Jump& step) { return step.when.to <= shape.steady.from && !shape.sawtooth; });
    for (Growth& growth : shape.growths)
        growth.acrossNotches = !shape.sawtooth && std::ranges::any_of(shape.notches, [&](const Notch& notch) {
            return growth.when.contains(notch.when.from) && notch.depth > growth.rise() / 5 &&
                   notch.recovered.value_or(growth.when.to) - notch.when.from > growth.when.length() / 10;
        });
    return shape;
}

} // namespace tidemark
