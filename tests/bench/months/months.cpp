// bench_months STREAM FILE DAYS: writes so many days of a service, by giving the store what a recorder sent of it, over
// and over. STREAM is that of a supervisor whose workers are replaced together. The processes that it starts are in the
// last three days only: by then they have filled the default limit, and any earlier ones would only be counted.
#include "model/record/remote/wire.h"
#include "model/store/run_file.h"
#include "model/store/run_writer.h"

#include <fmt/format.h>
#include <fstream>
#include <sstream>

namespace {

using namespace tidemark;

constexpr ProcessId kSupervisor{1};
constexpr Time kWithProcesses = 72h;
constexpr Time kCommitted = 5min; ///< As often as a long run has a census.

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
    to.insert(to.end(), more.begin(), more.end());
}

struct Recorded {
    explicit Recorded(const std::string& path) {
        std::stringstream file;
        file << std::ifstream(path).rdbuf();
        std::string bytes = file.str();
        while (const auto message = wire::decode(bytes)) {
            const Changes& more = message->changes;
            info = message->kind == wire::Kind::Start ? message->info : info;
            for (const auto& [id, update] : more.processes)
                all.processes[id] = update;
            append(all.newSeries, more.newSeries);
            append(all.samples, more.samples);
            append(all.events, more.events);
            append(all.heapSnapshots, more.heapSnapshots);
            append(all.allocated, more.allocated);
            append(all.censuses, more.censuses);
            append(names.frames, more.frames);
            append(names.stackNodes, more.stackNodes);
            append(names.threadNames, more.threadNames);
            append(names.objectNames.owners, more.objectNames.owners);
            append(names.objectNames.types, more.objectNames.types);
            append(names.lines, more.lines);
            names.stackInterval = more.stackInterval ? more.stackInterval : names.stackInterval;
        }
    }

    /// From the start of the second generation to that of the last.
    TimeRange round() const {
        std::vector<Time> starts;
        for (const auto& [id, update] : all.processes)
            if (const Process& each = update.process;
                each.parent == kSupervisor && (starts.empty() || each.life.from > starts.back() + 1s))
                starts.push_back(each.life.from);
        return {starts.at(1) / info.interval * info.interval, starts.back() / info.interval * info.interval};
    }

    RunInfo info;
    Changes names; ///< What is sent once.
    Changes all;
};

/// Adds a stretch of what was recorded, `shift` later, with ids of its own for the processes that began in it.
class Replay {
public:
    Replay(const Recorded& recorded, TimeRange stretch) : m_all(recorded.all), m_stretch(stretch) {
        for (const auto& [id, update] : m_all.processes)
            if (const Process* first = workerOf(id);
                first && stretch.from <= first->life.from && first->life.from < stretch.to)
                m_places[id] = int(m_places.size()) + 1;
        for (const Sample& sample : m_all.samples) {
            const ProcessId owner = m_all.newSeries.at(std::size_t(sample.series) - 1).second.process;
            if (m_places.contains(owner))
                m_passing.push_back(sample);
            else if (owner <= kSupervisor && stretch.from <= sample.point.time && sample.point.time < stretch.to)
                m_lasting.push_back(sample);
        }
    }

    void addTo(Changes& changes, Time shift, bool withProcesses, int& processes, int& series) const {
        for (const auto& [id, point] : m_lasting)
            changes.samples.push_back({id, {point.time + shift, point.value}});
        if (withProcesses)
            addProcesses(changes, shift, processes, series);
        processes += int(m_places.size());
        series += withProcesses ? int(m_all.newSeries.size()) : 0;
        changes.duration = m_stretch.to + shift;
    }

private:
    const Process* workerOf(ProcessId id) const {
        const Process& process = m_all.processes.at(id).process;
        return process.parent == ProcessId::Tree ? nullptr
               : process.parent == kSupervisor   ? &process
                                                 : workerOf(process.parent);
    }

    void addProcesses(Changes& changes, Time shift, int processes, int series) const {
        const auto renumbered = [&](ProcessId id) {
            return id == kSupervisor ? id : ProcessId(processes + m_places.at(id));
        };
        const auto addTheirs = [&](auto& to, const auto& from, const auto& move) {
            for (const auto& item : from) {
                if (m_places.contains(item.process)) {
                    to.push_back(item);
                    to.back().process = renumbered(item.process);
                    move(to.back());
                }
            }
        };
        for (const auto& [id, place] : m_places) {
            Process process = m_all.processes.at(id).process;
            process.id = renumbered(id);
            process.parent = renumbered(process.parent);
            process.life = {process.life.from + shift, process.life.to + shift};
            changes.processes[process.id] = {process};
        }
        for (const auto& [id, key] : m_all.newSeries)
            if (m_places.contains(key.process))
                changes.newSeries.emplace_back(SeriesId(series + int(id)),
                                               SeriesKey{key.dimension, key.group, renumbered(key.process)});
        for (const auto& [id, point] : m_passing)
            changes.samples.push_back({SeriesId(series + int(id)), {point.time + shift, point.value}});
        addTheirs(changes.events, m_all.events,
                  [&](Event& each) { each.when = {each.when.from + shift, each.when.to + shift}; });
        addTheirs(changes.censuses, m_all.censuses, [&](Census& each) { each.time += shift; });
        addTheirs(changes.allocated, m_all.allocated, [](AllocatedTotal&) {});
        addTheirs(changes.heapSnapshots, m_all.heapSnapshots, [&](HeapSnapshot& each) {
            each.time += shift;
            for (Batch& batch : each.batches)
                batch.born += shift;
        });
    }

    const Changes& m_all;
    TimeRange m_stretch;
    std::map<ProcessId, int> m_places;
    std::vector<Sample> m_lasting; ///< Of the tree and the supervisor.
    std::vector<Sample> m_passing;
};

/// The names, and all of the supervisor that is not a reading.
Changes beginningOf(const Recorded& recorded, Time until) {
    const Changes& all = recorded.all;
    Changes changes = recorded.names;
    Process supervisor = all.processes.at(kSupervisor).process;
    supervisor.ended = false;
    supervisor.exitCode.reset();
    changes.processes[kSupervisor] = {supervisor, supervisor.readings};
    std::ranges::copy_if(all.newSeries, std::back_inserter(changes.newSeries),
                         [](const auto& each) { return each.second.process <= kSupervisor; });
    std::ranges::copy_if(all.events, std::back_inserter(changes.events),
                         [](const Event& each) { return each.process <= kSupervisor; });
    const auto isEarly = [&](const auto& each) { return each.process == kSupervisor && each.time < until; };
    std::ranges::copy_if(all.heapSnapshots, std::back_inserter(changes.heapSnapshots), isEarly);
    std::ranges::copy_if(all.censuses, std::back_inserter(changes.censuses), isEarly);
    return changes;
}

void writeDays(const Recorded& recorded, const std::string& path, Time length) {
    const TimeRange round = recorded.round();
    RunInfo info = recorded.info;
    info.live = true;
    draftOutput(path, Overwrite::Yes, Draft::kPrivate).publish();
    RunWriter writer(path, info, {}, kGiB);
    Changes changes = beginningOf(recorded, round.from);
    int processes = 1;
    int series = int(recorded.all.newSeries.size());
    Replay(recorded, {{}, round.from}).addTo(changes, {}, true, processes, series);
    const Replay replay(recorded, round);
    Time committed{};
    for (Time shift{}; round.from + shift < length; shift += round.length()) {
        replay.addTo(changes, shift, round.from + shift > length - kWithProcesses, processes, series);
        changes.ticks = changes.duration / info.interval;
        if (changes.duration >= committed + kCommitted || changes.duration >= length) {
            committed = changes.duration;
            changes.censuses.push_back({kSupervisor, committed, true, true});
            writer.commit(std::exchange(changes, {}));
        }
    }
    writer.finish(true, "the duration was reached");
}

} // namespace

int main(int, char** argv) try {
    writeDays(Recorded(argv[1]), argv[2], std::stoi(argv[3]) * 24h);
    return 0;
} catch (const std::exception& problem) {
    std::puts(problem.what());
    return 1;
}
