#include "app/cli/moment_options.h"

#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/roles/headline.h"
#include "model/analysis/roles/phases.h"
#include "model/core/error.h"
#include "model/formats/clock_times.h"
#include "model/formats/open_run.h"
#include "model/store/run_file.h"
#include "model/system/process_list.h"

#include <fmt/format.h>
#include <set>

namespace tidemark {

MomentOptions::MomentOptions(Options& options) {
    options.text("--pid", "PID", m_pid, "Only this process");
    options.text("--at", "T|peak|work-end|end|exit", m_at,
                 "The moment, into the run or by the clock (default: peak); work-end is before any shutdown, and exit "
                 "after the program's own clean-up");
    options.text("--from", "T", m_from, "Start of a range, to see what changed in it");
    options.text("--to", "T", m_to, "End of that range (default: end)");
    options.flag("--surviving", m_surviving, "What was allocated in the range and is still live at the end of the run");
    options.flag("--allocated", m_allocated, "All that was allocated in the whole run, freed or not");
}

ProcessId MomentOptions::processIn(const Run& run) const {
    if (m_pid.empty())
        return ProcessId::Tree;
    const auto process =
        std::ranges::find(run.processes.rbegin(), run.processes.rend(), parsePid(m_pid), &Process::pid);
    if (process == run.processes.rend())
        throw Error("this run has no process with PID " + m_pid, "tidemark report lists its processes.");
    return process->id;
}

void MomentOptions::readCloser(Run& run, std::optional<Metric> metric, const ImportOptions& import) const {
    if (!run.info.overview)
        return;
    if (const auto life = m_pid.empty() ? std::nullopt : lifeOfLastWithPid(run.info.path, parsePid(m_pid)))
        run = closeUp(std::move(run), {life->to, life->to}, import);
    const TimeRange range = questionFor(run, metric).range;
    for (const Time moment : std::set{range.from, range.to})
        run = closeUp(std::move(run), {moment, moment}, import);
}

HeapQuestion MomentOptions::questionFor(const Run& run, std::optional<Metric> metric) const {
    const bool ofStacks = !metric;
    using Kind = HeapQuestion::Kind;
    const bool ranged = !m_from.empty() || !m_to.empty() || m_surviving;
    if (int(ranged) + int(!m_at.empty()) + int(m_allocated) > 1)
        throw Error("--at, a range and --allocated exclude each other", "Give one of them.");
    if ((m_surviving || m_allocated) && !ofStacks)
        throw Error("--surviving and --allocated are about stacks", "Use them with --by site or library.");
    const ProcessId process = processIn(run);
    const Time end = ofStacks ? heapEndOf(run, process) : lastReadingOf(run, process);
    bool wasByClock = false;
    const auto moment = [&](const std::string& text, bool mayOvershoot) {
        if (text == "end")
            return end;
        if (text == "work-end")
            return std::min(end, workEndOf(run, lanesOf(run, Sensitivity::Normal), process));
        if (text == "exit")
            return ofStacks ? heapExitOf(run, process) : end;
        if (text == "peak") {
            // A reading, since nobody knows who held a peak that fell between two.
            const auto peak = metric ? totalOf(run, *metric, process).peak() : std::nullopt;
            return ofStacks ? heapPeakOf(run, process).value_or(end) : peak ? peak->time : end;
        }
        const GivenMoment given = mayOvershoot ? momentIn(run.info, text, wasByClock) : momentWithin(run.info, text);
        wasByClock = given.byClock;
        return given.time > run.info.duration ? end : given.time;
    };
    if (!ranged) {
        const Time time = moment(m_at.empty() ? "peak" : m_at, false);
        return {m_allocated ? Kind::Allocated : Kind::Live, {time, time}, process, end};
    }
    const TimeRange range{moment(m_from.empty() ? "0" : m_from, false), moment(m_to.empty() ? "end" : m_to, true)};
    if (range.from > range.to)
        throw Error("--from must be earlier than --to");
    return {m_surviving ? Kind::Surviving : Kind::Changed, range, process, end};
}

} // namespace tidemark
