#include "model/analysis/diagnosis/advice.h"

#include "model/analysis/witnesses/collected_heap.h"

namespace tidemark {
namespace {

bool hasUncountedHeap(const Run& run) {
    return !run.runtimeOf(ProcessId::Tree).empty() && tookNoCensuses(run);
}

Advice adviceOnGrowth(const Run& run, const Verdict& verdict) {
    const Cause* cause = verdict.causes.empty() ? nullptr : &verdict.causes.front();
    if (cause && cause->isLine() && cause->lines.front().lacksSymbol && !run.info.imported())
        return Advice::InstallSymbols;
    if (!cause && verdict.copied > 0)
        return Advice::SeeSharing;
    if (verdict.judgedOn == Witness::Kernel)
        return Advice::SeeGroups;
    const bool hasLine = hasLines(verdict);
    if (hasUncountedHeap(run) && !hasLine)
        return Advice::RecordObjects;
    if (!hasLine && !(cause && cause->ownerKind) && couldSampleRuntime(run))
        return Advice::StartSampler;
    // Only stacks can tell where a cause has no name that a person could look for.
    const bool nameless = cause ? !run.info.imported() && ((cause->ownerKind && isUnreached(*cause->ownerKind)) ||
                                                           cause->typeKind == TypeKind::Blocks)
                                : !run.hasTypes() && run.runtimeOf(ProcessId::Tree).empty();
    if (nameless && !run.has(Dimension::Site))
        return Advice::RecordStacks;
    return cause && cause->dimension != Dimension::Kind ? Advice::Explain : Advice::SeeGroups;
}

} // namespace

bool isToldBySpans(const Run& run, const Report& report) {
    return !run.textsOf(event::kSpansAre).empty() && keptByAll(report.spans) && !report.verdict.death;
}

bool hasLines(const Verdict& verdict) {
    return !verdict.linesApart.empty() ||
           std::ranges::any_of(verdict.causes, [](const Cause& each) { return !each.lines.empty(); });
}

bool couldSampleRuntime(const Run& run) {
    return !run.runtimeOf(ProcessId::Tree).empty() && !sampledObjects(run) && run.textsOf(event::kObjectsAsked).empty();
}

bool samplerNeedsLaunch(const Run& run) {
    return run.runtimeOf(ProcessId::Tree) == "Node.js";
}

Advice adviceOn(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    if (run.processes.empty())
        return Advice::RecordSomething;
    if (run.dumps() > 0)
        return verdict.causes.empty() ? Advice::SeeHolders : Advice::Explain;
    if (isToldBySpans(run, report))
        return report.spans.front().keptMuch() ? Advice::SeeWhatSpanKept : Advice::GateOnKept;
    if (verdict.as<state::Peaked>())
        return verdict.death ? Advice::SeeThePeak : Advice::GateOnPeak;
    if ((verdict.collapse && verdict.collapse->recent) || (verdict.finalBurst && run.info.imported()))
        return Advice::CatchItAgain;
    if (run.info.axis != Axis::Seconds || verdict.finalBurst || (verdict.death && verdict.growing() != true))
        return Advice::SeeThePeak;
    if (const auto* undecided = verdict.as<state::Undecided>())
        return undecided->why == state::Undecided::Why::Blind && hasUncountedHeap(run) ? Advice::RecordObjects
                                                                                       : Advice::RecordLonger;
    if (verdict.as<state::PilingUp>())
        return Advice::SeeWhatPilesUp;
    if (verdict.growth())
        return adviceOnGrowth(run, verdict);
    return verdict.as<state::Grew>() && verdict.copied > 0 ? Advice::SeeSharing : Advice::Gate;
}

} // namespace tidemark
