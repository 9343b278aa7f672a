#include "model/analysis/holders/shown_frames.h"

#include "model/core/text.h"

namespace tidemark {
namespace {

/// Of each run of frames in one library beneath the user's line, these many are shown at its inner and its outer end.
constexpr std::size_t kInnermostShown = 4;
constexpr std::size_t kOutermostShown = 3;
constexpr std::size_t kMostShownBeneath = 14;
/// Of a stack that has none of the user's frames.
constexpr std::size_t kMostForeignFrames = 8;

/// Which of the frames beneath the user's line are shown. A leak may be in any library on the way.
std::vector<bool> tellingOf(OwnCode& code, std::span<const StackId> nodes) {
    std::vector<bool> shown(nodes.size());
    std::size_t left = kMostShownBeneath;
    for (std::size_t first = 0, end = 0; first < nodes.size(); first = end) {
        std::vector<std::size_t> named;
        for (; end < nodes.size() && code.frameOf(nodes[end]).module == code.frameOf(nodes[first]).module; ++end)
            if (!code.frameOf(nodes[end]).shortName.empty())
                named.push_back(end);
        for (std::size_t i = 0; i < named.size() && left > 0; ++i) {
            shown[named[i]] = i < kInnermostShown || i + kOutermostShown >= named.size();
            left -= shown[named[i]] ? 1 : 0;
        }
    }
    return shown;
}

} // namespace

std::vector<ShownFrame> shownFrames(OwnCode& code, StackId stack, bool withRuntime) {
    const StackId line = code.ownLineOf(stack);
    const StackId site = code.sites().siteOf(stack);
    const bool extensionCalled = code.extensionOf(stack) != StackId::None;
    std::vector<StackId> nodes;
    std::size_t beneath = 0;
    for (StackId node = stack; node != StackId::None; node = code.callerOf(node)) {
        const SourceFrame& frame = code.frameOf(node);
        const bool ofRuntime = withRuntime && !extensionCalled && frame.whose == FrameClass::Runtime &&
                               !frame.shortName.empty() && !frame.helper;
        if (node == (line == StackId::None ? site : line))
            beneath = nodes.size();
        const bool recursive =
            !frame.managed && frame.line == 0 && !nodes.empty() && node != site && code.frameOf(nodes.back()) == frame;
        if (!recursive && (node == site || code.isOwn(node, line) || !code.sites().isPlumbing(node) || ofRuntime))
            nodes.push_back(node);
    }
    std::vector<bool> telling = tellingOf(code, std::span(nodes).first(beneath));
    telling.resize(beneath + (line == StackId::None ? kMostForeignFrames : 0), true);
    telling.resize(nodes.size());
    // An extension that called back may be the one that keeps what it got.
    const StackId caller = withRuntime ? code.extensionOf(stack) : StackId::None;
    if (const std::size_t first = std::ranges::find(nodes, caller) - nodes.begin();
        first >= beneath && first < nodes.size()) {
        const auto end =
            std::find_if(nodes.begin() + first, nodes.end(), [&](StackId node) { return code.frameOf(node).managed; });
        for (std::size_t i = first; const bool tells : tellingOf(code, {nodes.begin() + first, end}))
            telling[i++] = tells;
    }

    std::vector<ShownFrame> shown;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const SourceFrame& frame = code.frameOf(nodes[i]);
        const bool own = i >= beneath && code.isOwn(nodes[i], line);
        if (own || telling[i] || nodes[i] == site)
            shown.push_back({printable(code.labelOf(nodes[i])), own, 0, frame.file, frame.line,
                             printable(code.placeOf(nodes[i])), printable(functionName(frame))});
        else if (shown.empty() || shown.back().folded == 0)
            shown.push_back({printable(frame.library), false, 1});
        else
            shown.back().foldIn(printable(frame.library));
    }
    return shown;
}

} // namespace tidemark
