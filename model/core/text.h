// Splitting text, and making untrusted bytes safe to show.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
/// With its first letter in upper case.
std::string capitalised(std::string text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Removes the next blank-separated word from the front of `text`. Empty when none is left.
std::string_view takeWord(std::string_view& text);
/// The part of a path after its last slash.
std::string_view baseName(std::string_view path);

/// Bytes that are not UTF-8 become `\xNN`.
std::string validUtf8(std::string_view bytes);
/// One line that cannot steer a terminal: valid UTF-8, with control characters escaped too.
std::string printable(std::string_view bytes);
/// Controls of the direction of text become `\u202e` and so on, which JSON reads as the same characters.
std::string withDirectionEscaped(std::string text);
/// Without the codes that colour or clear a terminal.
std::string withoutTerminalCodes(std::string_view text);
/// Printable and in single quotes, for a message.
std::string quote(std::string_view bytes);
/// At most `characters` long, ending in an ellipsis if cut.
std::string shortened(std::string_view text, std::size_t characters);
/// The arguments as one would type them in a shell.
std::string shellWords(std::span<const std::string> arguments);
/// Splits at blanks, honouring quotes and backslashes. Nothing is expanded.
std::vector<std::string> splitShellWords(std::string_view line);
/// "36,500".
std::string formatCount(std::int64_t count);
/// "1 restart", "6 restarts".
std::string counted(std::int64_t count, std::string_view noun);
/// "a, b and c".
std::string listed(std::span<const std::string> items);
/// "SIGKILL", or "signal 40" for one without a name.
std::string signalName(int signal);

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts);
bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> beginnings);

} // namespace tidemark
