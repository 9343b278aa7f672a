#include "model/analysis/wording/finding_words.h"

#include "model/analysis/wording/cause_words.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <csignal>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

/// One overload for each kind of finding.
struct Speaker {
    const Run& run;
    const Finding& finding;

    Words operator()(const found::OomKill& kill) const;
    Words operator()(const found::Killed& killed) const;
    Words operator()(const found::HeapFull& full) const;
    Words operator()(const found::AllocationFailed& failed) const;
    Words operator()(const found::LimitApproach& approach) const;
    Words operator()(const found::Grew& grew) const;
    Words operator()(const found::PileUp& pileUp) const;
    Words operator()(const found::Pressure& pressure) const;
    Words operator()(const found::CopyOnWrite& copy) const;
    Words operator()(const found::AllocatorSlack& slack) const;
    Words operator()(const found::Retained& retained) const;
    Words operator()(const found::Doubling& doubling) const;
    Words operator()(const found::Restarted& restarted) const;
    Words operator()(const found::MatchingNotches& matching) const;
    Words operator()(const found::Teeth& teeth) const;
    Words operator()(const found::Levelled& levelled) const;
    Words operator()(const found::Stepped& stepped) const;
    Words operator()(const found::Spiked& spiked) const;
    Words operator()(const found::Fell& fell) const;
    Words ofPattern(const Pattern& pattern, const Words& largest) const;

    const Process& process() const { return *run.process(finding.process); }
    std::string size() const { return formatSize(finding.bytes.value_or(0)); }
    std::string rate() const { return formatRate(*finding.bytesPerSecond, run.info.duration); }
    std::string start() const { return run.info.moment(finding.when.from); }
    std::string where() const { return finding.subject.empty() ? "" : " in " + finding.subject; }
    /// The verdict on a collected heap is about what is live, so a sentence about its pages must say so.
    std::string moved(const std::string& verb) const {
        return run.has(Dimension::Runtime, runtime_heap::kReachable)
                   ? fmt::format("{} {}", infoOf(finding.metric).label, lowerCase(verb))
                   : verb;
    }
    std::string holding() const { return finding.bytes ? ", holding " + size() : ""; }
};

Words Speaker::operator()(const found::OomKill& kill) const {
    return {"Killed: out of memory",
            fmt::format("The kernel killed {} at {}{}{}: {}.", process().label(), start(), holding(),
                        kill.limit ? ", under a cgroup limit of " + formatSize(*kill.limit) : "",
                        printable(kill.source))};
}

Words Speaker::operator()(const found::Killed& killed) const {
    return {"Killed by " + signalName(killed.signal),
            fmt::format("{} was {} at {}{}.{}", process().label(), process().ending(), start(), holding(),
                        killed.signal == SIGKILL ? " The cause is unknown." : "")};
}

Words Speaker::operator()(const found::HeapFull& full) const {
    return {"Out of heap",
            fmt::format("{} ran out of heap at {}, it seems: it ended with {} live, against its limit of {}.",
                        process().label(), start(), size(), formatSize(full.limit))};
}

Words Speaker::operator()(const found::AllocationFailed& failed) const {
    const std::string asked = finding.bytes ? size() : "an impossible size";
    return {"Allocation failed: " + asked,
            fmt::format("{} asked for {} at {} in {}, and was refused{}.", process().label(), asked, start(),
                        failed.stack.front(),
                        failed.times > 1 ? fmt::format(" {}{} times", failed.capped ? "at least " : "", failed.times)
                                         : "")};
}

Words Speaker::operator()(const found::LimitApproach& approach) const {
    const Forecast& forecast = approach.forecast;
    return {
        "Limit " + timeLeft(forecast),
        fmt::format("At {}, {} was left under {}{}. At {} that runs out {}.{}", start(), size(), limitName(forecast),
                    forecast.swapRoom > 0 ? ", and " + formatSize(forecast.swapRoom) + " of swap" : "", rate(),
                    timeLeft(forecast),
                    approach.killedAfter ? " The kill came " + formatDuration(*approach.killedAfter) + " later." : "")};
}

Words Speaker::operator()(const found::Grew& grew) const {
    const Growth& growth = grew.growth;
    const std::string what = grew.restarts > 0
                                 ? fmt::format("Grew{} from {} on, over {}; each restart hides it again.", where(),
                                               start(), counted(grew.generations, "generation"))
                                 : fmt::format("Grew by {}{} from {} {}{}{}.", size(), where() + witnessWords(grew),
                                               start(), growth.ongoing ? "on" : "to " + run.info.moment(growth.when.to),
                                               growth.throughTroughs  ? ", measured through its troughs"
                                               : growth.acrossNotches ? ", not counting what its notches gave back"
                                                                      : "",
                                               growth.slowing ? ", ever more slowly" : "");
    return {"Growth: " + formatRate(growth.rate, run.info.duration, growth.rateError),
            what + causeSentences(run, grew.causes, grew.linesApart)};
}

Words Speaker::operator()(const found::PileUp& pileUp) const {
    return {fmt::format("Piling up: {} {}", pileUp.last, pileUp.what),
            fmt::format("From {} on, {}.", start(), pileUpClause(run, finding))};
}

Words Speaker::operator()(const found::Pressure& pressure) const {
    std::vector<std::string> facts;
    if (finding.bytes > 0)
        facts.push_back(size() + " of the target moved to swap, which is no free");
    if (pressure.stalled > Time::zero())
        facts.push_back(fmt::format("tasks {} waited for memory for {}",
                                    pressure.ofCgroup ? "in its cgroup" : "on the machine",
                                    formatDuration(*pressure.stalled)));
    return {finding.bytes > kMiB ? "Swapping: " + size() : "Memory pressure",
            fmt::format("From {} to {}, {}.", start(), run.info.moment(finding.when.to), fmt::join(facts, ", and "))};
}

Words Speaker::operator()(const found::CopyOnWrite& copy) const {
    return {"Copy-on-write: " + size(),
            fmt::format("{} now has its own copy of {} of the {} that it shared with its parent, without allocating "
                        "it; RSS does not show this. {}",
                        process().label(), size(), formatSize(copy.inherited), adviceOnCopies(copy, *finding.bytes))};
}

Words Speaker::operator()(const found::AllocatorSlack& slack) const {
    return {"Allocator slack: " + size(),
            fmt::format(
                "From {}, {} has freed {} that is still resident; only {} is live{}. {}", start(), process().label(),
                size(), formatSize(slack.live), slack.survivor.empty() ? "" : ", most of all from " + slack.survivor,
                slack.arenas > 1
                    ? fmt::format(
                          "Each of {} threads has an arena, which keeps what it once needed: try MALLOC_ARENA_MAX=2.",
                          slack.arenas)
                    : "Giving long-lived blocks a pool of their own, malloc_trim or another allocator usually helps.")};
}

Words Speaker::operator()(const found::Retained& retained) const {
    return {
        "Retained: " + size(),
        fmt::format("{} took {} within {} at {}, and still holds it {} later. If the burst is over, free or shrink it.",
                    retained.site, size(), formatDuration(retained.burstEnd - finding.when.from), start(),
                    formatDuration(finding.when.to - retained.burstEnd))};
}

Words Speaker::operator()(const found::Doubling& doubling) const {
    return {"Doubling: up to " + size(),
            fmt::format("A block from {} was made larger {} times running, from {} to {}. Up to half of it may be "
                        "unused, and a copy "
                        "needs both sizes at once: reserve the size beforehand, or work in pieces.",
                        doubling.stack.front(), doubling.steps, formatSize(doubling.first), size())};
}

Words Speaker::operator()(const found::Restarted& restarted) const {
    using How = Restart::How;
    const std::string policy =
        restarted.breach ? fmt::format("The policy fired: {}.", printable(restarted.breach->text)) : "";
    if (!restarted.restart)
        return {"Policy breached at " + start(), policy};
    const How how = restarted.restart->how;
    const std::string ending = (process().signal ? "was " : "") + process().ending();
    const auto pid = run.process(restarted.successor)->pid;
    const std::string successor = pid ? fmt::format(" by {}", *pid) : "";
    const std::string what = how == How::InferredFromCurve
                                 ? "Memory fell to its start-up level and warmed up again (inferred from the curve)"
                             : how == How::Reexecuted ? restarted.lane + " executed itself again"
                             : how == How::Rolling
                                 ? fmt::format("{} was relieved{} and {}", restarted.lane, successor, ending)
                                 : fmt::format("{} {} and was replaced{}", restarted.lane, ending, successor);
    return {(how == How::InferredFromCurve ? "Probable restart at " : "Restart at ") + start(),
            fmt::format("{}{}. It had lived {} and held {}{}.", policy.empty() ? "" : policy + " ", what,
                        formatDuration(restarted.life.length()), formatSize(restarted.finalLevel),
                        finding.bytes > restarted.finalLevel / 50 ? "; that gave back " + size() : "")};
}

Words Speaker::operator()(const found::MatchingNotches& matching) const {
    if (matching.handedOver)
        return {"Change of owner: " + size(),
                fmt::format("{} fell by up to {} just as {} rose by as much ({}, from {}): the bytes only changed "
                            "owner. Judge the two by their sum.",
                            matching.groups[0], size(), matching.groups[1], counted(matching.matches, "time"),
                            start())};
    return {"Matching notches", fmt::format("{} and {} fell together {} times, so they probably have one cause. Look "
                                            "for what frees both, or holds both.",
                                            matching.groups[0], matching.groups[1], matching.matches)};
}

Words Speaker::operator()(const found::Teeth& teeth) const {
    return {fmt::format("Sawtooth: {} teeth", teeth.sawtooth.teeth),
            fmt::format("{} by {}{} about every {}; the troughs {}.", moved("Falls"), size(), where(),
                        formatDuration(teeth.sawtooth.period),
                        teeth.rising ? "rise " + rate() : "show no sustained rise")};
}

Words Speaker::operator()(const found::Levelled& levelled) const {
    const std::string cache = levelled.cache ? fullCacheSentence(run, *levelled.cache) : "";
    if (!levelled.afterGrowth)
        return {"Full cache: " + size(), cache};
    return {"Plateau at " + start(),
            fmt::format("Growth{} ended at {}{}.{}", where(), size(),
                        finding.bytesPerSecond ? "; since then it has only crept, at " + rate() : "",
                        cache.empty() ? "" : " " + cache)};
}

Words Speaker::operator()(const found::Stepped&) const {
    return {"Step: " + formatChange(*finding.bytes), fmt::format("{} by {}{} at {}, and stayed.{}", moved("Rose"),
                                                                 size(), where(), start(), jumpSentences(finding))};
}

Words Speaker::operator()(const found::Spiked& spiked) const {
    const std::string top = formatSize(spiked.before + *finding.bytes);
    const std::string what =
        spiked.betweenReadings
            ? fmt::format("{} reached {} between two readings at {}, by the kernel's high-water mark.",
                          process().label(), top, start())
            : fmt::format("{} by {}{} at {}, and came down again within {}.{}", moved("Rose"), size(), where(), start(),
                          formatDuration(finding.when.length()),
                          spiked.topBetweenReadings ? " Between two readings it reached " + top + "." : "");
    return {"Spike: " + formatChange(*finding.bytes), what + jumpSentences(finding)};
}

Words Speaker::operator()(const found::Fell& fell) const {
    const auto& recovered = fell.notch.recovered;
    return {
        "Notch: " + formatChange(-*finding.bytes),
        fmt::format(
            "{} by {}{} at {}, {}.{}{}", moved("Fell"), size(), where(), start(),
            recovered ? "and was back after " + formatDuration(*recovered - finding.when.from) : "and did not recover",
            fell.part == Metric::File ? " These were file-backed pages, reclaimed or unmapped; the heap did not shrink."
            : fell.part == Metric::SharedMemory ? " This was shared memory, which other processes may still hold."
                                                : "",
            jumpSentences(finding))};
}

Words Speaker::ofPattern(const Pattern& pattern, const Words& largest) const {
    if (finding.kind() == FindingKind::CopyOnWrite)
        return {
            fmt::format("Copy-on-write: {} in {}", formatSize(pattern.atOnce), counted(pattern.processes, "process")),
            fmt::format("Forked children each copied up to {} of what they shared with their parent, {} together, "
                        "start-up included; RSS does not show this. {}",
                        size(), formatSize(pattern.atOnce),
                        adviceOnCopies(*finding.as<found::CopyOnWrite>(), *finding.bytes))};
    const std::string times =
        pattern.count == pattern.processes ? "in " + counted(pattern.count, "process") : counted(pattern.count, "time");
    return {fmt::format("{}, {}", largest.title,
                        pattern.count == pattern.processes ? times : fmt::format("the largest of {}", pattern.count)),
            fmt::format("{} The like happened {} from {} to {}{}.", largest.summary, times,
                        run.info.moment(pattern.when.from), run.info.moment(pattern.when.to),
                        pattern.period ? ", about every " + formatDuration(*pattern.period) : "")};
}

} // namespace

Words wordsFor(const Run& run, const Finding& finding, bool asPattern) {
    const Speaker speaker{run, finding};
    const Words words = std::visit(speaker, finding.detail);
    return asPattern && finding.pattern ? speaker.ofPattern(*finding.pattern, words) : words;
}

std::string logTextOf(const LogLine& line) {
    constexpr std::size_t kLongestShown = 200;
    return shortened(printable(trimmed(withoutTerminalCodes(line.text))), kLongestShown);
}

std::string logLineWords(const Run& run, const LogLine& line) {
    return run.info.moment(line.time.value_or(Time{})) + "  " + logTextOf(line);
}

std::string witnessWords(const found::Grew& grew) {
    static constexpr std::array kWords{"",
                                       " in its live heap",
                                       " in its live heap",
                                       " in its objects",
                                       " outside its heap",
                                       " in the kernel, outside RSS,",
                                       ""};
    return kWords.at(std::size_t(grew.witness));
}

std::string pileUpClause(const Run& run, const Finding& finding) {
    const auto& [what, first, last, rate] = *finding.as<found::PileUp>();
    const auto [seconds, unit] = run.info.duration < 1h ? std::pair(60, "a minute") : std::pair(3600, "an hour");
    return fmt::format("{} pile up, from {} to {} ({} {})",
                       finding.subject.empty() ? "its " + what : fmt::format("{} in {}", what, finding.subject),
                       formatCount(first), formatCount(last), formatCount(std::llround(rate * seconds)), unit);
}

std::string limitName(const Forecast& forecast) {
    const std::string_view of = forecast.kind;
    return fmt::format("the {} of {}",
                       of == "cgroup"    ? "cgroup's limit"
                       : of == "machine" ? "machine's memory"
                       : of == "heap"    ? "heap's limit"
                                         : "address-space limit",
                       formatSize(forecast.limit));
}

std::string timeLeft(const Forecast& forecast) {
    return fmt::format("in {} to {}", formatDuration(forecast.soonest), formatDuration(forecast.latest));
}

std::string fullCacheSentence(const Run& run, const found::FullCache& cache) {
    return fmt::format("{}'s lru_cache stopped growing at {}: it was full by {}.",
                       cache.owner.substr(0, cache.owner.rfind(" (")), formatSize(cache.bytes),
                       run.info.moment(cache.by));
}

/// Python's collector writes to every object that it tracks, so where it does, little stays shared.
const char* adviceOnCopies(const found::CopyOnWrite& copy, Bytes copied) {
    return 3 * copied > copy.inherited ? "In Python, reference counts and the collector write to every object: try "
                                         "gc.freeze() before the fork, or keep the data in arrays."
                                       : "Most of what was inherited is still shared.";
}

} // namespace tidemark
