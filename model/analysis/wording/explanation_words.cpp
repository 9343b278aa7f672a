#include "model/analysis/wording/explanation_words.h"

#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/wording/cause_words.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

std::string summaryOf(const Run& run, const Explanation& explanation) {
    const GroupFigures& figures = explanation.figures;
    const Trend& trend = explanation.trend;
    if (explanation.dimension == Dimension::Span)
        return fmt::format("It kept {}: that was allocated within it, and was still live at the end of the work.",
                           formatSize(figures.bytes));
    std::string text = fmt::format("It holds {}{}{}", formatSize(figures.bytes),
                                   figures.count > 0 ? " in " + counted(*figures.count, "object") : "",
                                   run.isOneMoment() ? "" : " at " + run.info.moment(explanation.measuredAt));
    if (run.isOneMoment() || explanation.work.length() == Time::zero())
        text += ".";
    else if (const auto& cause = explanation.cause; cause)
        text +=
            fmt::format(", and is growing {}: {:.0f}% of all the growth.{}", formatRate(cause->rate, run.info.duration),
                        100 * std::min(1.0, cause->share), containerSentence(run, *cause));
    else if (const Growth* growth = trend.ongoingGrowth())
        text += fmt::format(", and has been growing {} since {}.", formatRate(growth->rate, run.info.duration),
                            run.info.moment(growth->when.from));
    else if (trend.course == Course::Steady)
        text += ", and is steady.";
    else
        text += fmt::format(", {} since {}.", formatChange(figures.change.value_or(0)),
                            run.info.moment(explanation.work.from));
    if (explanation.outgrowsWhole)
        text += " That is faster than the whole grows: some of its gain is not resident, or was in use before.";
    if (figures.estimated)
        text += fmt::format(" {}", kWhatIsEstimated);
    if (explanation.ownerKind == OwnerKind::NoName)
        text += " These are sampled blocks that the census did not reach, so their size is an estimate.";
    if (explanation.ownerKind == OwnerKind::Lost)
        text += " Censuses keep finding no pointer to these blocks. Any word that could be a pointer counts as one, "
                "so more may be lost than this.";
    return text;
}

std::vector<std::pair<std::string, std::string>> lineShares(const Explanation& explanation) {
    constexpr std::size_t kMostLines = 5;
    const auto percentOf = [](double share) { return share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share); };
    const std::span lines = explanation.lines;
    const std::size_t named = lines.size() > kMostLines ? kMostLines - 1 : lines.size();
    std::vector<std::pair<std::string, std::string>> rows;
    double rest = 1;
    for (const Place& line : lines.first(named)) {
        rows.emplace_back(percentOf(line.share), line.name);
        rest -= line.share;
    }
    if (named < lines.size())
        rows.emplace_back(percentOf(rest), counted(std::ssize(lines) - std::int64_t(named), "other line"));
    return rows;
}

std::string frameWords(const ShownFrame& frame) {
    if (frame.folded == 0)
        return frame.label;
    return fmt::format("… {} in {}{}", counted(frame.folded, "frame"),
                       frame.label.empty() ? "generated code" : frame.label, frame.mixed ? " and beyond" : "");
}

std::string stackHeading(const Run& run, const ShownStack& stack) {
    const std::string size = (run.info.stackInterval == 0 ? "" : "about ") + formatSize(stack.bytes);
    return run.isOneMoment() || stack.change.value_or(0) == 0
               ? size
               : fmt::format("{}, {} during the work", size, formatChange(stack.change.value_or(0)));
}

std::string whyNoSource(const Run& run, const Explanation& explanation) {
    if (explanation.source)
        return {};
    if (explanation.line)
        return "The run holds no source for this line.";
    if (!explanation.stacks.empty())
        return "None of these frames is in your own code. If some are, say which with --own.";
    if (run.dumps() > 0 && run.hasTypes())
        return "A dump does not say where its objects were made. A recording does.";
    if (couldSampleRuntime(run))
        return samplerNeedsLaunch(run) ? "For its lines, launch it: tidemark run."
                                       : "For its lines, record with --objects.";
    return run.has(Dimension::Site) ? "No stacks are known to be this group's. Look for them by line." : kNeedsStacks;
}

} // namespace tidemark
