// What to do after reading a verdict.
#include "model/analysis/holders/groups.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/masking.h"
#include "model/core/text.h"

#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

/// The process that the verdict is about.
const Process& subjectOf(const Run& run, const Verdict& verdict) {
    const Process* grower =
        verdict.growth && !verdict.growth->lines.empty() ? run.process(verdict.growth->lines.back().process) : nullptr;
    return grower ? *grower : run.processes.front();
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

/// The cause has no name that a person could look for, and the run has no lines.
bool onlyStacksCanTell(const Run& run, const Verdict& verdict) {
    if (verdict.causes.empty() || run.has(Dimension::Site) || run.info.imported())
        return false;
    const Cause& cause = verdict.causes.front();
    return (cause.ownerKind && isUnreached(*cause.ownerKind)) || cause.typeKind == TypeKind::Blocks;
}

} // namespace

bool wantsObjects(const Run& run, const Verdict& verdict) {
    if (verdict.growing != true || !run.textsOf(event::kObjectsAsked).empty() ||
        (verdict.causes.empty() && verdict.copied > 0))
        return false;
    if (run.runtimeOf(ProcessId::Tree).empty())
        return verdict.causes.empty() && !run.has(Dimension::Site) && !run.hasTypes();
    const bool hasLine = !verdict.linesApart.empty() ||
                         std::ranges::any_of(verdict.causes, [](const Cause& cause) { return !cause.lines.empty(); });
    return !hasLine || verdict.causes.front().typeKind.has_value();
}

std::string nextStepOf(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const std::string file = run.info.path.empty() ? "FILE" : printable(shellWords({&run.info.path, 1}));
    if (run.processes.empty())
        return "Record a running program: tidemark attach PID";
    if ((verdict.collapse && verdict.collapse->recent) || (verdict.finalBurst && run.info.imported()))
        return "Be recording when it happens again: " + recording(run, verdict, " --follow");
    if (run.info.axis != Axis::Seconds || verdict.finalBurst || (verdict.death && verdict.growing != true))
        return fmt::format("See what it held at its peak: tidemark groups {} --by {} --at peak", file,
                           run.has(Dimension::Site) ? "site" : "process");
    if (!verdict.growing) {
        const Time length =
            run.info.duration + std::max<Time>(verdict.trend.recordFor, 2 * kFewestReadingsToJudge * run.info.interval);
        if (run.info.live)
            return fmt::format("Let it record for {} or more, and then: tidemark report {}", formatDuration(length),
                               file);
        const char* options = run.textsOf(event::kObjectsAsked).empty() ? "" : " --objects";
        return fmt::format("{} for {} or more: {}", run.processes.front().exitCode == 0 ? "Give it work" : "Record it",
                           formatDuration(length), recording(run, verdict, options, length));
    }
    if (verdict.growing == false) {
        const double kib = std::ceil(std::max(verdict.trend.leastDetectable, 1.0) * 2 * 60 / kKiB);
        return fmt::format("To keep it so, gate on it: tidemark check {} --max-growth {:.0f}{}/min", file,
                           kib < 1000 ? kib : std::ceil(kib / 1024), kib < 1000 ? "KiB" : "MiB");
    }
    if (!verdict.causes.empty() && verdict.causes.front().isLine() &&
        verdict.causes.front().lines.front().lacksSymbol && !run.info.imported())
        return "To have that code named, install its debug symbols, or set DEBUGINFOD_URLS and: " +
               recording(run, verdict, " --stacks --debuginfod");
    if (verdict.causes.empty() && verdict.copied > 0)
        return fmt::format("See how the forks lose what they shared: tidemark plot {} --by kind -o kinds.png", file);
    if (wantsObjects(run, verdict))
        return fmt::format(
            "Record who {}: {}", verdict.causes.empty() ? "allocates it" : "keeps it alive",
            recording(run, verdict, run.runtimeOf(ProcessId::Tree).empty() ? " --stacks" : " --objects"));
    if (onlyStacksCanTell(run, verdict))
        return "Record who allocates it: " + recording(run, verdict, " --stacks");
    if (!verdict.causes.empty() && verdict.causes.front().dimension != Dimension::Kind)
        return fmt::format("See {}, and after a fix compare the two runs: tidemark explain {}",
                           run.has(Dimension::Site) ? "its stacks and its source" : "what it contains", file);
    return fmt::format(
        "See what grew, and after a fix compare the two runs: tidemark groups {} --by {} --from {:.1f} --to work-end",
        file,
        !verdict.causes.empty()       ? "kind"
        : run.has(Dimension::Mapping) ? "mapping"
                                      : "process",
        toSeconds(verdict.growth->when.from));
}

} // namespace tidemark
