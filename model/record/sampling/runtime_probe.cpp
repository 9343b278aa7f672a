#include "model/record/sampling/runtime_probe.h"

#include "model/core/activity.h"
#include "model/core/error.h"
#include "model/core/objects.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/system/clock.h"
#include "model/system/process_list.h"
#include "model/system/report_socket.h"

#include <bit>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

/// Time that censuses may use up before the budget slows them, so that a short run gets a curve.
constexpr Time kSavedUp = 3s;
/// A runtime takes a moment to load and to start.
constexpr Time kFirstLook = 200ms;
constexpr Time kFigurePeriod = 500ms;
/// Hundreds of modules and pairs hold next to nothing. They are part of the remainder.
constexpr Bytes kSmallestOwnerKept = 16 * kKiB;
constexpr Bytes kSmallestHoldingKept = 256 * kKiB;
/// For a last look at those that the budget has kept waiting.
constexpr Time kLastLook = 1500ms;
constexpr Time kHurriedLastLook = 200ms;
constexpr Time kLongestRestAfterFailure = 1min;
constexpr std::size_t kMostEventsOfAProcess = 200;

} // namespace

RuntimeProbe::RuntimeProbe(Journal& journal, Sampler& sampler, StackWriter& stacks, const RunClock& clock,
                           CensusOptions options)
    : m_journal(journal), m_sampler(sampler), m_stacks(stacks), m_clock(clock), m_options(std::move(options)),
      m_credit(kSavedUp) {
    if (m_options.looking == Looking::Fully)
        m_janitor.emplace();
}

std::map<std::string, std::string> RuntimeProbe::prepareLaunch(const std::vector<std::string>& command) {
    std::map<std::string, std::string> environment;
    for (const RuntimeKind& kind : runtimeKinds()) {
        if (!kind.prepareLaunch || lookingAt(kind, false) != Looking::Fully)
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

Looking RuntimeProbe::lookingAt(const RuntimeKind& kind, bool asked) const {
    const Looking given = m_options.only.empty() || m_options.only == kind.name ? m_options.looking : Looking::No;
    return asked ? std::max(given, Looking::ReadOnly) : given;
}

void RuntimeProbe::work(const std::stop_token& stop) {
    Time censusDue = m_options.looking == Looking::No ? kFirstLook : kFirstLook / 4;
    Time figuresDue = kFirstLook;
    for (Time before{}; !stop.stop_requested();) {
        std::unique_lock lock(m_mutex);
        m_wakeUp.wait_for(lock, stop, m_clock.until(std::min(censusDue, figuresDue)), [this] { return m_asked; });
        const bool asked = std::exchange(m_asked, false);
        lock.unlock();

        const Time now = m_clock.now();
        m_credit =
            std::min(kSavedUp, m_credit + fromSeconds(toSeconds(now - std::exchange(before, now)) * m_options.budget));
        findRuntimes(asked);
        if (now >= figuresDue) {
            figuresDue = now + kFigurePeriod;
            for (auto& [process, watched] : m_watched)
                if (watched.runtime)
                    guarded(watched, watched.reading, CensusBudget(stop), [&, &each = watched] {
                        write(each, std::min(now, m_sampler.duration()), each.runtime->figures());
                    });
        }
        if (now < censusDue && !asked)
            continue;
        const bool counted = countRound(stop, asked, false);
        // More often at first, for the sake of short scripts.
        const Time early = counted || now > 5s ? std::max(kFirstLook, now / 2) : kFirstLook;
        const Time rest = fromSeconds(-toSeconds(m_credit) / m_options.budget);
        censusDue = now + std::max(std::min(m_options.interval, early), rest);
        if (rest > 2 * m_options.interval && m_options.looking != Looking::No)
            m_journal.addOnce({.kind = event::kNote,
                               .when = {now, now},
                               .text = fmt::format("Objects were counted less often than every {}, to stay within "
                                                   "{:g}% of a core.",
                                                   formatDuration(m_options.interval), 100 * m_options.budget)});
    }
    findRuntimes(false);
    countRound({}, false, true);
    m_watched.clear();
    if (const std::string which = m_options.only; !m_foundAny && m_options.looking != Looking::No)
        m_journal.addNotSeen(m_sampler.duration(),
                             fmt::format("No {}objects were counted: {}.", which.empty() ? "" : which + " ",
                                         m_sampler.duration() < 2 * kFirstLook || which.empty()
                                             ? "the run ended before the first census"
                                             : "no running " + which + " was found"));
}

void RuntimeProbe::findRuntimes(bool asked) {
    const Proc proc;
    std::map<ProcessId, Watched> living;
    for (const int member : m_sampler.pids()) {
        const ProcessId process = m_sampler.identify(member, m_clock.now()).process;
        auto known = m_watched.extract(process);
        Watched& watched = known ? living.insert(std::move(known)).position->second : living[process];
        watched.process = process;
        // A library may be loaded late, so a plain program is looked at again, ever more rarely.
        const bool settled = watched.kind && watched.kind != &runtimeKinds().back();
        ++watched.looks;
        const bool again =
            asked || (m_options.looking == Looking::No ? watched.looks == 2 : std::has_single_bit(watched.looks));
        if (watched.kind && !settled && !again && m_options.looking == Looking::No && watched.looks % 16 != 0)
            continue;
        const int pid = proc.livingThread(member);
        const std::string program = proc.link(pid, "exe");
        if (const bool executed = !program.empty() && std::exchange(watched.program, program) != program;
            std::exchange(watched.pid, pid) != pid || executed) {
            for (auto& [dimension, tracks] : watched.groups)
                if (executed)
                    tracks.read(m_journal, m_clock.now(), {});
            watched.kind = nullptr;
            watched.runtime.reset();
            watched.looks = 1;
            watched.reading = watched.counting = {};
        }
        if (!watched.kind || (!settled && again))
            guarded(watched, watched.reading, CensusBudget(), [&] { recognise(watched, asked); });
    }
    m_watched = std::move(living);
}

void RuntimeProbe::recognise(Watched& watched, bool asked) {
    const Proc proc;
    if (watched.program.empty() && m_options.looking != Looking::No && !proc.mayInspect(watched.pid) &&
        proc.status(watched.pid).value_or(ProcStatus{}).rss)
        throw Unsupported(whyNotInspectable(proc, watched.pid, "it") + ". Run tidemark with sudo.");
    const Target target{watched.pid,
                        watched.program,
                        mappingsOf(watched.pid),
                        m_mailbox,
                        [this, process = watched.process] { return m_stacks.sampledBlocks(process); },
                        m_janitor ? &*m_janitor : nullptr};
    const ProcStat stat = proc.stat(watched.pid).value_or(ProcStat{});
    watched.role = fmt::format("{} {}", stat.name, stat.forkedWithoutExec);
    for (const RuntimeKind& kind : runtimeKinds()) {
        if (!kind.speaksUnasked && &kind != &runtimeKinds().back() && lookingAt(kind, asked) == Looking::No)
            continue;
        auto runtime = &kind == watched.kind ? std::move(watched.runtime) : kind.open(target);
        if (!runtime)
            continue;
        if (kind.speaksUnasked)
            m_journal.add({event::kRuntime,
                           {m_clock.now(), m_clock.now()},
                           watched.process,
                           fmt::format("{}\n{}", kind.name, kind.ownModule)});
        if (watched.kind != &kind)
            watched.counting = {};
        watched.kind = &kind;
        watched.runtime = std::move(runtime);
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
    for (auto& [dimension, tracks] : watched.groups)
        tracks.openGap(m_journal);
    const std::string which = watched.kind ? watched.kind->name : m_options.only;
    m_journal.addNotSeen(m_clock.now(),
                         fmt::format("No {}objects for {}{}: {}", which.empty() ? "" : which + " ", quote(stat->name),
                                     lasts ? "" : " in one or more censuses", messageOf(problem)));
}

/// A trend takes several censuses of one process, so each role has one that speaks for it, and those come first.
std::vector<std::pair<RuntimeProbe::Watched*, bool>> RuntimeProbe::inOrderOfNeed() {
    std::map<std::string, Watched*> speakers;
    std::vector<std::pair<Watched*, bool>> order;
    for (auto& [process, watched] : m_watched) {
        if (!watched.runtime || m_clock.now() < std::max(watched.reading.notBefore, watched.counting.notBefore))
            continue;
        order.emplace_back(&watched, false);
        if (Watched*& speaker = speakers[watched.role]; !speaker || watched.censuses > speaker->censuses)
            speaker = &watched;
    }
    for (auto& [watched, speaks] : order)
        speaks = speakers[watched->role] == watched;
    std::ranges::stable_sort(order, {},
                             [](const auto& each) { return std::pair(!each.second, each.first->lastCensus); });
    return order;
}

bool RuntimeProbe::countRound(const std::stop_token& stop, bool asked, bool last) {
    std::map<std::string_view, Time> counted;
    const Time deadline = last ? monotonicNow() + (m_hurried ? kHurriedLastLook : kLastLook) : Time::max();
    for (const auto& [watched, speaks] : inOrderOfNeed()) {
        const bool stale = watched->censuses > 0 && watched->lastCensus < m_clock.now() * 4 / 5 &&
                           m_clock.now() - watched->lastCensus > 2 * m_options.interval;
        const bool allowed = last ? speaks && stale && monotonicNow() + watched->lastCost < deadline
                                  : asked || m_credit > (speaks ? Time::zero() : kSavedUp / 3) || counted.empty();
        if (!allowed || stop.stop_requested())
            continue;
        CensusBudget budget(stop, deadline);
        const Time used = readClock(CLOCK_THREAD_CPUTIME_ID);
        guarded(*watched, watched->counting, budget, [&, each = watched] {
            if (count(*each, lookingAt(*each->kind, asked), budget))
                counted[each->kind->dimensionPrefix] = each->lastCensus;
        });
        m_credit -= readClock(CLOCK_THREAD_CPUTIME_ID) - used; // One that failed has its cost too.
    }
    m_roundCount += !counted.empty();
    for (const auto& [prefix, time] : counted)
        m_rounds[prefix].add(m_journal, {time, m_roundCount}, [&, &before = prefix] {
            return SeriesKey{std::string(before) + objects::kCensuses, "rounds"};
        });
    return !counted.empty();
}

bool RuntimeProbe::count(Watched& watched, Looking looking, CensusBudget& budget) {
    const Time time = std::min(m_clock.now(), m_sampler.duration());
    const Time started = monotonicNow();
    auto census = watched.runtime->census(looking, budget);
    if (!census)
        return false;
    write(watched, time, *census);
    m_credit -= census->pause;
    m_foundAny |= looking != Looking::No;
    ++watched.censuses;
    watched.lastCensus = time;
    watched.lastCost = monotonicNow() - started;
    return true;
}

void RuntimeProbe::write(Watched& watched, Time time, const HeapFigures& figures) {
    for (const auto& [dimension, values] :
         {std::pair(runtime_heap::kDimension, &figures.sizes), std::pair(activity::kDimension, &figures.counts)}) {
        for (const auto& [name, value] : *values) {
            Track& track = watched.figures[name];
            track.add(m_journal, {time, value},
                      [&, within = dimension, &group = name] { return SeriesKey{within, group, watched.process}; });
            if (name == runtime_heap::kLive)
                track.flush(m_journal);
        }
    }
}

void RuntimeProbe::write(Watched& watched, Time time, Census& census) {
    const auto read = [&](const char* name, bool counted, const std::map<std::string, Bytes>& sizes,
                          Bytes smallest = 1) -> auto& {
        const std::string dimension = std::string(watched.kind->dimensionPrefix) + name;
        GroupTracks& tracks = watched.groups.try_emplace(dimension, dimension, watched.process).first->second;
        if (counted)
            tracks.read(m_journal, time, sizes, smallest);
        else
            tracks.openGap(m_journal);
        return tracks;
    };
    const bool hasTypes = !census.types.bytes.empty();
    const bool hasOwners = !census.owners.bytes.empty();
    const GroupTracks& owners = read(objects::kOwners, hasOwners, census.owners.bytes, kSmallestOwnerKept);
    std::erase_if(census.owners.counts, [&](const auto& count) { return !owners.has(count.first); });
    read(objects::kOwnerCounts, hasOwners, census.owners.counts);
    read(objects::kTypes, hasTypes, census.types.bytes);
    read(objects::kTypeCounts, hasTypes, census.types.counts);
    read(objects::kHoldings, hasOwners, census.holdings, kSmallestHoldingKept);
    read(objects::kContainers, hasOwners, census.containers.bytes);
    read(objects::kContainerLengths, hasOwners, census.containers.lengths);
    read(objects::kCapacities, hasOwners, census.containers.capacities);
    read(objects::kArenas, hasTypes, census.arenas);

    const auto tell = [&](const char* kind, const std::string& owner, const std::string& text) {
        if (watched.told.size() < kMostEventsOfAProcess && watched.told.insert(text).second)
            m_journal.add({kind, {time, time}, watched.process, text, census.owners.bytes[owner]});
    };
    for (const std::string& cache : census.fullCaches)
        if (owners.has(cache))
            tell(event::kCacheFull, cache, cache);
    for (const auto& [owner, chain] : census.chains)
        if (owners.has(owner))
            tell(event::kChain, owner, fmt::format("{}\n{}", owner, fmt::join(chain, "\n")));
    for (const auto& [owner, original] : census.originals)
        tell(event::kOriginalName, owner, fmt::format("{}\n{}", owner, original));
    for (const std::string& text : census.notSeen)
        m_journal.addNotSeen(time, text);
    if (census.stacks) {
        Bytes& sampled = census.figures.sizes[runtime_heap::kSampled];
        for (const LiveStack& stack : *census.stacks)
            sampled += stack.amount.bytes;
        m_stacks.add({.process = watched.process,
                      .source = {watched.pid, 0, watched.kind->name, TargetFiles(watched.pid)},
                      .runtimeStacks = HeapUpdate::RuntimeStacks{time, std::move(*census.stacks)}});
    }
    write(watched, time, census.figures);
}

} // namespace tidemark
