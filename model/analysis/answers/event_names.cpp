#include "model/analysis/answers/event_names.h"

#include "model/analysis/answers/ranked_lanes.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

bool isMomentary(const Finding& finding) {
    return isFailure(finding.kind()) || isJump(finding.kind()) || finding.kind() == FindingKind::Restart;
}

bool isBareBreach(const Finding& finding) {
    const auto* restarted = finding.as<found::Restarted>();
    return restarted && !restarted->restart;
}

std::string eventName(const Finding& finding) {
    static constexpr std::array<const char*, kFindingKeys.size()> kNames{
        "Out of memory", "Killed",           "Out of heap",   "Allocation failed", "Limit ahead", "Growth",
        "Piling up",     "Pressure",         "Copy-on-write", "Allocator slack",   "Retained",    "Doubling",
        "Restart",       "Matching notches", "Sawtooth",      "Plateau",           "Step",        "Spike",
        "Notch"};
    return isBareBreach(finding) ? "Policy breached" : kNames.at(std::size_t(finding.kind()));
}

std::vector<std::string> eventLabels(const Run& run, const Report& report, const Finding& finding) {
    const std::string name = lowerCase(eventName(finding));
    const auto* restarted = finding.as<found::Restarted>();
    const std::string who = run.process(finding.process) && isTree(run)
                                ? shortNameOf(run, report.lanes, report.lanes.laneOf(finding.process)) + " "
                                : "";
    if (const auto* killed = finding.as<found::Killed>())
        return {who + "killed by " + signalName(killed->signal), signalName(killed->signal), name};
    if (finding.kind() == FindingKind::OomKill)
        return {who + "killed: out of memory", name};
    if (finding.kind() == FindingKind::AllocationFailed && finding.bytes)
        return {formatSize(*finding.bytes) + " refused", "refused"};
    if (!restarted || !restarted->restart)
        return {name};
    const std::string verb =
        restarted->restart->how == Restart::How::InferredFromCurve ? "probable restart" : "restarted";
    if (finding.bytes <= restarted->finalLevel / 50)
        return {who + verb, verb};
    return {fmt::format("{}{} · gave back {}", who, verb, formatSize(*finding.bytes)),
            who.empty() ? verb + " · " + formatChange(-*finding.bytes) : who + verb, verb};
}

std::optional<Bytes> changeBy(const Finding& finding) {
    switch (finding.kind()) {
    case FindingKind::Notch:
    case FindingKind::Restart:
        return finding.bytes ? std::optional(-*finding.bytes) : std::nullopt;
    case FindingKind::Step:
    case FindingKind::Spike:
    case FindingKind::Growth:
    case FindingKind::Retained:
    case FindingKind::CopyOnWrite:
        return finding.bytes;
    default:
        return {};
    }
}

std::vector<const Finding*> likesOf(const Report& report, const Finding& finding) {
    std::vector<const Finding*> likes;
    for (const Finding& other : report.findings)
        if (other.kind() == finding.kind() && isBareBreach(other) == isBareBreach(finding))
            likes.push_back(&other);
    return likes;
}

} // namespace tidemark
