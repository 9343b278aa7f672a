#include "app/cli/commands.h"
#include "app/cli/moment_options.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/analysis/diagnosis/report.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/holders/touched_mappings.h"
#include "model/core/error.h"
#include "model/core/kinds.h"
#include "model/core/text.h"
#include "model/formats/export/report_json.h"
#include "model/formats/export/report_text.h"
#include "model/formats/rules_file.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostRows = 30;

std::string groupsText(const Run& run, Dimension dimension, const HeapQuestion& question, Metric metric,
                       const Breakdown& breakdown) {
    const std::vector<GroupFigures>& groups = breakdown.groups;
    const bool changes = question.kind == HeapQuestion::Kind::Changed;
    std::vector<TextRow> rows{{"Size", changes ? "Change" : "", isFromStacks(dimension) ? "Error" : "",
                               isFromStacks(dimension) ? "Blocks"
                               : isCounted(dimension)  ? "Objects"
                                                       : "",
                               groupingOf(dimension).label}};
    std::vector shown(groups.begin(), groups.begin() + std::min(groups.size(), kMostRows));
    if (breakdown.remainder)
        shown.push_back(*breakdown.remainder);
    if (breakdown.total)
        shown.push_back({fmt::format("= {}", infoOf(metric).label), *breakdown.total});
    shown.insert(shown.end(), breakdown.apart.begin(), breakdown.apart.end());
    for (const GroupFigures& group : shown)
        rows.push_back({(group.estimated ? "~" : "") + formatSize(group.bytes),
                        group.change ? formatChange(*group.change) : "",
                        !group.error        ? ""
                        : *group.error == 0 ? "exact"
                                            : "±" + formatSize(*group.error),
                        group.count ? std::to_string(*group.count) : "", printable(group.name)});
    return describeQuestion(run, question, isFromStacks(dimension) ? std::nullopt : std::optional(metric)) + "\n" +
           (groups.empty() && breakdown.apart.empty() ? "  Nothing.\n" : textTable(rows, "rrrrl")) +
           (breakdown.remainder && breakdown.remainder->bytes < 0 ? fmt::format("  {}\n", kWhyGroupsExceed) : "") +
           (std::ranges::any_of(shown, &GroupFigures::estimated) ? fmt::format("  ~ {}\n", kWhatIsEstimated) : "") +
           (groups.size() > kMostRows
                ? fmt::format("  and {} smaller; --json lists them all\n", groups.size() - kMostRows)
                : "");
}

/// The moment of a job's peak as its report has it, where mappings that it never touched would make a difference.
std::optional<Time> peakOfJob(const Run& run, const ReadingOptions& reading, const std::string& path) {
    if (touchedOf(run).highest() + kMiB > trackedOf(run, ProcessId::Tree).highest())
        return {};
    const Run whole = reading.open(path);
    const Report report = analyse(whole, Sensitivity::Normal, stacksOf(whole));
    const auto* peaked = report.verdict.as<state::Peaked>();
    return peaked ? std::optional(peaked->moment) : std::nullopt;
}

} // namespace

int groupsCommand(const Arguments& arguments) {
    Options options("groups", "FILE --by DIMENSION [OPTIONS]",
                    "Lists who held the memory at a moment, or what changed in a range.");
    std::string by;
    bool json = false;
    options.text("--by", "DIMENSION", by, groupingKeys());
    MomentOptions moment(options);
    std::string rules;
    options.text("--rules", "FILE", rules, "Merge groups by your own rules, one \"group = pattern\" to a line");
    options.flag("--json", json, "Print JSON");
    ReadingOptions reading;
    reading.declareImport(options);
    const std::string path = options.parse(arguments, 1, 1).front();
    const Dimension dimension = dimensionNamed(by);
    SeriesChoice choice;
    choice.dimensions = {Dimension::Kind, Dimension::Machine, Dimension::Activity}; // These say when work ends.
    if (dimension == Dimension::Span && (moment.given() || !rules.empty()))
        throw Error("--by span is of the whole run", "Leave out --at, --from, --to, --pid and --rules.");
    if (!isFromStacks(dimension))
        choice.dimensions.insert(dimension);
    choice.censuses = isCounted(dimension);
    Run run = reading.open(path, choice);
    requireDimension(run, dimension);
    if (dimension == Dimension::Span) {
        const std::vector<SpanFigures> spans = spansOf(run, lanesOf(run, Sensitivity::Normal), stacksOf(run));
        print(json ? spansJson(spans)
                   : "Kept is what was allocated within it, and still live at the end of the work\n" +
                         spansText(run, spans, kMostRows));
        return 0;
    }

    const Metric metric = groupingOf(dimension).metric.value_or(headlineMetric(run));
    const auto unlessStacks = isFromStacks(dimension) ? std::nullopt : std::optional(metric);
    moment.readCloser(run, unlessStacks, reading.importing());
    HeapQuestion question = asMeasured(run, dimension, moment.questionFor(run, unlessStacks));
    if (question.kind == HeapQuestion::Kind::Allocated && dimension == Dimension::Thread)
        throw Error("--allocated is not kept for each thread", "Use --by site or library.");
    StackSource stacks = stacksOf(run);
    if (const auto peak = isFromStacks(dimension) && moment.isPeak() ? peakOfJob(run, reading, path) : std::nullopt) {
        question.range = {*peak, *peak};
        stacks = touchedOnly(run, stacks);
    }
    const bool changes = question.kind == HeapQuestion::Kind::Changed;
    const auto figures =
        isFromStacks(dimension)
            ? figuresOf(run, stacks.answer(question), dimension, changes)
            : figuresOf(groupsOf(run, lanesOf(run, {}), dimension, metric, question.process), question.range);
    const bool hasTotal = changes || question.kind == HeapQuestion::Kind::Live;
    const Breakdown breakdown =
        breakdownOf(regrouped(figures, parseGroupRules(rules.empty() ? "" : readRulesText(rules))),
                    hasTotal ? totalOf(run, metric, question.process) : Series(), question.range);
    print(json ? groupsJson(run, dimension, question.range, metric, breakdown)
               : groupsText(run, dimension, question, metric, breakdown));
    return 0;
}

} // namespace tidemark
