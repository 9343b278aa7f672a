#include "model/analysis/diagnosis/places.h"

#include "model/core/text.h"

#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

/// Workers are alike, and each costs two questions to the run's file.
constexpr std::size_t kMostLinesAsked = 4;
/// A caller is named if this share of a line's gain came through it.
constexpr double kThroughOneCaller = 0.8;
/// Finding a caller looks through every stack, so only what could be named gets one.
constexpr double kWorthACaller = 0.005;

using NamedShares = std::map<std::string, double>;

std::string largestOf(const NamedShares& parts, double least) {
    const auto largest = std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; });
    return largest != parts.end() && largest->second > 0 && largest->second >= least ? printable(largest->first) : "";
}

/// For stacks without a line of the user's: the innermost named function that nearly all of them came through.
StackId commonCallerOf(OwnCode& code, const std::map<StackId, double>& shares) {
    std::map<std::string, double> through;
    double whole = 0;
    for (const auto& [stack, share] : shares) {
        std::set<std::string_view> seen;
        for (StackId node = code.lineOf(stack); node != StackId::None; node = code.callerOf(node))
            if (const std::string& name = code.frameOf(node).shortName; seen.insert(name).second)
                through[name] += share;
        whole += share;
    }
    const StackId heaviest = std::ranges::max_element(shares, {}, [](const auto& each) { return each.second; })->first;
    for (StackId node = code.lineOf(heaviest); node != StackId::None; node = code.callerOf(node))
        if (const SourceFrame& frame = code.frameOf(node); !frame.shortName.empty() && !frame.helper &&
                                                           !code.sites().isPlumbing(node) &&
                                                           through[frame.shortName] >= kThroughOneCaller * whole)
            return node;
    return StackId::None;
}

} // namespace

std::vector<Place> placesOf(OwnCode& code, const std::map<StackId, double>& shares) {
    struct Parts {
        Place place;
        NamedShares beneath;
        NamedShares native;
        NamedShares extensions;
        NamedShares callers;
    };
    const auto labelOf = [&](StackId node) { return node == StackId::None ? "" : code.labelOf(node); };
    std::map<std::string, Parts> byLine;
    std::map<StackId, double> ofNodes;
    std::map<StackId, double> foreign;
    for (const auto& [stack, share] : shares) {
        const StackId line = code.lineOf(stack);
        Parts& parts = byLine[code.labelOf(line)];
        parts.place.line = printable(code.placeOf(line));
        parts.place.lacksSymbol = line != StackId::None && code.frameOf(line).shortName.empty();
        parts.place.share += share;
        parts.beneath[labelOf(code.beneathOf(stack, line))] += share;
        const StackId native = code.nativeCallOf(stack);
        parts.native[native == StackId::None ? ""
                                             : fmt::format("{} ({})", code.frameOf(native).shortName,
                                                           code.frameOf(native).library)] += share;
        const StackId extension = code.extensionOf(stack);
        parts.extensions[extension == StackId::None ? "" : code.frameOf(extension).library] += share;
        if (code.ownLineOf(stack) == StackId::None && !code.frameOf(line).managed)
            foreign[stack] = share;
        else
            ofNodes[line] += share;
    }
    for (const auto& [line, share] : ofNodes)
        if (share > kWorthACaller)
            byLine[code.labelOf(line)].callers[code.tellingCaller(line)] += share;
    const StackId common = foreign.empty() ? StackId::None : commonCallerOf(code, foreign);
    for (const auto& [stack, share] : common == StackId::None ? std::map<StackId, double>() : foreign) {
        const StackId line = code.lineOf(stack);
        for (StackId node = code.callerOf(line); node != StackId::None; node = code.callerOf(node)) {
            if (const std::string& name = code.frameOf(node).shortName;
                name == code.frameOf(common).shortName && name != code.frameOf(line).shortName) {
                byLine[code.labelOf(line)].callers[name] += share;
                break;
            }
        }
    }
    std::vector<Place> places;
    for (const auto& [name, parts] : byLine) {
        const double share = parts.place.share;
        places.push_back({.name = printable(name),
                          .line = parts.place.line,
                          .share = share,
                          .beneath = largestOf(parts.beneath, share / 2),
                          .native = largestOf(parts.native, share / 2),
                          .extension = largestOf(parts.extensions, share / 2),
                          .caller = largestOf(parts.callers, kThroughOneCaller * share)});
    }
    std::ranges::stable_sort(places, std::greater(), &Place::share);
    return places;
}

std::vector<Place> placesOf(const Run& run, const Rates& sites, std::span<const TrendLine> lines,
                            const StackSource& stacks) {
    std::vector<TrendLine> asked(lines.begin(), lines.end());
    std::ranges::stable_sort(asked, std::greater(),
                             [](const TrendLine& line) { return line.to.value - line.from.value; });
    asked.resize(stacks.answer && !sites.empty() ? std::min(asked.size(), kMostLinesAsked) : 0);
    std::map<StackId, double> gains;
    auto table = std::make_shared<const StackTable>();
    for (const TrendLine& line : asked) {
        const HeapProfile profile =
            stacks.answer({HeapQuestion::Kind::Changed, {line.from.time, line.to.time}, line.process});
        table = profile.stacks;
        for (const HeapProfile::Entry& entry : profile.entries)
            gains[entry.stack] += double(entry.amount.bytes);
    }
    OwnCode code(*table, run.ownCode());
    const bool collected = !run.runtimeOf(ProcessId::Tree).empty();
    // What one stack of a line and a site lost, another may have taken over.
    std::map<std::pair<StackId, FrameId>, std::pair<double, double>> netAndGross;
    const auto routeOf = [&](StackId stack) {
        return std::pair(code.lineOf(stack), table->node(code.sites().siteOf(stack)).frame);
    };
    std::erase_if(gains, [&](const auto& gain) {
        return gain.second == 0 || (collected && code.sites().isRuntimeItself(gain.first));
    });
    for (const auto& [stack, bytes] : gains) {
        auto& [net, gross] = netAndGross[routeOf(stack)];
        net += bytes;
        gross += std::max(0.0, bytes);
    }
    NamedShares gainOfSite;
    for (auto& [stack, bytes] : gains) {
        const auto [net, gross] = netAndGross[routeOf(stack)];
        bytes = bytes > 0 && net > 0 ? bytes * net / gross : 0;
        gainOfSite[printable(code.sites().siteName(stack))] += bytes;
    }

    NamedShares shareOfSite;
    std::vector<Place> withoutStacks;
    for (const auto& [share, site] : sites)
        if (gainOfSite[site] > 0)
            shareOfSite[site] = share;
        else if (!collected)
            withoutStacks.push_back({.name = site, .share = share});
    std::map<StackId, double> shares;
    for (const auto& [stack, bytes] : gains)
        if (const std::string site = printable(code.sites().siteName(stack)); bytes > 0 && shareOfSite.contains(site))
            shares[stack] = shareOfSite[site] * bytes / gainOfSite[site];
    std::vector<Place> places = placesOf(code, shares);
    places.insert(places.end(), withoutStacks.begin(), withoutStacks.end());
    std::ranges::stable_sort(places, std::greater(), &Place::share);
    return places;
}

} // namespace tidemark
