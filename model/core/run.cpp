#include "model/core/run.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

std::string Process::label() const {
    return pid ? fmt::format("{} ({})", printable(name), *pid) : printable(name);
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

const Series& Run::seriesOf(Metric metric, ProcessId id) const {
    static const Series none;
    const auto found = series.find(SeriesKey::of(metric, id));
    return found == series.end() ? none : found->second;
}

bool Run::has(std::string_view dimension, std::string_view group) const {
    const auto found = series.lower_bound({std::string(dimension), std::string(group)});
    return found != series.end() && found->first.dimension == dimension &&
           (group.empty() || found->first.group == group);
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
