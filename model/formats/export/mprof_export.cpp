// As `mprof run -M` would have written the run: the root as MEM, and every other process as CHLD.
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/export/export.h"

#include <fmt/format.h>

namespace tidemark {

void writeMprof(const Run& run, const TextSink& write) {
    if (run.info.axis != Axis::Seconds)
        throw Error("this run's axis is not time, which an mprof file needs", "Export it as csv.");
    const Metric metric = run.has(Metric::Rss) ? Metric::Rss : headlineMetric(run);
    const Time origin = run.info.startedAt.value_or(Time{});
    const auto reading = [&](Bytes bytes, Time time) {
        return fmt::format("{:.6f} {:.4f}", double(bytes) / kMiB, toSeconds(origin + time));
    };
    write("CMDLINE " + printable(run.info.command) + "\n");

    // The store leaves out repeated readings, so a quiet stretch gets them back at the run's interval.
    const Series total = totalOf(run, metric);
    const Time interval = std::max<Time>(run.info.interval, run.info.duration / 20'000'000 + 1ms);
    std::vector<const Process*> living;
    auto unborn = run.processes.begin();
    const auto points = total.points();
    for (std::size_t i = 0; i < points.size(); ++i) {
        const Time until = i + 1 < points.size() ? points[i + 1].time - interval / 2 : total.end();
        for (Time time = points[i].time; points[i].known() && (time == points[i].time || time <= until);
             time += interval) {
            for (; unborn != run.processes.end() && unborn->life.from <= time; ++unborn)
                living.push_back(&*unborn);
            std::erase_if(living, [&](const Process* process) { return process->life.to < time; });
            const char* tag = "MEM";
            for (const Process* process : living)
                if (const auto bytes = run.seriesOf(metric, process->id).valueAt(time))
                    write(std::exchange(tag, nullptr)
                              ? fmt::format("MEM {}\n", reading(*bytes, time))
                              : fmt::format("CHLD {} {}\n", process->pid.value_or(int(process->id)),
                                            reading(*bytes, time)));
        }
    }
    for (const Event& span : run.events) {
        if (span.kind != event::kSpan)
            continue;
        std::string label = printable(span.text);
        std::ranges::replace(label, ' ', '_'); // mprof's own reader splits at blanks.
        write(fmt::format("FUNC {} {} {} 0\n", label,
                          reading(total.valueAt(span.when.from).value_or(0), span.when.from),
                          reading(total.valueAt(span.when.to).value_or(0), span.when.to)));
    }
}

} // namespace tidemark
