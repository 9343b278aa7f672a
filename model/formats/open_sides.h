// Opens the runs of a comparison.
#pragma once

#include "model/analysis/compare/comparison.h"
#include "model/formats/open_run.h"

namespace tidemark {

struct SideRequest {
    std::string path;
    std::string name; ///< Empty for one made of the file's name and the range.
    std::optional<TimeRange> range;

    bool operator==(const SideRequest&) const = default;
};

/// Names that tell the sides apart.
std::vector<std::string> namesOf(std::span<const SideRequest> requests);

/// `whole` is the report on all of `run`, if there is one already.
Side sideOf(const SideRequest& request, const std::string& name, const std::shared_ptr<const Run>& run,
            Sensitivity sensitivity, const std::shared_ptr<const Report>& whole = {});

std::vector<Side> openSides(std::span<const SideRequest> requests, const ImportOptions& import,
                            const SeriesChoice& choice, Sensitivity sensitivity);

/// Ranked. Only a few runs are held at a time.
std::vector<Replica> openReplicas(const std::vector<std::string>& paths, const ImportOptions& import,
                                  Sensitivity sensitivity);

/// Valid while the arguments are.
HeapAnswers heapAnswersOf(std::span<const SideRequest> requests, std::span<const Side> sides);

} // namespace tidemark
