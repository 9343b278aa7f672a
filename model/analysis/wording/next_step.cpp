// What to do after reading a verdict.
#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/holders/groups.h"
#include "model/analysis/wording/holder_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/activity.h"
#include "model/core/masking.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

/// The process that the verdict is about.
const Process& subjectOf(const Run& run, const Verdict& verdict) {
    const Process* speaker = run.process(verdict.evidence.process());
    return speaker && verdict.growing() == true ? *speaker : run.processes.front();
}

/// A command that records the same program again.
std::string recording(const Run& run, const Verdict& verdict, const std::string& options,
                      std::optional<Time> length = {}) {
    if (run.info.source == "run") {
        const std::vector<std::string> masks = masksIn(run.info.command);
        return fmt::format("tidemark run{} -- {}{}{}", options, printable(run.info.command),
                           masks.empty() ? "" : "  # fill in ", fmt::join(masks, ", "));
    }
    const Process& process = length ? run.processes.front() : subjectOf(run, verdict);
    const bool known = !run.info.imported() && process.pid && !process.ended;
    return fmt::format("tidemark attach{}{} {}", options,
                       length ? fmt::format(" --duration {:.0f}", std::ceil(toSeconds(*length))) : "",
                       known ? std::to_string(*process.pid) : "PID");
}

std::string recordLonger(const Run& run, const Verdict& verdict, const std::string& file) {
    const Time length = run.info.duration + verdict.as<state::Undecided>()->recordFor;
    if (run.info.live)
        return fmt::format("Let it record for {} or more, and then: tidemark report {}", formatDuration(length), file);
    const char* options = run.textsOf(event::kObjectsAsked).empty() ? "" : " --objects";
    return fmt::format("{} for {} or more: {}", run.processes.front().exitCode == 0 ? "Give it work" : "Record it",
                       formatDuration(length), recording(run, verdict, options, length));
}

/// With room for a run that is a little noisier.
std::string gate(const Verdict& verdict, const std::string& file) {
    // A rate would have to allow for what a runtime takes outside its heap, and would let most leaks within it pass.
    if (verdict.leastDetectableInHeap)
        return "To keep it so, check later runs against this one: tidemark check LATER.tidemark --baseline " + file;
    const double kib = std::ceil(std::max(verdict.fastestPossible().value_or(0), 1.0) * 2 * 60 / kKiB);
    return fmt::format("To keep it so, gate on it: tidemark check {} --max-growth {:.0f}{}/min", file,
                       kib < kKiB ? kib : std::ceil(kib / kKiB), kib < kKiB ? "KiB" : "MiB");
}

/// In whole MiB, with room for what two runs differ by.
std::string budgetFor(Bytes bytes, Bytes least) {
    return fmt::format("{}MiB", (std::max(bytes + bytes / 10, least) + kMiB - 1) / kMiB);
}

std::string seeThePeak(const Run& run, const Verdict& verdict, const std::string& file) {
    if (verdict.as<state::Peaked>())
        return "See the source of its largest line, and after a change compare the two runs: tidemark explain " + file;
    return fmt::format("See what it held at its peak: tidemark groups {} --by {} --at peak", file,
                       run.has(Dimension::Site) ? "site" : "process");
}

std::string seeGroups(const Run& run, const Verdict& verdict, const std::string& file) {
    const Dimension dimension = !verdict.causes.empty() && verdict.causes.front().name != kTransparentHugePagesCause
                                    ? verdict.causes.front().dimension
                                : run.has(Dimension::Mapping) ? Dimension::Mapping
                                                              : Dimension::Process;
    return fmt::format(
        "See what grew, and after a fix compare the two runs: tidemark groups {} --by {} --from {:.1f} --to work-end",
        file, keyOf(dimension), toSeconds(verdict.growth()->when.from));
}

std::string seeWhatPilesUp(const Run& run, const Verdict& verdict, const std::string& file) {
    const Process& process = subjectOf(run, verdict);
    const std::string& what = verdict.evidence.group;
    if (what == activity::kGoroutines)
        return run.hasOwners() ? fmt::format("See where they wait: tidemark groups {} --by owner --at work-end", file)
                               : "Record where they wait: " + recording(run, verdict, "");
    return fmt::format("See what they are while it runs: {} /proc/{}/{}", what == activity::kThreads ? "cat" : "ls -l",
                       process.pid && !process.ended ? std::to_string(*process.pid) : "PID",
                       what == activity::kThreads ? "task/*/comm" : "fd");
}

} // namespace

std::string fileInCommand(const std::string& path, std::vector<std::string> options) {
    options.insert(options.begin(), path.empty() ? "FILE" : path);
    return printable(shellWords(options));
}

std::string nextStepOf(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const std::string file = fileInCommand(run.info.path, run.info.readingOptions);
    switch (adviceOn(run, report)) {
    case Advice::RecordSomething:
        return "Record a running program: tidemark attach PID";
    case Advice::CatchItAgain:
        return "Be recording when it happens again: " + recording(run, verdict, " --follow");
    case Advice::SeeThePeak:
        return seeThePeak(run, verdict, file);
    case Advice::GateOnPeak:
        return fmt::format("{}To keep the peak from rising, gate on it: tidemark check {} --max-peak {}",
                           variableSentence(verdict.holders).empty()
                               ? ""
                               : "To lower it, free the variables that it no longer needs by then. ",
                           file, budgetFor(report.peak->at.value, 0));
    case Advice::SeeWhatSpanKept:
        return fmt::format("See what the first {} kept, with its stacks and its source: tidemark explain {}",
                           run.spanNoun(), file);
    case Advice::GateOnKept:
        return fmt::format("To keep it so, gate on it: tidemark check {} --max-kept {}", file,
                           budgetFor(2 * *keptByAll(report.spans), 5 * kMiB));
    case Advice::RecordLonger:
        return recordLonger(run, verdict, file);
    case Advice::Gate:
        return gate(verdict, file);
    case Advice::InstallSymbols:
        return "To have that code named, install its debug symbols, or set DEBUGINFOD_URLS and: " +
               recording(run, verdict, " --stacks --debuginfod");
    case Advice::SeeSharing:
        return fmt::format("See how the forks lose what they shared: tidemark plot {} --by kind -o kinds.png", file);
    case Advice::SeeWhatPilesUp:
        return seeWhatPilesUp(run, verdict, file);
    case Advice::RecordStacks:
        return "Record who allocates it: " + recording(run, verdict, " --stacks");
    case Advice::RecordObjects:
        return fmt::format("Record {}: {}", verdict.growth() ? "who keeps it alive" : "its live heap",
                           recording(run, verdict, ""));
    case Advice::StartSampler:
        if (samplerNeedsLaunch(run) && run.info.source != "run")
            return "Only a launch shows who allocates it: tidemark run -- COMMAND";
        return "Record who allocates it: " + recording(run, verdict, " --objects");
    case Advice::Explain:
        return fmt::format("See {}, and after a fix compare the two runs: tidemark explain {}",
                           hasLines(verdict) ? "its stacks and its source" : "what it contains", file);
    case Advice::SeeHolders:
        return fmt::format("See what the largest holder contains: tidemark explain {}", file);
    case Advice::SeeGroups:
        break;
    }
    return seeGroups(run, verdict, file);
}

} // namespace tidemark
