#include "model/analysis/diagnosis/jump_owners.h"

#include "model/analysis/holders/census_table.h"
#include "model/analysis/holders/sites.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostOwnedJumps = 100;
constexpr Bytes kSmallestOwnedJump = kMiB;
/// A look at the variables is repeated within this time.
constexpr Time kLastLookAfter = 500ms;

/// An owner that gained much more had other things happen to it meanwhile.
bool accountsFor(Bytes gain, const Finding& jump) {
    return 2 * gain >= *jump.bytes && 2 * gain <= 3 * *jump.bytes;
}

/// Whether the memory moved so little that, even on both sides of the jump together, no gain could account for it.
bool stoodStill(const Run& run, const Finding& jump, TimeRange range) {
    const Extremes resident = run.seriesOf(Metric::Rss, jump.process).extremes(range);
    return resident.known() && 4 * (resident.highest - resident.lowest) < *jump.bytes;
}

std::optional<JumpOwner> gainerSince(Time before, std::span<const Time> later, const Run& run,
                                     const ProcessCounts& counts, const Finding& jump) {
    std::optional<JumpOwner> best;
    for (const auto& [id, group] : counts.groups)
        for (const Time time : later)
            if (const Bytes gain = group.at(time).bytes - group.at(before).bytes;
                run.objectNames[OwnerId(id)].kind != OwnerKind::Untold && accountsFor(gain, jump) &&
                (!best || gain > best->bytes))
                best = {printable(plainNameOf(run.objectNames, OwnerId(id))), gain};
    return best;
}

std::optional<JumpOwner> ownerByCensus(const Run& run, const ProcessCounts& counts, const Finding& jump) {
    const std::vector<Time>& times = counts.times;
    const auto within = std::ranges::upper_bound(times, jump.when.from);
    const auto after = std::ranges::lower_bound(times, jump.when.to);
    const bool isStep = jump.kind() == FindingKind::Step;
    if (within == times.begin() || (isStep && after == times.end()))
        return {};
    auto before = within - 1;
    auto first = isStep ? after : within;
    const auto end = isStep ? after + 1 : after;
    if (auto owner = gainerSince(*before, {first, end}, run, counts, jump))
        return owner;

    // A census takes a while and bears the time of the reading before it, so it may have run into the jump. And one
    // right after a step may come before the new objects are given to their owner. The next ones out are clear of that.
    if (before != times.begin() && stoodStill(run, jump, {before[-1], jump.when.from})) {
        first = isStep ? first : before;
        --before;
    }
    const bool oneMore = isStep && end != times.end() && stoodStill(run, jump, {jump.when.to, *end});
    return gainerSince(*before, {first, oneMore ? end + 1 : end}, run, counts, jump);
}

/// What each look found in each variable, of the blocks from the jump's first site.
using Looks = std::map<Time, std::map<std::string, Bytes>>;

/// What the last look before the jump found in a variable, less all that the process has given back since.
Bytes heldBefore(const Run& run, const Looks& looks, const Finding& jump, const std::string& variable) {
    const auto within = looks.lower_bound(jump.when.from);
    if (within == looks.begin())
        return 0;
    const auto& [time, variables] = *std::prev(within);
    const auto held = variables.find(variable);
    const Series& resident = run.seriesOf(Metric::Rss, jump.process);
    const auto atStart = resident.valueAt(jump.when.from);
    if (held == variables.end() || !atStart)
        return 0;
    const Bytes givenBack = resident.extremes(TimeRange{time, jump.when.from}).highest - *atStart;
    return std::max<Bytes>(0, held->second - givenBack);
}

std::optional<JumpOwner> ownerByLook(const Run& run, const StackTable& table, const Finding& jump) {
    if (!jump.sites || jump.sites->names.empty())
        return {};
    SiteFinder sites(table);
    Looks looks;
    for (const Event& look : run.events)
        if (look.kind == event::kVariable && look.process == jump.process && table.contains(look.stack) &&
            look.when.from <= jump.when.to + kLastLookAfter &&
            printable(sites.siteName(look.stack)) == jump.sites->names.front())
            looks[look.when.from][look.text] += look.bytes.value_or(0);
    std::optional<JumpOwner> best;
    for (auto look = looks.lower_bound(jump.when.from); look != looks.end(); ++look)
        for (const auto& [variable, bytes] : look->second)
            if (const Bytes gain = bytes - heldBefore(run, looks, jump, variable); !best || gain > best->bytes)
                best = {printable(variable), gain};
    return best && accountsFor(best->bytes, jump) ? best : std::nullopt;
}

} // namespace

void addOwners(const Evidence& evidence, Findings& jumps) {
    const Run& run = evidence.run;
    std::vector<Finding*> rises;
    for (Finding& jump : jumps)
        if ((jump.kind() == FindingKind::Step || jump.kind() == FindingKind::Spike) && jump.bytes >= kSmallestOwnedJump)
            rises.push_back(&jump);
    if (rises.empty() || !run.hasOwners())
        return;
    std::ranges::stable_sort(rises, std::greater(), &Finding::bytes);
    rises.resize(std::min(rises.size(), kMostOwnedJumps));
    const CensusTable owners = tabulate(run, Dimension::Owner, [](const HoldingKey& key) {
        return key.owner == OwnerId::Unknown ? std::nullopt : std::optional(int(key.owner));
    });
    const auto table = evidence.stacks.tableOf(run);
    for (Finding* jump : rises) {
        if (const auto counts = std::ranges::find(owners, jump->process, &ProcessCounts::process);
            counts != owners.end())
            jump->owner = ownerByCensus(run, *counts, *jump);
        if (!jump->owner && table)
            jump->owner = ownerByLook(run, *table, *jump);
    }
}

} // namespace tidemark
