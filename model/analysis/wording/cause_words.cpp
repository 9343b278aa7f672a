#include "model/analysis/wording/cause_words.h"

#include "model/analysis/diagnosis/causes.h"
#include "model/core/kinds.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr double kNearlyAll = 0.95;
constexpr std::size_t kMostNamed = 3;
/// A later cause is named if it has this share of the first one's.
constexpr double kWorthNaming = 0.15;
/// A cause's later lines and types are named if they have these shares of its gain.
constexpr double kLineWorthNaming = 0.2;
constexpr double kTypeWorthNaming = 0.04;
/// However small its objects are, a class says more than the buffers that they hold.
constexpr double kClassWorthNaming = 0.004;
/// A length is out of date if it should have risen by this share since.
constexpr double kOutOfDate = 0.1;

std::string percent(double share) {
    return share < 0.01 ? "under 1%" : fmt::format("{:.0f}%", 100 * std::min(1.0, share));
}

std::string perMinute(double perSecond) {
    const double rate = 60 * perSecond;
    return (rate < 10 ? fmt::format("{:.1f}", rate) : formatCount(boundedBytes(rate + 0.5))) + " a minute";
}

/// `native` adds the native function beneath an interpreted line, for memory that is not the interpreter's.
std::string placeWords(const Place& place, bool native = false) {
    std::vector<std::string> beneath;
    for (const std::string& frame : {place.beneath, native ? place.native : ""})
        if (!frame.empty())
            beneath.push_back(frame);
    return place.name + (place.caller.empty() ? "" : ", through " + place.caller) +
           (beneath.empty() ? "" : fmt::format(" (in {})", fmt::join(beneath, ", ")));
}

bool isNativeMemory(const Cause& cause) {
    return cause.isLine() || (cause.ownerKind && isUnreached(*cause.ownerKind));
}

std::string linesOf(const Cause& cause) {
    std::vector<std::string> lines;
    for (const Place& place : cause.lines)
        if (lines.empty() || (lines.size() < kMostNamed && place.share >= kLineWorthNaming))
            lines.push_back(lines.empty() ? placeWords(place, isNativeMemory(cause)) : place.name);
    // The later lines would read as further callers.
    if (lines.size() > 1 && !cause.lines.front().caller.empty())
        return fmt::format("{}, and at {}", lines.front(), listed(std::span(lines).subspan(1)));
    const bool most = lines.size() > 1 || cause.lines.front().share > 0.5;
    return (most ? "" : "many lines, led by ") + listed(lines);
}

std::string madeAt(const Cause& cause) {
    return cause.lines.empty() ? "" : ", made at " + linesOf(cause);
}

/// Those whose count rises, and not the containers that grow to hold them. What says most about the program comes
/// first.
std::vector<TypeShare> typesGained(const Cause& cause) {
    std::vector<TypeShare> types;
    std::ranges::copy_if(cause.types, std::back_inserter(types),
                         [](const TypeShare& part) { return part.shareOfObjects > 0; });
    if (types.empty())
        return cause.types;
    std::ranges::stable_sort(types, {}, [](const TypeShare& part) {
        return std::pair(part.type.kind == TypeKind::Storage, part.type.kind == TypeKind::General);
    });
    return types;
}

/// "Order and Item objects and 24-byte blocks, made at …"
std::string objectsOf(const Cause& cause) {
    std::vector<std::string> classes;
    std::vector<std::string> others;
    bool hasClosures = false;
    for (const auto& [type, share, shareOfObjects] : typesGained(cause)) {
        const std::size_t named = classes.size() + others.size();
        const bool isTelling = std::max(share, shareOfObjects) > kClassWorthNaming;
        const bool isLarge = share > kTypeWorthNaming && named < kMostNamed;
        if (type.kind == TypeKind::TaskStack) { // Its name has a line, which follows anyway.
            if (std::ranges::count(others, "stacks") == 0)
                others.emplace_back("stacks");
        } else if (isClass(type.kind)) {
            if (classes.empty() ? isTelling : isLarge)
                classes.push_back(type.name);
        } else if (type.kind == TypeKind::Closures) {
            if (isTelling && !std::exchange(hasClosures, true))
                others.push_back(type.name);
        } else if (named == 0 || (type.kind == TypeKind::Blocks && isLarge && named < kMostNamed - 1)) {
            others.push_back(type.name);
        }
    }
    const bool othersFirst = !others.empty() && others.front() == cause.types.front().type.name;
    if (!classes.empty())
        others.insert(othersFirst ? others.end() : others.begin(), listed(classes) + " objects");
    if (cause.linesStartTasks) {
        std::erase(others, "stacks");
        others.push_back("the stacks of goroutines started at " + linesOf(cause));
        return listed(others);
    }
    return (others.empty() ? "objects" : listed(others)) + madeAt(cause);
}

std::string kindWords(const Cause& cause) {
    if (cause.name == kTransparentHugePagesCause)
        return cause.name + ", of which each makes 2 MiB resident as soon as one byte of it is touched";
    if (cause.name != kind::kStacks)
        return cause.isRuntimeHeap ? "the " + cause.name : lowerCase(cause.name);
    if (cause.threads && *cause.threads <= 1)
        return "thread stacks, though its threads do not pile up: look for threads that end and are never joined";
    return (cause.whoseStacks.empty() ? "thread stacks" : "the " + cause.whoseStacks) +
           (cause.threads ? ", as it gains " + counted(*cause.threads, "thread") : "") +
           (cause.lines.empty() ? "" : ", started at " + linesOf(cause));
}

std::string placeOf(const Cause& cause) {
    if (cause.isLine())
        return cause.isRest ? cause.name + " too, but has no named owner" : linesOf(cause);
    if (cause.typeKind == TypeKind::TaskStack)
        return "the stacks of each " + cause.name;
    if (cause.typeKind)
        return (isClass(*cause.typeKind) ? "the type " : "") + cause.name + madeAt(cause);
    if (cause.ownerKind == OwnerKind::Lost)
        return "blocks that nothing points to" + madeAt(cause);
    if (cause.ownerKind == OwnerKind::HeldByC)
        return "objects that C code holds" + madeAt(cause);
    if (cause.ownerKind == OwnerKind::NoName)
        return "memory that no name was seen to hold" + madeAt(cause);
    if (cause.ownerKind == OwnerKind::Garbage)
        return lowerCase(cause.name) + madeAt(cause);
    if (cause.dimension == Dimension::Kernel)
        return lowerCase(cause.name.substr(0, 1)) + cause.name.substr(1);
    return cause.dimension == Dimension::Kind ? kindWords(cause) : cause.name + madeAt(cause);
}

std::string meanwhileClause(const Cause& cause) {
    return fmt::format("; {} keeps gaining {} meanwhile, which may be what keeps that alive", cause.name,
                       objectsOf(cause));
}

/// For objects that no name reaches.
std::string suspicionOf(const Cause& cause) {
    const bool ofObjects = std::ranges::any_of(cause.types, [](const TypeShare& part) {
        return part.type.kind == TypeKind::Class && part.share > kClassWorthNaming;
    });
    if (ofObjects && !cause.lines.empty() && !cause.lines.front().extension.empty())
        return fmt::format(". The extension {} was calling when they were made, so suspect its reference counting",
                           cause.lines.front().extension);
    if (cause.ownerKind == OwnerKind::HeldByC)
        return ". No Python name reaches them, so look for callbacks that are never unregistered, or an extension that "
               "keeps references";
    return ofObjects ? "" : ". The library keeps it, or has lost it";
}

std::string firstSentence(const Run& run, const Cause& cause, bool alone) {
    const bool nearlyAll = alone && cause.share > kNearlyAll;
    const std::string share = nearlyAll ? "Nearly all" : "About " + percent(cause.share);
    if (cause.onlyMeanwhile)
        return "No line or object accounts for it" + meanwhileClause(cause);
    if (cause.ownerKind == OwnerKind::Lost)
        return fmt::format(
            "{} of it is Lost: {}. Nothing points to them any more, so look for a missing free or a cycle", share,
            objectsOf(cause));
    if (cause.ownerKind == OwnerKind::HeldByC)
        return fmt::format("{} of it is held by C code: {}{}", share, objectsOf(cause), suspicionOf(cause));
    if (cause.ownerKind == OwnerKind::NoName)
        return fmt::format("{} of it is held by no name: {}{}", share, objectsOf(cause), suspicionOf(cause));
    if (cause.ownerKind == OwnerKind::Garbage)
        return fmt::format("{} of it is garbage in reference cycles, which awaits collection: {}", share,
                           objectsOf(cause));
    if (cause.ownerKind && cause.oneObject && !cause.types.empty())
        return fmt::format("{} explains {} of it: it is one {} that keeps growing{}", cause.name,
                           nearlyAll ? "nearly all" : percent(cause.share),
                           isClass(cause.types.front().type.kind) ? cause.types.front().type.name : "block",
                           madeAt(cause));
    if (cause.ownerKind)
        return fmt::format("{} explains {} of it: it keeps gaining {}", cause.name,
                           nearlyAll ? "nearly all" : percent(cause.share), objectsOf(cause));
    if (exceedsChange(cause.share))
        return fmt::format("Meanwhile {} allocates {}, far more than becomes resident", cause.name,
                           formatRate(cause.rate, run.info.duration));
    return fmt::format("{} {} {}", nearlyAll ? "Nearly all of it" : "About " + percent(cause.share),
                       cause.isLine() ? "comes from" : "is in", placeOf(cause));
}

std::string sentenceOfLinesApart(std::span<const Place> lines) {
    std::vector<std::string> parts;
    for (const Place& line : lines.first(std::min(lines.size(), kMostNamed)))
        parts.push_back(
            fmt::format("{} at {}", line.share > kNearlyAll ? "nearly all" : percent(line.share), placeWords(line)));
    return parts.empty() ? "" : fmt::format(" Measured apart, the stacks put {}.", listed(parts));
}

bool isWorthNaming(const Cause& later, const Cause& first) {
    return !later.onlyMeanwhile && !exceedsChange(later.share) && later.share >= kWorthNaming * first.share;
}

std::string leadingSentence(const Run& run, std::span<const Cause> causes) {
    const std::span later = causes.subspan(1);
    const bool alone =
        std::ranges::none_of(later, [&](const Cause& cause) { return isWorthNaming(cause, causes.front()); });
    const auto meanwhile = std::ranges::find_if(later, &Cause::onlyMeanwhile);
    return firstSentence(run, causes.front(), alone) + (meanwhile == later.end() ? "" : meanwhileClause(*meanwhile)) +
           ".";
}

std::string laterSentences(const Run& run, std::span<const Cause> causes, std::span<const Place> linesApart) {
    const Cause& first = causes.front();
    std::vector<std::string> others;
    double rest = 0;
    std::int64_t unnamed = 0;
    for (const Cause& cause : causes.subspan(1)) {
        if (!isWorthNaming(cause, first))
            continue;
        if (others.size() + 1 < kMostNamed) {
            others.push_back(
                fmt::format("{} {} {}", percent(cause.share), cause.isLine() ? "comes from" : "is in", placeOf(cause)));
        } else {
            rest += cause.share;
            ++unnamed;
        }
    }
    if (unnamed > 0)
        others.push_back(fmt::format("{} in {}", percent(rest), counted(unnamed, "other group")));
    std::string text = others.empty() ? "" : fmt::format(" Another {}.", fmt::join(others, "; "));
    text += sentenceOfLinesApart(linesApart);
    if (first.lastMeasured)
        text += fmt::format(" Its objects were last counted at {}.", run.info.moment(*first.lastMeasured));
    return text;
}

/// With its first line and its first type alone.
Cause withoutDetail(Cause cause) {
    cause.lines.resize(std::min<std::size_t>(cause.lines.size(), 1));
    cause.types = typesGained(cause);
    cause.types.resize(std::min<std::size_t>(cause.types.size(), 1));
    for (Place& line : cause.lines) {
        line.beneath = line.native = "";
        line.caller = line.lacksSymbol ? line.caller : "";
    }
    return cause;
}

} // namespace

std::string containerSentence(const Run& run, const Cause& cause) {
    if (cause.calls)
        return fmt::format(" Calls of {} pile up: {} had not returned when last counted, and they rise by {}.",
                           cause.calls->function, formatCount(cause.calls->count), perMinute(cause.calls->rate));
    if (!cause.container)
        return {};
    const auto& [length, rate, capacity, bytes, reach, age] = *cause.container;
    const std::string text =
        rate * toSeconds(age) > kOutOfDate * double(length) || cause.secondsToFill() == 0
            ? fmt::format(" It had {} entries when last counted, and gains {}", formatCount(length), perMinute(rate))
            : fmt::format(" It has {} entries, and gains {}", formatCount(length), perMinute(rate));
    if (!cause.bound() || cause.lastMeasured)
        return text + (capacity && !cause.lastMeasured
                           ? fmt::format(", far from its capacity of {}.", formatCount(*capacity))
                           : ".");
    if (length >= *capacity)
        return fmt::format(" It is now full, with {} entries in {}.", formatCount(length), formatSize(*cause.bound()));
    const std::string when = cause.secondsToFill() == 0
                                 ? "should be full by now"
                                 : fmt::format("will be full {} {}", run.info.live ? "in" : "after another",
                                               formatDuration(fromSeconds(*cause.secondsToFill())));
    return fmt::format("{}; it {}, with {} entries in about {}.", text, when, formatCount(*capacity),
                       formatSize(*cause.bound()));
}

std::ptrdiff_t wordsInFirstSentence(std::string_view text) {
    return std::ranges::count(trimmed(text.substr(0, text.find(". "))), ' ') + 1;
}

std::string causeSentences(const Run& run, std::span<const Cause> causes, std::span<const Place> linesApart) {
    if (causes.empty())
        return {};
    return " " + leadingSentence(run, causes) + containerSentence(run, causes.front()) +
           laterSentences(run, causes, linesApart);
}

std::string briefCauseSentences(const Run& run, std::span<const Cause> causes, std::span<const Place> linesApart,
                                std::ptrdiff_t words) {
    if (causes.empty())
        return {};
    std::vector<Cause> brief(causes.begin(), causes.end());
    for (Cause& cause : std::span(brief).subspan(1))
        cause = withoutDetail(cause);
    std::string lead = leadingSentence(run, brief);
    if (wordsInFirstSentence(lead) > words) {
        brief.front() = withoutDetail(brief.front());
        lead = leadingSentence(run, brief);
    }
    if (wordsInFirstSentence(lead) > words) // Its names alone are too long.
        lead = "It has a known cause. " + lead;
    // What a lesser cache will hold is detail, and how full it is says as much.
    const auto& container = brief.front().container;
    const std::string fill =
        brief.front().bound() && brief.front().share < 1 - brief.front().share
            ? fmt::format(" It is {} full.", percent(double(container->length) / double(*container->capacity)))
            : containerSentence(run, brief.front());
    return " " + lead + fill +
           laterSentences(run, brief, linesApart.first(std::min<std::size_t>(linesApart.size(), kMostNamed - 1)));
}

std::string jumpSentences(const Finding& jump) {
    const bool hasSite = jump.sites && !jump.sites->names.empty();
    if (jump.owner)
        return fmt::format(" {} {} {}{}.", jump.owner->name, jump.kind() == FindingKind::Step ? "gained" : "held",
                           formatSize(jump.owner->bytes),
                           hasSite && jump.sites->share > kNearlyAll ? ", from " + jump.sites->names.front() : "");
    if (!hasSite)
        return {};
    const auto& [names, bytes, share] = *jump.sites;
    if (jump.kind() == FindingKind::Notch)
        return fmt::format(" Blocks from {} were freed then.", names.front());
    if (exceedsChange(share) && bytes > kMiB)
        return fmt::format(" Meanwhile {} allocated {}, far more than became resident.", names.front(),
                           formatSize(bytes));
    return fmt::format(" {} comes from {}.", share > kNearlyAll ? "Nearly all of it" : "About " + percent(share),
                       names.front());
}

} // namespace tidemark
