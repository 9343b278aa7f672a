#include "model/analysis/roles/succession.h"

#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

constexpr Bytes kTinyProcess = 3 * kMiB;
/// Supervisors wait a while before they try again, and longer for a service that ran long.
constexpr Time kUsualDelay = 3s;
constexpr Time kLongestDelay = 60s;
constexpr Time kLongestOverlap = 30s;

/// Programs whose children are jobs, even when those look alike.
bool runsJobs(std::string_view command) {
    static constexpr std::string_view runners[] = {"make",  "gmake", "ninja",  "cmake", "ctest", "cargo",   "bazel",
                                                   "meson", "scons", "gradle", "mvn",   "xargs", "parallel"};
    return std::ranges::find(runners, baseName(takeWord(command))) != std::end(runners);
}

bool couldBeService(const Run& run, const Process& process) {
    const bool failed = process.signal || process.exitCode.value_or(0) != 0;
    const Process* parent = run.process(process.parent);
    if (parent && runsJobs(parent->command) && (process.command.empty() || process.command == parent->command))
        return false;
    // A fork that does its job and leaves within a moment was never in service.
    if (parent && parent->command == process.command && process.ended && !failed &&
        process.life.length() < kBriefLife / 2)
        return false;
    return (process.readings >= 3 || !process.ended) && (failed || !isTiny(process) || !process.ended);
}

/// Without names, two processes count as the same program if they were about as large at the same age.
bool looksAlike(const Run& run, const Process& older, const Process& newer) {
    const Time shared = std::min(older.life.length(), newer.life.length());
    int agreements = 0;
    for (const double share : {0.1, 0.3, 0.5, 0.7, 0.9}) {
        const Time age = fromSeconds(toSeconds(shared) * share);
        const auto a = run.seriesOf(Metric::Rss, older.id).valueAt(older.life.from + age);
        const auto b = run.seriesOf(Metric::Rss, newer.id).valueAt(newer.life.from + age);
        agreements += a && b && std::abs(*a - *b) <= std::max(*a, *b) / 4;
    }
    // One that was there before the recording has an unknown age, so its curve says nothing.
    return agreements >= 2 || !older.bornInRun;
}

/// A title begins with the job, and may go on to what it is doing now: "nginx: worker process is shutting down". So a
/// title that begins with another process's whole title is of the same job.
std::string jobOf(const Process& process, const std::set<std::string>& titles) {
    const std::string title = process.title();
    for (std::size_t end = title.find(' '); end != std::string::npos; end = title.find(' ', end + 1))
        if (titles.contains(title.substr(0, end)))
            return title.substr(0, end);
    return process.command;
}

/// Processes with equal keys do the same job: the same command, under ancestors with the same names.
/// A build's compilers differ in their arguments, and so are not each other's restarts.
std::vector<std::string> roleKeys(const Run& run) {
    std::set<std::string> titles;
    for (const Process& process : run.processes)
        titles.insert(process.title());
    std::vector<std::size_t> ancestry;
    std::vector<std::string> keys;
    for (const Process& process : run.processes) {
        const std::size_t above = run.process(process.parent) ? ancestry[std::size_t(process.parent) - 1] : 0;
        ancestry.push_back(std::hash<std::string>()(fmt::format("{}/{}", above, process.name)));
        keys.push_back(fmt::format("{} {}", ancestry.back(), jobOf(process, titles)));
    }
    return keys;
}

struct Handover {
    Time distance{};
    const Process* older = nullptr;
    const Process* newer = nullptr;
};

/// `peers` share a role and are in order of their start.
void addHandovers(const Run& run, const std::vector<const Process*>& peers, std::vector<Handover>& handovers) {
    constexpr std::ptrdiff_t kNearest = 8;
    for (const Process* older : peers) {
        if (!older->ended)
            continue;
        const Time delay =
            std::max(10 * run.info.interval, std::clamp(older->life.length(), kUsualDelay, kLongestDelay));
        const auto after =
            std::ranges::upper_bound(peers, older->life.to, {}, [](const Process* p) { return p->life.from; });
        // When a whole pool is replaced at once, each needs a choice as wide as the pool.
        const auto reach =
            kNearest + std::ranges::count_if(after - std::min<std::ptrdiff_t>(after - peers.begin(), 256), after,
                                             [&](const Process* p) { return p->life.to >= older->life.from; });
        for (auto peer = after - std::min(reach, after - peers.begin()); peer != peers.end() && peer - after < reach;
             ++peer) {
            const Process* newer = *peer;
            const Time pause = newer->life.from - older->life.to;
            const Time overlap = std::min(
                {kLongestOverlap, older->life.length() / 2, newer->ended ? newer->life.length() / 2 : kLongestOverlap});
            // A service that is followed by name may stay down for any time.
            const bool followed =
                (run.info.source == "attach" || run.info.source == "prometheus") && newer->parent == ProcessId::Tree;
            if (newer->id > older->id && newer->bornInRun && (pause <= delay || followed) && -pause <= overlap &&
                (!older->command.empty() || looksAlike(run, *older, *newer)))
                handovers.push_back({pause < Time::zero() ? -2 * pause : pause, older, newer});
        }
    }
}

} // namespace

bool isTiny(const Process& process) {
    return process.peakRss.value_or(0) < kTinyProcess;
}

bool isBriefChild(const Process& process) {
    return process.parent != ProcessId::Tree && process.ended && process.life.length() < kBriefLife / 2;
}

std::vector<ProcessId> successorsOf(const Run& run) {
    const std::vector<std::string> keys = roleKeys(run);
    std::map<std::string_view, std::vector<const Process*>> roles;
    for (std::size_t i = 0; i < keys.size(); ++i)
        if (couldBeService(run, run.processes[i]))
            roles[keys[i]].push_back(&run.processes[i]);
    std::vector<Handover> handovers;
    for (auto& [key, peers] : roles) {
        std::ranges::stable_sort(peers, {}, [](const Process* p) { return p->life.from; });
        addHandovers(run, peers, handovers);
    }
    std::ranges::stable_sort(handovers, {}, &Handover::distance);
    std::vector<ProcessId> successors(keys.size());
    std::vector<bool> taken(keys.size());
    for (const auto& [distance, older, newer] : handovers) {
        ProcessId& successor = successors[std::size_t(older->id) - 1];
        if (successor == ProcessId::Tree && !taken[std::size_t(newer->id) - 1]) {
            successor = newer->id;
            taken[std::size_t(newer->id) - 1] = true;
        }
    }
    return successors;
}

} // namespace tidemark
