#include "model/record/census/runtime_probe.h"

#include "model/core/activity.h"
#include "model/core/error.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/runtimes/live_image.h"
#include "model/system/clock.h"
#include "model/system/limits.h"
#include "model/system/process_list.h"
#include "model/system/report_socket.h"

#include <bit>
#include <fmt/format.h>
#include <malloc.h>

namespace tidemark {
namespace {

/// A runtime takes a moment to load and to start.
constexpr Time kFirstLook = 200ms;
constexpr unsigned kLooksBetweenRareOnes = 16;
constexpr Time kFigurePeriod = 500ms;
/// Unless the user names an interval, a long run has about this many rounds for each time that its length triples.
constexpr int kRoundsOfALongRun = 200;
constexpr Time kLongestUsualInterval = 5min;
/// What a census that cannot wait may borrow.
constexpr Time kMostDebt = 1s;
/// Near a limit there may be no later one.
constexpr Time kMostDebtNearLimit = 10s;
/// For a last look at those that the budget has kept waiting.
constexpr Time kLastLook = 1500ms;
constexpr Time kHurriedLastLook = 200ms;
constexpr Time kLongestRestAfterFailure = 1min;

} // namespace

RuntimeProbe::RuntimeProbe(Journal& journal, Sampler& sampler, StackWriter& stacks, const RunClock& clock,
                           CensusOptions options)
    : m_journal(journal), m_sampler(sampler), m_stacks(stacks), m_clock(clock), m_options(options) {
    if (m_options.startsSamplers)
        m_janitor.emplace();
}

std::map<std::string, std::string> RuntimeProbe::prepareLaunch(const std::vector<std::string>& command) {
    std::map<std::string, std::string> environment;
    for (const RuntimeKind& kind : runtimeKinds()) {
        if (!kind.prepareLaunch || !m_options.startsSamplers)
            continue;
        if (m_mailbox.empty()) {
            std::string folder = privateFolder() + "/reports-XXXXXX";
            if (!mkdtemp(folder.data()))
                continue;
            m_mailboxRemoval = m_janitor->removeFolder(Descriptor::openToRead(folder), baseName(folder));
            m_mailbox = folder;
        }
        kind.prepareLaunch(environment, command, m_mailbox);
    }
    return environment;
}

void RuntimeProbe::start() {
    if (m_options.looking == Looking::Fully)
        m_journal.add({.kind = event::kObjectsAsked});
    m_thread = m_journal.startThread([this](const std::stop_token& stop) { work(stop); });
}

void RuntimeProbe::countNow() {
    const std::scoped_lock lock(m_mutex);
    m_asked = true;
    m_wakeUp.notify_one();
}

void RuntimeProbe::observe(Watched& watched, Time now) {
    if (const auto stat = Proc().stat(watched.pid))
        watched.pressing =
            watched.moments.observe(now, stat->rss, stat->cpuTime, [&] { return memoryLeftFor(Proc(), watched.pid); });
}

void RuntimeProbe::readFigures(const std::stop_token& stop, Time now) {
    for (auto& [process, watched] : m_watched)
        if (watched.runtime)
            guarded(watched, watched.reading, CensusBudget(stop), [&, &each = watched] {
                write(each, std::min(now, m_sampler.duration()), each.runtime->figures());
            });
}

Time RuntimeProbe::countAndPlan(const std::stop_token& stop, Time now, bool asked) {
    const Time before = m_credit.left();
    const bool counted = countRound(stop, asked ? Round::Asked : Round::Due);
    const Time rest = m_credit.restAfter(before - m_credit.left());
    if (rest > 2 * m_options.interval && m_options.looking == Looking::Fully)
        m_journal.addOnce({.kind = event::kNote,
                           .when = {now, now},
                           .text = fmt::format("Objects were counted less often than every {}, to stay within "
                                               "{:g}% of a core.",
                                               formatDuration(m_options.interval), 100 * m_options.budget)});
    // More often at first, for the sake of short scripts.
    const Time early = counted || now > 5s ? std::max(kFirstLook, now / 2) : kFirstLook;
    const Time late = m_options.budget == CensusOptions::kUsualBudget
                          ? std::min(now / kRoundsOfALongRun, kLongestUsualInterval)
                          : Time{};
    return now + std::max({std::min(m_options.interval, early), late, rest});
}

void RuntimeProbe::work(const std::stop_token& stop) {
    Time censusDue = m_options.looking == Looking::No ? kFirstLook : kFirstLook / 4;
    Time figuresDue = kFirstLook;
    while (!stop.stop_requested()) {
        std::unique_lock lock(m_mutex);
        m_wakeUp.wait_for(lock, stop, m_clock.until(std::min(censusDue, figuresDue)), [this] { return m_asked; });
        const bool asked = std::exchange(m_asked, false);
        lock.unlock();

        const Time now = m_clock.now();
        m_credit.earnUntil(now);
        findRuntimes(asked);
        if (now >= figuresDue) {
            figuresDue = now + kFigurePeriod;
            readFigures(stop, now);
        }
        if (now >= censusDue || asked)
            censusDue = countAndPlan(stop, now, asked);
        else if (m_options.looking != Looking::No && censusDue > now + kFigurePeriod)
            countRound(stop, Round::Pressing);
    }
    findRuntimes(false);
    countRound({}, Round::Last);
    m_watched.clear();
    if (!m_foundAny && m_options.looking == Looking::Fully)
        m_journal.addNotSeen(m_sampler.duration(), "No objects were counted: the run ended before the first census.",
                             Missing::Objects);
}

void RuntimeProbe::findRuntimes(bool asked) {
    const std::vector<int> members = m_sampler.pids();
    const bool all = asked || m_options.looking == Looking::Fully ||
                     (m_options.looking == Looking::ReadOnly && members.size() <= CountedOfARole::kSmallTree);
    std::map<std::string, CountedOfARole> roles;
    for (const auto& [process, watched] : m_watched)
        if (watched.chosen)
            roles[watched.role].add(watched.moments.rss());
    std::map<ProcessId, Watched> living;
    for (const int member : members) {
        const ProcessId process = m_sampler.identify(member, m_clock.now()).process;
        auto known = m_watched.extract(process);
        Watched& watched = known ? living.insert(std::move(known)).position->second : living[process];
        watched.process = process;
        ++watched.looks;
        const bool rareLook = watched.looks == 2 || watched.looks % kLooksBetweenRareOnes == 0;
        const bool wasChosen = watched.chosen;
        watched.chosen |= all || (m_options.looking == Looking::ReadOnly && member == members.front());
        if (!watched.chosen && rareLook && m_options.looking == Looking::ReadOnly) {
            const Bytes rss = Proc().stat(member).value_or(ProcStat{}).rss;
            watched.chosen = roles[watched.role].wants(rss);
            if (watched.chosen)
                roles[watched.role].add(rss);
        }
        // A library may be loaded late, so a plain program is looked at again, ever more rarely.
        const bool again =
            asked || (watched.chosen ? !wasChosen || std::has_single_bit(watched.looks) : watched.looks == 2);
        if (watched.chosen || rareLook || watched.kind != &runtimeKinds().back())
            lookAt(watched, member, again);
    }
    for (const auto& [gone, watched] : m_watched)
        m_censuses.forget(gone);
    m_watched = std::move(living);
}

void RuntimeProbe::lookAt(Watched& watched, int member, bool again) {
    const Proc proc;
    const int pid = proc.livingThread(member);
    const std::string program = proc.link(pid, "exe");
    if (const bool executed = !program.empty() && std::exchange(watched.program, program) != program;
        std::exchange(watched.pid, pid) != pid || executed) {
        if (executed) {
            m_censuses.clear(watched.process, std::min(m_clock.now(), m_sampler.duration()));
            if (watched.arenas)
                watched.arenas->read(m_journal, m_clock.now(), {});
        }
        watched.kind = nullptr;
        watched.runtime.reset();
        watched.looks = 1;
        watched.reading = watched.counting = {};
    }
    if (!watched.kind || (again && watched.kind == &runtimeKinds().back()))
        guarded(watched, watched.reading, CensusBudget(), [&] { recognise(watched); });
}

void RuntimeProbe::recognise(Watched& watched) {
    const Proc proc;
    if (watched.program.empty() && watched.chosen && !proc.mayInspect(watched.pid) &&
        proc.status(watched.pid).value_or(ProcStatus{}).rss)
        throw Unsupported(whyNotInspectable(proc, watched.pid, "it") + ". Run tidemark with sudo.");
    Target target = liveTarget(watched.pid);
    target.mailbox = m_mailbox;
    target.sampledBlocks = [this, process = watched.process] { return m_stacks.sampledBlocks(process); };
    target.mayStartSampler = m_options.startsSamplers;
    target.janitor = m_janitor ? &*m_janitor : nullptr;
    target.labelOfLine = [this](FrameId line) { return m_stacks.labelOfLine(line); };
    const ProcStat stat = proc.stat(watched.pid).value_or(ProcStat{});
    // A cluster's workers are the same program as its idle primary.
    const bool isChildOfItsKind = proc.stat(stat.parentPid).value_or(ProcStat{}).name == stat.name;
    watched.role = fmt::format("{} {} {}", stat.name, stat.forkedWithoutExec, isChildOfItsKind);
    for (const RuntimeKind& kind : runtimeKinds()) {
        if (!kind.speaksUnasked && &kind != &runtimeKinds().back() && !watched.chosen)
            continue;
        auto runtime = &kind == watched.kind && watched.runtime ? std::move(watched.runtime) : kind.open(target);
        if (!runtime)
            continue;
        if (kind.speaksUnasked)
            m_journal.add({event::kRuntime, {m_clock.now(), m_clock.now()}, watched.process, kind.name});
        if (watched.kind != &kind) {
            watched.counting = {};
            for (auto& [name, track] : watched.figures)
                track.openGap(m_journal);
        }
        watched.kind = &kind;
        // A plain program has no figures, so it needs a reader only for censuses.
        watched.runtime = kind.speaksUnasked || watched.chosen ? std::move(runtime) : nullptr;
        return;
    }
}

void RuntimeProbe::guarded(Watched& watched, Attempts& attempts, const CensusBudget& budget,
                           const std::function<void()>& attempt) try {
    if (m_clock.now() < attempts.notBefore)
        return;
    attempt();
    attempts = {};
} catch (const std::exception& problem) {
    const auto stat = Proc().stat(watched.pid);
    if (budget.stopped() || !stat || stat->exiting || stat->hasExited())
        return;
    const bool lasts = dynamic_cast<const Unsupported*>(&problem);
    attempts.rest = std::min(kLongestRestAfterFailure, std::max(kFirstLook, 2 * attempts.rest));
    attempts.notBefore = lasts ? Time::max() : m_clock.now() + attempts.rest;
    m_foundAny = true;
    if (watched.arenas)
        watched.arenas->openGap(m_journal);
    const std::string which = watched.kind ? watched.kind->name : "";
    m_journal.addNotSeen(m_clock.now(),
                         fmt::format("No {}objects for {}{}: {}", which.empty() ? "" : which + " ", quote(stat->name),
                                     lasts ? "" : " in one or more censuses", messageOf(problem)),
                         Missing::Objects);
}

/// A trend takes several censuses of one process, so each role has one that speaks for it, and those come first.
std::vector<std::pair<RuntimeProbe::Watched*, bool>> RuntimeProbe::inOrderOfNeed() {
    std::map<std::string, Watched*> speakers;
    std::vector<std::pair<Watched*, bool>> order;
    for (auto& [process, watched] : m_watched) {
        if (!watched.runtime || m_clock.now() < std::max(watched.reading.notBefore, watched.counting.notBefore))
            continue;
        order.emplace_back(&watched, false);
        if (Watched*& speaker = speakers[watched.role];
            !speaker || watched.moments.censuses() > speaker->moments.censuses())
            speaker = &watched;
    }
    for (auto& [watched, speaks] : order)
        speaks = speakers[watched->role] == watched;
    std::ranges::stable_sort(
        order, {}, [](const auto& each) { return std::pair(!each.second, each.first->moments.lastCensus()); });
    return order;
}

bool RuntimeProbe::mayCount(const Watched& watched, bool speaks, Round round, Time deadline) const {
    const CensusMoments& moments = watched.moments;
    switch (round) {
    case Round::Asked:
        return true;
    case Round::Due:
        // The pages of a collected heap cannot stand in for its censuses, so those go on, ever more rarely.
        speaks |= watched.kind->speaksUnasked && m_clock.now() > moments.lastCensus() * 3 / 2;
        return m_credit.left() > (speaks ? Time::zero() : CensusCredit::kSavedUp / 3);
    case Round::Pressing:
        if (watched.pressing == CensusMoments::Reason::FirstRise)
            return speaks;
        if (watched.pressing == CensusMoments::Reason::NearLimit && speaks)
            return m_credit.left() > -kMostDebtNearLimit;
        return watched.pressing != CensusMoments::Reason::None &&
               m_credit.left() > (speaks ? -kMostDebt : Time::zero());
    case Round::Last:
        break;
    }
    const Time now = m_clock.now();
    const bool stale = moments.censuses() > 0 && moments.lastCensus() < now * 9 / 10 &&
                       now - moments.lastCensus() > 2 * m_options.interval;
    return speaks && stale && monotonicNow() + moments.lastCost() < deadline;
}

bool RuntimeProbe::countRound(const std::stop_token& stop, Round round) {
    bool counted = false;
    const Time deadline =
        round == Round::Last ? monotonicNow() + (m_hurried ? kHurriedLastLook : kLastLook) : Time::max();
    for (const auto& [watched, speaks] : inOrderOfNeed()) {
        const Time used = readClock(CLOCK_THREAD_CPUTIME_ID);
        if (round == Round::Pressing && watched->moments.censuses() > 0 && (speaks || m_credit.left() > Time::zero()))
            observe(*watched, m_clock.now());
        if (!stop.stop_requested() &&
            (mayCount(*watched, speaks, round, deadline) || (round == Round::Due && !counted))) {
            CensusBudget budget(stop, deadline);
            guarded(*watched, watched->counting, budget,
                    [&, each = watched] { counted |= count(*each, lookingIf(round == Round::Asked), budget); });
        }
        watched->pressing = CensusMoments::Reason::None;
        m_credit.spend(readClock(CLOCK_THREAD_CPUTIME_ID) - used); // One that failed has its cost too.
    }
    return counted;
}

bool RuntimeProbe::count(Watched& watched, Looking looking, CensusBudget& budget) {
    const Time time = std::min(m_clock.now(), m_sampler.duration());
    const Time started = monotonicNow();
    auto reading = watched.runtime->census(looking, budget);
    if (!reading)
        return false;
    write(watched, time, *reading);
    m_credit.spend(reading->pause);
    m_foundAny |= looking != Looking::No;
    observe(watched, time);
    watched.moments.counted(time, monotonicNow() - started);
    malloc_trim(0);
    return true;
}

void RuntimeProbe::write(Watched& watched, Time time, const HeapFigures& figures) {
    for (const auto& [dimension, values] :
         {std::pair(Dimension::Runtime, &figures.sizes), std::pair(Dimension::Activity, &figures.counts)}) {
        for (const auto& [name, value] : *values) {
            Track& track = watched.figures[name];
            track.add(m_journal, {time, value},
                      [&, within = dimension, &group = name] { return SeriesKey{within, group, watched.process}; });
            if (name == runtime_heap::kLive || name == runtime_heap::kReachable)
                track.flush(m_journal);
        }
    }
}

void RuntimeProbe::write(Watched& watched, Time time, HeapReading& reading) {
    Census& census = reading.census;
    if (reading.stacks) {
        const std::vector<StackId> ids = m_stacks.addRuntimeStacks(
            watched.process, {watched.pid, 0, watched.kind->name, TargetFiles(watched.pid)}, time, *reading.stacks);
        Bytes& sampled = reading.figures.sizes[runtime_heap::kSampled];
        for (const LiveStack& stack : *reading.stacks)
            sampled += stack.amount.bytes;
        for (Holding& holding : census.holdings)
            if (StackId& stack = holding.key.stack; stack != StackId{})
                stack = ids.at(std::size_t(stack) - 1);
    }
    if (census.hasOwners || census.hasTypes) {
        census.process = watched.process;
        census.time = time;
        m_censuses.write(census, reading.names.all());
    }
    if (!watched.arenas && !reading.arenas.empty())
        watched.arenas.emplace(Dimension::Arena, watched.process);
    if (watched.arenas)
        watched.arenas->read(m_journal, time, reading.arenas);
    for (const std::string& text : reading.notSeen)
        m_journal.addNotSeen(time, text);
    write(watched, time, reading.figures);
}

} // namespace tidemark
