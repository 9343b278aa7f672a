#include "model/core/text.h"

#include "model/core/error.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <utility>

namespace tidemark {
namespace {

bool isBlank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/// The length of the well-formed UTF-8 sequence at the front, or 0.
std::size_t sequenceLength(std::string_view text) {
    const auto byte = [&](std::size_t i) -> unsigned { return i < text.size() ? std::uint8_t(text[i]) : 0; };
    const unsigned lead = byte(0);
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
    const unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte(1) < lowest || byte(1) > highest)
        return 0;
    const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (std::size_t i = 2; i < length; ++i)
        if ((byte(i) & 0xC0) != 0x80)
            return 0;
    return length;
}

/// The character at the front, if it is one that changes the direction in which text is shown, or else 0.
char32_t directionControl(std::string_view text) {
    const auto bits = [&](std::size_t i) { return char32_t(std::uint8_t(text[i]) & 0x3F); };
    if (text.starts_with("\xD8\x9C"))
        return 0x061C;
    const char32_t c =
        text.size() >= 3 && text[0] == '\xE2' && sequenceLength(text) == 3 ? 0x2000 | bits(1) << 6 | bits(2) : 0;
    return c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) ? c : 0;
}

std::string escaped(std::string_view bytes, bool controlsToo) {
    std::string text;
    while (!bytes.empty()) {
        const auto lead = std::uint8_t(bytes[0]);
        std::size_t length = sequenceLength(bytes);
        const bool control = lead < 0x20 || lead == 0x7F || (lead == 0xC2 && length && std::uint8_t(bytes[1]) < 0xA0);
        const bool nonCharacter = bytes.starts_with("\xEF\xBF\xBE") || bytes.starts_with("\xEF\xBF\xBF"); // Not in XML.
        if (length == 0 || lead == 0 || nonCharacter || (control && controlsToo)) {
            text += lead == '\n' ? "\\n" : lead == '\t' ? "\\t" : fmt::format("\\x{:02x}", lead);
            length = 1;
        } else {
            text += bytes.substr(0, length);
        }
        bytes.remove_prefix(length);
    }
    return text;
}

} // namespace

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && isBlank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isBlank(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string lowerCase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z')
            c += 'a' - 'A';
    return lower;
}

std::string capitalised(std::string text) {
    if (!text.empty())
        text.front() = char(std::toupper(static_cast<unsigned char>(text.front())));
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1))
        parts.push_back(text.substr(0, end));
    parts.push_back(text);
    return parts;
}

std::string_view takeWord(std::string_view& text) {
    std::size_t begin = 0;
    while (begin < text.size() && isBlank(text[begin]))
        ++begin;
    std::size_t end = begin;
    while (end < text.size() && !isBlank(text[end]))
        ++end;
    const auto word = text.substr(begin, end - begin);
    text.remove_prefix(end);
    return word;
}

std::string_view baseName(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string validUtf8(std::string_view bytes) {
    return escaped(bytes, false);
}

std::string printable(std::string_view bytes) {
    return withDirectionEscaped(escaped(bytes, true));
}

std::string withDirectionEscaped(std::string text) {
    for (std::size_t at = 0; (at = text.find_first_of("\xD8\xE2", at)) != std::string::npos; ++at) {
        const std::string_view rest = std::string_view(text).substr(at);
        if (const char32_t control = directionControl(rest))
            text.replace(at, sequenceLength(rest), fmt::format("\\u{:04x}", std::uint32_t(control)));
    }
    return text;
}

std::string withoutTerminalCodes(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const bool isCode = text.starts_with("\x1B[") || text.starts_with("\x1B(");
        if (!isCode)
            plain += text.front();
        text.remove_prefix(isCode ? std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1 : 1);
    }
    return plain;
}

std::string quote(std::string_view bytes) {
    return "'" + printable(bytes) + "'";
}

std::string shortened(std::string_view text, std::size_t characters) {
    std::size_t cut = 0;
    std::size_t seen = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if ((text[i] & 0xC0) == 0x80)
            continue;
        if (++seen > characters)
            return std::string(text.substr(0, cut)) + "…";
        cut = i;
    }
    return std::string(text);
}

std::string shellWords(std::span<const std::string> arguments) {
    std::string line;
    for (const std::string& argument : arguments) {
        if (!line.empty())
            line += ' ';
        if (!argument.empty() && argument.find_first_of(" \t\n'\"\\$`|&;<>()*?#~!{}[]") == std::string::npos) {
            line += argument;
            continue;
        }
        line += '\'';
        for (const char c : argument)
            line += c == '\'' ? std::string("'\\''") : std::string(1, c);
        line += '\'';
    }
    return line;
}

std::vector<std::string> splitShellWords(std::string_view line) {
    std::vector<std::string> words;
    bool inWord = false;
    char openQuote = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        if (!openQuote && isBlank(c)) {
            inWord = false;
            continue;
        }
        if (!std::exchange(inWord, true))
            words.emplace_back();
        const bool escapes = c == '\\' && i + 1 < line.size() &&
                             (!openQuote || (openQuote == '"' && std::strchr("\"\\$`", line[i + 1])));
        if (escapes)
            words.back() += line[++i];
        else if (openQuote ? c == openQuote : c == '\'' || c == '"')
            openQuote = openQuote ? '\0' : c;
        else
            words.back() += c;
    }
    if (openQuote)
        throw Error("a quotation mark is not closed in " + quote(line), "Close it, or put a backslash before it.");
    return words;
}

std::string formatCount(std::int64_t count) {
    return (count < 0 ? "-" : "") + fmt::to_string(fmt::group_digits(std::abs(count)));
}

std::string counted(std::int64_t count, std::string_view noun) {
    const char* plural = noun.ends_with("child") ? "ren" : noun.ends_with('s') || noun.ends_with("ch") ? "es" : "s";
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : plural);
}

std::string listed(std::span<const std::string> items) {
    std::string text;
    for (const std::string& item : items)
        text += (&item == items.data() ? "" : &item == &items.back() ? " and " : ", ") + item;
    return text;
}

std::string signalName(int signal) {
    // Linux's, from 1. sigabbrev_np needs glibc 2.32.
    static const auto names =
        split("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT "
              "STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS",
              ' ');
    return std::size_t(signal) - 1 < names.size() ? fmt::format("SIG{}", names[signal - 1])
                                                  : fmt::format("signal {}", signal);
}

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> beginnings) {
    return std::ranges::any_of(beginnings, [&](std::string_view beginning) { return text.starts_with(beginning); });
}

} // namespace tidemark
