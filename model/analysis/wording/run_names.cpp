#include "model/analysis/wording/run_names.h"

#include "model/core/text.h"

#include <filesystem>
#include <regex>

namespace tidemark {

std::string nameOf(const Run& run) {
    const auto named = std::find_if(run.events.rbegin(), run.events.rend(),
                                    [](const Event& each) { return each.kind == event::kName; });
    if (named != run.events.rend() && !named->text.empty())
        return printable(named->text);
    const std::filesystem::path file(run.info.path);
    const std::string stem = printable(file.stem().string());
    static const std::regex generated(R"(-\d{8}-\d{6}(-\d+)?$)");
    if (!std::regex_search(stem, generated))
        return run.info.imported() ? printable(file.filename().string()) : stem;
    // An interpreter's name says less than that of its script.
    static const std::regex script(R"(([^/ ']+)\.(py|js|mjs|jar|jl|rb)\b)");
    const std::string command = shortened(printable(run.info.command), 400);
    std::smatch match;
    return std::regex_search(command, match, script) ? match.str(1) : std::regex_replace(stem, generated, "");
}

std::string startOf(const Run& run, bool exactly) {
    if (!run.info.startedAt)
        return {};
    const Time now = std::chrono::duration_cast<Time>(std::chrono::system_clock::now().time_since_epoch());
    const bool today = formatWallClock(now, "%F") == formatWallClock(*run.info.startedAt, "%F");
    return (today ? "" : formatWallClock(*run.info.startedAt, "%b %-d ")) +
           formatWallClock(*run.info.startedAt, exactly ? "%H:%M:%S" : "%H:%M");
}

std::vector<std::string> namesApart(std::span<const Run* const> runs) {
    std::vector<std::string> names;
    for (const Run* run : runs) {
        const auto alike = [&](bool inTimeToo) {
            return std::ranges::count_if(runs, [&](const Run* other) {
                       return nameOf(*other) == nameOf(*run) && (!inTimeToo || startOf(*other) == startOf(*run));
                   }) > 1;
        };
        names.push_back(nameOf(*run) + (alike(false) && run->info.startedAt ? " " + startOf(*run, alike(true)) : ""));
    }
    return names;
}

} // namespace tidemark
