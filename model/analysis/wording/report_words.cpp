#include "model/analysis/wording/report_words.h"

#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

std::vector<std::string> blindSpots(const Run& run, const Report& report) {
    std::vector<std::string> notes;
    if (!run.info.complete && !run.info.live && !run.info.imported())
        notes.push_back(fmt::format("The recording is incomplete: the recorder did not close it, and nothing after {} "
                                    "is known. If it was copied, more may be in its -wal file.",
                                    formatElapsed(run.info.duration, 100ms)));
    if (isTree(run) && report.metric == Metric::Rss)
        notes.emplace_back(
            "This run has no PSS, so it cannot show sharing: the total counts shared pages again for every "
            "process, and copy-on-write is invisible.");
    if (*run.sinceAttach())
        notes.emplace_back(
            "Stacks cover only blocks allocated since attach, and not programs that were executed later.");
    if (const Bytes bytes = report.unexplainedByStacks)
        notes.push_back(
            fmt::format("Stacks do not explain {} of anonymous memory. It is in processes that have none, or was "
                        "mapped past the hooks, as by a direct system call or mprotect; --by mapping shows where.",
                        formatSize(bytes)));
    if (const Verdict& verdict = report.verdict; verdict.growth() && verdict.causes.empty() &&
                                                 verdict.judgedOn == Witness::LiveHeap && !run.hasOwners() &&
                                                 run.has(Dimension::Runtime, runtime_heap::kSampled))
        notes.emplace_back(
            "The runtime's own samples miss this growth, so it has no line. A heap snapshot would show what holds it.");
    Bytes hugePages = 0;
    for (const Process& process : run.processes)
        hugePages = std::max(hugePages, run.seriesOf(Metric::HugePages, process.id).highest());
    if (hugePages > 0)
        notes.push_back(
            fmt::format("RSS and PSS leave out {} of huge pages, which --by kind shows.", formatSize(hugePages)));
    const Event* thinned = nullptr;
    for (const Event& each : run.events)
        if (each.kind == event::kThinned && (!thinned || each.when.to > thinned->when.to))
            thinned = &each;
    if (thinned && thinned->when.to > Time::zero())
        notes.push_back(fmt::format("To keep the file within {}, the run is thinned up to {}: only the lowest and "
                                    "highest readings of each stretch are left, and fewer snapshots of the stacks.{}",
                                    formatSize(thinned->bytes.value_or(0)), run.info.moment(thinned->when.to),
                                    run.info.tiers.empty()
                                        ? ""
                                        : fmt::format(" Growth is judged on the lowest of every {}.",
                                                      formatDuration(run.info.tiers.front().width))));
    if (run.info.readWidth > Time::zero())
        notes.push_back(
            fmt::format("The run is large, so it was read as the lowest and highest readings of every {}. A "
                        "range of it is read more closely.",
                        formatDuration(run.info.readWidth)));
    if (run.info.listedFrom > Time::zero())
        notes.push_back(
            fmt::format("Of the processes that had ended by {}, only the notable ones are judged and broken "
                        "down. The totals include them all.",
                        run.info.moment(run.info.listedFrom)));
    Time missed{};
    std::int64_t gaps = 0;
    for (const Event& gap : run.events) {
        if (gap.kind == event::kGap) {
            missed += gap.when.length();
            ++gaps;
        }
    }
    if (gaps > 0)
        notes.push_back(fmt::format("There are no readings for {}, in {}: {}.", formatDuration(missed),
                                    counted(gaps, "gap"), printable(run.textsOf(event::kGap).front())));
    for (const std::string& text : run.textsOf(event::kNotSeen))
        notes.push_back(printable(text));
    return notes;
}

std::string describePeak(const Run& run, const Report& report) {
    if (!report.peak)
        return "no readings";
    std::string label = report.metricLabel;
    if (label.size() > 3 && std::islower(static_cast<unsigned char>(label[1])))
        label[0] = char(std::tolower(label[0]));
    if (run.isOneMoment())
        return fmt::format("{} {}", label, formatSize(report.peak->at.value));
    const Peak::Source source = report.peak->source;
    return fmt::format("peak {} {}{} at {}{}", label, source == Peak::Source::Estimate ? "about " : "",
                       formatSize(report.peak->at.value),
                       run.info.duration > 24h || run.info.dated()
                           ? run.info.moment(report.peak->at.time)
                           : formatPosition(report.peak->at.time, report.axis, 100ms),
                       source == Peak::Source::Reading ? "" : " (between readings)");
}

std::string withoutCommands(std::string_view note) {
    std::string kept;
    while (!note.empty()) {
        const std::size_t end = std::min({note.find(". "), note.find("; "), note.find(": "), note.find(", which ")});
        const std::string_view clause = note.substr(0, end == std::string_view::npos ? end : end + 1);
        note.remove_prefix(clause.size());
        if (!containsAny(" " + std::string(clause), {" --", " tidemark ", " tidemark.", " sudo"}))
            kept += clause;
        else if (!kept.empty())
            kept.back() = '.';
    }
    return std::string(trimmed(kept));
}

} // namespace tidemark
