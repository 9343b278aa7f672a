// heaptrack's interpreted files: numbered strings, addresses, traces and kinds of allocation, and then their history.
#include "model/core/activity.h"
#include "model/core/text.h"
#include "model/formats/import/heap_builder.h"
#include "model/formats/import/importers.h"

#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::int64_t kNewestHeaptrackFormat = 3;
/// Stacks are kept for every 10 ms at first, and then for this many moments in each doubling of the run.
constexpr int kSnapshotsPerDoubling = 1000;
constexpr std::size_t kMostPending = 1 << 20;

class HeaptrackReader {
public:
    /// False if the line makes no sense. Numbered entries keep their number even so.
    bool read(std::string_view line);
    std::optional<Run> finish();

    std::int64_t format = 0;

private:
    struct Allocation {
        Bytes size = 0;
        StackId stack = StackId::None;
        std::int64_t live = 0;
        std::int64_t total = 0;
    };

    std::string text(std::uint64_t index) const { return index - 1 < m_strings.size() ? m_strings[index - 1] : ""; }
    bool addAddress(std::span<const std::uint64_t> numbers);
    bool addTrace(std::span<const std::uint64_t> numbers);
    bool addKind(std::span<const std::uint64_t> numbers);
    bool change(std::uint64_t index, int sign);
    void flush(Time time, bool inDetail);

    RunBuilder m_run{1e9};
    ProcessId m_process = m_run.processFor("", {});
    HeapBuilder m_heap{m_run, m_process};
    std::string m_command;
    bool m_attached = false;
    Bytes m_pageSize = 4096;
    std::vector<std::string> m_strings;
    std::vector<std::vector<FrameId>> m_addresses;             ///< Innermost first.
    std::vector<std::pair<StackId, std::size_t>> m_traces{{}}; ///< With their depths.
    std::vector<Allocation> m_kinds;
    AddressMap<std::uint64_t> m_kindOfPointer; ///< Only format 0 has pointers.

    std::vector<std::pair<std::uint32_t, std::int32_t>> m_pending;
    std::size_t m_pendingAtPeak = 0;
    std::optional<std::uint64_t> m_newestKind;
    std::int64_t m_temporary = 0;
    Bytes m_live = 0;
    Bytes m_peak = 0;
    Time m_now{};
    Time m_written{-1};
    Time m_nextDetail{};
};

bool HeaptrackReader::addAddress(std::span<const std::uint64_t> numbers) {
    std::vector<FrameId>& frames = m_addresses.emplace_back();
    const std::string module = numbers.size() > 1 ? text(numbers[1]) : "";
    for (std::size_t i = 2; i < numbers.size() || frames.empty(); i += 3) {
        const std::string function = i < numbers.size() ? text(numbers[i]) : "";
        const bool placed = i + 2 < numbers.size();
        frames.push_back(
            m_heap.frameOf({function.empty() ? "[unknown]" : function, placed ? text(numbers[i + 1]) : "",
                            placed ? int(numbers[i + 2] & INT32_MAX) : 0, module, i + 3 < numbers.size()}));
    }
    return numbers.size() >= 2;
}

bool HeaptrackReader::addTrace(std::span<const std::uint64_t> numbers) {
    const bool sound = numbers.size() == 2 && numbers[0] <= m_addresses.size() && numbers[1] < m_traces.size();
    auto [stack, depth] = m_traces[sound ? numbers[1] : 0];
    for (std::size_t i = sound && numbers[0] > 0 ? m_addresses[numbers[0] - 1].size() : 0; i-- > 0; ++depth)
        stack = m_heap.nodeOf(stack, m_addresses[numbers[0] - 1][i]);
    if (depth > HeapBuilder::kDeepestStack)
        throw std::length_error("a stack is more than 10,000 frames deep");
    m_traces.emplace_back(stack, depth);
    return sound;
}

bool HeaptrackReader::addKind(std::span<const std::uint64_t> numbers) {
    const bool sound = numbers.size() >= 2 && numbers[0] >> 47 == 0 && numbers[1] < m_traces.size();
    const StackId stack = m_traces[sound ? numbers[1] : 0].first;
    m_kinds.push_back({sound ? Bytes(numbers[0]) : 0,
                       stack == StackId::None ? m_heap.nodeOf({}, m_heap.frameOf({"[unknown]"})) : stack});
    return sound;
}

bool HeaptrackReader::change(std::uint64_t index, int sign) {
    if (index >= m_kinds.size() || m_kinds[index].live + sign < 0 ||
        m_live + sign * m_kinds[index].size > Bytes(1) << 50)
        return false;
    // As in heaptrack_print, a block is known only by its size and stack.
    m_temporary += sign < 0 && m_newestKind == index;
    m_newestKind = sign > 0 ? std::optional(index) : std::nullopt;
    m_kinds[index].live += sign;
    m_kinds[index].total += sign > 0;
    m_pending.emplace_back(index, sign);
    m_live += sign * m_kinds[index].size;
    if (m_live > m_peak) {
        m_peak = m_live;
        m_pendingAtPeak = m_pending.size();
    }
    if (m_pending.size() >= kMostPending)
        flush(m_now, true);
    return true;
}

/// A new highest total gets a moment of its own, just before `time`.
void HeaptrackReader::flush(Time time, bool inDetail) {
    const auto write = [&](Time when, Bytes total, std::size_t count) {
        std::map<StackId, Amount> changes;
        for (const auto& [index, sign] : std::span(m_pending).first(count))
            changes[m_kinds[index].stack] += {sign * m_kinds[index].size, sign * Amount::kOneBlock};
        m_pending.erase(m_pending.begin(), m_pending.begin() + std::ptrdiff_t(count));
        m_run.add(m_process, Metric::Heap, {m_written = std::max(when, m_written + 1us), total});
        m_heap.snapshot(m_written, changes, false);
    };
    if (m_written < Time::zero())
        write({}, 0, 0);
    if (m_pendingAtPeak > 0 && m_peak > m_live)
        write(time - 1ms, m_peak, std::exchange(m_pendingAtPeak, 0));
    if (inDetail) {
        write(time, m_live, m_pending.size());
        m_pendingAtPeak = 0;
        m_nextDetail = time + time / kSnapshotsPerDoubling;
    } else if (time > m_written) {
        m_run.add(m_process, Metric::Heap, {m_written = time, m_live});
    }
}

bool HeaptrackReader::read(std::string_view line) {
    const char tag = line[0];
    std::string_view rest = line.substr(std::min<std::size_t>(2, line.size()));
    if (tag == 'x' || tag == 'm')
        throw Error("this is a raw heaptrack file, whose addresses have no names yet",
                    "On the machine where it was recorded, run: zstd -dc FILE | "
                    "/usr/lib/heaptrack/libexec/heaptrack_interpret > named.txt. Then open that.");
    if (tag == 's')
        m_strings.emplace_back(format >= 3 ? rest.substr(std::min(rest.find(' '), rest.size() - 1) + 1) : rest);
    if (tag == 'X')
        m_command = rest;
    m_attached |= tag == 'A';
    if (std::string_view("sXAS#").find(tag) != std::string_view::npos)
        return true;

    std::array<std::uint64_t, 512> all; // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::size_t count = 0;
    for (std::string_view word; count < all.size() && !(word = takeWord(rest)).empty(); ++count) {
        if (std::from_chars(word.begin(), word.end(), all[count], 16).ptr != word.end() || word.size() > 16) {
            count = 0;
            break;
        }
    }
    const std::span numbers(all.data(), count);
    std::uint64_t kind = 0;
    switch (count == 0 && tag != 'i' && tag != 't' && tag != 'a' ? '?' : tag) {
    case '+':
        if (format == 0 && count == 3 && numbers[2] != 0)
            return addKind(numbers) && change(m_kindOfPointer.emplace(numbers[2]).first = m_kinds.size() - 1, 1);
        return count == 1 && change(numbers[0], 1);
    case '-':
        return format == 0 ? numbers[0] == 0 || !m_kindOfPointer.take(numbers[0], kind) || change(kind, -1)
                           : change(numbers[0], -1);
    case 'i':
        return addAddress(numbers);
    case 't':
        return addTrace(numbers);
    case 'a':
        return addKind(numbers);
    case 'c':
        if (numbers[0] >> 36 != 0 || std::int64_t(numbers[0]) * 1ms < m_now)
            return false;
        m_now = std::int64_t(numbers[0]) * 1ms;
        flush(m_now, m_now >= m_nextDetail);
        return true;
    case 'R':
        if (numbers[0] >> 32 == 0 && numbers[0] > 0)
            m_run.add(m_process, Metric::Rss, {m_now, Bytes(numbers[0]) * m_pageSize});
        return numbers[0] >> 32 == 0;
    case 'I':
        m_pageSize = Bytes(std::clamp<std::uint64_t>(numbers[0], 1, 1 << 18));
        return true;
    case 'v':
        format = count > 1 ? std::int64_t(numbers[1] & 0xFFFF) : 0;
        return true;
    default:
        return false;
    }
}

std::optional<Run> HeaptrackReader::finish() {
    if (m_kinds.empty() && m_now == Time::zero())
        return {};
    flush(m_now, true);
    for (const Allocation& kind : m_kinds)
        if (kind.total > 0)
            m_heap.addAllocated(kind.stack, {Bytes(std::min(0x1p50, double(kind.size) * double(kind.total))),
                                             kind.total * Amount::kOneBlock});
    m_run.readings({Dimension::Activity, activity::kTemporaryAllocations, m_process}).append({m_now, m_temporary});
    Run run = *m_run.finish({.command = m_command, .source = "heaptrack"}, false);
    m_heap.finish(run);
    std::string_view words = m_command;
    Process& process = run.processes.front();
    process.name = m_command.empty() ? "process" : baseName(takeWord(words));
    process.command = m_command;
    process.bornInRun = !m_attached;
    process.ended = true;
    run.info.interval = 10ms;
    if (m_attached)
        run.events.push_back({event::kStacksAttached});
    return run;
}

} // namespace

bool isHeaptrack(std::string_view beginning) {
    std::string_view first = beginning.substr(0, beginning.find_first_of("\r\n"));
    return takeWord(first) == "v" && parseInteger(takeWord(first), 16);
}

Run importHeaptrack(LineReader& lines, const ImportOptions& options) {
    HeaptrackReader reader;
    SkippedLines skipped(lines);
    bool closed = false;
    while (const auto line = lines.next()) {
        closed |= line->starts_with("# strings:");
        if (!lines.unterminated() && !line->empty() && !reader.read(*line))
            skipped.add(*line, "is not a valid heaptrack line");
        if (reader.format > kNewestHeaptrackFormat)
            throw Error(fmt::format("{} is in heaptrack's format {}, and Tidemark reads up to {}", quote(lines.path()),
                                    reader.format, kNewestHeaptrackFormat),
                        "Upgrade Tidemark.");
    }
    if (!closed)
        skipped.addCut(fmt::format("heaptrack's closing lines do not follow line {}", lines.lineNumber()));
    return skipped.conclude(reader.finish(), options,
                            {"heaptrack does not record threads, or when each block was allocated. Its leak "
                             "suppressions are not applied."});
}

} // namespace tidemark
