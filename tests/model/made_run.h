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
        group(id, Dimension::Metric, infoOf(which).key, values);
    }

    void group(ProcessId id, Dimension dimension, const std::string& name, const Values& values, Time every = 100ms,
               Bytes unit = kMiB) {
        const TimeRange life = id == ProcessId::Tree ? TimeRange{0s, 100s} : run.process(id)->life;
        Series series;
        for (Time time = life.from; time <= life.to; time += every)
            series.append({time, Bytes(values(toSeconds(time)) * double(unit))});
        series.holdUntil(life.to);
        run.series[{dimension, name, id}] = series;
    }

    /// For a holding of a census.
    HoldingKey owned(const Owner& owner, const std::string& type = "object", StackId stack = StackId::None) {
        return {m_names.idOf(owner), m_names.idOf(ObjectType{type}), stack};
    }
    HoldingKey ownedAs(const Owner& owner, const ObjectType& type) { return {m_names.idOf(owner), m_names.idOf(type)}; }
    OwnerId idOf(const Owner& owner) { return m_names.idOf(owner); }

    /// Gives a process a census this often. All of its holdings are counted at those times.
    void countEvery(ProcessId id, Time every) {
        std::vector<Time> times;
        for (Time time = run.process(id)->life.from; time <= run.process(id)->life.to; time += every)
            times.push_back(time);
        countAt(id, times);
    }
    void countAt(ProcessId id, const std::vector<Time>& times) { m_counted[id].times = times; }

    /// In objects of 1 KiB. Unless told otherwise, it is counted every 10 s.
    void held(ProcessId id, HoldingKey key, const Values& mebibytes) {
        if (m_counted[id].times.empty())
            countEvery(id, 10s);
        m_counted[id].holdings.emplace_back(key, mebibytes);
        takeCensuses();
    }
    void filled(ProcessId id, OwnerId owner, const Values& length, std::int64_t capacity = 0) {
        m_counted[id].fills.emplace_back(Fill{.owner = owner, .capacity = capacity}, length);
        takeCensuses();
    }

    Run run{.info = {.command = "service", .source = "run", .interval = 100ms, .duration = 100s, .complete = true}};

private:
    struct Counted {
        std::vector<Time> times;
        std::vector<std::pair<HoldingKey, Values>> holdings;
        std::vector<std::pair<Fill, Values>> fills;
    };

    void takeCensuses() {
        run.objectNames = m_names.all();
        run.censuses.clear();
        for (const auto& [process, counted] : m_counted) {
            CensusDifferences differences;
            for (const Time time : counted.times) {
                Census census{process, time, true, true};
                for (const auto& [key, values] : counted.holdings) {
                    const auto bytes = Bytes(values(toSeconds(time)) * kMiB);
                    census.holdings.push_back({key, {bytes, bytes / kKiB}});
                }
                for (const auto& [fill, length] : counted.fills)
                    census.fills.push_back({fill.owner, std::int64_t(length(toSeconds(time))), fill.capacity});
                run.censuses.push_back(std::make_shared<Census>(differences.changesIn(census)));
            }
        }
    }

    NameIndex m_names;
    std::map<ProcessId, Counted> m_counted;
};

} // namespace tidemark::test
