#include "model/analysis/wording/cause_words.h"

#include "model/analysis/diagnosis/causes.h"
#include "model/core/block_names.h"
#include "model/core/kinds.h"
#include "model/core/objects.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr double kNearlyAll = 0.95;
constexpr std::size_t kMostNamed = 3;
/// A later cause is named if it has this share of the first one's.
constexpr double kWorthNaming = 0.15;
/// A length is out of date if it should have risen by this share since.
constexpr double kOutOfDate = 0.1;

std::string listOf(std::span<const std::string> items) {
    return items.size() < 2 ? fmt::format("{}", fmt::join(items, ""))
                            : fmt::format("{} and {}", fmt::join(items.first(items.size() - 1), ", "), items.back());
}

std::string percent(double share) {
    return share < 0.01 ? "under 1%" : fmt::format("{:.0f}%", 100 * std::min(1.0, share));
}

std::string perMinute(double perSecond) {
    return fmt::format("{:.{}f} a minute", 60 * perSecond, 60 * perSecond < 10 ? 1 : 0);
}

std::string placeWords(const Place& place) {
    return place.line + (place.caller.empty() ? "" : ", through " + place.caller) +
           (place.beneath.empty() ? "" : " (in " + place.beneath + ")");
}

bool isPlace(const Cause& cause) {
    return cause.name == cause.place.line;
}

std::string madeAt(const Cause& cause) {
    return cause.place.line.empty() ? "" : ", made at " + placeWords(cause.place);
}

std::string objectsOf(const Cause& cause) {
    std::vector<std::string> types = cause.types;
    // "Order and Item objects and 24-byte blocks"
    const auto classless = std::ranges::stable_partition(types, std::not_fn(isClassless));
    if (classless.begin() != types.begin())
        classless.begin()[-1] += " objects";
    // Names that are only sites add nothing to the place.
    const auto isSite = [&](const std::string& type) {
        return !cause.place.line.empty() && type.starts_with(siteClassName(""));
    };
    const std::size_t unnamed = classless.size();
    if (const std::size_t sites = std::erase_if(types, isSite); sites > 0)
        types.emplace_back(unnamed > sites ? "other blocks" : "blocks");
    if (types == std::vector<std::string>{"blocks"})
        return "blocks made at " + placeWords(cause.place);
    return (types.empty() ? "objects" : listOf(types)) + madeAt(cause);
}

std::string placeOf(const Cause& cause) {
    if (cause.dimension == std::string_view("type") && isClassless(cause.name))
        return cause.name;
    if (cause.dimension == std::string_view("type"))
        return (cause.place.line.empty() ? "the type " : "the stacks of each ") + cause.name;
    if (cause.name == objects::owner::kLost)
        return "blocks that nothing points to" + madeAt(cause);
    if (cause.name == objects::owner::kHeldByC)
        return "objects that C code holds" + madeAt(cause);
    if (cause.name == objects::owner::kGarbage)
        return lowerCase(cause.name) + madeAt(cause);
    if (cause.dimension != std::string_view("kind"))
        return isPlace(cause) ? placeWords(cause.place) : cause.name + madeAt(cause);
    if (cause.name != kind::kStacks)
        return cause.name.ends_with(" heap") && std::isupper(cause.name.front()) ? "the " + cause.name
                                                                                 : lowerCase(cause.name);
    if (cause.threads && *cause.threads <= 1)
        return "thread stacks, though its threads do not pile up: look for threads that end and are never joined";
    return "thread stacks" + (cause.threads ? ", as it gains " + counted(*cause.threads, "thread") : "") +
           (cause.place.line.empty() ? "" : ", started at " + placeWords(cause.place));
}

std::string pinningClause(const Cause& cause) {
    return fmt::format("; {} keeps gaining {} meanwhile, which may be what keeps that alive", cause.name,
                       objectsOf(cause));
}

std::string firstSentence(const Run& run, const Cause& cause, bool alone) {
    const bool nearlyAll = alone && cause.share > kNearlyAll;
    const std::string share = nearlyAll ? "Nearly all" : "About " + percent(cause.share);
    if (cause.name == objects::owner::kLost)
        return fmt::format(
            "{} of it is Lost: {}. Nothing points to them any more, so look for a missing free or a cycle", share,
            objectsOf(cause));
    if (cause.pins)
        return "No line or object accounts for it" + pinningClause(cause);
    if (cause.name == objects::owner::kHeldByC)
        return fmt::format("{} of it is held by C code: {}. No Python name reaches them, so look for callbacks that "
                           "are never unregistered, or an extension that keeps references",
                           share, objectsOf(cause));
    if (cause.name == objects::owner::kGarbage)
        return fmt::format("{} of it is garbage in reference cycles, which awaits collection: {}", share,
                           objectsOf(cause));
    if (cause.dimension == std::string_view("owner"))
        return fmt::format("{} explains {} of it: {}", cause.name, nearlyAll ? "nearly all" : percent(cause.share),
                           cause.oneObject && cause.types.size() == 1
                               ? fmt::format("it is one {} that keeps growing{}",
                                             isClassless(cause.types.front()) ? "block" : cause.types.front(),
                                             madeAt(cause))
                               : "it keeps gaining " + objectsOf(cause));
    if (exceedsChange(cause.share))
        return fmt::format("Meanwhile {} allocates {}, far more than becomes resident", cause.name,
                           formatRate(cause.rate, run.info.duration));
    return fmt::format("{} {} {}", nearlyAll ? "Nearly all of it" : "About " + percent(cause.share),
                       isPlace(cause) ? "comes from" : "is in", placeOf(cause));
}

} // namespace

std::string timeToFill(const Cause& cause) {
    return formatDuration(fromSeconds(std::min(*cause.secondsToFill(), 1e9)));
}

std::string containerSentence(const Run& run, const Cause& cause) {
    if (cause.calls)
        return fmt::format(" Calls of {} pile up: {} had not returned when last counted, and they rise by {}.",
                           objects::functionOfLocal(cause.group), cause.calls->count, perMinute(cause.calls->rate));
    if (!cause.container)
        return {};
    const auto& [length, rate, capacity, bytes, age] = *cause.container;
    const std::string text =
        rate * toSeconds(age) > kOutOfDate * double(length) || cause.secondsToFill() == 0
            ? fmt::format(" It had {} entries when last counted, and gains {}", length, perMinute(rate))
            : fmt::format(" It has {} entries, and gains {}", length, perMinute(rate));
    if (!cause.bound() || cause.lastMeasured)
        return text + ".";
    if (length >= *capacity)
        return fmt::format(" It is now full, with {} entries in {}.", length, formatSize(*cause.bound()));
    const std::string when =
        cause.secondsToFill() == 0
            ? "should be full by now"
            : fmt::format("will be full {} {}", run.info.live ? "in" : "after another", timeToFill(cause));
    return fmt::format("{}; it {}, with {} entries in about {}.", text, when, *capacity, formatSize(*cause.bound()));
}

std::string causeSentences(const Run& run, std::span<const Cause> causes) {
    if (causes.empty())
        return {};
    const Cause& first = causes.front();
    // Shares are measured apart, so together they can pass the whole.
    double whole = 0;
    for (const Cause& cause : causes)
        whole += exceedsChange(cause.share) ? 0 : cause.share;
    whole = std::max(1.0, whole);
    std::vector<std::string> others;
    std::string pinning;
    double rest = 0;
    std::int64_t unnamed = 0;
    for (const Cause& cause : causes.subspan(1)) {
        if (cause.pins) {
            pinning = pinningClause(cause);
        } else if (exceedsChange(cause.share) || cause.share < kWorthNaming * first.share) {
            continue;
        } else if (others.size() + 1 < kMostNamed) {
            others.push_back(fmt::format("{} {} {}", percent(cause.share / whole),
                                         isPlace(cause) ? "comes from" : "is in", placeOf(cause)));
        } else {
            rest += cause.share / whole;
            ++unnamed;
        }
    }
    if (unnamed > 0)
        others.push_back(fmt::format("{} in {}", percent(rest), counted(unnamed, "other group")));
    Cause scaled = first;
    scaled.share /= others.empty() ? 1 : whole;
    std::string text = " " + firstSentence(run, scaled, others.empty()) + pinning + "." + containerSentence(run, first);
    if (!others.empty())
        text += " Another " + listOf(others) + ".";
    if (first.lastMeasured)
        text += fmt::format(" Its objects were last counted at {}.", run.info.moment(*first.lastMeasured));
    return text;
}

std::string siteSentence(const Finding& jump) {
    if (!jump.sites || jump.sites->names.empty())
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
