// The rows below the plot that show each worker, or each generation.
#include "model/analysis/answers/ranked_lanes.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"
#include "ui/state/scene.h"
#include "ui/state/theme.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostLaneRows = 7;
constexpr int kProfilePoints = 600;

LaneBar barOf(const Run& run, const Lane& lane, const Generation& generation) {
    const Process& process = *run.process(generation.process);
    std::string details = process.label() + "\n" + formatLength(generation.life.length(), run.info.axis) + ", " +
                          (generation.life.to < process.life.to ? "restarted" : process.ending());
    if (process.peakRss)
        details += "\nPeak RSS " + formatSize(*process.peakRss);
    if (generation.shape.judged)
        details += "\nBaseline after warm-up " + formatSize(generation.shape.baseline);
    if (const Growth* growth = generation.trend.ongoingGrowth())
        details += "\nGrowing " + formatRate(growth->rate, run.info.duration);
    const std::string label = fmt::format("Generation {}{}", &generation - lane.generations.data() + 1,
                                          process.pid ? fmt::format(" · PID {}", *process.pid) : "");
    return {generation.life, process.id, qs(label), qs(details), process.signal.has_value()};
}

Series profileOf(const Run& run, const Report& report, const RankedLanes& row, bool gains) {
    const Time step = std::max<Time>(1us, run.info.duration / kProfilePoints);
    std::vector<std::pair<Bytes, int>> sums(kProfilePoints + 1);
    for (const std::size_t lane : row.lanes) {
        for (const Generation& life : report.lanes.lanes[lane].generations) {
            const Metric metric = !run.seriesOf(Metric::Anonymous, life.process).empty() ? Metric::Anonymous
                                  : run.has(Metric::Rss)                                 ? Metric::Rss
                                                                                         : report.metric;
            const Series& series = run.seriesOf(metric, life.process);
            const Bytes baseline = gains ? series.valueAt(life.work().from).value_or(0) : 0;
            for (auto i = std::size_t(life.life.from / step); i < sums.size() && step * i <= life.life.to; ++i)
                if (const auto size = life.life.contains(step * i) ? series.valueAt(step * i) : std::nullopt)
                    sums[i] = {sums[i].first + std::max<Bytes>(0, *size - baseline), sums[i].second + 1};
        }
    }
    Series profile;
    for (std::size_t i = 0; i < sums.size(); ++i)
        profile.append({step * i, sums[i].second > 0 ? sums[i].first / sums[i].second : kUnknown});
    return profile;
}

/// Its rate where any lane grows, and else its size.
QString noteOnRow(const Run& run, const Lanes& lanes, const RankedLanes& row, bool gains) {
    const auto count = double(row.lanes.size());
    const char* each = count > 1 ? " each" : "";
    if (row.rate > 0)
        return qs(formatRate(row.rate / count, run.info.duration)) + each;
    Bytes size = 0;
    for (const std::size_t lane : row.lanes) {
        if (!lanes.lanes[lane].trend.decided())
            return {};
        size += lanes.lanes[lane].generations.back().shape.finalLevel;
    }
    return gains ? "not growing" : qs((run.has(Metric::Rss) ? "RSS " : "") + formatSize(double(size) / count)) + each;
}

} // namespace

void addLanes(Scene& scene, const Run& run, const Report& report, bool withCurves) {
    const Lanes& lanes = report.lanes;
    if (lanes.lanes.size() == 1 && lanes.restarts.empty() && run.processes.size() == 1)
        return;
    const std::vector<RankedLanes> ranked = rankLanes(run, lanes, kMostLaneRows);
    const bool gains = !ranked.empty() && ranked.front().rate > 0;
    Bytes highest = 1;
    for (const RankedLanes& members : ranked) {
        const bool folded = lanes.lanes[members.lanes.front()].folded;
        LaneRow row{.name = qs(members.name),
                    .colour = folded ? Theme::kOther : int(scene.lanes.size()),
                    .lanes = members.lanes,
                    .trend = noteOnRow(run, lanes, members, gains),
                    .standsOut = members.standsOut && report.verdict.growth(),
                    .profile = folded ? Series() : profileOf(run, report, members, gains)};
        Curve curve{row.name, Curve::Style::Part, row.colour};
        for (const std::size_t index : members.lanes) {
            const Lane& lane = lanes.lanes[index];
            ProcessId previous{};
            for (const Generation& generation : lane.generations) {
                row.bars.push_back(barOf(run, lane, generation));
                const Series& series = run.seriesOf(scene.metric, generation.process);
                if (std::exchange(previous, generation.process) != generation.process && !lane.folded &&
                    !series.empty())
                    curve.pieces.push_back(series);
            }
        }
        if (withCurves && !curve.pieces.empty())
            scene.curves.push_back(std::move(curve));
        highest = std::max(highest, row.profile.highest());
        scene.lanes.push_back(std::move(row));
    }
    for (LaneRow& row : scene.lanes)
        row.scale = gains ? highest : highest * 3 / 2;
}

} // namespace tidemark
