#include "model/analysis/diagnosis/places.h"

#include "model/analysis/holders/own_code.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// Workers are alike, and each costs two questions to the run's file.
constexpr std::size_t kMostLinesAsked = 4;
/// A caller is named if this share of a line's gain came through it.
constexpr double kThroughOneCaller = 0.8;
/// This share of a growth is left out, as warm-up may reach into it.
constexpr double kWarmUp = 0.2;

struct Gain {
    std::string site;
    std::string line;
    std::string beneath;
    std::string caller;
    double bytes = 0;
};

void addGains(const Run& run, const TrendLine& line, const StackSource& stacks, std::vector<Gain>& gains) {
    const TimeRange range{line.from.time + fromSeconds(kWarmUp * toSeconds(line.to.time - line.from.time)),
                          line.to.time};
    const HeapProfile profile = stacks.answer({HeapQuestion::Kind::Changed, range, line.process});
    OwnCode code(*profile.stacks, run.ownCode());
    std::map<std::array<StackId, 3>, Bytes> changes;
    const std::vector<std::string> runtimes = run.textsOf(event::kRuntime);
    Bytes whole = 0;
    for (const HeapProfile::Entry& entry : profile.entries) {
        if (code.sites().isRuntimeItself(entry.stack, runtimes))
            continue;
        if (entry.amount.bytes != 0) {
            const StackId own = code.lineOf(entry.stack);
            changes[{code.sites().siteOf(entry.stack), own, code.beneathOf(entry.stack, own)}] += entry.amount.bytes;
        }
        whole += std::max<Bytes>(0, entry.amount.bytes);
    }
    std::map<StackId, std::string> callers;
    for (const auto& [nodes, bytes] : changes) {
        const auto [site, own, beneath] = nodes;
        // Finding a caller looks through every stack, so only what could be named gets one.
        if (bytes > whole / 1000 && !callers.contains(own))
            callers[own] = printable(code.tellingCaller(own));
        if (bytes > 0)
            gains.push_back({printable(code.sites().siteName(site)), printable(code.labelOf(own)),
                             beneath == StackId::None ? "" : printable(code.labelOf(beneath)),
                             callers.contains(own) ? callers[own] : "", double(bytes)});
    }
}

std::string largestOf(const std::map<std::string, double>& parts, double least) {
    const auto largest = std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; });
    return largest != parts.end() && largest->second > 0 && largest->second >= least ? largest->first : "";
}

} // namespace

Places placesOf(const Run& run, const Rates& sites, std::span<const TrendLine> lines, const StackSource& stacks) {
    std::vector<TrendLine> asked(lines.begin(), lines.end());
    std::ranges::stable_sort(asked, std::greater(),
                             [](const TrendLine& line) { return line.to.value - line.from.value; });
    asked.resize(stacks.answer && !sites.empty() ? std::min(asked.size(), kMostLinesAsked) : 0);
    std::vector<Gain> gains;
    double whole = 0;
    for (const TrendLine& line : asked) {
        addGains(run, line, stacks, gains);
        whole += (1 - kWarmUp) * double(line.to.value - line.from.value);
    }

    std::map<std::string, double> gainOfSite;
    for (const Gain& gain : gains)
        gainOfSite[gain.site] += gain.bytes;
    struct Parts {
        double share = 0;
        double bytes = 0;
        std::map<std::string, double> beneath;
        std::map<std::string, double> callers;
    };
    std::map<std::string, double> shareOfSite;
    std::map<std::string, Parts> byLine;
    for (const auto& [share, site] : sites)
        if (gainOfSite.contains(site))
            shareOfSite[site] = share;
        else if (run.runtimeOf(ProcessId::Tree).empty())
            byLine[site].share = share;
    for (const Gain& gain : gains) {
        const double share = shareOfSite[gain.site] * gain.bytes / gainOfSite[gain.site];
        Parts& parts = byLine[gain.line];
        parts.share += share;
        parts.bytes += gain.bytes;
        parts.beneath[gain.beneath] += share;
        parts.callers[gain.caller] += share;
    }
    Places places;
    for (const auto& [line, parts] : byLine) {
        places.shares.emplace_back(parts.share, line);
        places.gained.emplace_back(parts.bytes / std::max(1.0, whole), line);
        places.byLine[line] = {line, largestOf(parts.beneath, parts.share / 2),
                               largestOf(parts.callers, kThroughOneCaller * parts.share)};
    }
    std::ranges::sort(places.shares, std::greater());
    std::ranges::sort(places.gained, std::greater());
    return places;
}

} // namespace tidemark
