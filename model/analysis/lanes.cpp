#include "model/analysis/lanes.h"

#include "model/analysis/headline.h"
#include "model/analysis/succession.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// A process that lived for less than this share of the run, and is nobody's restart, has no lane of its own.
constexpr double kShortLife = 0.1;
/// So few short-lived processes are easier to read apart than folded.
constexpr std::size_t kMostUnfolded = 3;

class LaneBuilder {
public:
    LaneBuilder(const Run& run, std::optional<Sensitivity> sensitivity)
        : m_run(run), m_sensitivity(sensitivity), m_successors(successorsOf(run)) {
        m_result.laneOfProcess.resize(run.processes.size(), SIZE_MAX);
        for (const Event& happening : run.events)
            if (happening.kind == event::kReexec || happening.kind == event::kExec)
                m_execs.emplace(happening.process, &happening);
    }

    Lanes build();

private:
    const Process* successorOf(const Process& process) const {
        return m_run.process(m_successors[std::size_t(process.id) - 1]);
    }
    Generation generation(const Process& process, TimeRange life, bool ended) const;
    bool warmsUp(const Generation& generation) const;
    void addInferredGenerations(const Process& process, Generation whole);
    void addGenerations(const Process& process);
    void addRestart(Restart::How how, bool inferred);
    bool restartedWithParent(const Process& older, const Process& newer) const;
    void addLane(const Process& first);
    void nameLanes();

    const Run& m_run;
    std::optional<Sensitivity> m_sensitivity;
    std::vector<ProcessId> m_successors;
    std::multimap<ProcessId, const Event*> m_execs;
    Lanes m_result;
};

Generation LaneBuilder::generation(const Process& process, TimeRange life, bool ended) const {
    Generation result{process.id, life, ended};
    if (m_sensitivity && m_run.info.axis == Axis::Seconds)
        result.shape = shapeOf(
            heldOf(m_run, Metric::Rss, process.id),
            {m_run.info.interval, *m_sensitivity, process.bornInRun || life.from > process.life.from, ended, life});
    discountAgent(m_run, process.id, result.shape);
    return result;
}

void LaneBuilder::addRestart(Restart::How how, bool inferred) {
    m_result.restarts.push_back(
        {m_result.lanes.size() - 1, m_result.lanes.back().generations.size() - 1, how, inferred});
}

/// A quick start that at least doubles the memory, and then a longer, calmer life.
bool LaneBuilder::warmsUp(const Generation& generation) const {
    const auto first = m_run.seriesOf(Metric::Rss, generation.process).valueAt(generation.life.from);
    return first && generation.shape.baseline > 2 * *first && !generation.shape.sawtooth;
}

/// One anonymous curve may be a service that was restarted: it falls to where it started and warms up again.
void LaneBuilder::addInferredGenerations(const Process& process, Generation whole) {
    const Series& curve = m_run.seriesOf(Metric::Rss, process.id);
    const auto points = curve.points();
    std::vector<TimeRange> falls;
    for (const Notch& notch : whole.shape.notches)
        if (notch.depth > notch.before / 2)
            falls.push_back(notch.when);
    for (std::size_t i = 1; i + 1 < points.size(); ++i)
        if (!points[i].known() && points[i + 1].value < points[i - 1].value / 2)
            falls.push_back({points[i - 1].time, points[i + 1].time});
    std::ranges::sort(falls, {}, &TimeRange::from);

    std::vector<Generation>& generations = m_result.lanes.back().generations;
    Time start = whole.life.from;
    for (std::size_t i = 0; i < falls.size(); ++i) {
        const Generation older = generation(process, {start, falls[i].from}, true);
        const Generation newer =
            generation(process, {falls[i].to, i + 1 < falls.size() ? falls[i + 1].from : whole.life.to}, false);
        const Bytes baseline = older.shape.baseline;
        const bool alike = std::abs(newer.shape.baseline - baseline) < baseline / 3;
        // A dip that is refilled from one reading to the next shows no warm-up.
        const bool gradual = curve.countUntil(newer.shape.steady.from) - curve.countUntil(falls[i].to) >= 2 &&
                             curve.valueAt(falls[i].to + 3 * m_run.info.interval / 2) > curve.valueAt(falls[i].to);
        if (!(warmsUp(older) || !process.bornInRun) || !warmsUp(newer) || !alike || !gradual)
            continue;
        generations.push_back(older);
        addRestart(Restart::How::InferredFromCurve, true);
        start = falls[i].to;
    }
    generations.push_back(start == whole.life.from ? std::move(whole)
                                                   : generation(process, {start, whole.life.to}, whole.ended));
}

void LaneBuilder::addGenerations(const Process& process) {
    m_result.laneOfProcess[std::size_t(process.id) - 1] = m_result.lanes.size() - 1;
    Time start = process.life.from;
    for (auto [exec, end] = m_execs.equal_range(process.id); exec != end; ++exec) {
        const TimeRange when = exec->second->when;
        // Launchers execute themselves again within moments, to set up their environment.
        if (exec->second->kind == event::kReexec && when.from - start >= 3 * m_run.info.interval) {
            m_result.lanes.back().generations.push_back(generation(process, {start, when.from}, true));
            addRestart(Restart::How::Reexecuted, false);
            start = when.to;
        } else if (when.to - start < process.life.to - when.to && when.to > start) {
            start = when.to; // What a wrapper did before it became the program says nothing about the program.
        }
    }
    Generation last = generation(process, {start, process.life.to}, process.ended);
    if (m_run.info.imported() && !m_run.has(Metric::Heap) && m_run.processes.size() == 1 && m_sensitivity)
        addInferredGenerations(process, std::move(last));
    else
        m_result.lanes.back().generations.push_back(std::move(last));
}

/// When a service is restarted its workers are too, and that is one event.
bool LaneBuilder::restartedWithParent(const Process& older, const Process& newer) const {
    const Process* parent = m_run.process(older.parent);
    return parent && older.parent != newer.parent && !isTiny(*parent) && successorOf(*parent);
}

void LaneBuilder::addLane(const Process& first) {
    const Process* parent = m_run.process(first.parent);
    const bool forked = parent && parent->name == first.name;
    m_result.lanes.push_back({.role = printable(first.name) + (forked ? " worker" : "")});
    for (const Process* process = &first; process; process = successorOf(*process)) {
        addGenerations(*process);
        const Process* next = successorOf(*process);
        const bool wrapper = isTiny(*process) && std::ranges::any_of(m_run.processes, [&](const Process& child) {
                                 return child.parent == process->id && successorOf(child);
                             });
        if (next && !wrapper && !restartedWithParent(*process, *next))
            addRestart(next->life.from < process->life.to - m_run.info.interval ? Restart::How::Rolling
                                                                                : Restart::How::Replaced,
                       process->command.empty());
    }
}

void LaneBuilder::nameLanes() {
    std::map<std::string, int> total;
    for (const Lane& lane : m_result.lanes)
        ++total[lane.role];
    std::map<std::string, int> seen;
    for (Lane& lane : m_result.lanes)
        lane.name = total[lane.role] > 1 ? fmt::format("{} {}", lane.role, ++seen[lane.role]) : lane.role;
}

Lanes LaneBuilder::build() {
    std::vector<bool> chained(m_run.processes.size());
    for (std::size_t i = 0; i < chained.size(); ++i)
        if (m_successors[i] != ProcessId::Tree)
            chained[i] = chained[std::size_t(m_successors[i]) - 1] = true;
    const Time shortLife = std::min<Time>(fromSeconds(toSeconds(m_run.info.duration) * kShortLife), 10min);
    const auto isShort = [&](const Process& process) {
        return !chained[std::size_t(process.id) - 1] && process.id != ProcessId(1) && process.life.length() < shortLife;
    };
    const bool fold =
        std::size_t(std::ranges::count_if(m_run.processes, isShort)) > kMostUnfolded ||
        std::ranges::any_of(m_run.processes, [&](const Process& p) { return isShort(p) && p.ended && p.readings < 3; });

    Lane folded{.name = "short-lived", .role = "short-lived", .folded = true};
    for (const Process& process : m_run.processes) {
        if (fold && isShort(process))
            folded.generations.push_back({process.id, process.life, process.ended});
        else if (m_result.laneOfProcess[std::size_t(process.id) - 1] == SIZE_MAX)
            addLane(process);
    }
    nameLanes();
    for (const Generation& member : folded.generations)
        m_result.laneOfProcess[std::size_t(member.process) - 1] = m_result.lanes.size();
    if (fold)
        m_result.lanes.push_back(std::move(folded));
    return std::move(m_result);
}

} // namespace

void discountAgent(const Run& run, ProcessId process, Shape& shape) {
    if (!run.info.stackInterval || (shape.growths.empty() && shape.steps.empty()))
        return;
    const bool total = process == ProcessId::Tree;
    const Series shared = total ? totalOf(run, Metric::SharedMemory) : run.seriesOf(Metric::SharedMemory, process);
    const Bytes rings = (*run.info.stackInterval == 0 ? 9 * kMiB : kMiB) * (total ? std::ssize(run.processes) : 1);
    const auto isRing = [&](TimeRange when, Bytes rise) {
        return rise < rings && shared.valueAt(when.to).value_or(0) - shared.valueAt(when.from).value_or(0) > rise / 2;
    };
    if (std::erase_if(shape.growths, [&](const Growth& growth) { return isRing(growth.when, growth.rise()); }) &&
        shape.growths.empty())
        shape.plateaus.clear();
    const Time arrival = run.seriesOf(Metric::Heap, process).start();
    std::erase_if(shape.steps, [&](const Jump& step) {
        return isRing(step.when, step.size) ||
               (*run.sinceAttach() && step.size < 2 * kMiB && step.when.overlaps({arrival - 1s, arrival + 1s}));
    });
}

Lanes lanesOf(const Run& run, std::optional<Sensitivity> sensitivity) {
    return LaneBuilder(run, sensitivity).build();
}

} // namespace tidemark
