#include "model/core/masking.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>

namespace tidemark {
namespace {

constexpr std::string_view kMask = "MASKED";
constexpr std::string_view kNumberedMask = "MASKED-";
/// A service that starts each job with a new token must not make the recorder grow.
constexpr std::size_t kMostRemembered = 20'000;

/// The first numbered mask in the text, or nothing at its end.
std::string_view firstMaskIn(std::string_view text) {
    for (std::size_t at = text.find(kNumberedMask); at != std::string_view::npos;
         at = text.find(kNumberedMask, at + 1)) {
        const std::string_view mask =
            text.substr(at, text.find_first_not_of("0123456789", at + kNumberedMask.size()) - at);
        if (mask.size() > kNumberedMask.size())
            return mask;
    }
    return text.substr(text.size());
}

/// Empty unless the text is what shellWords() makes of them.
std::vector<std::string> argumentsOf(std::string_view command) try {
    std::vector<std::string> arguments = splitShellWords(command);
    return shellWords(arguments) == command ? arguments : std::vector<std::string>();
} catch (const Error&) {
    return {};
}

/// A query is no command, and the names of pods look like tokens.
bool hasCommands(const RunInfo& info) {
    return info.source != "prometheus";
}

} // namespace

std::string Masker::maskFor(std::string_view secret) {
    if (m_numbers.size() >= kMostRemembered)
        m_numbers.clear();
    const auto [known, isNew] = m_numbers.try_emplace(std::hash<std::string_view>()(secret));
    if (isNew)
        known->second = ++m_lastNumber;
    return std::string(kNumberedMask) + std::to_string(known->second);
}

std::string Masker::replaced(std::string_view text, Secrets secrets, bool numbered) {
    std::erase_if(secrets, [&](std::string_view secret) {
        return secret.empty() || std::less()(secret.data(), text.data()) ||
               !std::less()(secret.data(), text.data() + text.size());
    });
    std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
    std::string result;
    const char* done = text.data();
    for (auto next = secrets.begin(); next != secrets.end();) {
        const char* start = next->data();
        const char* end = start + next->size();
        for (; next != secrets.end() && next->data() < end; ++next)
            end = std::max(end, next->data() + next->size());
        const std::string_view secret(start, end);
        result.append(done, start);
        if (!numbered)
            result += kMask;
        else
            result += firstMaskIn(secret) == secret ? std::string(secret) : maskFor(secret);
        done = end;
    }
    return result.append(done, text.data() + text.size());
}

std::string Masker::maskedCommand(std::string_view command) {
    const std::vector<std::string> arguments = argumentsOf(command);
    if (arguments.empty())
        return replaced(command, secretsInCommand(command), true);
    const std::vector<std::string_view> views(arguments.begin(), arguments.end());
    const Secrets secrets = secretsInArguments(views);
    if (secrets.empty())
        return std::string(command);
    std::vector<std::string> safe;
    safe.reserve(views.size());
    for (const std::string_view argument : views)
        safe.push_back(replaced(argument, secrets, true));
    return shellWords(safe);
}

std::string Masker::masked(std::string_view text, Text kind) {
    if (m_masking == Masking::Off)
        return std::string(text);
    if (kind == Text::Source || kind == Text::Log)
        return replaced(text, kind == Text::Source ? secretsInSource(text) : secretsInLog(text), false);
    for (const std::string& mask : masksIn(text)) // Their numbers are taken.
        m_lastNumber = std::max(m_lastNumber, parseInteger(mask.substr(kNumberedMask.size(), 15)).value_or(0));
    return kind == Text::Command ? maskedCommand(text) : replaced(text, secretsInPath(text), true);
}

void Masker::mask(RunInfo& info) {
    if (hasCommands(info))
        info.command = masked(info.command, Text::Command);
}

void Masker::mask(Process& process, const RunInfo& of) {
    if (!hasCommands(of))
        return;
    process.command = masked(process.command, Text::Command);
    if (process.name.find(' ') != std::string::npos) // A log may give the whole command for a name.
        process.name = masked(process.name, Text::Command);
}

void Masker::mask(Owner& owner) {
    owner.name = masked(owner.name, Text::Path);
}

void Masker::mask(Chain& chain) {
    for (std::string& link : chain.links)
        link = masked(link, Text::Path);
}

void Masker::mask(Event& event) {
    if (event.kind == event::kExec || event.kind == event::kReexec) {
        event.text = masked(event.text, Text::Command);
    } else if (event.kind == event::kSource) {
        const std::size_t body = event.text.find('\n') + 1;
        event.text = event.text.substr(0, body) + masked(std::string_view(event.text).substr(body), Text::Source);
    }
}

void Masker::mask(LogLine& line) {
    line.text = masked(line.text, Text::Log);
}

void Masker::mask(Run& run) {
    mask(run.info);
    for (Process& process : run.processes)
        mask(process, run.info);
    for (Owner& owner : run.objectNames.owners)
        mask(owner);
    for (std::shared_ptr<const Census>& census : run.censuses) {
        Census changed = *census;
        for (Chain& chain : changed.chains)
            mask(chain);
        census = std::make_shared<const Census>(std::move(changed));
    }
}

std::string withMasksReplaced(std::string_view text, const std::function<std::string(const std::string&)>& valueOf) {
    std::string result;
    for (std::string_view mask = firstMaskIn(text); !mask.empty(); mask = firstMaskIn(text)) {
        result.append(text.begin(), mask.begin()).append(valueOf(std::string(mask)));
        text = {mask.end(), text.end()};
    }
    return result.append(text);
}

std::vector<std::string> masksIn(std::string_view text) {
    std::vector<std::string> masks;
    for (std::string_view mask = firstMaskIn(text); !mask.empty(); mask = firstMaskIn({mask.end(), text.end()}))
        if (std::ranges::find(masks, mask) == masks.end())
            masks.emplace_back(mask);
    return masks;
}

bool isMaskedAs(std::string_view command, std::string_view masked) {
    // Any process shows no command while it starts or ends, so that is no likeness.
    if (command.empty())
        return false;
    const auto unnumbered = [](const std::string&) { return std::string(kMask); };
    return withMasksReplaced(Masker().masked(command, Masker::Text::Command), unnumbered) ==
           withMasksReplaced(masked, unnumbered);
}

} // namespace tidemark
