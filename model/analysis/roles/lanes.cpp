#include "model/analysis/roles/lanes.h"

#include "model/analysis/curve/restarts.h"
#include "model/analysis/roles/headline.h"
#include "model/analysis/roles/held_memory.h"
#include "model/analysis/roles/phases.h"
#include "model/analysis/roles/succession.h"
#include "model/core/activity.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// A process that lived for less than this share of the run, and is nobody's restart, has no lane of its own.
constexpr double kShortLife = 0.1;
/// On a busy machine a launcher script can take this long, but it stays as small as a shell.
constexpr Time kLongestLaunch = 5s;
constexpr Bytes kLargestShell = 5 * kMiB;
/// So few short-lived processes are easier to read apart than folded.
constexpr std::size_t kMostUnfolded = 3;
/// A close look takes some 20 ms, so only this many processes get one: those that held the most for the longest.
constexpr std::size_t kMostLookedAtClosely = 24;

Lane emptyFoldedLane() {
    return {.name = "short-lived", .role = "short-lived", .folded = true};
}

double weightOf(const Process& process) {
    return double(process.peakRss.value_or(1)) * toSeconds(process.life.length());
}

/// Removes the steps that are only Tidemark's agent arriving, or filling its ring.
void discountAgent(const Run& run, ProcessId process, Shape& shape) {
    const Series& shared = run.seriesOf(Metric::SharedMemory, process);
    const Bytes ring = run.info.stackInterval == 0 ? 9 * kMiB : kMiB;
    const Time arrival = run.seriesOf(Metric::Heap, process).start();
    std::erase_if(shape.steps, [&](const Jump& step) {
        const Bytes inShared = shared.valueAt(step.when.to).value_or(0) - shared.valueAt(step.when.from).value_or(0);
        return (step.size < ring && inShared > step.size / 2) ||
               (*run.sinceAttach() && step.size < 2 * kMiB && step.when.overlaps({arrival - 1s, arrival + 1s}));
    });
}

class LaneBuilder {
public:
    LaneBuilder(const Run& run, std::optional<Sensitivity> sensitivity, OfEndedLives<Shape>* known)
        : m_run(run), m_sensitivity(sensitivity), m_known(known), m_successors(successorsOf(run)) {
        m_result.laneOfProcess.resize(run.processes.size(), SIZE_MAX);
        for (const Event& happening : run.events)
            if (happening.kind == event::kReexec || happening.kind == event::kExec)
                m_execs.emplace(happening.process, &happening);
        std::vector<double> weights;
        weights.reserve(run.processes.size());
        for (const Process& process : run.processes)
            weights.push_back(weightOf(process));
        std::ranges::sort(weights, std::greater());
        m_leastWeight = weights.size() > kMostLookedAtClosely ? weights[kMostLookedAtClosely] : -1;
    }

    Lanes build();

private:
    const Process* successorOf(const Process& process) const {
        return m_run.process(m_successors[std::size_t(process.id) - 1]);
    }
    Generation generation(const Process& process, TimeRange life, bool ended, const std::optional<Wave>& wave = {},
                          bool oneOfMany = false) const;
    void addInferredGenerations(const Process& process, TimeRange life);
    void addGenerations(const Process& process);
    void addRestart(Restart::How how, bool inferred);
    bool restartedWithParent(const Process& older, const Process& newer) const;
    void addLane(const Process& first);
    void nameLanes();

    const Run& m_run;
    std::optional<Sensitivity> m_sensitivity;
    OfEndedLives<Shape>* m_known;
    std::vector<ProcessId> m_successors;
    std::multimap<ProcessId, const Event*> m_execs;
    double m_leastWeight = 0;
    Lanes m_result;
};

Generation LaneBuilder::generation(const Process& process, TimeRange life, bool ended, const std::optional<Wave>& wave,
                                   bool oneOfMany) const {
    if (!m_sensitivity || m_run.info.axis != Axis::Seconds)
        return {process.id, life, ended};
    if (process.outlined) {
        const Series& rss = m_run.seriesOf(Metric::Rss, process.id);
        return {
            process.id,
            life,
            ended,
            {.baseline = rss.empty() ? 0 : rss.points().front().value, .finalLevel = rss.valueAt(life.to).value_or(0)}};
    }
    const std::pair key(process.id, life.from);
    if (m_known && m_known->contains(key))
        return {process.id, life, ended, m_known->at(key)};
    const bool brief = life.length() < m_run.info.duration / 10;
    const Series held = heldOf(m_run, Metric::Rss, process.id);
    const ShapeOptions options{m_run.spacingOf(process.id),
                               *m_sensitivity,
                               process.bornInRun || life.from > process.life.from,
                               ended,
                               life,
                               workEndWithin(m_run, process.id, life, ended),
                               heldMemoryOf(m_run, process.id),
                               m_run.seriesOf(Dimension::Activity, activity::kCpuTime, process.id),
                               rssErrorOf(m_run, process.id),
                               wave,
                               oneOfMany || (brief && weightOf(process) <= m_leastWeight) ? Effort::Quick
                                                                                          : Effort::Full};
    Generation result{process.id, life, ended, shapeOf(held, options)};
    if (m_run.info.stackInterval)
        discountAgent(m_run, process.id, result.shape);
    if (m_known && isSettled(m_run, result))
        m_known->emplace(key, result.shape);
    return result;
}

void LaneBuilder::addRestart(Restart::How how, bool inferred) {
    m_result.restarts.push_back(
        {m_result.lanes.size() - 1, m_result.lanes.back().generations.size() - 1, how, inferred});
}

/// One anonymous curve may be a service that was restarted.
void LaneBuilder::addInferredGenerations(const Process& process, TimeRange life) {
    const Readings readings = readingsOf(heldOf(m_run, Metric::Rss, process.id), life, m_run.spacingOf(process.id));
    const std::vector<TimeRange> restarts = findRestarts(readings);
    const auto wave = restarts.empty() ? std::nullopt : findWave(readings);
    std::vector<Generation>& generations = m_result.lanes.back().generations;
    // If it begins about as low as it falls to, then it begins with a start too.
    const Series& rss = m_run.seriesOf(Metric::Rss, process.id);
    Process first = process;
    first.bornInRun |= std::ranges::any_of(restarts, [&](TimeRange restart) {
        const Bytes cold = rss.valueAt(restart.to).value_or(0);
        return rss.valueAt(life.from).value_or(0) < cold + (rss.valueAt(restart.from).value_or(0) - cold) / 4;
    });
    for (std::size_t i = 0; i < restarts.size(); ++i) {
        generations.push_back(
            generation(first, {life.from, restarts[i].from}, true, wave, i + kMostLookedAtClosely < restarts.size()));
        addRestart(Restart::How::InferredFromCurve, true);
        life.from = restarts[i].to;
    }
    generations.push_back(generation(process, life, process.ended, wave));
}

void LaneBuilder::addGenerations(const Process& process) {
    m_result.laneOfProcess[std::size_t(process.id) - 1] = m_result.lanes.size() - 1;
    Time start = process.life.from;
    for (auto [exec, end] = m_execs.equal_range(process.id); exec != end; ++exec) {
        const TimeRange when = exec->second->when;
        // Launchers execute themselves again within moments, to set up their environment.
        const bool wasLauncher =
            when.from - process.life.from < kLongestLaunch &&
            m_run.seriesOf(Metric::Rss, process.id).extremes(TimeRange{start, when.from}).highest < kLargestShell;
        if (exec->second->kind == event::kReexec && when.from - start >= 3 * m_run.info.interval && !wasLauncher) {
            m_result.lanes.back().generations.push_back(generation(process, {start, when.from}, true));
            addRestart(Restart::How::Reexecuted, false);
            start = when.to;
        } else if (when.to - start < process.life.to - when.to && when.to > start) {
            start = when.to; // What a wrapper did before it became the program says nothing about the program.
        }
    }
    const bool bare =
        m_run.info.imported() && !m_run.has(Metric::Heap) && process.life.length() > m_run.info.duration / 2;
    if (bare && m_sensitivity && m_run.info.axis == Axis::Seconds)
        addInferredGenerations(process, {start, process.life.to});
    else
        m_result.lanes.back().generations.push_back(generation(process, {start, process.life.to}, process.ended));
}

/// When a service is restarted its workers are too, and that is one event.
bool LaneBuilder::restartedWithParent(const Process& older, const Process& newer) const {
    const Process* parent = m_run.process(older.parent);
    return parent && older.parent != newer.parent && !isTiny(*parent) && successorOf(*parent);
}

void LaneBuilder::addLane(const Process& first) {
    const Process* parent = m_run.process(first.parent);
    const bool forked = parent && parent->name == first.name;
    m_result.lanes.push_back({.role = printable(trimmed(first.name)) + (forked ? " worker" : ""), .forked = forked});
    for (const Process* process = &first; process; process = successorOf(*process)) {
        addGenerations(*process);
        const Process* next = successorOf(*process);
        const bool wrapper =
            next && isTiny(*process) && std::ranges::any_of(m_run.processes, [&](const Process& child) {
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

    Lane folded = emptyFoldedLane();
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

Bytes givenBack(const Generation& older, const Generation& newer) {
    return std::max<Bytes>(0, older.shape.finalLevel - newer.shape.baseline);
}

bool isSettled(const Run& run, const Generation& life) {
    constexpr Time kLatestArrival = 15s;
    return life.ended && life.life.to + kLatestArrival < run.info.duration;
}

Lanes lanesOf(const Run& run, std::optional<Sensitivity> sensitivity, OfEndedLives<Shape>* known) {
    return LaneBuilder(run, sensitivity, known).build();
}

void foldFurtherProcesses(const Run& run, Lanes& lanes) {
    for (const Process& process : std::span(run.processes).subspan(lanes.laneOfProcess.size())) {
        if (lanes.lanes.empty() || !lanes.lanes.back().folded)
            lanes.lanes.push_back(emptyFoldedLane());
        lanes.lanes.back().generations.push_back({process.id, process.life, process.ended});
        lanes.laneOfProcess.push_back(lanes.lanes.size() - 1);
    }
}

} // namespace tidemark
