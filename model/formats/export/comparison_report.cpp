#include "model/formats/export/comparison_report.h"

#include "model/analysis/wording/comparison_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/core/text.h"
#include "model/formats/export/json.h"

#include <fmt/format.h>

namespace tidemark {

std::vector<TextRow> figuresTable(const Comparison& comparison) {
    std::vector<TextRow> rows{{"", comparison.a.name, comparison.b.name, "Change"}};
    for (const auto& row : figureRows(comparison))
        rows.emplace_back(row.begin(), row.end());
    return rows;
}

std::vector<TextRow> significantGroupsTable(const Comparison& comparison, std::size_t most) {
    std::vector<TextRow> rows{{groupingOf(comparison.dimension).label, comparison.a.name, comparison.b.name, "Change"}};
    for (const GroupDifference& group : comparison.groups)
        if (group.significant && rows.size() <= most)
            rows.push_back({group.name, formatSize(group.a), formatSize(group.b), formatChange(group.b - group.a)});
    return rows;
}

std::string comparisonText(const Comparison& comparison) {
    constexpr std::size_t kMostGroups = 20;
    const auto& [a, b] = std::tie(comparison.a.name, comparison.b.name);
    std::string text = conclusionOf(comparison) + "\n";
    for (const std::string& warning : comparison.warnings)
        text += "Note: " + warning + "\n";
    text += "\n" + textTable(figuresTable(comparison), "lrrr");

    for (const auto& [heading, findings] :
         {std::pair("Appeared", &comparison.appeared), {"Went away", &comparison.wentAway}}) {
        text += findings->empty() ? "" : fmt::format("\n{}\n", heading);
        for (const Finding& finding : *findings)
            text += "  " +
                    wordsFor(*(findings == &comparison.appeared ? comparison.b : comparison.a).run, finding).both() +
                    "\n";
    }
    for (const std::string& pattern : sharedNotchPatterns(comparison.a, comparison.b))
        text += "\n" + pattern + "\n";

    std::vector<TextRow> rows{{a, b, "Change", "", groupingOf(comparison.dimension).label}};
    for (const GroupDifference& group :
         std::span(comparison.groups).first(std::min(comparison.groups.size(), kMostGroups)))
        rows.push_back({formatSize(group.a), formatSize(group.b), formatChange(group.b - group.a),
                        group.significant ? "" : "not significant", printable(group.name)});
    if (rows.size() > 1 && comparison.ofMoments())
        text += "\n" + textTable(rows, "rrrll");
    else if (rows.size() > 1)
        text +=
            fmt::format("\nAt {} in {}, and at {} in {}\n{}",
                        formatPosition(comparison.moments[0], comparison.a.run->info.axis, 100ms), comparison.a.name,
                        formatPosition(comparison.moments[1], comparison.b.run->info.axis, 100ms), comparison.b.name,
                        textTable(rows, "rrrll"));
    return text;
}

std::string comparisonJson(const Comparison& comparison) {
    Json json{{"a", toJson(*comparison.a.run, *comparison.a.report)},
              {"b", toJson(*comparison.b.run, *comparison.b.report)},
              {"same_metric", comparison.alike},
              {"peak_change_bytes", orNull(comparison.peakChange())},
              {"peak_significant", comparison.peakDiffers},
              {"growth_significant", comparison.rateDiffers},
              {"outcome", kOutcomeKeys.at(std::size_t(comparison.outcome))},
              {"summary", conclusionOf(comparison)},
              {"warnings", comparison.warnings},
              {"appeared", Json::array()},
              {"went_away", Json::array()},
              {"matching_notches", sharedNotchPatterns(comparison.a, comparison.b)},
              {"by", keyOf(comparison.dimension)},
              {"a_at_s", toSeconds(comparison.moments[0])},
              {"b_at_s", toSeconds(comparison.moments[1])},
              {"groups", Json::array()}};
    json["a"]["steady_bytes"] = orNull(comparison.figures[0].steady);
    json["b"]["steady_bytes"] = orNull(comparison.figures[1].steady);
    json["a"]["kept_bytes"] = comparison.kept ? Json(comparison.kept->bytes[0]) : Json();
    json["b"]["kept_bytes"] = comparison.kept ? Json(comparison.kept->bytes[1]) : Json();
    for (const Finding& finding : comparison.appeared)
        json["appeared"].push_back(toJson(*comparison.b.run, finding));
    for (const Finding& finding : comparison.wentAway)
        json["went_away"].push_back(toJson(*comparison.a.run, finding));
    for (const GroupDifference& group : comparison.groups)
        json["groups"].push_back({{"name", group.name},
                                  {"b_name", group.nameInB.empty() ? Json() : Json(group.nameInB)},
                                  {"a_bytes", group.a},
                                  {"b_bytes", group.b},
                                  {"noise_bytes", group.noise},
                                  {"significant", group.significant}});
    return printed(json);
}

std::string checkText(const Side& side, const CheckResult& result) {
    std::string text;
    for (const Check& check : result.checks) {
        text += fmt::format("{}  {}\n", check.passed ? "ok  " : "FAIL", summaryOf(side, check));
        std::vector<TextRow> rows;
        rows.reserve(check.spans.size() + check.groups.size());
        const bool ofPeak = check.kind == Check::Kind::Peak || check.kind == Check::Kind::BaselinePeak;
        for (const SpanFigures& span : check.spans)
            rows.push_back({"    ", formatChange(ofPeak ? *span.peak : *span.kept),
                            printable(span.name) + (ofPeak || span.line.empty() ? "" : ", at " + span.line)});
        for (const GroupFigures& group : check.groups)
            rows.push_back(
                {"    ", group.change ? formatChange(*group.change) : formatSize(group.bytes), printable(group.name)});
        text += textTable(rows, "lrl");
    }
    if (const RunInfo& info = side.run->info; info.live)
        text += fmt::format("It is still being recorded, so this is of its first {}.\n", formatDuration(info.duration));
    return text;
}

std::string checkJson(const Side& side, const CheckResult& result) {
    Json json{{"passed", result.passed()},
              {"live", side.run->info.live},
              {"by", keyOf(result.dimension)},
              {"checks", Json::array()}};
    for (const Check& check : result.checks) {
        Json groups = Json::array();
        for (const GroupFigures& group : check.groups)
            groups.push_back({{"name", group.name}, {"bytes", group.bytes}, {"change_bytes", orNull(group.change)}});
        json["checks"].push_back({{"name", Check::kNames.at(std::size_t(check.kind))},
                                  {"passed", check.passed},
                                  {"value", check.value},
                                  {"limit", check.limit},
                                  {"summary", summaryOf(side, check)},
                                  {"groups", groups},
                                  {"spans", toJson(check.spans)}});
    }
    return printed(json);
}

} // namespace tidemark
