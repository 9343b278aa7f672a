#include "model/core/run.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

std::string Process::label() const {
    return pid ? fmt::format("{} ({})", printable(name), *pid) : printable(name);
}

std::string Process::title() const {
    std::string_view rest = command;
    const std::string_view first = takeWord(rest);
    const bool retitled = first.ends_with(':') || (name.find(' ') != std::string::npos && command.starts_with(name));
    return retitled && command != name ? command : "";
}

std::string Process::ending() const {
    if (signal)
        return "killed by " + signalName(*signal);
    if (exitCode)
        return fmt::format("exited with status {}", *exitCode);
    return ended ? "ended" : "running at the end";
}

const Process* Run::process(ProcessId id) const {
    const auto index = static_cast<std::size_t>(id) - 1;
    return index < processes.size() ? &processes[index] : nullptr;
}

Process& Run::addProcess() {
    return processes.emplace_back(Process{.id = ProcessId(processes.size() + 1)});
}

Spacing Run::spacingOf(ProcessId id) const {
    const Process* own = process(id);
    return own ? Spacing(info.interval, noFinerThan(info.tiers, own->readWidth)) : info.spacing();
}

std::string RunInfo::moment(Time time) const {
    if (dated())
        return formatWallClock(*startedAt + time, duration > 24h  ? "%b %-d %H:%M"
                                                  : duration > 3h ? "%H:%M"
                                                                  : "%H:%M:%S");
    if (axis == Axis::Seconds && duration > 24h)
        return fmt::format("day {} {:02}:{:02}", time / 24h + 1, time % 24h / 1h, time % 1h / 1min);
    return formatPosition(time, axis, duration < 30s ? 100ms : 1s);
}

const Series& Run::seriesOf(Metric metric, ProcessId id) const {
    return seriesOf(Dimension::Metric, infoOf(metric).key, id);
}

const Series& Run::seriesOf(Dimension dimension, const std::string& group, ProcessId id) const {
    static const Series none;
    const auto found = series.find({dimension, group, id});
    return found == series.end() ? none : found->second;
}

std::vector<std::pair<const SeriesKey&, const Series&>> Run::seriesIn(Dimension dimension) const {
    std::vector<std::pair<const SeriesKey&, const Series&>> found;
    for (auto entry = series.lower_bound({dimension}); entry != series.end() && entry->first.dimension == dimension;
         ++entry)
        found.emplace_back(entry->first, entry->second);
    return found;
}

bool Run::has(Dimension dimension, std::string_view group) const {
    const auto found = series.lower_bound({dimension, std::string(group)});
    return found != series.end() && found->first.dimension == dimension &&
           (group.empty() || found->first.group == group);
}

bool Run::hasOwners() const {
    return std::ranges::any_of(censuses, &Census::hasOwners);
}

bool Run::hasTypes() const {
    return std::ranges::any_of(censuses, &Census::hasTypes);
}

std::vector<std::string> Run::counters() const {
    std::vector<std::string> names;
    for (const auto& [key, ignored] : seriesIn(Dimension::Counter))
        if (names.empty() || names.back() != key.group)
            names.push_back(key.group);
    return names;
}

std::string Run::per() const {
    const std::vector<std::string> names = counters();
    if (names.size() < 2)
        return names.empty() ? "" : names.front();
    const std::vector<std::string> chosen = textsOf(event::kPer);
    return chosen.empty() ? "" : chosen.back();
}

std::string Run::spanNoun() const {
    const std::vector<std::string> nouns = textsOf(event::kSpansAre);
    return nouns.size() == 1 ? printable(nouns.front()) : "span";
}

std::int64_t Run::dumps() const {
    return info.imported() ? std::ranges::count(events, std::string_view(event::kDump), &Event::kind) : 0;
}

std::string Run::runtimeOf(ProcessId id) const {
    for (const Event& found : events)
        if (found.kind == event::kRuntime && (found.process == id || id == ProcessId::Tree))
            return printable(found.text);
    return {};
}

const char* Run::sinceAttach() const {
    return std::ranges::find(events, event::kStacksAttached, &Event::kind) != events.end() ? " since attach" : "";
}

std::vector<std::string> Run::textsOf(std::string_view eventKind) const {
    std::vector<std::string> texts;
    for (const Event& event : events)
        if (event.kind == eventKind && std::ranges::find(texts, event.text) == texts.end())
            texts.push_back(event.text);
    return texts;
}

} // namespace tidemark
