// A chart as SVG, under columns whose readouts the style sheet shows on hover. Positions are in percent.
#include "model/analysis/answers/event_names.h"
#include "model/analysis/curve/polyline.h"
#include "model/core/text.h"
#include "model/formats/export/html/html_parts.h"

#include <fmt/format.h>

namespace tidemark::html {
namespace {

constexpr int kPoints = 600;
constexpr int kReadouts = 120;
constexpr int kColours = 6;
constexpr double kTicks = 8;

std::vector<Time> momentsUntil(Time end, int count) {
    std::vector<Time> times;
    for (int i = 0; i <= count; ++i)
        times.push_back(fromSeconds(toSeconds(end) * i / count));
    return times;
}

/// Above its zero, and 0 where it has no reading.
std::vector<double> heightsOf(const Chart& chart, std::span<const Time> times) {
    std::vector<double> heights(times.size());
    const std::vector<Bytes> sizes = slantedAt(chart.line, times, Time::max());
    for (std::size_t i = 0; i < times.size(); ++i)
        heights[i] = chart.line.valueAt(times[i]) ? double(sizes[i] - chart.zero.value_or(0)) : 0;
    return heights;
}

std::string swatch(const std::string& colour) {
    return fmt::format("<i style=\"background:{}\"></i>", colour);
}

} // namespace

void Charts::add(const Run& run, const Report& report, Chart chart) {
    m_end = std::max(m_end, run.info.duration);
    const Bytes zero = chart.zero.value_or(0);
    m_highest = std::max(m_highest, 1.05 * double(chart.line.highest() - zero));
    for (const Time time : momentsUntil(run.info.duration, chart.underLine ? 1 : kPoints)) {
        double stacked = 0;
        for (const Group& band : chart.bands)
            stacked += double(band.series.valueAt(time).value_or(0));
        m_highest = std::max(m_highest, chart.underLine ? 0 : stacked);
    }
    for (const Stage& stage : chart.stages)
        if (const Extremes seen = chart.line.extremes(stage.work); seen.known())
            m_lowest = std::max(-m_highest / 3, std::min(m_lowest, double(seen.lowest - zero)));
    for (const Group& band : std::span(chart.bands).first(chart.named))
        if (std::ranges::count(m_named, band.name) == 0)
            m_named.push_back(band.name);
    m_charts.push_back({&run, &report, std::move(chart)});
}

double Charts::x(Time time) const {
    return 100 * toSeconds(time) / toSeconds(m_end);
}

double Charts::y(double bytes) const {
    return std::clamp(100 * (m_highest - bytes) / (m_highest - m_lowest), 0.0, 100.0);
}

std::string Charts::colourOf(const Chart& chart, std::size_t band) const {
    if (band >= chart.named)
        return "var(--other)";
    return fmt::format("var(--c{})", (std::ranges::find(m_named, chart.bands[band].name) - m_named.begin()) % kColours);
}

std::string Charts::axes(const Sampled& one) const {
    const RunInfo& info = one.run->info;
    const SizeUnit unit = unitFor(m_highest / 2);
    const double step = roundStep((m_highest - m_lowest) / double(unit.size) / 6);
    std::string html;
    for (int i = int(m_lowest / double(unit.size) / step); i * step * double(unit.size) <= m_highest; ++i)
        html += fmt::format(R"(<div class="level" style="top:{:.2f}%"><span>{}{:g} {}</span></div>)",
                            y(i * step * double(unit.size)), one.chart.zero && i > 0 ? "+" : "", i * step, unit.name);
    const Time apart = roundStep(fromSeconds(toSeconds(m_end) * double(m_charts.size()) / kTicks), info.axis);
    for (Time time{}; time <= m_end; time += apart)
        html += fmt::format(R"(<span class="tick" style="left:{:.2f}%">{}</span>)", x(time),
                            info.dated() ? info.moment(time) : formatPosition(time, info.axis, apart));
    return html;
}

std::string Charts::curves(const Chart& chart) const {
    const std::vector<Time> times = momentsUntil(m_end, kPoints);
    const std::vector<double> line = heightsOf(chart, times);
    const auto area = [&](const std::vector<double>& tops, const std::string& colour) {
        std::string path = fmt::format("M0 {:.2f}", y(0));
        for (std::size_t i = 0; i < times.size(); ++i)
            path += fmt::format("L{:.2f} {:.2f}", x(times[i]), y(tops[i]));
        return fmt::format(R"(<path d="{}V{:.2f}Z" style="fill:{}"/>)", path, y(0), colour);
    };
    std::string areas;
    std::vector<double> stacked(times.size());
    for (std::size_t band = 0; band < chart.bands.size(); ++band) {
        const std::vector<Bytes> sizes = slantedAt(chart.bands[band].series, times, chart.slantsOver);
        for (std::size_t i = 0; i < times.size(); ++i)
            stacked[i] = std::min(stacked[i] + double(sizes[i]), chart.underLine ? std::max(0.0, line[i]) : m_highest);
        areas.insert(0, area(stacked, colourOf(chart, band)));
    }
    std::string path;
    bool joined = false;
    for (const Point& point : polylineOf(chart.line, {{}, m_end}, kPoints)) {
        if (point.known())
            path += fmt::format("{}{:.2f} {:.2f}", joined ? 'L' : 'M', x(point.time),
                                y(double(point.value - chart.zero.value_or(0))));
        joined = point.known();
    }
    return fmt::format(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">{}{})"
                       R"svg(<path d="{}" style="fill:none;stroke:var(--text);stroke-width:1.3"/></svg>)svg",
                       area(line, "var(--rest)"), areas, path);
}

std::string Charts::events(const Sampled& one) const {
    std::map<Time, std::pair<std::string, const char*>> pills;
    std::map<int, std::string> jumps; // One for each percent of the width.
    for (const Event& mark : one.run->events)
        if (mark.kind == event::kMark)
            pills[mark.when.from] = {shortened(mark.text, 24), "muted"};
    for (const Finding& finding : one.report->findings) {
        const Time time = finding.when.from;
        if (isJump(finding.kind()) && !finding.minor && one.report->verdict.judgedOn != Witness::LiveHeap)
            jumps[int(x(time))] =
                fmt::format(R"(<span class="jump accent" style="left:{:.2f}%;top:{:.2f}%">{}</span>)", x(time),
                            y(double(one.chart.line.extremes(TimeRange{time, time + m_end / 100}).highest -
                                     one.chart.zero.value_or(0))),
                            finding.kind() == FindingKind::Notch ? "▼" : "▲");
        else if (isMomentary(finding) && !isJump(finding.kind()))
            pills[time] = {eventLabels(*one.run, *one.report, finding).back(), isFailure(finding.kind()) ? "alarm"
                                                                               : isBareBreach(finding)   ? "warning"
                                                                                                         : "restart"};
    }
    std::string html;
    double labelledUntil = -100;
    double drawnAt = -100;
    for (const auto& [time, pill] : pills) {
        const double reach = double((pill.first.size() + 4) * m_charts.size()) / 3;
        const bool fits = x(time) - reach > labelledUntil;
        if (x(time) - drawnAt > 0.3)
            html +=
                fmt::format(R"(<div class="event {}" style="left:{:.2f}%">{}</div>)", pill.second, drawnAt = x(time),
                            fits ? "<span class=\"pill\">" + escaped(pill.first) + "</span>" : "");
        labelledUntil = fits ? x(time) + reach : labelledUntil;
    }
    for (const auto& [place, jump] : jumps)
        html += jump;
    return html;
}

std::string Charts::readouts(const Sampled& one) const {
    const Chart& chart = one.chart;
    const auto format = chart.zero ? formatChange : formatSize;
    std::string html;
    for (const Time time : momentsUntil(m_end, kReadouts)) {
        const auto size = chart.line.valueAt(time);
        if (!size)
            continue;
        std::string lines = fmt::format("<b>{}</b><div><span>{}</span>{}</div>", one.run->info.moment(time),
                                        escaped(chart.whole.name), format(double(*size - chart.zero.value_or(0))));
        for (std::size_t band = chart.bands.size(); band-- > 0;)
            if (const auto part = chart.bands[band].series.valueAt(time); part > 0)
                lines += fmt::format("<div><span>{}{}</span>{}</div>", swatch(colourOf(chart, band)),
                                     escaped(shortened(chart.bands[band].name, 48)), format(double(*part)));
        html += fmt::format(
            R"(<div class="column{}" style="left:{:.2f}%;width:{:.2f}%"><div class="readout">{}</div></div>)"
            "\n",
            x(time) > 50 ? " late" : "", x(time), 100.0 / kReadouts + 0.01, lines);
    }
    return html;
}

std::string Charts::drawn(std::size_t index) const {
    const Sampled& one = m_charts[index];
    const Chart& chart = one.chart;
    std::string legend =
        "<span>— " + escaped(chart.whole.name) +
        (!chart.zero               ? ""
         : chart.stages.size() > 1 ? ", each generation from its baseline"
                                   : ", change since " + one.run->info.moment(chart.stages.front().work.from)) +
        "</span>";
    for (std::size_t band = 0; band < chart.bands.size(); ++band)
        legend += "<span>" + swatch(colourOf(chart, band)) + escaped(chart.bands[band].name) + "</span>";
    return fmt::format("<div class=\"chart\">{}{}{}{}</div><div class=\"legend\">{}</div>\n", axes(one), curves(chart),
                       events(one), readouts(one), legend);
}

} // namespace tidemark::html
