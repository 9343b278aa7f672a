#include "model/analysis/wording/holder_words.h"

#include "model/analysis/wording/cause_words.h"
#include "model/core/kinds.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostInASentence = 3;
/// Beside the first, one is named from this share of it.
constexpr double kWorthAMention = 0.1;
/// The lines of a peak are those with this share of it.
constexpr double kLineOfAPeak = 0.05;
constexpr std::size_t kLongestSpanName = 100;

std::string shareWords(double share) {
    return share > 0.95 ? "Nearly all" : fmt::format("About {:.0f}%", 100 * share);
}

std::string whereWords(const Holder& holder) {
    return (holder.dimension == Dimension::Line   ? "was allocated at "
            : holder.dimension == Dimension::Kind ? "is "
                                                  : "is in ") +
           nameOf(holder);
}

std::string withSize(const std::string& name, Bytes bytes) {
    return fmt::format("{} ({})", name, formatSize(bytes));
}

/// A look does not reach the depths of a large container, so a small part of a line may stand for all of it.
bool isMostlyUnnamed(const Holder& line) {
    Bytes named = 0;
    for (const Variable& variable : line.heldBy)
        named += variable.bytes;
    return 2 * named < line.bytes;
}

std::string variableWords(const Variable& variable, bool mayHoldMore) {
    return fmt::format("{} ({}{})", variable.name, mayHoldMore ? "at least " : "", formatSize(variable.bytes));
}

} // namespace

std::string nameOf(const Holder& holder) {
    static const std::map<std::string_view, const char*> kKinds{
        {kind::kFile, "files and code"},
        {kind::kSlack, "allocator slack"},
        {kind::kLazilyFreed, "freed memory that the kernel has yet to take"},
        {kind::kSharedMemory, "shared memory"},
        {kind::kStacks, "threads' stacks"}};
    return holder.dimension == Dimension::Kind ? kKinds.at(holder.name) : holder.plainName;
}

std::string contentsOf(const Holder& holder) {
    if (!holder.heldBy.empty()) {
        std::vector<std::string> names;
        for (const Variable& variable :
             std::span(holder.heldBy).first(std::min(holder.heldBy.size(), kMostInASentence)))
            names.push_back(10 * variable.bytes > 9 * holder.bytes ? variable.name
                                                                   : variableWords(variable, isMostlyUnnamed(holder)));
        return fmt::to_string(fmt::join(names, ", "));
    }
    std::string type =
        !holder.type ? "" : printable(holder.type->name) + (isClass(holder.type->kind) ? " objects" : "");
    if (!holder.length)
        return type;
    return fmt::format("{} {}{}{}", formatCount(*holder.length), holder.length == 1 ? "entry" : "entries",
                       type.empty() ? "" : ", with ", type);
}

std::string holderSentences(std::span<const Holder> holders) {
    if (holders.empty())
        return {};
    const Holder& first = holders.front();
    const std::string contents = first.heldBy.empty() ? contentsOf(first) : "";
    const std::string text = fmt::format(" {} of it {}{}{}.", shareWords(first.share), whereWords(first),
                                         contents.empty() ? "" : ": ", contents);
    std::vector<std::string> others;
    for (const Holder& holder : holders.subspan(1))
        if (others.size() + 1 < kMostInASentence && holder.share > kWorthAMention * first.share)
            others.push_back(fmt::format("{:.0f}% {}", 100 * holder.share, whereWords(holder)));
    return (others.empty() ? text : fmt::format("{} Another {}.", text, fmt::join(others, "; "))) +
           variableSentence(holders);
}

std::string sizeOfVariable(const Variable& variable, std::span<const Holder> lines) {
    const bool mayHoldMore = std::ranges::any_of(lines, [&](const Holder& line) {
        return !line.heldBy.empty() && line.heldBy.front().name == variable.name && isMostlyUnnamed(line);
    });
    return (mayHoldMore ? "at least " : "") + formatSize(variable.bytes);
}

std::string variableSentence(std::span<const Holder> holders) {
    constexpr std::size_t kMostVariables = 4;
    std::vector<std::string> names;
    for (const Variable& variable : variablesOf(holders)) {
        const bool mayHoldMore = variable.bytes >= kMiB && std::ranges::any_of(holders, [&](const Holder& line) {
                                     return line.share >= kLineOfAPeak && !line.heldBy.empty() &&
                                            line.heldBy.front().name == variable.name && isMostlyUnnamed(line);
                                 });
        if (names.size() < kMostVariables &&
            (mayHoldMore || double(variable.bytes) > kWorthAMention * double(holders.front().bytes)))
            names.push_back(variableWords(variable, mayHoldMore));
    }
    return names.empty() ? "" : fmt::format(" Still held then: {}.", listed(names));
}

std::string peakSentences(const Verdict& verdict, std::ptrdiff_t words) {
    const std::span holders = verdict.holders;
    const std::string whole = verdict.death ? fmt::format("the {} that it held", formatSize(verdict.held.bytes)) : "it";
    if (holders.empty() || holders.front().dimension != Dimension::Line)
        return (verdict.death ? fmt::format(" It held {}.", formatSize(verdict.held.bytes)) : "") +
               holderSentences(holders);
    std::vector<std::string> names;
    double share = 0;
    Bytes bytes = 0;
    for (const Holder& holder : holders) {
        if (holder.dimension != Dimension::Line || (holder.share < kLineOfAPeak && !names.empty()))
            continue;
        names.push_back(withSize(holder.name, holder.bytes));
        share += holder.share;
        bytes += holder.bytes;
    }
    const std::size_t lines = names.size();
    const auto sentence = [&] {
        return fmt::format(" {} {} {:.0f}% of {}{} {}.", counted(std::int64_t(lines), "line"),
                           lines == 1 ? "makes" : "make", 100 * share, whole,
                           names.size() < lines ? ", most of all" : ":", listed(names));
    };
    names.resize(std::min(lines, kMostInASentence));
    while (names.size() > 1 && wordsInFirstSentence(sentence()) > words)
        names.pop_back();
    const bool isUntouched = double(bytes) > (1 + kWorthAMention) * double(verdict.held.bytes);
    return sentence() + variableSentence(holders) +
           (isUntouched
                ? fmt::format(" Of the {} that they had allocated, not all was resident yet.", formatSize(bytes))
                : "");
}

std::string spanSentences(const Run& run, const Report& report) {
    if (!keptByAll(report.spans))
        return {};
    const std::string all = counted(std::ssize(report.spans), run.spanNoun());
    const auto nameOfSpan = [](const SpanFigures& span) { return shortened(printable(span.name), kLongestSpanName); };
    std::int64_t keepers = 0;
    Bytes kept = 0;
    std::vector<std::string> names;
    for (const SpanFigures& span : report.spans) {
        if (!span.keptMuch())
            break;
        ++keepers;
        kept += *span.kept;
        if (names.size() < kMostInASentence && double(*span.kept) > kWorthAMention * double(*report.spans.front().kept))
            names.push_back(withSize(nameOfSpan(span), *span.kept));
    }
    const SpanFigures& first = report.spans.front();
    std::string text;
    if (keepers == 0)
        text = fmt::format(" {} kept {}{}.", all, formatSize(*keptByAll(report.spans)),
                           report.spans.size() > 1 ? " together, and none of them much" : "");
    else
        text = fmt::format(" {} of {} kept {}{} {}.", formatCount(keepers), all, formatSize(kept),
                           std::ssize(names) < keepers ? ", most of all" : ":", listed(names));
    if (!first.line.empty())
        text += fmt::format(" {} was made at {}.", keepers > 1 ? "Most of the first" : "Most of that", first.line);
    const SpanFigures& highest = *std::ranges::max_element(report.spans, {}, &SpanFigures::peak);
    if (report.peak && highest.peak > report.peak->at.value / 4 && highest.peak > 2 * highest.kept.value_or(0))
        text += fmt::format(" {} rose highest, by {}.", nameOfSpan(highest), formatSize(*highest.peak));
    return text;
}

} // namespace tidemark
