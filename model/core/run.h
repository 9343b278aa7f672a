// A run in memory: its processes, series and events, wherever they came from.
#pragma once

#include "model/core/axis.h"
#include "model/core/census.h"
#include "model/core/dimension.h"
#include "model/core/metric.h"
#include "model/core/tiers.h"

#include <map>
#include <memory>
#include <ranges>
#include <string>

namespace tidemark {

/// Of a fork that lives no longer than this, a run keeps only the totals, unless it does something notable.
constexpr Time kBriefLife = 1s;

struct Process {
    ProcessId id{};
    ProcessId parent = ProcessId::Tree; ///< `Tree` when the parent is not in the run.
    std::optional<int> pid;
    std::optional<int> parentPid;
    std::string name;
    std::string command;   ///< Empty when the source does not tell.
    TimeRange life;        ///< From the first reading to the last.
    bool bornInRun = true; ///< False when it was running before the recording began.
    Time ageAtStart{};     ///< How long, if that is known.
    bool ended = false;
    std::optional<int> exitCode;
    std::optional<int> signal;
    std::int64_t readings = 0;
    std::optional<Bytes> peakRss; ///< Includes the kernel's high-water mark.
    std::optional<Bytes> peakPss;
    std::optional<Bytes> peakUss;
    std::optional<ProcessId> storedAs; ///< Its id in the file, where slicing or thinning has given it another.
    bool outlined = false;             ///< Only its first, lowest, highest and last readings were kept.
    Time readWidth{};                  ///< As in RunInfo, for its own series.

    /// "gunicorn (4101)".
    std::string label() const;
    /// What it calls itself in the place of its command line: "postgres: checkpointer". Empty for most.
    std::string title() const;
    /// "exited with status 0", "killed by SIGKILL", "ended" or "running at the end".
    std::string ending() const;
};

/// The processes of one name that were rolled up. Each keeps a row with its RSS and PSS, while the file has room.
struct RolledUpRole {
    std::string name;
    bool brief = true; ///< Otherwise they lived longer, and were outlined to make room.
    std::int64_t count = 0;
    std::int64_t failed = 0;
    Bytes peakRss = 0;
};

/// The values of Event::kind. Readers ignore kinds that they do not know.
namespace event {
inline constexpr const char* kExec = "exec";            ///< Became another program; text is the previous command.
inline constexpr const char* kFork = "fork";            ///< First seen as a copy of its parent.
inline constexpr const char* kReexec = "reexec";        ///< Executed its own program again.
inline constexpr const char* kHighWater = "high_water"; ///< RSS reached `bytes` somewhere in the range.
inline constexpr const char* kGap = "gap";              ///< No readings in the range; text is the reason.
inline constexpr const char* kMark = "mark";
/// Where the agent saw both of its ends, `bytes` is how far the heap rose within it above its level at the start.
inline constexpr const char* kSpan = "span";
inline constexpr const char* kSpansAre = "spans_are"; ///< Text is what a process's spans stand for: "test" or "cell".
/// Its tests are over and have let go of their fixtures, and it has not begun to free all that it has.
inline constexpr const char* kSuiteEnded = "suite_ended";
/// Near a peak, the variable that the text names held `bytes` of what `stack` had allocated.
inline constexpr const char* kVariable = "variable";
inline constexpr const char* kPer = "per";                            ///< Text is the counter that --per gave.
inline constexpr const char* kNotSeen = "not_seen";                   ///< Something that the run cannot show.
inline constexpr const char* kNote = "note";                          ///< How the data was obtained or interpreted.
inline constexpr const char* kAllocationFailed = "allocation_failed"; ///< Text is the stack, a frame to a line.
/// For one process. A program that retries for ever must not fill the run.
constexpr std::size_t kMostFailedAllocations = 20;
inline constexpr const char* kBlockGrew = "block_grew"; ///< A stack's block about doubled, to `bytes`; text as above.
inline constexpr const char* kMapped = "mapped";    ///< A stack's first large mapping. All that it holds is mappings.
inline constexpr const char* kOomKill = "oom_kill"; ///< Text is the kernel's evidence; `bytes` the limit, if known.
inline constexpr const char* kBreach = "breach";    ///< A restart policy fired; text is the rule with its figures.
inline constexpr const char* kStacksAttached = "stacks_attached"; ///< Stacks cover only what was allocated since.
inline constexpr const char* kSource = "source";                  ///< See source.h.
inline constexpr const char* kOwnCode = "own_code";               ///< Text is a glob that --own gave.
inline constexpr const char* kRuntime = "runtime";            ///< Text is the name of a runtime with a collected heap.
inline constexpr const char* kObjectsAsked = "objects_asked"; ///< The recording had --objects.
inline constexpr const char* kThinned = "thinned"; ///< The range was thinned, to keep the file within `bytes`.
inline constexpr const char* kRecipe = "recipe";   ///< See recipe.h.
inline constexpr const char* kName = "name";       ///< What the user calls the run. The last one counts.
inline constexpr const char* kDump = "dump";       ///< The moment of a heap dump; text is its file's name.
} // namespace event

/// What a not_seen event says that a process has none of.
enum class Missing { Stacks, Objects };

struct Event {
    std::string kind;
    TimeRange when;
    ProcessId process = ProcessId::Tree;
    std::string text;
    std::optional<Bytes> bytes;
    StackId stack = StackId::None;
    std::int64_t id = 0; ///< Given by the store.
    std::optional<Missing> missing{};
};

struct SeriesKey {
    Dimension dimension = Dimension::Metric;
    std::string group;
    ProcessId process = ProcessId::Tree;

    static SeriesKey of(Metric metric, ProcessId process) { return {Dimension::Metric, infoOf(metric).key, process}; }
    auto operator<=>(const SeriesKey&) const = default;
};

struct RunInfo {
    std::string command;
    std::string source; ///< "run", "attach", or the name of the imported format.
    std::string host;
    std::optional<Time> startedAt; ///< The wall clock at time 0, since the Unix epoch.
    Time interval{};
    Time duration{};
    bool complete = false;
    bool live = false; ///< A recorder is writing to it now.
    std::string endReason;
    std::optional<Bytes> stackInterval; ///< Mean bytes between samples; 0 if every block is recorded.
    Axis axis = Axis::Seconds;
    Time slicedAt{}; ///< Where time 0 lies in the file, for a slice of a run.

    // As the user gave them, for commands that a report suggests.
    std::string path;
    std::vector<std::string> readingOptions;

    Tiers tiers; ///< Of the series that are judged, if it has been thinned.

    // A run that is too large to hold is read as an overview.
    bool overview = false;
    Time readWidth{};  ///< Of the buckets whose extremes were read of the tree's series; 0 if all was read.
    Time listedFrom{}; ///< From here on, every process that was not brief is in the run, and whole.

    Spacing spacing() const { return {interval, noFinerThan(tiers, readWidth)}; }
    /// Whether its moments go by the clock: it lasts for days, or comes from a table or a server that dates them.
    bool dated() const {
        return startedAt && axis == Axis::Seconds && (duration > 24h || source == "table" || source == "prometheus");
    }
    /// A moment, as exactly as a run of this length needs.
    std::string moment(Time time) const;
    bool imported() const { return source != "run" && source != "attach"; }
};

/// Of the program's output, or of its log.
struct LogLine {
    std::optional<Time> time; ///< Formats 1 and 2 have none.
    std::string text;
};

struct ImportedHeap;

struct Run {
    RunInfo info;
    std::vector<Process> processes; ///< Element n has id n + 1.
    std::int64_t unlisted = 0;      ///< How many more it had, which were dropped or not read.
    std::vector<RolledUpRole> rolledUp;
    std::vector<Event> events;
    /// Every series of the run has an entry. One that was not asked for when loading is empty.
    std::map<SeriesKey, Series> series;
    ObjectNames objectNames;
    std::vector<std::shared_ptr<const Census>> censuses; ///< Those of each process are in order of time.
    /// In order of time. Never null, and shared so that a run is cheap to copy.
    std::shared_ptr<const std::vector<LogLine>> log = std::make_shared<const std::vector<LogLine>>();
    std::shared_ptr<const ImportedHeap> heap; ///< The stacks of another tool's file. A run file keeps its own.

    const Process* process(ProcessId id) const;
    Process& addProcess();
    std::int64_t processCount() const { return std::ssize(processes) + unlisted; }
    /// That of a process's own series, or of the tree's.
    Spacing spacingOf(ProcessId id) const;
    /// Empty when there is none.
    const Series& seriesOf(Metric metric, ProcessId id) const;
    const Series& seriesOf(Dimension dimension, const std::string& group, ProcessId id = ProcessId::Tree) const;
    /// All series of a dimension, in order of group and then of process.
    std::vector<std::pair<const SeriesKey&, const Series&>> seriesIn(Dimension dimension) const;
    bool has(Dimension dimension, std::string_view group = {}) const;
    bool has(Metric metric) const { return has(Dimension::Metric, infoOf(metric).key); }
    bool hasOwners() const;
    bool hasTypes() const;
    std::vector<std::string> textsOf(std::string_view eventKind) const;
    std::vector<std::string> ownCode() const { return textsOf(event::kOwnCode); }
    /// The names of its counters.
    std::vector<std::string> counters() const;
    /// The one by which growth is measured: that which --per gave, or else the only one. Empty if there is none.
    std::string per() const;
    /// "test", "cell" or "span".
    std::string spanNoun() const;
    /// How many heap dumps it was made of. Such a run has no other readings.
    std::int64_t dumps() const;
    bool isOneMoment() const { return dumps() == 1; }
    /// "Java", or empty if no runtime was recognised in the process.
    std::string runtimeOf(ProcessId id) const;
    /// " since attach" if the agent joined running processes, and so knows nothing of older blocks. Else empty.
    const char* sinceAttach() const;
};

} // namespace tidemark
