#include "app/cli/options.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace tidemark {
namespace {

void printHelp(const CLI::Option& option) {
    constexpr std::size_t kColumn = 30;
    std::string names = "  " + option.get_name(false, true);
    if (option.get_items_expected_min() > 0)
        names += " " + option.get_type_name();
    if (names.size() + 2 > kColumn)
        fmt::print("{}\n", std::exchange(names, {}));
    fmt::print("{:<{}}{}\n", names, kColumn, option.get_description());
}

} // namespace

Options::Options(const std::string& command, const std::string& usage, const std::string& summary)
    : m_usage(fmt::format("tidemark {} {}", command, usage)),
      m_app(std::make_unique<CLI::App>(summary, "tidemark " + command)) {}

Options::~Options() = default;

void Options::flag(const std::string& names, bool& value, const std::string& help) {
    m_app->add_flag(names, value, help);
}

void Options::value(const std::string& names, const std::string& placeholder,
                    const std::function<void(const std::string&)>& take, const std::string& help) {
    m_app->add_option_function<std::string>(names, take, help)->type_name(placeholder);
}

void Options::text(const std::string& names, const std::string& placeholder, std::string& target,
                   const std::string& help) {
    value(names, placeholder, [&target](const std::string& given) { target = given; }, help);
}

void Options::texts(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
                    const std::string& help) {
    m_app->add_option(names, target, help)->type_name(placeholder)->allow_extra_args(false);
}

void Options::time(const std::string& names, std::optional<Time>& target, const std::string& help) {
    value(names, "T", [&target](const std::string& given) { target = parseTime(given); }, help);
}

void Options::flagWithValue(const std::string& name, const std::function<void(const std::string&)>& take,
                            const std::string& help) {
    m_app->add_flag(name, help)->each([take](const std::string& given) { take(given == "true" ? "" : given); });
}

void Options::hide(const std::string& name) {
    m_app->get_option(name)->group("");
}

void Options::copyTo(Arguments& words, const std::string& name) {
    m_app->get_option(name)->each(
        [&words, name](const std::string& given) { words.insert(words.end(), {name, given}); });
}

void Options::reject(const std::string& mistake) const {
    throw Error(mistake, fmt::format("Usage: {}. See {} --help.", m_usage, m_app->get_name()));
}

Arguments Options::parse(const Arguments& arguments, std::size_t fewestWords, std::size_t mostWords) {
    Arguments words;
    m_app->add_option("words", words);
    try {
        m_app->parse(Arguments(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        // CLI11 lays its own help out differently from one version to the next.
        fmt::print("Usage: {}\n{}\n\nOptions:\n", m_usage, m_app->get_description());
        for (const CLI::Option* option : m_app->get_options())
            if (option->nonpositional() && !option->get_group().empty())
                printHelp(*option);
        throw HelpShown{};
    } catch (const CLI::ParseError& mistake) {
        reject(printable(mistake.what()));
    }
    if (words.size() < fewestWords)
        reject("an argument is missing");
    if (words.size() > mostWords)
        reject("unexpected argument " + quote(words[mostWords]));
    return words;
}

Arguments Options::parseBeforeCommand(const Arguments& arguments) {
    auto word = arguments.begin();
    for (; word != arguments.end() && word->starts_with('-') && *word != "--"; ++word) {
        const CLI::Option* option = m_app->get_option_no_throw(*word);
        if (option && option->get_items_expected_min() > 0 && word + 1 != arguments.end())
            ++word;
    }
    parse({arguments.begin(), word}, 0, 0);
    if (word != arguments.end() && *word == "--")
        ++word;
    if (word == arguments.end())
        reject("the command to run is missing");
    return {word, arguments.end()};
}

void requireOneFormat(bool json, bool markdown, bool html) {
    if (int(json) + int(markdown) + int(html) > 1)
        throw Error("--json, --markdown and --html exclude each other", "Give one of them.");
}

} // namespace tidemark
