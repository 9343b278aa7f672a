#include "model/analysis/shape_findings.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

std::optional<Bytes> changeOver(const Series& series, TimeRange range) {
    const auto before = series.valueAt(range.from);
    const auto after = series.valueAt(range.to);
    return before && after ? std::optional(*after - *before) : std::nullopt;
}

/// Says which kind of memory fell, so that reclaimed pages are not presented as freed. Moving to swap makes no notch.
void explainFall(const Run& run, Finding& notch) {
    const auto change = [&](Metric metric) { return changeOver(run.seriesOf(metric, notch.process), notch.when); };
    const auto file = change(Metric::File);
    const auto shared = change(Metric::SharedMemory);

    notch.evidence["fell"] = Figure();
    if (!file || !shared)
        return;
    const Bytes half = *notch.bytes / 2;
    if (-*file > half) {
        notch.evidence["fell"] = "file";
        notch.summary += " These were file-backed pages, reclaimed or unmapped; the heap did not shrink.";
    } else if (-*shared > half) {
        notch.evidence["fell"] = "shared_memory";
        notch.summary += " This was shared memory, which other processes may still hold.";
    } else {
        notch.evidence["fell"] = "anonymous";
    }
}

Finding notchFinding(const Run& run, const Subject& subject, const Notch& notch) {
    Finding finding{FindingKind::Notch, subject.process, notch.when, notch.depth};
    finding.title = "Notch: " + formatChange(-notch.depth);
    finding.summary =
        fmt::format("Fell by {}{} at {}, {}.", formatSize(notch.depth), subject.where(), momentIn(run, notch.when.from),
                    notch.recovered ? "and was back after " + formatDuration(*notch.recovered - notch.when.from)
                                    : "and did not recover");
    finding.evidence = {{"before_bytes", notch.before},
                        {"after_bytes", notch.before - notch.depth},
                        {"noise_bytes", notch.noise},
                        {"recovered", notch.recovered.has_value()},
                        {"recovered_s", figureOf(notch.recovered)}};
    explainFall(run, finding);
    return finding;
}

Finding sawtoothFinding(const Run& run, const Subject& subject, const Shape& shape) {
    const Sawtooth& sawtooth = *shape.sawtooth;
    const auto growth = std::ranges::find_if(shape.growths, [&](const Growth& g) {
        return g.throughTroughs || (g.ongoing && g.when.overlaps(sawtooth.when));
    });
    const bool rising = growth != shape.growths.end();
    Finding finding{FindingKind::Sawtooth, subject.process, sawtooth.when, sawtooth.depth,
                    rising ? growth->rate : sawtooth.troughRate};
    finding.title = fmt::format("Sawtooth: {} teeth", sawtooth.teeth);
    finding.summary =
        fmt::format("Falls by {}{} about every {}; the troughs {}.", formatSize(sawtooth.depth), subject.where(),
                    formatDuration(sawtooth.period),
                    rising ? "rise " + formatRate(growth->rate, run.info.duration) : "show no sustained rise");
    finding.evidence = {{"teeth", std::int64_t(sawtooth.teeth)},
                        {"period_s", toSeconds(sawtooth.period)},
                        {"depth_bytes", sawtooth.depth},
                        {"trough_bytes_per_s", *finding.bytesPerSecond}};
    return finding;
}

} // namespace

std::string momentIn(const Run& run, Time time) {
    return formatPosition(time, run.info.axis, run.info.duration < 30s ? 100ms : 1s);
}

std::vector<std::string> stackOf(const Event& allocation) {
    std::vector<std::string> stack;
    for (const std::string_view frame : split(allocation.text, '\n'))
        stack.push_back(printable(frame));
    return stack;
}

void addEventFindings(const Run& run, const Subject& subject, const Shape& shape, std::vector<Finding>& findings) {
    for (const Notch& notch : shape.notches)
        findings.push_back(notchFinding(run, subject, notch));
    if (shape.sawtooth)
        findings.push_back(sawtoothFinding(run, subject, shape));
    for (const Jump& step : shape.steps)
        findings.push_back({FindingKind::Step,
                            subject.process,
                            step.when,
                            step.size,
                            {},
                            "Step: " + formatChange(step.size),
                            fmt::format("Rose by {}{} at {}, and stayed.", formatSize(step.size), subject.where(),
                                        momentIn(run, step.when.from)),
                            {{"before_bytes", step.before}, {"after_bytes", step.before + step.size}}});
    for (const Jump& spike : shape.spikes)
        findings.push_back(
            {FindingKind::Spike,
             subject.process,
             spike.when,
             spike.size,
             {},
             "Spike: " + formatChange(spike.size),
             fmt::format("Rose by {}{} at {}, and came down again within {}.", formatSize(spike.size), subject.where(),
                         momentIn(run, spike.when.from), formatDuration(spike.when.length())),
             {{"before_bytes", spike.before}, {"peak_bytes", spike.before + spike.size}, {"between_readings", false}}});
}

Finding growthFinding(const Run& run, const Subject& subject, const Growth& growth) {
    Finding finding{FindingKind::Growth, subject.process, growth.when, growth.rise(), growth.rate};
    finding.metric = subject.metric;
    finding.title = "Growth: " + formatRate(growth.rate, run.info.duration, growth.rateError);
    finding.summary =
        fmt::format("Grew by {}{} from {} {}{}{}.", formatSize(growth.rise()), subject.where(),
                    momentIn(run, growth.when.from), growth.ongoing ? "on" : "to " + momentIn(run, growth.when.to),
                    growth.throughTroughs  ? ", measured through its troughs"
                    : growth.acrossNotches ? ", not counting what its notches gave back"
                                           : "",
                    growth.slowing ? ", ever more slowly" : "");
    finding.evidence = {{"metric", infoOf(subject.metric).key},
                        {"ongoing", growth.ongoing},
                        {"slowing", growth.slowing},
                        {"through_troughs", growth.throughTroughs},
                        {"low_bytes_per_s", growth.rate - growth.rateError},
                        {"high_bytes_per_s", growth.rate + growth.rateError}};
    finding.lines = {
        {subject.process, {growth.when.from, growth.startLevel}, {growth.when.to, growth.startLevel + growth.rise()}}};
    return finding;
}

Finding plateauFinding(const Run& run, const Subject& subject, const Plateau& plateau) {
    return {FindingKind::Plateau,
            subject.process,
            plateau.when,
            plateau.level,
            plateau.creep,
            "Plateau at " + momentIn(run, plateau.when.from),
            fmt::format("Growth{} ended at {}{}.", subject.where(), formatSize(plateau.level),
                        plateau.creep
                            ? "; since then it has only crept, at " + formatRate(*plateau.creep, run.info.duration)
                            : ""),
            {{"level_bytes", plateau.level}, {"metric", infoOf(subject.metric).key}},
            subject.metric};
}

} // namespace tidemark
