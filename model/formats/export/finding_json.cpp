// A finding as JSON. The keys of its evidence are a promise to the programs that read them.
#include "model/analysis/diagnosis/log_lines.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/text.h"
#include "model/formats/export/json.h"

namespace tidemark {
namespace {

constexpr std::size_t kLogLinesInJson = 5;

Json secondsOrNull(std::optional<Time> time) {
    return time ? Json(toSeconds(*time)) : Json();
}

/// One overload for each kind of finding.
struct EvidenceOf {
    const Run& run;
    const Finding& finding;

    const Process& process() const { return *run.process(finding.process); }

    Json operator()(const found::OomKill& kill) const {
        return {{"source", kill.source},
                {"limit_bytes", orNull(kill.limit)},
                {"peak_rss_bytes", orNull(process().peakRss)}};
    }
    Json operator()(const found::Killed& killed) const {
        return {{"signal", killed.signal},
                {"signal_name", signalName(killed.signal)},
                {"peak_rss_bytes", orNull(process().peakRss)}};
    }
    Json operator()(const found::HeapFull& full) const { return {{"limit_bytes", full.limit}}; }
    Json operator()(const found::AllocationFailed& failed) const {
        return {{"site", failed.stack.front()}, {"stack", failed.stack}, {"times", failed.times}};
    }
    Json operator()(const found::LimitApproach& approach) const {
        const Forecast& forecast = approach.forecast;
        return {{"limit", forecast.kind},
                {"limit_name", limitName(forecast)},
                {"limit_bytes", forecast.limit},
                {"swap_left_bytes", forecast.swapRoom},
                {"time_left_min_s", toSeconds(forecast.soonest)},
                {"time_left_max_s", toSeconds(forecast.latest)},
                {"earliest_s", toSeconds(finding.when.from + forecast.soonest)},
                {"latest_s", toSeconds(finding.when.from + forecast.latest)}};
    }
    Json operator()(const found::Grew& grew) const {
        const Growth& growth = grew.growth;
        Json json{{"metric", infoOf(finding.metric).key},
                  {"ongoing", growth.ongoing},
                  {"slowing", growth.slowing},
                  {"through_troughs", growth.throughTroughs},
                  {"low_bytes_per_s", growth.rate - growth.rateError},
                  {"high_bytes_per_s", growth.rate + growth.rateError},
                  {"final_bytes_per_s", growth.finalRate}};
        if (grew.generations > 0)
            json.update({{"generations", grew.generations}, {"growing_generations", grew.growingGenerations}});
        const auto owner =
            std::ranges::find_if(grew.causes, [](const Cause& cause) { return cause.ownerKind.has_value(); });
        if (owner != grew.causes.end()) {
            json.update({{"owner", owner->name}, {"owner_bytes_per_s", owner->rate}, {"types", Json::array()}});
            for (const TypeShare& part : owner->types)
                json["types"].push_back(part.type.name);
        }
        return json;
    }
    Json operator()(const found::PileUp& pileUp) const {
        return {{"what", pileUp.what}, {"first", pileUp.first}, {"last", pileUp.last}, {"per_s", pileUp.rate}};
    }
    Json operator()(const found::Pressure& pressure) const {
        return {{"stalled_s", secondsOrNull(pressure.stalled)},
                {"stalls_of", pressure.ofCgroup ? "cgroup" : "machine"},
                {"machine_swapped_out_bytes", pressure.machineSwappedOut}};
    }
    Json operator()(const found::CopyOnWrite& copy) const {
        return {{"inherited_bytes", copy.inherited},
                {"copied_bytes", *finding.bytes},
                {"parent_pid", orNull(process().parentPid)}};
    }
    Json operator()(const found::AllocatorSlack& slack) const {
        return {{"live_bytes", slack.live},
                {"slack_bytes", *finding.bytes},
                {"until_end", slack.untilEnd},
                {"site", slack.survivor.empty() ? Json() : Json(slack.survivor)},
                {"arenas", slack.arenas > 1 ? Json(slack.arenas) : Json()}};
    }
    Json operator()(const found::Retained& retained) const {
        Json json{{"site", retained.site}, {"burst_end_s", toSeconds(retained.burstEnd)}};
        if (!retained.stack.empty())
            json["stack"] = retained.stack;
        return json;
    }
    Json operator()(const found::Doubling& doubling) const {
        return {{"steps", doubling.steps},
                {"first_bytes", doubling.first},
                {"site", doubling.stack.front()},
                {"stack", doubling.stack}};
    }
    Json operator()(const found::Restarted& restarted) const {
        static constexpr std::array kHow{"replaced", "rolling", "reexecuted", "inferred"};
        const bool replaced = restarted.successor != finding.process;
        Json json{{"how", "policy"}};
        if (restarted.restart)
            json = {{"how", kHow.at(std::size_t(restarted.restart->how))},
                    {"inferred", restarted.restart->inferred},
                    {"role", restarted.lane},
                    {"old_pid", orNull(process().pid)},
                    {"new_pid", orNull(run.process(restarted.successor)->pid)},
                    {"lifetime_s", toSeconds(restarted.life.length())},
                    {"last_reading_s", toSeconds(restarted.life.to)},
                    {"exit_code", replaced ? orNull(process().exitCode) : Json()},
                    {"signal", replaced ? orNull(process().signal) : Json()},
                    {"baseline_bytes", restarted.baseline},
                    {"final_bytes", restarted.finalLevel}};
        if (restarted.breach)
            json.update({{"policy", restarted.breach->text}, {"breach_bytes", orNull(restarted.breach->bytes)}});
        return json;
    }
    Json operator()(const found::MatchingNotches& matching) const {
        return {{"relation", matching.handedOver ? "change_of_owner" : "one_cause"},
                {"dimension", keyOf(matching.dimension)},
                {"groups", matching.groups},
                {"matches", matching.matches}};
    }
    Json operator()(const found::Teeth& teeth) const {
        return {{"teeth", teeth.sawtooth.teeth},
                {"period_s", toSeconds(teeth.sawtooth.period)},
                {"depth_bytes", teeth.sawtooth.depth},
                {"trough_bytes_per_s", *finding.bytesPerSecond}};
    }
    Json operator()(const found::Levelled& levelled) const {
        Json json = Json::object();
        if (levelled.afterGrowth)
            json.update({{"level_bytes", *finding.bytes}, {"metric", infoOf(finding.metric).key}});
        if (levelled.cache)
            json.update({{"owner", levelled.cache->owner}, {"cache_bytes", levelled.cache->bytes}});
        return json;
    }
    Json operator()(const found::Stepped& stepped) const {
        return {{"before_bytes", stepped.before}, {"after_bytes", stepped.before + *finding.bytes}};
    }
    Json operator()(const found::Spiked& spiked) const {
        return {{"before_bytes", spiked.before},
                {"peak_bytes", spiked.before + *finding.bytes},
                {"between_readings", spiked.betweenReadings}};
    }
    Json operator()(const found::Fell& fell) const {
        const Notch& notch = fell.notch;
        return {{"before_bytes", notch.before},
                {"after_bytes", notch.before - notch.depth},
                {"noise_bytes", notch.noise},
                {"recovered", notch.recovered.has_value()},
                {"recovered_s", secondsOrNull(notch.recovered)},
                {"fell", !fell.part ? Json()
                                    : Json(fell.part == Metric::File           ? "file"
                                           : fell.part == Metric::SharedMemory ? "shared_memory"
                                                                               : "anonymous")}};
    }
};

} // namespace

Json toJson(const Run& run, const Finding& finding) {
    Json evidence = std::visit(EvidenceOf{run, finding}, finding.detail);
    if (finding.sites)
        evidence["sites"] = finding.sites->names;
    if (finding.sites && !finding.sites->names.empty())
        evidence.update({{"site_bytes", finding.sites->bytes}, {"site_share", finding.sites->share}});
    if (finding.owner)
        evidence.update({{"owner", finding.owner->name}, {"owner_bytes", finding.owner->bytes}});
    Json log = Json::array();
    for (const LogLine& line : logAt(run, finding, kLogLinesInJson))
        log.push_back({{"time_s", secondsOrNull(line.time)}, {"text", validUtf8(line.text)}});
    if (finding.pattern)
        evidence.update(
            {{"repeats", finding.pattern->count}, {"repeat_period_s", secondsOrNull(finding.pattern->period)}});
    const Process* process = run.process(finding.process);
    return {{"kind", keyOf(finding.kind())},
            {"pid", process ? orNull(process->pid) : Json()},
            {"start_s", toSeconds(finding.when.from)},
            {"end_s", toSeconds(finding.when.to)},
            {"bytes", orNull(finding.bytes)},
            {"bytes_per_s", orNull(finding.bytesPerSecond)},
            {"summary", wordsFor(run, finding).summary},
            {"minor", finding.minor},
            {"part_of", orNull(finding.partOf)},
            {"evidence", evidence},
            {"log", log}};
}

} // namespace tidemark
