// Turns the answer to a question about stacks into groups, and picks the moments to ask about.
#pragma once

#include "model/analysis/holders/groups.h"
#include "model/core/stacks.h"

#include <functional>

namespace tidemark {

/// All the blocks that have stacks.
Series trackedOf(const Run& run, ProcessId process);
/// When those held the most.
std::optional<Time> heapPeakOf(const Run& run, ProcessId process);
/// The last reading before the target exited or the recording stopped.
Time lastReadingOf(const Run& run, ProcessId process);
/// The same for stacks, except that what a program allocated in its last moments counts. Its teardown does not.
Time heapEndOf(const Run& run, ProcessId process);

/// Moves a question about objects back to the censuses that answer it, so that the answer says when it is from.
HeapQuestion asMeasured(const Run& run, Dimension dimension, HeapQuestion question);

/// "Live at 0:03.2 (stacks sampled every 128 KiB)". A `metric` says that the question is not about stacks.
std::string describeQuestion(const Run& run, const HeapQuestion& question, std::optional<Metric> metric);

/// The very last snapshot, after whatever the program freed on its way out.
Time heapExitOf(const Run& run, ProcessId process);

/// The range within which the true size lies at least 95 times in 100. 0 if every block was recorded.
Bytes errorOf(const Amount& amount, Bytes interval);

/// A run's stacks, which are too many to load with it.
struct StackSource {
    std::function<HeapProfile(const HeapQuestion&)> answer; ///< May be empty.

    /// Null if there are no stacks.
    std::shared_ptr<const StackTable> tableOf(const Run& run) const {
        return answer && (!run.info.imported() || run.has(Dimension::Site))
                   ? answer({HeapQuestion::Kind::Live, {-1us, -1us}}).stacks
                   : nullptr;
    }
};

/// A flame graph can draw only what is above 0. So if a change is a fall, this turns it into what was freed, and says
/// so.
bool turnFallOver(HeapProfile& profile);

/// With `changes`, the profile answers a Changed question.
std::vector<GroupFigures> figuresOf(const Run& run, const HeapProfile& profile, Dimension dimension, bool changes);

/// The groups of the `line` dimension. They have no stored series, so these are worked out in so many `steps`,
/// and `also` at those moments.
std::vector<Group> lineGroupsOf(const Run& run, const StackSource& stacks, ProcessId process,
                                const std::vector<Time>& also = {}, int steps = 120);

} // namespace tidemark
