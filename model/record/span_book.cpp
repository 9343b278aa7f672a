#include "model/record/span_book.h"

#include "model/core/text.h"

namespace tidemark {
namespace {

/// The suites of the largest libraries have this many.
constexpr std::int64_t kTestsAtOnce = 250'000;
constexpr std::size_t kLongestCellSource = 60;

} // namespace

/// "In [3]: df = load(); df".
std::string SpanBook::labelOf(const SpanEdge& beginning) {
    const std::string source = m_keepsSource ? m_masker.masked(beginning.source, Masker::Text::Source) : "";
    std::string joined;
    for (const std::string_view line : split(source, '\n'))
        if (!trimmed(line).empty())
            joined.append(joined.empty() ? "" : joined.ends_with(':') ? " " : "; ").append(trimmed(line));
    return validUtf8(beginning.name) + (joined.empty() ? "" : ": " + shortened(validUtf8(joined), kLongestCellSource));
}

void SpanBook::noteHighest(int pid, Bytes highest) {
    for (auto& [name, open] : m_open[pid])
        if (open.heap)
            open.heap->highest = std::max(open.heap->highest, highest);
}

void SpanBook::add(int pid, ProcessId process, const SpanEdge& edge) {
    const std::scoped_lock lock(m_mutex);
    if (edge.heap)
        noteHighest(pid, edge.heap->highest);
    auto& open = m_open[pid];
    if (edge.begins && m_openCount >= kReportedEventsAtOnce) {
        m_journal.addNotSeen(edge.time, kTooMuchReported);
    } else if (edge.begins) {
        const auto heap = edge.heap ? std::optional(SpanEdge::Sizes{edge.heap->now, edge.heap->now}) : std::nullopt;
        open.emplace(edge.name, Open{{event::kSpan, {edge.time, edge.time}, process, labelOf(edge)}, edge.kind, heap});
        ++m_openCount;
        if (edge.kind != SpanEdge::Kind::Reported)
            m_journal.addOnce({.kind = event::kSpansAre, .text = edge.kind == SpanEdge::Kind::Test ? "test" : "cell"});
    } else if (const auto [first, last] = open.equal_range(edge.name); first != last) {
        end(std::move(open.extract(std::prev(last)).mapped()), edge.time, edge.heap.has_value());
    }
    if (open.empty())
        m_open.erase(pid);
}

void SpanBook::end(Open open, Time time, bool isMeasured) {
    --m_openCount;
    if (m_stored >= allowanceOfEvents(open.kind == SpanEdge::Kind::Test ? kTestsAtOnce : kReportedEventsAtOnce, time))
        return m_journal.addNotSeen(time, kTooMuchReported);
    ++m_stored;
    open.span.when.to = std::max(open.span.when.from, time);
    if (open.heap && isMeasured)
        open.span.bytes = open.heap->highest - open.heap->now;
    m_journal.add(std::move(open.span));
}

void SpanBook::endThoseOf(int pid, Time time, SpanEdge::Sizes heap) {
    const std::scoped_lock lock(m_mutex);
    noteHighest(pid, heap.highest);
    auto& open = m_open[pid];
    for (auto next = open.begin(); next != open.end();) {
        const auto each = next++;
        if (each->second.heap)
            end(std::move(open.extract(each).mapped()), time, true);
    }
    if (open.empty())
        m_open.erase(pid);
}

void SpanBook::endAll(const std::function<Time(int pid, Time since)>& endOf) {
    const std::scoped_lock lock(m_mutex);
    for (const auto& [pid, spans] : std::exchange(m_open, {}))
        for (const auto& [name, open] : spans)
            end(open, endOf(pid, open.span.when.from), false);
}

} // namespace tidemark
