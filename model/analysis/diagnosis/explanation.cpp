#include "model/analysis/diagnosis/explanation.h"

#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/diagnosis/places.h"
#include "model/analysis/holders/object_groups.h"
#include "model/core/error.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostStacks = 3;
constexpr Bytes kFirstStackToLeast = 10;
constexpr std::size_t kMostContents = 6;
constexpr double kSmallestGroupRise = 64 * kKiB;
/// A cause and the whole are measured apart, and so differ by a few percent anyway.
constexpr double kMoreThanAll = 1.1;
/// In the order in which a name is looked for.
constexpr std::array kSearched{Dimension::Owner,    Dimension::Line, Dimension::Type,   Dimension::Site,
                               Dimension::Reported, Dimension::Kind, Dimension::Kernel, Dimension::Library,
                               Dimension::Thread,   Dimension::Span, Dimension::Process};

/// What each stack holds, and how that has changed.
using StackSizes = std::map<StackId, std::pair<Bytes, Bytes>>;

void showStacks(const Run& run, OwnCode& code, const StackSizes& sizes, Explanation& result) {
    // What no name holds may have been lost by the interpreter itself.
    const bool withRuntime = result.ownerKind && isUnreached(*result.ownerKind);
    std::map<std::vector<ShownFrame>, ShownStack> sums;
    for (const auto& [stack, size] : sizes) {
        ShownStack& sum = sums[shownFrames(code, stack, withRuntime)];
        sum.bytes += size.first;
        sum.change = sum.change.value_or(0) + size.second;
    }
    for (const auto& [frames, sum] : sums)
        if (sum.bytes > 0)
            result.stacks.push_back({sum.bytes, sum.change, frames});
    const auto weightOf = [&](const ShownStack& stack) {
        return result.cause || result.trend.ongoingGrowth() ? *stack.change : stack.bytes;
    };
    std::ranges::stable_sort(result.stacks, std::greater(), weightOf);
    // The heaviest line comes first, though another may have the heaviest single stack.
    if (!result.lines.empty())
        if (const auto first = std::ranges::find_if(
                result.stacks,
                [&](const ShownStack& stack) {
                    return std::ranges::count(stack.frames, result.lines.front().name, &ShownFrame::label) > 0;
                });
            first != result.stacks.end())
            std::rotate(result.stacks.begin(), first, first + 1);
    result.stacks.resize(std::min(result.stacks.size(), kMostStacks));
    if (result.stacks.empty())
        return;
    const Bytes least = weightOf(result.stacks.front()) / kFirstStackToLeast;
    const auto minor = std::remove_if(result.stacks.begin() + 1, result.stacks.end(),
                                      [&](const ShownStack& stack) { return weightOf(stack) < least; });
    result.stacks.erase(minor, result.stacks.end());
    const std::vector<ShownFrame>& frames = result.stacks.front().frames;
    if (const auto own = std::ranges::find(frames, true, &ShownFrame::own); own != frames.end()) {
        result.line = *own;
        result.source = sourceAt(run, own->file, own->line);
    }
    for (const auto& [stack, sum] : sums)
        if (const auto own = std::ranges::find(stack, true, &ShownFrame::own);
            result.line && own != stack.end() && own->file == result.line->file && sum.bytes > 0)
            result.lineSizes[own->line] += sum.bytes;
}

/// For a group of a dimension that comes from the stacks.
void addStacksOf(const Run& run, const StackSource& source, Dimension dimension, const std::string& wanted,
                 Explanation& result) {
    if (!source.answer || !run.has(Dimension::Site))
        return;
    const Time last = result.work.length() > Time::zero() ? heapEndOf(run, result.process) : result.work.to;
    const Time end = std::min(isCounted(result.dimension) ? result.measuredAt : result.work.to, last);
    const HeapProfile profile =
        source.answer({HeapQuestion::Kind::Changed, {std::min(result.work.from, end), end}, result.process});
    OwnCode code(*profile.stacks, run.ownCode());
    StackSizes sizes;
    for (const HeapProfile::Entry& entry : profile.entries) {
        const std::string name = dimension == Dimension::Site      ? code.sites().siteName(entry.stack)
                                 : dimension == Dimension::Library ? code.sites().libraryName(entry.stack)
                                 : dimension == Dimension::Thread  ? profile.threads[entry.thread]
                                                                   : code.labelOf(code.lineOf(entry.stack));
        if (name != wanted && printable(name) != wanted)
            continue;
        sizes[entry.stack].first += entry.liveAtEnd.bytes;
        sizes[entry.stack].second += entry.amount.bytes;
    }
    showStacks(run, code, sizes, result);
}

/// For an owner or a type: the stacks of its own objects.
void addJoinedStacks(const Run& run, const StackTable& table, const CensusTable& holdings,
                     const std::vector<HoldingKey>& keys, TimeRange range, Explanation& result) {
    StackSizes sizes;
    Bytes whole = 0;
    for (const ProcessCounts& counts : result.process == ProcessId::Tree ? withoutInherited(run, holdings) : holdings) {
        if (result.process != ProcessId::Tree && counts.process != result.process)
            continue;
        const Interpolation interpolation(run, counts);
        for (const auto& [index, group] : counts.groups) {
            const StackId stack = keys[index].stack;
            if (!table.contains(stack))
                continue;
            const Series drawn = interpolation.of(group.bytes);
            const Bytes bytes = drawn.valueAt(range.to).value_or(0);
            sizes[stack].first += bytes;
            sizes[stack].second += bytes - drawn.valueAt(range.from).value_or(0);
            whole += bytes;
        }
    }
    OwnCode code(table, run.ownCode());
    std::map<StackId, double> shares;
    for (const auto& [stack, size] : sizes)
        if (size.first > 0)
            shares[stack] = double(size.first) / double(whole);
    result.lines = result.cause ? result.cause->lines : placesOf(code, shares);
    if (!result.lines.empty())
        showStacks(run, code, sizes, result);
}

void addObjects(const Run& run, const Report& report, const StackSource& stacks, TimeRange range, Explanation& result) {
    const ObjectGroups groups(run, report.lanes, result.dimension);
    const auto group = groups.groupNamed(result.figures.name);
    if (!group)
        return;
    const bool isOwner = groups.what() == Dimension::Owner;
    std::vector<HoldingKey> keys;
    const CensusTable holdings = groups.holdingsOf({*group}, keys);
    std::optional<ObjectGroups> owners;
    if (!isOwner)
        owners.emplace(run, report.lanes, Dimension::Owner);
    const auto otherName = [&](int index) {
        const HoldingKey& key = keys[index];
        if (isOwner)
            return key.type == TypeId::Unknown ? "" : run.objectNames[key.type].name;
        return key.owner == OwnerId::Unknown ? "" : owners->nameOf(*owners->groupOf(key));
    };
    result.contents = figuresOf(groupsIn(run, holdings, otherName, result.process), range);
    fitInto(result.figures, result.contents);
    result.contents.resize(std::min(result.contents.size(), kMostContents));
    if (isOwner) {
        result.ownerKind = run.objectNames[OwnerId(*group)].kind;
        const std::string bulk = result.contents.empty() ? "" : result.contents.front().name;
        if (!isUnreached(*result.ownerKind) && result.ownerKind != OwnerKind::Untold)
            std::ranges::transform(chainOf(run, OwnerId(*group), bulk), std::back_inserter(result.chain),
                                   [](const std::string& link) { return printable(link); });
    }
    if (const auto table = stacks.tableOf(run))
        addJoinedStacks(run, *table, holdings, keys, range, result);
}

void addStacksOfSpan(const Run& run, const Report& report, const StackSource& stacks, Explanation& result) {
    const std::string name = result.figures.name;
    const auto table = stacks.tableOf(run);
    Explanation kept =
        table ? explainStacks(run, *table, stacksKeptBy(run, report.lanes, stacks, name)) : Explanation();
    kept.dimension = Dimension::Span;
    kept.figures.name = name;
    kept.series = result.series;
    kept.work = result.work;
    kept.measuredAt = result.work.to;
    result = std::move(kept);
}

} // namespace

TimeRange workOf(const Report& report) {
    const Verdict& verdict = report.verdict;
    if (const auto* peaked = verdict.as<state::Peaked>())
        return {peaked->moment, peaked->moment};
    // Where processes follow each other, the total is that of the last.
    const Time start =
        verdict.growth() && verdict.restarts == 0 ? verdict.trend.stretch.from : report.total.steady.from;
    return {std::min(start, report.workEnd), report.workEnd};
}

std::vector<Group> groupsOf(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                            ProcessId process) {
    if (dimension == Dimension::Span)
        return groupsOfSpans(report.spans);
    return dimension == Dimension::Line
               ? lineGroupsOf(run, stacks, process, {workOf(report).to})
               : groupsOf(run, report.lanes, dimension, groupingOf(dimension).metric.value_or(report.metric), process);
}

Dimension explainingDimension(const Run& run, const Report& report) {
    if (isToldBySpans(run, report) && report.spans.front().keptMuch())
        return Dimension::Span;
    if (const auto& causes = report.verdict.causes; !causes.empty())
        return causes.front().dimension;
    if (report.verdict.copied > 0 || report.verdict.slack > 0)
        return Dimension::Kind;
    if (report.verdict.reserved > 0 && run.has(Dimension::Site))
        return Dimension::Line;
    for (const Holder& holder : run.has(Dimension::Reported) ? std::span<const Holder>() : report.verdict.holders)
        if (holder.dimension != Dimension::Kind)
            return holder.dimension;
    // Unless a collected runtime gave stacks of its own, nearly all that the agent saw is the runtime's.
    const bool hasLines = run.runtimeOf(ProcessId::Tree).empty() || run.has(Dimension::Runtime, runtime_heap::kSampled);
    for (const Dimension dimension : {Dimension::Reported, Dimension::Owner, Dimension::Line, Dimension::Type})
        if (hasDimension(run, dimension) && (hasLines || dimension != Dimension::Line))
            return dimension;
    return run.has(Dimension::Kind) && !isTree(run) ? Dimension::Kind : Dimension::Process;
}

const Group* groupShownAs(std::span<const Group> groups, const std::string& name) {
    const auto group = std::ranges::find(groups, name, [](const Group& each) { return printable(each.name); });
    return group == groups.end() ? nullptr : &*group;
}

const Group* blamedAmong(std::span<const Group> groups, const Verdict& verdict) {
    for (const Cause& cause : verdict.causes)
        for (const std::string& name : {cause.name, cause.lines.empty() ? "" : cause.lines.front().name})
            if (const Group* group = groupShownAs(groups, name))
                return group;
    for (const Holder& holder : verdict.holders)
        if (const Group* group = groupShownAs(groups, holder.name))
            return group;
    for (const Place& line : verdict.linesApart)
        if (const Group* group = groupShownAs(groups, line.name))
            return group;
    return nullptr;
}

Explanation explain(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                    const Group& group, std::optional<TimeRange> range, ProcessId process) {
    Explanation result{dimension, {group.name}, range.value_or(workOf(report)), group.series};
    result.process = process;
    const Time from = range ? range->from : fromNextCensus(run, dimension, result.work).from;
    const TimeRange measured = measuredRange(run, dimension, {from, std::min(result.work.to, group.series.end())});
    result.measuredAt = measured.to;
    if (const auto figures = figuresOf(std::span(&group, 1), measured); !figures.empty())
        result.figures = figures.front();
    result.trend =
        trendOf(readingsOf(group.series, result.work, run.info.spacing()),
                {.fromStart = false, .smallestRise = kSmallestGroupRise, .fewestReadings = 5, .mayBeTrimmed = true});
    const Verdict& verdict = report.verdict;
    if (const auto cause = std::ranges::find(verdict.causes, printable(group.name), &Cause::name);
        cause != verdict.causes.end() && !cause->isRest && verdict.growth())
        result.cause = *cause;
    result.outgrowsWhole = result.cause && result.cause->rate > kMoreThanAll * verdict.bytesPerSecond().value_or(0);
    if (dimension == Dimension::Span)
        addStacksOfSpan(run, report, stacks, result);
    else if (isFromStacks(dimension))
        addStacksOf(run, stacks, dimension, group.name, result);
    else if (isCounted(dimension))
        addObjects(run, report, stacks, measured, result);
    else if (result.cause && !result.cause->lines.empty())
        addStacksOf(run, stacks, Dimension::Line, result.cause->lines.front().name, result);
    if (result.cause && result.stacks.empty() && !verdict.linesApart.empty()) {
        addStacksOf(run, stacks, Dimension::Line, verdict.linesApart.front().name, result);
        result.stacksApart = !result.stacks.empty();
    }
    return result;
}

Explanation explainStacks(const Run& run, const StackTable& table, const std::map<StackId, Bytes>& sizes) {
    Explanation result{Dimension::Line};
    StackSizes shown;
    for (const auto& [stack, bytes] : sizes) {
        shown[stack] = {bytes, 0};
        result.figures.bytes += bytes;
    }
    std::map<StackId, double> shares;
    for (const auto& [stack, bytes] : sizes)
        shares[stack] = double(bytes) / double(result.figures.bytes);
    OwnCode code(table, run.ownCode());
    result.lines = placesOf(code, shares);
    showStacks(run, code, shown, result);
    return result;
}

Explanation explain(const Run& run, const Report& report, const StackSource& stacks, std::optional<Dimension> dimension,
                    const std::string& name) {
    if (name.empty()) {
        const Dimension chosen = dimension ? *dimension : explainingDimension(run, report);
        const std::vector<Group> groups = groupsOf(run, report, stacks, chosen);
        const std::vector<GroupFigures> ranked = figuresOf(groups, measuredRange(run, chosen, workOf(report)));
        const Group* group =
            chosen == Dimension::Span && !groups.empty() ? &groups.front() : blamedAmong(groups, report.verdict);
        if (!group && !ranked.empty())
            group = groupShownAs(groups, printable(ranked.front().name));
        if (!group)
            throw Error("this run has no group to explain", kNeedsStacks);
        return explain(run, report, stacks, chosen, *group);
    }
    std::vector<std::pair<Dimension, Group>> partial;
    for (const Dimension searched : dimension ? std::span<const Dimension>(&*dimension, 1) : kSearched) {
        const bool first = partial.empty();
        for (const Group& group :
             hasDimension(run, searched) ? groupsOf(run, report, stacks, searched) : std::vector<Group>()) {
            if (group.name == name)
                return explain(run, report, stacks, searched, group);
            if (first && group.name.find(name) != std::string::npos)
                partial.emplace_back(searched, group);
        }
    }
    if (partial.size() == 1)
        return explain(run, report, stacks, partial.front().first, partial.front().second);
    std::vector<std::string> names;
    for (const auto& [where, group] : std::span(partial).first(std::min(partial.size(), kMostContents)))
        names.push_back(quote(group.name));
    throw partial.empty() ? Error("this run has no group named " + quote(name), "tidemark groups lists them.")
                          : Error(fmt::format("{} is in the names of {} groups", quote(name), partial.size()),
                                  fmt::format("The largest are {}.", fmt::join(names, ", ")));
}

} // namespace tidemark
