#include "model/analysis/diagnosis/explanation.h"

#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/holders/exact_owners.h"
#include "model/analysis/holders/own_code.h"
#include "model/core/error.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostStacks = 3;
constexpr std::size_t kMostContents = 6;
/// Of a stack that has none of the user's frames.
constexpr std::size_t kMostForeignFrames = 8;
constexpr double kSmallestGroupRise = 64 * kKiB;
/// In the order in which a name is looked for.
constexpr const char* kSearched[] = {"owner", "line",    "type",   "site",   "reported",
                                     "kind",  "library", "thread", "process"};

/// The user's frames and the library call beneath them, with each run of other frames as one.
std::vector<ShownFrame> shownFrames(const StackTable& table, OwnCode& code, StackId stack) {
    const StackId line = code.ownLineOf(stack);
    std::vector<ShownFrame> shown;
    for (StackId node = code.sites().siteOf(stack); node != StackId::None; node = table.node(node).caller) {
        const SourceFrame& frame = table.frame(table.node(node).frame);
        const bool own = code.isOwn(node, line);
        if (!own && !shown.empty() && code.sites().isPlumbing(node))
            continue;
        const std::string module = printable(baseName(frame.module));
        if (own || shown.empty() || (line == StackId::None && shown.size() < kMostForeignFrames))
            shown.push_back({printable(code.labelOf(node)), own, 0, frame.file, frame.line});
        else if (shown.back().folded == 0)
            shown.push_back({module, false, 1});
        else
            ++shown.back().folded;
    }
    return shown;
}

void addStacks(const Run& run, const StackSource& source, Explanation& result) {
    const std::string_view key = result.dimension->key;
    const std::string& wanted =
        result.dimension->fromStacks || !result.cause ? result.figures.name : result.cause->place.line;
    if (!source.answer || !run.has("site") || !(result.dimension->fromStacks || result.cause))
        return;
    const Time end = std::min(result.work.to, heapEndOf(run, ProcessId::Tree));
    const HeapProfile profile = source.answer({HeapQuestion::Kind::Changed, {std::min(result.work.from, end), end}});
    OwnCode code(*profile.stacks, run.ownCode());
    std::map<std::vector<ShownFrame>, std::pair<Bytes, Bytes>> sums;
    for (const HeapProfile::Entry& entry : profile.entries) {
        const std::string name = key == "site"      ? code.sites().siteName(entry.stack)
                                 : key == "library" ? code.sites().libraryName(entry.stack)
                                 : key == "thread"  ? profile.threads[entry.thread]
                                                    : code.labelOf(code.lineOf(entry.stack));
        if (name != wanted && printable(name) != wanted)
            continue;
        auto& [change, bytes] = sums[shownFrames(*profile.stacks, code, entry.stack)];
        change += entry.amount.bytes;
        bytes += entry.liveAtEnd.bytes;
    }
    for (const auto& [frames, sum] : sums)
        if (sum.second > 0)
            result.stacks.push_back({sum.second, sum.first, frames});
    std::ranges::stable_sort(result.stacks, std::greater(),
                             [&](const ShownStack& stack) { return result.cause ? *stack.change : stack.bytes; });
    result.stacks.resize(std::min(result.stacks.size(), kMostStacks));
    if (result.stacks.empty())
        return;
    const std::vector<ShownFrame>& frames = result.stacks.front().frames;
    if (const auto own = std::ranges::find(frames, true, &ShownFrame::own); own != frames.end()) {
        result.line = *own;
        result.source = sourceAt(run, own->file, own->line);
    }
}

/// The steps of a path such as `app.STATE["jobs"].done`.
std::vector<std::string> stepsOf(const std::string& path) {
    std::vector<std::string> steps{""};
    bool inKey = false;
    for (const char c : path) {
        inKey ^= c == '"';
        if (!inKey && (c == '[' || (c == '.' && (steps.size() > 1 || steps.back().find('.') != std::string::npos))))
            steps.emplace_back();
        steps.back() += c;
    }
    return steps;
}

void addObjects(const Run& run, Explanation& result) {
    const std::string_view key = objects::withoutPrefix(result.dimension->key);
    const std::string& name = result.figures.name;
    GroupParts parts;
    for (const auto& [holding, series] : run.seriesIn(objects::kHoldings)) {
        const std::size_t at = holding.group.find(objects::kHeldBy);
        const std::string type = holding.group.substr(0, at);
        const std::string owner = at == std::string::npos ? "" : holding.group.substr(at + objects::kHeldBy.size());
        if (key == objects::kTypes && type == name)
            parts[exactName(run, owner)].push_back(series);
        else if (key == objects::kOwners && (owner == name || exactName(run, owner) == name || liesWithin(name, owner)))
            parts[type].push_back(series);
    }
    result.contents = figuresOf(groupsFrom(parts), measuredRange(run, *result.dimension, result.work));
    result.contents.resize(std::min(result.contents.size(), kMostContents));
    if (key != objects::kOwners)
        return;
    for (const Event& chain : run.events)
        if (chain.kind == event::kChain && chain.text.starts_with(name + '\n'))
            result.chain = stackOf(chain);
    if (result.chain.empty() && !result.contents.empty()) {
        result.chain = name.find(' ') == std::string::npos ? stepsOf(printable(name)) : std::vector{printable(name)};
        result.chain.push_back(printable(result.contents.front().name));
    }
}

} // namespace

TimeRange workOf(const Report& report) {
    const Verdict& verdict = report.verdict;
    // Where processes follow each other, the total is that of the last.
    const Time start =
        verdict.growing == true && verdict.restarts == 0 ? verdict.trend.stretch.from : report.total.steady.from;
    return {std::min(start, report.workEnd), report.workEnd};
}

std::vector<Group> groupsOf(const Run& run, const Report& report, const StackSource& stacks, const Dimension& dimension,
                            ProcessId process) {
    return dimension.key == std::string_view("line")
               ? lineGroupsOf(run, stacks, process)
               : groupsOf(run, report.lanes, dimension, dimension.metric.value_or(report.metric), process);
}

const Dimension& explainingDimension(const Run& run, const Report& report) {
    if (const auto& causes = report.verdict.causes; !causes.empty())
        return dimensionNamed(causes.front().dimension);
    if (report.verdict.copied > 0 || report.verdict.slack > 0)
        return dimensionNamed("kind");
    // Unless a collected runtime gave stacks of its own, nearly all that the agent saw is the runtime's.
    const bool hasLines =
        run.runtimeOf(ProcessId::Tree).empty() || run.has(runtime_heap::kDimension, runtime_heap::kSampled);
    for (const char* key : {"reported", "owner", "line", "type"})
        if (hasDimension(run, dimensionNamed(key)) && (hasLines || key != std::string_view("line")))
            return dimensionNamed(key);
    return dimensionNamed(run.has("kind") && !isTree(run) ? "kind" : "process");
}

const Group* groupShownAs(std::span<const Group> groups, const std::string& name) {
    const auto group = std::ranges::find(groups, name, [](const Group& each) { return printable(each.name); });
    return group == groups.end() ? nullptr : &*group;
}

const Group* blamedAmong(std::span<const Group> groups, const Verdict& verdict) {
    for (const Cause& cause : verdict.causes)
        for (const std::string& name : {cause.name, cause.place.line})
            if (const Group* group = groupShownAs(groups, name))
                return group;
    return nullptr;
}

Explanation explain(const Run& run, const Report& report, const StackSource& stacks, const Dimension& dimension,
                    const Group& group) {
    Explanation result{&dimension, {group.name}, workOf(report), group.series};
    const TimeRange measured =
        measuredRange(run, dimension, {result.work.from, std::min(result.work.to, group.series.end())});
    result.measuredAt = measured.to;
    if (const auto figures = figuresOf(std::span(&group, 1), measured); !figures.empty())
        result.figures = figures.front();
    result.trend = trendOf(readingsOf(group.series, result.work, run.info.spacing()),
                           {.fromStart = false, .smallestRise = kSmallestGroupRise, .fewestReadings = 5});
    for (const Cause& cause : report.verdict.causes)
        if (!result.cause && (cause.name == printable(group.name) || cause.place.line == printable(group.name)))
            result.cause = cause;
    addStacks(run, stacks, result);
    addObjects(run, result);
    return result;
}

Explanation explain(const Run& run, const Report& report, const StackSource& stacks, const Dimension* dimension,
                    const std::string& name) {
    if (name.empty()) {
        const Dimension& chosen = dimension ? *dimension : explainingDimension(run, report);
        const std::vector<Group> groups = groupsOf(run, report, stacks, chosen);
        const std::vector<GroupFigures> ranked = figuresOf(groups, measuredRange(run, chosen, workOf(report)));
        const Group* group = blamedAmong(groups, report.verdict);
        if (!group && !ranked.empty())
            group = groupShownAs(groups, printable(ranked.front().name));
        if (!group)
            throw Error("this run has no group to explain", kNeedsStacks);
        return explain(run, report, stacks, chosen, *group);
    }
    std::vector<std::pair<const Dimension*, Group>> partial;
    for (const char* key : dimension ? std::span(&dimension->key, 1) : std::span(kSearched)) {
        const Dimension& searched = dimensionNamed(key);
        const bool first = partial.empty();
        for (const Group& group :
             hasDimension(run, searched) ? groupsOf(run, report, stacks, searched) : std::vector<Group>()) {
            if (group.name == name)
                return explain(run, report, stacks, searched, group);
            if (first && group.name.find(name) != std::string::npos)
                partial.emplace_back(&searched, group);
        }
    }
    if (partial.size() == 1)
        return explain(run, report, stacks, *partial.front().first, partial.front().second);
    std::vector<std::string> names;
    for (const auto& [where, group] : std::span(partial).first(std::min(partial.size(), kMostContents)))
        names.push_back(quote(group.name));
    throw partial.empty() ? Error("this run has no group named " + quote(name), "tidemark groups lists them.")
                          : Error(fmt::format("{} is in the names of {} groups", quote(name), partial.size()),
                                  fmt::format("The largest are {}.", fmt::join(names, ", ")));
}

} // namespace tidemark
