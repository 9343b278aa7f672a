#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/curve/statistics.h"

#include <csignal>
#include <set>

namespace tidemark {
namespace {

/// A change of under this share of the peak is a wobble.
constexpr double kWobble = 0.01;
/// Repeats have a period if this share of their pauses is within this factor of the usual one.
constexpr double kRegularShare = 0.7;
constexpr double kRegularFactor = 1.5;

bool isMinor(const Finding& finding, Bytes peak) {
    if (const auto* killed = finding.as<found::Killed>())
        return killed->signal == SIGTERM || killed->signal == SIGINT; // Someone asked it to end.
    const bool sized = isShape(finding.kind()) || (finding.kind() == FindingKind::Growth && !finding.isOngoingGrowth());
    return finding.isKernelsNotch() || (sized && double(finding.bytes.value_or(0)) < kWobble * double(peak));
}

/// Findings with equal keys say the same thing. Empty for one that stands alone.
std::string likenessOf(const Lanes& lanes, const Finding& finding) {
    const std::string kind = std::string(keyOf(finding.kind())) + (finding.minor ? " minor " : " ");
    if (finding.kind() == FindingKind::Restart || finding.kind() == FindingKind::PileUp ||
        finding.kind() == FindingKind::LimitApproach || finding.isOngoingGrowth())
        return {};
    if (const auto* killed = finding.as<found::Killed>())
        return kind + std::to_string(killed->signal);
    if (const auto* retained = finding.as<found::Retained>())
        return kind + retained->site;
    if (const auto* doubling = finding.as<found::Doubling>())
        return kind + doubling->stack.front();
    if (const auto* plateau = finding.as<found::Levelled>(); plateau && plateau->cache)
        return kind + plateau->cache->owner;
    if (const auto* matching = finding.as<found::MatchingNotches>())
        return kind + (matching->handedOver ? "handed over" : "");
    const bool ofRole = finding.process != ProcessId::Tree && finding.kind() != FindingKind::CopyOnWrite;
    return kind + (ofRole ? lanes.laneOf(finding.process).role : "");
}

Pattern patternOf(const Run& run, const Findings& findings, const std::vector<std::size_t>& members, Bytes peak) {
    Pattern pattern{std::ssize(members), 0, findings[members.front()].when, {}, INT64_MAX};
    std::map<ProcessId, Time> previous;
    std::vector<double> pauses;
    std::multimap<Time, Bytes> changes;
    for (const std::size_t index : members) {
        const Finding& member = findings[index];
        const Bytes bytes = member.bytes.value_or(0);
        pattern.when.to = std::max(pattern.when.to, member.when.to);
        pattern.least = std::min(pattern.least, bytes);
        if (const auto [last, first] = previous.try_emplace(member.process, member.when.from); !first)
            pauses.push_back(toSeconds(member.when.from - std::exchange(last->second, member.when.from)));
        const Process* process = run.process(member.process);
        changes.emplace(member.when.to, bytes);
        changes.emplace((process ? process->life.to : member.when.to) + 1us, -bytes);
    }
    pattern.processes = std::ssize(previous);
    const double usual = median(pauses);
    const auto regular = std::ranges::count_if(
        pauses, [&](double pause) { return pause < kRegularFactor * usual && usual < kRegularFactor * pause; });
    if (pauses.size() > 1 && double(regular) >= kRegularShare * double(pauses.size()))
        pattern.period = fromSeconds(usual);
    Bytes sum = 0;
    for (const auto& [time, change] : changes)
        pattern.atOnce = std::min(peak, std::max(pattern.atOnce, sum += change));
    return pattern;
}

/// A sawtooth speaks for the jumps of its time, and a spike for the notch that ends it.
void foldIntoShapes(Findings& findings) {
    std::multimap<ProcessId, std::size_t> sawteeth;
    std::map<std::pair<ProcessId, Time>, std::size_t> spikeEnds;
    for (std::size_t i = 0; i < findings.size(); ++i) {
        if (findings[i].kind() == FindingKind::Sawtooth)
            sawteeth.emplace(findings[i].process, i);
        else if (findings[i].kind() == FindingKind::Spike)
            spikeEnds[{findings[i].process, findings[i].when.to}] = i;
    }
    for (Finding& finding : findings) {
        const auto spike = spikeEnds.find({finding.process, finding.when.to});
        if (finding.kind() == FindingKind::Notch && spike != spikeEnds.end())
            finding.partOf = spike->second;
        for (auto [teeth, end] = sawteeth.equal_range(finding.process); isJump(finding.kind()) && teeth != end;
             ++teeth) {
            const Sawtooth& sawtooth = findings[teeth->second].as<found::Teeth>()->sawtooth;
            if (finding.when.overlaps({sawtooth.when.from - sawtooth.period, sawtooth.when.to + sawtooth.period}) &&
                finding.bytes < 2 * sawtooth.depth)
                finding.partOf = teeth->second;
        }
    }
}

/// A step that has lasted no longer than a spike before it is one more of them, cut short.
void foldUnfinishedSpikes(const Run& run, Findings& findings) {
    std::map<ProcessId, std::size_t> lastSpikes;
    for (std::size_t i = 0; i < findings.size(); ++i) {
        Finding& finding = findings[i];
        if (finding.kind() == FindingKind::Spike)
            lastSpikes[finding.process] = i;
        const auto spike = lastSpikes.find(finding.process);
        if (finding.kind() != FindingKind::Step || spike == lastSpikes.end())
            continue;
        const Process* process = run.process(finding.process);
        const Time lasted = (process ? process->life.to : run.info.duration) - finding.when.to;
        if (lasted <= findings[spike->second].when.length() && finding.bytes < 2 * *findings[spike->second].bytes)
            finding.partOf = spike->second;
    }
}

} // namespace

void fold(const Run& run, const Lanes& lanes, Bytes peak, Findings& findings) {
    std::ranges::stable_sort(findings, {}, [](const Finding& finding) { return finding.when.from; });
    for (Finding& finding : findings) {
        finding.minor |= isMinor(finding, peak);
        finding.partOf.reset();
        finding.pattern.reset();
    }
    foldIntoShapes(findings);
    foldUnfinishedSpikes(run, findings);
    std::map<std::string, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < findings.size(); ++i)
        if (const std::string likeness = likenessOf(lanes, findings[i]); !likeness.empty() && !findings[i].partOf)
            alike[likeness].push_back(i);
    for (const auto& [likeness, members] : alike) {
        const Pattern pattern = patternOf(run, findings, members, peak);
        // Two in one process are easier to read apart.
        if (pattern.count < 3 && pattern.processes < 2)
            continue;
        const std::size_t largest = std::ranges::max(members, {}, [&](std::size_t i) { return findings[i].bytes; });
        for (const std::size_t member : members)
            findings[member].partOf = member == largest ? std::nullopt : std::optional(largest);
        findings[largest].pattern = pattern;
    }
    for (Finding& finding : findings)
        while (finding.partOf && findings[*finding.partOf].partOf)
            finding.partOf = findings[*finding.partOf].partOf;
}

void capShown(Findings& findings) {
    std::size_t shown = 0;
    bool growthShown = false; // The verdict rests on it, however many deaths come first.
    for (const Finding* finding : shownOf(findings)) {
        const bool firstGrowth = finding->isOngoingGrowth() && !growthShown;
        growthShown |= firstGrowth;
        if (finding->kind() != FindingKind::Restart && ++shown > kMostShown && !firstGrowth)
            findings[std::size_t(finding - findings.data())].minor = true;
    }
}

std::vector<const Finding*> shownOf(const Findings& findings) {
    std::vector<const Finding*> shown;
    for (const Finding& finding : findings)
        if (finding.shown())
            shown.push_back(&finding);
    // Deaths, then what goes on, then what explains the level, and then what merely happened, each by its size.
    std::ranges::stable_sort(shown, {}, [](const Finding* finding) {
        const FindingKind kind = finding->kind();
        if (kind == FindingKind::Restart)
            return std::pair(4, Bytes(0));
        const bool explains = !isShape(kind) && kind != FindingKind::Growth;
        const int rank = isFailure(kind) ? 0 : finding->isOngoingGrowth() ? 1 : explains ? 2 : 3;
        return std::pair(rank, -finding->bytes.value_or(0));
    });
    return shown;
}

} // namespace tidemark
