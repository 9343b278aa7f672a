// Declares a command's options. Only its implementation sees CLI11, which is slow to compile.
#pragma once

#include "model/core/units.h"

#include <functional>
#include <memory>
#include <vector>

namespace CLI {
class App;
}

namespace tidemark {

using Arguments = std::vector<std::string>;

class Options {
public:
    /// `usage` is what follows the command's name in the help.
    Options(const std::string& command, const std::string& usage, const std::string& summary);
    ~Options();

    void flag(const std::string& names, bool& value, const std::string& help);
    void value(const std::string& names, const std::string& placeholder,
               const std::function<void(const std::string&)>& take, const std::string& help);
    void text(const std::string& names, const std::string& placeholder, std::string& target, const std::string& help);
    /// One value each time that it is given.
    void texts(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
               const std::string& help);
    void time(const std::string& names, std::optional<Time>& target, const std::string& help);
    /// `--name` or `--name=VALUE`; the next word is never the value. `take` gets an empty text for the first form.
    void flagWithValue(const std::string& name, const std::function<void(const std::string&)>& take,
                       const std::string& help);

    /// Leaves an option out of the help.
    void hide(const std::string& name);
    /// Each time that the option is given, its name and its value are added to `words` too.
    void copyTo(Arguments& words, const std::string& name);

    /// Returns the words that are not options. Throws an Error for a mistake, and HelpShown after --help.
    Arguments parse(const Arguments& arguments, std::size_t fewestWords, std::size_t mostWords);
    /// As parse(), but options end at the first word, which starts a command with options of its own.
    Arguments parseBeforeCommand(const Arguments& arguments);

    struct HelpShown {};

private:
    [[noreturn]] void reject(const std::string& mistake) const;

    std::string m_usage;
    std::unique_ptr<CLI::App> m_app;
};

/// Throws if more than one of these flags was given.
void requireOneFormat(bool json, bool markdown, bool html);

} // namespace tidemark
