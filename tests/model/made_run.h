// Builds runs of 100 s from plain functions of time.
#pragma once

#include "model/core/run.h"

#include <functional>

namespace tidemark::test {

class MadeRun {
public:
    /// MiB, or for a count the count itself, at a number of seconds.
    using Values = std::function<double(double)>;

    /// A process of 10 MiB of files and this much anonymous memory.
    ProcessId process(const std::string& name, const Values& anonymous, TimeRange life = {0s, 100s}) {
        Process& added = run.addProcess();
        added.pid = 100 + int(added.id);
        added.name = added.command = name;
        added.life = life;
        added.readings = life.length() / run.info.interval + 1;
        added.ended = life.to < run.info.duration;
        added.parent = added.id == ProcessId(1) ? ProcessId::Tree : ProcessId(1);
        resident(added.id, anonymous, [](double) { return 10; });
        return added.id;
    }

    void resident(ProcessId id, const Values& anonymous, const Values& file) {
        metric(id, Metric::Anonymous, anonymous);
        metric(id, Metric::File, file);
        metric(id, Metric::SharedMemory, [](double) { return 0; });
        metric(id, Metric::Rss, [&](double t) { return anonymous(t) + file(t); });
        run.processes[std::size_t(id) - 1].peakRss = run.seriesOf(Metric::Rss, id).peak()->value;
    }

    void metric(ProcessId id, Metric which, const Values& values) {
        group(id, kMetricDimension, infoOf(which).key, values);
    }

    void group(ProcessId id, const char* dimension, const std::string& name, const Values& values, Time every = 100ms,
               Bytes unit = kMiB) {
        const TimeRange life = id == ProcessId::Tree ? TimeRange{0s, 100s} : run.process(id)->life;
        Series series;
        for (Time time = life.from; time <= life.to; time += every)
            series.append({time, Bytes(values(toSeconds(time)) * double(unit))});
        series.holdUntil(life.to);
        run.series[{dimension, name, id}] = series;
    }

    Run run{.info = {.command = "service", .source = "run", .interval = 100ms, .duration = 100s, .complete = true}};
};

} // namespace tidemark::test
