// Where the secrets are, in each kind of text that a run holds. Each gives parts of its text, in any order, which may
// overlap or be empty.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace tidemark {

inline constexpr std::size_t kNowhere = std::string_view::npos;

using Secrets = std::vector<std::string_view>;

/// In a program's arguments: the values of options and variables with a secret's name, credentials in URLs, and tokens.
Secrets secretsInArguments(std::span<const std::string_view> arguments);
/// The same in a command as one would type it, or in a process's title.
Secrets secretsInCommand(std::string_view command);

/// In a line of a log: settings with a secret's name, credentials in URLs, tokens, and the options of a command.
Secrets secretsInLog(std::string_view line);

/// In a path such as `app.STATE["tenants"].queue`: each key, unless it is short plain words and nothing in the path up
/// to it names a secret.
Secrets secretsInPath(std::string_view path);
/// In source code: each literal, unless it is short plain words and its line names no secret. Comments and long strings
/// are judged word by word.
Secrets secretsInSource(std::string_view source);

} // namespace tidemark
