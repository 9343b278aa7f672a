#include "model/formats/open_sides.h"

#include "model/core/text.h"
#include "model/store/heap_tables.h"

#include <deque>
#include <filesystem>
#include <fmt/format.h>
#include <future>

namespace tidemark {

std::vector<std::string> namesOf(std::span<const SideRequest> requests) {
    std::map<std::string, std::set<std::string>> withFileName;
    std::map<std::string, std::set<std::string>> withStem;
    for (const SideRequest& request : requests) {
        withFileName[std::filesystem::path(request.path).filename()].insert(request.path);
        withStem[std::filesystem::path(request.path).stem()].insert(request.path);
    }
    std::vector<std::string> names;
    for (const SideRequest& request : requests) {
        const std::filesystem::path path(request.path);
        std::string name = withFileName[path.filename()].size() > 1 ? path.parent_path().filename() / path.stem()
                           : withStem[path.stem()].size() > 1       ? path.filename()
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

Side sideOf(const SideRequest& request, const std::string& name, const std::shared_ptr<const Run>& run,
            Sensitivity sensitivity, const std::shared_ptr<const Report>& whole) {
    if (!request.range && whole)
        return {name, run, whole, stacksOf(*run)};
    const auto part =
        request.range ? std::make_shared<const Run>(sliceOf(closeUp(*run, *request.range), *request.range)) : run;
    return {name, part, std::make_shared<Report>(analyse(*part, sensitivity, stacksOf(*part))), stacksOf(*part)};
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

std::vector<Replica> openReplicas(const std::vector<std::string>& paths, const ImportOptions& import,
                                  Sensitivity sensitivity) {
    std::vector<SideRequest> requests;
    requests.reserve(paths.size());
    for (const std::string& path : paths)
        requests.push_back({path});
    const std::vector<std::string> names = namesOf(requests);
    ImportOptions quietly = import;
    quietly.progress = [](double) {};
    // Each holds a run, so there are only a few of them.
    constexpr unsigned kMostAtOnce = 4;
    const std::size_t atOnce = std::clamp(std::thread::hardware_concurrency(), 1U, kMostAtOnce);
    const auto read = [&](const std::string& path) {
        const Run run = openRun(path, quietly);
        const StackSource stacks = stacksOf(run);
        return replicaOf(run, analyse(run, sensitivity, stacks), stacks);
    };
    std::vector<Replica> replicas;
    std::deque<std::future<Replica>> underWay;
    for (std::size_t begun = 0; replicas.size() < paths.size(); underWay.pop_front()) {
        import.progress(double(replicas.size()) / double(paths.size()));
        for (; begun < paths.size() && underWay.size() < atOnce; ++begun)
            underWay.push_back(std::async(std::launch::async, read, paths[begun]));
        replicas.push_back(underWay.front().get());
        replicas.back().name = names[replicas.size() - 1];
    }
    rank(replicas);
    return replicas;
}

HeapAnswers heapAnswersOf(std::span<const SideRequest> requests, std::span<const Side> sides) {
    return [requests, sides](std::size_t side, const HeapQuestion& question) {
        return HeapReader(requests[side].path).answer(*sides[side].run, question);
    };
}

} // namespace tidemark
