#include "model/formats/open_sides.h"

#include "model/core/text.h"
#include "model/store/heap_tables.h"

#include <filesystem>
#include <fmt/format.h>

namespace tidemark {

std::vector<std::string> namesOf(std::span<const SideRequest> requests) {
    std::vector<std::string> names;
    for (const SideRequest& request : requests) {
        const std::filesystem::path path(request.path);
        const auto others = [&](auto same) {
            return std::ranges::any_of(requests, [&](const SideRequest& other) {
                return other.path != request.path && same(std::filesystem::path(other.path));
            });
        };
        std::string name = others([&](const auto& other) { return other.filename() == path.filename(); })
                               ? path.parent_path().filename() / path.stem()
                           : others([&](const auto& other) { return other.stem() == path.stem(); }) ? path.filename()
                                                                                                    : path.stem();
        if (request.range)
            name = fmt::format("{} {}–{}", name, formatElapsed(request.range->from, 100ms),
                               request.range->to == Time::max() ? "end" : formatElapsed(request.range->to, 100ms));
        name = shortened(printable(request.name.empty() ? name : request.name), 60);
        names.push_back(std::ranges::find(names, name) == names.end() ? name
                                                                      : fmt::format("{} ({})", name, names.size() + 1));
    }
    return names;
}

Side sideOf(const SideRequest& request, const std::string& name, std::shared_ptr<const Run> run,
            Sensitivity sensitivity, std::shared_ptr<const Report> whole) {
    if (request.range)
        run = std::make_shared<Run>(sliceOf(*run, *request.range));
    if (request.range || !whole)
        whole = std::make_shared<Report>(analyse(*run, sensitivity, stacksOf(*run)));
    return {name, run, std::move(whole), stacksOf(*run)};
}

std::vector<Side> openSides(std::span<const SideRequest> requests, const ImportOptions& import,
                            const SeriesChoice& choice, Sensitivity sensitivity) {
    const std::vector<std::string> names = namesOf(requests);
    std::vector<Side> sides;
    for (const SideRequest& request : requests)
        sides.push_back(sideOf(request, names[sides.size()],
                               std::make_shared<Run>(openRun(request.path, import, choice)), sensitivity));
    return sides;
}

HeapAnswers heapAnswersOf(std::span<const SideRequest> requests, std::span<const Side> sides) {
    return [requests, sides](std::size_t side, const HeapQuestion& question) {
        return HeapReader(requests[side].path).answer(*sides[side].run, question);
    };
}

} // namespace tidemark
