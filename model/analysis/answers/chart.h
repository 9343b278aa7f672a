// What a chart of a run draws, as series. The window, its pictures and the HTML report all draw these.
#pragma once

#include "model/analysis/compare/alignment.h"
#include "model/analysis/diagnosis/explanation.h"

namespace tidemark {

struct ChartView {
    std::optional<Dimension> dimension{};
    bool change = false;
};

/// The breakdown and the mode that show what the verdict speaks of.
ChartView explainingView(const Run& run, const Report& report);

/// For two runs: that of the one which grows faster, as far as both can show it.
ChartView explainingView(const Side& a, const Side& b);

/// The line that groups add up to.
struct Whole {
    std::string name;
    Series series;
};

/// The memory that the verdict judged, which for a change says more than RSS. Empty if the run cannot tell.
Whole judgedWhole(const Run& run, const Report& report, std::optional<Dimension> dimension, ProcessId process);

/// A stretch of the run that is drawn from one baseline: a generation, or else all of it.
struct Stage {
    TimeRange when;
    TimeRange work; ///< It begins at the baseline.
};

/// There is at least one, and together they cover the run.
std::vector<Stage> stagesOf(const Run& run, const Report& report, std::optional<Dimension> dimension, ProcessId process,
                            const Series& whole);

/// In each stage less its level at that stage's baseline, and plus `zero`. What would be below 0 is 0.
Series changeOf(const Series& series, std::span<const Stage> stages, Bytes zero = 0);

/// The work of the last stage that is long enough to stand for the others. Tables and figures are of this.
TimeRange tellingWork(std::span<const Stage> stages);
/// The same for a change in the tree's groups, which would seem to gain all that the listed processes hold.
TimeRange tellingWorkOfGroups(const Run& run, const Report& report, ProcessId process, std::span<const Stage> stages);

struct Chart {
    Whole whole;
    std::vector<Stage> stages;
    std::optional<Bytes> zero; ///< Set for a change. Sizes cannot be negative, so `line` is raised by this.
    Series line;
    std::vector<Group> bands; ///< From the bottom.
    std::size_t named = 0;    ///< A band after these many is the sum of the thin ones.
    /// The bands are parts of the line, but for the error of drawing between measurements, and so are cut off at it.
    /// They are not where blocks were never touched, or where a leak fills pages that were free.
    bool underLine = false;
    Time slantsOver{}; ///< For slantedAt().
};

/// The groups that the verdict blames come first, and then the largest, or those that gained the most.
/// Those of a job are in the order in which they came.
Chart chartOf(const Report& report, Whole whole, std::vector<Stage> stages, const std::vector<Group>& groups,
              bool change, bool thinBandsToo);
/// Of the whole tree, with no other choices.
Chart chartOf(const Run& run, const Report& report, const StackSource& stacks, ChartView view);

/// The moments at which groups must be known exactly.
std::vector<Time> endsOf(std::span<const Stage> stages);

/// As Series::valuesAt(), but with straight lines between points that are at most `longest` apart.
std::vector<Bytes> slantedAt(const Series& series, std::span<const Time> times, Time longest);
/// Points of a group that are no further apart are samples of one movement, and not steps.
Time slantingGapOf(std::optional<Dimension> dimension, Time duration);

/// 1, 2 or 5 times a power of ten, and at least `least`.
double roundStep(double least);
/// Likewise for a time axis.
Time roundStep(Time least, Axis axis);

/// A growth's line in the pieces between the jumps of `curve`, each laid on it. One that does not fit is left out.
std::vector<TrendLine> laidOn(const Series& curve, const TrendLine& line, const Findings& findings, bool onTroughs);

} // namespace tidemark
