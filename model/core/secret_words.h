// What a word says about secrets: whether it names one, looks like one, or is too plain to be one.
#pragma once

#include <string_view>

namespace tidemark {

bool isLetterOrDigit(char c);

/// For a name in code: `db_password`, `apiKey`, `TOKENS`. A bare `key` is a dict's, and names none.
bool namesASecret(std::string_view name);
/// For an option or a variable, whose value then is the secret: `--key`, but not `--key-file` or `--max-tokens`.
bool takesASecret(std::string_view name);
/// For a line of code, such as `smtp.login(…)`, whose arguments then are credentials.
bool callsToLogIn(std::string_view code);

/// Letters that read as words, in any usual case, with anything but letters and digits between them.
bool isPlainWords(std::string_view text);
/// Long, and drawn at random: a hash, a UUID, or base64.
bool looksLikeAToken(std::string_view text);

} // namespace tidemark
