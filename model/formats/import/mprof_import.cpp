#include "model/formats/import/mprof_import.h"

#include "model/analysis/curve/statistics.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/import/mprof_lines.h"
#include "model/formats/import/run_builder.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

using mprof::Child;
using mprof::Recording;

/// A pause of this many usual intervals is a gap in the readings.
constexpr int kGapIntervals = 20;

Bytes sizeOfChildren(std::span<const Child> children) {
    Bytes sum = 0;
    for (const Child& child : children)
        sum += std::max<Bytes>(child.bytes, 0);
    return sum;
}

/// With -C, MEM is never below the children's sum, and it moves when that sum does.
bool memIncludesChildren(const Recording& recording) {
    int withChildren = 0;
    int tooSmall = 0;
    int votes = 0;
    const auto& ticks = recording.ticks;
    mprof::Tick before{.cutShort = true};
    Bytes sumBefore = 0;
    for (std::size_t i = 0; i < ticks.size(); ++i) {
        const mprof::Tick tick = ticks[i];
        const Bytes sum = sizeOfChildren(recording.childrenOf(tick));
        withChildren += sum > 0;
        tooSmall += tick.bytes < sum;
        const Bytes moved = sum - std::exchange(sumBefore, sum);
        if (std::exchange(before, tick).cutShort || tick.cutShort || tick.bytes <= 0 ||
            std::abs(moved) < tick.bytes / 100)
            continue;
        // The two are read a moment apart, so MEM may follow one tick later.
        const auto follows = [&](std::size_t j) {
            return j < ticks.size() && std::abs(ticks[j].bytes - ticks[j - 1].bytes - moved) < std::abs(moved) / 2;
        };
        votes += follows(i) || follows(i + 1) ? 1 : -1;
    }
    return withChildren > 0 && tooSmall <= withChildren / 10 && votes >= 0;
}

Time usualInterval(const std::vector<Recording>& recordings) {
    std::vector<double> pauses;
    for (const Recording& recording : recordings)
        for (std::size_t i = 1; i < recording.ticks.size(); i += recording.ticks.size() / 5000 + 1)
            pauses.push_back(toSeconds(recording.ticks[i].time - recording.ticks[i - 1].time));
    const Time usual = fromSeconds(median(pauses));
    return usual > Time::zero() ? usual : 100ms;
}

/// A series under construction.
struct Curve {
    ProcessId process{};
    Spool<Point> points;
    ChangeFilter filter;
    Point last;

    void add(Point point) {
        if (!points.empty() && point.time <= last.time)
            point.time = last.time + 1us;
        last = point;
        filter.add(point, [&](Point kept) { points.append(kept); });
    }
    void openGap() {
        if (!points.empty())
            add({last.time, kUnknown});
    }
};

class Builder {
public:
    /// With `alone`, there is one process, whose series is the total too.
    Builder(Run& run, Time origin, const ImportOptions& options, bool alone)
        : m_run(run), m_options(options), m_offset(-origin), m_sharesTotal(alone && !options.spooled) {}

    void add(const Recording& recording, bool included, bool last);
    void finish();

private:
    Curve open(Process process);
    void read(Curve& curve, Point point);
    void close(Curve& curve, bool ended);
    Time place(Time wallTime, bool newRecording);
    void dropVanishedPositions(std::span<const Child> children);
    bool readChildren(const Recording& recording, const mprof::Tick& tick, Time time, bool attached);

    Run& m_run;
    const ImportOptions& m_options;
    Time m_offset;
    bool m_sharesTotal;
    std::optional<Time> m_previous;
    Curve m_total;
    Curve m_parent;
    std::map<int, Curve> m_children;
    bool m_positional = false;
};

Curve Builder::open(Process process) {
    Process& added = m_run.addProcess();
    process.id = added.id;
    added = std::move(process);
    return {added.id};
}

void Builder::read(Curve& curve, Point point) {
    curve.add(point);
    Process& process = m_run.processes[std::size_t(curve.process) - 1];
    process.life.to = curve.last.time;
    process.peakRss = std::max(process.peakRss.value_or(0), point.value);
    ++process.readings;
    m_run.info.duration = std::max(m_run.info.duration, curve.last.time);
}

void Builder::close(Curve& curve, bool ended) {
    curve.filter.flush([&](Point kept) { curve.points.append(kept); });
    if (curve.process != ProcessId::Tree) {
        Process& process = m_run.processes[std::size_t(curve.process) - 1];
        process.ended = ended;
        process.life.to = std::max(process.life.from, process.life.to);
    }
    if (!curve.points.empty())
        handOver(std::move(curve.points), SeriesKey::of(Metric::Rss, curve.process),
                 curve.process == ProcessId::Tree ? m_run.info.duration : m_run.process(curve.process)->life.to, m_run,
                 m_options);
}

/// mprof notes the wall clock, which can be set back and which runs on while mprof does not.
Time Builder::place(Time wallTime, bool newRecording) {
    Time time = wallTime + m_offset;
    if (m_previous && time < *m_previous) {
        m_offset += *m_previous + m_run.info.interval - time;
        time = wallTime + m_offset;
        m_run.events.push_back(
            {.kind = event::kNote,
             .when = {time, time},
             .text = "The file's clock goes backwards; later readings were shifted to keep their order."});
    }
    if (m_previous && (newRecording || time - *m_previous > kGapIntervals * m_run.info.interval)) {
        m_run.events.push_back({.kind = event::kGap, .when = {*m_previous, time}, .text = "mprof was not running"});
        m_total.openGap();
        m_parent.openGap();
        for (auto& [id, child] : m_children)
            child.openGap();
    }
    m_previous = time;
    return time;
}

/// Old files number children by position, so when one exits the rest move up. The one that left is that whose
/// removal best explains the new sizes.
void Builder::dropVanishedPositions(std::span<const Child> children) {
    while (m_children.size() > children.size()) {
        std::vector<Curve> curves;
        curves.reserve(m_children.size());
        for (auto& [position, curve] : std::exchange(m_children, {}))
            curves.push_back(std::move(curve));
        std::size_t gone = 0;
        Bytes extraMisfit = 0;
        Bytes least = 0;
        for (std::size_t i = 0; i < children.size(); ++i) {
            extraMisfit += std::abs(children[i].bytes - curves[i].last.value) -
                           std::abs(children[i].bytes - curves[i + 1].last.value);
            if (extraMisfit <= least) {
                least = extraMisfit;
                gone = i + 1;
            }
        }
        close(curves[gone], true);
        for (std::size_t i = 0; i < curves.size(); ++i)
            if (i != gone)
                m_children.emplace(int(m_children.size()), std::move(curves[i]));
    }
}

/// Returns whether the set of children changed.
bool Builder::readChildren(const Recording& recording, const mprof::Tick& tick, Time time, bool attached) {
    std::vector<Child> living;
    for (const Child& child : recording.childrenOf(tick))
        if (child.bytes > 0) // A zombie reads 0.
            living.push_back(child);
    const std::size_t before = m_run.processes.size() + m_children.size();
    if (m_positional && !tick.cutShort)
        dropVanishedPositions(living);
    for (std::size_t i = 0; i < living.size(); ++i) {
        const int key = m_positional ? int(i) : living[i].id;
        if (!m_children.contains(key))
            m_children[key] = open({.parent = m_parent.process,
                                    .pid = m_positional ? std::nullopt : std::optional(key),
                                    .parentPid = m_run.process(m_parent.process)->pid,
                                    .name = "child",
                                    .life = {time, time},
                                    .bornInRun = !attached});
        read(m_children[key], {time, living[i].bytes});
    }
    for (auto child = m_children.begin(); child != m_children.end() && !tick.cutShort;) {
        const bool gone = child->second.last.time < time;
        if (gone)
            close(child->second, true);
        child = gone ? m_children.erase(child) : std::next(child);
    }
    return before != m_run.processes.size() + m_children.size();
}

void Builder::add(const Recording& recording, bool included, bool last) {
    std::string_view words = recording.command;
    const auto pid = parseInteger(recording.command); // What `mprof attach` writes.
    const bool attached = pid || words.starts_with('[');
    const std::string name(attached || words.empty() ? "process" : baseName(takeWord(words)));
    m_positional = std::ranges::any_of(recording.children.items(), [](const Child& child) { return child.id == 0; });
    if (m_positional)
        m_run.events.push_back({.kind = event::kNote,
                                .text = "This old file numbers children by position; they were told apart by size."});
    m_parent = {};
    for (const mprof::Tick& tick : recording.ticks.items()) {
        if (tick.bytes < 0 || (tick.bytes == 0 && tick.children == 0))
            continue;
        const bool first = m_parent.process == ProcessId::Tree;
        const Time time = place(tick.time, first);
        if (first)
            m_parent = open({.pid = pid && *pid > 0 && *pid < INT32_MAX ? std::optional(int(*pid)) : std::nullopt,
                             .name = name,
                             .command = recording.command,
                             .life = {time, time},
                             .bornInRun = !attached});
        const bool changed = readChildren(recording, tick, time, attached && first);
        Bytes children = 0;
        for (const auto& [id, child] : m_children)
            children += std::max<Bytes>(child.last.value, 0);
        if (!included) {
            if (tick.bytes > 0)
                read(m_parent, {time, tick.bytes});
            if (tick.bytes + children > 0 && !m_sharesTotal)
                m_total.add({time, tick.bytes + children});
        } else if (!tick.cutShort && tick.bytes > 0) {
            m_total.add({time, tick.bytes});
            // While children come and go, MEM and the list were read of different trees.
            if (tick.bytes > children && (!changed || first))
                read(m_parent, {time, tick.bytes - children});
        }
    }
    const bool ended = !last || recording.ticks.back().bytes == 0;

    for (auto& [id, child] : std::exchange(m_children, {}))
        close(child, ended);
    close(m_parent, ended);
    m_parent = {};
}

void Builder::finish() {
    if (m_sharesTotal)
        m_run.series[SeriesKey::of(Metric::Rss, ProcessId::Tree)] = m_run.seriesOf(Metric::Rss, ProcessId(1));
    else
        close(m_total, false);
}

void noteUnmeasuredChildren(const mprof::File& file, Run& run) {
    std::map<int, bool> measured;
    for (const Recording& recording : file.recordings)
        for (const Child& child : recording.children.items())
            measured[child.id] |= child.bytes > 0;
    if (const auto count = std::ranges::count_if(measured, [](const auto& child) { return !child.second; }))
        run.events.push_back({.kind = event::kNotSeen,
                              .text = counted(count, "short-lived child") +
                                      " had already exited when mprof looked, so their memory is not known."});
}

} // namespace

Run importMprof(LineReader& lines, const ImportOptions& options) {
    mprof::File file = mprof::parse(lines);
    const auto firstReading = [](const Recording& recording) -> std::optional<Time> {
        for (const mprof::Tick& tick : recording.ticks.items())
            if (tick.bytes > 0)
                return tick.time;
        return {};
    };
    std::erase_if(file.recordings, [&](const Recording& recording) { return !firstReading(recording); });
    if (file.recordings.empty())
        throw Error(quote(lines.path()) + " holds no memory readings",
                    file.problems.empty() ? "mprof may have been killed before it wrote any." : file.problems.front());

    const Time origin = *firstReading(file.recordings.front());
    Run run{.info = {.command = file.recordings.front().command,
                     .source = "mprof",
                     .startedAt = origin,
                     .interval = usualInterval(file.recordings),
                     .complete = true}};
    Builder builder(run, origin, options, file.recordings.size() == 1 && file.recordings.front().children.empty());
    for (const Recording& recording : file.recordings) {
        const bool included =
            !recording.children.empty() && options.memIncludesChildren.value_or(memIncludesChildren(recording));
        builder.add(recording, included, &recording == &file.recordings.back());
        if (!recording.children.empty())
            run.events.push_back(
                {.kind = event::kNote,
                 .text = fmt::format("MEM is taken to {} ({}); --mprof-children={} overrides that.",
                                     included ? "include the children" : "be the parent alone, without its children",
                                     options.memIncludesChildren ? "as you said" : "inferred, as the file does not say",
                                     included ? "separate" : "included")});
    }
    builder.finish();
    noteUnmeasuredChildren(file, run);
    for (const mprof::Span& span : file.spans) {
        const auto place = [&](Time wallTime) {
            return std::clamp(wallTime - origin, Time::zero(), run.info.duration);
        };
        const TimeRange when{place(span.when.from), place(span.when.to)};
        const auto owner =
            std::ranges::find_if(run.processes.rbegin(), run.processes.rend(), [&](const Process& process) {
                return process.parent == ProcessId::Tree && process.life.from <= when.from;
            });
        run.events.push_back(
            {event::kSpan, when, owner == run.processes.rend() ? ProcessId::Tree : owner->id, span.label});
    }
    run.events.push_back({.kind = event::kNotSeen,
                          .text =
                              "An mprof file does not name its metric (RSS is assumed), and has no exit statuses, no "
                              "stacks and no peaks between readings."});
    for (const std::string& problem : file.problems) {
        options.warn(problem);
        run.events.push_back({.kind = event::kNotSeen, .text = problem});
    }
    return run;
}

} // namespace tidemark
