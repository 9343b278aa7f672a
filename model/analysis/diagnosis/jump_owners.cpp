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

std::optional<JumpOwner> ownerByCensus(const Run& run, const ProcessCounts& counts, const Finding& jump) {
    const auto within = std::ranges::upper_bound(counts.times, jump.when.from);
    if (within == counts.times.begin())
        return {};
    const auto after = std::ranges::lower_bound(counts.times, jump.when.to);
    const bool isStep = jump.kind() == FindingKind::Step;
    const std::span later =
        isStep ? std::span(after, std::min(after + 1, counts.times.end())) : std::span(within, after);
    std::optional<JumpOwner> best;
    for (const auto& [id, group] : counts.groups)
        for (const Time time : later)
            if (const Bytes gain = group.at(time).bytes - group.at(within[-1]).bytes;
                run.objectNames[OwnerId(id)].kind != OwnerKind::Untold && accountsFor(gain, jump) &&
                (!best || gain > best->bytes))
                best = {printable(plainNameOf(run.objectNames, OwnerId(id))), gain};
    return best;
}

std::optional<JumpOwner> ownerByLook(const Run& run, const StackTable& table, const Finding& jump) {
    if (!jump.sites || jump.sites->names.empty())
        return {};
    SiteFinder sites(table);
    std::map<std::pair<Time, std::string>, Bytes> held;
    for (const Event& look : run.events)
        if (look.kind == event::kVariable && look.process == jump.process && table.contains(look.stack) &&
            TimeRange{jump.when.from, jump.when.to + kLastLookAfter}.contains(look.when.from) &&
            printable(sites.siteName(look.stack)) == jump.sites->names.front())
            held[{look.when.from, look.text}] += look.bytes.value_or(0);
    const auto most = std::ranges::max_element(held, {}, [](const auto& each) { return each.second; });
    return most != held.end() && accountsFor(most->second, jump)
               ? std::optional(JumpOwner{printable(most->first.second), most->second})
               : std::nullopt;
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
