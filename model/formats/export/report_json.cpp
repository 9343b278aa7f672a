#include "model/formats/export/report_json.h"

#include "model/analysis/wording/report_words.h"
#include "model/formats/export/json.h"

namespace tidemark {
namespace {

/// Null along an axis that is not time.
Json secondsIn(const Run& run, Time time) {
    return run.info.axis == Axis::Seconds ? Json(toSeconds(time)) : Json();
}

Json pidOf(const Run& run, ProcessId id) {
    const Process* process = run.process(id);
    return process ? orNull(process->pid) : Json();
}

Json toJson(const Run& run, const Process& process, const Lane& lane) {
    return {{"pid", orNull(process.pid)},
            {"parent_pid", orNull(process.parentPid)},
            {"name", process.name},
            {"command", process.command.empty() ? Json() : Json(process.command)},
            {"role", lane.role},
            {"lane", lane.name},
            {"start_s", secondsIn(run, process.life.from)},
            {"end_s", secondsIn(run, process.life.to)},
            {"readings", process.readings},
            {"ended", process.ended},
            {"exit_code", orNull(process.exitCode)},
            {"signal", orNull(process.signal)},
            {"peak_rss_bytes", orNull(process.peakRss)},
            {"peak_pss_bytes", orNull(process.peakPss)},
            {"peak_uss_bytes", orNull(process.peakUss)}};
}

Json toJson(const Run& run, const Lane& lane) {
    Json generations = Json::array();
    for (std::size_t i = 0; i < lane.generations.size() && !lane.folded; ++i) {
        const Generation& generation = lane.generations[i];
        const Shape& shape = generation.shape;
        const Growth* growth = generation.trend.ongoingGrowth();
        generations.push_back(
            {{"pid", pidOf(run, generation.process)},
             {"start_s", secondsIn(run, generation.life.from)},
             {"end_s", secondsIn(run, generation.life.to)},
             {"warm_up_end_s", shape.judged ? Json(toSeconds(shape.steady.from)) : Json()},
             {"baseline_bytes", shape.judged ? Json(shape.baseline) : Json()},
             {"bytes_per_s", generation.trend.decided() ? Json(growth ? growth->rate : 0.0) : Json()},
             {"given_back_bytes",
              i + 1 < lane.generations.size() ? Json(givenBack(generation, lane.generations[i + 1])) : Json()}});
    }
    return {{"name", lane.name}, {"role", lane.role}, {"folded", lane.folded}, {"generations", generations}};
}

const char* keyOfWitness(const Run& run, const Report& report) {
    static constexpr std::array kKeys{"", "live_heap", "heap", "owner", "outside_heap", "kernel", "count"};
    if (const Witness witness = report.verdict.evidence.witness; witness != Witness::Held)
        return kKeys.at(std::size_t(witness));
    return infoOf(run.has(Metric::Anonymous) || run.has(Metric::File) ? Metric::Anonymous : report.metric).key;
}

Json verdictJson(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const Trend& trend = verdict.trend;
    const bool measured = trend.course != Course::TooShort && !verdict.as<state::Peaked>();
    const bool hasRate = measured && !verdict.evidence.isBlind();
    Json causes = Json::array();
    for (const Cause& cause : verdict.causes) {
        Json types = Json::array();
        for (const auto& [type, share, shareOfObjects] : cause.types)
            types.push_back({{"type", type.name}, {"share", share}});
        const Json lines = linesJson(cause.lines);
        causes.push_back({{"name", cause.name},
                          {"dimension", keyOf(cause.dimension)},
                          {"line", lines.empty() ? Json() : lines[0]["line"]},
                          {"lines", lines},
                          {"types", types},
                          {"bytes_per_s", cause.rate},
                          {"share", std::min(1.0, cause.share)},
                          {"bound_bytes", orNull(cause.bound())},
                          {"length", cause.container ? Json(cause.container->length) : Json()}});
    }
    Json holders = Json::array();
    for (const Holder& holder : verdict.holders) {
        Json variables = Json::array();
        for (const auto& [name, bytes] : holder.heldBy)
            variables.push_back({{"name", name}, {"bytes", bytes}});
        holders.push_back({{"name", holder.plainName},
                           {"group", holder.name},
                           {"dimension", keyOf(holder.dimension)},
                           {"line", holder.line.empty() ? Json() : Json(holder.line)},
                           {"bytes", holder.bytes},
                           {"share", holder.share},
                           {"held_by", variables}});
    }
    const auto* peaked = verdict.as<state::Peaked>();
    const auto limit = peaked ? peaked->limit : std::nullopt;
    return {
        {"growing", orNull(verdict.growing())},
        {"bytes_per_s", orNull(verdict.bytesPerSecond())},
        {"per", run.per().empty() ? Json() : Json(run.per())},
        {"bytes_per_unit", orNull(verdict.bytesPerUnit)},
        {"summary", summaryOf(run, report)},
        {"state", kStateKeys.at(std::size_t(verdict.state()))},
        {"since_s", measured ? Json(toSeconds(trend.stretch.from)) : Json()},
        {"work_end_s", secondsIn(run, report.workEnd)},
        {"judged_on", measured ? Json(keyOfWitness(run, report)) : Json()},
        {"low_bytes_per_s", hasRate ? Json(trend.rate - trend.rateError) : Json()},
        {"high_bytes_per_s", hasRate ? Json(trend.rate + trend.rateError) : Json()},
        {"least_detectable_bytes_per_s", verdict.growth() ? Json(trend.resolution) : orNull(verdict.leastDetectable)},
        {"bound_bytes", orNull(verdict.bound())},
        {"limit_bytes", limit ? Json(limit->limit) : Json()},
        {"room_bytes", limit ? Json(limit->room) : Json()},
        {"next_step", nextStepOf(run, report)},
        {"causes", causes},
        {"holders", holders},
        {"lines_apart", linesJson(verdict.linesApart)}};
}

} // namespace

std::string groupsJson(const Run& run, Dimension dimension, TimeRange range, Metric metric,
                       const Breakdown& breakdown) {
    const auto listOf = [](const std::vector<GroupFigures>& groups) {
        Json list = Json::array();
        for (const GroupFigures& group : groups)
            list.push_back({{"name", group.name},
                            {"bytes", group.bytes},
                            {"count", orNull(group.count)},
                            {"change_bytes", orNull(group.change)},
                            {"error_bytes", orNull(group.error)},
                            {"estimated", group.estimated}});
        return list;
    };
    // Blocks and objects are sizes asked for, not resident sizes, so the remainder is no peer of theirs.
    std::vector<GroupFigures> groups = breakdown.groups;
    if (breakdown.remainder && !isFromStacks(dimension) && !isCounted(dimension))
        groups.push_back(*breakdown.remainder);
    rankGroups(groups);
    return printed(
        {{"by", keyOf(dimension)},
         {"from_s", secondsIn(run, range.from)},
         {"to_s", secondsIn(run, range.to)},
         {"since_attach", isFromStacks(dimension) && *run.sinceAttach()},
         {"metric", infoOf(metric).key},
         {"total_bytes", orNull(breakdown.total)},
         {"not_attributed_bytes", breakdown.total ? Json(breakdown.remainder.value_or(GroupFigures{}).bytes) : Json()},
         {"groups", listOf(groups)},
         {"not_resident", listOf(breakdown.apart)}});
}

Json toJson(std::span<const SpanFigures> spans) {
    Json list = Json::array();
    for (const SpanFigures& span : spans)
        list.push_back({{"name", span.name},
                        {"count", span.count},
                        {"kept_bytes", orNull(span.kept)},
                        {"peak_bytes", orNull(span.peak)},
                        {"error_bytes", span.kept ? Json(span.error) : Json()},
                        {"line", span.line.empty() ? Json() : Json(span.line)}});
    return list;
}

std::string spansJson(std::span<const SpanFigures> spans) {
    Json groups = toJson(spans);
    for (Json& group : groups)
        group["bytes"] = group["kept_bytes"]; // As any other dimension has it.
    return printed({{"by", keyOf(Dimension::Span)}, {"groups", groups}});
}

std::string reportJson(const Run& run, const Report& report) {
    return printed(toJson(run, report));
}

Json toJson(const Run& run, const Report& report) {
    static constexpr const char* kPeakSources[] = {"reading", "high_water", "estimate"};
    const auto& peak = report.peak;
    Json json{{"format", 1},
              {"command", run.info.command},
              {"source", run.info.source},
              {"started_at_epoch_s", run.info.startedAt ? Json(toSeconds(*run.info.startedAt)) : Json()},
              {"interval_s", run.isOneMoment() ? Json() : Json(secondsIn(run, run.info.interval))},
              {"stack_interval_bytes", orNull(run.info.stackInterval)},
              {"duration_s", secondsIn(run, run.info.duration)},
              {"axis", infoOf(run.info.axis).key},
              {"axis_length",
               run.info.axis == Axis::Seconds ? Json(toSeconds(run.info.duration)) : Json(run.info.duration.count())},
              {"complete", run.info.complete},
              {"live", run.info.live},
              {"metric", infoOf(report.metric).key},
              {"peak_bytes", peak ? Json(peak->at.value) : Json()},
              {"peak_s", peak ? Json(secondsIn(run, peak->at.time)) : Json()},
              {"peak_source", peak ? Json(kPeakSources[std::size_t(peak->source)]) : Json()},
              {"verdict", verdictJson(run, report)},
              {"processes", Json::array()},
              {"process_count", run.processCount()},
              {"rolled_up", Json::array()},
              {"replicas", toJson(report.replicas)},
              {"lanes", Json::array()},
              {"findings", Json::array()},
              {"marks", Json::array()},
              {"spans", toJson(report.spans)},
              {"notes", run.textsOf(event::kNote)},
              {"not_seen", blindSpots(run, report)}};
    for (const Process& process : run.processes)
        json["processes"].push_back(toJson(run, process, report.lanes.laneOf(process.id)));
    for (const RolledUpRole& role : run.rolledUp)
        json["rolled_up"].push_back({{"name", role.name},
                                     {"brief", role.brief},
                                     {"count", role.count},
                                     {"failed", role.failed},
                                     {"peak_rss_bytes", role.peakRss}});
    for (const Lane& lane : report.lanes.lanes)
        json["lanes"].push_back(toJson(run, lane));
    for (const Finding& finding : report.findings)
        json["findings"].push_back(toJson(run, finding));
    for (const Event& mark : run.events)
        if (mark.kind == event::kMark || mark.kind == event::kSpan)
            json["marks"].push_back(
                {{"text", mark.text}, {"start_s", toSeconds(mark.when.from)}, {"end_s", toSeconds(mark.when.to)}});
    return json;
}

} // namespace tidemark
