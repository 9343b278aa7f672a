// Puts the figures of a shape into words.
#pragma once

#include "model/analysis/shape.h"

namespace tidemark {

/// The series that a shape describes.
struct Subject {
    ProcessId process = ProcessId::Tree;
    Metric metric = Metric::Rss;
    std::string name; ///< Empty when the run has only one thing to talk about.

    /// " in worker 1", or nothing.
    std::string where() const { return name.empty() ? "" : " in " + name; }
};

/// A moment, as exactly as a run of this length needs.
std::string momentIn(const Run& run, Time time);

/// The frames in the text of an event about an allocation, innermost first.
std::vector<std::string> stackOf(const Event& allocation);

/// Notches, the sawtooth, steps and spikes.
void addEventFindings(const Run& run, const Subject& subject, const Shape& shape, std::vector<Finding>& findings);

Finding growthFinding(const Run& run, const Subject& subject, const Growth& growth);
Finding plateauFinding(const Run& run, const Subject& subject, const Plateau& plateau);

} // namespace tidemark
