#include "model/record/sampling/report_probe.h"

#include "model/core/text.h"

#include "model/record/group_tracks.h"

#include <poll.h>
#include <sys/eventfd.h>

namespace tidemark {
namespace {

constexpr Time kReportPeriod = 50ms;
constexpr std::size_t kMostPerPeriod = 5000;

} // namespace

ReportProbe::ReportProbe(Journal& journal, Sampler& sampler, SpanBook& spans, const RunClock& clock, Time tick)
    : m_journal(journal), m_sampler(sampler), m_spans(spans), m_clock(clock), m_tick(tick),
      m_wakeUp(eventfd(0, EFD_CLOEXEC)),
      m_thread(journal.startThread([this](const std::stop_token& stop) { work(stop); })) {}

ReportProbe::~ReportProbe() {
    m_thread.request_stop();
    eventfd_write(m_wakeUp.number(), 1);
    m_thread = {};
}

void ReportProbe::work(const std::stop_token& stop) {
    Time due{};
    std::size_t allowance = kMostPerPeriod;
    for (bool last = false; !last;) {
        // Over its allowance, the socket is left to fill, and the kernel turns senders away.
        pollfd sources[] = {{m_wakeUp.number(), POLLIN}, {m_socket.descriptor().number(), POLLIN}};
        poll(sources, allowance > 0 ? 2 : 1,
             m_unsettled.empty() && m_latest.empty() && allowance > 0
                 ? -1
                 : int(std::clamp<Time>(m_clock.until(due), 1ms, kReportPeriod) / 1ms));
        last = stop.stop_requested();
        for (allowance = last ? kMostPerPeriod : allowance; allowance > 0;) {
            auto messages = m_socket.receive();
            if (!messages)
                break;
            allowance -= std::clamp<std::size_t>(messages->size(), 1, allowance);
            for (ReportSocket::Message& message : *messages)
                if (m_unsettled.size() < 10 * kMostPerPeriod)
                    m_unsettled.push_back({message.pid, m_clock.now(), std::move(message.line)});
        }
        if (const Time now = m_clock.now(); last || now >= due) {
            settle(now, last);
            due = now + kReportPeriod;
            allowance = kMostPerPeriod;
        }
    }
}

void ReportProbe::settle(Time now, bool last) {
    std::map<int, Sampler::Identity> senders;
    std::erase_if(m_unsettled, [&](const Report& report) {
        const auto [sender, isNew] = senders.try_emplace(report.pid);
        if (isNew)
            sender->second = m_sampler.identify(report.pid, report.time);
        const ProcessId process = sender->second.process;
        // A new child is known only after the next tick.
        if (process == ProcessId::Tree && !sender->second.ended && !last &&
            now - report.time < 2 * m_tick + kReportPeriod)
            return false;
        std::string_view line = report.line;
        const bool ownOnly = line.starts_with("own ");
        line.remove_prefix(ownOnly ? 4 : 0);
        if ((!ownOnly || process != ProcessId::Tree) && !apply(line, process, report.pid, report.time))
            complain("Some lines that the program reported were malformed, and were left out.");
        return true;
    });
    // Only the latest size or count in each period is kept.
    for (const auto& [key, point] : std::exchange(m_latest, {})) {
        ReportedGroup& group = m_groups[key];
        const auto makeKey = [&name = key] { return name; };
        if (group.track.started() && point.value != group.bytes && point.time - group.track.lastTime() > 2 * m_tick)
            group.track.add(m_journal, {point.time - m_tick, group.bytes}, makeKey); // The old size held until now.
        group.track.add(m_journal, {point.time, group.bytes = point.value}, makeKey);
    }
}

bool ReportProbe::apply(std::string_view line, ProcessId process, int pid, Time time) {
    const std::string_view verb = takeWord(line);
    const bool hasNumber = verb == "size" || verb == "count" || verb == "mark-ago";
    const std::int64_t number = hasNumber ? parseInteger(takeWord(line)).value_or(kUnknown) : 0;
    const std::string text = validUtf8(trimmed(line));
    if (text.empty() || number >> 48 != 0)
        return false;
    if (verb == "mark" || verb == "mark-ago") {
        addMark(process, time - Time(number), text);
    } else if (verb == "begin" || verb == "end") {
        m_spans.add(pid, process, {.begins = verb == "begin", .name = text, .time = time});
    } else if (hasNumber) {
        const SeriesKey key{verb == "size" ? Dimension::Reported : Dimension::Counter, text, process};
        if (m_groups.size() < GroupTracks::kMostGroups || m_groups.contains(key)) {
            m_groups.try_emplace(key);
            m_latest[key] = {time, number};
        } else {
            complain(kTooMuchReported);
        }
    } else {
        return false;
    }
    return true;
}

void ReportProbe::addMark(ProcessId process, Time time, const std::string& text) {
    if (time < Time::zero())
        return complain("A mark for a moment before the recording began was left out.");
    if (m_marks >= allowanceOfEvents(kReportedEventsAtOnce, m_clock.now()))
        return complain(kTooMuchReported);
    ++m_marks;
    m_journal.add({event::kMark, {time, time}, process, text});
}

void ReportProbe::complain(const char* text) {
    m_journal.addNotSeen(m_clock.now(), text);
}

} // namespace tidemark
