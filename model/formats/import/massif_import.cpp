// Valgrind's massif: a total at each snapshot, and at some of them a tree from allocation sites out to their callers.
#include "model/core/text.h"
#include "model/formats/import/heap_builder.h"
#include "model/formats/import/importers.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// "0x4005A4: f(int) (a.c:5)", "0x4C2: g (in /lib/b.so)", or "in 3 places, all below massif's threshold (1.00%)".
SourceFrame massifFrame(std::string_view label) {
    if (!label.starts_with("0x"))
        return {label.find("threshold") != std::string_view::npos ? "[below massif's threshold]" : std::string(label)};
    label = trimmed(label.substr(std::min(label.find(':'), label.size() - 1) + 1));
    const std::size_t open =
        label.ends_with(')') ? std::min(label.rfind(" (in "), label.rfind(" (")) : std::string_view::npos;
    const std::string_view place =
        open == std::string_view::npos ? "" : label.substr(open + 2, label.size() - open - 3);
    const std::string function(label.substr(0, open));
    if (place.starts_with("in "))
        return {function, {}, 0, std::string(place.substr(3))};
    const std::size_t colon = place.rfind(':');
    const auto line = colon == std::string_view::npos ? std::nullopt : parseInteger(place.substr(colon + 1));
    // With its debug symbols installed, the C library is named only by its source files.
    static constexpr std::string_view kOfLibc[] = {
        "strdup.c",       "strndup.c",     "wcsdup.c", "vasprintf.c", "asprintf.c", "iogetdelim.c", "getline.c",
        "reallocarray.c", "filedoalloc.c", "genops.c", "fileops.c",   "iofopen.c",  "opendir.c"};
    const std::string_view file = place.substr(0, colon);
    return line ? SourceFrame{function, std::string(file), int(*line & INT32_MAX),
                              std::ranges::count(kOfLibc, file) > 0 ? "libc.so" : "[not named by massif]"}
                : SourceFrame{std::string(label)};
}

class MassifReader {
public:
    /// False if the line makes no sense.
    bool read(std::string_view line);
    std::optional<Run> finish();
    bool inTree() const { return !m_path.empty() && m_childrenOwed > 0; }

private:
    struct Step {
        FrameId frame{};
        Bytes unexplained = 0; ///< Its bytes, less those of the callers listed so far.
    };

    bool readNode(std::string_view line);
    void climbTo(std::size_t depth);
    bool endSnapshot();

    RunBuilder m_run{1e12};
    ProcessId m_process = m_run.processFor("", {});
    HeapBuilder m_heap{m_run, m_process};
    RunInfo m_info{.source = "massif", .axis = Axis::Instructions};
    std::map<std::string, std::int64_t, std::less<>> m_fields;
    std::optional<Time> m_origin;
    Time m_time{-1};
    std::vector<Step> m_path;
    std::int64_t m_childrenOwed = 0;
    std::map<StackId, Amount> m_tree;
    bool m_detailed = false;
};

void MassifReader::climbTo(std::size_t depth) {
    for (; m_path.size() > depth; m_path.pop_back()) {
        if (m_path.back().unexplained <= 0)
            continue;
        StackId stack = m_path.size() == 1 ? m_heap.nodeOf({}, m_heap.frameOf({"[unknown]"})) : StackId::None;
        for (std::size_t i = m_path.size(); i-- > 1;)
            stack = m_heap.nodeOf(stack, m_path[i].frame);
        m_tree[stack].bytes += m_path.back().unexplained;
    }
}

bool MassifReader::readNode(std::string_view line) {
    constexpr std::size_t kDeepestTree = 1000; // Massif itself stops at 200.
    const std::size_t depth = line.find_first_not_of(' ');
    if (depth > kDeepestTree)
        throw std::length_error("a tree is more than 1,000 levels deep");
    const std::string_view head = takeWord(line);
    const auto children =
        head.size() > 2 && head.ends_with(':') ? parseInteger(head.substr(1, head.size() - 2)) : std::nullopt;
    const auto bytes = parseInteger(takeWord(line));
    if (children < 0 || *children > INT32_MAX || bytes < 0 || *bytes >> 50 != 0 || depth > m_path.size() ||
        (depth == 0) != m_path.empty() || (depth > 0 && *bytes > m_path[depth - 1].unexplained))
        return false;
    climbTo(depth);
    if (depth > 0)
        m_path.back().unexplained -= *bytes;
    m_childrenOwed = (depth == 0 ? 0 : m_childrenOwed - 1) + *children;
    m_path.push_back({depth == 0 ? FrameId::None : m_heap.frameOf(massifFrame(trimmed(line))), *bytes});
    return true;
}

/// Comes with heap_tree=, the last of a snapshot's fields.
bool MassifReader::endSnapshot() {
    auto fields = std::exchange(m_fields, {});
    if (!fields.contains("time") || !fields.contains("mem_heap_B"))
        return false;
    const Time time =
        m_info.axis == Axis::Seconds ? std::min<std::int64_t>(fields["time"], 1LL << 38) * 1ms : Time(fields["time"]);
    m_origin = m_origin.value_or(time);
    m_time = std::max(time - *m_origin, m_time + 1us);
    m_run.add(m_process, Metric::Heap,
              {m_time, fields["mem_heap_B"] + fields["mem_heap_extra_B"] + fields["mem_stacks_B"]});
    return true;
}

bool MassifReader::read(std::string_view line) {
    const std::string_view text = trimmed(line);
    if (text.starts_with('n'))
        return m_detailed && readNode(line);
    if (!text.empty() && !m_path.empty()) {
        climbTo(0);
        m_heap.snapshot(m_time, std::exchange(m_tree, {}), true);
        m_detailed = false;
    }
    if (text.starts_with("cmd:")) {
        m_info.command = trimmed(text.substr(4));
    } else if (text.starts_with("time_unit:")) {
        const std::string_view unit = trimmed(text.substr(10));
        m_info.axis = unit == "ms" ? Axis::Seconds : unit == "B" ? Axis::Allocated : Axis::Instructions;
        return unit == "ms" || unit == "B" || unit == "i";
    } else if (text.starts_with("heap_tree=")) {
        const bool sound = endSnapshot();
        m_detailed = sound && !text.ends_with("empty");
        return sound;
    } else if (const std::size_t equals = text.find('=');
               equals != std::string_view::npos && !text.starts_with("desc:")) {
        const auto number = parseInteger(text.substr(equals + 1));
        if (text.starts_with("snapshot="))
            m_fields.clear();
        if (number < 0 || *number >> 48 != 0 || m_fields.size() > 100)
            return false;
        m_fields[std::string(text.substr(0, equals))] = *number;
    } else {
        return text.empty() || text.starts_with('#') || text.starts_with("desc:");
    }
    return true;
}

std::optional<Run> MassifReader::finish() {
    read("#");
    auto run = m_run.finish(m_info, false);
    if (!run)
        return run;
    m_heap.finish(*run);
    std::string_view words = m_info.command;
    run->processes.front().name = words.empty() ? "process" : baseName(takeWord(words));
    run->processes.front().command = m_info.command;
    return run;
}

} // namespace

bool isMassif(std::string_view beginning) {
    beginning = beginning.substr(0, 65536);
    return beginning.find("time_unit:") != std::string_view::npos && beginning.find("cmd:") != std::string_view::npos;
}

Run importMassif(LineReader& lines, const ImportOptions& options) {
    MassifReader reader;
    SkippedLines skipped(lines);
    bool whole = true;
    while (const auto line = lines.next()) {
        if (!reader.read(*line))
            skipped.add(*line, "is not a valid massif line");
        if (const std::string_view text = trimmed(*line); !text.empty())
            whole = text == "heap_tree=empty" || (text.starts_with('n') && !reader.inTree());
    }
    if (!whole)
        skipped.addCut(fmt::format("its last snapshot breaks off at line {}", lines.lineNumber()));
    return skipped.conclude(
        reader.finish(), options,
        {"The heap is massif's total: blocks, the allocator's overhead and any stacks. It is not RSS.",
         "Sites are known only at massif's detailed snapshots, and hold until the next. Massif does not count "
         "blocks."});
}

} // namespace tidemark
