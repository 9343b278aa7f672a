#include "model/system/services.h"

#include "model/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

constexpr std::size_t kContainerIdLength = 64;
constexpr std::size_t kShortIdLength = 12;

bool runsScripts(std::string_view program) {
    return program == "java" || program == "node" || program == "nodejs" ||
           startsWithAny(program, {"python", "pypy", "ruby", "perl", "php", "julia", "dotnet"});
}

/// The next word is the value of such an option of an interpreter, and so is not its script.
bool takesAValue(std::string_view option) {
    for (const std::string_view known :
         {"-cp", "-classpath", "--class-path", "--module-path", "--add-opens", "--add-exports", "--add-modules", "-r",
          "--require", "--import", "-W", "-X", "-I"})
        if (option == known)
            return true;
    return false;
}

std::string stemOf(std::string_view file) {
    return std::filesystem::path(file).stem();
}

std::vector<std::string> wordsOf(const std::string& command) {
    std::vector<std::string> words = splitShellWords(command);
    if (words.size() != 1)
        return words;
    // A title is one argument, with blanks in it.
    const std::string title = std::move(words.front());
    words.clear();
    for (std::string_view rest = title; !trimmed(rest).empty();)
        words.emplace_back(takeWord(rest));
    return words;
}

} // namespace

std::vector<Service> servicesAmong(std::vector<RunningProcess> processes) {
    // Parents start before their children.
    std::ranges::sort(processes, {},
                      [](const RunningProcess& each) { return std::pair(each.stat.startTicks, each.stat.pid); });
    std::vector<Service> services;
    std::map<int, std::size_t> serviceOf;
    for (RunningProcess& process : processes) {
        const auto parent = serviceOf.find(process.stat.parentPid);
        const RunningProcess* root = parent == serviceOf.end() ? nullptr : &services[parent->second].root;
        // A daemon that has forked away from its parent belongs to init, and is not a copy of that.
        const bool isCopy = root && process.stat.forkedWithoutExec &&
                            process.stat.stackAddress == root->stat.stackAddress &&
                            (process.stat.stackAddress != 0 || process.stat.session == root->stat.session);
        if (isCopy || (root && root->stat.name == process.stat.name)) {
            Service& service = services[serviceOf[process.stat.pid] = parent->second];
            ++service.processes;
            service.size += process.anonymous;
        } else {
            serviceOf[process.stat.pid] = services.size();
            const Bytes size = process.stat.rss;
            services.push_back({std::move(process), 1, size});
        }
    }
    return services;
}

std::string programNameOf(const std::string& command, const std::string& processName) {
    const std::vector<std::string> words = wordsOf(processName.ends_with("MainThread") ? command : "");
    return words.empty() ? processName : std::string(baseName(words.front()));
}

TellingCommand tellingPartOf(const std::string& command, const std::string& processName) {
    std::vector<std::string> words = wordsOf(command);
    if (words.empty())
        return {processName, processName};
    for (std::string& word : words)
        if (word.starts_with('/') && !baseName(word).empty())
            word = std::string(baseName(word));
    std::string name = words.front().substr(0, words.front().find(':'));
    auto script = words.begin() + 1;
    const auto isChosenBy = [&](std::string_view option) { return script + 1 < words.end() && *script == option; };
    while (runsScripts(name) && script < words.end() && script->starts_with('-') && !isChosenBy("-jar") &&
           !isChosenBy("-m") && !isChosenBy("-c") && !isChosenBy("-e"))
        script = words.erase(script, script + (takesAValue(*script) && script + 1 < words.end() ? 2 : 1));
    if (!runsScripts(name) || script == words.end() || script->starts_with("-c") || script->starts_with("-e"))
        return {std::string(baseName(name)), fmt::format("{}", fmt::join(words, " "))};
    if (isChosenBy("-jar") || isChosenBy("-m")) {
        name = *script == "-m" ? script[1] : stemOf(script[1]);
    } else if (name == "java") {
        name = script->ends_with(".java") ? stemOf(*script) : script->substr(script->rfind('.') + 1);
    } else {
        name = stemOf(*script);
        if (name == *script) // An installed command, such as gunicorn.
            words.erase(words.begin());
    }
    // Such a server says less than the application that it serves.
    if (const auto application =
            std::ranges::find_if(words,
                                 [](const std::string& word) {
                                     return !word.empty() && std::isalpha(static_cast<unsigned char>(word.front())) &&
                                            word.find(':') < word.size() - 1 &&
                                            std::isalpha(static_cast<unsigned char>(word[word.find(':') + 1]));
                                 });
        name.ends_with("corn") && application != words.end())
        name = application->substr(0, application->find_first_of(".:"));
    return {name, fmt::format("{}", fmt::join(words, " "))};
}

std::string unitOf(std::string_view cgroups) {
    std::string unit;
    for (const std::string_view line : split(cgroups, '\n')) {
        for (std::string_view step : split(line, '/')) {
            if (step.ends_with(".service") && !step.starts_with("user@"))
                unit = step;
            if (step.ends_with(".scope"))
                step.remove_suffix(std::string_view(".scope").size());
            const std::string_view id = step.substr(step.rfind('-') + 1);
            if (id.size() == kContainerIdLength && id.find_first_not_of("0123456789abcdef") == std::string_view::npos)
                return fmt::format("{} {}",
                                   containsAny(line, {"kubepods"}) ? "kubernetes"
                                   : containsAny(line, {"libpod"}) ? "podman"
                                   : containsAny(line, {"docker"}) ? "docker"
                                                                   : "container",
                                   id.substr(0, kShortIdLength));
        }
    }
    return unit;
}

} // namespace tidemark
